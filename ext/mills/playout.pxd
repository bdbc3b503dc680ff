"""A uniformly random Merrils move, sampled from bitboards. That is several times as fast as generating a move list."""

from common.bits cimport AVX2, lsb, pdep, popcount, u32, u64
from common.rng cimport random_below
from mills.rules cimport (
    ALL_POINTS, NO_POINT, Move, Rules, State, can_fly, get_closing_points, get_closing_slides, get_legal_slides,
    get_removable,
)


cdef inline int _select_point(u32 points, u32 rank) noexcept nogil:
    """Return the index of the set bit that has `rank` set bits below it."""
    if AVX2:
        return lsb(pdep(<u32>1 << rank, points))
    while rank:
        points &= points - 1
        rank -= 1
    return lsb(points)


cdef inline int _select_slide(u64 slides, u32 rank) noexcept nogil:
    cdef u32 lower_count = popcount(<u32>slides)
    cdef u32 is_upper = rank >= lower_count
    return 32 * is_upper + _select_point(<u32>(slides >> 32 * is_upper), rank - (lower_count & -is_upper))


cdef inline int _sample_point(u32 points, u64* rng) noexcept nogil:
    return _select_point(points, random_below(rng, popcount(points)))


cdef inline bint make_random_move(const Rules* rules, State* state, u64* rng, Move* _moves) noexcept nogil:
    """Play a random move on `state`. Closing a mill counts as one move for each piece that can be removed."""
    # `state` is indexed only by constants, so that the caller's copy can stay in registers.
    cdef bint is_black = state.turn
    cdef u32 own = state.pieces[1] if is_black else state.pieces[0]
    cdef u32 opponent = own ^ state.pieces[0] ^ state.pieces[1]
    cdef int hand_count = state.hand[1] if is_black else state.hand[0]
    cdef u32 empty = ALL_POINTS & ~(own | opponent)
    cdef u32 victims = get_removable(rules, opponent)
    cdef int origin = NO_POINT
    cdef int target
    cdef int removed_point = NO_POINT
    cdef u32 closing_points
    cdef u32 targets
    cdef u32 quiet_count
    cdef u32 rank
    cdef u32 closes_mill
    cdef u64 slides
    cdef u64 closing_slides
    cdef u32 slide
    if popcount(own) + hand_count < rules.min_pieces:
        return False

    if hand_count:
        hand_count -= 1
        closing_points = get_closing_points(rules, own) & empty if victims else 0
        quiet_count = popcount(empty ^ closing_points)
        rank = random_below(rng, quiet_count + popcount(closing_points) * popcount(victims))
        if rank < quiet_count:
            target = _select_point(empty ^ closing_points, rank)
        else:
            target = _sample_point(closing_points, rng)
            removed_point = _sample_point(victims, rng)
    elif can_fly(rules, popcount(own), hand_count):
        # Of three pieces, exactly one can close a given mill, since the other two must stay in it. So first choose
        # between a capture and a quiet move, and then find such a move by rejection sampling.
        closing_points = get_closing_points(rules, own) & empty if victims else 0
        quiet_count = 3 * popcount(empty) - popcount(closing_points)
        targets = empty
        if random_below(rng, quiet_count + popcount(closing_points) * popcount(victims)) >= quiet_count:
            targets = closing_points
            removed_point = _sample_point(victims, rng)
        while True:
            origin = _select_point(own, random_below(rng, 3))
            target = _sample_point(targets, rng)
            closes_mill = (closing_points & get_closing_points(rules, own ^ 1 << origin)) >> target & 1
            if closes_mill == (removed_point != NO_POINT):
                break
    else:
        slides = get_legal_slides(rules, own, empty)
        if not slides:
            return False
        closing_slides = slides & get_closing_slides(rules, own) if victims else 0
        quiet_count = popcount(slides ^ closing_slides)
        rank = random_below(rng, quiet_count + popcount(closing_slides) * popcount(victims))
        if rank < quiet_count:
            slide = _select_slide(slides ^ closing_slides, rank)
        else:
            slide = _select_slide(closing_slides, random_below(rng, popcount(closing_slides)))
            removed_point = _sample_point(victims, rng)
        origin = rules.slide_moves[slide] & 31
        target = rules.slide_moves[slide] >> 5

    own = (own ^ 1 << origin ^ 1 << target) & ALL_POINTS
    opponent &= ~(1 << removed_point)
    if is_black:
        state.pieces[0] = opponent
        state.pieces[1] = own
        state.hand[1] = hand_count
    else:
        state.pieces[0] = own
        state.pieces[1] = opponent
        state.hand[0] = hand_count
    state.turn = not is_black
    return True
