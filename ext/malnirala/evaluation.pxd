"""The evaluation features of Malnirala. Their order is that of the fitted weights.

Each is the value for the side to move less that for the opponent. A side's *king zone* is the squares that its kings
attack. A king's *region* is the squares that it could reach, over unattacked squares, if nothing else moved.
"""

from common.bitboard128 cimport has_single_bit, lsb128, pop_lsb128, popcount128, u128
from common.features cimport WEIGHT_SCALE, Features, add_feature
from malnirala.evaluation_tables cimport EvaluationTables
from malnirala.rules cimport (
    BISHOP, BLACK, FILE_COUNT, KING, PAWN, ROOK, TYPE_COUNT, WHITE, Move, Rules, State, all_squares, get_attacks,
    get_origin, get_pawn_push, get_piece_type, get_target,
)
from malnirala.tactics cimport get_material_gain, get_pawn_attacks, is_capture, shift_sideways

cdef enum:
    HALF_FILE_COUNT = FILE_COUNT // 2

cdef enum:  # offsets within a group of king safety features
    ZONE_ROOK_ATTACKS
    ZONE_BISHOP_ATTACKS
    ZONE_ATTACKS_SQUARED
    ZONE_DEFENDERS
    FLIGHT_SQUARES
    NO_FLIGHT_SQUARE
    PAWN_SHIELD
    KING_SAFETY_FEATURE_COUNT

cdef enum:
    F_MATERIAL = 0  # by piece type, as are the next three
    F_IN_CROSS = F_MATERIAL + TYPE_COUNT
    F_PIECE_RANK = F_IN_CROSS + TYPE_COUNT  # and by relative rank
    F_PIECE_FILE = F_PIECE_RANK + TYPE_COUNT * FILE_COUNT  # and by distance from the edge
    F_PASSED_PAWN = F_PIECE_FILE + TYPE_COUNT * HALF_FILE_COUNT  # by relative rank
    F_KING_SAFETY = F_PASSED_PAWN + FILE_COUNT  # a group for two kings, and then one for a last king
    F_MOBILITY = F_KING_SAFETY + 2 * KING_SAFETY_FEATURE_COUNT  # of a rook and a bishop, as is the next
    F_LOW_MOBILITY = F_MOBILITY + 2
    F_FREE_PASSED_PAWN = F_LOW_MOBILITY + 2  # its stop square is empty and not attacked
    F_DOUBLED_PAWNS
    F_ISOLATED_PAWNS
    F_SUPPORTED_PAWNS
    F_PHALANX_PAWNS
    F_ROOK_ON_OPEN_FILE
    F_ROOK_ON_HALF_OPEN_FILE
    F_BISHOP_PAIR
    F_NO_PAWNS
    F_LONE_BISHOP
    F_KING_CENTRE_DISTANCE  # this and the next count only for the weaker side of an endgame
    F_KING_DISTANCE
    F_PASSER_OWN_KING_DISTANCE
    F_PASSER_ENEMY_KING_DISTANCE
    F_TEMPO
    F_KING_REGION  # this and the next two count only for the bare king in MOP_UP_PHASE
    F_CAPPED_KING_REGION
    F_BARE_KING
    FEATURE_COUNT

cdef enum:
    MOP_UP_PHASE = 21  # any other phase is the number of rooks and bishops
    PHASE_COUNT = MOP_UP_PHASE + 1
    HAS_LAZY_EVAL = 1

ctypedef struct SideInfo:
    u128 attacks_by_type[TYPE_COUNT]
    u128 attacks
    u128 pawn_front_spans
    u128 pawn_files


cdef inline bint _is_mop_up(const State* state) noexcept nogil:
    """Return whether a bare king faces more than a king and pawns."""
    return (has_single_bit(state.by_side[0]) or has_single_bit(state.by_side[1])) and (
        popcount128((state.by_side[0] | state.by_side[1]) ^ state.by_type[PAWN]) > 2
    )


cdef inline int get_phase(const State* state) noexcept nogil:
    if _is_mop_up(state):
        return MOP_UP_PHASE
    return min(popcount128(state.by_type[ROOK] | state.by_type[BISHOP]), MOP_UP_PHASE - 1)


cdef inline int _measure_king_region(const Rules* rules, u128 king, u128 attacked) noexcept nogil:
    cdef u128 region = 0
    cdef u128 grown = king
    while grown != region:
        region = grown
        grown |= shift_sideways(rules, region)
        grown = region | (grown | grown << FILE_COUNT | grown >> FILE_COUNT) & all_squares() & ~attacked
    return popcount128(region)


cdef inline u128 _fill_forward(u128 squares, int side) noexcept nogil:
    """Return `squares` and all squares in front of them (a Kogge-Stone fill)."""
    cdef int power
    for power in range(4):
        squares |= squares << (FILE_COUNT << power) if side == WHITE else squares >> (FILE_COUNT << power)
    return squares & all_squares()


cdef inline int _get_distance(const EvaluationTables* tables, int square, int other_square) noexcept nogil:
    """Return the Chebyshev distance, which is the number of king moves."""
    cdef int rank_delta = tables.relative_ranks[WHITE][square] - tables.relative_ranks[WHITE][other_square]
    cdef int file_delta = square - other_square - FILE_COUNT * rank_delta
    return max(rank_delta, -rank_delta, file_delta, -file_delta)


cdef inline size_t _get_rank_feature(
    const EvaluationTables* tables, int side, int piece_type, size_t square
) noexcept nogil:
    return F_PIECE_RANK + piece_type * FILE_COUNT + tables.relative_ranks[side][square]


cdef inline size_t _get_file_feature(const EvaluationTables* tables, int piece_type, size_t square) noexcept nogil:
    return F_PIECE_FILE + piece_type * HALF_FILE_COUNT + tables.edge_distances[square]


cdef inline void _init_side_info(const Rules* rules, const State* state, int side, SideInfo* own) noexcept nogil:
    """Fill in what follows from the pawns. _count_piece_features adds the attacks of the other pieces."""
    cdef u128 pawns = state.by_side[side] & state.by_type[PAWN]
    own.attacks = get_pawn_attacks(rules, state, side)
    own.attacks_by_type[PAWN] = own.attacks
    own.pawn_front_spans = _fill_forward(pawns << FILE_COUNT if side == WHITE else pawns >> FILE_COUNT, side)
    own.pawn_files = own.pawn_front_spans | _fill_forward(pawns, side ^ 1)


cdef inline void _count_piece_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, int side, int piece_type,
    u128 mobility_area, SideInfo* own, int sign, Features* features,
) noexcept nogil:
    cdef u128 pieces = state.by_side[side] & state.by_type[piece_type]
    cdef u128 all_attacks = 0
    cdef u128 attacks
    cdef int square
    cdef int mobility
    add_feature(features, F_MATERIAL + piece_type, sign * popcount128(pieces))
    add_feature(features, F_IN_CROSS + piece_type, sign * popcount128(pieces & rules.cross))
    while pieces:
        square = pop_lsb128(&pieces)
        add_feature(features, _get_rank_feature(tables, side, piece_type, square), sign)
        add_feature(features, _get_file_feature(tables, piece_type, square), sign)
        if piece_type == PAWN:
            continue
        attacks = get_attacks(rules, side, piece_type, square, state.by_side[0] | state.by_side[1])
        all_attacks |= attacks
        if piece_type != KING:
            mobility = popcount128(attacks & mobility_area)
            add_feature(features, F_MOBILITY + piece_type - ROOK, sign * mobility)
            add_feature(features, F_LOW_MOBILITY + piece_type - ROOK, sign * max(4 - mobility, 0))
    if piece_type != PAWN:
        own.attacks_by_type[piece_type] = all_attacks
        own.attacks |= all_attacks


cdef inline void _count_pawn_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, int side, const SideInfo* own,
    const SideInfo* opponent, int sign, Features* features,
) noexcept nogil:
    cdef u128 pawns = state.by_side[side] & state.by_type[PAWN]
    cdef u128 rooks = state.by_side[side] & state.by_type[ROOK]
    cdef u128 kings = state.by_side[side] & state.by_type[KING]
    cdef u128 enemy_kings = state.by_type[KING] ^ kings
    cdef u128 passed_pawns = pawns & ~(opponent.pawn_front_spans | shift_sideways(rules, opponent.pawn_front_spans))
    cdef int square
    cdef int stop_square
    cdef int rank
    cdef int scale
    add_feature(features, F_NO_PAWNS, sign * (pawns == 0))
    add_feature(features, F_DOUBLED_PAWNS, sign * popcount128(pawns & own.pawn_front_spans))
    add_feature(features, F_ISOLATED_PAWNS, sign * popcount128(pawns & ~shift_sideways(rules, own.pawn_files)))
    add_feature(features, F_SUPPORTED_PAWNS, sign * popcount128(pawns & own.attacks_by_type[PAWN]))
    add_feature(features, F_PHALANX_PAWNS, sign * popcount128(pawns & shift_sideways(rules, pawns)))
    add_feature(features, F_ROOK_ON_OPEN_FILE, sign * popcount128(rooks & ~(own.pawn_files | opponent.pawn_files)))
    add_feature(features, F_ROOK_ON_HALF_OPEN_FILE, sign * popcount128(rooks & ~own.pawn_files))
    while passed_pawns:
        square = pop_lsb128(&passed_pawns)
        rank = tables.relative_ranks[side][square]
        add_feature(features, F_PASSED_PAWN + rank, sign)
        if rank > 3 and kings and enemy_kings:
            stop_square = square + get_pawn_push(side)
            scale = sign * (rank - 3)
            add_feature(features, F_PASSER_OWN_KING_DISTANCE, scale * _get_distance(tables, stop_square, lsb128(kings)))
            add_feature(
                features, F_PASSER_ENEMY_KING_DISTANCE, scale * _get_distance(tables, stop_square, lsb128(enemy_kings))
            )
            if not (state.by_side[0] | state.by_side[1] | opponent.attacks) & rules.square_masks[stop_square]:
                add_feature(features, F_FREE_PASSED_PAWN, scale * (rank - 3))


cdef inline void _count_king_and_endgame_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, int side, const SideInfo* own,
    const SideInfo* opponent, int sign, Features* features,
) noexcept nogil:
    cdef u128 pieces = state.by_side[side]
    cdef u128 kings = pieces & state.by_type[KING]
    cdef u128 bishops = pieces & state.by_type[BISHOP]
    cdef u128 enemy_kings = state.by_type[KING] ^ kings
    cdef u128 sliders = state.by_type[ROOK] | state.by_type[BISHOP]
    cdef bint has_one_king = has_single_bit(kings)

    cdef size_t offset = F_KING_SAFETY + KING_SAFETY_FEATURE_COUNT * has_one_king
    cdef u128 zone = own.attacks_by_type[KING]
    cdef int attacked_count = popcount128(zone & opponent.attacks)
    cdef int flight_count = popcount128(zone & ~(pieces | opponent.attacks))
    add_feature(features, offset + ZONE_ROOK_ATTACKS, sign * popcount128(zone & opponent.attacks_by_type[ROOK]))
    add_feature(features, offset + ZONE_BISHOP_ATTACKS, sign * popcount128(zone & opponent.attacks_by_type[BISHOP]))
    add_feature(features, offset + ZONE_ATTACKS_SQUARED, sign * attacked_count * attacked_count)
    add_feature(features, offset + ZONE_DEFENDERS, sign * popcount128(zone & pieces & sliders))
    add_feature(features, offset + FLIGHT_SQUARES, sign * flight_count)
    add_feature(features, offset + NO_FLIGHT_SQUARE, sign * (flight_count == 0))
    add_feature(features, offset + PAWN_SHIELD, sign * popcount128(zone & pieces & state.by_type[PAWN]))

    cdef bint has_bishop_pair = (bishops & tables.dark_squares != 0) & (bishops & ~tables.dark_squares != 0)
    add_feature(features, F_BISHOP_PAIR, sign * has_bishop_pair)
    add_feature(
        features, F_LONE_BISHOP, sign * (has_one_king and pieces == kings | bishops and has_single_bit(bishops))
    )

    cdef int region_size
    if has_one_king and pieces == kings and _is_mop_up(state):
        region_size = _measure_king_region(rules, kings, opponent.attacks)
        add_feature(features, F_BARE_KING, sign)
        add_feature(features, F_KING_REGION, sign * region_size)
        add_feature(features, F_CAPPED_KING_REGION, sign * min(region_size, 2 * FILE_COUNT))

    # Mop-up evaluation, for a side with no slider that faces a slider, or faces two kings with one
    if kings and enemy_kings and not pieces & sliders and (sliders or has_one_king and not has_single_bit(enemy_kings)):
        add_feature(features, F_KING_CENTRE_DISTANCE, sign * tables.centre_distances[lsb128(kings)])
        while enemy_kings:
            add_feature(features, F_KING_DISTANCE, sign * _get_distance(tables, lsb128(kings), lsb128(enemy_kings)))
            enemy_kings &= enemy_kings - 1


cdef inline void count_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, Features* features
) noexcept nogil:
    cdef SideInfo sides[2]
    cdef SideInfo* own
    cdef SideInfo* opponent
    cdef int side
    cdef int sign
    cdef u128 mobility_area
    cdef Features local = features[0]  # a copy can stay in registers
    _init_side_info(rules, state, WHITE, &sides[0])
    _init_side_info(rules, state, BLACK, &sides[1])
    for side in range(2):
        own = &sides[side]
        sign = 1 - 2 * (side ^ state.turn)
        mobility_area = ~(state.by_side[side] | sides[side ^ 1].attacks_by_type[PAWN])
        _count_piece_features(tables, rules, state, side, KING, mobility_area, own, sign, &local)
        _count_piece_features(tables, rules, state, side, ROOK, mobility_area, own, sign, &local)
        _count_piece_features(tables, rules, state, side, BISHOP, mobility_area, own, sign, &local)
        _count_piece_features(tables, rules, state, side, PAWN, mobility_area, own, sign, &local)
    for side in range(2):
        own = &sides[side]
        opponent = &sides[side ^ 1]
        sign = 1 - 2 * (side ^ state.turn)
        _count_pawn_features(tables, rules, state, side, own, opponent, sign, &local)
        _count_king_and_endgame_features(tables, rules, state, side, own, opponent, sign, &local)
    add_feature(&local, F_TEMPO, 1)
    features[0] = local


cdef inline int _get_piece_square_weight(
    const EvaluationTables* tables, const short* weights, int side, int piece_type, size_t square
) noexcept nogil:
    cdef int rank_weight = weights[_get_rank_feature(tables, side, piece_type, square)]
    return rank_weight + weights[_get_file_feature(tables, piece_type, square)]


cdef inline int estimate_eval_delta(
    const EvaluationTables* tables, const short* weights, const State* state, Move move
) noexcept nogil:
    """Estimate what `move` adds to the mover's evaluation, from the material, piece-square and tempo features."""
    cdef int piece_type = get_piece_type(state, get_origin(move))
    cdef int delta = _get_piece_square_weight(tables, weights, state.turn, piece_type, get_target(move))
    delta -= _get_piece_square_weight(tables, weights, state.turn, piece_type, get_origin(move))
    if is_capture(state, move):
        delta += WEIGHT_SCALE * get_material_gain(tables, state, move)
    return (delta - 2 * weights[F_TEMPO]) // WEIGHT_SCALE
