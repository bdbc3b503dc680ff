"""The *exits* of a Malnirala slice: the captures and promotions, which lead to slices that are already solved."""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from common.binomial cimport binomial
from common.bitboard128 cimport pop_lsb128, popcount128, u128
from common.bits cimport lsb, u8, u16, u32, u64
from common.buffers cimport get_cell_bytes, get_read_pointer
from common.cells cimport LOST, Cell, code_to_score, get_draw_score, read_code, score_to_parent_code
from malnirala.index cimport (
    BLACK_KINGS, MAX_SYMMETRIES, SET_COUNT, WHITE_KINGS, Layout, SliceShape, SymmetryGroup, count_cells, encode_row,
    encode_slice_key, get_symmetry_group, init_shape,
)
from malnirala.rows cimport MoveTable, RowTables, get_piece_square, get_row_offsets
from malnirala.rules cimport BLACK, KING, PAWN, SQUARE_COUNT, TYPE_COUNT, WHITE, all_squares, get_attacks, get_pawn_push

cdef enum:
    NO_CAPTURE = 4  # sentinel for the type of a captured piece
    DRAWN_EXIT = 0xFFFE  # the exit code of a draw; it is truncated to 0xFE in a one-byte cell

ctypedef struct ExitSlice:
    const u8* cells  # NULL if the exit captures the last king
    const SymmetryGroup* symmetry_group
    int colour_swap  # XORed with a set index: TYPE_COUNT if that slice's frame has the opposite colours, else 0

# The slices that one side's exits lead to.
ctypedef struct ExitSlices:
    int side
    size_t cell_bytes
    ExitSlice slices[TYPE_COUNT + 1][PAWN]  # by [captured type][promotion type, or 0]

# A double push that allows a capture en passant, in a linked list. The position after it has no cell of its own.
cdef struct DoublePush:
    DoublePush* next
    size_t row  # within its block
    size_t successor_row  # within the slice: the position after the push, without the right to capture
    u128 lanes
    u16 capture_codes[SQUARE_COUNT]  # by lane: the opponent's code if it captures en passant


cdef inline int init_exits(
    ExitSlices* exits, const RowTables* tables, int side, size_t cell_bytes, dict slice_cells
) except -1:
    cdef int counts[SET_COUNT]
    cdef int captured_type
    cdef int promotion
    cdef int set_index
    cdef SliceShape shape
    cdef ExitSlice* exit_slice
    cdef u64 key
    exits.side = side
    exits.cell_bytes = cell_bytes
    for captured_type in range(TYPE_COUNT + 1):
        for promotion in range(PAWN):
            for set_index in range(SET_COUNT):
                counts[set_index] = tables.shape.counts[set_index] + (set_index % TYPE_COUNT == KING)
            if captured_type != NO_CAPTURE:
                counts[(side ^ 1) * TYPE_COUNT + captured_type] -= 1
            counts[side * TYPE_COUNT + PAWN] -= promotion > 0
            counts[side * TYPE_COUNT + promotion] += promotion > 0
            exit_slice = &exits.slices[captured_type][promotion]
            exit_slice.cells = NULL
            if counts[side * TYPE_COUNT + PAWN] < 0 or not counts[(side ^ 1) * TYPE_COUNT + KING]:
                continue
            if not promotion if captured_type == NO_CAPTURE else counts[(side ^ 1) * TYPE_COUNT + captured_type] < 0:
                continue
            key = encode_slice_key(counts, side ^ 1)
            init_shape(tables.layout, key, &shape)
            if not shape.row_count or get_cell_bytes(slice_cells[key]) != cell_bytes:
                raise ValueError(f"the exit slice {key} is too large, or its cells do not have {cell_bytes} bytes")
            exit_slice.cells = <const u8*>get_read_pointer(
                slice_cells[key], count_cells(tables.layout, key) * cell_bytes
            )
            exit_slice.colour_swap = (shape.turn ^ side ^ 1) * TYPE_COUNT
            exit_slice.symmetry_group = get_symmetry_group(tables.layout, &shape, exit_slice.colour_swap)
    return 0


cdef inline void raise_scores(u128 lanes, u16 score, u16* scores) noexcept nogil:
    cdef int lane
    cdef u64 half
    cdef int half_index
    for half_index in range(2):
        half = <u64>(lanes >> 64 * half_index)
        while half:
            lane = lsb(half) + 64 * half_index
            scores[lane] = max(scores[lane], score)
            half &= half - 1


cdef inline void _raise_to_row(const u8* cells, u128 lanes, u16* scores) noexcept nogil:
    """Raise `scores` to those of a row that needs no symmetry. It uses SIMD, which pays if most lanes are set."""
    cdef u16 row_scores[SQUARE_COUNT]
    cdef int lane
    for lane in range(SQUARE_COUNT):
        row_scores[lane] = code_to_score(<u16>cells[lane])
    lanes ^= all_squares()
    while lanes:
        row_scores[pop_lsb128(&lanes)] = 0
    for lane in range(SQUARE_COUNT):
        scores[lane] = max(scores[lane], row_scores[lane])


cdef inline void score_exit(
    const Layout* layout, const ExitSlice* exit_slice, size_t cell_bytes, const u128* sets, u128 lanes, u16* scores
) noexcept nogil:
    """Raise each lane's score to that of the position with these `sets` and a black king on the lane."""
    cdef u128 frame_sets[SET_COUNT]
    cdef u64 base_cells[MAX_SYMMETRIES]
    cdef u64 cell
    cdef u64 cells_per_anchor = 0
    cdef const SymmetryGroup* symmetry_group = exit_slice.symmetry_group
    cdef int set_index
    cdef int lane
    cdef int symmetry
    cdef int computed_symmetries = 0
    if not exit_slice.cells:
        raise_scores(lanes, code_to_score(<u16>LOST), scores)
        return
    for set_index in range(SET_COUNT):
        frame_sets[set_index ^ exit_slice.colour_swap] = sets[set_index]
    cdef int king = pop_lsb128(&frame_sets[WHITE_KINGS ^ exit_slice.colour_swap])
    cdef const u8* permutation = layout.permutations[symmetry_group.anchor_symmetries[king]]
    if exit_slice.colour_swap:  # the lane becomes the anchor, so each lane may need another symmetry
        cells_per_anchor = SQUARE_COUNT
        for set_index in range(SET_COUNT):
            cells_per_anchor *= binomial(layout.square_counts[set_index], popcount128(frame_sets[set_index]))
    else:
        base_cells[0] = encode_row(layout, frame_sets, permutation, symmetry_group.anchor_indices[king]) * SQUARE_COUNT
        if cell_bytes == 1 and not symmetry_group.anchor_symmetries[king] and popcount128(lanes) > SQUARE_COUNT // 2:
            _raise_to_row(exit_slice.cells + base_cells[0], lanes, scores)
            return
    while lanes:
        lane = pop_lsb128(&lanes)
        if exit_slice.colour_swap:
            symmetry = symmetry_group.anchor_symmetries[lane]
            if not computed_symmetries >> symmetry & 1:
                permutation = layout.permutations[symmetry]
                base_cells[symmetry] = encode_row(layout, frame_sets, permutation, 0) * SQUARE_COUNT + permutation[king]
                computed_symmetries |= 1 << symmetry
            cell = symmetry_group.anchor_indices[lane] * cells_per_anchor + base_cells[symmetry]
        else:
            cell = base_cells[0] + permutation[lane]
        scores[lane] = max(
            scores[lane], code_to_score(<u16>read_code(exit_slice.cells + cell * cell_bytes, cell_bytes))
        )


cdef inline int _get_piece_type(const u128* sets, int side, u128 square) noexcept nogil:
    cdef int piece_type = 0
    while piece_type < NO_CAPTURE and not sets[side * TYPE_COUNT + piece_type] & square:
        piece_type += 1
    return piece_type


cdef inline void score_move(
    const RowTables* tables,
    const ExitSlices* exits,
    const u128* sets,
    int piece_type,
    int origin,
    int target,
    u128 lanes,
    u16* scores,
) noexcept nogil:
    """Score a capture or promotion by any piece but the lane. If it captures the lane, `lanes` is its target."""
    cdef u128 successor_sets[SET_COUNT]
    cdef u16 exit_scores[SQUARE_COUNT]
    cdef int own_sets = exits.side * TYPE_COUNT
    cdef int enemy_sets = own_sets ^ TYPE_COUNT
    cdef int promotion
    cdef int new_lane
    cdef u128 target_mask = tables.rules.square_masks[target]
    cdef int captured_type = KING if lanes & target_mask else _get_piece_type(sets, exits.side ^ 1, target_mask)
    cdef bint is_promotion = piece_type == PAWN and tables.rules.last_rank[exits.side] & target_mask != 0
    for promotion in range(is_promotion, PAWN if is_promotion else 1):
        memcpy(successor_sets, sets, sizeof(successor_sets))
        if captured_type != NO_CAPTURE:
            successor_sets[enemy_sets + captured_type] &= ~target_mask
        successor_sets[own_sets + piece_type] ^= tables.rules.square_masks[origin]
        successor_sets[own_sets + (promotion or piece_type)] |= target_mask
        if lanes & target_mask:
            new_lane = pop_lsb128(&successor_sets[BLACK_KINGS])
            exit_scores[new_lane] = scores[target]
            score_exit(
                tables.layout,
                &exits.slices[captured_type][promotion],
                exits.cell_bytes,
                successor_sets,
                tables.rules.square_masks[new_lane],
                exit_scores,
            )
            scores[target] = exit_scores[new_lane]
        else:
            score_exit(
                tables.layout, &exits.slices[captured_type][promotion], exits.cell_bytes, successor_sets, lanes, scores
            )


cdef inline void _score_lane_captures(
    const RowTables* tables, const ExitSlices* exits, u128* sets, u128 lanes, u16* scores
) noexcept nogil:
    cdef u16 exit_scores[SQUARE_COUNT]
    cdef u128 victims
    cdef int piece_type
    cdef int target
    for piece_type in range(TYPE_COUNT):
        victims = sets[piece_type]
        while victims:
            target = pop_lsb128(&victims)
            exit_scores[target] = 0
            sets[piece_type] ^= tables.rules.square_masks[target]
            score_exit(
                tables.layout,
                &exits.slices[piece_type][0],
                exits.cell_bytes,
                sets,
                tables.rules.square_masks[target],
                exit_scores,
            )
            sets[piece_type] ^= tables.rules.square_masks[target]
            raise_scores(tables.rules.king_attacks[target] & lanes, exit_scores[target], scores)


cdef inline void score_row_exits(
    const RowTables* tables, const ExitSlices* exits, u128* sets, u128 lanes, u16* scores
) noexcept nogil:
    """Raise each lane's score to that of its best exit."""
    cdef int side = exits.side
    cdef int piece_type
    cdef int origin
    cdef int target
    cdef u128 pieces
    cdef u128 attacks
    cdef u128 targets
    cdef u128 enemy = 0
    cdef u128 lost_lanes = 0
    cdef u128 occupied = all_squares() ^ lanes
    for piece_type in range(TYPE_COUNT):
        enemy |= sets[(side ^ 1) * TYPE_COUNT + piece_type]
    for piece_type in range(TYPE_COUNT):
        pieces = sets[side * TYPE_COUNT + piece_type]
        while pieces:
            origin = pop_lsb128(&pieces)
            attacks = get_attacks(tables.rules, side, piece_type, origin, occupied)
            targets = attacks & enemy
            if piece_type == PAWN:
                targets |= tables.rules.pawn_moves[side][origin].pushes & tables.rules.last_rank[side] & lanes
            while targets:
                target = pop_lsb128(&targets)
                score_move(
                    tables, exits, sets, piece_type, origin, target,
                    lanes & ~(tables.between[origin][target] | tables.rules.square_masks[target]), scores,
                )
            attacks &= lanes if side == WHITE else 0
            if not sets[BLACK_KINGS]:
                lost_lanes |= attacks
                continue
            while attacks:
                target = pop_lsb128(&attacks)
                score_move(tables, exits, sets, piece_type, origin, target, tables.rules.square_masks[target], scores)
    raise_scores(lost_lanes, code_to_score(<u16>LOST), scores)
    if side == BLACK:
        _score_lane_captures(tables, exits, sets, lanes, scores)


cdef inline void _store_exit_codes(const u16* scores, Cell* cells) noexcept nogil:
    cdef int lane
    cdef u16 score
    cdef u16 code
    for lane in range(SQUARE_COUNT):
        score = scores[lane]
        code = <u16>DRAWN_EXIT if score == get_draw_score(score) else score_to_parent_code(score)
        cells[lane] = <Cell>(code if score else 0)


cdef inline void write_exit_codes(
    const RowTables* tables, const ExitSlices* exits, u128* sets, u128 lanes, u8* cells
) noexcept nogil:
    """Write a row's exit codes: the code that the best exit gives, DRAWN_EXIT for a draw, or 0 if there is no exit."""
    cdef u16 scores[SQUARE_COUNT]
    memset(scores, 0, sizeof(scores))
    if lanes:
        score_row_exits(tables, exits, sets, lanes, scores)
    if exits.cell_bytes == 1:
        _store_exit_codes(scores, cells)
    else:
        _store_exit_codes(scores, <u16*>cells)


cdef inline void free_double_pushes(DoublePush* double_push) noexcept:
    cdef DoublePush* next_push
    while double_push:
        next_push = double_push.next
        free(double_push)
        double_push = next_push


cdef inline bint add_double_pushes(
    const RowTables* tables,
    const ExitSlices* opponent_exits,
    const u128* sets,
    size_t row,
    u128 lanes,
    DoublePush** head,
) noexcept nogil:
    """Prepend the row's double pushes that allow a capture en passant to `head`. Return False if out of memory."""
    cdef u128 successor_sets[SET_COUNT]
    cdef int side = opponent_exits.side ^ 1
    cdef int own_pawns = side * TYPE_COUNT + PAWN
    cdef int piece
    cdef int origin
    cdef int passed_square
    cdef int lane
    cdef size_t tail = row % tables.tails.count
    cdef u64 squares = tables.leads.squares[row // tables.tails.count % tables.leads.count] | tables.tails.squares[tail]
    cdef const MoveTable* move_table
    cdef const u32* row_offsets
    cdef u128 capturers
    cdef DoublePush* double_push
    for piece in range(tables.side_offsets[side], tables.side_offsets[side + 1]):
        origin = get_piece_square(squares, piece)
        move_table = &tables.pieces[piece].move_tables[0][origin]
        capturers = move_table.en_passant_origins & sets[own_pawns ^ TYPE_COUNT]
        if not capturers or move_table.paths[move_table.count - 1] & ~lanes:
            continue
        double_push = <DoublePush*>calloc(1, sizeof(DoublePush))
        if not double_push:
            return False
        double_push.next = head[0]
        head[0] = double_push
        row_offsets = get_row_offsets(tables, squares, piece)
        passed_square = origin + get_pawn_push(side)
        double_push.row = tail
        double_push.successor_row = row - row_offsets[origin] + row_offsets[move_table.squares[move_table.count - 1]]
        double_push.lanes = lanes & ~move_table.paths[move_table.count - 1]
        while capturers:
            memcpy(successor_sets, sets, sizeof(successor_sets))
            successor_sets[own_pawns] ^= tables.rules.square_masks[origin]
            successor_sets[own_pawns ^ TYPE_COUNT] ^= (
                tables.rules.square_masks[pop_lsb128(&capturers)] | tables.rules.square_masks[passed_square]
            )
            score_exit(
                tables.layout,
                &opponent_exits.slices[PAWN][0],
                opponent_exits.cell_bytes,
                successor_sets,
                double_push.lanes,
                double_push.capture_codes,
            )
        for lane in range(SQUARE_COUNT):
            double_push.capture_codes[lane] = score_to_parent_code(double_push.capture_codes[lane])
    return True
