"""The base class of a race's partition. A cell holds the win probability of the side to move, times a scale."""

import struct
from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback
from tavern_solve.core.race_game import RaceGame, RacePosition
from tavern_solve.tablebase.builder import BuildablePartition
from tavern_solve.tablebase.partition import Phase, Slice
from tavern_solve.tablebase.writer import write_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.build_context import BuildContext
    from tavern_solve.tablebase.reader import TableFile

_LOCATION = struct.Struct("<qq")  # slice key, cell index
_PHASE_NAMES = ("opening", "middle game", "ending")


class RacePartition(BuildablePartition):
    """A race's partition, whose index is part of the game's engine."""

    coding = "chance*scale"
    game: RaceGame

    scales: ClassVar[dict[int, int]]
    """The code of a certain win, for each cell size in bytes."""

    @abstractmethod
    def get_progress_levels(self, keys: NDArray[Any]) -> NDArray[Any]:
        """Return, for each slice key, a level that no move can raise. It is 0 if the game is over."""

    def get_cell_runs(self, slice: Slice) -> list[tuple[int, int]]:
        """Return the slice as runs of cells: the length of each, and the arrangements that each cell represents."""
        return [(self.count_cells(slice), 1)]

    def count_cells(self, slice: Slice) -> int:
        return self.game.engine.count_cells(slice.key)

    def locate_position(self, position: RacePosition) -> tuple[int, int]:
        """Return the slice key and cell index. With TERMINAL_KEY, the second is 1 if the side to move has won."""
        location = bytearray(_LOCATION.size)
        self.game.engine.locate_states(self.game.get_packed_state(position), location)
        return _LOCATION.unpack(location)

    def get_phase(self, slice: Slice) -> Phase:
        """Divide the progress levels between the start and the end into thirds."""
        start_key, _ = self.locate_position(self.game.start())
        start_level, level = self.get_progress_levels(np.array([start_key, slice.key], np.int64)).tolist()
        third = min(3 * max(start_level - level, 0) // max(start_level - 2, 1), 2)
        return Phase(third, _PHASE_NAMES[third])

    def has_valid_summary(self, table: TableFile) -> bool:
        match table.summary:
            case {"scale": int(scale), "error": float(error) | int(error)}:
                return scale == self.scales.get(table.cell_bytes) and 0 <= error <= 1
        return False


def save_probabilities(
    context: BuildContext, slice: Slice, codes: NDArray[Any], scale: int, error: float, on_progress: ProgressCallback
) -> None:
    """Write the table of `slice`. `error` bounds the distance of any code / `scale` from the true probability."""
    store = context.store
    summary = {"scale": scale, "error": round_up_error(error)}
    write_table(
        store.get_table_path(slice),
        store.get_identity(slice),
        codes,
        codes.itemsize,
        summary,
        context.thread_pool,
        on_progress,
    )


def round_up_error(error: float) -> float:
    """Round an error bound up to three significant digits, so that it is short and still a bound."""
    return float(f"{error * 1.005:.2e}") if float(f"{error:.2e}") != error else error
