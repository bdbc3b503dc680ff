"""The piece values and precomputed masks that Malnirala's evaluation and static exchange evaluation share."""

from common.bitboard128 cimport bit128, pop_lsb128, u128
from common.bits cimport u8
from malnirala.rules cimport BLACK, FILE_COUNT, SQUARE_COUNT, TYPE_COUNT, WHITE, Rules

ctypedef struct EvaluationTables:
    int piece_values[TYPE_COUNT]
    u128 dark_squares
    u8 relative_ranks[2][SQUARE_COUNT]  # counted from each side's own edge
    u8 edge_distances[SQUARE_COUNT]  # in files
    u8 centre_distances[SQUARE_COUNT]  # Manhattan distances
    u128 slider_origins[2][SQUARE_COUNT]  # from which a rook and a bishop attack a square on an empty board
    u128 pawn_origins[2][SQUARE_COUNT]  # from which each side's pawn attacks a square
    u128 between[SQUARE_COUNT][SQUARE_COUNT]  # by target and origin


cdef inline int init_evaluation_tables(EvaluationTables* tables, const Rules* rules, dict description) except -1:
    cdef int square
    cdef int rank
    cdef int file
    tables.piece_values = description["piece_values"]
    for square in range(SQUARE_COUNT):
        rank = square // FILE_COUNT
        file = square % FILE_COUNT
        tables.relative_ranks[WHITE][square] = rank
        tables.relative_ranks[BLACK][square] = FILE_COUNT - 1 - rank
        tables.edge_distances[square] = min(file, FILE_COUNT - 1 - file)
        tables.centre_distances[square] = (
            FILE_COUNT - 2 - tables.edge_distances[square] - min(rank, FILE_COUNT - 1 - rank)
        )
        tables.dark_squares |= bit128(square) if (rank + file) % 2 == 0 else 0
        _add_attack_origin(tables, rules, square)
    return 0


cdef inline void _add_attack_origin(EvaluationTables* tables, const Rules* rules, int origin) noexcept:
    cdef int side
    cdef int slider
    cdef int direction
    cdef int target
    cdef u128 ray
    cdef u128 targets
    for side in range(2):
        targets = rules.pawn_moves[side][origin].captures
        while targets:
            target = pop_lsb128(&targets)
            tables.pawn_origins[side][target] |= rules.square_masks[origin]
    for slider in range(2):
        for direction in range(4):
            ray = rules.rays[slider][origin][direction]
            targets = ray
            while targets:
                target = pop_lsb128(&targets)
                tables.slider_origins[slider][target] |= rules.square_masks[origin]
                tables.between[target][origin] = (
                    ray & ~rules.square_masks[target] & (rules.squares_from[origin] ^ rules.squares_from[target])
                )
