"""The slices of Ahnu and Dhivu. A slice's key is the total distance that the pieces of both sides have left."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from tavern_solve._util.progress import ProgressCallback, scale_progress
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InputError
from tavern_solve.games.ahnu_and_dhivu.game import SCORES, AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.solver import RaceSolver, StateGraph, create_state_graph
from tavern_solve.tablebase.builder import Builder
from tavern_solve.tablebase.partition import BuildCost, Slice, SliceGroup
from tavern_solve.tablebase.probability.partition import RacePartition, save_probabilities

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.build_context import BuildContext

_MIN_KEY = 2

# Small slices, which hold the opening and the endgame, have 4-byte cells. The others have 2-byte cells, to save disk.
_MAX_PRECISE_CELLS = 1 << 20
_DISK_BYTES_PER_CELL = {4: 3.7, 2: 0.4}  # after compression, by the cell size
_WRITE_NANOSECONDS_PER_CELL = 4


def _get_cell_bytes(cell_count: int) -> int:
    return 4 if cell_count <= _MAX_PRECISE_CELLS else 2


class DragonPartition(RacePartition):
    """The partition of Ahnu and Dhivu.

    Stored values are too coarse to continue from, so a build solves the slices that are already built again in memory.
    """

    index_version = 1
    small_ending_size = 60
    puzzle_ending_size = 44
    scales: ClassVar = {4: 1 << 26, 2: 8000}
    game: AhnuAndDhivu

    def get_slice(self, key: int) -> Slice:
        return Slice(f"{key}-to-go", key)

    def parse_slice(self, name: str) -> Slice:
        if not (match := re.fullmatch(r"([0-9]{1,6})(?:[ _-]?to[ _-]?go)?", normalize_input(name).lower())):
            raise InputError(
                f"{format_value(name)} is not a slice. Write the holes that both sides have left: 40-to-go."
            )
        key = int(match[1])
        self._check_key(key)
        return self.get_slice(key)

    def _check_key(self, key: int) -> None:
        max_key = 2 * self.game.engine.max_level
        if not _MIN_KEY <= key <= max_key:
            raise InputError(f"The two sides have from {_MIN_KEY} to {max_key} to go, not {key}.")

    def list_successors(self, slice: Slice) -> list[Slice]:
        return [self.get_slice(slice.key - score) for score in SCORES if slice.key - score >= _MIN_KEY]

    def list_endings(self, count: int) -> list[Slice]:
        self._check_key(count)
        return list(map(self.get_slice, range(_MIN_KEY, count + 1)))

    def get_progress_levels(self, keys: NDArray[Any]) -> NDArray[Any]:
        return keys

    def estimate_cost(self, group: SliceGroup, threads: int) -> BuildCost:
        return self.estimate_costs([group], threads)[group]

    def estimate_costs(self, groups: Sequence[SliceGroup], threads: int) -> dict[SliceGroup, BuildCost]:
        if not groups:
            return {}
        solver = self._create_solver(groups)
        memory = solver.byte_count + self._count_code_bytes(groups)
        costs: dict[SliceGroup, BuildCost] = {}
        solved_key = _MIN_KEY - 1
        for group in groups:
            (slice,) = group
            cell_count = self.count_cells(slice)
            seconds = sum(map(solver.estimate_seconds, range(solved_key + 1, slice.key + 1)))
            seconds += cell_count * _WRITE_NANOSECONDS_PER_CELL * 1e-9
            disk_bytes = int(cell_count * _DISK_BYTES_PER_CELL[_get_cell_bytes(cell_count)])
            costs[group] = BuildCost(seconds + 0.001, memory, disk_bytes)
            solved_key = slice.key
        return costs

    def create_builder(self, groups: Sequence[SliceGroup], context: BuildContext, memory: int | None) -> Builder:
        solver = self._create_solver(groups)
        solver.set_buffer(context.arena.allocate(solver.byte_count))
        code_buffer = context.arena.allocate(self._count_code_bytes(groups))

        def build_group(group: SliceGroup, on_progress: ProgressCallback) -> None:
            (slice,) = group
            cell_count = self.count_cells(slice)
            cell_bytes = _get_cell_bytes(cell_count)
            scale = self.scales[cell_bytes]
            codes = code_buffer[: cell_count * cell_bytes].view(f"<u{cell_bytes}")
            solve_fraction = 1 - 1 / (slice.key - solver.solved_key)  # the progress at which each step begins
            write_fraction = (1 + solve_fraction) / 2
            solver.solve_through(slice.key - 1, context.thread_pool, scale_progress(on_progress, 0, solve_fraction))
            solver.solve_next_slice(
                context.thread_pool, scale_progress(on_progress, solve_fraction, write_fraction), codes, scale
            )
            error = solver.error + 0.5 / scale
            save_probabilities(context, slice, codes, scale, error, scale_progress(on_progress, write_fraction, 1))

        return build_group

    @cached_property
    def _graph(self) -> StateGraph:
        return create_state_graph(self.game)

    def _create_solver(self, groups: Sequence[SliceGroup]) -> RaceSolver:
        return RaceSolver(self._graph, self._graph, groups[-1][0].key)

    def _count_code_bytes(self, groups: Sequence[SliceGroup]) -> int:
        """Return the size of the codes of the largest slice."""
        cell_counts = (self.count_cells(slice) for (slice,) in groups)
        return max(cell_count * _get_cell_bytes(cell_count) for cell_count in cell_counts)
