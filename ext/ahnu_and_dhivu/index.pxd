"""The table index of Ahnu and Dhivu.

A *hand* is the set of holes that one side fills. Its *level* is the total distance that its pieces have left, with
entering counted as one. Hands are indexed by level, then by their number of pieces, and then by their bits.

A slice's key is the sum of both levels. It has a *block* for each level of the mover, in ascending order, with a row
for each hand of the mover and a column for each hand of the opponent.
"""

from ahnu_and_dhivu.rules cimport Rules
from common.allocations cimport Allocations, allocate_zeroed, free_allocations
from common.binomial cimport binomial
from common.bits cimport bit, lsb, next_subset, popcount, u8, u32, u64
from common.race cimport MAX_PIECES, Location, State, rank_subset

cdef enum:
    MAX_LEVEL_COUNT = 166  # levels 0 to 165, for MAX_PIECES on MAX_POINTS

ctypedef struct Layout:
    size_t hand_count
    size_t max_level
    size_t rank_offsets[MAX_PIECES + 2]  # [pieces]: the number of hands with fewer pieces
    size_t level_starts[MAX_LEVEL_COUNT + 1]  # [level]: the index of its first hand
    u32* hands  # [hand index]: its holes
    u8* levels  # [hand index]
    u32* hand_indices  # [rank offset + rank of the holes]
    u64* block_starts  # [key][the mover's level, up to max_level + 1]: the block's first cell
    Allocations allocations


cdef inline int init_layout(Layout* layout, const Rules* rules) except -1:
    cdef size_t count
    layout.max_level = rules.piece_count * (2 * rules.point_count - rules.piece_count + 1) // 2
    for count in range(rules.piece_count + 1):
        layout.rank_offsets[count + 1] = layout.rank_offsets[count] + binomial(rules.point_count, count)
    layout.hand_count = layout.rank_offsets[rules.piece_count + 1]
    _sort_hands(layout, rules.piece_count)
    _init_block_starts(layout)
    return 0


cdef inline void free_layout(Layout* layout) noexcept:
    free_allocations(&layout.allocations)


cdef inline size_t _compute_level(const Layout* layout, u32 hand) noexcept nogil:
    cdef size_t level = layout.max_level
    while hand:
        level -= lsb(hand) + 1
        hand &= hand - 1
    return level


cdef inline int _sort_hands(Layout* layout, size_t piece_count) except -1:
    """Fill the arrays of hands, by a counting sort on their levels."""
    cdef size_t next_indices[MAX_LEVEL_COUNT + 1]
    cdef size_t count
    cdef size_t rank
    cdef size_t level
    cdef u32 hand
    layout.hands = <u32*>allocate_zeroed(&layout.allocations, layout.hand_count * sizeof(u32))
    layout.hand_indices = <u32*>allocate_zeroed(&layout.allocations, layout.hand_count * sizeof(u32))
    layout.levels = <u8*>allocate_zeroed(&layout.allocations, layout.hand_count)
    for count in range(piece_count + 1):
        hand = bit(count) - 1
        for _ in range(layout.rank_offsets[count + 1] - layout.rank_offsets[count]):
            layout.level_starts[_compute_level(layout, hand) + 1] += 1
            hand = next_subset(hand)
    for level in range(layout.max_level + 1):
        next_indices[level] = layout.level_starts[level]
        layout.level_starts[level + 1] += layout.level_starts[level]
    for count in range(piece_count + 1):
        hand = bit(count) - 1
        for rank in range(layout.rank_offsets[count], layout.rank_offsets[count + 1]):
            level = _compute_level(layout, hand)
            layout.hand_indices[rank] = next_indices[level]
            layout.hands[next_indices[level]] = hand
            layout.levels[next_indices[level]] = level
            next_indices[level] += 1
            hand = next_subset(hand)
    return 0


cdef inline int _init_block_starts(Layout* layout) except -1:
    cdef size_t max_level = layout.max_level
    cdef size_t key
    cdef size_t level
    cdef u64* starts
    layout.block_starts = <u64*>allocate_zeroed(
        &layout.allocations, (2 * max_level + 1) * (max_level + 2) * sizeof(u64)
    )
    for key in range(2 * max_level + 1):
        starts = _get_block_starts(layout, key)
        for level in range(1, max_level + 1):
            starts[level + 1] = starts[level]
            if level < key <= level + max_level:
                starts[level + 1] += _count_hands(layout, level) * _count_hands(layout, key - level)
    return 0


cdef inline u64* _get_block_starts(const Layout* layout, size_t key) noexcept nogil:
    return layout.block_starts + key * (layout.max_level + 2)


cdef inline size_t _count_hands(const Layout* layout, size_t level) noexcept nogil:
    return layout.level_starts[level + 1] - layout.level_starts[level]


cdef inline size_t get_hand_index(const Layout* layout, u32 hand) noexcept nogil:
    return layout.hand_indices[layout.rank_offsets[popcount(hand)] + rank_subset(hand)]


cdef inline bint is_slice_key(const Layout* layout, size_t key) noexcept nogil:
    return 2 <= key <= 2 * layout.max_level


cdef inline size_t count_cells(const Layout* layout, size_t key) noexcept nogil:
    return _get_block_starts(layout, key)[layout.max_level + 1]


cdef inline Location locate_position(const Layout* layout, u32 mover, u32 opponent) noexcept nogil:
    cdef size_t mover_index = get_hand_index(layout, mover)
    cdef size_t opponent_index = get_hand_index(layout, opponent)
    cdef size_t mover_level = layout.levels[mover_index]
    cdef size_t opponent_level = layout.levels[opponent_index]
    cdef size_t key = mover_level + opponent_level
    cdef size_t row = mover_index - layout.level_starts[mover_level]
    cdef size_t column = opponent_index - layout.level_starts[opponent_level]
    return Location(
        key, _get_block_starts(layout, key)[mover_level] + row * _count_hands(layout, opponent_level) + column
    )


cdef inline State decode_cell(const Layout* layout, size_t key, size_t cell) noexcept nogil:
    cdef const u64* starts = _get_block_starts(layout, key)
    cdef size_t level = 1
    while starts[level + 1] <= cell:
        level += 1
    cdef size_t offset = cell - starts[level]
    cdef size_t column_count = _count_hands(layout, key - level)
    cdef State state
    state.sides[0] = layout.hands[layout.level_starts[level] + offset // column_count]
    state.sides[1] = layout.hands[layout.level_starts[key - level] + offset % column_count]
    state.turn = 0
    return state
