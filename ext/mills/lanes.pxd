"""SIMD across the rows of a slice.

All rows of a slice have the same columns, so each row can be one lane of a vector. A move between two slots is then one
vector operation, masked by the lanes in which those slots are adjacent points.

A *band* is 64 rows, with one byte of mask for each. Its cells are stored as [column][lane], and the 64 cells of one
column are a *line*. A *group* is 512 rows, with one bit of mask for each. In both cases a mask fills one cache line.
"""

from libc.string cimport memset

from common.bits cimport AVX2, CACHE_LINE_VECTORS, Vector, aligned_alloc, bit, lsb, movemask, popcount, u8, u32, u64
from common.cells cimport Cell
from mills.index cimport SYMMETRY_COUNT, Layout, SetTable, apply_symmetry, points_to_slots, rank_set, slots_to_points
from mills.rules cimport ALL_POINTS, MILL_COUNT, POINT_COUNT, Rules, get_removable

cdef enum:
    BAND_LANES = 64
    GROUP_LANES = 512
    BANDS_PER_GROUP = 8
    MAX_TRIPLES = 2048  # at least binomial(24, 3), the number of sets of three slots
    MAX_TRIPLE_WORDS = 32

ctypedef union LaneMask:
    Vector vectors[CACHE_LINE_VECTORS]
    u64 words[8]
    u8 bytes[64]

# The edges and mills of the board in terms of slots, for each row of a band or group.
ctypedef struct SlotGeometry:
    LaneMask edge_lanes[POINT_COUNT][POINT_COUNT]  # the lanes in which a piece can move between two slots
    LaneMask mill_lanes[MAX_TRIPLES]  # by triple index: the lanes in which the triple is a mill
    u32 adjacent_slots[POINT_COUNT]  # by slot: the slots that it has an edge to in any lane
    u32 triples[MAX_TRIPLES]  # the sets of three slots that are a mill in any lane
    size_t triple_word_count
    # By byte of a column: a bit set of the triples whose slots in that byte are all occupied.
    u64 triples_by_byte[MAX_TRIPLE_WORDS][3][256]


cdef inline bint has_any_lane(const LaneMask* mask) noexcept nogil:
    cdef u64 merged_words = 0
    cdef int word
    for word in range(8):
        merged_words |= mask.words[word]
    return merged_words != 0


cdef inline bint has_lane(const LaneMask* mask, size_t lane) noexcept nogil:
    return mask.words[lane >> 6] >> (lane & 63) & 1


cdef inline void add_lane(LaneMask* mask, size_t lane, size_t lane_count) noexcept nogil:
    if lane_count == BAND_LANES:
        mask.bytes[lane] = 255
    else:
        mask.words[lane >> 6] |= bit(lane & 63)


cdef inline u64 get_low_lanes(size_t lane_count) noexcept nogil:
    """Return a word with the lowest `lane_count` bits set, or all 64."""
    return bit(lane_count) - 1 if lane_count < 64 else <u64>-1


cdef inline u64 find_equal_lanes(const Cell* line, Cell value) noexcept nogil:
    """Return a bit for each of the 64 cells of `line` that equals `value`."""
    cdef LaneMask flags
    cdef u64 equal_lanes = 0
    cdef size_t lane
    for lane in range(BAND_LANES):
        flags.bytes[lane] = 255 if line[lane] == value else 0
    if AVX2:
        return movemask(flags.bytes) | <u64>movemask(flags.bytes + 32) << 32
    for lane in range(8):
        equal_lanes |= ((flags.words[lane] & 0x8040201008040201ULL) * 0x0101010101010101ULL) >> 56 << 8 * lane
    return equal_lanes


cdef inline SlotGeometry* create_geometry(
    const Rules* rules, const u32* rows, size_t row_count, size_t lane_count, bint is_flying, bint requires_victim
) noexcept nogil:
    """Build the geometry of `rows`, or return NULL if out of memory. The caller frees it with `aligned_free`.

    With `requires_victim`, mills are recorded only in the lanes whose row has a removable piece.
    """
    cdef SlotGeometry* geometry = <SlotGeometry*>aligned_alloc((sizeof(SlotGeometry) + 63) & ~63)
    cdef size_t lane
    cdef size_t triple_index
    cdef size_t mill
    cdef size_t slot
    cdef size_t triple_count = 0
    cdef u32 points
    cdef u32 targets
    cdef u32 triple
    if not geometry:
        return NULL
    memset(geometry.edge_lanes, 0, sizeof(geometry.edge_lanes))
    memset(geometry.adjacent_slots, 0, sizeof(geometry.adjacent_slots))
    for lane in range(row_count):
        points = ALL_POINTS & ~rows[lane]
        slot = 0
        while points:
            targets = (
                points_to_slots(ALL_POINTS if is_flying else rules.neighbours[lsb(points)], rows[lane]) & ~bit(slot)
            )
            geometry.adjacent_slots[slot] |= targets
            while targets:
                add_lane(&geometry.edge_lanes[slot][lsb(targets)], lane, lane_count)
                targets &= targets - 1
            points &= points - 1
            slot += 1
        if requires_victim and not get_removable(rules, rows[lane]):
            continue
        for mill in range(MILL_COUNT):
            if rules.mills[mill] & rows[lane]:
                continue
            triple = points_to_slots(rules.mills[mill], rows[lane])
            triple_index = 0
            while triple_index < triple_count and geometry.triples[triple_index] != triple:
                triple_index += 1
            if triple_index == triple_count:
                geometry.triples[triple_count] = triple
                memset(&geometry.mill_lanes[triple_count], 0, sizeof(LaneMask))
                triple_count += 1
            add_lane(&geometry.mill_lanes[triple_index], lane, lane_count)
    init_triple_index(geometry, triple_count)
    return geometry


cdef inline void init_triple_index(SlotGeometry* geometry, size_t triple_count) noexcept nogil:
    """Fill `triples_by_byte`."""
    cdef u64 triples_by_slot[POINT_COUNT]
    cdef u64* contained_triples
    cdef size_t word
    cdef size_t triple_index
    cdef size_t slot
    cdef size_t byte_index
    cdef size_t byte
    geometry.triple_word_count = (triple_count + 63) // 64
    for word in range(geometry.triple_word_count):
        memset(triples_by_slot, 0, sizeof(triples_by_slot))
        for triple_index in range(64 * word, min(triple_count, 64 * word + 64)):
            for slot in range(POINT_COUNT):
                triples_by_slot[slot] |= <u64>(geometry.triples[triple_index] >> slot & 1) << (triple_index & 63)
        for byte_index in range(3):
            contained_triples = geometry.triples_by_byte[word][byte_index]
            contained_triples[255] = get_low_lanes(triple_count - 64 * word)
            for byte in range(254, -1, -1):
                slot = lsb(~byte)
                contained_triples[byte] = contained_triples[byte | bit(slot)] & ~triples_by_slot[8 * byte_index + slot]


cdef inline u32 find_mill_slots(
    const SlotGeometry* geometry, u32 column_slots, LaneMask* slot_mill_lanes
) noexcept nogil:
    """Return the slots of a column that are in a closed mill in any lane.

    For each slot of the column, write those lanes to `slot_mill_lanes[slot]`.
    """
    cdef u32 slots
    cdef u32 mill_slots = 0
    cdef u64 contained_triples
    cdef size_t word
    cdef size_t triple_index
    cdef size_t vector
    cdef size_t _corner
    cdef LaneMask* slot_lanes
    slots = column_slots
    while slots:
        memset(&slot_mill_lanes[lsb(slots)], 0, sizeof(LaneMask))
        slots &= slots - 1
    for word in range(geometry.triple_word_count):
        contained_triples = (
            geometry.triples_by_byte[word][0][column_slots & 255]
            & geometry.triples_by_byte[word][1][column_slots >> 8 & 255]
            & geometry.triples_by_byte[word][2][column_slots >> 16]
        )
        while contained_triples:
            triple_index = 64 * word + lsb(contained_triples)
            slots = geometry.triples[triple_index]
            mill_slots |= slots
            for _corner in range(3):
                slot_lanes = &slot_mill_lanes[lsb(slots)]
                for vector in range(CACHE_LINE_VECTORS):
                    slot_lanes.vectors[vector] |= geometry.mill_lanes[triple_index].vectors[vector]
                slots &= slots - 1
            contained_triples &= contained_triples - 1
    return mill_slots


# Maps the cells of a band or group to the *twin* slice, in which the two sides are swapped. Loops copy this struct to a
# local variable; otherwise the compiler reloads every pointer after each byte store.
ctypedef struct TwinMapper:
    const Layout* layout
    const SetTable* mover_sets  # the mover's sets are the rows of the twin
    const SetTable* opponent_sets
    const u32* orbit_entries  # of mover_sets
    const u32* twin_rows
    const u32* rows  # by lane
    const u32* images  # by [lane][symmetry]: the image of the lane's row


cdef inline TwinMapper create_twin_mapper(
    const Layout* layout, int mover_count, int opponent_count, size_t first_row, size_t row_count, u32* images
) noexcept nogil:
    """Create the mapper for `row_count` rows. It fills `images`, and keeps a pointer to it."""
    cdef TwinMapper mapper
    cdef size_t lane
    cdef size_t symmetry
    mapper.layout = layout
    mapper.mover_sets = &layout.set_tables[mover_count]
    mapper.opponent_sets = &layout.set_tables[opponent_count]
    mapper.orbit_entries = mapper.mover_sets.orbit_entries
    mapper.twin_rows = mapper.mover_sets.rows
    mapper.rows = mapper.opponent_sets.rows + first_row
    mapper.images = images
    for lane in range(row_count):
        for symmetry in range(SYMMETRY_COUNT):
            images[lane * SYMMETRY_COUNT + symmetry] = apply_symmetry(layout, symmetry, mapper.rows[lane])
    return mapper


cdef inline u32 get_twin_orbit_entry(const TwinMapper* mapper, size_t lane, u32 column_slots) noexcept nogil:
    """Return the orbit entry of the mover's points, which gives the row in the twin slice."""
    cdef u32 points = slots_to_points(column_slots, mapper.rows[lane])
    return mapper.orbit_entries[rank_set(mapper.layout, mapper.mover_sets, points)]


cdef inline u32 get_twin_points(const TwinMapper* mapper, size_t lane, u32 orbit_entry) noexcept nogil:
    """Return the opponent's points under the symmetry of `orbit_entry`."""
    return mapper.images[lane * SYMMETRY_COUNT + (orbit_entry & 15)]


cdef inline size_t get_twin_column(const TwinMapper* mapper, u32 points, size_t twin_row) noexcept nogil:
    return rank_set(mapper.layout, mapper.opponent_sets, points_to_slots(points, mapper.twin_rows[twin_row]))


cdef inline size_t write_bit_indices(u64 bits, u32 base, u32* indices) noexcept nogil:
    """Write `base` plus the index of each set bit, and return their number.

    It writes in blocks of four, to avoid a mispredicted branch for each bit. So `indices` needs four spare entries.
    """
    cdef size_t offset
    cdef size_t written_count = 0
    cdef size_t bit_count = popcount(bits)
    while True:
        for offset in range(4):
            indices[written_count + offset] = base + lsb(bits | bit(63))
            bits &= bits - 1
        if not bits:
            return bit_count
        written_count += 4
