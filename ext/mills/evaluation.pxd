"""The evaluation features of Merrils. Their order is that of the fitted weights."""

from common.bits cimport lsb, msb, popcount, u32, u64
from common.features cimport Features, add_feature
from mills.rules cimport (
    ALL_POINTS, MILL_COUNT, POINT_COUNT, Move, Rules, SlideSets, State, count_material, get_mill_counts,
    get_mill_points, get_slide_sets,
)

cdef enum:
    MILL_FLAG_BITS = 0x55555555  # the low bit of each mill in a mill vector
    MOBILITY_BUCKETS = 6
    MAX_LEAD = 3

# The features of one side. Those of the side to move come first, and then the opponent's.
cdef enum:
    F_MATERIAL
    F_HAND
    F_CROSSINGS  # pieces on points with four neighbours
    F_CORNERS
    F_MOBILITY
    F_BLOCKED_PIECES
    F_CLOSED_MILLS
    F_OPEN_TWOS  # mills with two own pieces and an empty point
    F_BLOCKED_TWOS
    F_OPEN_ONES
    F_MILL_THREAT  # a slide closes a mill
    F_DOUBLE_MILL_THREAT
    F_RUNNING_MILL  # a slide opens one mill and closes another
    F_MILL_OPENINGS  # slides out of a closed mill
    F_BLOCKABLE_THREAT  # the opponent can slide to the point on which a mill would close
    F_MILL_GUARDS  # slides out of a closed mill that an opposing piece blocks
    F_TERRITORY  # empty points that only this side is next to
    F_PINNED_BLOCKERS  # slides that would close a mill if an opposing piece left
    F_FORK  # a placement makes two open twos
    F_MOBILITY_BUCKET  # one-hot
    SIDE_FEATURE_COUNT = F_MOBILITY_BUCKET + MOBILITY_BUCKETS

cdef enum:
    F_LEAD_BUCKET = 2 * SIDE_FEATURE_COUNT  # one-hot, by the material lead of the side to move
    FEATURE_COUNT = F_LEAD_BUCKET + 2 * MAX_LEAD + 1
    PHASE_COUNT = 119
    HAS_LAZY_EVAL = 1

ctypedef struct EvaluationTables:
    u32 neighbours[3][256]  # by byte of a bitboard
    u32 crossings
    u32 corners
    u32 horizontal_mills  # a mill vector of flags

ctypedef struct SideInfo:
    u32 pieces
    u32 mill_counts
    u32 neighbours
    int hand_count
    SlideSets slide_sets


cdef inline int init_evaluation_tables(EvaluationTables* tables, const Rules* rules, dict description) except -1:
    cdef int point
    cdef int byte
    cdef int mill
    for point in range(POINT_COUNT):
        tables.crossings |= <u32>(popcount(rules.neighbours[point]) == 4) << point
        tables.corners |= <u32>(popcount(rules.neighbours[point]) == 2) << point
        for byte in range(256):
            tables.neighbours[point >> 3][byte] |= rules.neighbours[point] if byte >> (point & 7) & 1 else 0
    ranks = description["ranks"]
    for mill in range(MILL_COUNT):
        if ranks[lsb(rules.mills[mill])] == ranks[msb(rules.mills[mill])]:
            tables.horizontal_mills |= 1 << 2 * mill
    return 0


cdef inline u32 get_neighbours(const EvaluationTables* tables, u32 points) noexcept nogil:
    return (
        tables.neighbours[0][points & 255]
        | tables.neighbours[1][points >> 8 & 255]
        | tables.neighbours[2][points >> 16]
    )


cdef inline u32 get_open_twos(u32 own_counts, u32 opponent_counts) noexcept nogil:
    """Flag the mills that hold two own pieces and no other. The arguments and the result are mill vectors."""
    return own_counts >> 1 & ~(own_counts | opponent_counts) & <u32>MILL_FLAG_BITS


cdef inline int get_phase(const State* state) noexcept nogil:
    """Return 100 plus the pieces in hand while there are any, else the two piece counts as decimal digits."""
    cdef int hand_count = state.hand[0] + state.hand[1]
    if hand_count:
        return 100 + hand_count
    return 10 * popcount(state.pieces[state.turn]) + popcount(state.pieces[state.turn ^ 1])


cdef inline void _count_side_features(
    const EvaluationTables* tables, const Rules* rules, const SideInfo* own, const SideInfo* opponent, size_t offset,
    Features* features,
) noexcept nogil:
    cdef u32 empty = ALL_POINTS & ~(own.pieces | opponent.pieces)

    # Mill vectors
    cdef u32 own_counts = own.mill_counts
    cdef u32 opponent_counts = opponent.mill_counts
    cdef u32 closed_mills = own_counts & own_counts >> 1 & <u32>MILL_FLAG_BITS
    cdef u32 open_ones = own_counts & ~(own_counts >> 1 | opponent_counts | opponent_counts >> 1) & <u32>MILL_FLAG_BITS

    # Slide sets
    cdef u64 to_empty = ~(own.slide_sets.arriving | opponent.slide_sets.arriving)
    cdef u64 legal = own.slide_sets.leaving & to_empty
    cdef u64 closing = own.slide_sets.supported[0] & own.slide_sets.supported[1]
    cdef u64 legal_closing = legal & closing
    cdef u64 from_mills = get_slide_sets(rules, get_mill_points(rules, closed_mills)).leaving

    cdef u32 forks
    cdef Features local = features[0]  # a copy can stay in registers
    add_feature(&local, offset + F_MATERIAL, popcount(own.pieces) + own.hand_count)
    add_feature(&local, offset + F_CROSSINGS, popcount(own.pieces & tables.crossings))
    add_feature(&local, offset + F_CORNERS, popcount(own.pieces & tables.corners))
    add_feature(&local, offset + F_MOBILITY, popcount(legal))
    add_feature(&local, offset + F_MOBILITY_BUCKET + min(popcount(legal), MOBILITY_BUCKETS - 1), 1)
    add_feature(&local, offset + F_BLOCKED_PIECES, popcount(own.pieces & ~get_neighbours(tables, empty)))
    add_feature(&local, offset + F_CLOSED_MILLS, popcount(closed_mills))
    add_feature(&local, offset + F_OPEN_TWOS, popcount(get_open_twos(own_counts, opponent_counts)))
    add_feature(&local, offset + F_BLOCKED_TWOS, popcount(own_counts >> 1 & opponent_counts & <u32>MILL_FLAG_BITS))
    add_feature(&local, offset + F_OPEN_ONES, popcount(open_ones))
    add_feature(&local, offset + F_MILL_THREAT, legal_closing != 0)
    add_feature(&local, offset + F_DOUBLE_MILL_THREAT, legal_closing & (legal_closing - 1) != 0)
    add_feature(&local, offset + F_RUNNING_MILL, legal_closing & from_mills != 0)
    add_feature(&local, offset + F_MILL_OPENINGS, popcount(legal & from_mills))
    add_feature(&local, offset + F_BLOCKABLE_THREAT, closing & to_empty & opponent.slide_sets.leaving != 0)
    add_feature(&local, offset + F_MILL_GUARDS, popcount(opponent.slide_sets.arriving & from_mills))
    add_feature(&local, offset + F_TERRITORY, popcount(empty & own.neighbours & ~opponent.neighbours))
    add_feature(
        &local, offset + F_PINNED_BLOCKERS, popcount(closing & own.slide_sets.leaving & opponent.slide_sets.arriving)
    )
    if own.hand_count:
        forks = empty & get_mill_points(rules, open_ones & tables.horizontal_mills)
        forks &= get_mill_points(rules, open_ones & ~tables.horizontal_mills)
        add_feature(&local, offset + F_HAND, own.hand_count)
        add_feature(&local, offset + F_FORK, forks != 0)
    features[0] = local


cdef inline void count_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, Features* features
) noexcept nogil:
    cdef SideInfo sides[2]  # the side to move first
    cdef int lead = count_material(state, state.turn) - count_material(state, state.turn ^ 1)
    cdef int index
    for index in range(2):
        sides[index].pieces = state.pieces[state.turn ^ index]
        sides[index].hand_count = state.hand[state.turn ^ index]
        sides[index].mill_counts = get_mill_counts(rules, sides[index].pieces)
        sides[index].neighbours = get_neighbours(tables, sides[index].pieces)
        sides[index].slide_sets = get_slide_sets(rules, sides[index].pieces)
    for index in range(2):
        _count_side_features(tables, rules, &sides[index], &sides[index ^ 1], index * SIDE_FEATURE_COUNT, features)
    add_feature(features, F_LEAD_BUCKET + MAX_LEAD + max(-MAX_LEAD, min(lead, MAX_LEAD)), 1)


cdef inline int estimate_eval_delta(
    const EvaluationTables* _tables, const short* _weights, const State* _state, Move _move
) noexcept nogil:
    """Return 0: the lazy estimate is the parent's evaluation, negated."""
    return 0
