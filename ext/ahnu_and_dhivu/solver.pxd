"""Solves Ahnu and Dhivu by backward induction, in a sliding window of slices.

Every move lowers a level by at most five, so a slice needs only the five before it. The window keeps each player's
mover values and waiting values (see tiles.pxd) in ring buffers with one *slot* for each slice. A block is stored in
*strips* of LANES hands of the opponent, so that a move reads one contiguous row of a strip.

Side 0 is white and side 1 is red. If both have the same graph, they share their values.
"""

from libc.string cimport memcpy, memset

from ahnu_and_dhivu.graph cimport Graph, count_level_hands, get_successors
from ahnu_and_dhivu.index cimport MAX_LEVEL_COUNT
from ahnu_and_dhivu.rules cimport FIVE, SCORE_COUNT, get_distance
from ahnu_and_dhivu.tiles cimport (
    EQUITY_SCALE, LANES, LOSS_ROW, WIN_ROW, Tile, compute_best_values, init_tile, solve_forced_tiles,
    solve_passing_tiles,
)
from common.allocations cimport Allocations, allocate_zeroed
from common.bits cimport prefetch, u16, u32
from common.race cimport i64

cdef enum:
    MOVER_SLOTS = 6  # a 5 leads up to five slices back, with the same player to move
    WAITING_SLOTS = 4  # a 1 or a 3 leads up to three slices back, with the opponent to move

ctypedef struct Window:
    const Graph* graphs[2]
    size_t side_count  # 1 if both sides have the same graph
    size_t last_key
    size_t slot_size
    size_t* block_offsets  # [key][side][the side's level]: where the block starts in its slot
    int* values
    Allocations allocations

ctypedef struct TileLocation:  # of a tile in one side's block
    size_t side
    size_t level
    size_t opponent_level
    size_t first_row
    size_t strip

ctypedef struct CodeOutput:
    void* blocks[2]  # each side's block of codes, or NULL
    size_t cell_bytes
    double scale  # the code of a certain win

ctypedef struct Regret:
    i64 value
    size_t white_hand
    size_t red_hand
    size_t score


cdef inline size_t _count_strips(size_t hand_count) noexcept nogil:
    return (hand_count + LANES - 1) // LANES


cdef inline int init_window(Window* window, const Graph* white, const Graph* red, size_t last_key) except -1:
    """Fill all fields but `values`."""
    cdef size_t key
    cdef size_t side
    cdef size_t level
    cdef size_t offset
    cdef size_t strip_count
    window.graphs[0] = white
    window.graphs[1] = red
    window.side_count = 1 if white == red else 2
    window.last_key = min(last_key, white.max_level + red.max_level)
    window.block_offsets = <size_t*>allocate_zeroed(
        &window.allocations, 2 * (window.last_key + 1) * MAX_LEVEL_COUNT * sizeof(size_t)
    )
    for key in range(window.last_key + 1):
        offset = 0
        for side in range(window.side_count):
            for level in range(1, min(key, window.graphs[side].max_level + 1)):
                window.block_offsets[(2 * key + side) * MAX_LEVEL_COUNT + level] = offset
                strip_count = _count_strips(count_level_hands(window.graphs[1 - side], key - level))
                offset += count_level_hands(window.graphs[side], level) * strip_count * LANES
        window.slot_size = max(window.slot_size, offset)
    return 0


cdef inline size_t count_window_bytes(const Window* window) noexcept nogil:
    return (MOVER_SLOTS + WAITING_SLOTS) * window.slot_size * sizeof(int)


cdef inline int* _get_strip(
    const Window* window, size_t side, size_t level, size_t opponent_level, size_t strip, bint is_waiting
) noexcept nogil:
    cdef size_t key = level + opponent_level
    cdef size_t slot = MOVER_SLOTS + key % WAITING_SLOTS if is_waiting else key % MOVER_SLOTS
    cdef size_t row_count = count_level_hands(window.graphs[side], level)
    return (
        window.values + slot * window.slot_size + strip * row_count * LANES
        + window.block_offsets[(2 * key + side % window.side_count) * MAX_LEVEL_COUNT + level]
    )


cdef inline const int* get_white_row(
    const Window* window, size_t hand, size_t red_level, size_t strip, bint is_waiting
) noexcept nogil:
    """Return white's LANES values with `hand`, against one strip of red's hands."""
    if not hand:
        return WIN_ROW
    cdef const Graph* white = window.graphs[0]
    cdef size_t level = white.levels[hand]
    return _get_strip(window, 0, level, red_level, strip, is_waiting) + (hand - white.level_starts[level]) * LANES


cdef inline void _find_successor_rows(const Window* window, TileLocation location, Tile* tile) noexcept nogil:
    """Fill the tile's `row_count`, `movable_scores` and `successor_rows`, and prefetch those rows."""
    cdef const Graph* graph = window.graphs[location.side]
    cdef size_t first_hand = graph.level_starts[location.level] + location.first_row
    cdef size_t row_count = min(<size_t>LANES, count_level_hands(graph, location.level) - location.first_row)

    # The strips and the first hands of the levels that a 1, a 3, a 5 and entering lead to.
    cdef const int* strips[SCORE_COUNT + 1]
    cdef size_t level_starts[SCORE_COUNT + 1]
    cdef size_t kind
    cdef size_t level
    for kind in range(SCORE_COUNT + 1):
        level = location.level - min(get_distance(kind % SCORE_COUNT), location.level)
        strips[kind] = WIN_ROW
        if level:
            strips[kind] = _get_strip(
                window, location.side, level, location.opponent_level, location.strip, kind < FIVE
            )
        level_starts[kind] = graph.level_starts[level]

    cdef const int* successors
    cdef const int* values
    cdef size_t row
    cdef size_t score
    cdef size_t index
    tile.row_count = row_count
    for row in range(row_count):
        tile.movable_scores[row] = 0
        for score in range(SCORE_COUNT):
            successors = get_successors(graph, first_hand + row, score)
            tile.movable_scores[row] |= (successors[0] >= 0) << score
            for index in range(graph.max_degree):
                kind = score + (score == FIVE and successors[index] >= level_starts[SCORE_COUNT])
                values = strips[kind] + (successors[index] - level_starts[kind]) * LANES
                values = values if successors[index] >= 0 else LOSS_ROW
                tile.successor_rows[row][score][index] = values
                prefetch(values)
                prefetch(values + 16)


cdef inline void _store_tile(
    const Window* window, TileLocation location, const Tile* tile, const CodeOutput* output
) noexcept nogil:
    """Copy the tile's values to the window, and its codes to `output`."""
    cdef size_t row_count = tile.row_count
    cdef int* mover_values = _get_strip(
        window, location.side, location.level, location.opponent_level, location.strip, False
    ) + location.first_row * LANES
    cdef int* waiting_values = _get_strip(
        window, location.side, location.level, location.opponent_level, location.strip, True
    ) + location.first_row * LANES
    cdef size_t row
    for row in range(row_count):
        memcpy(mover_values + row * LANES, tile.mover_values[row], LANES * sizeof(int))
        memcpy(waiting_values + row * LANES, tile.waiting_values[row], LANES * sizeof(int))

    cdef void* codes = output.blocks[location.side]
    cdef size_t cell_bytes = output.cell_bytes
    cdef size_t column_count = count_level_hands(window.graphs[1 - location.side], location.opponent_level)
    cdef size_t lane_count = min(<size_t>LANES, column_count - location.strip * LANES)
    cdef double slope = output.scale / (2.0 * EQUITY_SCALE)
    cdef double intercept = (output.scale + 1) / 2  # with a half added, to round to nearest
    cdef size_t first_cell
    cdef size_t lane
    for row in range(row_count if codes else 0):
        first_cell = (location.first_row + row) * column_count + location.strip * LANES
        if cell_bytes == 2:
            for lane in range(lane_count):
                (<u16*>codes)[first_cell + lane] = <int>(tile.mover_values[row][lane] * slope + intercept)
        else:
            for lane in range(lane_count):
                (<u32*>codes)[first_cell + lane] = <int>(tile.mover_values[row][lane] * slope + intercept)


cdef inline i64 solve_block(
    const Window* window, size_t white_level, size_t red_level, const CodeOutput* output
) noexcept nogil:
    """Solve the cells of these two levels with either side to move. Return the error that endless passing adds."""
    cdef size_t white_count = count_level_hands(window.graphs[0], white_level)
    cdef size_t red_count = count_level_hands(window.graphs[1], red_level)
    cdef bint is_own_twin = window.side_count == 1 and white_level == red_level  # so half of the tiles suffice
    cdef i64 max_error = 0
    cdef i64 error
    cdef Tile tiles[2]
    cdef TileLocation locations[2]
    cdef bint may_pass[2]
    cdef size_t white_strip
    cdef size_t red_strip
    cdef size_t side
    for side in range(2):
        may_pass[side] = window.graphs[side].may_pass
        init_tile(&tiles[side])
    for red_strip in range(_count_strips(red_count)):
        for white_strip in range(red_strip + 1 if is_own_twin else _count_strips(white_count)):
            locations[0] = TileLocation(0, white_level, red_level, white_strip * LANES, red_strip)
            locations[1] = TileLocation(1, red_level, white_level, red_strip * LANES, white_strip)
            for side in range(2):  # both first, so that the prefetches have time to complete
                _find_successor_rows(window, locations[side], &tiles[side])
            for side in range(2):
                compute_best_values(&tiles[side])
            if may_pass[0] or may_pass[1]:
                error = solve_passing_tiles(
                    tiles, white_count - white_strip * LANES, red_count - red_strip * LANES, may_pass
                )
                max_error = max(max_error, error)
            else:
                solve_forced_tiles(tiles)
            for side in range(2):
                _store_tile(window, locations[side], &tiles[side], output)
    return max_error


cdef inline Regret find_max_regret(
    const Window* window, size_t white_level, size_t red_level, const int* policy
) noexcept nogil:
    """Return the most that white loses in a solved block by following `policy` for one move, and where."""
    cdef const Graph* white = window.graphs[0]
    cdef size_t red_start = window.graphs[1].level_starts[red_level]
    cdef size_t red_count = count_level_hands(window.graphs[1], red_level)
    cdef Regret maximum = Regret(0, 0, red_start, 0)
    cdef u32 regrets[LANES]
    cdef u32 row_maximum
    cdef const int* policy_values
    cdef const int* values
    cdef int successor
    cdef size_t strip
    cdef size_t hand
    cdef size_t score
    cdef size_t index
    cdef size_t lane
    cdef size_t lane_count
    for strip in range(_count_strips(red_count)):
        lane_count = min(<size_t>LANES, red_count - strip * LANES)
        for hand in range(white.level_starts[white_level], white.level_starts[white_level + 1]):
            for score in range(SCORE_COUNT):
                successor = policy[hand * SCORE_COUNT + score]
                if not (0 <= successor < hand and white.levels[successor] + get_distance(FIVE) >= white_level):
                    successor = hand  # a pass
                policy_values = get_white_row(window, successor, red_level, strip, score < FIVE)
                memset(regrets, 0, sizeof(regrets))
                for index in range(white.max_degree + white.may_pass):
                    successor = get_successors(white, hand, score)[index] if index < white.max_degree else <int>hand
                    if successor >= 0:
                        values = get_white_row(window, successor, red_level, strip, score < FIVE)
                        for lane in range(LANES):
                            regrets[lane] = max(
                                regrets[lane], <u32>max(values[lane], policy_values[lane]) - policy_values[lane]
                            )
                row_maximum = 0
                for lane in range(LANES):
                    row_maximum = max(row_maximum, regrets[lane])
                for lane in range(lane_count if row_maximum > maximum.value else 0):
                    if regrets[lane] > maximum.value:
                        maximum = Regret(regrets[lane], hand, red_start + strip * LANES + lane, score)
    return maximum
