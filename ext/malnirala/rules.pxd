"""The Malnirala move generator. Bit 0 of a bitboard is a1, bit 9 is j1 and bit 99 is j10."""

from libc.string cimport memcpy

from common.bitboard128 cimport Vector128, bit128, load128, lsb128, msb128, popcount128, test_bit128, u128
from common.bits cimport AVX2, lsb, pext64, popcount, u8, u16, u32, u64
from common.cells cimport DRAW, LOST

cdef enum:
    FILE_COUNT = 10  # and as many ranks
    SQUARE_COUNT = 100
    MAX_MOVES = 880  # a square is reached from at most 8 directions, and on the last rank in two ways
    MAX_TEXT_LENGTH = 120
    LINE_ATTACK_COUNT = 38912  # what the board needs with no cross, which is the most

cdef enum:  # sides
    WHITE = 0
    BLACK = 1

cdef enum:  # piece types
    KING = 0
    ROOK = 1
    BISHOP = 2
    PAWN = 3
    TYPE_COUNT = 4

cdef enum:  # terminations
    NO_KING = 1
    STALEMATE = 2

# origin | target << 7 | promotion << 14, where the promotion is ROOK, BISHOP or 0
ctypedef u16 Move

ctypedef struct State:
    u128 by_side[2]
    u128 by_type[TYPE_COUNT]
    u8 turn
    u8 en_passant  # the square that a pawn has just passed, if it can be captured there; else 0
    u8 unused[6]

ctypedef struct PawnMoves:
    u128 pushes
    u128 captures
    u128 double_push

# The index of two opposite rays in Rules.line_attacks (PEXT bitboards).
ctypedef struct LineIndex:
    u64 low_mask  # the squares whose occupancy matters, in each half of a bitboard
    u64 high_mask
    u32 low_bit_count
    u32 offset

ctypedef struct Rules:
    u128 king_attacks[SQUARE_COUNT]
    u128 rays[2][SQUARE_COUNT][4]  # of a rook and a bishop, cut short by the cross; two ascending, two descending
    PawnMoves pawn_moves[2][SQUARE_COUNT]
    u128 en_passant_origins[SQUARE_COUNT]  # by the square that a double push passes
    u128 pawn_squares[2]  # where each side's pawns can stand
    u128 last_rank[2]
    u128 cross
    u128 third_rank[2]  # the squares that a double push can pass
    u128 not_edge_file[2]  # all but the first file, and all but the last
    u128 square_masks[SQUARE_COUNT]
    u128 squares_from[SQUARE_COUNT]  # that bit and all above it
    # These two are filled only where AVX2 is true.
    LineIndex lines[2][SQUARE_COUNT][2]
    u128 line_attacks[LINE_ATTACK_COUNT]


cdef inline u128 all_squares() noexcept nogil:
    return bit128(SQUARE_COUNT) - 1


cdef inline int get_origin(Move move) noexcept nogil:
    return move & 127


cdef inline int get_target(Move move) noexcept nogil:
    return move >> 7 & 127


cdef inline int get_promotion(Move move) noexcept nogil:
    return move >> 14


cdef inline int get_pawn_push(int side) noexcept nogil:
    """Return what a single push adds to a pawn's square."""
    return -FILE_COUNT if side else FILE_COUNT


cdef inline int _read_bitboards(u128* bitboards, dict description, str key, size_t count) except -1:
    cdef size_t index
    cdef unsigned int square
    square_lists = description[key]
    for index in range(count):
        for square in square_lists[index]:
            if square >= SQUARE_COUNT:
                raise ValueError(f"the squares in {key} must be below {<int>SQUARE_COUNT}, got {square}")
            bitboards[index] |= bit128(square)
    return 0


cdef inline int init_rules(Rules* rules, dict description) except -1:
    """Fill `rules`. Each value of `description` is a flat list of collections of squares, in the order of its array."""
    cdef int square
    cdef int side
    _read_bitboards(rules.king_attacks, description, "king_attacks", SQUARE_COUNT)
    _read_bitboards(&rules.rays[0][0][0], description, "rays", 2 * SQUARE_COUNT * 4)
    _read_bitboards(&rules.pawn_moves[0][0].pushes, description, "pawn_moves", 2 * SQUARE_COUNT * 3)
    _read_bitboards(rules.en_passant_origins, description, "en_passant_origins", SQUARE_COUNT)
    _read_bitboards(rules.pawn_squares, description, "pawn_squares", 2)
    _read_bitboards(rules.last_rank, description, "last_rank", 2)
    _read_bitboards(&rules.cross, description, "cross", 1)
    for square in range(SQUARE_COUNT):
        rules.square_masks[square] = bit128(square)
        rules.squares_from[square] = -bit128(square)
        rules.not_edge_file[0] |= bit128(square) if square % FILE_COUNT != 0 else 0
        rules.not_edge_file[1] |= bit128(square) if square % FILE_COUNT != FILE_COUNT - 1 else 0
        for side in range(2):
            if rules.pawn_moves[side][square].double_push:
                rules.third_rank[side] |= rules.pawn_moves[side][square].pushes
    return _init_line_attacks(rules) if AVX2 else 0


cdef inline int _init_line_attacks(Rules* rules) except -1:
    cdef int offset = 0
    cdef int line_index
    cdef int entry
    cdef const u128* rays
    cdef LineIndex* line
    cdef u128 mask
    cdef u128 occupied
    for line_index in range(2 * SQUARE_COUNT * 2):
        rays = &rules.rays[0][0][0] + line_index // 2 * 4 + line_index % 2
        # A piece on the last square of a ray blocks nothing.
        mask = rays[0] & ~bit128(msb128(rays[0] | 1)) | rays[2] & (rays[2] - 1)
        line = &rules.lines[0][0][0] + line_index
        line.low_mask = <u64>mask
        line.high_mask = <u64>(mask >> 64)
        line.low_bit_count = popcount(<u64>mask)
        line.offset = offset
        if popcount128(mask) > 8 or offset + (1 << popcount128(mask)) > LINE_ATTACK_COUNT:
            raise ValueError(f"rays are too long for a table of {<int>LINE_ATTACK_COUNT} attack sets")
        occupied = 0
        for entry in range(1 << popcount128(mask)):
            rules.line_attacks[offset + entry] = _compute_line_attacks(rules, rays, occupied)
            occupied = (occupied - mask) & mask  # the next subset of the mask (Carry-Rippler)
        offset += 1 << popcount128(mask)
    return 0


cdef inline u128 _compute_line_attacks(const Rules* rules, const u128* rays, u128 occupied) noexcept nogil:
    """Return rays[0] and its opposite rays[2], each up to and including its first blocker."""
    cdef u128 blockers = rays[0] & occupied
    return rays[0] & (blockers ^ (blockers - 1)) | rays[2] & rules.squares_from[msb128(rays[2] & occupied | 1)]


cdef inline u128 _look_up_line_attacks(const Rules* rules, const LineIndex* line, u128 occupied) noexcept nogil:
    cdef u64 low_bits = pext64(<u64>occupied, line.low_mask)
    cdef u64 high_bits = pext64(<u64>(occupied >> 64), line.high_mask)
    return rules.line_attacks[line.offset + (low_bits | high_bits << line.low_bit_count)]


cdef inline u128 get_slider_attacks(const Rules* rules, int piece_type, int square, u128 occupied) noexcept nogil:
    cdef const LineIndex* lines = rules.lines[piece_type - ROOK][square]
    cdef const u128* rays = rules.rays[piece_type - ROOK][square]
    if AVX2:
        return _look_up_line_attacks(rules, lines, occupied) | _look_up_line_attacks(rules, lines + 1, occupied)
    return _compute_line_attacks(rules, rays, occupied) | _compute_line_attacks(rules, rays + 1, occupied)


cdef inline u128 get_attacks(const Rules* rules, int side, int piece_type, int square, u128 occupied) noexcept nogil:
    """Return the squares on which a piece could capture. `side` matters only for a pawn."""
    if piece_type == KING:
        return rules.king_attacks[square]
    if piece_type == PAWN:
        return rules.pawn_moves[side][square].captures
    return get_slider_attacks(rules, piece_type, square, occupied)


cdef inline bint _can_capture_en_passant(const Rules* rules, const State* state, int passed_square) noexcept nogil:
    cdef u128 own = state.by_side[state.turn]
    return rules.en_passant_origins[passed_square] & own & state.by_type[PAWN] != 0 and own & state.by_type[KING] != 0


cdef inline bint _follows_double_push(const Rules* rules, const State* state, int passed_square) noexcept nogil:
    cdef int opponent = state.turn ^ 1
    cdef int origin = passed_square - get_pawn_push(opponent)
    return (
        passed_square < SQUARE_COUNT
        and 0 <= origin < SQUARE_COUNT
        and rules.pawn_moves[opponent][origin].double_push & state.by_side[opponent] & state.by_type[PAWN] != 0
        and (state.by_side[0] | state.by_side[1]) & (bit128(origin) | bit128(passed_square)) == 0
    )


cdef inline bint is_valid_state(const Rules* rules, const State* state) noexcept nogil:
    cdef u128 invalid_squares = state.by_side[0] & state.by_side[1]
    cdef u128 occupied = 0
    cdef int piece_type
    cdef int side
    for piece_type in range(TYPE_COUNT):
        invalid_squares |= occupied & state.by_type[piece_type]
        occupied |= state.by_type[piece_type]
    for side in range(2):
        invalid_squares |= state.by_side[side] & state.by_type[PAWN] & ~rules.pawn_squares[side]
    if invalid_squares or state.turn > 1 or occupied > all_squares() or occupied != state.by_side[0] | state.by_side[1]:
        return False
    return not state.en_passant or (
        _follows_double_push(rules, state, state.en_passant) and _can_capture_en_passant(rules, state, state.en_passant)
    )


# Each _add function appends to `moves` and returns the new count. With NULL `moves`, it only counts.

cdef inline int _add_moves(int origin_and_promotion, u128 targets, Move* moves, int move_count) noexcept nogil:
    if not moves:
        return move_count + popcount128(targets)
    while targets:
        moves[move_count] = origin_and_promotion | lsb128(targets) << 7
        move_count += 1
        targets &= targets - 1
    return move_count


cdef inline int _add_pawn_targets(int delta, u128 targets, u128 last_rank, Move* moves, int move_count) noexcept nogil:
    """Add a move from target - delta for each of `targets`, and both promotions for those on `last_rank`."""
    cdef int target
    if not moves:
        return move_count + popcount128(targets) + popcount128(targets & last_rank)
    while targets:
        target = lsb128(targets)
        moves[move_count] = target - delta | target << 7
        if targets & -targets & last_rank:
            moves[move_count + 1] = moves[move_count] | BISHOP << 14
            moves[move_count] |= ROOK << 14
            move_count += 1
        move_count += 1
        targets &= targets - 1
    return move_count


cdef inline u128 _shift(u128 squares, int delta) noexcept nogil:
    return squares << delta if delta > 0 else squares >> -delta


cdef inline int _add_pawn_moves(
    const Rules* rules, const State* state, int side, u128 target_mask, Move* moves, int move_count
) noexcept nogil:
    """Add the pawn moves onto `target_mask`. Callers pass `side` as a constant, so that the shifts are constant."""
    cdef u128 opponent = state.by_side[side ^ 1]
    cdef u128 empty = ~(state.by_side[side] | opponent)
    cdef u128 last_rank = rules.last_rank[side]
    cdef u128 pawns = state.by_side[side] & state.by_type[PAWN]
    cdef u128 outside_cross = pawns & ~rules.cross
    cdef int push = get_pawn_push(side)
    cdef int direction
    cdef int delta
    cdef int origin

    # Pawns outside the cross move as in chess, and are generated set-wise.
    cdef u128 targets = _shift(outside_cross, push) & empty
    move_count = _add_pawn_targets(push, targets & target_mask, last_rank, moves, move_count)
    targets = _shift(targets & rules.third_rank[side], push) & empty
    move_count = _add_pawn_targets(2 * push, targets & target_mask, 0, moves, move_count)
    if state.en_passant:
        opponent |= bit128(state.en_passant)
    for direction in range(2):
        delta = push + 2 * direction - 1
        targets = _shift(outside_cross & rules.not_edge_file[direction], delta) & opponent & target_mask
        move_count = _add_pawn_targets(delta, targets, last_rank, moves, move_count)

    # Pawns inside the cross move as kings.
    pawns ^= outside_cross
    while pawns:
        origin = lsb128(pawns)
        targets = rules.king_attacks[origin] & target_mask & ~state.by_side[side]
        move_count = _add_moves(origin, targets & ~last_rank, moves, move_count)
        if targets & last_rank:
            move_count = _add_moves(origin | ROOK << 14, targets & last_rank, moves, move_count)
            move_count = _add_moves(origin | BISHOP << 14, targets & last_rank, moves, move_count)
        pawns &= pawns - 1
    return move_count


cdef inline int _add_piece_moves(
    const Rules* rules, const State* state, int piece_type, u128 target_mask, Move* moves, int move_count
) noexcept nogil:
    cdef u128 occupied = state.by_side[0] | state.by_side[1]
    cdef u128 pieces = state.by_side[state.turn] & state.by_type[piece_type]
    cdef u128 targets
    cdef int origin
    while pieces:
        origin = lsb128(pieces)
        targets = get_attacks(rules, WHITE, piece_type, origin, occupied) & target_mask
        move_count = _add_moves(origin, targets, moves, move_count)
        pieces &= pieces - 1
    return move_count


cdef inline int generate_moves_onto(
    const Rules* rules, const State* state, u128 piece_targets, u128 pawn_targets, Move* moves
) noexcept nogil:
    """Write the moves onto the given squares. `piece_targets` must hold no piece of the side to move."""
    if not state.by_side[state.turn] & state.by_type[KING]:
        return 0
    cdef int move_count = _add_piece_moves(rules, state, KING, piece_targets, moves, 0)
    move_count = _add_piece_moves(rules, state, ROOK, piece_targets, moves, move_count)
    move_count = _add_piece_moves(rules, state, BISHOP, piece_targets, moves, move_count)
    if state.turn == WHITE:
        return _add_pawn_moves(rules, state, WHITE, pawn_targets, moves, move_count)
    return _add_pawn_moves(rules, state, BLACK, pawn_targets, moves, move_count)


cdef inline int generate_moves(const Rules* rules, const State* state, Move* moves) noexcept nogil:
    return generate_moves_onto(rules, state, ~state.by_side[state.turn], ~<u128>0, moves)


cdef inline int count_moves(const Rules* rules, const State* state) noexcept nogil:
    return generate_moves(rules, state, NULL)


cdef inline int get_termination(const Rules* rules, const State* state) noexcept nogil:
    cdef u128 own = state.by_side[state.turn]
    cdef u128 kings = own & state.by_type[KING]
    if not kings:
        return NO_KING
    return 0 if rules.king_attacks[lsb128(kings)] & ~own != 0 or count_moves(rules, state) else STALEMATE


cdef inline int get_termination_code(int termination) noexcept nogil:
    return LOST if termination == NO_KING else DRAW


cdef inline int get_piece_type(const State* state, int square) noexcept nogil:
    """Return the type of the piece on `square`. An empty square gives KING."""
    cdef int result = 0
    cdef int piece_type
    for piece_type in range(ROOK, TYPE_COUNT):
        result += piece_type * test_bit128(&state.by_type[piece_type], square)
    return result


cdef inline void make_move(const Rules* rules, const State* state, Move move, State* child) noexcept nogil:
    cdef int side = state.turn
    cdef int origin = get_origin(move)
    cdef int target = get_target(move)
    cdef int piece_type = get_piece_type(state, origin)
    cdef int captured_square = target
    cdef int passed_square = origin + get_pawn_push(side)
    cdef int index
    if (
        target == state.en_passant
        and piece_type == PAWN
        and rules.en_passant_origins[target] & rules.square_masks[origin] != 0
    ):
        captured_square = target - get_pawn_push(side)

    cdef Vector128 kept = ~(load128(rules.square_masks + origin) | load128(rules.square_masks + captured_square))
    for index in range(2):
        (<Vector128*>child.by_side)[index] = load128(state.by_side + index) & kept
    for index in range(TYPE_COUNT):
        (<Vector128*>child.by_type)[index] = load128(state.by_type + index) & kept
    (<Vector128*>child.by_side)[side] |= load128(rules.square_masks + target)
    (<Vector128*>child.by_type)[get_promotion(move) or piece_type] |= load128(rules.square_masks + target)
    (<u64*>&child.turn)[0] = side ^ 1  # this also clears en_passant and the padding

    cdef bint is_double_push = (piece_type == PAWN) & (target == passed_square + get_pawn_push(side))
    if is_double_push and _can_capture_en_passant(rules, child, passed_square):
        child.en_passant = passed_square


cdef inline char* _write_empty_count(int empty_count, char* text) noexcept nogil:
    """Write a count from 1 to 10, or nothing for 0. Return the end of the text."""
    if empty_count == 10:
        text[0] = c"1"
        text[1] = c"0"
        return text + 2
    text[0] = c"0" + empty_count
    return text + (empty_count > 0)


cdef inline int write_position(const Rules* rules, const State* state, char* text) noexcept nogil:
    """Write the position as FEN, without the move counters."""
    cdef const char* piece_letters = b"KRBPkrbp"
    cdef char* end = text
    cdef u64 occupied_files
    cdef int rank
    cdef int file
    cdef int next_file
    cdef int square
    cdef bint is_black
    for rank in range(SQUARE_COUNT // FILE_COUNT - 1, -1, -1):
        occupied_files = <u64>((state.by_side[0] | state.by_side[1]) >> rank * FILE_COUNT) & (1 << FILE_COUNT) - 1
        next_file = 0
        while occupied_files:
            file = lsb(occupied_files)
            square = rank * FILE_COUNT + file
            is_black = state.by_side[BLACK] & rules.square_masks[square] != 0
            end = _write_empty_count(file - next_file, end)
            end[0] = piece_letters[get_piece_type(state, square) + TYPE_COUNT * is_black]
            end += 1
            next_file = file + 1
            occupied_files &= occupied_files - 1
        end = _write_empty_count(FILE_COUNT - next_file, end)
        end[0] = c"/" if rank else c" "
        end += 1
    end[0] = c"b" if state.turn else c"w"
    memcpy(end + 1, b" - -", 4)
    if state.en_passant:
        end[4] = c"a" + state.en_passant % FILE_COUNT
        end[5] = c"1" + state.en_passant // FILE_COUNT
        end += 1
    return end + 5 - text
