"""Solves a group of Halatafl slices with the compiled kernel, and estimates the cost of doing so.

ext/halatafl/index.pxd describes the rows of a slice, and ext/halatafl/retrograde.pxd the method.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.halatafl import ROW_STATE_BYTES, RetrogradeSolver
from tavern_solve._util.progress import ProgressCallback, ignore_progress, scale_progress
from tavern_solve.games.halatafl.board import POINTS
from tavern_solve.games.halatafl.game import GEESE
from tavern_solve.games.halatafl.partition import UNPLACED, HalataflPartition, Material
from tavern_solve.tablebase.build_context import BuildContext
from tavern_solve.tablebase.depth.partition import DepthOverflowError, DepthSolver, get_max_code
from tavern_solve.tablebase.partition import BuildCost, SliceGroup
from tavern_solve.tablebase.verdict import DRAW, LOST

_ROWS_PER_PART = 1 << 17
_MIN_DRAWING_GEESE = 3  # this many can stand on rank 9 indefinitely, which makes most endings draws


class _CellCost(NamedTuple):
    seconds: float
    disk_bytes: float


# Measured on the machine in docs/benchmarks.md, including file input and output.
_MOSTLY_DRAWN_COST = _CellCost(3e-9, 0.01)
_MULTI_JUMP_COST = _CellCost(10e-9, 0.01)
_MOSTLY_DECISIVE_COST = _CellCost(50e-9, 0.25)
_SECONDS_PER_SLICE = 0.005


class HalataflSolver(DepthSolver[HalataflPartition]):
    """Solves the slices of Halatafl."""

    def solve_group(self, group: SliceGroup, context: BuildContext) -> Iterator[NDArray[Any]]:
        partition = self.partition
        goose_count, mover = Material.from_key(group[0].key)
        context.arena.reserve(_compute_arena_bytes(partition, group, context.cell_bytes))
        if mover == UNPLACED:
            yield _solve_fox_placement(partition, goose_count, context)
            return
        row_count = _count_rows(partition, goose_count)
        map_rows = partial(_map_row_ranges, context, row_count)
        codes = context.allocate_cells(row_count, len(POINTS) - goose_count).ravel()
        capture_tables, has_loss = _read_capture_tables(partition, group, context)
        row_state = context.arena.allocate(row_count * ROW_STATE_BYTES)
        solver = RetrogradeSolver(partition.index, group[0].key, codes, capture_tables, has_loss, row_state)
        max_pending_code = max(map_rows(solver.init_rows, scale_progress(context.on_progress, 0, 0.5)))
        code = LOST
        while code <= max_pending_code:
            if code > get_max_code(context.cell_bytes):
                raise DepthOverflowError
            for is_geese_turn in (True, False):
                max_pending_code = max(max_pending_code, *map_rows(partial(solver.resolve_cells, is_geese_turn, code)))
            context.on_progress(1 - 0.5 * 0.95**code)
            code += 1
        for slice in group:  # the geese's slice sorts first, so it is saved before the fox's overwrites it
            if Material.from_key(slice.key).mover != GEESE:
                map_rows(solver.convert_to_fox_codes)
            yield codes

    def estimate_cost(self, group: SliceGroup, thread_count: int) -> BuildCost:
        partition = self.partition
        goose_count, mover = Material.from_key(group[0].key)
        cell_count = sum(map(partition.count_cells, group))
        cell_cost = _MULTI_JUMP_COST if partition.rules["multi_jump"] else _MOSTLY_DRAWN_COST
        if goose_count <= _MIN_DRAWING_GEESE or _MIN_DRAWING_GEESE < partition.rules["min_geese"] <= goose_count:
            cell_cost = _MOSTLY_DECISIVE_COST
        seconds_per_cell = cell_cost.seconds
        if mover == UNPLACED:
            seconds_per_cell = (len(POINTS) - goose_count) * seconds_per_cell / 4
        return BuildCost(
            cell_count * seconds_per_cell + _SECONDS_PER_SLICE * len(group),
            _compute_arena_bytes(partition, group, 1),
            int(cell_count * cell_cost.disk_bytes) + 1000,
        )


def _count_rows(partition: HalataflPartition, goose_count: int) -> int:
    return partition.count_cells(Material(goose_count, UNPLACED).slice)


def _list_survivor_counts(partition: HalataflPartition, group: SliceGroup) -> list[int]:
    """Return the numbers of geese that a capture can leave without ending the game."""
    return [
        Material.from_key(slice.key).goose_count for slice in partition.list_successors(group[-1]) if slice not in group
    ]


def _compute_arena_bytes(partition: HalataflPartition, group: SliceGroup, cell_bytes: int) -> int:
    goose_count, mover = Material.from_key(group[0].key)
    code_bytes = partition.count_cells(group[0]) * cell_bytes
    if mover == UNPLACED:
        return code_bytes
    capture_table_bytes = sum(
        _count_rows(partition, survivor_count) * ((len(POINTS) - survivor_count) * cell_bytes + 1)
        for survivor_count in _list_survivor_counts(partition, group)
    )
    return code_bytes + capture_table_bytes + _count_rows(partition, goose_count) * ROW_STATE_BYTES


def _map_row_ranges[Result](
    context: BuildContext,
    row_count: int,
    process_rows: Callable[[int, int], Result],
    on_progress: ProgressCallback = ignore_progress,
) -> list[Result]:
    """Call `process_rows(start, stop)` in parallel on consecutive ranges that cover `row_count` rows."""
    return context.thread_pool.map_indices(
        lambda _, part: process_rows(part * _ROWS_PER_PART, min((part + 1) * _ROWS_PER_PART, row_count)),
        -(-row_count // _ROWS_PER_PART),
        on_progress,
    )


def _read_geese_rows(context: BuildContext, goose_count: int, start: int, stop: int) -> NDArray[Any]:
    row_length = len(POINTS) - goose_count
    cells = context.read_cells(Material(goose_count, GEESE).slice, start * row_length, stop * row_length)
    return cells.reshape(-1, row_length)


def _read_capture_tables(
    partition: HalataflPartition, group: SliceGroup, context: BuildContext
) -> tuple[dict[int, NDArray[Any]], NDArray[np.uint8] | None]:
    """Return the slices that captures lead to, by goose count, and for single jumps which of its rows hold a loss."""
    survivor_counts = _list_survivor_counts(partition, group)
    tables = {
        goose_count: context.allocate_cells(_count_rows(partition, goose_count), len(POINTS) - goose_count)
        for goose_count in survivor_counts
    }
    has_loss = None
    if survivor_counts and not partition.rules["multi_jump"]:
        has_loss = context.arena.allocate(len(tables[survivor_counts[0]]))

    def read_rows(goose_count: int, start: int, stop: int) -> None:
        rows = _read_geese_rows(context, goose_count, start, stop)
        tables[goose_count][start:stop] = rows
        if has_loss is not None:
            has_loss[start:stop] = 0
            has_loss[start + np.flatnonzero((rows & 1).astype(bool)) // rows.shape[1]] = 1

    for goose_count, table in tables.items():
        _map_row_ranges(context, len(table), partial(read_rows, goose_count))
    return tables, has_loss


def _solve_fox_placement(partition: HalataflPartition, goose_count: int, context: BuildContext) -> NDArray[Any]:
    """Choose the fox's point in each row of the geese's slice: their fastest loss, a draw, or their slowest win."""
    codes = context.allocate_cells(1, _count_rows(partition, goose_count)).ravel()
    if goose_count < partition.rules["min_geese"]:
        codes[:] = LOST + 1
        return codes

    def solve_rows(start: int, stop: int) -> None:
        rows = _read_geese_rows(context, goose_count, start, stop)
        codes[start:stop] = DRAW
        decisive_rows = np.flatnonzero(np.maximum.reduceat(rows.ravel(), np.arange(0, rows.size, rows.shape[1])))
        rows = rows[decisive_rows]
        no_loss = np.iinfo(rows.dtype).max
        fastest_loss = rows.min(axis=1, where=rows & 1 == 1, initial=no_loss)
        codes_without_loss = np.where(rows.all(axis=1), rows.max(axis=1) + 1, DRAW)
        codes[start + decisive_rows] = np.where(fastest_loss != no_loss, fastest_loss + 1, codes_without_loss)

    _map_row_ranges(context, len(codes), solve_rows, context.on_progress)
    return codes
