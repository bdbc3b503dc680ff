"""The static evaluation of Ad Elta Stelpur, for templates/expectimax.pxi.

Each pair of counter counts has RING_POINTS weights: a bias, then one for each distance from a counter of the mover
forward to a counter of the opponent.
"""

from ad_elta_stelpur.index cimport Layout
from ad_elta_stelpur.rules cimport RING_POINTS
from common.bits cimport bit, popcount, u32, u64
from common.race cimport apply_sigmoid, i64


cdef inline size_t count_weights(const Layout* layout) noexcept nogil:
    return layout.piece_count * layout.piece_count * RING_POINTS


cdef inline int evaluate_position(const Layout* layout, u32 mover, u32 opponent, const int* weights) noexcept nogil:
    weights += ((popcount(mover) - 1) * layout.piece_count + popcount(opponent) - 1) * RING_POINTS
    cdef i64 lead = weights[0]
    cdef u64 doubled_opponent = opponent | <u64>opponent << RING_POINTS
    cdef size_t distance
    for distance in range(1, RING_POINTS):
        lead += <i64>weights[distance] * popcount(mover & doubled_opponent >> distance)
    return apply_sigmoid(<int>lead, bit(32))
