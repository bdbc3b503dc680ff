"""The evaluation features of Halatafl. Their order is that of the fitted weights.

All but F_TEMPO are counted from the geese's view, and negated when the fox is to move. The fox's *region* is the set of
points that it could step to if the geese did not move.
"""

from common.bits cimport bit, lsb, msb, popcount, u8, u64
from common.features cimport Features, add_feature
from halatafl.rules cimport (
    FOX, GEESE, MAX_GEESE, NO_POINT, POINT_COUNT, Move, Rules, State, get_empty, get_jump_directions, get_neighbours,
)

cdef enum:
    RANK_COUNT = 9
    MOBILITY_BUCKETS = 5
    REGION_BUCKETS = 12

cdef enum:
    F_GEESE
    F_TEMPO
    F_UNPLACED_FOX
    F_JUMP_AVAILABLE  # with the fox to move
    F_JUMP_THREAT  # with the geese to move
    F_DOUBLE_JUMP_THREAT
    F_PASSED_GEESE  # on a higher rank than the fox
    F_GEESE_ON_FOX_RANK
    F_REGION_SIZE
    F_EXPOSED_GEESE  # adjacent to the region
    F_LOOSE_GEESE  # exposed, and adjacent to an empty point outside the region
    F_ISOLATED_GEESE
    F_REGION_BEHIND  # points of the region that are not above the rearmost goose
    F_FLOCK_DEPTH  # in ranks
    # Each of these starts a group.
    F_FOX_MOBILITY_BUCKET
    F_REGION_BUCKET = F_FOX_MOBILITY_BUCKET + MOBILITY_BUCKETS
    F_GOOSE_RANK = F_REGION_BUCKET + REGION_BUCKETS
    F_FOX_RANK = F_GOOSE_RANK + RANK_COUNT
    FEATURE_COUNT = F_FOX_RANK + RANK_COUNT

cdef enum:
    PHASE_COUNT = MAX_GEESE + 1
    HAS_LAZY_EVAL = 0

ctypedef struct EvaluationTables:
    u64 rank_masks[RANK_COUNT]
    u64 points_above[RANK_COUNT]
    u8 point_ranks[POINT_COUNT + 1]


cdef inline int init_evaluation_tables(EvaluationTables* tables, const Rules* _rules, dict description) except -1:
    cdef int point
    cdef int rank
    for point in range(POINT_COUNT):
        tables.point_ranks[point] = <size_t>description["ranks"][point] % <size_t>RANK_COUNT
        tables.rank_masks[tables.point_ranks[point]] |= bit(point)
        for rank in range(tables.point_ranks[point]):
            tables.points_above[rank] |= bit(point)
    return 0


cdef inline int get_phase(const State* state) noexcept nogil:
    return popcount(state.geese)


cdef inline u64 _flood_fill_region(const Rules* rules, const State* state) noexcept nogil:
    cdef u64 region = 0
    cdef u64 grown = bit(state.fox)
    while grown != region:
        region = grown
        grown |= get_neighbours(rules, grown) & ~state.geese
    return region


cdef inline void count_features(
    const EvaluationTables* tables, const Rules* rules, const State* state, Features* features
) noexcept nogil:
    cdef int sign = 1 if state.turn == GEESE else -1
    cdef u64 geese = state.geese
    cdef int fox_rank = tables.point_ranks[state.fox]
    cdef int rank
    add_feature(features, F_GEESE, sign * popcount(geese))
    add_feature(features, F_TEMPO, 1)
    for rank in range(RANK_COUNT):
        add_feature(features, F_GOOSE_RANK + rank, sign * popcount(geese & tables.rank_masks[rank]))
    if state.fox == NO_POINT or not geese:
        add_feature(features, F_UNPLACED_FOX, sign)
        return

    cdef u64 region = _flood_fill_region(rules, state)
    cdef u64 exposed = geese & get_neighbours(rules, region)
    cdef int rear_rank = tables.point_ranks[lsb(geese)]
    cdef int jump_count = popcount(get_jump_directions(rules, geese, state.fox))
    cdef int fox_mobility = popcount(rules.neighbours[state.fox] & ~geese)
    add_feature(features, F_JUMP_AVAILABLE if state.turn == FOX else F_JUMP_THREAT, sign * (jump_count > 0))
    add_feature(features, F_DOUBLE_JUMP_THREAT, sign * (jump_count > 1))
    add_feature(features, F_PASSED_GEESE, sign * popcount(geese & tables.points_above[fox_rank]))
    add_feature(features, F_GEESE_ON_FOX_RANK, sign * popcount(geese & tables.rank_masks[fox_rank]))
    add_feature(features, F_REGION_SIZE, sign * popcount(region))
    add_feature(features, F_REGION_BUCKET + min(popcount(region) - 1, REGION_BUCKETS - 1), sign)
    add_feature(features, F_EXPOSED_GEESE, sign * popcount(exposed))
    add_feature(features, F_LOOSE_GEESE, sign * popcount(exposed & get_neighbours(rules, get_empty(geese | region))))
    add_feature(features, F_ISOLATED_GEESE, sign * popcount(geese & ~get_neighbours(rules, geese)))
    add_feature(features, F_REGION_BEHIND, sign * popcount(region & ~tables.points_above[rear_rank]))
    add_feature(features, F_FLOCK_DEPTH, sign * (tables.point_ranks[msb(geese)] - rear_rank))
    add_feature(features, F_FOX_MOBILITY_BUCKET + min(fox_mobility, MOBILITY_BUCKETS - 1), sign)
    add_feature(features, F_FOX_RANK + fox_rank, sign)


cdef inline int estimate_eval_delta(
    const EvaluationTables* _tables, const short* _weights, const State* _state, Move _move
) noexcept nogil:
    """Return 0. It is never called, since HAS_LAZY_EVAL is false."""
    return 0
