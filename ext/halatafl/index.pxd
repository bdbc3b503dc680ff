"""The tablebase index of Halatafl: it maps each position to a cell of its slice.

A *row* holds one flock (a set of geese) and its mirror image. Its cells, or *slots*, are the empty points in ascending
order, one for each position of the fox. Before the fox is placed, a row has one cell.

The index uses *folded* points, which make mirroring a swap of two bit fields:

- bits 0 to 17 are the left wing,
- bits 18 to 35 are the right wing, with each point 18 above its mirror image, and
- bits 36 to 44 are the middle file.

Sets of points are ordered by size and then by bit pattern. A row stores the orientation whose left wing is not less
than its right wing. Rows are sorted by left wing, size of the right wing, middle file and right wing.
"""

from libc.string cimport memcpy

from common.binomial cimport binomial
from common.bits cimport bit, lsb, popcount, u8, u16, u32, u64
from common.cells cimport DRAW, Cell
from halatafl.rules cimport FOX, GEESE, MAX_GEESE, NO_POINT, POINT_COUNT, Rules, State, get_empty

cdef enum:
    WING_POINTS = 18
    WING_SET_COUNT = 1 << WING_POINTS
    MIDDLE_POINTS = POINT_COUNT - 2 * WING_POINTS
    SET_SIZE_COUNT = MAX_GEESE + 1
    UNPLACED = 2  # a slice key is 1 << 8 | goose count << 2 | the mover, which is FOX, GEESE or UNPLACED
    FLOCK_BATCH_SIZE = 512

ctypedef struct Layout:
    u8 folded_points[POINT_COUNT + 1]  # by point of the engine
    u8 unfolded_points[POINT_COUNT]
    u16 set_ranks[WING_SET_COUNT]  # by set: its rank among the sets of the same size
    u32 sets[WING_SET_COUNT]  # sorted by size and then by bit pattern
    u32 set_offsets[SET_SIZE_COUNT + 1]  # by size: the index of the first such set in `sets`
    u64 first_rows[SET_SIZE_COUNT][SET_SIZE_COUNT + 1]  # by [goose count][left wing size]
    # By [goose count][left wing size][right wing size]: the number of rows of one left wing with a smaller right wing.
    u64 row_offsets[SET_SIZE_COUNT][SET_SIZE_COUNT][SET_SIZE_COUNT]
    u64 middle_counts[SET_SIZE_COUNT][2 * SET_SIZE_COUNT]  # by [goose count][geese on both wings]


cdef inline int init_layout(Layout* layout, const Rules* _rules, object symmetries) except -1:
    cdef int point
    cdef int size
    cdef int goose_count
    cdef int left_size
    cdef int right_size
    cdef u32 members
    cdef u32 set_counts[SET_SIZE_COUNT]
    mirror = max([list(permutation) for permutation in symmetries])
    left_wing = [point for point in range(POINT_COUNT) if point < mirror[point]]
    unfolded_points = (
        left_wing
        + [mirror[point] for point in left_wing]
        + [point for point in range(POINT_COUNT) if point == mirror[point]]
    )
    if len(left_wing) != WING_POINTS or sorted(unfolded_points) != list(range(POINT_COUNT)):
        raise ValueError("symmetries must include a reflection that fixes nine points")
    layout.folded_points[NO_POINT] = NO_POINT
    for point in range(POINT_COUNT):
        layout.unfolded_points[point] = unfolded_points[point]
        layout.folded_points[point] = unfolded_points.index(point)
    for size in range(SET_SIZE_COUNT):
        set_counts[size] = 0
        layout.set_offsets[size + 1] = layout.set_offsets[size] + binomial(WING_POINTS, size)
    for members in range(WING_SET_COUNT):
        size = popcount(members)
        layout.set_ranks[members] = set_counts[size]
        layout.sets[layout.set_offsets[size] + set_counts[size]] = members
        set_counts[size] += 1
    for goose_count in range(SET_SIZE_COUNT):
        for size in range(goose_count + 1):
            layout.middle_counts[goose_count][size] = binomial(MIDDLE_POINTS, goose_count - size)
        for left_size in range(SET_SIZE_COUNT):
            for right_size in range(left_size):
                layout.row_offsets[goose_count][left_size][right_size + 1] = (
                    layout.row_offsets[goose_count][left_size][right_size]
                    + binomial(WING_POINTS, right_size) * layout.middle_counts[goose_count][left_size + right_size]
                )
            layout.first_rows[goose_count][left_size + 1] = (
                get_first_row(layout, goose_count, left_size, binomial(WING_POINTS, left_size))
            )
    return 0


cdef inline void free_layout(Layout* _layout) noexcept:
    pass


cdef inline u64 get_first_row(const Layout* layout, size_t goose_count, size_t left_size, u64 left_rank) noexcept nogil:
    """Return the index of the first row whose left wing has this size and rank."""
    return (
        layout.first_rows[goose_count][left_size]
        + left_rank * layout.row_offsets[goose_count][left_size][left_size]
        + left_rank * (left_rank + 1) // 2 * layout.middle_counts[goose_count][2 * left_size]
    )


cdef inline u64 mirror_points(u64 points) noexcept nogil:
    cdef u64 difference = (points ^ points >> WING_POINTS) & (WING_SET_COUNT - 1)
    return points ^ difference ^ difference << WING_POINTS


cdef inline u64 permute_points(const u8* permutation, u64 points) noexcept nogil:
    cdef u64 image = 0
    while points:
        image |= bit(permutation[lsb(points)])
        points &= points - 1
    return image


cdef inline u64 get_row_index(const Layout* layout, size_t goose_count, u64 flock, bint* is_image) noexcept nogil:
    """Return the row of a folded flock. Write to `is_image` whether the row stores the flock's mirror image."""
    cdef u64 first_key = flock & (WING_SET_COUNT - 1)
    cdef u64 second_key = flock >> WING_POINTS & (WING_SET_COUNT - 1)
    # Replace each wing by its sort key: size << 16 | rank.
    first_key = <u64>popcount(first_key) << 16 | layout.set_ranks[first_key]
    second_key = <u64>popcount(second_key) << 16 | layout.set_ranks[second_key]
    cdef u64 left_key = max(first_key, second_key)
    cdef u64 right_key = min(first_key, second_key)
    cdef u64 right_wing_count = (
        (left_key & 0xFFFF) + 1 if left_key >> 16 == right_key >> 16 else binomial(WING_POINTS, right_key >> 16)
    )
    is_image[0] = first_key < second_key
    return (
        get_first_row(layout, goose_count, left_key >> 16, left_key & 0xFFFF)
        + layout.row_offsets[goose_count][left_key >> 16][right_key >> 16]
        + layout.set_ranks[flock >> 2 * WING_POINTS] * right_wing_count
        + (right_key & 0xFFFF)
    )


cdef inline size_t get_slot(u64 flock, u64 fox_bit) noexcept nogil:
    return popcount(~flock & (fox_bit - 1))


cdef inline u64 get_folded_cell_index(const Layout* layout, size_t goose_count, u64 flock, u64 fox_bit) noexcept nogil:
    cdef bint is_image
    cdef u64 row = get_row_index(layout, goose_count, flock, &is_image)
    if is_image:
        flock = mirror_points(flock)
        fox_bit = mirror_points(fox_bit)
    return row * (POINT_COUNT - goose_count) + get_slot(flock, fox_bit)


cdef inline size_t decode_rows(
    const Layout* layout, size_t goose_count, u64 row, size_t row_count, u64* flocks
) noexcept nogil:
    """Write the folded flocks of up to `row_count` rows, starting at `row`. Return their number, which is at least 1.

    It stops early at the first row that differs in more than the rank of its right wing.
    """
    cdef size_t index
    cdef size_t left_size = 0
    cdef size_t right_size = 0
    cdef u64 right_wing_count
    cdef u64 step
    cdef u64 left_rank = 0
    while layout.first_rows[goose_count][left_size + 1] <= row:
        left_size += 1
    step = 1 << 15
    while step:
        if (
            left_rank + step < binomial(WING_POINTS, left_size)
            and get_first_row(layout, goose_count, left_size, left_rank + step) <= row
        ):
            left_rank += step
        step >>= 1
    row -= get_first_row(layout, goose_count, left_size, left_rank)
    while right_size < left_size and layout.row_offsets[goose_count][left_size][right_size + 1] <= row:
        right_size += 1
    row -= layout.row_offsets[goose_count][left_size][right_size]
    right_wing_count = left_rank + 1 if right_size == left_size else binomial(WING_POINTS, right_size)
    cdef u64 middle = layout.sets[layout.set_offsets[goose_count - left_size - right_size] + row // right_wing_count]
    cdef u64 left_and_middle = layout.sets[layout.set_offsets[left_size] + left_rank] | middle << 2 * WING_POINTS
    cdef const u32* right_wings = layout.sets + layout.set_offsets[right_size] + row % right_wing_count
    row_count = min(row_count, right_wing_count - row % right_wing_count)
    for index in range(row_count):
        flocks[index] = left_and_middle | <u64>right_wings[index] << WING_POINTS
    return row_count


cdef inline size_t get_goose_count(u64 key) noexcept nogil:
    return key >> 2 & 63


cdef inline size_t get_row_length(u64 key) noexcept nogil:
    return 1 if key & 3 == UNPLACED else POINT_COUNT - get_goose_count(key)


cdef inline u64 count_rows(const Layout* layout, size_t goose_count) noexcept nogil:
    return layout.first_rows[goose_count][SET_SIZE_COUNT]


cdef inline u64 get_slice_key(const State* state) noexcept nogil:
    return 1 << 8 | popcount(state.geese) << 2 | (UNPLACED if state.fox == NO_POINT else state.turn)


cdef inline bint is_slice_key(u64 key) noexcept nogil:
    return key >> 8 == 1 and get_goose_count(key) <= MAX_GEESE and key & 3 <= UNPLACED


cdef inline bint is_slice_prepared(const Layout* _layout, u64 _key) noexcept nogil:
    return True


cdef inline int prepare_slice(Layout* _layout, u64 _key) except -1:
    return 0


cdef inline u64 count_cells(const Layout* layout, u64 key) noexcept nogil:
    return count_rows(layout, get_goose_count(key)) * get_row_length(key)


cdef inline u64 count_arrangements(const Layout* _layout, u64 key) noexcept nogil:
    return binomial(POINT_COUNT, get_goose_count(key)) * get_row_length(key)


cdef inline u64 get_cell_index(const Layout* layout, const State* state) noexcept nogil:
    cdef u64 flock = permute_points(layout.folded_points, state.geese)
    cdef bint is_image
    if state.fox == NO_POINT:
        return get_row_index(layout, popcount(flock), flock, &is_image)
    return get_folded_cell_index(layout, popcount(flock), flock, bit(layout.folded_points[state.fox]))


cdef inline size_t get_slot_point(u64 flock, size_t slot) noexcept nogil:
    cdef u64 empty = get_empty(flock)
    for _ in range(slot):
        empty &= empty - 1
    return lsb(empty)


cdef inline void init_state(u64 key, u64 geese, size_t fox, State* state) noexcept nogil:
    (<u64*>state)[1] = 0
    state.geese = geese
    state.fox = NO_POINT if key & 3 == UNPLACED else fox
    state.turn = GEESE if key & 3 == GEESE else FOX


cdef inline bint decode_cell(const Layout* layout, u64 key, u64 cell, State* state) noexcept nogil:
    cdef u64 flock
    decode_rows(layout, get_goose_count(key), cell // get_row_length(key), 1, &flock)
    init_state(
        key,
        permute_points(layout.unfolded_points, flock),
        layout.unfolded_points[get_slot_point(flock, cell % get_row_length(key))],
        state,
    )
    return True


cdef inline void decode_arrangement(const Layout* _layout, u64 key, u64 rank, State* state) noexcept nogil:
    cdef u64 geese = 0
    cdef u64 flock_rank = rank // get_row_length(key)
    cdef size_t goose_count = get_goose_count(key)
    cdef int point
    for point in range(POINT_COUNT - 1, -1, -1):
        if flock_rank >= binomial(point, goose_count):
            flock_rank -= binomial(point, goose_count)
            geese |= bit(point)
            goose_count -= 1
    init_state(key, geese, get_slot_point(geese, rank % get_row_length(key)), state)


cdef inline bint are_all_draws(const Cell* cells, size_t cell_count) noexcept nogil:
    """Return True if every cell is DRAW. For less than eight bytes of cells, it always returns False."""
    cdef size_t start
    cdef size_t byte_count = cell_count * sizeof(Cell)
    cdef u64 word
    cdef u64 merged_words = 0
    if byte_count < 8:
        return False
    for start in range(0, byte_count, 8):
        memcpy(&word, <const u8*>cells + min(start, byte_count - 8), 8)
        merged_words |= word
    return not merged_words


cdef inline void tally_codes(
    const Layout* layout,
    u64 key,
    const Cell* cells,
    size_t part,
    size_t part_count,
    u64* arrangement_counts,
    u64* class_counts,
) noexcept nogil:
    cdef size_t index
    cdef size_t slot
    cdef size_t goose_count = get_goose_count(key)
    cdef size_t row_length = get_row_length(key)
    cdef u64 row = count_rows(layout, goose_count) * part // part_count
    cdef u64 stop = count_rows(layout, goose_count) * (part + 1) // part_count
    cdef u64 empty
    cdef u64 drawn_row_count = 0
    cdef u64 flocks[FLOCK_BATCH_SIZE]
    cdef const Cell* row_cells
    while row < stop:
        for index in range(decode_rows(layout, goose_count, row, min(stop - row, <u64>FLOCK_BATCH_SIZE), flocks)):
            row_cells = cells + row * row_length
            row += 1
            if flocks[index] == mirror_points(flocks[index]):
                empty = get_empty(flocks[index])
                for slot in range(row_length):
                    arrangement_counts[row_cells[slot]] += 1
                    class_counts[row_cells[slot]] += row_length == 1 or not WING_POINTS <= lsb(empty) < 2 * WING_POINTS
                    empty &= empty - 1
            elif are_all_draws(row_cells, row_length):
                drawn_row_count += 1
            else:
                for slot in range(row_length):
                    arrangement_counts[row_cells[slot]] += 2
                    class_counts[row_cells[slot]] += 1
    arrangement_counts[<size_t>DRAW] += 2 * drawn_row_count * row_length
    class_counts[<size_t>DRAW] += drawn_row_count * row_length
