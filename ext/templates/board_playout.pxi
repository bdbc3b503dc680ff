# Adapts a board game to monte_carlo.pxi, as a game with a single possible throw. README.md has the contract.

from common.bits cimport u64
from common.cells cimport LOST

cdef enum:
    HAS_DICE = 0

ctypedef struct MoveList:
    Move moves[MAX_MOVES]


cdef const State* read_start_states(Engine engine, states, size_t start, size_t stop) except NULL:
    return read_valid_states(&engine.rules, states, start, stop)


cdef inline size_t count_throws(Engine _engine) noexcept nogil:
    return 1


cdef inline size_t sample_throw(Engine _engine, u64* _rng) noexcept nogil:
    return 0


cdef size_t list_moves(Engine engine, const State* state, size_t _throw, MoveList* move_list) noexcept nogil:
    return generate_moves(&engine.rules, state, move_list.moves)


cdef inline void play_listed_move(
    Engine engine, State* state, size_t _throw, const MoveList* move_list, size_t index
) noexcept nogil:
    cdef State parent = state[0]
    make_move(&engine.rules, &parent, move_list.moves[index], state)


cdef inline bint play_random_ply(Engine engine, State* state, u64* rng, MoveList* move_list) noexcept nogil:
    return make_random_move(&engine.rules, state, rng, move_list.moves)


cdef int get_result(Engine engine, const State* state) noexcept nogil:
    cdef int termination = get_termination(&engine.rules, state)
    if not termination:
        return ONGOING
    if get_termination_code(termination) != LOST:
        return 0
    return 1 if state.turn else -1
