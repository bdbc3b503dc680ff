"""The two encodings of a position's value in a depth table.

A *code* is what a file stores: 0 for a draw, else depth + 1. So odd codes are losses for the side to move.
A *score* orders positions for the side that moves into them, so that the best move is a maximum:
0 is no move, then come the opponent's wins from fast to slow, the draw, and its losses from slow to fast.
"""

from common.bits cimport u8, u16, u64

ctypedef fused Cell:
    u8
    u16

cdef enum:
    DRAW = 0
    LOST = 1  # the side to move has lost: a loss at depth 0

cdef extern from * nogil:
    # The cell index of a position that has no cell, and whose value is that of its best move.
    # It is greater than every real index.
    const u64 NOT_STORED "(((uint64_t)1 << 44) - 1)"


cdef inline int read_code(const u8* address, size_t cell_bytes) noexcept nogil:
    return address[0] if cell_bytes == 1 else (<const u16*>address)[0]


cdef inline Cell get_draw_score(Cell _example) noexcept nogil:
    """Return the score of a draw. The argument only selects the cell type."""
    return 1 << (8 * sizeof(Cell) - 1)


cdef inline Cell code_to_score(Cell code) noexcept nogil:
    """Return the score of a code. It is exact for every code but the greatest that a Cell can hold."""
    cdef Cell half = code >> 1
    cdef Cell decisive_score = <Cell>~half if code & 1 else half
    return get_draw_score(code) if code == DRAW else decisive_score


cdef inline Cell score_to_parent_code(Cell score) noexcept nogil:
    """Return the code of a position whose best move has this score."""
    cdef Cell doubled = score + score
    return <Cell>(0 - doubled) if score >= get_draw_score(score) else <Cell>(doubled + 1)
