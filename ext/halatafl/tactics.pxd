"""What the search needs of Halatafl beyond its evaluation: captures, immediate wins and move ordering."""

from common.bits cimport bit, lsb, msb, popcount, u64
from halatafl.evaluation cimport EvaluationTables
from halatafl.rules cimport FOX, GEESE, JUMP_BIT, Move, Rules, State, generate_moves, get_jump_directions, is_jump

cdef enum:
    HISTORY_SIZE = 4096
    CONTINUATION_SIZE = 128
    GOOSE_VALUE = 300
    BLOCK_BONUS = 8000  # for a step that blocks a jump
    JUMP_BONUS = 3000  # for each goose captured

ctypedef u64 Threats  # with the geese to move, the points on which the fox threatens to land


cdef inline bint has_winning_capture(
    const EvaluationTables* _tables, const Rules* rules, const State* state, int side
) noexcept nogil:
    return (
        side == FOX
        and popcount(state.geese) == rules.min_geese
        and get_jump_directions(rules, state.geese, state.fox) != 0
    )


cdef inline bint may_have_other_win(
    const EvaluationTables* _tables, const Rules* rules, const State* state
) noexcept nogil:
    """Test whether the geese could hem the fox in, or the fox could win by a multiple jump or by stalling them."""
    if state.turn == GEESE:
        return popcount(rules.neighbours[state.fox] & ~state.geese) <= 1
    return rules.multi_jump or not rules.geese_pass or popcount(state.geese) < rules.min_geese


cdef inline bint is_capture(const State* _state, Move move) noexcept nogil:
    return is_jump(move)


cdef inline int _generate_fox_moves(const Rules* rules, const State* state, bint jumps, Move* moves) noexcept nogil:
    """Write only the jumps, or only the steps."""
    cdef int kept_count = 0
    cdef int index
    for index in range(generate_moves(rules, state, moves)):
        moves[kept_count] = moves[index]
        kept_count += is_jump(moves[index]) == jumps
    return kept_count


cdef inline int generate_captures(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    if state.turn == FOX and get_jump_directions(rules, state.geese, state.fox):
        return _generate_fox_moves(rules, state, True, moves)
    return 0


cdef inline int generate_quiet_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    return _generate_fox_moves(rules, state, False, moves) if state.turn == FOX else generate_moves(rules, state, moves)


cdef inline Threats compute_threats(
    const EvaluationTables* _tables, const Rules* rules, const State* state
) noexcept nogil:
    cdef unsigned directions = get_jump_directions(rules, state.geese, state.fox) if state.turn == GEESE else 0
    cdef u64 landings = 0
    while directions:
        landings |= bit(rules.landing[state.fox][lsb(directions)])
        directions &= directions - 1
    return landings


cdef inline int _count_captured_geese(Move move) noexcept nogil:
    return (msb(move ^ bit(JUMP_BIT)) - 6) // 3 if is_jump(move) else 0


cdef inline int score_quiet_move(Move move, const Threats* threats) noexcept nogil:
    return BLOCK_BONUS * <int>(threats[0] >> (move >> 6 & 63) & 1)


cdef inline int score_capture(
    const EvaluationTables* _tables, const State* _state, Move move, const Threats* _threats
) noexcept nogil:
    return JUMP_BONUS * _count_captured_geese(move)


cdef inline bint see_at_least(
    const EvaluationTables* _tables, const Rules* _rules, const State* _state, Move move, int threshold
) noexcept nogil:
    """Count only the captured geese, since the geese cannot recapture."""
    return GOOSE_VALUE * _count_captured_geese(move) >= threshold


cdef inline int get_history_index(const State* _state, Move move) noexcept nogil:
    return move & (HISTORY_SIZE - 1)


cdef inline int get_continuation_index(const State* state, Move move) noexcept nogil:
    return move >> 6 & 63 | state.turn << 6


cdef inline bint make_null_move(const State* _state, State* _child) noexcept nogil:
    """Return False, because zugzwang is common."""
    return False
