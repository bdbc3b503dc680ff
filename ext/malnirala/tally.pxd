"""Counts the positions and symmetry classes of a Malnirala slice by code.

A class can have several cells. Only its *representative* is counted: the cell whose pieces are on the lowest squares.
"""

from libc.string cimport memset

from common.bitboard128 cimport bit128, lsb128, pop_lsb128, u128
from common.bits cimport u8, u64
from common.cells cimport Cell
from malnirala.index cimport (
    BLACK_KINGS, MAX_SYMMETRIES, SET_COUNT, WHITE_KINGS, Layout, SliceShape, SymmetryGroup, decode_row, init_shape,
    permute_squares,
)
from malnirala.rules cimport PAWN, SQUARE_COUNT, TYPE_COUNT, all_squares


cdef inline int _compare_with_image(u128 squares, const u8* permutation) noexcept nogil:
    """Return 0 if `squares` equals its image. Else return -1 if the image has the lowest differing square, or 1."""
    cdef u128 difference = squares ^ permute_squares(squares, permutation)
    if not difference:
        return 0
    return 1 if difference & -difference & squares else -1


cdef inline int _list_stabiliser(
    const Layout* layout, const SymmetryGroup* symmetry_group, const u128* sets, u8* stabiliser
) noexcept nogil:
    """Write the symmetries, except the identity, that fix every set but the black kings, and return their number.

    Return -1 if a symmetry maps those sets to lower squares, so that the row has no representative.
    """
    cdef int index
    cdef int set_index
    cdef int order
    cdef int stabiliser_size = 0
    for index in range(1, symmetry_group.symmetry_count):
        order = 0
        for set_index in range(SET_COUNT):
            if set_index != BLACK_KINGS:
                order = _compare_with_image(sets[set_index], layout.permutations[symmetry_group.symmetries[index]])
            if order:
                break
        if order < 0:
            return -1
        stabiliser[stabiliser_size] = symmetry_group.symmetries[index]
        stabiliser_size += order == 0
    return stabiliser_size


cdef inline int _get_class_size(
    const Layout* layout, int group_order, const u8* stabiliser, int stabiliser_size, u128 kings
) noexcept nogil:
    """Return the size of the class with these black `kings`, or 0 if the cell is not its representative."""
    cdef int index
    cdef int order
    cdef int fixing_count = 1
    for index in range(stabiliser_size):
        order = _compare_with_image(kings, layout.permutations[stabiliser[index]])
        if order < 0:
            return 0
        fixing_count += order == 0
    return group_order // fixing_count


cdef inline void tally_codes(
    const Layout* layout,
    u64 key,
    const Cell* cells,
    size_t part,
    size_t part_count,
    u64* arrangement_counts,
    u64* class_counts,
) noexcept nogil:
    cdef SliceShape shape
    cdef u128 sets[SET_COUNT]
    cdef u8 stabiliser[MAX_SYMMETRIES]
    cdef u64 histograms[4][256]  # four, so that a run of equal codes does not stall on one counter
    cdef u128 lanes
    cdef u64 row
    cdef u64 class_count
    cdef int lane
    cdef int stabiliser_size
    cdef int class_size
    cdef int code
    cdef int histogram
    cdef const Cell* codes
    init_shape(layout, key, &shape)
    cdef const SymmetryGroup* symmetry_group = shape.symmetry_group
    cdef u64 row_count = shape.row_count * symmetry_group.anchor_count
    memset(histograms, 0, sizeof(histograms))
    for row in range(<u64>(<u128>row_count * part // part_count), <u64>(<u128>row_count * (part + 1) // part_count)):
        lanes = decode_row(layout, &shape, row, sets)
        codes = cells + row * SQUARE_COUNT
        if not lanes or (sets[PAWN] | sets[TYPE_COUNT + PAWN]) & layout.end_ranks:
            continue
        stabiliser_size = _list_stabiliser(layout, symmetry_group, sets, stabiliser)
        if stabiliser_size < 0 or lsb128(sets[WHITE_KINGS]) != symmetry_group.anchors[row // shape.row_count]:
            continue
        lanes &= (sets[BLACK_KINGS] & -sets[BLACK_KINGS]) - 1
        if Cell is u8 and not stabiliser_size:
            for lane in range(SQUARE_COUNT // 4):
                for histogram in range(4):
                    histograms[histogram][codes[4 * lane + histogram]] += 1
            lanes ^= all_squares()
            while lanes:
                histograms[0][codes[pop_lsb128(&lanes)]] -= 1
        while lanes:
            lane = pop_lsb128(&lanes)
            class_size = _get_class_size(
                layout, symmetry_group.symmetry_count, stabiliser, stabiliser_size, sets[BLACK_KINGS] | bit128(lane)
            )
            arrangement_counts[codes[lane]] += class_size
            class_counts[codes[lane]] += class_size > 0
    for code in range(256):
        class_count = histograms[0][code] + histograms[1][code] + histograms[2][code] + histograms[3][code]
        arrangement_counts[code] += class_count * symmetry_group.symmetry_count
        class_counts[code] += class_count
