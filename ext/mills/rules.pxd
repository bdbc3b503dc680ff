"""The move generator of Merrils and Nine Men's Morris.

A bitboard has one bit for each point, in the order of the board graph. A *slide* is a move along an edge, and a *slide
set* has one bit for each edge in each direction. A *mill vector* has two bits for each mill: either a count of pieces,
or a flag in the low bit.
"""

from libc.string cimport memcpy

from common.bits cimport bit, lsb, popcount, u8, u16, u32, u64
from common.cells cimport LOST

cdef enum:
    POINT_COUNT = 24
    ALL_POINTS = 0xFFFFFF
    NO_POINT = 24
    MILL_COUNT = 16
    MAX_PIECES = 9
    MAX_SLIDES = 64
    MAX_MOVES = 320  # 32 edges, each with up to 9 removals
    MAX_TEXT_LENGTH = 40
    TEXT_SUFFIX_LENGTH = 6  # the side to move and both hands, each after a space

cdef enum:  # move types, as flags
    CAPTURES = 1
    QUIET_MOVES = 2

cdef enum:  # terminations
    TOO_FEW_PIECES = 1
    BLOCKED = 2

# origin | target << 5 | removed point << 10. A placement has the origin NO_POINT, and a quiet move removes NO_POINT.
ctypedef u32 Move

ctypedef struct State:
    u32 pieces[2]
    u8 hand[2]
    u8 turn
    u8 unused

# The slide sets in which some set of points has each role.
ctypedef struct SlideSets:
    u64 leaving
    u64 arriving
    u64 supported[2]  # by each of the two other points of the mill that the slide enters; with both, it closes the mill

ctypedef struct Rules:
    int piece_count
    int min_pieces
    bint allows_flying
    bint mills_are_safe  # even if all of a side's pieces are in mills
    u32 neighbours[POINT_COUNT]
    u32 mills[MILL_COUNT]
    u32 mill_counts[3][256]  # by byte of a bitboard: the mill vector that counts its points
    u32 mill_points[4][256]  # by byte of a mill vector: the points of the flagged mills
    SlideSets slide_sets[3][256]  # by byte of a bitboard
    u16 slide_moves[MAX_SLIDES]  # origin | target << 5, sorted by origin and then by target
    char blank_text[MAX_TEXT_LENGTH]
    int board_text_length
    u8 text_offsets[POINT_COUNT]


cdef inline int get_origin(Move move) noexcept nogil:
    return move & 31


cdef inline int get_target(Move move) noexcept nogil:
    return move >> 5 & 31


cdef inline int get_removed_point(Move move) noexcept nogil:
    return move >> 10


cdef inline int init_rules(Rules* rules, dict description) except -1:
    cdef bytes blank_text = description["blank_text"].encode("ascii")
    cdef int point
    rules.piece_count = description["pieces"]
    rules.min_pieces = description["min_pieces"]
    rules.allows_flying = description["flying"]
    rules.mills_are_safe = description["mills_safe"]
    rules.neighbours = description["neighbours"]
    rules.mills = description["mills"]
    rules.text_offsets = description["text_offsets"]
    rules.board_text_length = len(blank_text)
    if rules.piece_count > MAX_PIECES:
        raise ValueError(f"pieces must be at most {<int>MAX_PIECES}, got {rules.piece_count}")
    if rules.board_text_length + TEXT_SUFFIX_LENGTH > MAX_TEXT_LENGTH:
        raise ValueError(f"blank_text is too long: {rules.board_text_length} characters")
    memcpy(rules.blank_text, <const char*>blank_text, rules.board_text_length)
    for point in range(POINT_COUNT):
        if rules.neighbours[point] > ALL_POINTS or rules.text_offsets[point] >= rules.board_text_length:
            raise ValueError(f"neighbours[{point}] or text_offsets[{point}] is out of range")
    _init_mill_tables(rules)
    return _init_slide_tables(rules)


cdef inline int _init_mill_tables(Rules* rules) except -1:
    cdef int mill
    cdef int byte
    cdef int byte_index
    cdef u32 points
    for mill in range(MILL_COUNT):
        points = rules.mills[mill]
        if points > ALL_POINTS or popcount(points) != 3:
            raise ValueError(f"mills[{mill}] must be a mask of three points, got {points}")
        for byte in range(256):
            for byte_index in range(3):
                rules.mill_counts[byte_index][byte] += <u32>popcount(byte & points >> 8 * byte_index) << 2 * mill
            if byte >> 2 * (mill & 3) & 1:
                rules.mill_points[mill >> 2][byte] |= points
    return 0


cdef inline int _init_slide_tables(Rules* rules) except -1:
    cdef size_t slide_count = 0
    cdef size_t origin
    cdef size_t target
    for origin in range(POINT_COUNT):
        for target in range(POINT_COUNT):
            if rules.neighbours[origin] >> target & 1:
                if slide_count == MAX_SLIDES:
                    raise ValueError("neighbours describes more than 32 edges")
                _add_slide(rules, slide_count, origin, target)
                slide_count += 1
    return 0


cdef inline void _add_slide(Rules* rules, size_t slide_index, size_t origin, size_t target) noexcept:
    cdef u64 slide = bit(slide_index)
    cdef u32 supporters = 0
    cdef size_t mill
    cdef size_t byte_index
    cdef size_t byte
    cdef u32 points
    cdef SlideSets* sets
    rules.slide_moves[slide_index] = origin | target << 5
    for mill in range(MILL_COUNT):
        if rules.mills[mill] >> target & 1 and not rules.mills[mill] >> origin & 1:
            supporters = rules.mills[mill] ^ 1 << target
    for byte_index in range(3):
        for byte in range(256):
            sets = &rules.slide_sets[byte_index][byte]
            points = byte << 8 * byte_index
            sets.leaving |= slide if points >> origin & 1 else 0
            sets.arriving |= slide if points >> target & 1 else 0
            sets.supported[0] |= slide if points & supporters & -supporters else 0
            sets.supported[1] |= slide if points & supporters & (supporters - 1) else 0


cdef inline SlideSets get_slide_sets(const Rules* rules, u32 points) noexcept nogil:
    cdef const SlideSets* low = &rules.slide_sets[0][points & 255]
    cdef const SlideSets* middle = &rules.slide_sets[1][points >> 8 & 255]
    cdef const SlideSets* high = &rules.slide_sets[2][points >> 16]
    cdef SlideSets sets
    sets.leaving = low.leaving | middle.leaving | high.leaving
    sets.arriving = low.arriving | middle.arriving | high.arriving
    sets.supported[0] = low.supported[0] | middle.supported[0] | high.supported[0]
    sets.supported[1] = low.supported[1] | middle.supported[1] | high.supported[1]
    return sets


cdef inline u64 get_legal_slides(const Rules* rules, u32 own, u32 empty) noexcept nogil:
    return get_slide_sets(rules, own).leaving & get_slide_sets(rules, empty).arriving


cdef inline u64 get_closing_slides(const Rules* rules, u32 own) noexcept nogil:
    """Return the slides that would close a mill, whether or not they are legal."""
    cdef SlideSets sets = get_slide_sets(rules, own)
    return sets.supported[0] & sets.supported[1]


cdef inline u32 get_mill_counts(const Rules* rules, u32 pieces) noexcept nogil:
    """Return the mill vector that counts `pieces` on each mill."""
    return (
        rules.mill_counts[0][pieces & 255]
        + rules.mill_counts[1][pieces >> 8 & 255]
        + rules.mill_counts[2][pieces >> 16]
    )


cdef inline u32 get_mill_points(const Rules* rules, u32 mill_flags) noexcept nogil:
    """Return the points of the mills that are flagged in a mill vector."""
    return (
        rules.mill_points[0][mill_flags & 255]
        | rules.mill_points[1][mill_flags >> 8 & 255]
        | rules.mill_points[2][mill_flags >> 16 & 255]
        | rules.mill_points[3][mill_flags >> 24]
    )


cdef inline u32 get_closing_points(const Rules* rules, u32 pieces) noexcept nogil:
    """Return the points on which one more piece would close a mill."""
    return get_mill_points(rules, get_mill_counts(rules, pieces) >> 1) & ~pieces


cdef inline u32 get_outside_mills(const Rules* rules, u32 pieces) noexcept nogil:
    """Return those of `pieces` that are in no closed mill."""
    cdef u32 counts = get_mill_counts(rules, pieces)
    return pieces & ~get_mill_points(rules, counts & counts >> 1)


cdef inline u32 get_removable(const Rules* rules, u32 pieces) noexcept nogil:
    """Return those of `pieces` that the opponent may remove after closing a mill."""
    cdef u32 unprotected = get_outside_mills(rules, pieces)
    return unprotected if unprotected or rules.mills_are_safe else pieces


cdef inline bint can_fly(const Rules* rules, int on_board_count, int hand_count) noexcept nogil:
    return rules.allows_flying and on_board_count == 3 and hand_count == 0


cdef inline int count_material(const State* state, int side) noexcept nogil:
    return popcount(state.pieces[side]) + state.hand[side]


cdef inline bint is_valid_state(const Rules* rules, const State* state) noexcept nogil:
    return (
        state.turn < 2
        and (state.pieces[0] | state.pieces[1]) <= ALL_POINTS
        and not state.pieces[0] & state.pieces[1]
        and count_material(state, 0) <= rules.piece_count
        and count_material(state, 1) <= rules.piece_count
    )


cdef inline int get_termination(const Rules* rules, const State* state) noexcept nogil:
    cdef u32 own = state.pieces[state.turn]
    cdef u32 empty = ALL_POINTS & ~(state.pieces[0] | state.pieces[1])
    cdef int hand_count = state.hand[state.turn]
    if popcount(own) + hand_count < rules.min_pieces:
        return TOO_FEW_PIECES
    if hand_count or can_fly(rules, popcount(own), hand_count):
        return 0
    return 0 if get_legal_slides(rules, own, empty) else BLOCKED


cdef inline int get_termination_code(int _termination) noexcept nogil:
    return LOST


cdef inline int _add_moves(
    const u16* slide_moves, Move origin, u64 selected, u64 closing, u32 victims, Move* moves, int move_count
) noexcept nogil:
    """Append the `selected` moves, and return the new count. With NULL `moves`, only count.

    `selected` and `closing` are slide sets or, with NULL `slide_moves`, sets of targets from `origin`.
    A move in `closing` is added once for each of `victims`.
    """
    cdef u32 removals
    cdef Move move
    if not moves:
        return move_count + popcount(selected) + popcount(selected & closing) * (popcount(victims) - 1)
    while selected:
        move = slide_moves[lsb(selected)] if slide_moves else origin | lsb(selected) << 5
        removals = victims if closing & selected & -selected else 1 << NO_POINT
        while removals:
            moves[move_count] = move | lsb(removals) << 10
            move_count += 1
            removals &= removals - 1
        selected &= selected - 1
    return move_count


cdef inline u64 _get_type_mask(u64 closing, int move_types) noexcept nogil:
    return (closing if move_types & CAPTURES else 0) | (~closing if move_types & QUIET_MOVES else 0)


cdef inline int generate_moves_by_type(
    const Rules* rules, const State* state, int move_types, Move* moves
) noexcept nogil:
    """Write the moves of `move_types`, and return their number. With NULL `moves`, only count."""
    cdef u32 own = state.pieces[state.turn]
    cdef u32 opponent = state.pieces[state.turn ^ 1]
    cdef u32 empty = ALL_POINTS & ~(own | opponent)
    cdef int hand_count = state.hand[state.turn]
    cdef u64 closing
    cdef u64 selected
    if popcount(own) + hand_count < rules.min_pieces:
        return 0
    cdef u32 victims = get_removable(rules, opponent)

    if hand_count:
        closing = get_closing_points(rules, own) if victims else 0
        selected = empty & _get_type_mask(closing, move_types)
        return _add_moves(NULL, NO_POINT, selected, closing, victims, moves, 0)

    if not can_fly(rules, popcount(own), hand_count):
        closing = get_closing_slides(rules, own) if victims else 0
        selected = get_legal_slides(rules, own, empty) & _get_type_mask(closing, move_types)
        return _add_moves(rules.slide_moves, 0, selected, closing, victims, moves, 0)

    cdef u32 origins = own
    cdef int move_count = 0
    while origins:
        closing = get_closing_points(rules, own ^ origins & -origins) if victims else 0
        selected = empty & _get_type_mask(closing, move_types)
        move_count = _add_moves(NULL, lsb(origins), selected, closing, victims, moves, move_count)
        origins &= origins - 1
    return move_count


cdef inline int generate_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    return generate_moves_by_type(rules, state, CAPTURES | QUIET_MOVES, moves)


cdef inline int count_moves(const Rules* rules, const State* state) noexcept nogil:
    return generate_moves(rules, state, NULL)


cdef inline void make_move(const Rules* _rules, const State* state, Move move, State* child) noexcept nogil:
    # The child is written as two whole words, because reading a word that was just written in parts is a stall.
    cdef int turn = state.turn
    cdef u64 moved = (bit(get_origin(move)) | bit(get_target(move))) & ALL_POINTS
    cdef u64 removed = bit(get_removed_point(move)) & ALL_POINTS
    cdef u64 pieces
    cdef u32 hands_and_turn
    memcpy(&pieces, state.pieces, sizeof(pieces))
    memcpy(&hands_and_turn, <const u8*>state + sizeof(pieces), sizeof(hands_and_turn))
    pieces ^= moved << 32 * turn | removed << 32 * (turn ^ 1)
    hands_and_turn = (hands_and_turn ^ 1 << 16) - (<u32>(get_origin(move) == NO_POINT) << 8 * turn)
    memcpy(child.pieces, &pieces, sizeof(pieces))
    memcpy(<u8*>child + sizeof(pieces), &hands_and_turn, sizeof(hands_and_turn))


cdef inline int write_position(const Rules* rules, const State* state, char* text) noexcept nogil:
    cdef const char* side_letters = b"wb"
    cdef char* suffix = text + rules.board_text_length
    cdef u32 pieces
    cdef int side
    memcpy(text, rules.blank_text, MAX_TEXT_LENGTH)
    suffix[0] = c" "
    suffix[1] = side_letters[state.turn]
    for side in range(2):
        pieces = state.pieces[side]
        while pieces:
            text[rules.text_offsets[lsb(pieces)]] = side_letters[side]
            pieces &= pieces - 1
        suffix[2 + 2 * side] = c" "
        suffix[3 + 2 * side] = c"0" + state.hand[side]
    return rules.board_text_length + TEXT_SUFFIX_LENGTH
