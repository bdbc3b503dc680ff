"""The base class of a board game's partition, whose cells hold the depth to the end of the game."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tavern_solve._util.progress import ProgressCallback, ignore_progress, scale_progress
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.registry import Component, get_component
from tavern_solve.errors import ResourceError
from tavern_solve.tablebase.builder import BuildablePartition, Builder
from tavern_solve.tablebase.depth.writer import write_depth_table
from tavern_solve.tablebase.partition import BuildCost, Slice, SliceGroup
from tavern_solve.tablebase.plan import BASE_MEMORY, require_memory
from tavern_solve.tablebase.verdict import CODING

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from _tavern_ext.shared import Index
    from tavern_solve._util.threads import ThreadPool
    from tavern_solve.tablebase.build_context import BuildContext
    from tavern_solve.tablebase.reader import TableFile
    from tavern_solve.tablebase.store import TableStore

_SOLVING_FRACTION = 0.8  # of a group's build time; writing takes the rest


class DepthOverflowError(Exception):
    """A depth does not fit in `BuildContext.cell_bytes`. The group is then solved again with wider cells."""


def get_max_code(cell_bytes: int) -> int:
    """Return the greatest code that a solver may store in `cell_bytes`. It leaves room for one more ply."""
    return (1 << 8 * cell_bytes) - 3


class BoardPartition(BuildablePartition):
    """A board game's partition. A subclass is constructed from the game alone, and passes its compiled index here."""

    coding = CODING
    game: BoardGame

    def __init__(self, game: BoardGame, index: Index) -> None:
        super().__init__(game)
        self.index = index

    def estimate_cost(self, group: SliceGroup, threads: int, /) -> BuildCost:
        return self._create_solver().estimate_cost(group, threads)

    def count_cells(self, slice: Slice) -> int:
        return self.index.count_cells(slice.key)

    def has_valid_summary(self, table: TableFile) -> bool:
        match table.summary:
            case {
                "positions": [_, *_] as position_counts,
                "classes": [_, *_] as class_counts,
                "greatest_code": int(max_code),
                "longest_win": str() | None,
                "longest_loss": str() | None,
            }:
                has_valid_counts = all(
                    set(map(type, counts)) == {int} and min(counts) >= 0 < max(counts)
                    for counts in (position_counts, class_counts)
                )
                return has_valid_counts and table.cell_bytes <= 2 and 0 <= max_code < 1 << 8 * table.cell_bytes
        return False

    def create_builder(self, groups: Sequence[SliceGroup], context: BuildContext, memory: int | None, /) -> Builder:
        return partial(self._build_group, context, memory)

    def save_codes(
        self,
        store: TableStore,
        slice: Slice,
        codes: NDArray[Any],
        thread_pool: ThreadPool,
        on_progress: ProgressCallback = ignore_progress,
    ) -> None:
        """Write the table of `slice` with its summary, in the narrowest cells that hold `codes`."""
        write_depth_table(self.game, self.index, store, slice, codes, thread_pool, on_progress)

    def _create_solver(self) -> DepthSolver[Any]:
        return get_component(self.game, DepthSolver)(self)

    def _build_group(
        self, context: BuildContext, memory: int | None, group: SliceGroup, on_progress: ProgressCallback
    ) -> None:
        """Solve and save `group` with one-byte cells, or with two-byte cells if a depth overflows."""
        successors = {successor for slice in group for successor in self.list_successors(slice)}.difference(group)
        max_code = max(
            (context.store.open_table(slice.key).summary["greatest_code"] for slice in successors), default=0
        )
        context.on_progress = scale_progress(on_progress, 0, _SOLVING_FRACTION)
        on_write_progress = scale_progress(on_progress, _SOLVING_FRACTION, 1)
        for cell_bytes in (1, 2):
            if max_code >= get_max_code(cell_bytes):
                continue
            context.cell_bytes = cell_bytes
            if cell_bytes > 1:
                cost = self.estimate_cost(group, context.thread_pool.thread_count)
                required_bytes = BASE_MEMORY + cell_bytes * cost.memory
                require_memory(f"{group[0]}, whose depths take two bytes each,", required_bytes, memory)
            try:
                solved_codes = self._create_solver().solve_group(group, context)
                for index, (slice, codes) in enumerate(zip(group, solved_codes, strict=True)):
                    on_slice_progress = scale_progress(on_write_progress, index / len(group), (index + 1) / len(group))
                    self.save_codes(context.store, slice, codes, context.thread_pool, on_slice_progress)
            except DepthOverflowError:
                continue
            return
        raise ResourceError(f"{group[0]} has depths past {get_max_code(2) - 1:,} plies, more than a table can hold.")


class DepthSolver[PartitionType: BoardPartition](Component, ABC):
    """Computes the cells of a board game's slices. Its module is imported only to plan or run a build."""

    module_name = "solver"

    def __init__(self, partition: PartitionType) -> None:
        self.partition = partition

    @abstractmethod
    def solve_group(self, group: SliceGroup, context: BuildContext) -> Iterable[NDArray[Any]]:
        """Yield the codes of each slice of `group`, in order. Each array need be valid only until the next is yielded.

        Raises:
            DepthOverflowError: A depth does not fit in `context.cell_bytes`.
        """

    @abstractmethod
    def estimate_cost(self, group: SliceGroup, thread_count: int) -> BuildCost:
        """Estimate the time, memory and disk space that `solve_group` needs with one-byte cells."""
