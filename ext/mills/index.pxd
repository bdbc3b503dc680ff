"""The tablebase index of the mill games: it maps each position to a cell of its slice.

A slice holds the positions with given numbers of pieces on the board and in hand. The *mover* is the side to move.
The slice is a matrix in row-major order:

- A *row* is a set of the opponent's points that is canonical, that is, the least of its 16 symmetric images.
- The *slots* of a row are the points that it leaves empty, numbered in ascending order.
- A *column* is the set of slots that the mover occupies.

Rows and columns are both sorted by their bit patterns, so a column's index is its colexicographic rank.

A few rows are symmetric: they have a non-trivial stabiliser. Several columns of such a row hold the same position.
Only the least of them is used. The others are *duplicate cells*, and hold 0 in a file.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memset

from common.binomial cimport binomial
from common.bits cimport AVX2, bit, lsb, next_subset, pdep, pext, popcount, u8, u16, u32, u64
from common.cells cimport Cell
from mills.rules cimport MAX_PIECES, POINT_COUNT, Rules, State

cdef enum:
    SYMMETRY_COUNT = 16
    SYMMETRIC_FLAG = 16  # in an orbit entry: the row has a non-trivial stabiliser
    ROW_SHIFT = 5
    SET_SIZE_COUNT = MAX_PIECES + 1

ctypedef struct Material:
    int mover_count  # pieces on the board
    int mover_hand
    int opponent_count
    int opponent_hand

# The look-up tables for the point sets of one size.
ctypedef struct SetTable:
    u32 high_ranks[4096]  # by the upper 12 bits of a set: their share of its rank
    u32* orbit_entries  # by rank: row index << ROW_SHIFT | SYMMETRIC_FLAG | a symmetry that maps the set to that row
    u32* rows  # by row index: the canonical set
    u16* stabilisers  # by row index: a bit for each symmetry that fixes the row, except the identity
    size_t row_count  # 0 until init_rows is called

ctypedef struct Layout:
    u32 images[SYMMETRY_COUNT][3][256]  # by symmetry and by byte of a bitboard
    u8 inverse_symmetries[SYMMETRY_COUNT]
    u16 low_ranks[4096]  # by the lower 12 bits of a set: their share of its rank
    SetTable set_tables[SET_SIZE_COUNT]  # by set size

# Tables of pext and pdep on one byte, by [mask][bits], for processors that lack those instructions.
# In C, because Cython cannot define an array in a .pxd file that has no module.
cdef extern from * nogil:
    """
    static uint8_t byte_pext[256][256], byte_pdep[256][256], byte_popcount[256];
    """
    u8 byte_pext[256][256]
    u8 byte_pdep[256][256]
    u8 byte_popcount[256]


cdef inline void init_byte_tables() noexcept:
    """Fill the tables above. The module calls this on import, unless AVX2 is true."""
    cdef int mask
    cdef int bits
    cdef int higher_bits
    cdef int lowest_bit
    for mask in range(1, 256):
        higher_bits = mask & (mask - 1)
        lowest_bit = mask & -mask
        byte_popcount[mask] = popcount(mask)
        for bits in range(256):
            byte_pext[mask][bits] = byte_pext[higher_bits][bits] << 1 | ((bits & lowest_bit) != 0)
            byte_pdep[mask][bits] = byte_pdep[higher_bits][bits >> 1] | (lowest_bit if bits & 1 else 0)


cdef inline u32 points_to_slots(u32 points, u32 row) noexcept nogil:
    """Convert points to the slots of `row`, which is a set of points."""
    cdef u32 mask = ~row
    if AVX2:
        return pext(points, mask)
    cdef u32 slots = byte_pext[mask >> 16 & 255][points >> 16]
    slots = slots << byte_popcount[mask >> 8 & 255] | byte_pext[mask >> 8 & 255][points >> 8 & 255]
    return slots << byte_popcount[mask & 255] | byte_pext[mask & 255][points & 255]


cdef inline u32 slots_to_points(u32 slots, u32 row) noexcept nogil:
    cdef u32 mask = ~row
    if AVX2:
        return pdep(slots, mask)
    cdef u32 middle_slots = slots >> byte_popcount[mask & 255]
    cdef u32 high_slots = middle_slots >> byte_popcount[mask >> 8 & 255]
    return (
        byte_pdep[mask & 255][slots & 255]
        | byte_pdep[mask >> 8 & 255][middle_slots & 255] << 8
        | byte_pdep[mask >> 16 & 255][high_slots & 255] << 16
    )


cdef inline u32 apply_symmetry(const Layout* layout, size_t symmetry, u32 points) noexcept nogil:
    return (
        layout.images[symmetry][0][points & 255]
        | layout.images[symmetry][1][points >> 8 & 255]
        | layout.images[symmetry][2][points >> 16]
    )


cdef inline size_t rank_set(const Layout* layout, const SetTable* set_table, u32 members) noexcept nogil:
    """Return the colexicographic rank of `members`: the number of smaller sets of the same size."""
    return set_table.high_ranks[members >> 12] + layout.low_ranks[members & 4095]


cdef inline u32 unrank_set(int size, u32 rank) noexcept nogil:
    """Return the set of `size` points that has this colexicographic rank."""
    cdef u32 members = 0
    cdef u32 smaller_count
    cdef int point
    cdef bint is_member
    for point in range(POINT_COUNT - 1, -1, -1):
        smaller_count = binomial(point, size)
        is_member = rank >= smaller_count
        members |= <u32>is_member << point
        rank -= smaller_count if is_member else 0
        size -= is_member
    return members


cdef inline u32 compute_partial_rank(u32 members, int lower_member_count) noexcept nogil:
    """Return the share of `members` in the rank of a set that also has `lower_member_count` lower members."""
    cdef u32 rank = 0
    while members:
        lower_member_count += 1
        rank += binomial(lsb(members), lower_member_count)
        members &= members - 1
    return rank


cdef inline int init_layout(Layout* layout, const Rules* _rules, object symmetries) except -1:
    cdef int symmetry
    cdef int point
    cdef int target
    cdef int byte
    cdef int size
    cdef u32 half_board
    permutations = sorted([list(permutation) for permutation in symmetries])
    if len(permutations) != SYMMETRY_COUNT or permutations[0] != list(range(POINT_COUNT)):
        raise ValueError(f"symmetries must be 16 permutations that include the identity, got {len(permutations)}")
    for symmetry in range(SYMMETRY_COUNT):
        permutation = permutations[symmetry]
        layout.inverse_symmetries[symmetry] = (
            permutations.index([permutation.index(point) for point in range(POINT_COUNT)])
        )
        for point in range(POINT_COUNT):
            target = permutation[point]
            for byte in range(256):
                layout.images[symmetry][point >> 3][byte] |= (byte >> (point & 7) & 1) << target
    for half_board in range(4096):
        layout.low_ranks[half_board] = compute_partial_rank(half_board, 0)
        for size in range(popcount(half_board), SET_SIZE_COUNT):
            layout.set_tables[size].high_ranks[half_board] = compute_partial_rank(
                half_board << 12, size - popcount(half_board)
            )
    return 0


cdef inline void free_layout(Layout* layout) noexcept:
    cdef int size
    for size in range(SET_SIZE_COUNT):
        free(layout.set_tables[size].orbit_entries)


cdef inline Material decode_material(u64 key) noexcept nogil:
    return Material(key & 15, key >> 4 & 15, key >> 8 & 15, key >> 12 & 15)


cdef inline u64 get_slice_key(const State* state) noexcept nogil:
    cdef int turn = state.turn
    return (
        1 << 16
        | popcount(state.pieces[turn])
        | state.hand[turn] << 4
        | popcount(state.pieces[turn ^ 1]) << 8
        | state.hand[turn ^ 1] << 12
    )


cdef inline bint is_slice_key(u64 key) noexcept nogil:
    cdef Material material = decode_material(key)
    cdef int mover_total = material.mover_count + material.mover_hand
    cdef int opponent_total = material.opponent_count + material.opponent_hand
    return key >> 16 == 1 and max(mover_total, opponent_total) <= MAX_PIECES


cdef inline bint is_slice_prepared(const Layout* layout, u64 key) noexcept nogil:
    return layout.set_tables[decode_material(key).opponent_count].row_count != 0


cdef inline int prepare_slice(Layout* layout, u64 key) except -1:
    return init_rows(layout, decode_material(key).opponent_count)


cdef inline int init_rows(Layout* layout, int size) except -1:
    """Find the rows with `size` points, and the orbit entry of every set of that size. A second call does nothing."""
    cdef SetTable* set_table = &layout.set_tables[size]
    cdef size_t rank
    cdef size_t symmetry
    cdef size_t row = 0
    cdef size_t set_count = binomial(POINT_COUNT, size)
    cdef u32 members = bit(size) - 1
    cdef u32 images[SYMMETRY_COUNT]
    cdef u16 stabiliser
    if set_table.row_count:
        return 0
    set_table.orbit_entries = <u32*>malloc(set_count * (2 * sizeof(u32) + sizeof(u16)))
    if not set_table.orbit_entries:
        raise MemoryError
    set_table.rows = set_table.orbit_entries + set_count
    set_table.stabilisers = <u16*>(set_table.rows + set_count)
    memset(set_table.orbit_entries, 255, set_count * sizeof(u32))
    for rank in range(set_count):
        if set_table.orbit_entries[rank] == <u32>-1:
            stabiliser = 0
            for symmetry in range(SYMMETRY_COUNT):
                images[symmetry] = apply_symmetry(layout, symmetry, members)
                stabiliser |= (symmetry and images[symmetry] == members) << symmetry
            for symmetry in range(SYMMETRY_COUNT):
                set_table.orbit_entries[rank_set(layout, set_table, images[symmetry])] = (
                    row << ROW_SHIFT | (SYMMETRIC_FLAG if stabiliser else 0) | layout.inverse_symmetries[symmetry]
                )
            set_table.rows[row] = members
            set_table.stabilisers[row] = stabiliser
            row += 1
        members = next_subset(members)
    set_table.row_count = row
    return 0


cdef inline size_t count_columns(int mover_count, int opponent_count) noexcept nogil:
    return binomial(POINT_COUNT - opponent_count, mover_count)


cdef inline u64 count_cells(const Layout* layout, u64 key) noexcept nogil:
    cdef Material material = decode_material(key)
    return (
        layout.set_tables[material.opponent_count].row_count
        * count_columns(material.mover_count, material.opponent_count)
    )


cdef inline u64 count_arrangements(const Layout* _layout, u64 key) noexcept nogil:
    cdef Material material = decode_material(key)
    return binomial(POINT_COUNT, material.opponent_count) * count_columns(material.mover_count, material.opponent_count)


cdef inline u32 get_min_image(const Layout* layout, u32 points, u32 stabiliser) noexcept nogil:
    """Return the least of `points` and its images under the symmetries in `stabiliser`."""
    cdef u32 min_image = points
    while stabiliser:
        min_image = min(min_image, apply_symmetry(layout, lsb(stabiliser), points))
        stabiliser &= stabiliser - 1
    return min_image


cdef inline u64 get_cell_index(const Layout* layout, const State* state) noexcept nogil:
    cdef u32 own = state.pieces[state.turn]
    cdef u32 opponent = state.pieces[state.turn ^ 1]
    cdef int mover_count = popcount(own)
    cdef int opponent_count = popcount(opponent)
    cdef const SetTable* set_table = &layout.set_tables[opponent_count]
    cdef u32 orbit_entry = set_table.orbit_entries[rank_set(layout, set_table, opponent)]
    cdef size_t row = orbit_entry >> ROW_SHIFT
    own = apply_symmetry(layout, orbit_entry & 15, own)
    if orbit_entry & SYMMETRIC_FLAG:
        own = get_min_image(layout, own, set_table.stabilisers[row])
    return (
        row * count_columns(mover_count, opponent_count)
        + rank_set(layout, &layout.set_tables[mover_count], points_to_slots(own, set_table.rows[row]))
    )


cdef inline void init_state(Material material, u32 row_points, u32 column, State* state) noexcept nogil:
    # White starts, so in play the side with more in hand is black.
    cdef int turn = material.mover_hand > material.opponent_hand
    state.pieces[turn] = slots_to_points(unrank_set(material.mover_count, column), row_points)
    state.pieces[turn ^ 1] = row_points
    state.hand[turn] = material.mover_hand
    state.hand[turn ^ 1] = material.opponent_hand
    state.turn = turn
    state.unused = 0


cdef inline bint decode_cell(const Layout* layout, u64 key, u64 cell, State* state) noexcept nogil:
    cdef Material material = decode_material(key)
    cdef size_t column_count = count_columns(material.mover_count, material.opponent_count)
    cdef const SetTable* set_table = &layout.set_tables[material.opponent_count]
    init_state(material, set_table.rows[cell // column_count], cell % column_count, state)
    cdef u32 own = state.pieces[state.turn]
    return own == get_min_image(layout, own, set_table.stabilisers[cell // column_count])


cdef inline void decode_arrangement(const Layout* _layout, u64 key, u64 rank, State* state) noexcept nogil:
    cdef Material material = decode_material(key)
    cdef size_t column_count = count_columns(material.mover_count, material.opponent_count)
    init_state(material, unrank_set(material.opponent_count, rank // column_count), rank % column_count, state)


cdef inline void fill_duplicate_cells(
    const Layout* layout,
    int mover_count,
    int opponent_count,
    size_t first_row,
    size_t row_count,
    Cell* cells,
    bint should_clear,
) noexcept nogil:
    """Copy each used cell to its duplicates or, with `should_clear`, set the duplicates to 0.

    `cells` holds `row_count` rows, of which the first has the index `first_row`.
    """
    cdef const SetTable* opponent_sets = &layout.set_tables[opponent_count]
    cdef const SetTable* mover_sets = &layout.set_tables[mover_count]
    cdef size_t row
    cdef size_t column
    cdef size_t column_count = count_columns(mover_count, opponent_count)
    cdef u32 slots
    cdef u32 points
    cdef u32 min_image
    cdef u32 row_points
    cdef u32 stabiliser
    for row in range(first_row, first_row + row_count):
        row_points = opponent_sets.rows[row]
        stabiliser = opponent_sets.stabilisers[row]
        slots = bit(mover_count) - 1
        for column in range(column_count if stabiliser else 0):
            points = slots_to_points(slots, row_points)
            min_image = get_min_image(layout, points, stabiliser)
            if min_image != points:
                cells[column] = (
                    0 if should_clear else cells[rank_set(layout, mover_sets, points_to_slots(min_image, row_points))]
                )
            slots = next_subset(slots)
        cells += column_count


cdef inline int get_class_size(const Layout* layout, u32 points, u32 stabiliser) noexcept nogil:
    """Return the number of arrangements that a cell represents, which is 0 for a duplicate cell."""
    cdef u32 image
    cdef int stabiliser_order = 1
    while stabiliser:
        image = apply_symmetry(layout, lsb(stabiliser), points)
        if image < points:
            return 0
        stabiliser_order += image == points
        stabiliser &= stabiliser - 1
    return SYMMETRY_COUNT >> lsb(stabiliser_order)


cdef inline void tally_codes(
    const Layout* layout,
    u64 key,
    const Cell* cells,
    size_t part,
    size_t part_count,
    u64* arrangement_counts,
    u64* class_counts,
) noexcept nogil:
    cdef Material material = decode_material(key)
    cdef const SetTable* set_table = &layout.set_tables[material.opponent_count]
    cdef size_t row
    cdef size_t column
    cdef size_t code
    cdef size_t histogram
    cdef size_t column_count = count_columns(material.mover_count, material.opponent_count)
    cdef const Cell* row_cells
    cdef u32 slots
    cdef u32 stabiliser
    cdef u64 class_size
    # A run of equal codes would stall on one counter, so one-byte cells are counted in eight histograms.
    cdef u32 histograms[8][256]
    memset(histograms, 0, sizeof(histograms))
    for row in range(set_table.row_count * part // part_count, set_table.row_count * (part + 1) // part_count):
        row_cells = cells + row * column_count
        stabiliser = set_table.stabilisers[row]
        if Cell is u8 and not stabiliser:
            for column in range(column_count // 8):
                for histogram in range(8):
                    histograms[histogram][row_cells[8 * column + histogram]] += 1
            for column in range(column_count & ~7, column_count):
                histograms[0][row_cells[column]] += 1
            continue
        slots = bit(material.mover_count) - 1
        for column in range(column_count):
            class_size = get_class_size(layout, slots_to_points(slots, set_table.rows[row]), stabiliser)
            if class_size:
                arrangement_counts[row_cells[column]] += class_size
                class_counts[row_cells[column]] += 1
            slots = next_subset(slots)
    for histogram in range(8):
        for code in range(256):
            arrangement_counts[code] += <u64>SYMMETRY_COUNT * histograms[histogram][code]
            class_counts[code] += histograms[histogram][code]
