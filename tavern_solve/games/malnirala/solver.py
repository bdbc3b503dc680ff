"""Solves a Malnirala slice and its twin with the compiled kernel, and estimates the cost of doing so.

ext/malnirala/index.pxd and rows.pxd define rows and blocks, and ext/malnirala/retrograde.pxd describes the method.
"""

from functools import partial
from itertools import count
from typing import Any

from numpy.typing import NDArray

from _tavern_ext import VARIANT
from _tavern_ext.malnirala import RetrogradeSolver
from tavern_solve._util.progress import ProgressCallback, scale_progress
from tavern_solve.games.malnirala.board import SQUARES
from tavern_solve.games.malnirala.partition import MalniralaPartition, Material
from tavern_solve.tablebase.build_context import BuildContext
from tavern_solve.tablebase.depth.partition import DepthOverflowError, DepthSolver, get_max_code
from tavern_solve.tablebase.partition import BuildCost, Slice, SliceGroup
from tavern_solve.tablebase.verdict import LOST

# Measured on the machine in docs/benchmarks.md, including file input and output.
_SECONDS_PER_CELL = {"avx2": 15e-9, "portable": 22e-9}[VARIANT]
_COPY_SECONDS_PER_CELL = 6e-9
_SECONDS_PER_GROUP = 0.02
_DISK_BYTES_PER_CELL = 0.35

_LANE_MASK_BYTES = 16
_PLACEMENT_BYTES = 80  # for each row of a block: its squares, its images and its moves
_MIN_BLOCK_ROWS = 1000  # in smaller blocks, the set-up dominates the time
_MAX_BLOCK_ROWS = 1_000_000
_CELLS_PER_READ = 1 << 21
_MAX_CELLS_PER_PART = 1 << 24
_MIN_CELLS_PER_PART = 1 << 20


class MalniralaSolver(DepthSolver[MalniralaPartition]):
    """Solves the slices of Malnirala."""

    def solve_group(self, group: SliceGroup, context: BuildContext) -> list[NDArray[Any]]:
        partition = self.partition
        pool = context.thread_pool
        first_slice = group[0]
        context.arena.reserve(_compute_arena_bytes(partition, group, pool.thread_count, context.cell_bytes))
        if source_slice := _get_source_slice(partition, first_slice):
            return [_read_slice(partition, source_slice, context)]

        tables = context.allocate_cells(2, partition.count_cells(first_slice))
        has_lead = _count_block_rows(partition, first_slice) < partition.get_shape(first_slice).rows_per_anchor
        part_count = _count_parts(tables[0].size, pool.thread_count)
        solver = RetrogradeSolver(partition.index, first_slice.key, has_lead, part_count, *tables)
        slices_by_turn = {partition.get_shape(slice).turn: slice for slice in group}
        max_successor_code = max(
            _score_exits(solver, partition, side, slices_by_turn.get(side, first_slice), context) for side in (0, 1)
        )
        solver.allocate_buffers(pool.thread_count, context.arena.allocate)
        max_exit_code = max_successor_code + 2  # a double push and a capture en passant reach a successor in two plies
        for winner, progress_range in enumerate([(0.2, 0.8), (0.8, 1)]):
            on_progress = scale_progress(context.on_progress, *progress_range)
            _run_pass(solver, winner, max_exit_code, context, on_progress, tables.size)
        pool.map_indices(lambda _, part: solver.fill_mirror_blocks(part), solver.part_count)
        return [tables[side] for side in slices_by_turn]

    def estimate_cost(self, group: SliceGroup, thread_count: int) -> BuildCost:
        partition = self.partition
        cell_count = partition.count_cells(group[0])
        is_copy = _get_source_slice(partition, group[0]) is not None
        seconds = cell_count * _COPY_SECONDS_PER_CELL if is_copy else 2 * cell_count * _SECONDS_PER_CELL
        placement_bytes = _count_block_rows(partition, group[0]) * _PLACEMENT_BYTES
        read_buffer_bytes = 2 * thread_count * min(cell_count, _CELLS_PER_READ)
        return BuildCost(
            seconds + _SECONDS_PER_GROUP,
            _compute_arena_bytes(partition, group, thread_count, 1) + placement_bytes + read_buffer_bytes,
            int(len(group) * cell_count * _DISK_BYTES_PER_CELL) + 1000,
        )


def _count_block_rows(partition: MalniralaPartition, slice: Slice) -> int:
    shape = partition.get_shape(slice)
    rows_per_anchor = int(shape.rows_per_anchor)
    rows_per_lead = rows_per_anchor // shape.lead_count
    return rows_per_lead if rows_per_lead >= _MIN_BLOCK_ROWS or rows_per_anchor > _MAX_BLOCK_ROWS else rows_per_anchor


def _count_parts(cell_count: int, thread_count: int) -> int:
    """Return enough parts to balance the threads' load, and to handle Ctrl-C promptly between parts."""
    return max(min(4 * thread_count, cell_count // _MIN_CELLS_PER_PART), cell_count // _MAX_CELLS_PER_PART, 1)


def _get_source_slice(partition: MalniralaPartition, slice: Slice) -> Slice | None:
    """Return the slice that `slice` is a copy of, with the colours swapped, or None if it must be solved."""
    canonical_slice = partition.get_canonical_slice(Material.from_key(slice.key))
    return None if canonical_slice == slice else canonical_slice


def _compute_arena_bytes(partition: MalniralaPartition, group: SliceGroup, thread_count: int, cell_bytes: int) -> int:
    cell_count = partition.count_cells(group[0])
    if _get_source_slice(partition, group[0]):
        return cell_count * cell_bytes
    row_count = cell_count // len(SQUARES)
    block_rows = _count_block_rows(partition, group[0])
    row_state_bytes = 2 * row_count * (2 * _LANE_MASK_BYTES + 1)
    scratch_bytes = min(thread_count, row_count // block_rows) * (block_rows + 64) * (_LANE_MASK_BYTES + 1)
    exit_bytes = max(sum(map(partition.count_cells, partition.list_exits(slice))) for slice in group) * cell_bytes
    return 2 * cell_count * cell_bytes + max(row_state_bytes + scratch_bytes, exit_bytes)


def _read_slice(partition: MalniralaPartition, slice: Slice, context: BuildContext) -> NDArray[Any]:
    cells = context.allocate_cells(1, partition.count_cells(slice)).ravel()

    def read_part(_: int, part: int) -> None:
        start = part * _CELLS_PER_READ
        stop = min(start + _CELLS_PER_READ, len(cells))
        cells[start:stop] = context.read_cells(slice, start, stop)

    context.thread_pool.map_indices(read_part, -(-len(cells) // _CELLS_PER_READ))
    return cells


def _score_exits(
    solver: RetrogradeSolver, partition: MalniralaPartition, side: int, slice: Slice, context: BuildContext
) -> int:
    """Initialise the cells of `side` from its captures and promotions. Return the greatest code in their slices."""
    with context.arena.free_on_exit():
        exit_tables = {
            exit_slice.key: _read_slice(partition, exit_slice, context) for exit_slice in partition.list_exits(slice)
        }
        max_successor_code = max((int(cells.max()) for cells in exit_tables.values()), default=LOST)
        if max_successor_code >= get_max_code(context.cell_bytes):
            raise DepthOverflowError
        solver.set_exits(side, partition.index.add_position_keys(exit_tables))
        on_progress = scale_progress(context.on_progress, 0.1 * side, 0.1 * (side + 1))
        context.thread_pool.map_indices(lambda _, part: solver.score_exits(part), solver.part_count, on_progress)
    return max_successor_code


def _run_pass(
    solver: RetrogradeSolver,
    winner: int,
    max_exit_code: int,
    context: BuildContext,
    on_progress: ProgressCallback,
    cell_count: int,
) -> None:
    """Resolve the wins of `winner` and the losses of its opponent."""
    pool = context.thread_pool
    pool.map_indices(lambda _, part: solver.init_pass(winner, part), solver.part_count)
    total_resolved_count = 0
    for code in count(LOST + 1):
        resolved_count = sum(pool.map_indices(partial(solver.resolve_cells, code), solver.part_count))
        if resolved_count and code > get_max_code(context.cell_bytes):
            raise DepthOverflowError
        if not resolved_count and code >= max_exit_code:
            return
        total_resolved_count += resolved_count
        on_progress(total_resolved_count / cell_count)
