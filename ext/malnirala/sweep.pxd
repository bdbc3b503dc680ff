"""A faster way to find black's losses when it has one king and one rook or bishop, as in most hard endings.

A *tile* is the 100 rows that differ only in that piece's square. The piece can escape along a ray if the ray's first
square is an escape, or if that square is empty and it can escape along the rest of the ray. Rays share their suffixes,
so dynamic programming solves a tile in a few hundred steps. That is less work than generating the unmoves of a quarter
of its rows and checking the predecessors.
"""

from libc.string cimport memset

from common.bitboard128 cimport Vector128, bit128, load128, lsb128, msb128, u128
from common.bits cimport u16
from malnirala.rows cimport RowTables
from malnirala.rules cimport BLACK, KING, PAWN, ROOK, SQUARE_COUNT, TYPE_COUNT

cdef enum:
    MAX_RAYS = 3601  # nine suffixes of four rays from each square, and the empty ray

ctypedef struct Ray:
    u16 first_square
    u16 suffix  # the index of the rest of the ray, which is lower than this ray's; 0 is the empty ray

ctypedef struct RayTree:
    int ray_count  # 0 if black has other material, so that the slice cannot be swept
    Ray rays[MAX_RAYS]
    u16 square_rays[SQUARE_COUNT][4]  # the indices of the rays from each square


cdef inline int init_ray_tree(RayTree* ray_tree, const RowTables* tables) except -1:
    cdef int square
    cdef int direction
    cdef int piece = tables.side_offsets[BLACK]
    cdef int piece_type = (
        tables.pieces[piece].set_index % TYPE_COUNT if tables.side_offsets[BLACK + 1] == piece + 1 else KING
    )
    cdef dict ray_indices = {}
    ray_tree.ray_count = piece_type != KING and piece_type != PAWN
    for square in range(SQUARE_COUNT if ray_tree.ray_count else 0):
        for direction in range(4):
            ray_tree.square_rays[square][direction] = _intern_ray(
                ray_tree, tables.rules.rays[piece_type - ROOK][square][direction], direction < 2, ray_indices
            )
    return 0


cdef inline int _intern_ray(RayTree* ray_tree, u128 squares, bint is_ascending, dict ray_indices) except -1:
    """Return the index of the ray `squares`, adding it and its suffixes if they are new."""
    if not squares:
        return 0
    cdef int suffix
    cdef int first_square = lsb128(squares) if is_ascending else msb128(squares)
    suffix = _intern_ray(ray_tree, squares ^ bit128(first_square), is_ascending, ray_indices)
    if (first_square, suffix) not in ray_indices:
        if ray_tree.ray_count == MAX_RAYS:
            raise ValueError(f"the rays have more than {<int>MAX_RAYS} distinct suffixes")
        ray_indices[first_square, suffix] = ray_tree.ray_count
        ray_tree.rays[ray_tree.ray_count].first_square = first_square
        ray_tree.rays[ray_tree.ray_count].suffix = suffix
        ray_tree.ray_count += 1
    return ray_indices[first_square, suffix]


cdef inline void sweep_tile(
    const RayTree* ray_tree, const u128* escapes, const u128* empty_lanes, u128* escaping_lanes
) noexcept nogil:
    """Write, for each square of the piece, the lanes in which it can move to one of `escapes`.

    `empty_lanes[square]` has the lanes in which that square is empty.
    """
    cdef Vector128 ray_escapes[MAX_RAYS]
    cdef const u16* rays
    cdef int index
    cdef int first_square
    memset(ray_escapes, 0, sizeof(Vector128))
    for index in range(1, ray_tree.ray_count):
        first_square = ray_tree.rays[index].first_square
        ray_escapes[index] = (
            load128(escapes + first_square)
            | ray_escapes[ray_tree.rays[index].suffix] & load128(empty_lanes + first_square)
        )
    for index in range(SQUARE_COUNT):
        rays = ray_tree.square_rays[index]
        (<Vector128*>escaping_lanes)[index] = (
            ray_escapes[rays[0]] | ray_escapes[rays[1]] | ray_escapes[rays[2]] | ray_escapes[rays[3]]
        )
