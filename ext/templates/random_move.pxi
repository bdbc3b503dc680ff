# The default make_random_move, for a board game that has no faster one. README.md has the contract.

from common.bits cimport u64
from common.rng cimport random_below


cdef inline bint make_random_move(const Rules* rules, State* state, u64* rng, Move* moves) noexcept nogil:
    cdef int move_count = generate_moves(rules, state, moves)
    if not move_count:
        return False
    cdef State parent = state[0]
    make_move(rules, &parent, moves[random_below(rng, move_count)], state)
    return True
