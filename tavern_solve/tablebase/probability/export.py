"""Exports each cell of a race's slice as a position with its win probability."""

from typing import TYPE_CHECKING, ClassVar

from tavern_solve._util.lazy import np
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.race_game import RaceGame
from tavern_solve.tablebase.export import SliceExporter
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.probability.batch import BatchProber, WinProbabilities, decode_cells

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CSV_ROW_BYTES = 56


class ProbabilityExporter(SliceExporter):
    value_fields: ClassVar = [("white_wins", "<f8"), ("error", "<f8")]
    _game: RaceGame

    def __init__(self, game: RaceGame, loader: TableLoader, slice: Slice) -> None:
        super().__init__(game, loader, slice)
        self._prober = BatchProber(game, loader)

    def count_positions(self) -> int:
        return self._loader.store.partition.count_cells(self._slice)

    def decode_positions(self, indices: NDArray[np.int64]) -> NDArray[np.void]:
        return decode_cells(self._game, self._slice.key, indices)

    def probe_columns(self, records: NDArray[np.void], thread_pool: ThreadPool) -> WinProbabilities:
        return self._prober.probe_states(records)

    def format_csv_rows(self, records: NDArray[np.void], thread_pool: ThreadPool) -> bytes:
        probabilities, errors = self._prober.probe_states(records)
        row_template = f'"{{}}",{{:.10f}},{errors[0]}\n'
        texts = self._game.engine.format_positions(records)
        return "".join(map(row_template.format, texts, probabilities.tolist(), strict=True)).encode()

    def estimate_csv_row_bytes(self) -> int:
        return _CSV_ROW_BYTES
