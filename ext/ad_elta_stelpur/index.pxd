"""The table index of Ad Elta Stelpur.

A slice's key is 8 * the mover's counters + the opponent's. A *row* is a set of points of the opponent that is
canonical: the least of its rotations. The other points are *free*. A *column* is the rank of the mover's set among
the free points.
"""

from libc.string cimport memset

from ad_elta_stelpur.rules cimport RING_POINTS, Rules, rotate_ring
from common.allocations cimport Allocations, allocate_zeroed, free_allocations
from common.binomial cimport binomial
from common.bits cimport bit, lsb, next_subset, popcount, u8, u32
from common.race cimport MAX_PIECES, Location, State, rank_subset, unrank_subset

ctypedef struct Layout:  # the arrays are indexed first by the number of the opponent's counters
    size_t piece_count
    size_t row_counts[MAX_PIECES + 1]
    u32* row_points[MAX_PIECES + 1]  # [row]: the opponent's points
    u32* canonical_forms[MAX_PIECES + 1]  # [rank of any set]: 32 * its row + the `first_point` that rotates it there
    Allocations allocations


cdef inline int init_layout(Layout* layout, const Rules* rules) except -1:
    cdef size_t count
    cdef size_t rank
    cdef size_t rotation
    cdef size_t set_count
    cdef u32 points
    cdef u32* forms
    layout.piece_count = rules.piece_count
    for count in range(1, rules.piece_count + 1):
        set_count = binomial(RING_POINTS, count)
        layout.row_points[count] = <u32*>allocate_zeroed(&layout.allocations, set_count * sizeof(u32))
        forms = <u32*>allocate_zeroed(&layout.allocations, set_count * sizeof(u32))
        layout.canonical_forms[count] = forms
        memset(forms, 255, set_count * sizeof(u32))
        points = bit(count) - 1
        for rank in range(set_count):
            if forms[rank] == <u32>-1:
                for rotation in range(RING_POINTS - 1, -1, -1):  # a symmetric set keeps its least rotation
                    forms[rank_subset(rotate_ring(points, RING_POINTS - rotation, RING_POINTS))] = (
                        32 * layout.row_counts[count] + rotation
                    )
                layout.row_points[count][layout.row_counts[count]] = points
                layout.row_counts[count] += 1
            points = next_subset(points)
    return 0


cdef inline void free_layout(Layout* layout) noexcept:
    free_allocations(&layout.allocations)


cdef inline size_t count_free_below(u32 opponent, size_t point) noexcept nogil:
    """Return the number of free points below `point`, which is its index among them if it is free."""
    return point - popcount(opponent & (bit(point) - 1))


cdef inline void list_free_points(u32 opponent, u8* free_points) noexcept nogil:
    cdef size_t count = 0
    cdef size_t point
    for point in range(RING_POINTS):
        if not opponent >> point & 1:
            free_points[count] = point
            count += 1


cdef inline size_t count_rotations(u32 points) noexcept nogil:
    """Return the number of distinct rotations of a set of points."""
    cdef size_t period = 1
    while rotate_ring(points, period, RING_POINTS) != points:
        period += 1
    return period


cdef inline bint is_slice_key(const Layout* layout, size_t key) noexcept nogil:
    return 1 <= key // 8 <= layout.piece_count and 1 <= key % 8 <= layout.piece_count


cdef inline size_t count_cells(const Layout* layout, size_t key) noexcept nogil:
    return layout.row_counts[key % 8] * binomial(RING_POINTS - key % 8, key // 8)


cdef inline Location locate_position(const Layout* layout, u32 mover, u32 opponent) noexcept nogil:
    cdef size_t opponent_count = popcount(opponent)
    cdef u32 form = layout.canonical_forms[opponent_count][rank_subset(opponent)]
    cdef size_t row = form // 32
    cdef size_t mover_count = 0
    cdef size_t column = 0
    mover = rotate_ring(mover, form % 32, RING_POINTS)
    opponent = layout.row_points[opponent_count][row]
    while mover:
        mover_count += 1
        column += binomial(count_free_below(opponent, lsb(mover)), mover_count)
        mover &= mover - 1
    return Location(
        8 * mover_count + opponent_count, row * binomial(RING_POINTS - opponent_count, mover_count) + column
    )


cdef inline State decode_cell(const Layout* layout, size_t key, size_t cell) noexcept nogil:
    cdef size_t column_count = binomial(RING_POINTS - key % 8, key // 8)
    cdef u32 free_indices = unrank_subset(cell % column_count, key // 8)
    cdef u8 free_points[RING_POINTS]
    cdef State state
    state.sides[0] = 0
    state.sides[1] = layout.row_points[key % 8][cell // column_count]
    state.turn = 0
    list_free_points(state.sides[1], free_points)
    while free_indices:
        state.sides[0] |= bit(free_points[lsb(free_indices)])
        free_indices &= free_indices - 1
    return state
