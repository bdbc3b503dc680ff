"""The types and functions that all race games share. A set of points is a bitboard with bit 0 for point 1."""

from libc.math cimport sqrt

from common.binomial cimport binomial
from common.bits cimport bit, lsb, u32, u64

ctypedef long long i64

cdef enum:
    MAX_PIECES = 6  # of one side
    MAX_POINTS = 30
    MAX_DISTANCE = 6  # of one step
    MAX_TEXT_LENGTH = 48
    CAPTURE_FLAG = 128
    WIN_VALUE = 1 << 24  # evaluations are integers, so that they are equal on every machine

ctypedef struct State:
    u32 sides[2]  # white's points and red's
    u32 turn

ctypedef struct Move:  # a sequence of steps, with both sides' points after it
    u32 mover
    u32 opponent
    u64 path  # two bytes a step, the last step lowest: the source (0 to enter), then the target | CAPTURE_FLAG

ctypedef struct Location:
    i64 key
    i64 cell


cdef inline Move append_step(Move move, size_t source, size_t target) noexcept nogil:
    """Return `move` with one more step. `source` and `target` count from 1, and 0 is off the board."""
    move.mover ^= (bit(source) | bit(target)) >> 1
    move.path = move.path << 16 | source << 8 | target
    return move


cdef inline u32 rank_subset(u32 points) noexcept nogil:
    """Return the colexicographic rank of `points`: the number of lesser integers with the same popcount."""
    cdef u32 rank = 0
    cdef size_t count = 1
    while points:
        rank += binomial(lsb(points), count)
        points &= points - 1
        count += 1
    return rank


cdef inline u32 unrank_subset(u32 rank, size_t count) noexcept nogil:
    """Return the set of `count` points that has this colexicographic rank."""
    cdef u32 points = 0
    cdef size_t point = MAX_POINTS
    while count:
        point -= 1
        if binomial(point, count) <= rank:
            rank -= binomial(point, count)
            points |= bit(point)
            count -= 1
    return points


cdef inline int apply_sigmoid(i64 lead, i64 variance) noexcept nogil:
    """Map `lead` into the open interval (-WIN_VALUE, WIN_VALUE), as lead / sqrt(lead**2 + variance)."""
    return <int>((WIN_VALUE - 1) * (lead / sqrt(<double>(lead * lead + variance))))
