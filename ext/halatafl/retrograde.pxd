"""Retrograde analysis of the two slices with one number of geese, in ascending order of code.

All points are folded, as in index.pxd. Only the slice with the geese to move is held in memory. The fox's codes for a
flock follow from the geese's row of that flock and from the slices with fewer geese. So they are computed on demand,
and at the end they replace the geese's row.

The geese need only one bit for each position of the fox, so each flock has a mask with a bit for each point. One OR
of masks then evaluates a goose's step for all 45 positions of the fox.
"""

from libc.string cimport memchr, memset

from common.bits cimport bit, lsb, popcount, u8, u64
from common.cells cimport DRAW, LOST, Cell, code_to_score, get_draw_score, score_to_parent_code
from halatafl.index cimport (
    FLOCK_BATCH_SIZE, SET_SIZE_COUNT, Layout, are_all_draws, decode_rows, get_folded_cell_index, get_row_index,
    get_slot, mirror_points,
)
from halatafl.rules cimport (
    DIRECTION_COUNT, MAX_GEESE, POINT_COUNT, Rules, get_empty, get_jump_directions, get_neighbours,
)

cdef enum:
    MAX_STEPS = DIRECTION_COUNT * MAX_GEESE

ctypedef struct RetrogradeState:
    const Layout* layout
    Rules rules  # in folded points
    u64 goose_origins[POINT_COUNT]  # by target: the unmoves of a goose
    size_t goose_count
    u64 row_count
    void* codes
    const void* capture_codes[SET_SIZE_COUNT]  # by goose count: the geese's slice, or NULL if the geese have lost
    const u8* has_loss  # by row of the slice with one goose fewer: whether the geese lose in any of its cells
    # By [parity of the geese's code][row], the points of the fox to move that favour the geese:
    # [0] has those where the fox is known to lose. The geese win if they have a step into it.
    # [1] has those where the fox is not known to win. The geese lose if they have no step into it.
    u64* favourable_points[2]
    u8* dirty_flags  # by row: whether favourable_points has changed for a successor
    u8* wake_tags  # by row: the tag of the next code at which the fox's row must be processed, or 0


cdef inline u8 get_wake_tag(size_t code) noexcept nogil:
    """Hash a code to a non-zero byte. A collision only makes a row be processed early, which sets its tag again."""
    return code % 255 + 1


cdef inline Cell score_best_jump(const RetrogradeState* solver, u64 flock, size_t fox, Cell best_score) noexcept nogil:
    """Return the maximum of `best_score` and the scores of the fox's jumps."""
    cdef unsigned directions = get_jump_directions(&solver.rules, flock, fox)
    cdef size_t landing
    cdef size_t goose_count = popcount(flock) - 1
    cdef u64 survivors
    cdef u64 cell
    cdef Cell code
    while directions:
        survivors = flock ^ bit(solver.rules.adjacent[fox][lsb(directions)])
        landing = solver.rules.landing[fox][lsb(directions)]
        code = LOST
        if solver.capture_codes[goose_count]:
            cell = get_folded_cell_index(solver.layout, goose_count, survivors, bit(landing))
            code = (<const Cell*>solver.capture_codes[goose_count])[cell]
        best_score = max(best_score, code_to_score(code))
        if solver.rules.multi_jump:
            best_score = score_best_jump(solver, survivors, landing, best_score)
        directions &= directions - 1
    return best_score


cdef inline u64 get_winning_jump_candidates(const RetrogradeState* solver, u64 flock) noexcept nogil:
    """Return a superset of the points from which the fox has a winning jump."""
    cdef u64 points = 0
    cdef u64 remaining = flock
    cdef u64 row
    cdef bint is_image
    if not solver.has_loss:
        return get_neighbours(&solver.rules, flock)
    while remaining:
        row = get_row_index(solver.layout, solver.goose_count - 1, flock ^ (remaining & -remaining), &is_image)
        if solver.has_loss[row]:
            points |= solver.rules.neighbours[lsb(remaining)]
        remaining &= remaining - 1
    return points


cdef inline u64 compute_fox_codes(
    const RetrogradeState* solver, u64 flock, const Cell* row_cells, bint jumps_may_win, Cell* codes
) noexcept nogil:
    """Return the points at which the fox to move wins or loses, given the geese's `row_cells` so far.

    For each of those points, write the fox's code to `codes[point]`.
    """
    cdef u64 empty = get_empty(flock)
    cdef u64 drawing_points = empty
    cdef u64 remaining = empty
    cdef u64 points = 0
    cdef u64 decisive_points = 0
    cdef size_t point
    cdef size_t slot
    cdef size_t direction
    cdef size_t row_length = POINT_COUNT - solver.goose_count
    cdef Cell score
    cdef Cell scores[POINT_COUNT + 1]
    memset(scores, 0, sizeof(scores))
    if not are_all_draws(row_cells, row_length):
        for slot in range(row_length):
            scores[lsb(remaining)] = code_to_score(row_cells[slot]) if row_cells[slot] else 0
            drawing_points ^= remaining & -remaining if row_cells[slot] else 0
            remaining &= remaining - 1
        points = get_neighbours(&solver.rules, empty ^ drawing_points)
    drawing_points = get_neighbours(&solver.rules, drawing_points)
    cdef u64 jump_candidates = ~drawing_points | (get_winning_jump_candidates(solver, flock) if jumps_may_win else 0)
    points = (points | jump_candidates) & empty
    while points:
        point = lsb(points)
        score = get_draw_score(row_cells[0]) if drawing_points >> point & 1 else 0
        for direction in range(DIRECTION_COUNT):
            score = max(score, scores[solver.rules.adjacent[point][direction]])
        if jump_candidates >> point & 1 and solver.rules.neighbours[point] & flock:
            score = score_best_jump(solver, flock, point, score)
        codes[point] = score_to_parent_code(score)
        decisive_points |= <u64>(codes[point] != DRAW) << point
        points &= points - 1
    return decisive_points


cdef inline u64 get_stalling_points(const RetrogradeState* solver, u64 flock) noexcept nogil:
    """Return the points on which the fox leaves the geese no step."""
    cdef u64 targets = 0
    cdef u64 remaining = flock
    while remaining:
        targets |= solver.rules.goose_steps[lsb(remaining)] & ~flock
        if targets & (targets - 1):
            return 0
        remaining &= remaining - 1
    return targets if targets else get_empty(flock)


cdef inline size_t list_adjacent_rows(
    const RetrogradeState* solver, u64 flock, const u64* steps, u64* rows, bint* is_image
) noexcept nogil:
    """Write the row after each step of a goose, and return their number. `steps` holds either moves or unmoves."""
    cdef u64 targets
    cdef u64 remaining = flock
    cdef size_t step_count = 0
    while remaining:
        targets = steps[lsb(remaining)] & ~flock
        while targets:
            rows[step_count] = get_row_index(
                solver.layout,
                solver.goose_count,
                flock ^ (remaining & -remaining) ^ (targets & -targets),
                is_image + step_count,
            )
            step_count += 1
            targets &= targets - 1
        remaining &= remaining - 1
    return step_count


cdef inline bint resolve_points(u64 flock, u64 points, size_t code, Cell* row_cells) noexcept nogil:
    """Write `code` to the unresolved cells of `points`, and return whether there were any."""
    cdef bint has_changed = False
    cdef Cell* cell
    while points:
        cell = row_cells + get_slot(flock, points & -points)
        has_changed |= cell[0] == DRAW
        cell[0] = cell[0] if cell[0] else code
        points &= points - 1
    return has_changed


cdef inline size_t resolve_geese_row(
    const RetrogradeState* solver, u64 row, u64 flock, size_t code, Cell* row_cells
) noexcept nogil:
    """Resolve the geese's cells that have `code`. Return the next code at which there is work, or 0."""
    cdef const u64* favourable_points = solver.favourable_points[code & 1]
    cdef u64 rows[MAX_STEPS]
    cdef bint is_image[MAX_STEPS]
    if Cell is u8 and not memchr(row_cells, DRAW, POINT_COUNT - solver.goose_count):
        return 0
    cdef size_t index
    cdef size_t step_count = list_adjacent_rows(solver, flock, solver.rules.goose_steps, rows, is_image)
    cdef u64 reachable = favourable_points[row] & get_stalling_points(solver, flock)
    cdef u64 mirrored_reachable = 0
    for index in range(step_count):
        reachable |= favourable_points[rows[index]] & (<u64>is_image[index] - 1)
        mirrored_reachable |= favourable_points[rows[index]] & -<u64>is_image[index]
    reachable |= mirror_points(mirrored_reachable)
    if not resolve_points(flock, get_empty(flock) & (~reachable if code & 1 else reachable), code, row_cells):
        return 0
    if solver.wake_tags[row] != get_wake_tag(code):  # otherwise the fox's row is still to be processed for this code
        solver.wake_tags[row] = get_wake_tag(code + 1)
    return code + 1


cdef inline size_t resolve_fox_row(
    const RetrogradeState* solver, u64 row, u64 flock, size_t code, const Cell* row_cells, bint jumps_may_win
) noexcept nogil:
    """Record the fox's points that have `code` in favourable_points, and mark the predecessors as dirty.

    Return the next code at which there is work, or 0.
    """
    cdef Cell codes[POINT_COUNT]
    cdef u64 rows[MAX_STEPS]
    cdef bint is_image[MAX_STEPS]
    cdef u64 resolved_points = 0
    cdef u64 points = compute_fox_codes(solver, flock, row_cells, jumps_may_win, codes)
    cdef size_t index
    cdef size_t point
    cdef size_t no_code = 1 << 16
    cdef size_t next_code = no_code
    while points:
        point = lsb(points)
        resolved_points |= <u64>(codes[point] == code) << point
        next_code = min(next_code, codes[point] if codes[point] > code else no_code)
        points &= points - 1
    solver.wake_tags[row] = 0 if next_code == no_code else get_wake_tag(next_code)
    if resolved_points:
        solver.favourable_points[~code & 1][row] ^= resolved_points
        # Threads may store the same byte concurrently. No thread reads it until all have finished.
        solver.dirty_flags[row] = 1
        for index in range(list_adjacent_rows(solver, flock, solver.goose_origins, rows, is_image)):
            solver.dirty_flags[rows[index]] = 1
    if next_code != no_code:
        return next_code
    return code + 1 if resolved_points else 0


cdef inline size_t init_rows(
    const RetrogradeState* solver, u64 row, u64 stop, bint jumps_may_win, Cell* codes
) noexcept nogil:
    """Initialise the rows from `row` to `stop`. Return the greatest code at which there is work, or 0."""
    cdef size_t index
    cdef size_t batch_size
    cdef size_t max_pending_code = 0
    cdef size_t row_length = POINT_COUNT - solver.goose_count
    cdef u64 flocks[FLOCK_BATCH_SIZE]
    cdef u64 flock
    cdef Cell* row_cells
    memset(codes + row * row_length, DRAW, (stop - row) * row_length * sizeof(Cell))
    memset(solver.dirty_flags + row, 0, stop - row)
    while row < stop:
        batch_size = decode_rows(solver.layout, solver.goose_count, row, min(stop - row, <u64>FLOCK_BATCH_SIZE), flocks)
        for index in range(batch_size):
            flock = flocks[index]
            row_cells = codes + row * row_length
            if solver.goose_count < solver.rules.min_geese:
                resolve_points(flock, get_empty(flock), LOST, row_cells)
            elif not solver.rules.geese_pass:
                resolve_points(flock, get_stalling_points(solver, flock), LOST, row_cells)
            solver.favourable_points[0][row] = 0
            solver.favourable_points[1][row] = get_empty(flock)
            max_pending_code = max(
                max_pending_code, resolve_fox_row(solver, row, flock, DRAW, row_cells, jumps_may_win)
            )
            row += 1
    return max_pending_code


cdef inline size_t resolve_rows(
    const RetrogradeState* solver, bint is_geese_turn, size_t code, u64 row, u64 stop, bint jumps_may_win, Cell* codes
) noexcept nogil:
    """Resolve one side's cells that have `code`. Return the greatest code at which there is work, or 0."""
    cdef u8* flags = solver.dirty_flags if is_geese_turn else solver.wake_tags
    cdef u8 active_flag = 1 if is_geese_turn else get_wake_tag(code)
    cdef u8* flag
    cdef u64 flocks[32]
    cdef u64 batch_start = 0
    cdef u64 batch_size = 0
    cdef size_t max_pending_code = 0
    cdef Cell* row_cells
    while row < stop:
        flag = <u8*>memchr(flags + row, active_flag, stop - row)
        if not flag:
            break
        flag[0] = 0
        row = flag - flags
        if row >= batch_start + batch_size:
            batch_start = row
            batch_size = decode_rows(solver.layout, solver.goose_count, row, 32, flocks)
        row_cells = codes + row * (POINT_COUNT - solver.goose_count)
        if is_geese_turn:
            max_pending_code = max(
                max_pending_code, resolve_geese_row(solver, row, flocks[row - batch_start], code, row_cells)
            )
        else:
            max_pending_code = max(
                max_pending_code,
                resolve_fox_row(solver, row, flocks[row - batch_start], code, row_cells, jumps_may_win),
            )
        row += 1
    return max_pending_code


cdef inline void convert_to_fox_codes(
    const RetrogradeState* solver, u64 row, u64 stop, bint jumps_may_win, Cell* codes
) noexcept nogil:
    """Replace the geese's final codes by the fox's."""
    cdef size_t index
    cdef size_t batch_size
    cdef size_t row_length = POINT_COUNT - solver.goose_count
    cdef u64 flocks[FLOCK_BATCH_SIZE]
    cdef u64 flock
    cdef u64 points
    cdef Cell* row_cells
    cdef Cell fox_codes[POINT_COUNT]
    while row < stop:
        batch_size = decode_rows(solver.layout, solver.goose_count, row, min(stop - row, <u64>FLOCK_BATCH_SIZE), flocks)
        for index in range(batch_size):
            flock = flocks[index]
            row_cells = codes + row * row_length
            points = 0
            if solver.favourable_points[0][row] or solver.favourable_points[1][row] != get_empty(flock):
                points = compute_fox_codes(solver, flock, row_cells, jumps_may_win, fox_codes)
            if not are_all_draws(row_cells, row_length):
                memset(row_cells, DRAW, row_length * sizeof(Cell))
            while points:
                row_cells[get_slot(flock, points & -points)] = fox_codes[lsb(points)]
                points &= points - 1
            row += 1
