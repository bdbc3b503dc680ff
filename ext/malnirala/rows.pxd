"""Look-up tables for the quiet moves between the rows of a Malnirala slice.

The *row pieces* are all pieces but the anchor and the lane (see index.pxd). Their first set is the *lead*, and the
others are the *tail*. A *block* is the rows that share an anchor square and a placement of the lead, and is small
enough to stay in cache. If such blocks would be too small to amortise their set-up, the lead is empty.

A *lane mask* has a bit for each cell of a row. A quiet move of any piece but the lane is the same in all lanes, except
those in which the lane blocks it. So one AND and one OR make or unmake a move in 100 positions.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport calloc, free

from common.binomial cimport binomial
from common.bitboard128 cimport Vector128, bit128, load128, pop_lsb128, u128
from common.bits cimport u8, u32, u64
from malnirala.index cimport (
    MAX_ROW_PIECES, MAX_SYMMETRIES, PAWNLESS, SET_COUNT, Layout, SliceShape, SymmetryGroup, decode_row_digits,
    encode_row, init_shape, permute_squares, rank_set, unrank_set,
)
from malnirala.rules cimport FILE_COUNT, KING, PAWN, ROOK, SQUARE_COUNT, TYPE_COUNT, Rules, all_squares, get_pawn_push

cdef enum:
    MAX_PIECE_MOVES = 36  # four lines of nine squares, since a square can be reached from inside and outside the cross
    LANE_MASK_BYTES = 13

# The quiet moves of a piece from one square, or its unmoves, on an empty board.
ctypedef struct MoveTable:
    int count
    u8 squares[MAX_PIECE_MOVES]  # by move: its other end
    u128 paths[MAX_PIECE_MOVES]  # by move: its other end and the squares between, which must all be empty
    u64 blocked_moves[SQUARE_COUNT]  # by square: a bit for each move that a piece on it blocks
    u128 en_passant_origins  # if the last move is a double push: the squares from which a pawn can capture it

ctypedef struct RowPiece:
    int set_index
    int first_piece  # the pieces of its set are the `count` row pieces from this one
    int count
    const u32* row_offsets  # by [rank of the set's other pieces][square]: the set's term in the row index
    const MoveTable* move_tables[2]  # moves and unmoves, each by square

# All placements of the lead, or all placements of the tail.
ctypedef struct Placements:
    size_t count
    u64* squares  # by placement: one byte for each row piece
    u128* occupied
    u32* images[MAX_SYMMETRIES]  # by [symmetry][placement]: the index of its image

ctypedef struct RowTables:
    const Layout* layout
    const Rules* rules
    SliceShape shape
    RowPiece pieces[MAX_ROW_PIECES]
    int side_offsets[3]  # a side's row pieces are pieces[side_offsets[side]:side_offsets[side + 1]]
    u32* row_offsets[SET_COUNT]
    int lead_piece_count
    Placements leads
    Placements tails
    u8 fixing_symmetries[SQUARE_COUNT]  # by square: the reflection that fixes it, or 0 if there is none
    int inverse_symmetries[MAX_SYMMETRIES]
    u128 between[SQUARE_COUNT][SQUARE_COUNT]
    MoveTable move_tables[2][TYPE_COUNT + 1][SQUARE_COUNT]  # by [is unmove][type][square]; black's pawns come last
    u64 byte_masks[256]  # by byte: each of its bits widened to a byte
    u128 byte_images[MAX_SYMMETRIES][LANE_MASK_BYTES][256]  # by symmetry and by byte of a lane mask


cdef inline u64 count_leads(const Layout* layout, const SliceShape* shape) noexcept:
    """Return the number of placements of the first set of row pieces, or 1 if there is no second set."""
    cdef int set_index
    for set_index in range(SET_COUNT if shape.row_count else 0):
        if (
            shape.counts[set_index]
            and binomial(layout.square_counts[set_index], shape.counts[set_index]) < shape.row_count
        ):
            return binomial(layout.square_counts[set_index], shape.counts[set_index])
    return 1


cdef inline int init_row_tables(
    RowTables* tables, const Layout* layout, const Rules* rules, u64 key, bint has_lead
) except -1:
    """Fill `tables`, which must be zeroed. The caller must call `free_row_tables`, even after an error."""
    cdef int set_index
    cdef int index
    cdef int byte
    cdef int is_unmove
    cdef int piece_count = 0
    tables.layout = layout
    tables.rules = rules
    init_shape(layout, key, &tables.shape)
    if not tables.shape.row_count:
        raise ValueError(f"the slice with key {key} is too large to index")
    for byte in range(256):
        for index in range(8):
            tables.byte_masks[byte] |= <u64>(255 * (byte >> index & 1)) << 8 * index
    _init_move_tables(tables)
    for set_index in range(SET_COUNT):
        _init_row_offsets(tables, set_index)
        for index in range(piece_count, piece_count + tables.shape.counts[set_index]):
            tables.pieces[index].set_index = set_index
            tables.pieces[index].row_offsets = tables.row_offsets[set_index]
            tables.pieces[index].first_piece = piece_count
            tables.pieces[index].count = tables.shape.counts[set_index]
            for is_unmove in range(2):
                tables.pieces[index].move_tables[is_unmove] = tables.move_tables[is_unmove][
                    TYPE_COUNT if set_index == TYPE_COUNT + PAWN else set_index % TYPE_COUNT
                ]
        piece_count += tables.shape.counts[set_index]
        tables.side_offsets[set_index // TYPE_COUNT + 1] = piece_count
    for index in range(tables.shape.symmetry_group.symmetry_count):
        _init_symmetry_tables(tables, tables.shape.symmetry_group.symmetries[index])
    tables.leads.count = count_leads(layout, &tables.shape) if has_lead else 1
    tables.lead_piece_count = tables.pieces[0].count if tables.leads.count > 1 else 0
    tables.tails.count = tables.shape.row_count // tables.leads.count
    _init_placements(tables, &tables.leads, tables.tails.count, 0, tables.lead_piece_count)
    _init_placements(tables, &tables.tails, 1, tables.lead_piece_count, piece_count)
    return 0


cdef inline void free_row_tables(RowTables* tables) noexcept:
    cdef int set_index
    for set_index in range(SET_COUNT):
        free(tables.row_offsets[set_index])
    _free_placements(&tables.leads)
    _free_placements(&tables.tails)


cdef inline void _free_placements(Placements* placements) noexcept:
    cdef int symmetry
    free(placements.squares)
    free(placements.occupied)
    for symmetry in range(MAX_SYMMETRIES):
        free(placements.images[symmetry])


cdef inline void* allocate_zeroed(size_t byte_count) except NULL:
    cdef void* memory = calloc(byte_count, 1)
    if not memory:
        raise MemoryError
    return memory


cdef inline int _add_move(
    RowTables* tables, int piece_type, int origin, int target, u128 between, u128 en_passant_origins
) except -1:
    cdef MoveTable* move_table
    cdef int is_unmove
    cdef u128 path
    for is_unmove in range(2):
        move_table = &tables.move_tables[is_unmove][piece_type][target if is_unmove else origin]
        if move_table.count == MAX_PIECE_MOVES:
            raise ValueError(f"a piece has more than {<int>MAX_PIECE_MOVES} moves from or to one square")
        move_table.squares[move_table.count] = origin if is_unmove else target
        path = move_table.paths[move_table.count] = between | bit128(move_table.squares[move_table.count])
        while path:
            move_table.blocked_moves[pop_lsb128(&path)] |= <u64>1 << move_table.count
        move_table.en_passant_origins = en_passant_origins
        move_table.count += 1
    return 0


cdef inline int _init_move_tables(RowTables* tables) except -1:
    cdef const Rules* rules = tables.rules
    cdef int ray_index
    cdef int side
    cdef int origin
    cdef int target
    cdef int passed_square
    cdef u128 ray
    cdef u128 targets
    for origin in range(SQUARE_COUNT):
        targets = rules.king_attacks[origin]
        while targets:
            _add_move(tables, KING, origin, pop_lsb128(&targets), 0, 0)
        for ray_index in range(2 * 4):  # the four rays of a rook, then those of a bishop
            ray = targets = rules.rays[ray_index // 4][origin][ray_index % 4]
            while targets:
                target = pop_lsb128(&targets)
                tables.between[origin][target] = ray & (bit128(target) - 1 if target > origin else targets)
                _add_move(tables, ROOK + ray_index // 4, origin, target, tables.between[origin][target], 0)
        for side in range(2):
            targets = rules.pawn_moves[side][origin].pushes & rules.pawn_squares[side]
            while targets and rules.pawn_squares[side] & bit128(origin):
                _add_move(tables, PAWN + side, origin, pop_lsb128(&targets), 0, 0)
    for origin in range(SQUARE_COUNT):
        for side in range(2):
            if rules.pawn_moves[side][origin].double_push:
                passed_square = origin + get_pawn_push(side)
                _add_move(
                    tables, PAWN + side, origin, passed_square + get_pawn_push(side), bit128(passed_square),
                    rules.en_passant_origins[passed_square],
                )
    return 0


cdef inline int _init_row_offsets(RowTables* tables, int set_index) except -1:
    cdef const Layout* layout = tables.layout
    cdef int later_set
    cdef int square
    cdef int count = tables.shape.counts[set_index]
    cdef int first_square = layout.first_squares[set_index]
    cdef u64 rank
    cdef u64 stride = 1
    cdef u128 other_squares
    if not count:
        return 0
    for later_set in range(set_index + 1, SET_COUNT):
        stride *= binomial(layout.square_counts[later_set], tables.shape.counts[later_set])
    tables.row_offsets[set_index] = (
        <u32*>allocate_zeroed(binomial(layout.square_counts[set_index], count - 1) * SQUARE_COUNT * sizeof(u32))
    )
    for rank in range(binomial(layout.square_counts[set_index], count - 1)):
        other_squares = unrank_set(count - 1, rank) << first_square
        for square in range(first_square, first_square + layout.square_counts[set_index]):
            if not other_squares & bit128(square):
                tables.row_offsets[set_index][rank * SQUARE_COUNT + square] = stride * rank_set(
                    layout, set_index, other_squares | bit128(square), layout.permutations[0]
                )
    return 0


cdef inline int _init_symmetry_tables(RowTables* tables, int symmetry) except -1:
    cdef const u8* permutation = tables.layout.permutations[symmetry]
    cdef int index
    for index in range(tables.layout.symmetry_groups[PAWNLESS].symmetry_count):
        if tables.layout.permutations[index][permutation[1]] == 1:  # only the identity fixes b1
            tables.inverse_symmetries[symmetry] = index
    for index in range(SQUARE_COUNT if symmetry else 0):
        if permutation[index] == index:
            tables.fixing_symmetries[index] = symmetry
    for index in range(LANE_MASK_BYTES * 256):
        tables.byte_images[symmetry][index >> 8][index & 255] = permute_squares(
            <u128>(index & 255) << 8 * (index >> 8) & all_squares(), permutation
        )
    return 0


cdef inline int _init_placements(
    const RowTables* tables, Placements* placements, u64 stride, int first_piece, int end_piece
) except -1:
    """Fill `placements` for the row pieces from `first_piece` to `end_piece`, whose unit in a row index is `stride`."""
    cdef const SymmetryGroup* symmetry_group = tables.shape.symmetry_group
    cdef u128 sets[SET_COUNT]
    cdef size_t placement
    cdef int index
    cdef int square
    placements.squares = <u64*>allocate_zeroed(placements.count * sizeof(u64))
    placements.occupied = <u128*>allocate_zeroed(placements.count * sizeof(u128))
    for index in range(symmetry_group.symmetry_count):
        placements.images[symmetry_group.symmetries[index]] = <u32*>allocate_zeroed(placements.count * sizeof(u32))
    for placement in range(placements.count):
        PyErr_CheckSignals()
        decode_row_digits(tables.layout, &tables.shape, placement * stride, sets)
        for index in range(symmetry_group.symmetry_count):
            placements.images[symmetry_group.symmetries[index]][placement] = (
                encode_row(tables.layout, sets, tables.layout.permutations[symmetry_group.symmetries[index]], 0)
                // stride
                % placements.count
            )
        for index in range(first_piece, end_piece):
            square = pop_lsb128(&sets[tables.pieces[index].set_index])
            placements.squares[placement] |= <u64>square << 8 * index
            placements.occupied[placement] |= bit128(square)
    return 0


cdef inline int get_piece_square(u64 squares, int piece) noexcept nogil:
    return squares >> 8 * piece & 255


cdef inline size_t get_successor_block(const RowTables* tables, size_t block, int anchor) noexcept nogil:
    """Return the block that holds the positions of `block` after the anchor moves to the square `anchor`."""
    cdef const SymmetryGroup* symmetry_group = tables.shape.symmetry_group
    cdef size_t lead = tables.leads.images[symmetry_group.anchor_symmetries[anchor]][block % tables.leads.count]
    return symmetry_group.anchor_indices[anchor] * tables.leads.count + lead


cdef inline size_t get_mirror_block(const RowTables* tables, size_t block) noexcept nogil:
    """Return the mirror image of `block`, which is `block` itself unless the anchor is on an axis of symmetry.

    Of two such blocks, only the lesser is solved.
    """
    cdef size_t lead = block % tables.leads.count
    cdef int anchor = tables.shape.symmetry_group.anchors[block // tables.leads.count]
    return block - lead + tables.leads.images[tables.fixing_symmetries[anchor]][lead]


cdef inline const u32* get_row_offsets(const RowTables* tables, u64 squares, int piece) noexcept nogil:
    """Return, for each square of `piece`, the term of its set in the row index."""
    cdef const RowPiece* mover = &tables.pieces[piece]
    cdef u64 rank = 0
    cdef int other_piece
    cdef int count = 0
    if mover.count > 1:
        for other_piece in range(mover.first_piece, mover.first_piece + mover.count):
            if other_piece != piece:
                count += 1
                rank += binomial(
                    get_piece_square(squares, other_piece) - tables.layout.first_squares[mover.set_index], count
                )
    return mover.row_offsets + rank * SQUARE_COUNT


cdef inline bint allows_en_passant(
    const RowTables* tables, const MoveTable* move_table, u64 squares, int side
) noexcept nogil:
    cdef int piece
    if move_table.en_passant_origins:
        for piece in range(tables.side_offsets[side ^ 1], tables.side_offsets[(side ^ 1) + 1]):
            if (
                tables.pieces[piece].set_index % TYPE_COUNT == PAWN
                and move_table.en_passant_origins & tables.rules.square_masks[get_piece_square(squares, piece)]
            ):
                return True
    return False


cdef inline u64 get_unblocked_moves(
    const RowTables* tables, const MoveTable* move_table, int anchor, u64 squares, int side
) noexcept nogil:
    """Return a bit for each move that only the lane could block, and that allows no capture en passant."""
    cdef u64 blocked_moves = move_table.blocked_moves[anchor]
    cdef int piece
    for piece in range(tables.side_offsets[2]):
        blocked_moves |= move_table.blocked_moves[get_piece_square(squares, piece)]
    return ((<u64>1 << move_table.count - allows_en_passant(tables, move_table, squares, side)) - 1) & ~blocked_moves


cdef inline Vector128 permute_lanes(const RowTables* tables, int symmetry, const u128* lanes) noexcept nogil:
    cdef Vector128 image = load128(&tables.byte_images[symmetry][0][(<const u8*>lanes)[0]])
    cdef int byte
    for byte in range(1, LANE_MASK_BYTES):
        image |= load128(&tables.byte_images[symmetry][byte][(<const u8*>lanes)[byte]])
    return image


cdef inline u128 get_king_neighbours(const RowTables* tables, u128 lanes) noexcept nogil:
    """Return the squares that are a king's move from any of `lanes`. Bits beyond the board may be set."""
    cdef u128 horizontal = lanes << 1 & tables.rules.not_edge_file[0] | lanes >> 1 & tables.rules.not_edge_file[1]
    return horizontal | (horizontal | lanes) << FILE_COUNT | (horizontal | lanes) >> FILE_COUNT
