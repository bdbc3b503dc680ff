"""What the search needs of Merrils beyond its evaluation: captures, immediate wins and move ordering."""

from common.bits cimport popcount, u32
from mills.evaluation cimport EvaluationTables, get_neighbours, get_open_twos
from mills.rules cimport (
    ALL_POINTS, CAPTURES, NO_POINT, QUIET_MOVES, Move, Rules, State, can_fly, count_material, generate_moves_by_type,
    get_closing_points, get_closing_slides, get_legal_slides, get_mill_counts, get_mill_points, get_removable,
    get_removed_point, get_target,
)

cdef enum:
    HISTORY_SIZE = 2048
    CONTINUATION_SIZE = 128
    PIECE_VALUE = 300
    DEFENCE_BONUS = 8000  # for a move that blocks or breaks one of the opponent's open twos

ctypedef u32 Threats  # the points of the opponent's open twos


cdef inline bint can_close_mill(const Rules* rules, const State* state, int side) noexcept nogil:
    cdef u32 own = state.pieces[side]
    cdef u32 empty = ALL_POINTS & ~(own | state.pieces[side ^ 1])
    if state.hand[side] or can_fly(rules, popcount(own), 0):
        return get_closing_points(rules, own) & empty != 0
    return get_closing_slides(rules, own) & get_legal_slides(rules, own, empty) != 0


cdef inline bint has_winning_capture(
    const EvaluationTables* _tables, const Rules* rules, const State* state, int side
) noexcept nogil:
    return (
        count_material(state, side ^ 1) == rules.min_pieces
        and can_close_mill(rules, state, side)
        and get_removable(rules, state.pieces[side ^ 1]) != 0
    )


cdef inline bint may_have_other_win(
    const EvaluationTables* tables, const Rules* rules, const State* state
) noexcept nogil:
    """Test for a blockade, which needs the opponent's last free point filled or its last mobile piece removed."""
    cdef int opponent = state.turn ^ 1
    cdef u32 empty = ALL_POINTS & ~(state.pieces[0] | state.pieces[1])
    if count_material(state, opponent) < rules.min_pieces:
        return True
    return not state.hand[opponent] and (
        popcount(get_neighbours(tables, state.pieces[opponent]) & empty) <= 1
        or can_close_mill(rules, state, state.turn)
    )


cdef inline bint is_capture(const State* _state, Move move) noexcept nogil:
    return get_removed_point(move) != NO_POINT


cdef inline int generate_captures(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    return generate_moves_by_type(rules, state, CAPTURES, moves) if can_close_mill(rules, state, state.turn) else 0


cdef inline int generate_quiet_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    return generate_moves_by_type(rules, state, QUIET_MOVES, moves)


cdef inline Threats compute_threats(
    const EvaluationTables* _tables, const Rules* rules, const State* state
) noexcept nogil:
    cdef u32 own_counts = get_mill_counts(rules, state.pieces[state.turn])
    cdef u32 opponent_counts = get_mill_counts(rules, state.pieces[state.turn ^ 1])
    return get_mill_points(rules, get_open_twos(opponent_counts, own_counts))


cdef inline int score_quiet_move(Move move, const Threats* threats) noexcept nogil:
    return DEFENCE_BONUS * (threats[0] >> get_target(move) & 1)


cdef inline int score_capture(
    const EvaluationTables* _tables, const State* _state, Move move, const Threats* threats
) noexcept nogil:
    return DEFENCE_BONUS * (threats[0] >> get_removed_point(move) & 1)


cdef inline bint see_at_least(
    const EvaluationTables* _tables, const Rules* _rules, const State* state, Move move, int threshold
) noexcept nogil:
    """Count only the removed piece, since this game has no recaptures."""
    return PIECE_VALUE * is_capture(state, move) >= threshold


cdef inline int get_history_index(const State* state, Move move) noexcept nogil:
    """Index a capture by its target and the removed point, and a quiet move by its origin and target."""
    return 1024 + (move >> 5) if is_capture(state, move) else move & 1023


cdef inline int get_continuation_index(const State* state, Move move) noexcept nogil:
    return get_target(move) | state.turn << 5 | is_capture(state, move) << 6


cdef inline bint make_null_move(const State* _state, State* _child) noexcept nogil:
    """Return False, because zugzwang is common."""
    return False
