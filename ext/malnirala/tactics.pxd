"""What the search needs of Malnirala beyond its evaluation: captures, static exchange evaluation and move ordering."""

from common.bitboard128 cimport has_single_bit, lsb128, test_bit128, u128
from malnirala.evaluation_tables cimport EvaluationTables
from malnirala.rules cimport (
    BISHOP, FILE_COUNT, KING, PAWN, ROOK, SQUARE_COUNT, WHITE, Move, Rules, State, generate_moves_onto, get_origin,
    get_piece_type, get_promotion, get_target,
)

cdef enum:
    HISTORY_SIZE = 1 << 14
    CONTINUATION_SIZE = 2 * SQUARE_COUNT
    LAST_KING_VALUE = 5000
    PAWN_THREAT_BONUS = 12000  # for leaving a square that a pawn attacks, and negated for entering one

ctypedef u128 Threats  # the squares that the opponent's pawns attack


cdef inline int _find_least_valuable_attacker(
    const EvaluationTables* tables, const Rules* rules, const State* state, int side, int target, u128 occupied
) noexcept nogil:
    """Return the square of the cheapest piece of `side` in `occupied` that attacks `target`, or -1."""
    cdef u128 own = state.by_side[side] & occupied
    cdef u128 attackers = own & state.by_type[PAWN] & tables.pawn_origins[side][target]
    cdef int piece_type
    cdef int origin
    if attackers:
        return lsb128(attackers)
    for piece_type in range(BISHOP, KING, -1):
        attackers = own & state.by_type[piece_type] & tables.slider_origins[piece_type - ROOK][target]
        while attackers:
            origin = lsb128(attackers)
            if not tables.between[target][origin] & occupied:
                return origin
            attackers &= attackers - 1
    attackers = own & state.by_type[KING] & rules.king_attacks[target]
    return lsb128(attackers) if attackers else -1


cdef inline bint has_winning_capture(
    const EvaluationTables* tables, const Rules* rules, const State* state, int side
) noexcept nogil:
    cdef u128 kings = state.by_side[side ^ 1] & state.by_type[KING]
    return has_single_bit(kings) and _find_least_valuable_attacker(
        tables, rules, state, side, lsb128(kings), state.by_side[0] | state.by_side[1]
    ) >= 0


cdef inline bint may_have_other_win(
    const EvaluationTables* _tables, const Rules* _rules, const State* state
) noexcept nogil:
    return state.by_side[state.turn ^ 1] & state.by_type[KING] == 0


cdef inline bint is_capture(const State* state, Move move) noexcept nogil:
    """Count promotions as captures, but not captures en passant."""
    return test_bit128(&state.by_side[state.turn ^ 1], get_target(move)) | (get_promotion(move) != 0)


cdef inline int generate_captures(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    cdef u128 opponent = state.by_side[state.turn ^ 1]
    return generate_moves_onto(rules, state, opponent, opponent | rules.last_rank[state.turn], moves)


cdef inline int generate_quiet_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    cdef u128 empty = ~(state.by_side[0] | state.by_side[1])
    return generate_moves_onto(rules, state, empty, empty & ~rules.last_rank[state.turn], moves)


cdef inline u128 shift_sideways(const Rules* rules, u128 squares) noexcept nogil:
    """Return the squares one file to the left or right of any of `squares`."""
    return ((squares & rules.not_edge_file[0]) >> 1) | ((squares & rules.not_edge_file[1]) << 1)


cdef inline u128 get_pawn_attacks(const Rules* rules, const State* state, int side) noexcept nogil:
    cdef u128 pawns = state.by_side[side] & state.by_type[PAWN]
    cdef u128 in_cross = pawns & rules.cross
    cdef u128 sideways = shift_sideways(rules, pawns)
    cdef u128 attacks = sideways << FILE_COUNT if side == WHITE else sideways >> FILE_COUNT
    while in_cross:
        attacks |= rules.king_attacks[lsb128(in_cross)]
        in_cross &= in_cross - 1
    return attacks


cdef inline Threats compute_threats(
    const EvaluationTables* _tables, const Rules* rules, const State* state
) noexcept nogil:
    return get_pawn_attacks(rules, state, state.turn ^ 1)


cdef inline int get_material_gain(const EvaluationTables* tables, const State* state, Move move) noexcept nogil:
    """Return the value of the captured piece, plus what a promotion gains."""
    cdef int target = get_target(move)
    cdef int promotion = get_promotion(move)
    cdef bint is_occupied = test_bit128(&state.by_side[state.turn ^ 1], target)
    cdef int gain = tables.piece_values[get_piece_type(state, target)] * is_occupied
    return gain + tables.piece_values[promotion] - tables.piece_values[PAWN] if promotion else gain


cdef inline int score_quiet_move(Move move, const Threats* threats) noexcept nogil:
    return PAWN_THREAT_BONUS * (test_bit128(threats, get_origin(move)) - test_bit128(threats, get_target(move)))


cdef inline int score_capture(
    const EvaluationTables* tables, const State* state, Move move, const Threats* _threats
) noexcept nogil:
    """Order by most valuable victim, then least valuable attacker (MVV-LVA)."""
    cdef int attacker_value = tables.piece_values[get_piece_type(state, get_origin(move))]
    return 64 * get_material_gain(tables, state, move) - 4 * attacker_value


cdef inline bint see_at_least(
    const EvaluationTables* tables, const Rules* rules, const State* state, Move move, int threshold
) noexcept nogil:
    """Compare the SEE of `move` with `threshold`. For most moves, the captured and the moving piece decide that."""
    cdef int gain = get_material_gain(tables, state, move)
    cdef int piece_type = get_promotion(move) or get_piece_type(state, get_origin(move))
    if gain < threshold or (piece_type != KING and gain - tables.piece_values[piece_type] >= threshold):
        return gain >= threshold
    return _compute_see(tables, rules, state, move) >= threshold


cdef inline int _compute_see(
    const EvaluationTables* tables, const Rules* rules, const State* state, Move move
) noexcept nogil:
    """Return the static exchange evaluation, by the swap algorithm.

    Both sides capture on the target square with their least valuable attacker, and either may stop at any point.
    """
    cdef int gains[SQUARE_COUNT]
    cdef int depth = 0
    cdef int origin = get_origin(move)
    cdef int target = get_target(move)
    cdef int side = state.turn  # this and the next describe the piece on the target square
    cdef int piece_type = get_promotion(move) or get_piece_type(state, origin)
    cdef u128 occupied = state.by_side[0] | state.by_side[1]
    gains[0] = get_material_gain(tables, state, move)
    while True:
        occupied &= ~rules.square_masks[origin]
        origin = _find_least_valuable_attacker(tables, rules, state, side ^ 1, target, occupied)
        if origin < 0:
            break
        depth += 1
        if piece_type == KING and has_single_bit(state.by_side[side] & state.by_type[KING]):
            gains[depth] = LAST_KING_VALUE
            break
        gains[depth] = tables.piece_values[piece_type] - gains[depth - 1]
        piece_type = get_piece_type(state, origin)
        side ^= 1
    while depth:
        gains[depth - 1] = min(gains[depth - 1], -gains[depth])
        depth -= 1
    return gains[0]


cdef inline int get_history_index(const State* _state, Move move) noexcept nogil:
    return move & (HISTORY_SIZE - 1)


cdef inline int get_continuation_index(const State* state, Move move) noexcept nogil:
    return state.turn * SQUARE_COUNT + get_target(move)


cdef inline bint make_null_move(const State* state, State* child) noexcept nogil:
    """Allow a null move only with two or more rooks and bishops. With fewer, zugzwang is common."""
    cdef u128 sliders = state.by_side[state.turn] & (state.by_type[ROOK] | state.by_type[BISHOP])
    child[0] = state[0]
    child.turn ^= 1
    child.en_passant = 0
    return sliders & (sliders - 1) != 0
