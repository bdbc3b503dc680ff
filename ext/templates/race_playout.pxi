# Adapts a race game to monte_carlo.pxi. README.md has the contract.

from common.bits cimport u16, u64
from common.race cimport Move, State
from common.rng cimport random_below

cdef enum:
    HAS_DICE = 1

ctypedef struct MoveList:
    Move moves[MAX_MOVES]
    u16 move_hash[1 << MOVE_HASH_BITS]


cdef const State* read_start_states(Engine engine, states, size_t start, size_t stop) except NULL:
    if not engine.outcome_count:
        raise ValueError("set_dice_outcomes must be called before a playout or a search")
    return read_valid_states(engine, states, start, stop)


cdef inline size_t count_throws(Engine engine) noexcept nogil:
    return engine.throw_count


cdef inline size_t sample_throw(Engine engine, u64* rng) noexcept nogil:
    return engine.outcome_throws[random_below(rng, engine.outcome_count)]


cdef size_t list_moves(Engine engine, const State* state, size_t throw, MoveList* move_list) noexcept nogil:
    """List exactly one move for each position that the throw can lead to."""
    cdef Move* moves = move_list.moves
    cdef size_t move_count = generate_moves(engine, state, throw, moves, move_list.move_hash)
    cdef size_t kept_count = 0
    cdef size_t index
    cdef size_t kept
    cdef bint is_duplicate
    if engine.throws[throw].step_count < 2:
        return move_count
    for index in range(move_count):
        is_duplicate = False
        for kept in range(kept_count):
            is_duplicate |= (moves[kept].mover == moves[index].mover) & (moves[kept].opponent == moves[index].opponent)
        moves[kept_count] = moves[index]
        kept_count += not is_duplicate
    return kept_count


cdef inline void play_listed_move(
    Engine engine, State* state, size_t throw, const MoveList* move_list, size_t index
) noexcept nogil:
    state[0] = make_move(engine, state, throw, &move_list.moves[index])


cdef inline bint play_random_ply(Engine engine, State* state, u64* rng, MoveList* move_list) noexcept nogil:
    cdef size_t throw = sample_throw(engine, rng)
    cdef size_t move_count = list_moves(engine, state, throw, move_list)
    if move_count:
        play_listed_move(engine, state, throw, move_list, random_below(rng, move_count))
    return move_count != 0


cdef inline int get_result(Engine engine, const State* state) noexcept nogil:
    if has_won(&engine.rules, state.sides[0], state.sides[1]):
        return 1
    return -1 if has_won(&engine.rules, state.sides[1], state.sides[0]) else ONGOING
