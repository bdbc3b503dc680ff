"""The tablebase index of Malnirala: it maps each position to a cell of its slice.

A slice and its *twin*, which has the other side to move, share one *frame*: where the cross allows it, the colours are
swapped so that white has the greater material. A *set* is the pieces of one side and type. In the frame:

- One white king, the *anchor*, is mapped by a symmetry to the least square of its orbit.
- One black king, the *lane*, selects one of the 100 cells of a row by its square.
- The row index is a mixed-radix number. Its digits are the anchor's index and the rank of each set of other pieces.

A position has several cells if a side has two kings, or if the anchor is on an axis of symmetry. All hold its value.

A slice key has seven bits for each piece count. From the lowest, they are the mover's kings, rooks, bishops and pawns,
then the opponent's. The flags above them are non-zero if the slice has pawns and black is to move.
"""

from libc.string cimport memset

from common.binomial cimport binomial
from common.bitboard128 cimport bit128, lsb128, pop_lsb128, popcount128, u128
from common.bits cimport u8, u64
from common.cells cimport NOT_STORED
from malnirala.rules cimport BLACK, FILE_COUNT, KING, PAWN, SQUARE_COUNT, TYPE_COUNT, WHITE, Rules, State, all_squares

cdef enum:
    SET_COUNT = 8  # a set index is side * TYPE_COUNT + piece type
    WHITE_KINGS = 0
    BLACK_KINGS = 4
    MAX_SYMMETRIES = 8
    MAX_ROW_PIECES = 5
    ROW_BITS = 28  # the bits of a 128-bit word that a bitboard leaves free
    SIDE_BITS = 28

cdef enum:  # indices of Layout.symmetry_groups
    PAWNLESS = 0
    UPRIGHT = 1  # with pawns
    INVERTED = 2  # with pawns, and with the colours swapped: the symmetries that reverse the ranks

# The symmetries that apply to one kind of slice, and the anchor squares that they leave.
ctypedef struct SymmetryGroup:
    int symmetry_count
    u8 symmetries[MAX_SYMMETRIES]  # indices of Layout.permutations
    int anchor_count
    u8 anchors[SQUARE_COUNT]  # the least square of each orbit, in ascending order
    u8 anchor_indices[SQUARE_COUNT]  # by square: the index of its orbit in `anchors`
    u8 anchor_symmetries[SQUARE_COUNT]  # by square: a symmetry that maps it to its anchor square

ctypedef struct Layout:
    u8 permutations[MAX_SYMMETRIES][SQUARE_COUNT]  # the first is the identity
    SymmetryGroup symmetry_groups[3]
    # By set: the range of squares on which its pieces can stand.
    int first_squares[SET_COUNT]
    int square_counts[SET_COUNT]
    u128 end_ranks

ctypedef struct SliceShape:
    int counts[SET_COUNT]  # the pieces of each set in the frame, without the anchor and the lane
    int turn  # in the frame
    bint has_pawns
    bint is_black_to_move  # in the slice's own positions
    const SymmetryGroup* symmetry_group
    double unlimited_row_count  # for each anchor square
    u64 row_count  # the same, or 0 if the slice is too large to index


cdef inline int init_layout(Layout* layout, const Rules* rules, symmetries) except -1:
    cdef int index
    cdef int square
    cdef int side
    cdef int group_index
    cdef u8* permutation
    cdef list permutations = sorted(map(list, symmetries))
    if not 0 < len(permutations) <= MAX_SYMMETRIES or permutations[0] != list(range(SQUARE_COUNT)):
        raise ValueError(f"symmetries must be 1 to 8 permutations that include the identity, got {len(permutations)}")
    for index in range(len(permutations)):
        if sorted(permutations[index]) != permutations[0]:
            raise ValueError(f"symmetries must be permutations of the squares, got {permutations[index]}")
        permutation = layout.permutations[index]
        for square in range(SQUARE_COUNT):
            permutation[square] = permutations[index][square]
        _add_symmetry(&layout.symmetry_groups[PAWNLESS], index)
        if permutation[0] // FILE_COUNT == permutation[1] // FILE_COUNT:
            _add_symmetry(&layout.symmetry_groups[UPRIGHT if permutation[0] < FILE_COUNT else INVERTED], index)
    for group_index in range(3):
        _choose_anchors(layout, &layout.symmetry_groups[group_index])
    for index in range(SET_COUNT):
        layout.square_counts[index] = SQUARE_COUNT
    for side in range(2):
        layout.first_squares[side * TYPE_COUNT + PAWN] = lsb128(rules.pawn_squares[side])
        layout.square_counts[side * TYPE_COUNT + PAWN] = popcount128(rules.pawn_squares[side])
    layout.end_ranks = rules.last_rank[WHITE] | rules.last_rank[BLACK]
    return 0


cdef inline void _add_symmetry(SymmetryGroup* symmetry_group, int symmetry) noexcept:
    symmetry_group.symmetries[symmetry_group.symmetry_count] = symmetry
    symmetry_group.symmetry_count += 1


cdef inline void _choose_anchors(const Layout* layout, SymmetryGroup* symmetry_group) noexcept:
    cdef int square
    cdef int index
    cdef int image
    cdef u128 anchors = 0
    for square in range(SQUARE_COUNT):
        image = SQUARE_COUNT
        for index in range(symmetry_group.symmetry_count):
            if layout.permutations[symmetry_group.symmetries[index]][square] < image:
                symmetry_group.anchor_symmetries[square] = symmetry_group.symmetries[index]
                image = layout.permutations[symmetry_group.symmetries[index]][square]
        anchors |= bit128(image)
    for square in range(SQUARE_COUNT):
        image = layout.permutations[symmetry_group.anchor_symmetries[square]][square]
        symmetry_group.anchor_indices[square] = popcount128(anchors & bit128(image) - 1)
        symmetry_group.anchors[symmetry_group.anchor_indices[square]] = image
    symmetry_group.anchor_count = popcount128(anchors & all_squares())


cdef inline void free_layout(Layout* _layout) noexcept:
    pass


cdef inline bint is_slice_prepared(const Layout* _layout, u64 _key) noexcept nogil:
    return True


cdef inline int prepare_slice(Layout* _layout, u64 _key) except -1:
    return 0


cdef inline int get_piece_count(u64 key, int set_index) noexcept nogil:
    """Return the number of pieces in one set, where the mover's four sets come first."""
    return key >> 7 * set_index & 127


cdef inline u64 encode_slice_key(const int* counts, int turn) noexcept nogil:
    """Return the key for the `counts` of white's sets and then black's. The turn is stored only if there are pawns."""
    cdef u64 key = turn and counts[PAWN] + counts[TYPE_COUNT + PAWN] > 0
    cdef int set_index
    for set_index in range(SET_COUNT - 1, -1, -1):
        key = key << 7 | counts[set_index ^ turn * TYPE_COUNT]
    return key


cdef inline u64 get_slice_key(const State* state) noexcept nogil:
    """Return the key of the slice of `state`, or 0 if a side has no king."""
    cdef int counts[SET_COUNT]
    cdef int set_index
    for set_index in range(SET_COUNT):
        counts[set_index] = popcount128(state.by_side[set_index // TYPE_COUNT] & state.by_type[set_index % TYPE_COUNT])
    return encode_slice_key(counts, state.turn) if counts[WHITE_KINGS] and counts[BLACK_KINGS] else 0


cdef inline bint is_slice_key(u64 key) noexcept nogil:
    return key >> 2 * SIDE_BITS < 3 and get_piece_count(key, KING) and get_piece_count(key, TYPE_COUNT + KING)


cdef inline u64 _get_material_order(u64 key, int side) noexcept nogil:
    """Return a sort key for one side's material: first its number of pieces, then its count of each type."""
    cdef u64 piece_count = 0
    cdef u64 packed_counts = 0
    cdef int piece_type
    for piece_type in range(TYPE_COUNT):
        piece_count += get_piece_count(key, side * TYPE_COUNT + piece_type)
        packed_counts = packed_counts << 7 | get_piece_count(key, side * TYPE_COUNT + piece_type)
    return piece_count << SIDE_BITS | packed_counts


cdef inline void init_frame(const Layout* layout, u64 key, SliceShape* shape) noexcept nogil:
    """Fill all of `shape` except its piece counts and row counts."""
    shape.has_pawns = get_piece_count(key, PAWN) or get_piece_count(key, TYPE_COUNT + PAWN)
    shape.symmetry_group = &layout.symmetry_groups[UPRIGHT if shape.has_pawns else PAWNLESS]
    shape.is_black_to_move = key >> 2 * SIDE_BITS != 0
    if shape.has_pawns and not layout.symmetry_groups[INVERTED].symmetry_count:
        shape.turn = shape.is_black_to_move
    else:
        shape.turn = _get_material_order(key, 0) < _get_material_order(key, 1)


cdef inline void init_shape(const Layout* layout, u64 key, SliceShape* shape) noexcept nogil:
    cdef int set_index
    cdef int piece
    cdef int piece_count = 0
    init_frame(layout, key, shape)
    shape.unlimited_row_count = 1
    for set_index in range(SET_COUNT):
        shape.counts[set_index] = (
            get_piece_count(key, set_index ^ shape.turn * TYPE_COUNT) - (set_index % TYPE_COUNT == KING)
        )
        piece_count += shape.counts[set_index]
        for piece in range(shape.counts[set_index]):
            shape.unlimited_row_count = (
                shape.unlimited_row_count * (layout.square_counts[set_index] - piece) / (piece + 1)
            )
    shape.row_count = (
        <u64>shape.unlimited_row_count if piece_count <= MAX_ROW_PIECES
        and shape.unlimited_row_count < 1 << ROW_BITS else 0
    )


cdef inline const SymmetryGroup* get_symmetry_group(
    const Layout* layout, const SliceShape* shape, bint is_swapped
) noexcept nogil:
    if is_swapped and shape.has_pawns:
        return &layout.symmetry_groups[INVERTED]
    return shape.symmetry_group


cdef inline u64 count_cells(const Layout* layout, u64 key) noexcept nogil:
    """Return the number of cells, or 0 if the slice is too large to index."""
    cdef SliceShape shape
    init_shape(layout, key, &shape)
    return shape.row_count * shape.symmetry_group.anchor_count * SQUARE_COUNT


cdef inline u64 rank_set(const Layout* layout, int set_index, u128 squares, const u8* permutation) noexcept nogil:
    """Return the colexicographic rank of the image of `squares` under `permutation`."""
    cdef u64 rank = 0
    cdef int count = 0
    if not squares & (squares - 1):
        return permutation[lsb128(squares)] - layout.first_squares[set_index] if squares else 0
    squares = permute_squares(squares, permutation)
    while squares:
        count += 1
        rank += binomial(lsb128(squares) - layout.first_squares[set_index], count)
        squares &= squares - 1
    return rank


cdef inline u128 permute_squares(u128 squares, const u8* permutation) noexcept nogil:
    cdef u128 image = 0
    while squares:
        image |= bit128(permutation[lsb128(squares)])
        squares &= squares - 1
    return image


cdef inline u128 unrank_set(int count, u64 rank) noexcept nogil:
    """Return the set of `count` squares that has this colexicographic rank."""
    cdef u128 squares = 0
    cdef int square = SQUARE_COUNT
    while count > 1:
        square -= 1
        if binomial(square, count) <= rank:
            rank -= binomial(square, count)
            squares |= bit128(square)
            count -= 1
    return squares | bit128(rank) if count else 0


cdef inline u64 encode_row(
    const Layout* layout, const u128* sets, const u8* permutation, u64 anchor_index
) noexcept nogil:
    """Return the row index of `sets` under `permutation`. `sets` must hold neither the anchor nor the lane."""
    cdef u64 row = anchor_index
    cdef int set_index
    for set_index in range(SET_COUNT):
        if sets[set_index]:
            row *= binomial(layout.square_counts[set_index], popcount128(sets[set_index]))
            row += rank_set(layout, set_index, sets[set_index], permutation)
    return row


cdef inline u64 decode_row_digits(const Layout* layout, const SliceShape* shape, u64 row, u128* sets) noexcept nogil:
    """Invert `encode_row`: fill `sets`, and return the anchor index. Pieces of different sets may share a square."""
    cdef u64 radix
    cdef int set_index
    for set_index in range(SET_COUNT - 1, -1, -1):
        sets[set_index] = 0
        if shape.counts[set_index]:
            radix = binomial(layout.square_counts[set_index], shape.counts[set_index])
            sets[set_index] = unrank_set(shape.counts[set_index], row % radix) << layout.first_squares[set_index]
            row //= radix
    return row


cdef inline u128 decode_row(const Layout* layout, const SliceShape* shape, u64 row, u128* sets) noexcept nogil:
    """Fill `sets`, including the anchor. Return the empty squares, or 0 if two pieces share a square."""
    cdef u128 anchor = bit128(shape.symmetry_group.anchors[decode_row_digits(layout, shape, row, sets)])
    cdef u128 occupied = anchor
    cdef u128 overlap = 0
    cdef int set_index
    for set_index in range(SET_COUNT):
        overlap |= occupied & sets[set_index]
        occupied |= sets[set_index]
    sets[WHITE_KINGS] |= anchor
    return 0 if overlap else all_squares() ^ occupied


cdef inline u64 get_cell_index(const Layout* layout, const State* state) noexcept nogil:
    cdef u128 sets[SET_COUNT]
    cdef SliceShape shape
    cdef u64 row
    cdef u64 key = get_slice_key(state)
    cdef int set_index
    if state.en_passant or not key:
        return NOT_STORED
    if popcount128(state.by_side[0] | state.by_side[1]) > MAX_ROW_PIECES + 2:
        return 0
    init_frame(layout, key, &shape)
    cdef int is_swapped = shape.turn ^ state.turn
    for set_index in range(SET_COUNT):
        sets[set_index] = state.by_side[set_index // TYPE_COUNT ^ is_swapped] & state.by_type[set_index % TYPE_COUNT]
    cdef const SymmetryGroup* symmetry_group = get_symmetry_group(layout, &shape, is_swapped)
    cdef int anchor = pop_lsb128(&sets[WHITE_KINGS])
    cdef int lane = pop_lsb128(&sets[BLACK_KINGS])
    cdef const u8* permutation = layout.permutations[symmetry_group.anchor_symmetries[anchor]]
    row = encode_row(layout, sets, permutation, symmetry_group.anchor_indices[anchor])
    return row * SQUARE_COUNT + permutation[lane] if row * SQUARE_COUNT < NOT_STORED - SQUARE_COUNT else 0


cdef inline void _fill_state(const u128* sets, int is_swapped, int turn, State* state) noexcept nogil:
    cdef int set_index
    memset(state, 0, sizeof(State))
    state.turn = turn
    for set_index in range(SET_COUNT):
        state.by_side[set_index // TYPE_COUNT ^ is_swapped] |= sets[set_index]
        state.by_type[set_index % TYPE_COUNT] |= sets[set_index]


cdef inline bint decode_cell(const Layout* layout, u64 key, u64 cell, State* state) noexcept nogil:
    cdef u128 sets[SET_COUNT]
    cdef SliceShape shape
    cdef int set_index
    init_shape(layout, key, &shape)
    cdef u128 lane = decode_row(layout, &shape, cell // SQUARE_COUNT, sets) & bit128(cell % SQUARE_COUNT)
    cdef int is_swapped = shape.turn ^ shape.is_black_to_move
    sets[BLACK_KINGS] |= lane
    if is_swapped and shape.has_pawns:
        for set_index in range(SET_COUNT):
            sets[set_index] = permute_squares(
                sets[set_index], layout.permutations[layout.symmetry_groups[INVERTED].symmetries[0]]
            )
    _fill_state(sets, is_swapped, shape.is_black_to_move, state)
    return lane != 0


cdef inline int _get_placement_set(int step) noexcept nogil:
    """Return the set that an arrangement places at `step`. The pawns come first, because they have fewer squares."""
    return PAWN - step // 2 + step % 2 * TYPE_COUNT


cdef inline u64 count_arrangements(const Layout* layout, u64 key) noexcept nogil:
    cdef u64 arrangement_count = count_cells(layout, key) > 0
    cdef int step
    cdef int count
    cdef int free_square_count = SQUARE_COUNT
    for step in range(SET_COUNT if arrangement_count else 0):
        count = get_piece_count(key, _get_placement_set(step))
        arrangement_count *= binomial(free_square_count - 2 * FILE_COUNT * (step < 2), count)
        free_square_count -= count
    return arrangement_count


cdef inline void decode_arrangement(const Layout* layout, u64 key, u64 rank, State* state) noexcept nogil:
    cdef u128 sets[SET_COUNT]
    cdef u128 squares
    cdef u128 excluded
    cdef u128 lower_squares
    cdef u128 occupied = 0
    cdef u64 radix
    cdef int step
    cdef int count
    cdef int is_black_to_move = key >> 2 * SIDE_BITS != 0
    for step in range(SET_COUNT):
        count = get_piece_count(key, _get_placement_set(step))
        squares = 0
        if count:
            excluded = occupied | (layout.end_ranks if step < 2 else 0)
            radix = binomial(SQUARE_COUNT - popcount128(excluded), count)
            squares = unrank_set(count, rank % radix)
            rank //= radix
            while excluded:  # insert a zero bit at each excluded square
                lower_squares = (excluded & -excluded) - 1
                squares = squares & lower_squares | (squares & ~lower_squares) << 1
                excluded &= excluded - 1
        sets[_get_placement_set(step)] = squares
        occupied |= squares
    _fill_state(sets, is_black_to_move, is_black_to_move, state)
