"""Exports every arrangement of a board game's slice, with its value and depth."""

from typing import TYPE_CHECKING, ClassVar

from tavern_solve._util.lazy import np
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame
from tavern_solve.tablebase.depth.batch import Verdicts, decode_verdicts, probe_codes
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.export import SliceExporter
from tavern_solve.tablebase.loader import TableLoader

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CSV_VERDICT_BYTES = 9


class DepthExporter(SliceExporter):
    value_fields: ClassVar = [("value", "i1"), ("depth", "<i4")]
    _game: BoardGame
    _loader: TableLoader[BoardPartition]

    def count_positions(self) -> int:
        return self._loader.store.partition.index.count_arrangements(self._slice.key)

    def decode_positions(self, indices: NDArray[np.int64]) -> NDArray[np.void]:
        records = np.zeros(len(indices), self._game.dtype)
        self._loader.store.partition.index.decode_arrangements(self._slice.key, indices, records)
        return records

    def probe_columns(self, records: NDArray[np.void], thread_pool: ThreadPool) -> Verdicts:
        return decode_verdicts(probe_codes(self._loader, records, thread_pool))

    def format_csv_rows(self, records: NDArray[np.void], thread_pool: ThreadPool) -> bytes:
        return self._loader.store.partition.index.format_csv_rows(
            records, probe_codes(self._loader, records, thread_pool)
        )

    def estimate_csv_row_bytes(self) -> int:
        first_record = self.decode_positions(np.zeros(1, np.int64))
        return len(self._game.engine.format_position(first_record.tobytes())) + _CSV_VERDICT_BYTES
