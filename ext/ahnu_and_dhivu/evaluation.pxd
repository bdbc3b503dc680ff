"""The static evaluation of Ahnu and Dhivu, for templates/expectimax.pxi.

Each hand has two weights: the expected number of turns that it needs, and its share of the variance. The last weight is
the advantage of being the side to move, in turns.
"""

from ahnu_and_dhivu.index cimport Layout, get_hand_index
from common.bits cimport u32
from common.race cimport apply_sigmoid, i64


cdef inline size_t count_weights(const Layout* layout) noexcept nogil:
    return 2 * layout.hand_count + 1


cdef inline int evaluate_position(const Layout* layout, u32 mover, u32 opponent, const int* weights) noexcept nogil:
    cdef const int* mover_weights = weights + 2 * get_hand_index(layout, mover)
    cdef const int* opponent_weights = weights + 2 * get_hand_index(layout, opponent)
    cdef int lead = <i64>opponent_weights[0] - mover_weights[0] + weights[2 * layout.hand_count]
    return apply_sigmoid(lead, 1 + ((<i64><u32>mover_weights[1] + <u32>opponent_weights[1]) << 16))
