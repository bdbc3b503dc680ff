"""Halatafl: the templates, compiled for this game, and the classes that build its tables and its proof."""

from libc.string cimport memchr, memset

from common.binomial cimport init_binomials
from common.bits cimport bit, lsb, popcount, u8, u16, u32, u64
from common.buffers cimport get_cell_bytes, get_read_pointer, get_write_pointer
from halatafl.index cimport (
    Layout, count_arrangements, count_cells, count_rows, decode_arrangement, decode_cell, free_layout, get_cell_index,
    get_goose_count, get_slice_key, init_layout, is_slice_key, is_slice_prepared, permute_points, prepare_slice,
    tally_codes,
)
from halatafl.paths cimport append_jump_paths, count_leaves_by_path, try_jump
from halatafl.prover cimport (
    MAX_RANK_WIDTH, MAX_ROUND, RANK_COUNT, Axis, add_forward_steps, get_axis_index, get_points_without_jump,
    init_pattern_ranks, pattern_ranks,
)
from halatafl.retrograde cimport RetrogradeState, convert_to_fox_codes, init_rows, resolve_rows
from halatafl.rules cimport (
    DIRECTION_COUNT, FOX, MAX_MOVES, MAX_TEXT_LENGTH, POINT_COUNT, Move, Rules, State, count_moves, generate_moves,
    get_empty, get_neighbours, get_termination, get_termination_code, init_derived_tables, init_rules, is_jump,
    is_valid_state, make_move, start_jump, write_position,
)

# For search.pxi, which uses these in nested includes that cython-lint does not follow.
from halatafl.evaluation cimport (
    FEATURE_COUNT, HAS_LAZY_EVAL, PHASE_COUNT, EvaluationTables, count_features, estimate_eval_delta,  # no-cython-lint
    get_phase, init_evaluation_tables,  # no-cython-lint
)
from halatafl.tactics cimport (
    CONTINUATION_SIZE, HISTORY_SIZE, Threats, compute_threats, generate_captures,  # no-cython-lint
    generate_quiet_moves, get_continuation_index, get_history_index, has_winning_capture, is_capture,  # no-cython-lint
    make_null_move, may_have_other_win, score_capture, score_quiet_move, see_at_least,  # no-cython-lint
)

include "../templates/engine.pxi"
include "../templates/random_move.pxi"
include "../templates/board_playout.pxi"
include "../templates/monte_carlo.pxi"
include "../templates/index.pxi"
include "../templates/search.pxi"

init_binomials()
init_pattern_ranks()

ROW_STATE_BYTES = 18  # for each row: two masks of favourable points, a dirty flag and a wake tag
SCRATCH_BYTES = 21  # for each flock: its bitboard, a winning mask, a frontier entry and a dirty flag


cdef class PathEngine(Engine):
    """The engine for multiple jumps. Every path is a move, where Engine gives one for each position reached."""

    def list_moves(self, bytes packed_state):
        cdef State state
        unpack_state(&self.rules, packed_state, &state)
        cdef list moves = [move for move in Engine.list_moves(self, packed_state) if not is_jump(move)]
        if state.turn == FOX:
            append_jump_paths(&self.rules, state.geese, state.fox, start_jump(state.fox), 0, moves)
        return moves

    def play_move(self, bytes packed_state, Move move):
        cdef State state
        if not is_jump(move):
            return Engine.play_move(self, packed_state, move)
        unpack_state(&self.rules, packed_state, &state)
        return pack_state(&state) if try_jump(&self.rules, &state, move) else None

    def perft(self, bytes packed_state, int depth, stop):
        cdef State state
        cdef Rules single_jump_rules = self.rules
        cdef const u8* stop_flag = <const u8*>get_read_pointer(stop, 1)
        cdef u64 leaf_count
        unpack_state(&self.rules, packed_state, &state)
        check_perft_depth(depth)
        single_jump_rules.multi_jump = False
        with nogil:
            leaf_count = count_leaves_by_path(&single_jump_rules, &state, depth, stop_flag)
        return leaf_count


cdef class RetrogradeSolver:
    """Solves the two slices with one number of geese, one range of rows at a time. See retrograde.pxd."""

    cdef RetrogradeState solver
    cdef size_t cell_bytes
    cdef bint jumps_may_win
    cdef object buffers  # keeps alive the memory that `solver` points to

    def __cinit__(self, Index index not None, u64 key, codes, dict capture_tables not None, has_loss, row_state):
        cdef RetrogradeState* solver = &self.solver
        cdef const u8* folded_points = index.layout.folded_points
        cdef size_t point
        cdef size_t direction
        cdef size_t target
        cdef size_t goose_count
        index.require_slice(key)
        self.buffers = (index, codes, list(capture_tables.values()), has_loss, row_state)
        self.cell_bytes = get_cell_bytes(codes)
        solver.layout = &index.layout
        solver.rules = index.rules
        solver.goose_count = get_goose_count(key)
        solver.row_count = count_rows(solver.layout, solver.goose_count)
        solver.codes = get_write_pointer(codes, solver.row_count * (POINT_COUNT - solver.goose_count) * self.cell_bytes)
        solver.favourable_points[0] = <u64*>get_write_pointer(row_state, ROW_STATE_BYTES * solver.row_count)
        solver.favourable_points[1] = solver.favourable_points[0] + solver.row_count
        solver.dirty_flags = <u8*>(solver.favourable_points[1] + solver.row_count)
        solver.wake_tags = solver.dirty_flags + solver.row_count
        for goose_count in range(solver.goose_count):
            if goose_count in capture_tables:
                solver.capture_codes[goose_count] = get_read_pointer(
                    capture_tables[goose_count],
                    count_rows(solver.layout, goose_count) * (POINT_COUNT - goose_count) * self.cell_bytes,
                )
        self.jumps_may_win = True
        if has_loss is not None and solver.goose_count:
            solver.has_loss = <const u8*>get_read_pointer(has_loss, count_rows(solver.layout, solver.goose_count - 1))
            self.jumps_may_win = has_loss.any()
        for point in range(POINT_COUNT):
            solver.rules.goose_steps[folded_points[point]] = permute_points(
                folded_points, index.rules.goose_steps[point]
            )
            for direction in range(DIRECTION_COUNT):
                solver.rules.adjacent[folded_points[point]][direction] = (
                    folded_points[index.rules.adjacent[point][direction]]
                )
        init_derived_tables(&solver.rules)
        for point in range(POINT_COUNT):
            for target in range(POINT_COUNT):
                solver.goose_origins[target] |= (solver.rules.goose_steps[point] >> target & 1) << point

    def init_rows(self, u64 start, u64 stop):
        cdef size_t max_pending_code
        stop = min(stop, self.solver.row_count)
        start = min(start, stop)
        with nogil:
            if self.cell_bytes == 1:
                max_pending_code = init_rows(&self.solver, start, stop, self.jumps_may_win, <u8*>self.solver.codes)
            else:
                max_pending_code = init_rows(&self.solver, start, stop, self.jumps_may_win, <u16*>self.solver.codes)
        return max_pending_code

    def resolve_cells(self, bint is_geese_turn, u16 code, u64 start, u64 stop):
        cdef size_t max_pending_code
        stop = min(stop, self.solver.row_count)
        with nogil:
            if self.cell_bytes == 1:
                max_pending_code = resolve_rows(
                    &self.solver, is_geese_turn, code, start, stop, self.jumps_may_win, <u8*>self.solver.codes
                )
            else:
                max_pending_code = resolve_rows(
                    &self.solver, is_geese_turn, code, start, stop, self.jumps_may_win, <u16*>self.solver.codes
                )
        return max_pending_code

    def convert_to_fox_codes(self, u64 start, u64 stop):
        stop = min(stop, self.solver.row_count)
        with nogil:
            if self.cell_bytes == 1:
                convert_to_fox_codes(&self.solver, start, stop, self.jumps_may_win, <u8*>self.solver.codes)
            else:
                convert_to_fox_codes(&self.solver, start, stop, self.jumps_may_win, <u16*>self.solver.codes)


cdef class Formation:
    """The axes and trapped masks of one formation. See prover.pxd."""

    cdef Axis axes[RANK_COUNT]
    cdef size_t goose_counts[RANK_COUNT]
    cdef u64* trapped_masks
    cdef object buffers
    cdef readonly size_t flock_count

    def __cinit__(self, widths, goose_counts, trapped_masks):
        cdef size_t rank
        cdef size_t pattern
        cdef size_t shift = 0
        cdef Axis* axis
        self.flock_count = 1
        self.goose_counts = goose_counts
        self.buffers = trapped_masks
        for rank in range(RANK_COUNT):
            axis = &self.axes[rank]
            axis.shift = shift
            axis.width = widths[rank]
            axis.stride = self.flock_count
            shift += axis.width
            if not self.goose_counts[rank] <= axis.width <= MAX_RANK_WIDTH or shift > POINT_COUNT:
                raise ValueError(f"widths {widths} and goose_counts {goose_counts} do not describe a formation")
            for pattern in range(bit(axis.width)):
                if popcount(pattern) == self.goose_counts[rank]:
                    axis.patterns[axis.length] = pattern
                    axis.length += 1
            self.flock_count *= axis.length
        self.trapped_masks = <u64*>get_write_pointer(trapped_masks, self.flock_count * sizeof(u64))

    cdef size_t get_flock_index(self, u64 flock) except? 0:
        cdef size_t rank
        cdef size_t flock_index = 0
        for rank in range(RANK_COUNT):
            if popcount(flock >> self.axes[rank].shift & (bit(self.axes[rank].width) - 1)) != self.goose_counts[rank]:
                raise ValueError(f"flock {flock:#x} is not in this formation")
            flock_index += get_axis_index(&self.axes[rank], flock) * self.axes[rank].stride
        return flock_index


cdef class FormationSolver:
    """Solves one formation at a time on one thread: call `init_formation`, and then `run_round` until it is False."""

    cdef Rules rules
    cdef Formation formation
    cdef list successor_formations
    cdef size_t capacity
    cdef size_t round_index
    cdef object buffers
    cdef u64* flocks
    cdef u64* winning_masks  # by flock: the fox's points at which the geese to move win
    cdef u32* frontier  # the flocks whose trapped mask grew in this round
    cdef u8* dirty_flags  # by flock: whether its winning mask has grown
    cdef u8* rounds  # by [flock][point]: the round in which the fox was found to be trapped; may be NULL

    def __cinit__(self, Engine engine not None, size_t capacity, scratch, rounds=None):
        if capacity >> 32:
            raise ValueError(f"capacity must be below 2**32, got {capacity}")
        self.rules = engine.rules
        self.capacity = capacity
        self.buffers = (scratch, rounds)
        self.flocks = <u64*>get_write_pointer(scratch, SCRATCH_BYTES * capacity)
        self.winning_masks = self.flocks + capacity
        self.frontier = <u32*>(self.winning_masks + capacity)
        self.dirty_flags = <u8*>(self.frontier + capacity)
        if rounds is not None:
            self.rounds = <u8*>get_write_pointer(rounds, POINT_COUNT * capacity)

    def init_formation(self, Formation formation not None, list successor_formations not None):
        cdef size_t rank
        cdef size_t index
        cdef size_t pattern_index
        cdef size_t flock_count = formation.flock_count
        cdef const Axis* axis
        cdef Formation next_formation
        if flock_count > self.capacity or len(successor_formations) != RANK_COUNT - 1:
            raise ValueError(f"formation must have at most {self.capacity} flocks, and a successor for each of 8 ranks")
        self.formation = formation
        self.successor_formations = list(successor_formations)
        self.round_index = 0
        with nogil:
            memset(formation.trapped_masks, 0, flock_count * sizeof(u64))
            memset(self.winning_masks, 0, flock_count * sizeof(u64))
            memset(self.dirty_flags, 1, flock_count)
            self.flocks[0] = 0
            for rank in range(RANK_COUNT):
                axis = &formation.axes[rank]
                for pattern_index in reversed(range(axis.length)):
                    for index in range(axis.stride):
                        self.flocks[pattern_index * axis.stride + index] = (
                            self.flocks[index] | <u64>axis.patterns[pattern_index] << axis.shift
                        )
        for rank, next_formation in enumerate(successor_formations):
            if next_formation is not None:
                for index in range(RANK_COUNT):
                    if (
                        next_formation.goose_counts[index] + (index == rank)
                        != formation.goose_counts[index] + (index == rank + 1)
                        or next_formation.axes[index].width != formation.axes[index].width
                    ):
                        raise ValueError(f"no step from rank {rank} leads to successor_formations[{rank}]")
                with nogil:
                    add_forward_steps(
                        &self.rules,
                        formation.axes + rank,
                        flock_count,
                        next_formation.axes + rank,
                        next_formation.trapped_masks,
                        self.winning_masks,
                    )

    cdef size_t resolve_trapped_points(self) noexcept nogil:
        """Mark the points at which the fox has no jump and every step loses. Fill the frontier, and return its size."""
        cdef size_t flock_index
        cdef size_t frontier_size = 0
        cdef size_t flock_count = self.formation.flock_count
        cdef u64* trapped_masks = self.formation.trapped_masks
        cdef u64 empty
        cdef u64 escapes
        cdef u64 remaining
        cdef u64 new_points
        cdef u8* flag = <u8*>memchr(self.dirty_flags, 1, flock_count)
        while flag:
            flag[0] = 0
            flock_index = flag - self.dirty_flags
            empty = get_empty(self.flocks[flock_index])
            escapes = empty & ~self.winning_masks[flock_index]
            new_points = empty & ~trapped_masks[flock_index] & ~get_neighbours(&self.rules, escapes)
            new_points = remaining = get_points_without_jump(&self.rules, self.flocks[flock_index], new_points)
            while remaining and self.rounds:
                self.rounds[flock_index * POINT_COUNT + lsb(remaining)] = self.round_index
                remaining &= remaining - 1
            trapped_masks[flock_index] |= new_points
            self.frontier[frontier_size] = flock_index
            frontier_size += new_points != 0
            flag += 1
            if flock_index + 1 == flock_count or not flag[0]:
                flag = <u8*>memchr(flag, 1, flock_count - flock_index - 1)
        return frontier_size

    cdef void update_predecessors(self, size_t flock_index) noexcept nogil:
        """Add a flock's trapped mask to the winning masks of the flocks that are one sideways step away."""
        cdef u64 flock = self.flocks[flock_index]
        cdef u64 trapped_mask = self.formation.trapped_masks[flock_index]
        cdef u64 new_points
        cdef size_t rank
        cdef size_t pattern
        cdef size_t movable_pairs
        cdef size_t step_mask
        cdef size_t predecessor
        cdef size_t axis_start
        cdef const Axis* axis
        for rank in range(RANK_COUNT):
            axis = &self.formation.axes[rank]
            if axis.length == 1:
                continue
            pattern = flock >> axis.shift & (bit(axis.width) - 1)
            movable_pairs = (pattern ^ pattern >> 1) & (bit(axis.width - 1) - 1)
            axis_start = flock_index - pattern_ranks[pattern] * axis.stride
            while movable_pairs:
                step_mask = 3 * (movable_pairs & -movable_pairs)  # the origin and target of the step, within the rank
                predecessor = axis_start + pattern_ranks[pattern ^ step_mask] * axis.stride
                new_points = trapped_mask & ~(self.winning_masks[predecessor] | step_mask << axis.shift)
                self.winning_masks[predecessor] |= new_points
                self.dirty_flags[predecessor] |= new_points != 0
                movable_pairs &= movable_pairs - 1

    def run_round(self):
        cdef size_t index
        cdef size_t frontier_size
        if self.formation is None or self.round_index > MAX_ROUND:
            return False
        with nogil:
            frontier_size = self.resolve_trapped_points()
            for index in range(frontier_size):
                self.update_predecessors(self.frontier[index])
        self.round_index += 1
        return frontier_size > 0

    cdef int add_fastest_sideways_steps(self, list successors, u64 fox_points, list moves) except -1:
        """Append the steps that trap the fox in the earliest round, for each of `fox_points`. This ensures progress."""
        cdef u8 min_rounds[POINT_COUNT]
        cdef u64 points
        cdef u64 fastest_points
        cdef size_t flock_index
        cdef const u8* rounds
        memset(min_rounds, MAX_ROUND + 1, POINT_COUNT)
        for is_last_pass in (False, True):
            for successor in successors:
                flock_index = self.formation.get_flock_index(successor)
                points = self.formation.trapped_masks[flock_index] & fox_points
                rounds = self.rounds + flock_index * POINT_COUNT
                fastest_points = 0
                while points:
                    if rounds[lsb(points)] <= min_rounds[lsb(points)]:
                        min_rounds[lsb(points)] = rounds[lsb(points)]
                        fastest_points |= points & -points
                    points &= points - 1
                if fastest_points and is_last_pass:
                    moves.append((successor, fastest_points))
        return 0

    def list_winning_moves(self, u64 flock, u64 fox_points):
        cdef u64 successor
        cdef u64 targets
        cdef u64 points
        cdef u64 remaining = flock
        cdef u64 hemmed_in_points = 0
        cdef u64 forward_win_points = 0
        cdef size_t rank = 0
        cdef Formation formation = self.formation
        cdef Formation next_formation
        cdef list moves = []
        cdef list forward_moves = []
        cdef list sideways_successors = []
        if formation is None or not self.rounds or (flock | fox_points) >> POINT_COUNT:
            raise ValueError("list_winning_moves needs a solved formation, a rounds buffer and points on the board")
        while remaining:
            while rank + 1 < RANK_COUNT and lsb(remaining) >= formation.axes[rank + 1].shift:
                rank += 1
            targets = self.rules.goose_steps[lsb(remaining)] & ~flock
            while targets:
                successor = flock ^ (remaining & -remaining) ^ (targets & -targets)
                points = get_points_without_jump(
                    &self.rules, successor, fox_points & ~successor & ~get_neighbours(&self.rules, get_empty(successor))
                )
                hemmed_in_points |= points
                if points:
                    moves.append((successor, points))
                if rank + 1 == RANK_COUNT or lsb(targets) < formation.axes[rank + 1].shift:
                    sideways_successors.append(successor)
                elif self.successor_formations[rank] is not None:
                    next_formation = self.successor_formations[rank]
                    points = next_formation.trapped_masks[next_formation.get_flock_index(successor)] & fox_points
                    forward_win_points |= points
                    if points:
                        forward_moves.append((successor, points))
                targets &= targets - 1
            remaining &= remaining - 1
        moves += [(step[0], step[1] & ~hemmed_in_points) for step in forward_moves if step[1] & ~hemmed_in_points]
        self.add_fastest_sideways_steps(
            sideways_successors, fox_points & ~hemmed_in_points & ~forward_win_points, moves
        )
        return moves

    def get_fox_targets(self, u64 flock, u64 fox_points):
        return get_neighbours(&self.rules, fox_points & get_empty(0)) & ~flock

    def get_points_without_jump(self, u64 flock):
        return get_points_without_jump(&self.rules, flock, get_empty(flock))
