"""The rules of Ad Elta Stelpur, for templates/race_engine.pxi. Points count from 0, except in a move's path."""

from common.bits cimport bit, lsb, u32, u64
from common.race cimport CAPTURE_FLAG, Move, State, append_step

cdef enum:
    RING_POINTS = 24

ctypedef struct Rules:
    size_t point_count
    size_t piece_count


cdef inline int init_rules(Rules* rules, dict description) except -1:
    rules.point_count = RING_POINTS
    rules.piece_count = description["piece_count"]
    return 0


cdef inline u32 rotate_ring(u32 points, size_t first_point, size_t ring_size) noexcept nogil:
    """Rotate a set of points on a ring of `ring_size`, so that `first_point` becomes point 0."""
    return (points >> first_point | <u64>points << (ring_size - first_point)) & (bit(ring_size) - 1)


cdef inline size_t find_target(
    u32 mover, u32 opponent, size_t source, size_t distance, size_t ring_size
) noexcept nogil:
    """Return the point on which a step ends. If that holds a counter of `mover`, it is the next empty point."""
    cdef size_t target = (source + distance) % ring_size
    if mover >> target & 1:
        target = (target + lsb(~rotate_ring(mover | opponent, target, ring_size))) % ring_size
    return target


cdef inline size_t generate_steps(const Rules* rules, Move prefix, size_t distance, Move* moves) noexcept nogil:
    cdef size_t move_count = 0
    cdef u32 sources = prefix.mover
    cdef size_t source
    cdef size_t target
    while sources:
        source = lsb(sources)
        target = find_target(prefix.mover, prefix.opponent, source, distance, RING_POINTS)
        moves[move_count] = append_step(prefix, source + 1, target + 1)
        moves[move_count].opponent &= ~bit(target)
        moves[move_count].path |= CAPTURE_FLAG * (prefix.opponent >> target & 1)
        sources &= sources - 1
        move_count += 1
    return move_count


cdef inline bint has_won(const Rules* rules, u32 side, u32 opponent) noexcept nogil:
    return not opponent


cdef inline bint has_collision(u32 white, u32 red) noexcept nogil:
    return white & red != 0


cdef inline size_t write_pieces(const State* state, char* text) noexcept nogil:
    cdef size_t point
    for point in range(RING_POINTS):
        text[point] = c"w" if state.sides[0] >> point & 1 else c"r" if state.sides[1] >> point & 1 else c"."
    return RING_POINTS
