"""The rules of Ahnu and Dhivu, for templates/race_engine.pxi. Each side has its own track, whose points are holes."""

from common.bits cimport bit, lsb, popcount, u32
from common.race cimport MAX_POINTS, Move, State, append_step

# A *score* is the index of a throw that allows a move: 0 for a 1, 1 for a 3 and 2 for a 5.
cdef enum:
    SCORE_COUNT = 3
    FIVE = 2  # the score that may enter a piece, and that grants an extra throw

ctypedef struct Rules:
    size_t point_count
    size_t piece_count
    bint must_move
    u32 head  # the last `piece_count` holes, which a side fills to win


cdef inline size_t get_distance(size_t score) noexcept nogil:
    return 2 * score + 1


cdef inline int count_outcomes(size_t score) noexcept nogil:
    """Return the number of outcomes of the three coins, of 8, that give `score`."""
    return 1 if score == FIVE else 3


cdef inline int init_rules(Rules* rules, dict description) except -1:
    rules.point_count = description["point_count"]
    rules.piece_count = description["piece_count"]
    rules.must_move = description["must_move"]
    if rules.piece_count <= rules.point_count <= MAX_POINTS:  # Engine rejects other counts
        rules.head = bit(rules.point_count) - bit(rules.point_count - rules.piece_count)
    return 0


cdef inline size_t generate_steps(const Rules* rules, Move prefix, size_t distance, Move* moves) noexcept nogil:
    """List entering first, then the pieces from the rearmost, and then a pass if it is legal."""
    cdef size_t move_count = 0
    cdef u32 empty_holes = ~prefix.mover & (bit(rules.point_count) - 1)
    cdef u32 sources = prefix.mover & empty_holes >> distance
    if distance == get_distance(FIVE) and empty_holes & 1 and popcount(prefix.mover) < rules.piece_count:
        moves[0] = append_step(prefix, 0, 1)
        move_count = 1
    while sources:
        moves[move_count] = append_step(prefix, lsb(sources) + 1, lsb(sources) + 1 + distance)
        sources &= sources - 1
        move_count += 1
    moves[move_count] = prefix
    return move_count + (not move_count or not rules.must_move)


cdef inline bint has_won(const Rules* rules, u32 side, u32 opponent) noexcept nogil:
    return side == rules.head


cdef inline bint has_collision(u32 white, u32 red) noexcept nogil:
    return False


cdef inline size_t write_pieces(const State* state, char* text) noexcept nogil:
    cdef size_t length = 0
    cdef size_t side
    cdef size_t hole
    cdef u32 holes
    for side in range(2):
        holes = state.sides[side]
        if not holes:
            text[length] = c"-"
            length += 2
        while holes:
            hole = lsb(holes) + 1
            text[length] = c"0" + hole // 10
            length += hole > 9
            text[length] = c"0" + hole % 10
            text[length + 1] = c","
            length += 2
            holes &= holes - 1
        text[length - 1] = c"/"
    return length - 1
