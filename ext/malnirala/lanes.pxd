"""Conversions between a row of 100 cells and a lane mask, which has a bit for each cell.

Until it is resolved, a cell holds its *exit code*: the code that its best exit would give (see exits.pxd). Each row has
a one-byte *wake tag*, a hash of its next exit code, so that `memchr` finds the rows to process in a ply.
"""

from libc.string cimport memcpy, memset

from common.bitboard128 cimport u128
from common.bits cimport AVX2, movemask, u8, u32, u64
from common.cells cimport Cell
from malnirala.exits cimport DRAWN_EXIT
from malnirala.rows cimport LANE_MASK_BYTES, RowTables
from malnirala.rules cimport SQUARE_COUNT


cdef inline u8 get_wake_tag(int code) noexcept nogil:
    return code // 2 % 255 + 1


cdef inline u128 find_equal_lanes(const Cell* cells, Cell code) noexcept nogil:
    cdef u8 flags[128]
    cdef u128 lanes = 0
    cdef int lane
    memset(flags + 96, 0, 32)
    for lane in range(SQUARE_COUNT):
        flags[lane] = 255 if cells[lane] == code else 0
    if AVX2:
        for lane in range(4):
            lanes |= <u128>movemask(flags + 32 * lane) << 32 * lane
    else:
        for lane in range(LANE_MASK_BYTES):  # the product gathers one bit of each byte in its top byte
            lanes |= <u128>(((<u64*>flags)[lane] & 0x0101010101010101UL) * 0x0102040810204080UL >> 56) << 8 * lane
    return lanes


cdef inline int find_next_exit_code(const Cell* cells, int code) noexcept nogil:
    """Return the least code in the row that is at least `code` and has the same parity, or 0 if there is none."""
    cdef Cell gap
    cdef Cell min_gap = <Cell>-1
    cdef int lane
    for lane in range(SQUARE_COUNT):
        gap = cells[lane] - <Cell>code
        min_gap = min(min_gap, <Cell>(gap | -(gap & 1)))
    return code + min_gap if code + min_gap < <Cell>DRAWN_EXIT else 0


cdef inline u128 init_row(Cell* cells, u128 lanes, bint is_loser, u8* wake_tag) noexcept nogil:
    """Set the row's wake tag for a new pass, and return its candidate lanes.

    The loser's candidates are the `lanes` that have no exit. Its drawn exits are cleared to DRAW.
    """
    cdef int lane
    cdef int code = find_next_exit_code(cells, 3 if is_loser else 2)
    wake_tag[0] = get_wake_tag(code) if code else 0
    if is_loser:
        lanes &= find_equal_lanes(cells, <Cell>0)
        for lane in range(SQUARE_COUNT):
            cells[lane] = 0 if cells[lane] == <Cell>DRAWN_EXIT else cells[lane]
    return lanes


cdef inline u128 apply_row_exits(Cell* cells, int code, u8* wake_tag) noexcept nogil:
    """Return the lanes whose exit code is `code`, and advance the wake tag.

    A losing exit code is only a lower bound on the depth of a loss, so it is cleared.
    """
    cdef u128 lanes = find_equal_lanes(cells, <Cell>code) if code < <Cell>DRAWN_EXIT else 0
    cdef int lane
    cdef int next_code = find_next_exit_code(cells, code + 2)
    wake_tag[0] = get_wake_tag(next_code) if next_code else 0
    if code & 1:
        for lane in range(SQUARE_COUNT):
            cells[lane] = 0 if cells[lane] == <Cell>code else cells[lane]
    return lanes


cdef inline void fill_lanes(const RowTables* tables, u8* cells, const u8* lanes, u8 code) noexcept nogil:
    """Write `code` to the cells in the lane mask `lanes`: eight at a time, and then the last four."""
    cdef u64 repeated_code = code * 0x0101010101010101UL
    cdef u64 eight_cells
    cdef u32 four_cells
    cdef int byte
    for byte in range(SQUARE_COUNT // 8):
        memcpy(&eight_cells, cells + 8 * byte, 8)
        eight_cells ^= (eight_cells ^ repeated_code) & tables.byte_masks[lanes[byte]]
        memcpy(cells + 8 * byte, &eight_cells, 8)
    memcpy(&four_cells, cells + SQUARE_COUNT - 4, 4)
    four_cells ^= <u32>((four_cells ^ repeated_code) & tables.byte_masks[lanes[SQUARE_COUNT // 8]])
    memcpy(cells + SQUARE_COUNT - 4, &four_cells, 4)
