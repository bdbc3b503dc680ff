"""The Bellman update of one row of a slice of Ad Elta Stelpur. solver.pxd iterates it.

A *stage* is the mover's best probability of winning with some steps of a throw still to take. Stage 0 has none left,
and each other stage takes one step to an earlier one, so throws share their work. A step stays in its row unless it
captures. Then it leads to the *capture slice*, which is already solved and has single values instead of bounds.

Once a capture is proven best, a cell's bounds in that stage are equal. The cell is then *resolved*, and is never
visited again. Most cells are resolved within a few sweeps. The others are *open*.
"""

from ad_elta_stelpur.index cimport Layout, count_free_below, list_free_points, locate_position
from ad_elta_stelpur.rules cimport RING_POINTS, find_target, rotate_ring
from common.allocations cimport Allocations, allocate_zeroed
from common.binomial cimport binomial
from common.bits cimport bit, lsb, next_subset, u8, u32, u64
from common.race cimport MAX_DISTANCE, MAX_PIECES, rank_subset

cdef extern from "common/shims.h" nogil:
    ctypedef struct Bounds "tavern_bounds":
        u32 low
        u32 high
    # The running maximum of both bounds, in a SIMD register where there is one.
    ctypedef struct MaxBounds "tavern_best":
        pass
    MaxBounds init_max_bounds "tavern_best_from"(u32 value)
    MaxBounds update_max_bounds "tavern_better"(MaxBounds maximum, const Bounds* bounds)
    Bounds get_max_bounds "tavern_best_bounds"(MaxBounds maximum)

cdef extern from * nogil:
    const u32 PROBABILITY_ONE "((uint32_t)1 << 31)"  # values are fixed-point probabilities

cdef enum:
    STAGE_COUNT = 16
    SUCCESSOR_STAGE_COUNT = 9  # the first stages, to which others step
    MAX_BRANCHES = 2
    MOVING_OUTCOMES = 24  # the outcomes of the dice, of 36, that allow a step
    CODE_SHIFT = 5  # a stored code is value >> CODE_SHIFT, so that a weighted sum of codes fits 32 bits

ctypedef struct Stage:
    u32 weight  # the outcomes of the dice that begin with this stage
    size_t branch_count  # the distinct distances that the next step can have
    size_t distances[MAX_BRANCHES]
    size_t successors[MAX_BRANCHES]  # the stage after that step

ctypedef struct OpenCell:
    u32 column
    u32 lower_bound  # covers every capture and every resolved successor

ctypedef struct BoundSums:
    u64 low
    u64 high

# The steps within a row, which are the same in every row, because the free points form a ring of the same size.
# A *remainder* is the mover's set less one counter. The column `column_count` is a sentinel.
ctypedef struct SliceTables:
    const Layout* layout
    Stage stages[STAGE_COUNT]
    size_t mover_count
    size_t opponent_count
    size_t free_count
    size_t row_count
    size_t column_count
    size_t remainder_count
    size_t capture_column_count
    u8* counter_points  # [column][counter]: the index of its free point
    u32* step_columns  # [free points advanced][column][counter]: the next column, or the sentinel for no advance
    u32* remainders  # [remainder]: its free points
    u32* insertion_columns  # [free point][remainder]: the column with a counter added, or the sentinel if it is taken
    const u32* capture_values  # [row][successor stage][column] of the capture slice, or NULL if a capture wins
    Allocations allocations

ctypedef struct Scratch:  # one thread's memory. Between rows, the successor stages but the first hold zeros
    size_t column_count
    Bounds* stage_values  # [stage][column, and the sentinel]. The stages that are no successors share the last item
    BoundSums* open_sums  # [column]: the weighted sum over the stages in which it is open
    OpenCell* open_cells
    u32* best_captures  # [column, and the sentinel]
    u32* capture_offsets  # [captured counter][remainder]: an offset into `capture_values`
    u32* dirty_offsets  # the items of `stage_values` to clear
    size_t dirty_count
    u32* unused_sums  # takes the sums of resolved cells where they are not needed
    Allocations allocations


cdef inline int init_scratch(Scratch* scratch, size_t column_count) except -1:
    cdef Allocations* allocations = &scratch.allocations
    scratch.column_count = column_count
    scratch.stage_values = <Bounds*>allocate_zeroed(
        allocations, (SUCCESSOR_STAGE_COUNT + 1) * (column_count + 1) * sizeof(Bounds)
    )
    scratch.open_sums = <BoundSums*>allocate_zeroed(allocations, column_count * sizeof(BoundSums))
    scratch.open_cells = <OpenCell*>allocate_zeroed(allocations, STAGE_COUNT * column_count * sizeof(OpenCell))
    scratch.best_captures = <u32*>allocate_zeroed(allocations, (column_count + 1) * sizeof(u32))
    scratch.capture_offsets = <u32*>allocate_zeroed(allocations, MAX_PIECES * column_count * sizeof(u32))
    scratch.dirty_offsets = <u32*>allocate_zeroed(allocations, SUCCESSOR_STAGE_COUNT * column_count * sizeof(u32))
    scratch.unused_sums = <u32*>allocate_zeroed(allocations, column_count * sizeof(u32))
    return 0


cdef inline void clear_stage_values(Scratch* scratch) noexcept nogil:
    cdef Bounds* values = scratch.stage_values
    cdef const u32* offsets = scratch.dirty_offsets
    cdef size_t index
    for index in range(scratch.dirty_count):
        values[offsets[index]] = Bounds(0, 0)
    scratch.dirty_count = 0


cdef inline int init_slice_tables(SliceTables* tables, const Layout* layout, size_t key, object stages) except -1:
    """Fill all fields but `capture_values`. `stages` has (weight, [(distance, successor), ...]) from stage 1 on."""
    tables.layout = layout
    tables.mover_count = key // 8
    tables.opponent_count = key % 8
    tables.free_count = RING_POINTS - tables.opponent_count
    tables.row_count = layout.row_counts[tables.opponent_count]
    tables.column_count = binomial(tables.free_count, tables.mover_count)
    tables.remainder_count = binomial(tables.free_count, tables.mover_count - 1)
    tables.capture_column_count = binomial(tables.free_count + 1, tables.mover_count)
    _read_stages(tables.stages, stages)
    _init_step_columns(tables)
    _init_insertion_columns(tables)
    return 0


cdef inline int _read_stages(Stage* stages, object descriptions) except -1:
    cdef size_t weight_sum = 0
    cdef size_t index
    cdef size_t branch
    cdef Stage* stage
    if len(descriptions) != STAGE_COUNT - 1:
        raise ValueError(f"stages must have {STAGE_COUNT - 1} items, got {len(descriptions)}")
    for index in range(1, STAGE_COUNT):
        stage = &stages[index]
        stage.weight, branches = descriptions[index - 1]
        stage.branch_count = min(len(branches), MAX_BRANCHES)
        weight_sum += stage.weight
        for branch in range(stage.branch_count):
            stage.distances[branch], stage.successors[branch] = branches[branch]
            if not 1 <= stage.distances[branch] <= MAX_DISTANCE or (
                stage.successors[branch] >= min(<size_t>SUCCESSOR_STAGE_COUNT, index)
            ):
                raise ValueError(f"stage {index} has an invalid (distance, successor): {branches[branch]}")
    if weight_sum != MOVING_OUTCOMES:
        raise ValueError(f"the weights of stages must sum to {MOVING_OUTCOMES}, got {weight_sum}")
    return 0


cdef inline int _init_step_columns(SliceTables* tables) except -1:
    cdef size_t plane_size = tables.column_count * tables.mover_count
    cdef u32 mover = bit(tables.mover_count) - 1
    cdef u32 sources
    cdef size_t column
    cdef size_t slot
    cdef size_t advance
    cdef size_t source
    tables.counter_points = <u8*>allocate_zeroed(&tables.allocations, plane_size)
    tables.step_columns = <u32*>allocate_zeroed(&tables.allocations, (MAX_DISTANCE + 1) * plane_size * sizeof(u32))
    for column in range(tables.column_count):
        sources = mover
        for slot in range(column * tables.mover_count, (column + 1) * tables.mover_count):
            source = lsb(sources)
            tables.counter_points[slot] = source
            tables.step_columns[slot] = tables.column_count
            for advance in range(1, MAX_DISTANCE + 1):
                tables.step_columns[advance * plane_size + slot] = rank_subset(
                    mover ^ bit(source) | bit(find_target(mover, 0, source, advance, tables.free_count))
                )
            sources &= sources - 1
        mover = next_subset(mover)
    return 0


cdef inline int _init_insertion_columns(SliceTables* tables) except -1:
    cdef size_t count = tables.remainder_count
    cdef u32 remainder = bit(tables.mover_count - 1) - 1
    cdef size_t index
    cdef size_t point
    tables.remainders = <u32*>allocate_zeroed(&tables.allocations, count * sizeof(u32))
    tables.insertion_columns = <u32*>allocate_zeroed(&tables.allocations, tables.free_count * count * sizeof(u32))
    for index in range(count):
        tables.remainders[index] = remainder
        for point in range(tables.free_count):
            tables.insertion_columns[point * count + index] = (
                tables.column_count if remainder >> point & 1 else rank_subset(remainder | bit(point))
            )
        remainder = next_subset(remainder)
    return 0


cdef inline u32 _get_row_points(const SliceTables* tables, size_t row) noexcept nogil:
    return tables.layout.row_points[tables.opponent_count][row]


cdef inline void find_twin_cells(const SliceTables* tables, size_t row, u32* twin_cells) noexcept nogil:
    """Write the *twin* of each column: the cell of the same counters with the opponent to move."""
    cdef u32 opponent = _get_row_points(tables, row)
    cdef u8 free_points[RING_POINTS]
    cdef u32 mover
    cdef size_t column
    cdef size_t counter
    list_free_points(opponent, free_points)
    for column in range(tables.column_count):
        mover = 0
        for counter in range(tables.mover_count):
            mover |= bit(free_points[tables.counter_points[column * tables.mover_count + counter]])
        twin_cells[column] = locate_position(tables.layout, opponent, mover).cell


cdef inline void find_capture_offsets(const SliceTables* tables, size_t row, Scratch* scratch) noexcept nogil:
    """Fill `scratch.capture_offsets`: the position after a remainder's missing counter captures each opponent."""
    cdef u32 opponent = _get_row_points(tables, row)
    cdef u32 victims = opponent
    cdef u32* offsets = scratch.capture_offsets
    cdef u32 survivors
    cdef u32 form
    cdef u32 mover
    cdef u32 lower_mask
    cdef size_t index
    cdef size_t target
    cdef size_t rotation
    cdef size_t row_offset
    while victims and tables.capture_values:
        survivors = opponent ^ bit(lsb(victims))
        form = tables.layout.canonical_forms[tables.opponent_count - 1][rank_subset(survivors)]
        target = count_free_below(survivors, lsb(victims))
        rotation = count_free_below(survivors, form % 32)
        row_offset = form // 32 * SUCCESSOR_STAGE_COUNT * tables.capture_column_count
        lower_mask = bit(target) - 1
        for index in range(tables.remainder_count):
            mover = tables.remainders[index]
            mover = mover & lower_mask | bit(target) | (mover & ~lower_mask) << 1
            offsets[index] = row_offset + rank_subset(rotate_ring(mover, rotation, tables.free_count + 1))
        offsets += tables.remainder_count
        victims &= victims - 1


cdef inline void init_open_cells(
    const SliceTables* tables, size_t row, size_t stage_index, Scratch* scratch, OpenCell* cells
) noexcept nogil:
    """List every column as open, with the value of its best capture as its lower bound."""
    cdef const Stage* stage = &tables.stages[stage_index]
    cdef u32 opponent = _get_row_points(tables, row)
    cdef size_t remainder_count = tables.remainder_count
    cdef u32* best_captures = scratch.best_captures
    cdef u32 victims
    cdef const u32* offsets
    cdef const u32* columns
    cdef const u32* values
    cdef size_t branch
    cdef size_t source
    cdef size_t index
    for branch in range(stage.branch_count):
        victims = opponent
        offsets = scratch.capture_offsets
        while victims:
            source = (lsb(victims) + RING_POINTS - stage.distances[branch]) % RING_POINTS
            if not opponent >> source & 1:
                columns = tables.insertion_columns + count_free_below(opponent, source) * remainder_count
                if tables.capture_values:
                    values = tables.capture_values + stage.successors[branch] * tables.capture_column_count
                    for index in range(remainder_count):
                        best_captures[columns[index]] = max(best_captures[columns[index]], values[offsets[index]])
                else:
                    for index in range(remainder_count):
                        best_captures[columns[index]] = PROBABILITY_ONE
            offsets += remainder_count
            victims &= victims - 1
    for index in range(tables.column_count):
        cells[index] = OpenCell(index, best_captures[index])
        best_captures[index] = 0


cdef inline MaxBounds _maximize_over_steps(
    MaxBounds maximum, const Bounds* values, const u32** step_columns, const u8* counter_points, size_t first_slot,
    size_t mover_count,
) noexcept nogil:
    cdef size_t counter
    for counter in range(MAX_PIECES):  # a constant count, so that the loop is unrolled
        if counter < mover_count:
            maximum = update_max_bounds(
                maximum, &values[step_columns[counter_points[first_slot + counter]][first_slot + counter]]
            )
    return maximum


cdef inline size_t update_stage(
    const SliceTables* tables, size_t row, size_t stage_index, Scratch* scratch, const OpenCell* cells,
    size_t cell_count, OpenCell* still_open, u32* resolved_sums,
) noexcept nogil:
    """Compute the bounds of `cells` in one stage. Write those that stay open to `still_open`, and return their number.

    The weighted bounds are added to `scratch.open_sums` or, as a code, to `resolved_sums`. `still_open` may overlap
    `cells` if it does not begin after it.
    """
    cdef const Stage* stage = &tables.stages[stage_index]
    cdef u32 opponent = _get_row_points(tables, row)
    cdef size_t stride = tables.column_count + 1
    cdef const u32* step_columns[MAX_BRANCHES][RING_POINTS]  # the plane of `tables.step_columns` for each free point
    cdef const Bounds* successor_values[MAX_BRANCHES]
    cdef u8 free_points[RING_POINTS]
    cdef size_t branch
    cdef size_t point
    cdef size_t target
    cdef size_t advance
    list_free_points(opponent, free_points)
    for branch in range(stage.branch_count):
        successor_values[branch] = scratch.stage_values + stage.successors[branch] * stride
        for point in range(tables.free_count):
            target = (free_points[point] + stage.distances[branch]) % RING_POINTS
            advance = 0  # a capture reads the sentinel's zeros, since the cell's lower bound already covers it
            if not opponent >> target & 1:
                advance = (count_free_below(opponent, target) + tables.free_count - point) % tables.free_count
            step_columns[branch][point] = tables.step_columns + advance * tables.column_count * tables.mover_count

    cdef Bounds* values = scratch.stage_values + min(stage_index, <size_t>SUCCESSOR_STAGE_COUNT) * stride
    cdef const u8* counter_points = tables.counter_points
    cdef size_t mover_count = tables.mover_count
    cdef size_t branch_count = stage.branch_count
    cdef size_t index
    cdef size_t column
    cdef MaxBounds maximum
    for index in range(cell_count):
        column = cells[index].column
        maximum = init_max_bounds(cells[index].lower_bound)
        maximum = _maximize_over_steps(
            maximum, successor_values[0], step_columns[0], counter_points, column * mover_count, mover_count
        )
        if branch_count > 1:
            maximum = _maximize_over_steps(
                maximum, successor_values[1], step_columns[1], counter_points, column * mover_count, mover_count
            )
        values[column] = get_max_bounds(maximum)

    # The loops are separate, because a store whose address depends on a result would stall the loads above.
    cdef BoundSums* open_sums = scratch.open_sums
    cdef u64 weight = stage.weight
    cdef u64 open_mask
    cdef Bounds bounds
    for index in range(cell_count if weight else 0):
        column = cells[index].column
        bounds = values[column]
        open_mask = -<u64>(bounds.low != bounds.high)
        open_sums[column].low += weight * bounds.low & open_mask
        open_sums[column].high += weight * bounds.high & open_mask
        resolved_sums[column] += weight * (bounds.low >> CODE_SHIFT) & ~open_mask

    cdef u32* dirty_offsets = scratch.dirty_offsets + scratch.dirty_count
    cdef size_t stage_offset = stage_index * stride
    if stage_index < SUCCESSOR_STAGE_COUNT:
        for index in range(cell_count):
            dirty_offsets[index] = stage_offset + cells[index].column
        scratch.dirty_count += cell_count

    cdef size_t open_count = 0
    for index in range(cell_count):
        column = cells[index].column
        bounds = values[column]
        still_open[open_count] = OpenCell(column, bounds.low)
        open_count += bounds.low != bounds.high
    return open_count


cdef inline void write_row_stage_values(
    const SliceTables* tables, size_t row, Scratch* scratch, const u32* twin_codes, u32* stage_values
) noexcept nogil:
    """Write one row of a solved slice's successor stages, which become another slice's `capture_values`."""
    cdef size_t column_count = tables.column_count
    cdef u32* twin_cells = scratch.dirty_offsets  # which is empty between rows
    cdef const Bounds* values
    cdef u32 value
    cdef size_t stage_index
    cdef size_t column
    find_twin_cells(tables, row, twin_cells)
    find_capture_offsets(tables, row, scratch)
    for column in range(column_count):
        value = PROBABILITY_ONE - (twin_codes[twin_cells[column]] << CODE_SHIFT)
        scratch.stage_values[column] = Bounds(value, value)
    for stage_index in range(SUCCESSOR_STAGE_COUNT):
        if stage_index:
            init_open_cells(tables, row, stage_index, scratch, scratch.open_cells)
            update_stage(
                tables, row, stage_index, scratch, scratch.open_cells, column_count, scratch.open_cells,
                scratch.unused_sums,
            )
        values = scratch.stage_values + stage_index * (column_count + 1)
        for column in range(column_count):
            stage_values[(row * SUCCESSOR_STAGE_COUNT + stage_index) * column_count + column] = values[column].low
    clear_stage_values(scratch)
