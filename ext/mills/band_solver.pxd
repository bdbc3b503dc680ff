"""One ply of minimax for a band of rows.

This solves a slice that has no cycle. For a slice with cycles, it computes the value of each position's best capture.

An *arrival* is the position after the mover's piece has reached its target, and before any removal. It has two scores:
the *quiet score* applies if nothing is removed, and the *capture score* is the best over all removals. Both are
computed in the layout of the successor slice, whose rows are the mover's pieces, and are then gathered into the band.
They are interleaved, so that one cache miss loads both. If only captures are scored, the quiet score is omitted.
"""

from libc.string cimport memcpy, memset

from common.bits cimport bit, lsb, next_subset, popcount, prefetch, u8, u32, u64
from common.cells cimport Cell, code_to_score, score_to_parent_code
from mills.index cimport ROW_SHIFT, Layout, SetTable, rank_set
from mills.lanes cimport (
    BAND_LANES, LaneMask, SlotGeometry, TwinMapper, find_equal_lanes, find_mill_slots, get_twin_column,
    get_twin_orbit_entry, get_twin_points, write_bit_indices,
)
from mills.rules cimport POINT_COUNT

cdef enum:
    GATHER_COLUMNS = 16  # arrivals are gathered for this many columns at a time, so that their cache misses overlap


cdef inline void swap_bit_fields(u64* words, size_t first, size_t second, int shift, u64 mask) noexcept nogil:
    cdef u64 difference = (words[first] >> shift ^ words[second]) & mask
    words[first] ^= difference << shift
    words[second] ^= difference


cdef inline void transpose(
    const Cell* source, size_t source_stride, Cell* target, size_t target_stride, size_t row_count, size_t column_count
) noexcept nogil:
    """Transpose a matrix. One-byte cells move in 8 by 8 tiles through registers, and all others one at a time."""
    cdef u64 words[8]
    cdef size_t row
    cdef size_t column
    cdef size_t index
    cdef size_t tiled_rows = 0
    cdef size_t tiled_columns = column_count & ~7
    if Cell is u8:
        tiled_rows = row_count & ~7
        for row in range(0, tiled_rows, 8):
            for column in range(0, tiled_columns, 8):
                for index in range(8):
                    memcpy(&words[index], source + (row + index) * source_stride + column, 8)
                for index in range(4):
                    swap_bit_fields(words, index, index + 4, 32, 0x00000000FFFFFFFFULL)
                for index in range(4):
                    swap_bit_fields(words, index + (index & 2), index + (index & 2) + 2, 16, 0x0000FFFF0000FFFFULL)
                for index in range(4):
                    swap_bit_fields(words, 2 * index, 2 * index + 1, 8, 0x00FF00FF00FF00FFULL)
                for index in range(8):
                    memcpy(target + (column + index) * target_stride + row, &words[index], 8)
    for row in range(row_count):
        for column in range(tiled_columns if row < tiled_rows else 0, column_count):
            target[column * target_stride + row] = source[row * source_stride + column]


cdef inline void convert_rows_to_scores(
    const Cell* codes, size_t row_count, size_t column_count, Cell* band
) noexcept nogil:
    """Convert rows of codes to a band of scores."""
    cdef size_t cell
    cdef size_t start
    cdef size_t block_columns
    for start in range(0, column_count, 256):
        block_columns = min(<size_t>256, column_count - start)
        if row_count < BAND_LANES:
            memset(band + start * BAND_LANES, 0, block_columns * BAND_LANES * sizeof(Cell))
        transpose(codes + start, column_count, band + start * BAND_LANES, BAND_LANES, row_count, block_columns)
        for cell in range(start * BAND_LANES, (start + block_columns) * BAND_LANES):
            band[cell] = code_to_score(band[cell])


cdef inline void copy_band_to_rows(const Cell* band, size_t row_count, size_t column_count, Cell* codes) noexcept nogil:
    cdef size_t start
    for start in range(0, column_count, 256):
        transpose(
            band + start * BAND_LANES,
            BAND_LANES,
            codes + start,
            column_count,
            min(<size_t>256, column_count - start),
            row_count,
        )


cdef inline void score_best_removal(
    const Layout* layout,
    const SlotGeometry* geometry,
    u32 column_slots,
    const Cell* capture_slice_scores,
    Cell* best_scores,
) noexcept nogil:
    """Raise `best_scores` to the score of each legal removal from the opponent's pieces `column_slots`."""
    cdef const SetTable* set_table = &layout.set_tables[popcount(column_slots) - 1]
    cdef LaneMask slot_mill_lanes[POINT_COUNT]
    cdef LaneMask all_in_mills  # the lanes in which every piece is in a mill, so that none is protected
    cdef Cell score
    cdef const Cell* line
    cdef const u8* protected
    cdef size_t lane
    cdef u32 slots = column_slots
    memset(&all_in_mills, 0, sizeof(LaneMask))
    if find_mill_slots(geometry, column_slots, slot_mill_lanes) == column_slots:
        memset(&all_in_mills, 255, sizeof(LaneMask))
        while slots:
            for lane in range(8):
                all_in_mills.words[lane] &= slot_mill_lanes[lsb(slots)].words[lane]
            slots &= slots - 1
    slots = column_slots
    while slots:
        line = capture_slice_scores + BAND_LANES * rank_set(layout, set_table, column_slots ^ (slots & -slots))
        protected = slot_mill_lanes[lsb(slots)].bytes
        for lane in range(BAND_LANES):
            score = line[lane] & <Cell><signed char>(~protected[lane] | all_in_mills.bytes[lane])
            best_scores[lane] = max(best_scores[lane], score)
        slots &= slots - 1


cdef inline void score_arrivals(
    const Layout* layout,
    const SlotGeometry* geometry,
    int opponent_count,
    size_t column_count,
    const Cell* quiet_scores,
    const Cell* capture_slice_scores,
    Cell* arrivals,
) noexcept nogil:
    """Write one band of `arrivals` from the bands of scores of the two successor slices, each of which may be NULL."""
    cdef Cell capture_scores[BAND_LANES]
    cdef size_t column
    cdef size_t lane
    cdef u32 column_slots = bit(opponent_count) - 1
    for column in range(column_count):
        memset(capture_scores, 0, sizeof(capture_scores))
        if capture_slice_scores:
            score_best_removal(layout, geometry, column_slots, capture_slice_scores, capture_scores)
        if quiet_scores:
            for lane in range(BAND_LANES):
                arrivals[2 * (column * BAND_LANES + lane)] = quiet_scores[column * BAND_LANES + lane]
                arrivals[2 * (column * BAND_LANES + lane) + 1] = capture_scores[lane]
        else:
            for lane in range(BAND_LANES):
                arrivals[column * BAND_LANES + lane] = capture_scores[lane]
        column_slots = next_subset(column_slots)


# The constants for solving one band.
ctypedef struct BandTask:
    const Layout* layout
    const SlotGeometry* geometry
    TwinMapper mapper  # from an arrival to its cell in the successor slice
    const SetTable* mover_sets  # before the move
    bint is_placing
    bint includes_quiet_moves
    int arrived_count  # the mover's pieces on the board after the move
    size_t row_count
    size_t arrival_column_count  # of the arrivals, in this band's layout
    size_t next_column_count  # of the arrivals, in the successor slice's layout


cdef inline u64 find_closing_lanes(const SlotGeometry* geometry, u32 column_slots) noexcept nogil:
    """Return the lanes in which the column has a closed mill."""
    cdef LaneMask slot_mill_lanes[POINT_COUNT]
    cdef LaneMask closing_lanes
    cdef size_t word
    cdef u32 slots = find_mill_slots(geometry, column_slots, slot_mill_lanes)
    memset(&closing_lanes, 0, sizeof(LaneMask))
    while slots:
        for word in range(8):
            closing_lanes.words[word] |= slot_mill_lanes[lsb(slots)].words[word]
        slots &= slots - 1
    return find_equal_lanes(<const u8*>closing_lanes.bytes, <u8>255)


cdef inline void update_predecessors(
    const BandTask* task, u32 column_slots, const Cell* score_pairs, Cell* band
) noexcept nogil:
    """Raise the score of each predecessor of the arrivals in one column."""
    cdef LaneMask slot_mill_lanes[POINT_COUNT]
    cdef Cell quiet_scores[BAND_LANES]
    cdef Cell capture_scores[BAND_LANES]
    cdef Cell scores[BAND_LANES]
    cdef Cell capture_mask
    cdef Cell score
    cdef Cell* line
    cdef const u8* edge_lanes
    cdef size_t lane
    cdef size_t slot
    cdef u32 origins
    cdef u32 unmoved_slots
    cdef u32 slots = find_mill_slots(task.geometry, column_slots, slot_mill_lanes)
    if task.includes_quiet_moves:
        slots = column_slots
    for lane in range(BAND_LANES):
        quiet_scores[lane] = score_pairs[2 * lane]
        capture_scores[lane] = score_pairs[2 * lane + 1]
    while slots:
        slot = lsb(slots)
        unmoved_slots = column_slots ^ (slots & -slots)
        for lane in range(BAND_LANES):
            capture_mask = <Cell><signed char>slot_mill_lanes[slot].bytes[lane]
            scores[lane] = capture_scores[lane] & capture_mask | quiet_scores[lane] & ~capture_mask
        if task.is_placing:
            line = band + BAND_LANES * rank_set(task.layout, task.mover_sets, unmoved_slots)
            for lane in range(BAND_LANES):
                line[lane] = max(line[lane], scores[lane])
        else:
            origins = task.geometry.adjacent_slots[slot] & ~column_slots
            while origins:
                line = band + BAND_LANES * rank_set(task.layout, task.mover_sets, unmoved_slots | (origins & -origins))
                edge_lanes = <u8*>&task.geometry.edge_lanes[slot][lsb(origins)]
                for lane in range(BAND_LANES):
                    score = scores[lane] & <Cell><signed char>edge_lanes[lane]
                    line[lane] = max(line[lane], score)
                origins &= origins - 1
        slots &= slots - 1


cdef inline void gather_arrivals(
    const BandTask* task,
    const u32* column_batch,
    const u32* offsets,
    size_t offset_count,
    const Cell* arrivals,
    Cell* score_pairs,
) noexcept nogil:
    """Copy the scores of the arrivals at `offsets` to `score_pairs`.

    An offset is an index into `column_batch`, times BAND_LANES, plus a lane.
    """
    cdef TwinMapper mapper = task.mapper
    cdef u32 orbit_entries[GATHER_COLUMNS * BAND_LANES]
    cdef u32 arrival_indices[GATHER_COLUMNS * BAND_LANES]
    cdef u32 row
    cdef u32 next_column_count = task.next_column_count
    cdef size_t index
    cdef size_t stride = 1 + task.includes_quiet_moves
    for index in range(offset_count):
        orbit_entries[index] = get_twin_orbit_entry(&mapper, offsets[index] & 63, column_batch[offsets[index] >> 6])
    for index in range(offset_count):
        row = orbit_entries[index] >> ROW_SHIFT
        arrival_indices[index] = (row >> 6) * next_column_count * BAND_LANES + (row & 63)
    for index in range(offset_count):
        arrival_indices[index] += BAND_LANES * get_twin_column(
            &mapper,
            get_twin_points(&mapper, offsets[index] & 63, orbit_entries[index]),
            orbit_entries[index] >> ROW_SHIFT,
        )
        prefetch(arrivals + stride * arrival_indices[index])
    if task.includes_quiet_moves:
        for index in range(offset_count):
            memcpy(score_pairs + 2 * offsets[index], arrivals + 2 * <size_t>arrival_indices[index], 2 * sizeof(Cell))
    else:
        for index in range(offset_count):
            score_pairs[2 * offsets[index] + 1] = arrivals[arrival_indices[index]]


cdef inline void score_best_moves(const BandTask* task, const Cell* arrivals, Cell* band) noexcept nogil:
    cdef Cell score_pairs[2 * GATHER_COLUMNS * BAND_LANES]
    cdef u32 offsets[GATHER_COLUMNS * BAND_LANES + 4]
    cdef u32 column_batch[GATHER_COLUMNS]
    cdef size_t index
    cdef size_t batch_size
    cdef size_t offset_count
    cdef size_t remaining_columns = task.arrival_column_count
    cdef u32 column_slots = bit(task.arrived_count) - 1
    memset(score_pairs, 0, sizeof(score_pairs))
    for index in range(GATHER_COLUMNS * task.row_count):
        offsets[index] = index // task.row_count * BAND_LANES + index % task.row_count
    while remaining_columns:
        batch_size = min(remaining_columns, <size_t>GATHER_COLUMNS)
        offset_count = 0
        for index in range(batch_size):
            column_batch[index] = column_slots
            if task.includes_quiet_moves:
                offset_count += task.row_count
            else:
                offset_count += write_bit_indices(
                    find_closing_lanes(task.geometry, column_slots), index * BAND_LANES, offsets + offset_count
                )
            column_slots = next_subset(column_slots)
        gather_arrivals(task, column_batch, offsets, offset_count, arrivals, score_pairs)
        for index in range(batch_size):
            update_predecessors(task, column_batch[index], score_pairs + 2 * index * BAND_LANES, band)
        remaining_columns -= batch_size


cdef inline void solve_band(const BandTask* task, const Cell* arrivals, size_t cell_count, Cell* band) noexcept nogil:
    """Write to `band` the code that each position's best move gives. With NULL `arrivals`, every code is LOST."""
    cdef size_t cell
    memset(band, 0, cell_count * sizeof(Cell))
    if arrivals:
        score_best_moves(task, arrivals, band)
    for cell in range(cell_count):
        band[cell] = score_to_parent_code(band[cell])
