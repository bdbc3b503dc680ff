"""Retrograde analysis of a slice with no pieces in hand and of its twin, the slice with the sides swapped.

Each cell starts with its *capture code*: the code that its best capture gives, or LOST if it has no capture. Cells are
then resolved in ascending order of code, one code in each ply:

- A cell is a win when its capture code is reached and is a win, or when a quiet move leads to a lost position.
- A cell is a loss when its capture code has been reached and every quiet move leads to a won position.
- A cell that is never resolved is a draw.

A quiet move changes only the column, so its arrival (see band_solver.pxd) is in the same row. Each resolved cell is
therefore queued as an *update* for the group that holds it as an arrival, in the twin slice. A group reads nothing else
from other groups, so the groups of one ply can be processed in parallel.

The updates of a ply are its frontier. If the frontier is sparse, each update generates its unmoves. Otherwise the
updates only mark their arrivals, and every column is checked against its list of quiet moves.
"""

from libc.string cimport memset

from common.bits cimport CACHE_LINE_VECTORS, bit, lsb, prefetch, u32, u64
from common.cells cimport DRAW, LOST, Cell
from common.update_queue cimport CHUNK_CAPACITY, Chunk, UpdateQueue, clear_queue, count_updates, push_update
from mills.index cimport (
    ROW_SHIFT, SYMMETRIC_FLAG, SYMMETRY_COUNT, apply_symmetry, points_to_slots, rank_set, slots_to_points,
)
from mills.lanes cimport (
    BAND_LANES, GROUP_LANES, LaneMask, TwinMapper, find_equal_lanes, get_low_lanes, get_twin_column,
    get_twin_orbit_entry, get_twin_points, has_any_lane, has_lane, write_bit_indices,
)
from mills.move_list cimport QuietMoveList, find_marked_successors
from mills.rules cimport ALL_POINTS, Rules, get_outside_mills, get_removable

cdef enum:
    LANE_BITS = 9  # an update is column << LANE_BITS | lane
    BATCH_SIZE = 1024
    PREFETCH_DISTANCE = 12
    # The frontier is sparse if it has less than one update for this many columns. An unmove then resolves a win at
    # once, but a loss still needs a check of the predecessor's column.
    SPARSE_COLUMNS = 16

cdef struct SliceInfo:
    SliceInfo* twin
    int mover_count
    int opponent_count
    bint is_flying
    size_t row_count
    size_t column_count
    size_t first_group  # groups are numbered consecutively over both slices
    u32* column_slots  # by column

ctypedef struct Group:
    SliceInfo* slice_info
    size_t first_row
    size_t row_count
    size_t band_count
    void* codes  # by [band][column][lane]
    void* next_capture_codes  # by [band][column]: the line's least capture code that has not been reached
    size_t capture_stride  # the entries of next_capture_codes for each band
    int max_capture_code
    # Three consecutive arrays, by column:
    LaneMask* unresolved
    LaneMask* pending_captures  # the cells whose capture code has not been reached, and which cannot be losses yet
    LaneMask* winning_arrivals  # the arrivals that are wins for the opponent, who moves next
    QuietMoveList move_list

# The state of one thread while it processes one group in one ply.
ctypedef struct GroupTask:
    const Rules* rules
    Group* group
    TwinMapper mapper
    u32 images[GROUP_LANES * SYMMETRY_COUNT]
    int code
    UpdateQueue* output_queues  # by group of the twin slice
    UpdateQueue free_list
    # Two scratch arrays, which are zero between tasks:
    LaneMask* losing_arrivals  # by column: the arrivals that the previous ply resolved as losses for the opponent
    u64* dirty_columns  # a bit for each column that must be checked
    size_t resolved_count
    bint out_of_memory
    size_t update_count
    u32 updates[BATCH_SIZE + GROUP_LANES + 4]  # the resolved cells that have not been flushed


cdef inline Cell* get_line(const Group* group, Cell* codes, size_t band, size_t column) noexcept nogil:
    return codes + (band * group.slice_info.column_count + column) * BAND_LANES


cdef inline Cell find_next_code(const Cell* line, Cell code) noexcept nogil:
    """Return the least code in `line` above `code`. If there is none, the result wraps to a code that has passed."""
    cdef Cell gap
    cdef Cell min_gap = <Cell>-1
    cdef size_t lane
    for lane in range(BAND_LANES):
        gap = line[lane] - code - 1
        min_gap = min(min_gap, gap)
    return min_gap + code + 1


cdef inline void init_group(Group* group, Cell* codes) noexcept nogil:
    """Initialise the masks and the next capture codes from `codes`, which must hold the capture codes."""
    cdef size_t band
    cdef size_t column
    cdef size_t lane
    cdef size_t column_count = group.slice_info.column_count
    cdef const Cell* line
    cdef Cell* next_capture_codes = <Cell*>group.next_capture_codes
    cdef Cell max_codes[BAND_LANES]
    cdef u64 used_lanes
    memset(group.unresolved, 0, 3 * column_count * sizeof(LaneMask))
    memset(next_capture_codes, 0, group.band_count * group.capture_stride * sizeof(Cell))
    memset(max_codes, 0, sizeof(max_codes))
    for band in range(group.band_count):
        used_lanes = get_low_lanes(group.row_count - band * BAND_LANES)
        for column in range(column_count):
            line = get_line(group, codes, band, column)
            group.unresolved[column].words[band] = used_lanes
            group.pending_captures[column].words[band] = ~find_equal_lanes(line, <Cell>LOST)
            next_capture_codes[band * group.capture_stride + column] = find_next_code(line, <Cell>LOST)
            for lane in range(BAND_LANES):
                max_codes[lane] = max(max_codes[lane], line[lane])
    for lane in range(BAND_LANES):
        group.max_capture_code = max(group.max_capture_code, <int>max_codes[lane])


cdef inline void finish_group(Group* group, Cell* codes) noexcept nogil:
    """Write DRAW to the unresolved cells."""
    cdef size_t band
    cdef size_t column
    cdef size_t lane
    cdef Cell* line
    cdef LaneMask drawn
    cdef u64 lanes
    for column in range(group.slice_info.column_count):
        for band in range(group.band_count):
            lanes = group.unresolved[column].words[band]
            if lanes:
                for lane in range(8):
                    drawn.words[lane] = (lanes >> 8 * lane & 255) * 0x0101010101010101ULL & 0x8040201008040201ULL
                line = get_line(group, codes, band, column)
                for lane in range(BAND_LANES):
                    line[lane] = DRAW if drawn.bytes[lane] else line[lane]


cdef inline void queue_update(GroupTask* task, const TwinMapper* mapper, size_t twin_row, u32 points) noexcept nogil:
    cdef u32 update = get_twin_column(mapper, points, twin_row) << LANE_BITS | twin_row & (GROUP_LANES - 1)
    if not push_update(&task.output_queues[twin_row >> LANE_BITS], update, &task.free_list):
        task.out_of_memory = True


cdef inline void flush_updates(GroupTask* task, Cell* codes) noexcept nogil:
    """Write the code of the newly resolved cells, and queue each for the twin slice, with its duplicate cells."""
    cdef TwinMapper mapper = task.mapper
    cdef const u32* updates = task.updates
    cdef const u32* column_slots = task.group.slice_info.column_slots
    cdef u32 orbit_entries[BATCH_SIZE + GROUP_LANES]
    cdef u32 cell_indices[BATCH_SIZE + GROUP_LANES]
    cdef size_t index
    cdef size_t lane
    cdef size_t twin_row
    cdef size_t update_count = task.update_count
    cdef u32 points
    cdef u32 stabiliser
    cdef u32 column_count = task.group.slice_info.column_count
    cdef Cell code = task.code
    for index in range(update_count):
        cell_indices[index] = ((updates[index] >> 6 & 7) * column_count + (updates[index] >> LANE_BITS)) * BAND_LANES
        cell_indices[index] += updates[index] & 63
    for index in range(update_count):
        prefetch(codes + cell_indices[index])
        orbit_entries[index] = get_twin_orbit_entry(
            &mapper, updates[index] & (GROUP_LANES - 1), column_slots[updates[index] >> LANE_BITS]
        )
    for index in range(update_count):
        codes[cell_indices[index]] = code
    for index in range(update_count):
        lane = updates[index] & (GROUP_LANES - 1)
        twin_row = orbit_entries[index] >> ROW_SHIFT
        queue_update(task, &mapper, twin_row, get_twin_points(&mapper, lane, orbit_entries[index]))
    for index in range(update_count):
        if orbit_entries[index] & SYMMETRIC_FLAG:
            lane = updates[index] & (GROUP_LANES - 1)
            twin_row = orbit_entries[index] >> ROW_SHIFT
            points = get_twin_points(&mapper, lane, orbit_entries[index])
            stabiliser = mapper.mover_sets.stabilisers[twin_row]
            while stabiliser:
                queue_update(task, &mapper, twin_row, apply_symmetry(mapper.layout, lsb(stabiliser), points))
                stabiliser &= stabiliser - 1
    task.resolved_count += update_count
    task.update_count = 0


cdef inline void add_resolved_cells(GroupTask* task, size_t column, size_t band, u64 lanes) noexcept nogil:
    task.update_count += write_bit_indices(
        lanes, column << LANE_BITS | band * BAND_LANES, task.updates + task.update_count
    )


cdef inline void apply_captures(GroupTask* task, Cell* codes) noexcept nogil:
    """Process the cells whose capture code is the current code: resolve the wins, and allow the losses."""
    cdef Group* group = task.group
    cdef Cell code = task.code
    cdef Cell* next_capture_codes = <Cell*>group.next_capture_codes
    cdef Cell* line
    cdef u32 lines[BATCH_SIZE + GROUP_LANES + 4]  # band << 24 | column
    cdef size_t index
    cdef size_t band
    cdef size_t column
    cdef size_t line_count
    cdef size_t first_column = 0
    cdef u64 lanes
    while first_column < group.capture_stride:
        line_count = 0
        while first_column < group.capture_stride and line_count < BATCH_SIZE:
            for band in range(group.band_count):
                lanes = find_equal_lanes(next_capture_codes + band * group.capture_stride + first_column, code)
                if lanes:
                    line_count += write_bit_indices(lanes, band << 24 | first_column, lines + line_count)
            first_column += 64
        for index in range(line_count):
            if index + PREFETCH_DISTANCE < line_count:
                band = lines[index + PREFETCH_DISTANCE] >> 24
                column = lines[index + PREFETCH_DISTANCE] & 0xFFFFFF
                prefetch(get_line(group, codes, band, column))
                prefetch((group.pending_captures if code & 1 else group.unresolved) + column)
            band = lines[index] >> 24
            column = lines[index] & 0xFFFFFF
            line = get_line(group, codes, band, column)
            lanes = find_equal_lanes(line, code)
            next_capture_codes[band * group.capture_stride + column] = find_next_code(line, code)
            if code & 1:
                group.pending_captures[column].words[band] &= ~lanes
                task.dirty_columns[column >> 6] |= bit(column & 63)
            else:
                group.unresolved[column].words[band] &= ~lanes
                add_resolved_cells(task, column, band, lanes)
                if task.update_count >= BATCH_SIZE:
                    flush_updates(task, codes)


cdef inline void generate_unmoves(GroupTask* task, u32 update, bint resolves_losses) noexcept nogil:
    """Find the unresolved predecessors of one arrival by quiet unmoves.

    In a ply that resolves wins, resolve them. In a ply that resolves losses, mark their columns as dirty.
    """
    cdef TwinMapper mapper = task.mapper
    cdef const Rules* rules = task.rules
    cdef LaneMask* unresolved = task.group.unresolved
    cdef size_t column
    cdef size_t lane = update & (GROUP_LANES - 1)
    cdef size_t update_count = task.update_count
    cdef u32 origins
    cdef u32 row_points = mapper.rows[lane]
    cdef u32 flying_origins = ALL_POINTS if task.group.slice_info.is_flying else 0
    cdef u32 own = slots_to_points(task.group.slice_info.column_slots[update >> LANE_BITS], row_points)
    cdef u32 empty = ALL_POINTS & ~(own | row_points)
    cdef u32 targets = get_outside_mills(rules, own) if get_removable(rules, row_points) else own
    cdef u64 is_unresolved
    while targets:
        origins = (rules.neighbours[lsb(targets)] | flying_origins) & empty
        while origins:
            column = rank_set(
                mapper.layout,
                mapper.mover_sets,
                points_to_slots(own ^ (targets & -targets) ^ (origins & -origins), row_points),
            )
            is_unresolved = has_lane(&unresolved[column], lane)
            if resolves_losses:
                task.dirty_columns[column >> 6] |= is_unresolved << (column & 63)
            else:
                unresolved[column].words[lane >> 6] ^= is_unresolved << (lane & 63)
                task.updates[update_count] = column << LANE_BITS | lane
                update_count += is_unresolved
            origins &= origins - 1
        targets &= targets - 1
    task.update_count = update_count


cdef inline void resolve_column(GroupTask* task, Cell* codes, size_t column) noexcept nogil:
    """Resolve the cells of one column whose quiet moves determine the current code."""
    cdef Group* group = task.group
    cdef LaneMask* unresolved = &group.unresolved[column]
    cdef LaneMask resolved
    cdef LaneMask matching_lanes
    cdef size_t vector
    cdef size_t band
    if task.code & 1:
        for vector in range(CACHE_LINE_VECTORS):
            resolved.vectors[vector] = unresolved.vectors[vector] & ~group.pending_captures[column].vectors[vector]
        if not has_any_lane(&resolved):
            return
        find_marked_successors(&group.move_list, column, group.winning_arrivals, True, &matching_lanes)
        for vector in range(CACHE_LINE_VECTORS):
            resolved.vectors[vector] &= ~matching_lanes.vectors[vector]
    else:
        if not has_any_lane(unresolved):
            return
        find_marked_successors(&group.move_list, column, task.losing_arrivals, False, &matching_lanes)
        for vector in range(CACHE_LINE_VECTORS):
            resolved.vectors[vector] = unresolved.vectors[vector] & matching_lanes.vectors[vector]
    if has_any_lane(&resolved):
        for vector in range(CACHE_LINE_VECTORS):
            unresolved.vectors[vector] ^= resolved.vectors[vector]
        for band in range(group.band_count):
            add_resolved_cells(task, column, band, resolved.words[band])
        if task.update_count >= BATCH_SIZE:
            flush_updates(task, codes)


cdef inline void apply_updates(GroupTask* task, Cell* codes, const UpdateQueue* queue, bint is_sparse) noexcept nogil:
    """Mark the arrivals that `queue` holds and, if the frontier is sparse, generate their unmoves."""
    cdef const Chunk* chunk = queue.head
    cdef bint resolves_losses = task.code & 1
    cdef u64* marked = <u64*>(task.group.winning_arrivals if resolves_losses else task.losing_arrivals)
    cdef size_t index
    cdef size_t first_slot = queue.free_slots
    cdef u32 update
    while chunk:
        if resolves_losses or not is_sparse:
            for index in range(first_slot, CHUNK_CAPACITY):
                prefetch(<const u32*>chunk.next + index)
                update = chunk.updates[index]
                marked[update >> 6] |= bit(update & 63)
        if is_sparse:
            for index in range(first_slot, CHUNK_CAPACITY):
                generate_unmoves(task, chunk.updates[index], resolves_losses)
                if task.update_count >= BATCH_SIZE:
                    flush_updates(task, codes)
        chunk = chunk.next
        first_slot = 0


cdef inline void resolve_group(
    GroupTask* task, Cell* codes, UpdateQueue* input_queues, size_t thread_count, size_t queue_stride
) noexcept nogil:
    """Resolve the group's cells that have the current code. Each thread has one input queue, `queue_stride` apart."""
    cdef Group* group = task.group
    cdef size_t thread
    cdef size_t word
    cdef size_t frontier_size = 0
    cdef size_t column_count = group.slice_info.column_count
    cdef bint resolves_losses = task.code & 1
    cdef u64 dirty_bits
    for thread in range(thread_count):
        frontier_size += count_updates(&input_queues[thread * queue_stride])
    cdef bint is_sparse = task.code != LOST and frontier_size * SPARSE_COLUMNS < column_count
    if LOST < task.code <= group.max_capture_code:
        apply_captures(task, codes)
    for thread in range(thread_count):
        apply_updates(task, codes, &input_queues[thread * queue_stride], is_sparse)
        clear_queue(&input_queues[thread * queue_stride], &task.free_list)
    for word in range((column_count + 63) // 64):
        dirty_bits = task.dirty_columns[word] if is_sparse else get_low_lanes(column_count - 64 * word)
        task.dirty_columns[word] = 0
        while dirty_bits:
            resolve_column(task, codes, 64 * word + lsb(dirty_bits))
            dirty_bits &= dirty_bits - 1
    flush_updates(task, codes)
    if not resolves_losses and not is_sparse:
        memset(task.losing_arrivals, 0, column_count * sizeof(LaneMask))
