"""Solves the cells of Ahnu and Dhivu in square tiles, given the values that their moves lead to.

The only cycle in the game is between a cell and its *twin*, which has the same hands with the opponent to move. Their
two equations are solved directly.

A value is the *equity* 2p - 1 of a probability p of winning, in units of 1 / EQUITY_SCALE, so the opponent's value is
its negative. Sums are exact, and a value is truncated once. It is a weighted mean of earlier values, so a slice adds
at most one unit of error. A player's *mover value* applies when it is to move, and its *waiting value* when the
opponent is.
"""

from libc.string cimport memcpy, memset

from ahnu_and_dhivu.rules cimport SCORE_COUNT
from common.race cimport MAX_PIECES, i64

cdef enum:
    EQUITY_SCALE = 1 << 30
    ALL_SCORES = 7  # as a set, with a bit for each score

# In C, because Cython cannot define an array in a .pxd file that has no module.
cdef extern from * nogil:
    """
    enum { TAVERN_TILE_LANES = 32 };
    static int tavern_win_row[TAVERN_TILE_LANES], tavern_loss_row[TAVERN_TILE_LANES];
    """
    enum:
        LANES "TAVERN_TILE_LANES"
    int WIN_ROW "tavern_win_row"[LANES]
    int LOSS_ROW "tavern_loss_row"[LANES]

ctypedef struct Tile:  # one player's values, with a row for each of its hands and a lane for each of the opponent's
    size_t row_count
    const int* successor_rows[LANES][SCORE_COUNT][MAX_PIECES]  # the values after each move, padded with LOSS_ROW
    int best_values[SCORE_COUNT][LANES][LANES]  # the value after the best move
    int movable_scores[LANES]  # a bit for each score that has a move
    int mover_values[LANES][LANES]
    int waiting_values[LANES][LANES]

ctypedef struct Equation:  # own_factor * value = constant - twin_factor * the twin's value
    i64 own_factor
    i64 constant
    i64 twin_factor


cdef inline void init_constant_rows() noexcept nogil:
    """Fill WIN_ROW and LOSS_ROW. The module must call this once, on import."""
    cdef size_t lane
    for lane in range(LANES):
        WIN_ROW[lane] = EQUITY_SCALE
        LOSS_ROW[lane] = -EQUITY_SCALE


cdef inline void init_tile(Tile* tile) noexcept nogil:
    cdef size_t index
    memset(tile, 0, sizeof(Tile))
    for index in range(LANES * SCORE_COUNT * MAX_PIECES):
        (<const int**>tile.successor_rows)[index] = LOSS_ROW


cdef inline void compute_best_values(Tile* tile) noexcept nogil:
    """Fill `best_values`. All MAX_PIECES moves are written out, since compilers do not vectorise a loop over them."""
    cdef const int** rows
    cdef int maxima[LANES]
    cdef size_t row
    cdef size_t score
    cdef size_t lane
    for row in range(tile.row_count):
        for score in range(SCORE_COUNT):
            rows = tile.successor_rows[row][score]
            for lane in range(LANES):
                maxima[lane] = max(
                    rows[0][lane], rows[1][lane], rows[2][lane], rows[3][lane], rows[4][lane], rows[5][lane]
                )
            memcpy(tile.best_values[score][row], maxima, sizeof(maxima))


cdef inline void solve_forced_tiles(Tile* tiles) noexcept nogil:
    """Solve white's tile and red's where neither may pass, so the equations are linear. Only the division rounds."""
    # The fields of Equation, as doubles for SIMD.
    cdef double own_factors[2][LANES]
    cdef double twin_factors[2][LANES]
    cdef double constants[2][LANES][LANES]
    cdef double transposed_constants[LANES][LANES]
    cdef double one_weight
    cdef double three_weight
    cdef double five_weight
    cdef int moving_scores
    cdef size_t side
    cdef size_t row
    cdef size_t lane
    for side in range(2):
        for row in range(LANES):
            moving_scores = tiles[side].movable_scores[row] or ALL_SCORES  # rows past a block's end have no move
            one_weight = 3 * (moving_scores & 1)
            three_weight = 3 * (moving_scores >> 1 & 1)
            five_weight = moving_scores >> 2
            own_factors[side][row] = 7 + five_weight
            twin_factors[side][row] = 7 - one_weight - three_weight
            for lane in range(LANES):
                constants[side][row][lane] = (
                    one_weight * tiles[side].best_values[0][row][lane]
                    + three_weight * tiles[side].best_values[1][row][lane]
                    + five_weight * tiles[side].best_values[2][row][lane]
                )
    for row in range(LANES):
        for lane in range(LANES):
            transposed_constants[row][lane] = constants[1][lane][row]

    # Cramer's rule
    cdef double white_constant
    cdef double red_constant
    cdef double inverse_determinant
    for row in range(LANES):
        for lane in range(LANES):
            white_constant = constants[0][row][lane]
            red_constant = transposed_constants[row][lane]
            inverse_determinant = 1 / (
                own_factors[0][row] * own_factors[1][lane] - twin_factors[0][row] * twin_factors[1][lane]
            )
            tiles[0].mover_values[row][lane] = <int>(
                (white_constant * own_factors[1][lane] - twin_factors[0][row] * red_constant) * inverse_determinant
            )
            tiles[0].waiting_values[row][lane] = <int>(
                (twin_factors[1][lane] * white_constant - red_constant * own_factors[0][row]) * inverse_determinant
            )
    _copy_values_to_red(tiles)


cdef inline i64 solve_passing_tiles(
    Tile* tiles, size_t row_count, size_t column_count, const bint* may_pass
) noexcept nogil:
    """Solve white's tile and red's where a player may pass. Return the greatest result of `_solve_twin_cells`."""
    cdef int best_values[2 * SCORE_COUNT]
    cdef int movable_scores[2]
    cdef int values[2]
    cdef i64 max_error = 0
    cdef size_t row
    cdef size_t lane
    cdef size_t score
    for row in range(min(row_count, <size_t>LANES)):
        for lane in range(min(column_count, <size_t>LANES)):
            for score in range(SCORE_COUNT):
                best_values[score] = tiles[0].best_values[score][row][lane]
                best_values[SCORE_COUNT + score] = tiles[1].best_values[score][lane][row]
            movable_scores[0] = tiles[0].movable_scores[row]
            movable_scores[1] = tiles[1].movable_scores[lane]
            max_error = max(max_error, _solve_twin_cells(best_values, movable_scores, may_pass, values))
            tiles[0].mover_values[row][lane] = values[0]
            tiles[0].waiting_values[row][lane] = -values[1]
    _copy_values_to_red(tiles)
    return max_error


cdef inline void _copy_values_to_red(Tile* tiles) noexcept nogil:
    cdef size_t row
    cdef size_t lane
    for row in range(LANES):
        for lane in range(LANES):
            tiles[1].mover_values[row][lane] = -tiles[0].waiting_values[lane][row]
            tiles[1].waiting_values[row][lane] = -tiles[0].mover_values[lane][row]


cdef inline Equation _make_equation(const int* best_values, int moving_scores) noexcept nogil:
    """Return the equation of a player who moves on `moving_scores`, and passes on the others."""
    cdef i64 one_weight = 3 * (moving_scores & 1)
    cdef i64 three_weight = 3 * (moving_scores >> 1 & 1)
    cdef i64 five_weight = moving_scores >> 2
    return Equation(
        7 + five_weight,
        one_weight * best_values[0] + three_weight * best_values[1] + five_weight * best_values[2],
        7 - one_weight - three_weight,
    )


cdef inline int _find_improving_scores(
    const int* best_values, i64 mover_numerator, i64 waiting_numerator, i64 denominator
) noexcept nogil:
    """Return the set of scores on which the best move is at least as good as a pass."""
    return (
        (best_values[0] * denominator >= waiting_numerator)
        | (best_values[1] * denominator >= waiting_numerator) << 1
        | (best_values[2] * denominator >= mover_numerator) << 2
    )


cdef inline i64 _solve_twin_cells(
    const int* best_values, const int* movable_scores, const bint* may_pass, int* values
) noexcept nogil:
    """Write white's and red's mover values, found by policy iteration. Each argument has white's items, then red's.

    White always keeps some move. Return a bound on the error that this causes if both prefer to pass for ever, which is
    not positive otherwise.
    """
    cdef const int* red_best_values = best_values + SCORE_COUNT
    cdef int white_scores = movable_scores[0]
    cdef int red_scores = movable_scores[1]
    cdef int new_scores
    cdef Equation white
    cdef Equation red
    cdef i64 white_numerator
    cdef i64 red_numerator
    cdef i64 denominator
    while True:
        white = _make_equation(best_values, white_scores)
        red = _make_equation(red_best_values, red_scores)
        white_numerator = white.constant * red.own_factor - white.twin_factor * red.constant
        red_numerator = red.constant * white.own_factor - red.twin_factor * white.constant
        denominator = max(white.own_factor * red.own_factor - white.twin_factor * red.twin_factor, 1)
        new_scores = movable_scores[1] & _find_improving_scores(
            red_best_values, red_numerator, -white_numerator, denominator
        )
        if may_pass[1] and new_scores != red_scores:
            red_scores = new_scores
            continue
        new_scores = movable_scores[0] & _find_improving_scores(
            best_values, white_numerator, -red_numerator, denominator
        )
        if not may_pass[0] or new_scores == white_scores:
            break
        white_scores = new_scores
    values[0] = <int>(white_numerator / <double>denominator)
    values[1] = <int>(red_numerator / <double>denominator)
    if not (may_pass[0] and may_pass[1]):
        return 0
    return (
        -<i64>max(best_values[0], best_values[1], best_values[2])
        - max(red_best_values[0], red_best_values[1], red_best_values[2])
    )
