"""Solves a slice of Ad Elta Stelpur together with its twin, the slice with the opponent to move, by interval iteration.

ext/ad_elta_stelpur/stages.pxd and solver.pxd describe the method. The codes of solved slices are treated as exact, and
their error is added afterwards. That is sound because a value is a weighted mean of the values that play can reach.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from _tavern_ext.ad_elta_stelpur import CODE_SCALE, IntervalSolver, RingEngine, SliceLayout, ThreadScratch
from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback, ignore_progress, scale_progress
from tavern_solve.games.ad_elta_stelpur.game import POINT_COUNT, AdEltaStelpur
from tavern_solve.tablebase.build_context import BuildContext
from tavern_solve.tablebase.partition import SliceGroup
from tavern_solve.tablebase.probability.partition import RacePartition, save_probabilities

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The greatest distance between a cell's final bounds, by the total number of counters. Half of each is inherited by the
# slices that depend on it, and with rounding they sum to less than 1e-6. Large slices are slow, so they get most.
_TOLERANCES = {12: 6e-7, 11: 4e-7, 10: 2e-7}
_DEFAULT_TOLERANCE = 6e-8
_MAX_STALLED_WIDTH = 1e-5  # below this width, a sweep that changes nothing has reached the limit of rounding

_SUCCESSOR_STAGE_COUNT = 9
_STAGE_COUNT = 15  # without stage 0
_CODE_BYTES = 4
_BOUNDS_BYTES = 8
_OPEN_CELL_BYTES = 8
_CELL_BYTES = 16  # of IntervalSolver's cell_buffer
_SCRATCH_BYTES_PER_COLUMN = 300
_MAX_TOTAL_BYTES = 5_200_000_000
_MAX_POOL_BYTES = 2_200_000_000

_CELLS_PER_JOB = 1 << 15
_CELLS_PER_BATCH = 1 << 20
_SWEEPS_AT_HALF_PROGRESS = 5  # the first sweeps take longest

type Branches = list[tuple[int, int]]  # (the distance of the next step, the stage after it)


@cache
def _list_stages() -> list[tuple[int, Branches]]:
    """List each non-empty multiset of steps that a throw can leave: its outcomes of the dice, and its branches."""
    weights: Counter[tuple[int, ...]] = Counter()
    for roll in AdEltaStelpur.rolls:
        weights[tuple(sorted(roll.throw.orders[0]))] += int(36 * roll.chance)
    successors = {
        tuple(sorted(order[step_count:]))
        for roll in AdEltaStelpur.rolls
        for order in roll.throw.orders
        for step_count in range(1, len(order) + 1)
    }
    stages = sorted(successors | weights.keys(), key=lambda steps: (steps not in successors, len(steps), steps))

    def list_branches(steps: tuple[int, ...]) -> Branches:
        return sorted({(step, stages.index(steps[:index] + steps[index + 1 :])) for index, step in enumerate(steps)})

    return [(weights[steps], list_branches(steps)) for steps in stages[1:]]


def _count_capture_bytes(engine: RingEngine, key: int) -> int:
    """Return the size of the stage values of the slice that a capture leads to, or 0 if a capture wins."""
    return _CODE_BYTES * _SUCCESSOR_STAGE_COUNT * engine.count_cells(key - 1) if key % 8 > 1 else 0


def _count_fixed_bytes(engine: RingEngine, group: SliceGroup) -> int:
    return sum(_count_capture_bytes(engine, slice.key) + _CELL_BYTES * engine.count_cells(slice.key) for slice in group)


def _count_pool_bytes(engine: RingEngine, group: SliceGroup) -> int:
    """Return the size of each slice's pool of open lists: enough for all cells of all stages, within the limits."""
    available_bytes = min(_MAX_POOL_BYTES, _MAX_TOTAL_BYTES - _count_fixed_bytes(engine, group))
    return min(_OPEN_CELL_BYTES * _STAGE_COUNT * engine.count_cells(group[0].key), available_bytes // len(group))


def _count_arena_bytes(engine: RingEngine, group: SliceGroup) -> int:
    """Return the peak size of the arena. The temporary memory of `_create_layout` is less than what later reuses it."""
    batch_bytes = sum(_BOUNDS_BYTES * min(_CELLS_PER_BATCH, engine.count_cells(slice.key)) for slice in group)
    return _count_fixed_bytes(engine, group) + len(group) * _count_pool_bytes(engine, group) + batch_bytes


def estimate_memory(engine: RingEngine, group: SliceGroup, thread_count: int) -> int:
    """Return the bytes that `solve_group` needs."""
    column_count = sum(math.comb(POINT_COUNT - slice.key % 8, slice.key // 8) for slice in group)
    return _count_arena_bytes(engine, group) + (thread_count + 1) * _SCRATCH_BYTES_PER_COLUMN * column_count


def solve_group(
    engine: RingEngine,
    partition: RacePartition,
    context: BuildContext,
    group: SliceGroup,
    on_progress: ProgressCallback,
) -> None:
    """Solve `group`, which is two twin slices or one that is its own twin, and write its tables."""
    context.arena.reserve(_count_arena_bytes(engine, group))
    layout_fraction = 0.1 / len(group)
    layouts = [
        _create_layout(
            engine,
            slice.key,
            context,
            scale_progress(on_progress, index * layout_fraction, (index + 1) * layout_fraction),
        )
        for index, slice in enumerate(group)
    ]
    solvers = [_SliceSolver(layout, context, _count_pool_bytes(engine, group)) for layout in layouts]
    tolerance = _TOLERANCES.get(sum(divmod(group[0].key, 8)), _DEFAULT_TOLERANCE)
    _iterate_to_tolerance(solvers, tolerance, scale_progress(on_progress, 0.1, 0.95))
    dependencies = {successor for slice in group for successor in partition.list_successors(slice)}.difference(group)
    inherited_error = max((context.store.open_table(slice.key).summary["error"] for slice in dependencies), default=0)
    for slice, solver, twin in zip(group, solvers, reversed(solvers), strict=True):
        codes, error = solver.compute_codes(twin)
        save_probabilities(
            context, slice, codes, CODE_SCALE, inherited_error + error, scale_progress(on_progress, 0.95, 0.95)
        )


def _create_layout(
    engine: RingEngine, key: int, context: BuildContext, on_progress: ProgressCallback = ignore_progress
) -> SliceLayout:
    """Create a slice's layout. It needs the stage values of its capture slice, which are computed recursively."""
    mover_count, opponent_count = divmod(key, 8)
    if opponent_count == 1:
        return SliceLayout(engine, key, _list_stages(), None)
    capture_values = context.arena.allocate(_count_capture_bytes(engine, key))
    with context.arena.free_on_exit():
        capture_layout = _create_layout(engine, key - 1, context)
        twin_codes = _read_codes(context, 8 * (opponent_count - 1) + mover_count)
        scratches = _ScratchByThread(capture_layout.column_count)
        _map_row_ranges(
            context,
            capture_layout.row_count,
            capture_layout.column_count,
            lambda thread_index, rows: capture_layout.write_stage_values(
                scratches[thread_index], rows.start, rows.stop, twin_codes, capture_values
            ),
            on_progress,
        )
    return SliceLayout(engine, key, _list_stages(), capture_values)


def _read_codes(context: BuildContext, key: int) -> NDArray[np.uint32]:
    table = context.store.open_table(key)
    codes = context.arena.allocate(_CODE_BYTES * table.cell_count).view(np.uint32)
    _map_row_ranges(
        context, table.cell_count, 1, lambda _, cells: np.copyto(codes[cells], table.read(cells.start, cells.stop))
    )
    return codes


def _map_row_ranges[Result](
    context: BuildContext,
    row_count: int,
    column_count: int,
    job: Callable[[int, slice], Result],
    on_progress: ProgressCallback = ignore_progress,
) -> list[Result]:
    """Call `job(thread_index, rows)` in parallel, on ranges of rows that have about _CELLS_PER_JOB cells."""
    rows_per_job = -(-_CELLS_PER_JOB // column_count)
    return context.thread_pool.map_indices(
        lambda thread_index, index: job(
            thread_index, slice(index * rows_per_job, min((index + 1) * rows_per_job, row_count))
        ),
        -(-row_count // rows_per_job),
        on_progress,
    )


class _ScratchByThread(dict[int, ThreadScratch]):
    """Each thread's scratch memory, allocated on first use."""

    def __init__(self, column_count: int) -> None:
        self._column_count = column_count

    def __missing__(self, thread_index: int) -> ThreadScratch:
        return self.setdefault(thread_index, ThreadScratch(self._column_count))


class _SliceSolver:
    """Runs the kernel's IntervalSolver for one slice on the thread pool."""

    def __init__(self, layout: SliceLayout, context: BuildContext, pool_bytes: int) -> None:
        self._context = context
        self._row_count = layout.row_count
        self._column_count = layout.column_count
        self._scratches = _ScratchByThread(layout.column_count)
        cell_buffer = context.arena.allocate(_CELL_BYTES * layout.row_count * layout.column_count)
        self._list_pool = context.arena.allocate(pool_bytes)
        self._batch_row_count = min(_CELLS_PER_BATCH // layout.column_count, layout.row_count)
        batch_buffer = context.arena.allocate(_BOUNDS_BYTES * self._batch_row_count * layout.column_count)
        self._first_stages = batch_buffer.reshape(self._batch_row_count, -1)
        self._kernel = IntervalSolver(layout, cell_buffer, self._list_pool)
        self.row_widths = np.ones(layout.row_count)
        self._map_rows(layout.row_count, lambda _, rows: self._kernel.init_rows(rows.start, rows.stop))

    def run_sweep(self, twin: _SliceSolver, tolerance: float, on_progress: ProgressCallback) -> None:
        """Update each row in which some bounds are more than `tolerance` apart."""
        open_rows = np.flatnonzero(self.row_widths > tolerance).astype(np.uint32)
        self._kernel.begin_sweep()
        for start in range(0, len(open_rows), self._batch_row_count):
            self._update_batch(twin, open_rows[start : start + self._batch_row_count])
            on_progress(start / len(open_rows))
        self._kernel.write_bound_widths(self.row_widths)

    def compute_codes(self, twin: _SliceSolver) -> tuple[NDArray[np.uint32], float]:
        """Return the codes and their error. The codes overwrite the open lists, so no sweep may follow."""
        codes = self._list_pool[: _CODE_BYTES * self._row_count * self._column_count].view(np.uint32)
        rows = np.arange(self._row_count, dtype=np.uint32)
        errors = self._map_rows(len(rows), lambda _, part: self._kernel.write_codes(twin._kernel, rows[part], codes))
        return codes, max(errors)

    def _update_batch(self, twin: _SliceSolver, rows: NDArray[np.uint32]) -> None:
        first_stages = self._first_stages
        self._map_rows(
            len(rows), lambda _, part: self._kernel.fetch_twin_bounds(twin._kernel, rows[part], first_stages[part])
        )
        self._map_rows(
            len(rows),
            lambda thread_index, part: self._kernel.update_bounds(
                self._scratches[thread_index], rows[part], first_stages[part]
            ),
        )

    def _map_rows[Result](self, row_count: int, job: Callable[[int, slice], Result]) -> list[Result]:
        return _map_row_ranges(self._context, row_count, self._column_count, job)


def _iterate_to_tolerance(solvers: Sequence[_SliceSolver], tolerance: float, on_progress: ProgressCallback) -> None:
    """Sweep until no bounds are more than `tolerance` apart, or until rounding stops them from converging."""
    previous_width_sum = math.inf
    sweep_count = 0.0
    while (max_width := max(solver.row_widths.max() for solver in solvers)) > tolerance:
        width_sum = sum(solver.row_widths.sum() for solver in solvers)
        if width_sum == previous_width_sum and max_width < _MAX_STALLED_WIDTH:
            return
        previous_width_sum = width_sum
        for solver, twin in zip(solvers, reversed(solvers), strict=True):
            start_fraction = sweep_count / (sweep_count + _SWEEPS_AT_HALF_PROGRESS)
            sweep_count += 1 / len(solvers)
            end_fraction = sweep_count / (sweep_count + _SWEEPS_AT_HALF_PROGRESS)
            # A row is skipped only when it is well within the tolerance, or its dependants would converge very slowly.
            solver.run_sweep(twin, 0.9 * tolerance, scale_progress(on_progress, start_fraction, end_fraction))
