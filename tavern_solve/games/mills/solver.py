"""Solves a group of slices of a mill game with the compiled kernels, and estimates the cost of doing so.

A slice with no cycle takes one ply of minimax (ext/mills/band_solver.pxd). A slice with empty hands is solved together
with its twin by retrograde analysis (ext/mills/retrograde.pxd).
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext import VARIANT
from _tavern_ext.mills import BAND_ROWS, GROUP_ROWS, BandSolver, RetrogradeSolver
from tavern_solve._util.progress import ProgressCallback, scale_progress
from tavern_solve.games.mills.partition import Material, MillPartition
from tavern_solve.tablebase.build_context import BuildContext
from tavern_solve.tablebase.depth.partition import DepthOverflowError, DepthSolver, get_max_code
from tavern_solve.tablebase.partition import BuildCost, Slice, SliceGroup
from tavern_solve.tablebase.verdict import LOST

# Measured on the machine in docs/benchmarks.md, including file input and output.
_ACYCLIC_SECONDS_PER_CELL = {"avx2": 12e-9, "portable": 18e-9}[VARIANT]
_CYCLIC_SECONDS_PER_CELL = {"avx2": 23e-9, "portable": 33e-9}[VARIANT]
_SECONDS_PER_SLICE = 0.002
_DISK_BYTES_PER_CELL = 0.43
_MOVE_LIST_BYTES_PER_COLUMN = 160
_QUEUE_BYTES_PER_CELL = 1


class MillSolver(DepthSolver[MillPartition]):
    """Solves the slices of Merrils or Nine Men's Morris."""

    def solve_group(self, group: SliceGroup, context: BuildContext) -> list[NDArray[Any]]:
        partition = self.partition
        context.arena.reserve(
            _compute_arena_bytes(partition, group, context.thread_pool.thread_count, context.cell_bytes)
        )
        if partition.is_lost(Material.from_key(group[0].key)):
            return [_SliceBuilder(partition, group[0], context).fill_with_losses()]
        if _has_cycles(partition, group):
            builders = [_SliceBuilder(partition, slice, context, includes_quiet_moves=False) for slice in group]
            return _solve_twins(builders, context)
        return [_SliceBuilder(partition, group[0], context).solve_acyclic()]

    def estimate_cost(self, group: SliceGroup, thread_count: int) -> BuildCost:
        partition = self.partition
        cell_count = sum(map(partition.count_cells, group))
        is_cyclic = _has_cycles(partition, group)
        solvers = [BandSolver(partition.index, slice.key, 1, not is_cyclic) for slice in group]
        padding_cells = (
            sum(_round_up(solver.row_count, BAND_ROWS) * solver.column_count for solver in solvers) - cell_count
        )
        # Each thread decompresses the blocks of one band, and then concatenates them.
        heap_bytes = 2 * BAND_ROWS * max(_count_read_columns(solver, thread_count) for solver in solvers)
        if is_cyclic:
            heap_bytes += (
                cell_count * _QUEUE_BYTES_PER_CELL + _count_group_columns(solvers) * _MOVE_LIST_BYTES_PER_COLUMN
            )
        seconds_per_cell = _CYCLIC_SECONDS_PER_CELL if is_cyclic else _ACYCLIC_SECONDS_PER_CELL
        return BuildCost(
            (cell_count + padding_cells / 4) * seconds_per_cell + _SECONDS_PER_SLICE * len(group),
            _compute_arena_bytes(partition, group, thread_count, 1) + heap_bytes,
            int(cell_count * _DISK_BYTES_PER_CELL) + 1000,
        )


def _has_cycles(partition: MillPartition, group: SliceGroup) -> bool:
    return group[-1] in partition.list_successors(group[0])


def _count_bands(row_count: int) -> int:
    return -(-row_count // BAND_ROWS)


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple


def _count_group_columns(solvers: list[BandSolver]) -> int:
    return sum(-(-solver.row_count // GROUP_ROWS) * solver.column_count for solver in solvers)


def _count_arrival_columns(solver: BandSolver) -> int:
    return solver.next_column_count * (1 + solver.includes_quiet_moves)


def _count_successor_columns(solver: BandSolver) -> int:
    return solver.next_column_count * solver.includes_quiet_moves + solver.capture_column_count


def _count_read_columns(solver: BandSolver, thread_count: int) -> int:
    """Return the number of columns of successor bands that all threads hold at once."""
    return min(thread_count, _count_bands(solver.next_row_count)) * _count_successor_columns(solver)


def _compute_arena_bytes(partition: MillPartition, group: SliceGroup, thread_count: int, cell_bytes: int) -> int:
    is_cyclic = _has_cycles(partition, group)
    solvers = [BandSolver(partition.index, slice.key, cell_bytes, not is_cyclic) for slice in group]
    line_bytes = BAND_ROWS * cell_bytes
    code_bytes = line_bytes * sum(_count_bands(solver.row_count) * solver.column_count for solver in solvers)
    arrival_bytes = line_bytes * max(
        _count_bands(solver.next_row_count) * _count_arrival_columns(solver) for solver in solvers
    )
    scratch_bytes = line_bytes * max(
        max(
            min(thread_count, _count_bands(solver.row_count)) * solver.column_count,
            _count_read_columns(solver, thread_count),
        )
        for solver in solvers
    )
    if not is_cyclic:
        return code_bytes + arrival_bytes + scratch_bytes
    mask_bytes = 3 * _count_group_columns(solvers) * GROUP_ROWS // 8
    column_table_bytes = sum(
        (_count_bands(solver.row_count) * cell_bytes + 4) * _round_up(solver.column_count, 64) for solver in solvers
    )
    task_bytes = thread_count * (max(solver.column_count for solver in solvers) * 65 + 64)
    return code_bytes + max(arrival_bytes + scratch_bytes, mask_bytes + column_table_bytes + task_bytes)


class _SliceBuilder:
    """Runs a BandSolver over one slice. `bands` and `codes` are the same memory, in band and in row-major layout."""

    def __init__(
        self, partition: MillPartition, slice: Slice, context: BuildContext, includes_quiet_moves: bool = True
    ) -> None:
        self.partition = partition
        self.slice = slice
        self._context = context
        self._solver = BandSolver(partition.index, slice.key, context.cell_bytes, includes_quiet_moves)
        self._band_count = _count_bands(self._solver.row_count)
        self.bands = context.allocate_cells(self._band_count, BAND_ROWS * self._solver.column_count)
        self.codes = self.bands.ravel()[: partition.count_cells(slice)]

    def fill_with_losses(self) -> NDArray[Any]:
        self._write_rows(lambda _, scratch: scratch.fill(LOST), self._context.on_progress)
        return self.codes

    def solve_acyclic(self) -> NDArray[Any]:
        arrivals = self._score_arrivals(scale_progress(self._context.on_progress, 0, 0.35))
        self._write_rows(
            lambda band, scratch: self._solver.solve_band(band, arrivals, scratch),
            scale_progress(self._context.on_progress, 0.35, 1),
        )
        return self.codes

    def write_capture_codes(self, on_progress: ProgressCallback) -> None:
        with self._context.arena.free_on_exit():
            arrivals = self._score_arrivals(scale_progress(on_progress, 0, 0.5))
            self._context.thread_pool.map_indices(
                lambda _, band: self._solver.solve_band(band, arrivals, self.bands[band]),
                self._band_count,
                scale_progress(on_progress, 0.5, 1),
            )

    def convert_bands_to_rows(self, on_progress: ProgressCallback) -> NDArray[Any]:
        with self._context.arena.free_on_exit():
            self._write_rows(lambda band, scratch: np.copyto(scratch, self.bands[band]), on_progress)
        return self.codes

    def _allocate_scratch(self, band_count: int, column_count: int) -> NDArray[Any]:
        thread_count = min(self._context.thread_pool.thread_count, band_count)
        return self._context.allocate_cells(thread_count, BAND_ROWS * column_count)

    def _write_rows(self, fill_band: Callable[[int, NDArray[Any]], None], on_progress: ProgressCallback) -> None:
        """Call `fill_band(band, scratch)` for each band, and transpose the result into `codes`."""
        scratch = self._allocate_scratch(self._band_count, self._solver.column_count)

        def write_band(thread: int, band: int) -> None:
            fill_band(band, scratch[thread])
            self._solver.copy_band_to_rows(band, scratch[thread], self.codes)

        self._context.thread_pool.map_indices(write_band, self._band_count, on_progress)

    def _score_arrivals(self, on_progress: ProgressCallback) -> NDArray[Any] | None:
        """Return the scores of all arrivals, or None if there is no move to score."""
        solver = self._solver
        material = Material.from_key(self.slice.key)
        quiet_material = material.apply_quiet_move() if solver.includes_quiet_moves else None
        capture_material = material.apply_capture()
        if not (quiet_material or capture_material):
            return None
        band_count = _count_bands(solver.next_row_count)
        arrivals = self._context.allocate_cells(band_count, BAND_ROWS * _count_arrival_columns(solver))

        def score_band(thread: int, band: int) -> None:
            next_codes = self._read_band(quiet_material, band, solver.next_column_count)
            capture_codes = self._read_band(capture_material, band, solver.capture_column_count)
            solver.score_arrivals(band, next_codes, capture_codes, scratch[thread], arrivals)

        with self._context.arena.free_on_exit():
            scratch = self._allocate_scratch(band_count, _count_successor_columns(solver))
            self._context.thread_pool.map_indices(score_band, band_count, on_progress)
        return arrivals

    def _read_band(self, material: Material | None, band: int, column_count: int) -> NDArray[Any] | None:
        """Return the codes of one band of rows of the successor slice with `material`, if there is one."""
        if material is None:
            return None
        start = band * BAND_ROWS * column_count
        stop = min((band + 1) * BAND_ROWS, self._solver.next_row_count) * column_count
        if self.partition.is_lost(material):
            return np.full(stop - start, LOST, self.bands.dtype)
        return self._context.read_cells(material.slice, start, stop)


def _solve_twins(builders: list[_SliceBuilder], context: BuildContext) -> list[NDArray[Any]]:
    progress_share = 0.25 / len(builders)
    for index, builder in enumerate(builders):
        builder.write_capture_codes(
            scale_progress(context.on_progress, index * progress_share, (index + 1) * progress_share)
        )
    with context.arena.free_on_exit():
        _run_retrograde_analysis(builders, context)
    return [builder.convert_bands_to_rows(scale_progress(context.on_progress, 1, 1)) for builder in builders]


def _run_retrograde_analysis(builders: list[_SliceBuilder], context: BuildContext) -> None:
    pool = context.thread_pool
    slices = {builder.slice.key: builder.bands for builder in builders}
    solver = RetrogradeSolver(builders[0].partition.index, slices, pool.thread_count, context.arena.allocate)
    group_count = solver.group_count
    max_capture_code = max(pool.map_indices(lambda _, group_index: solver.init_group(group_index), group_count))
    group_seconds = np.zeros((2, group_count))  # by [parity of the code][group]

    def resolve_group(code: int, schedule: list[int], thread: int, task_index: int) -> int:
        group_index = schedule[task_index]
        start_time = perf_counter()
        resolved_count = solver.resolve_cells(code, thread, group_index)
        group_seconds[code & 1, group_index] = perf_counter() - start_time
        return resolved_count

    cell_count = sum(len(builder.codes) for builder in builders)
    unresolved_count = cell_count
    for code in count(LOST):
        # The groups that took longest two plies ago start first, so that the threads finish together.
        schedule = np.argsort(-group_seconds[code & 1]).tolist()
        resolved_count = sum(pool.map_indices(partial(resolve_group, code, schedule), group_count))
        if resolved_count and code > get_max_code(context.cell_bytes):
            raise DepthOverflowError
        if not resolved_count and code >= max_capture_code:
            break
        unresolved_count -= resolved_count
        context.on_progress(1 - 0.7 * unresolved_count / cell_count)
    pool.map_indices(lambda _, group_index: solver.finish_group(group_index), group_count)
