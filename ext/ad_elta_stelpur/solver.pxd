"""Interval iteration on a slice of Ad Elta Stelpur: each cell has a lower and an upper bound, rounded outward.

A cell bounds R, the mover's probability of winning given a throw that allows a step. A third of the throws allow none.
So, with R' for the twin cell (the same counters with the opponent to move), the mover's probability is
(3 R + 1 - R') / 4.
"""

from libc.string cimport memset

from ad_elta_stelpur.stages cimport (
    CODE_SHIFT, MOVING_OUTCOMES, PROBABILITY_ONE, STAGE_COUNT, Bounds, BoundSums, OpenCell, Scratch, SliceTables,
    clear_stage_values, find_capture_offsets, find_twin_cells, init_open_cells,
)
from common.bits cimport prefetch, u32, u64
from common.race cimport i64

cdef enum:
    PREFETCH_DISTANCE = 64  # in columns

ctypedef struct OpenList:
    OpenCell* cells  # stage after stage, or NULL while each sweep computes all cells of the row
    u32 counts[STAGE_COUNT]

ctypedef size_t (*StageUpdate)(
    const SliceTables*, size_t, size_t, Scratch*, const OpenCell*, size_t, OpenCell*, u32*
) noexcept nogil

ctypedef struct SliceBounds:
    # Always `update_stage`. The pointer prevents inlining, which would spill the registers of its inner loops.
    StageUpdate update_stage
    const SliceTables* tables
    Bounds* bounds  # [cell]
    u32* twin_cells  # [cell]
    u32* resolved_sums  # [cell]: the weighted sum of the codes of the stages in which it is resolved
    OpenList* open_lists  # [row]
    u32* max_widths  # [row]: the greatest distance between a cell's bounds, or 0 before `init_row`


cdef inline void init_row(SliceBounds* solver, size_t row) noexcept nogil:
    """Give each cell of `row` the bounds 0 and 1."""
    cdef size_t column_count = solver.tables.column_count
    cdef size_t cell
    find_twin_cells(solver.tables, row, solver.twin_cells + row * column_count)
    solver.max_widths[row] = PROBABILITY_ONE
    for cell in range(row * column_count, (row + 1) * column_count):
        solver.bounds[cell] = Bounds(0, PROBABILITY_ONE)


cdef inline void compute_first_stage(
    const SliceBounds* solver, const Bounds* twin_bounds, size_t row, Bounds* values
) noexcept nogil:
    """Write stage 0 of `row`. The upper bound is strict, so that bounds can meet only at the value of a capture."""
    cdef size_t column_count = solver.tables.column_count
    cdef const Bounds* bounds = solver.bounds + row * column_count
    cdef const u32* twin_cells = solver.twin_cells + row * column_count
    cdef Bounds twin
    cdef size_t column
    for column in range(column_count):
        prefetch(&twin_bounds[twin_cells[min(column + PREFETCH_DISTANCE, column_count - 1)]])
        twin = twin_bounds[twin_cells[column]]
        values[column].low = (3 * <u64>(PROBABILITY_ONE - twin.high) + bounds[column].low) // 4
        values[column].high = min(
            (3 * <u64>(PROBABILITY_ONE - twin.low) + bounds[column].high) // 4 + 1, <u64>PROBABILITY_ONE
        )


cdef inline size_t update_row_stages(SliceBounds* solver, Scratch* scratch, size_t row) noexcept nogil:
    """Compute the later stages from stage 0 in `scratch`, and return the number of open cells in all stages.

    The open cells are left in the row's list or, if it has none, in `scratch.open_cells`.
    """
    cdef const SliceTables* tables = solver.tables
    cdef OpenList* open_list = &solver.open_lists[row]
    cdef u32* resolved_sums = solver.resolved_sums + row * tables.column_count
    cdef OpenCell* still_open = open_list.cells if open_list.cells else scratch.open_cells
    cdef OpenCell* cells = still_open
    cdef size_t open_count = 0
    cdef size_t stage_index
    cdef size_t cell_count
    if not open_list.cells:
        find_capture_offsets(tables, row, scratch)
        memset(resolved_sums, 0, tables.column_count * sizeof(u32))
    for stage_index in range(1, STAGE_COUNT):
        cell_count = open_list.counts[stage_index]
        if not open_list.cells:
            cells = still_open + open_count
            cell_count = tables.column_count
            init_open_cells(tables, row, stage_index, scratch, cells)
        open_list.counts[stage_index] = solver.update_stage(
            tables, row, stage_index, scratch, cells, cell_count, still_open + open_count, resolved_sums
        )
        open_count += open_list.counts[stage_index]
        cells += cell_count
    clear_stage_values(scratch)
    return open_count


cdef inline void store_row_bounds(SliceBounds* solver, Scratch* scratch, size_t row) noexcept nogil:
    """Set the bounds of `row` to the means over the throws, and clear `scratch.open_sums`."""
    cdef size_t column_count = solver.tables.column_count
    cdef const u32* resolved_sums = solver.resolved_sums + row * column_count
    cdef Bounds* bounds = solver.bounds + row * column_count
    cdef BoundSums* open_sums = scratch.open_sums
    cdef u32 max_width = 1
    cdef u64 resolved_sum
    cdef size_t column
    for column in range(column_count):
        resolved_sum = <u64>resolved_sums[column] << CODE_SHIFT
        bounds[column].low = (resolved_sum + open_sums[column].low) // <u64>MOVING_OUTCOMES
        bounds[column].high = (resolved_sum + open_sums[column].high + MOVING_OUTCOMES - 1) // <u64>MOVING_OUTCOMES
        max_width = max(max_width, bounds[column].high - bounds[column].low)
        open_sums[column] = BoundSums(0, 0)
    solver.max_widths[row] = max_width


cdef inline i64 write_row_codes(
    const SliceBounds* solver, const Bounds* twin_bounds, size_t row, u32* codes
) noexcept nogil:
    """Write the midpoint of each cell's probability as its code.

    Return the greatest distance from a code to a bound, in units of 1 / (4 * PROBABILITY_ONE).
    """
    cdef size_t column_count = solver.tables.column_count
    cdef i64 max_error = 0
    cdef i64 low
    cdef i64 high
    cdef i64 code
    cdef size_t cell
    for cell in range(row * column_count, (row + 1) * column_count):
        low = 3 * <i64>solver.bounds[cell].low + PROBABILITY_ONE - twin_bounds[solver.twin_cells[cell]].high
        high = 3 * <i64>solver.bounds[cell].high + PROBABILITY_ONE - twin_bounds[solver.twin_cells[cell]].low
        code = (low + high + (4 << CODE_SHIFT)) >> (CODE_SHIFT + 3)
        codes[cell] = code
        max_error = max(max_error, high - (code << (CODE_SHIFT + 2)), (code << (CODE_SHIFT + 2)) - low)
    return max_error
