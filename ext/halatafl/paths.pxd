"""Enumerates every path of a multiple jump.

Each path is a distinct move, and there can be more than a list on the stack holds. So `generate_moves` gives one path
for each position reached, as far as its list allows, and these functions follow all of them.
"""

from common.bits cimport bit, is_flag_set, lsb, u8, u64
from halatafl.rules cimport (
    FOX, MAX_MOVES, Move, Rules, State, count_moves, encode_single_jump, extend_jump, generate_moves,
    get_jump_directions, get_path, is_jump, make_move,
)


cdef inline u64 _count_leaves_after_jumps(
    const Rules* rules, const State* state, int depth, const u8* stop_flag
) noexcept nogil:
    cdef unsigned directions = get_jump_directions(rules, state.geese, state.fox)
    cdef u64 leaf_count = 0
    cdef State child
    while directions:
        make_move(rules, state, encode_single_jump(state.fox, lsb(directions)), &child)
        leaf_count += count_leaves_by_path(rules, &child, depth - 1, stop_flag)
        child.turn = FOX  # the same move goes on
        leaf_count += _count_leaves_after_jumps(rules, &child, depth, stop_flag)
        directions &= directions - 1
    return leaf_count


cdef inline u64 count_leaves_by_path(
    const Rules* rules, const State* state, int depth, const u8* stop_flag
) noexcept nogil:
    """Compute perft with every path as a move. `rules.multi_jump` must be false, since the paths are followed here."""
    cdef Move moves[MAX_MOVES]
    cdef u64 leaf_count = 0
    cdef State child
    cdef int index
    if not depth or is_flag_set(stop_flag):
        return 1
    if state.turn == FOX and get_jump_directions(rules, state.geese, state.fox):
        leaf_count = _count_leaves_after_jumps(rules, state, depth, stop_flag)
    elif depth == 1:
        return count_moves(rules, state)
    for index in range(generate_moves(rules, state, moves)):
        if not is_jump(moves[index]):
            make_move(rules, state, moves[index], &child)
            leaf_count += count_leaves_by_path(rules, &child, depth - 1, stop_flag)
    return leaf_count


cdef inline int append_jump_paths(
    const Rules* rules, u64 geese, size_t fox, Move jump, int path_length, list moves
) except -1:
    """Append every extension of `jump` to `moves`. `geese` and `fox` are the position after its `path_length` jumps."""
    cdef unsigned directions = get_jump_directions(rules, geese, fox)
    cdef unsigned direction
    cdef Move longer_jump
    cdef u64 remaining_geese
    while directions:
        direction = lsb(directions)
        longer_jump = extend_jump(jump, path_length, direction)
        remaining_geese = geese ^ bit(rules.adjacent[fox][direction])
        moves.append(longer_jump)
        append_jump_paths(rules, remaining_geese, rules.landing[fox][direction], longer_jump, path_length + 1, moves)
        directions &= directions - 1
    return 0


cdef inline bint try_jump(const Rules* rules, State* state, Move jump) noexcept nogil:
    """Play `jump` on `state`, and return whether it was legal. If it was not, `state` is undefined."""
    cdef u64 path = get_path(jump)
    if state.turn != FOX or state.fox != jump & 63:
        return False
    while path > 7 and get_jump_directions(rules, state.geese, state.fox) >> (path & 7) & 1:
        state.turn = FOX
        make_move(rules, state, encode_single_jump(state.fox, path & 7), state)
        path >>= 3
    return path == 1 and state.turn != FOX
