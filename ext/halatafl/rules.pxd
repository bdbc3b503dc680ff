"""The Halatafl move generator. A bitboard has one bit for each point, in the order of the board graph."""

from libc.string cimport memcpy

from common.bits cimport bit, lsb, popcount, u8, u64
from common.cells cimport LOST

cdef enum:
    POINT_COUNT = 45
    NO_POINT = 45
    DIRECTION_COUNT = 8  # in compass order, so that `direction ^ 4` is the opposite one
    MAX_GEESE = 18
    MAX_MOVES = 4096  # only multiple jumps exceed 90; see generate_moves
    MAX_TEXT_LENGTH = 56
    TEXT_SUFFIX_LENGTH = 2  # a space and the side to move
    JUMP_BIT = 63

cdef enum:  # sides
    FOX = 0
    GEESE = 1

cdef enum:  # terminations
    TOO_FEW_GEESE = 1
    HEMMED_IN = 2
    STALLED = 3

# A step is origin | target << 6. The fox is placed from NO_POINT, and a pass goes from NO_POINT to NO_POINT.
# A jump is origin | path << 6 | 1 << JUMP_BIT. A path has three bits for each direction, the first
# lowest, and a sentinel bit above the last.
ctypedef u64 Move

ctypedef struct State:
    u64 geese
    u8 fox
    u8 turn
    u8 unused[6]

ctypedef struct Rules:
    int min_geese
    bint multi_jump
    bint geese_pass  # when they have no step; otherwise they lose
    u8 adjacent[POINT_COUNT + 1][DIRECTION_COUNT]  # the next point on a line, or NO_POINT
    u64 goose_steps[POINT_COUNT]
    # init_derived_tables computes the next six from the two above.
    u8 landing[POINT_COUNT + 1][DIRECTION_COUNT]  # the point on which a jump ends, or NO_POINT
    u64 neighbours[POINT_COUNT]
    int stride_count
    int strides[64]  # the distinct values of target - origin, modulo 64, among the geese's steps
    u64 stride_origins[64]  # the points from which a goose can step by each stride
    u64 neighbour_table[5][512]  # by nine bits of a bitboard
    char blank_text[MAX_TEXT_LENGTH]
    int board_text_length
    u8 text_offsets[POINT_COUNT]


cdef inline u64 get_empty(u64 occupied) noexcept nogil:
    return ~occupied & (bit(POINT_COUNT) - 1)


cdef inline void init_derived_tables(Rules* rules) noexcept nogil:
    cdef int point
    cdef int direction
    cdef int chunk
    cdef int points
    cdef int stride
    cdef u64 origins
    for point in range(POINT_COUNT + 1):
        for direction in range(DIRECTION_COUNT):
            rules.landing[point][direction] = rules.adjacent[rules.adjacent[point][direction]][direction]
    for point in range(POINT_COUNT):
        rules.neighbours[point] = 0
        for direction in range(DIRECTION_COUNT):
            rules.neighbours[point] |= bit(rules.adjacent[point][direction]) & get_empty(0)
    for chunk in range(5):
        for points in range(1, 512):
            rules.neighbour_table[chunk][points] = (
                rules.neighbour_table[chunk][points & (points - 1)] | rules.neighbours[9 * chunk + lsb(points)]
            )
    rules.stride_count = 0
    for stride in range(1, 64):
        origins = 0
        for point in range(POINT_COUNT):
            origins |= (rules.goose_steps[point] >> ((point + stride) & 63) & 1) << point
        if origins:
            rules.strides[rules.stride_count] = stride
            rules.stride_origins[rules.stride_count] = origins
            rules.stride_count += 1


cdef inline int init_rules(Rules* rules, dict description) except -1:
    cdef bytes blank_text = description["blank_text"].encode("ascii")
    cdef bytes adjacent = description["adjacent"] + bytes([NO_POINT] * DIRECTION_COUNT)
    cdef int point
    rules.min_geese = description["min_geese"]
    rules.multi_jump = description["multi_jump"]
    rules.geese_pass = description["stalled_geese"] == "pass"
    rules.goose_steps = description["goose_steps"]
    rules.text_offsets = description["text_offsets"]
    rules.board_text_length = len(blank_text)
    if rules.board_text_length + TEXT_SUFFIX_LENGTH > MAX_TEXT_LENGTH:
        raise ValueError(f"blank_text is too long: {rules.board_text_length} characters")
    if len(adjacent) != sizeof(rules.adjacent) or max(adjacent) > NO_POINT:
        raise ValueError("along must hold a value from 0 to 45 for each of 45 points and 8 directions")
    memcpy(rules.blank_text, <const char*>blank_text, rules.board_text_length)
    memcpy(rules.adjacent, <const char*>adjacent, sizeof(rules.adjacent))
    init_derived_tables(rules)
    for point in range(POINT_COUNT):
        if rules.goose_steps[point] & ~rules.neighbours[point] or rules.text_offsets[point] >= rules.board_text_length:
            raise ValueError(f"goose_steps[{point}] or text_offsets[{point}] is out of range")
    return 0


cdef inline u64 get_neighbours(const Rules* rules, u64 points) noexcept nogil:
    """Return the points that are adjacent to any of `points`."""
    return (
        rules.neighbour_table[0][points & 511]
        | rules.neighbour_table[1][points >> 9 & 511]
        | rules.neighbour_table[2][points >> 18 & 511]
        | rules.neighbour_table[3][points >> 27 & 511]
        | rules.neighbour_table[4][points >> 36]
    )


cdef inline unsigned get_jump_directions(const Rules* rules, u64 geese, size_t fox) noexcept nogil:
    """Return a mask with a bit for each direction in which the fox can jump."""
    cdef u64 empty = get_empty(geese)
    cdef unsigned directions = 0
    cdef int direction
    for direction in range(DIRECTION_COUNT):
        directions |= (
            geese >> rules.adjacent[fox][direction] & empty >> rules.landing[fox][direction] & 1
        ) << direction
    return directions


cdef inline bint is_jump(Move move) noexcept nogil:
    return move >> JUMP_BIT != 0


cdef inline u64 get_path(Move move) noexcept nogil:
    """Return the path of a jump, or the target of a step."""
    return (move & ~bit(JUMP_BIT)) >> 6


cdef inline Move start_jump(size_t origin) noexcept nogil:
    """Return a jump with an empty path, for `extend_jump`."""
    return origin | 1 << 6 | bit(JUMP_BIT)


cdef inline Move extend_jump(Move move, int path_length, unsigned direction) noexcept nogil:
    """Append `direction` to the path of `move`, which has `path_length` directions. Adding 7 moves the sentinel up."""
    return move + (<Move>(direction + 7) << (6 + 3 * path_length))


cdef inline Move encode_single_jump(size_t origin, unsigned direction) noexcept nogil:
    return extend_jump(start_jump(origin), 0, direction)


cdef inline bint _are_geese_stalled(const Rules* rules, const State* state) noexcept nogil:
    cdef u64 geese = state.geese
    cdef u64 empty = get_empty(state.geese | bit(state.fox))
    while geese:
        if rules.goose_steps[lsb(geese)] & empty:
            return False
        geese &= geese - 1
    return True


cdef inline bint is_valid_state(const Rules* _rules, const State* state) noexcept nogil:
    return (
        state.turn <= GEESE
        and state.fox + state.turn <= NO_POINT  # an unplaced fox must be the side to move
        and state.geese < bit(POINT_COUNT)
        and not state.geese >> state.fox & 1
        and popcount(state.geese) <= MAX_GEESE
    )


cdef inline int get_termination(const Rules* rules, const State* state) noexcept nogil:
    if state.turn == GEESE:
        if popcount(state.geese) < rules.min_geese:
            return TOO_FEW_GEESE
        return STALLED if not rules.geese_pass and _are_geese_stalled(rules, state) else 0
    if state.fox == NO_POINT or rules.neighbours[state.fox] & ~state.geese:
        return 0
    return 0 if get_jump_directions(rules, state.geese, state.fox) else HEMMED_IN


cdef inline int get_termination_code(int _termination) noexcept nogil:
    return LOST


cdef inline int _generate_goose_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    cdef u64 empty = get_empty(state.geese | bit(state.fox))
    cdef int move_count = 0
    cdef int stride_index
    cdef int stride
    cdef int origin
    cdef u64 origins
    if popcount(state.geese) < rules.min_geese:
        return 0
    for stride_index in range(rules.stride_count):
        stride = rules.strides[stride_index]
        origins = state.geese & rules.stride_origins[stride_index] & (empty >> stride | empty << (64 - stride))
        if not moves:
            move_count += popcount(origins)
            continue
        while origins:
            origin = lsb(origins)
            moves[move_count] = origin | ((origin + stride) & 63) << 6
            move_count += 1
            origins &= origins - 1
    if move_count or not rules.geese_pass:
        return move_count
    if moves:
        moves[0] = NO_POINT | NO_POINT << 6
    return 1


cdef inline int _add_multiple_jumps(const Rules* rules, const State* state, Move* moves, int move_count) noexcept nogil:
    """Append one path for each position that one or more jumps reach, by breadth-first search. Return the new count."""
    cdef u64 children[MAX_MOVES]  # by move index: the remaining geese | the fox's point << POINT_COUNT
    cdef int first_jump_index = move_count
    cdef int queue_index = move_count
    cdef u64 geese = state.geese
    cdef int fox = state.fox
    cdef Move jump = start_jump(state.fox)
    cdef unsigned directions
    cdef int direction
    cdef int index
    cdef u64 child
    while True:
        directions = get_jump_directions(rules, geese, fox)
        while directions and move_count < MAX_MOVES:
            direction = lsb(directions)
            directions &= directions - 1
            child = geese ^ bit(rules.adjacent[fox][direction]) | <u64>rules.landing[fox][direction] << POINT_COUNT
            index = first_jump_index
            while index < move_count and children[index] != child:
                index += 1
            if index == move_count:
                children[move_count] = child
                if moves:
                    moves[move_count] = extend_jump(jump, popcount(state.geese ^ geese), direction)
                move_count += 1
        if queue_index == move_count:
            return move_count
        geese = children[queue_index] & get_empty(0)
        fox = children[queue_index] >> POINT_COUNT
        jump = moves[queue_index] if moves else 0
        queue_index += 1


cdef inline int generate_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    """Write the legal moves, with one jump path for each position reached. With NULL `moves`, only count.

    Multiple jumps reach up to 272 positions among ten geese, but 13,778 among eighteen. So a count of exactly
    MAX_MOVES means that the longest paths may be missing, and nothing may be proven against the fox from it.
    """
    if state.turn == GEESE:
        return _generate_goose_moves(rules, state, moves)
    cdef int fox = state.fox
    cdef u64 targets = get_empty(state.geese)
    cdef unsigned directions = 0
    cdef int move_count = 0
    if fox != NO_POINT:
        targets &= rules.neighbours[fox]
        if rules.neighbours[fox] & state.geese:
            directions = get_jump_directions(rules, state.geese, fox)
    if not moves:
        move_count = popcount(targets)
    else:
        while targets:
            moves[move_count] = fox | lsb(targets) << 6
            move_count += 1
            targets &= targets - 1
    if directions and rules.multi_jump:
        return _add_multiple_jumps(rules, state, moves, move_count)
    if not moves:
        return move_count + popcount(directions)
    while directions:
        moves[move_count] = encode_single_jump(fox, lsb(directions))
        move_count += 1
        directions &= directions - 1
    return move_count


cdef inline int count_moves(const Rules* rules, const State* state) noexcept nogil:
    return generate_moves(rules, state, NULL)


cdef inline void make_move(const Rules* rules, const State* state, Move move, State* child) noexcept nogil:
    """Write the position after `move`. `child` may be the same pointer as `state`."""
    cdef u64 path = get_path(move)
    child[0] = state[0]
    child.turn ^= 1
    if child.turn == FOX:
        child.geese ^= bit(move & 63) ^ bit(path)
    elif not is_jump(move):
        child.fox = path
    else:
        while path > 1:
            child.geese ^= bit(rules.adjacent[child.fox][path & 7])
            child.fox = rules.landing[child.fox][path & 7]
            path >>= 3


cdef inline int write_position(const Rules* rules, const State* state, char* text) noexcept nogil:
    cdef u64 geese = state.geese
    memcpy(text, rules.blank_text, MAX_TEXT_LENGTH)
    while geese:
        text[rules.text_offsets[lsb(geese)]] = c"g"
        geese &= geese - 1
    if state.fox != NO_POINT:
        text[rules.text_offsets[state.fox]] = c"f"
    text[rules.board_text_length] = c" "
    text[rules.board_text_length + 1] = c"g" if state.turn == GEESE else c"f"
    return rules.board_text_length + TEXT_SUFFIX_LENGTH
