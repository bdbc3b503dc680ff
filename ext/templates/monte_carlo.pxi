# Random playouts and Monte Carlo tree search, for board games and races. README.md has the contract.
#
# A *result* is 1 if side 0 has won, -1 if side 1 has won, 0 for a draw, or ONGOING.

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport sqrt

from common.bits cimport is_flag_set, msb, u8, u16, u32, u64
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from common.rng cimport random_below, seed_stream

cdef enum:
    ONGOING = 2
    MAX_TREE_DEPTH = 256
    MAX_TREE_NODES = 1 << 30
    MAX_VISITS = 1 << 30

ctypedef struct TreeNode:
    u32 first_child  # this and the next are indices into the node pool, or 0 for none
    u32 next_sibling
    u32 visits
    int result_sum
    u16 move_index  # of the move that leads here, among those of `throw`
    u8 throw
    signed char proven_result


cdef class PlayoutRunner:
    """Runs random playouts. It is not thread-safe."""

    cdef Engine engine
    cdef MoveList move_list

    def __cinit__(self, Engine engine not None):
        self.engine = engine

    cdef int run_playout(self, State* state, int max_plies, u64* rng, State* visited) noexcept nogil:
        """Play random moves on `state` to the end of the game or for `max_plies`. Return the number of plies.

        Every position, the first and the last included, is written to `visited` unless that is NULL.
        """
        cdef State local_state = state[0]  # these copies can stay in registers
        cdef u64 local_rng = rng[0]
        cdef int ply_count = 0
        while True:
            if visited:
                visited[ply_count] = local_state
            if ply_count >= max_plies or not play_random_ply(self.engine, &local_state, &local_rng, &self.move_list):
                state[0] = local_state
                rng[0] = local_rng
                return ply_count
            ply_count += 1

    def run_playouts(
        self,
        starts,
        size_t playouts_per_start,
        size_t first_index,
        u64 seed,
        int max_plies,
        results,
        plies,
        end_states,
        stop_flag,
    ):
        """Run a playout for each item of `results`. Playout n begins at starts[n // playouts_per_start]."""
        cdef size_t playout_count = get_byte_count(results)
        cdef const State* start_states = self.read_starts(starts, playouts_per_start, first_index, playout_count)
        cdef signed char* results_out = <signed char*>get_write_pointer(results, playout_count)
        cdef int* plies_out = <int*>get_write_pointer(plies, playout_count * sizeof(int))
        cdef State* states_out = <State*>get_write_pointer(end_states, playout_count * sizeof(State))
        cdef const u8* stop_pointer = <const u8*>get_read_pointer(stop_flag, 1)
        cdef const State* start_state
        cdef size_t index
        cdef u64 rng
        cdef int result
        with nogil:
            for index in range(playout_count):
                if is_flag_set(stop_pointer):
                    break
                start_state = start_states + (first_index + index) // playouts_per_start
                states_out[index] = start_state[0]
                rng = seed_stream(seed, first_index + index)
                plies_out[index] = self.run_playout(&states_out[index], max_plies, &rng, NULL)
                result = get_result(self.engine, &states_out[index])
                if result == ONGOING:
                    result = 0
                results_out[index] = -result if start_state.turn else result

    def replay_playouts(self, starts, size_t playouts_per_start, size_t first_index, u64 seed, plies, visited):
        """Repeat the playouts whose lengths are in `plies`, and write all their positions to `visited`."""
        cdef size_t playout_count = get_byte_count(plies) // sizeof(int)
        cdef size_t capacity = get_byte_count(visited) // sizeof(State)
        cdef const State* start_states = self.read_starts(starts, playouts_per_start, first_index, playout_count)
        cdef const u32* plies_in = <const u32*>get_read_pointer(plies, 0)
        cdef State* states_out = <State*>get_write_pointer(visited, 0)
        cdef size_t state_count = 0
        cdef size_t index
        cdef size_t ply_count
        cdef State state
        cdef u64 rng
        with nogil:
            for index in range(playout_count):
                ply_count = plies_in[index]
                if state_count + ply_count >= capacity:
                    break
                state = start_states[(first_index + index) // playouts_per_start]
                rng = seed_stream(seed, first_index + index)
                state_count += 1 + self.run_playout(&state, ply_count, &rng, states_out + state_count)

    cdef const State* read_starts(self, starts, size_t per_start, size_t first, size_t playout_count) except NULL:
        if not per_start or not playout_count or (per_start | first | playout_count) >> 40:
            raise ValueError(
                f"out of range: playouts_per_start={per_start}, first_index={first}, {playout_count} playouts"
            )
        return read_start_states(self.engine, starts, first // per_start, (first + playout_count - 1) // per_start + 1)


cdef inline double approximate_log2(u32 value) noexcept nogil:
    """Interpolate linearly between powers of two. The C library's logarithm could differ between machines."""
    return msb(value) - 1 + <double>value / (<u64>1 << msb(value))


cdef class MctsTree(PlayoutRunner):
    """UCT search that adds one node for each playout. Without dice it also backs up proven results (MCTS-Solver)."""

    cdef TreeNode* nodes  # the root is the first
    cdef size_t node_count
    cdef size_t capacity
    cdef State root_state
    cdef size_t root_throw
    cdef u64 rng
    cdef int max_playout_plies

    def set_root(self, state, size_t throw, size_t capacity, u64 seed, int max_playout_plies):
        """Start a new tree at a position and its throw. Once it has `capacity` nodes, playouts add none."""
        cdef State root_state = read_start_states(self.engine, state, 0, 1)[0]
        if throw >= count_throws(self.engine) or not 2 <= capacity < MAX_TREE_NODES:
            raise ValueError(f"out of range: throw={throw}, capacity={capacity}")
        if get_result(self.engine, &root_state) != ONGOING:
            raise ValueError("state is a position in which the game is over")
        PyMem_RawFree(self.nodes)
        self.nodes = <TreeNode*>PyMem_RawCalloc(capacity, sizeof(TreeNode))
        if not self.nodes:
            raise MemoryError
        self.nodes[0].proven_result = ONGOING
        self.node_count = 1
        self.capacity = capacity
        self.root_state = root_state
        self.root_throw = throw
        self.rng = seed_stream(seed, 0)
        self.max_playout_plies = max_playout_plies

    def __dealloc__(self):
        PyMem_RawFree(self.nodes)

    def run_iterations(self, size_t iteration_count):
        """Run `iteration_count` iterations. Return False if it ended early because more would change nothing."""
        if not self.nodes:
            raise ValueError("set_root must be called before run_iterations")
        with nogil:
            while iteration_count and self.nodes[0].proven_result == ONGOING and self.nodes[0].visits < MAX_VISITS:
                self.run_iteration()
                iteration_count -= 1
        return not iteration_count

    def get_best_child(self):
        """Return the state after a proven win, else after the most visited move that is not a proven loss."""
        if not self.nodes or not self.nodes[0].first_child:
            raise ValueError("run_iterations must be called before get_best_child")
        cdef State state = self.root_state
        cdef int sign = -1 if state.turn else 1
        cdef u32 child_index = self.nodes[0].first_child
        cdef const TreeNode* best_child = NULL
        cdef double best_score = 0
        cdef const TreeNode* child
        cdef double score
        while child_index:
            child = &self.nodes[child_index]
            score = child.visits + sign * child.result_sum / (4.0 * child.visits)  # the mean result breaks ties
            if child.proven_result != ONGOING:
                score += sign * child.proven_result * 1e10
            if not best_child or score > best_score:
                best_child = child
                best_score = score
            child_index = child.next_sibling
        list_moves(self.engine, &state, self.root_throw, &self.move_list)
        play_listed_move(self.engine, &state, self.root_throw, &self.move_list, best_child.move_index)
        return (<char*>&state)[:sizeof(State)]

    cdef void run_iteration(self) noexcept nogil:
        cdef TreeNode* path[MAX_TREE_DEPTH]
        cdef TreeNode* node = self.nodes
        cdef State state = self.root_state
        cdef size_t throw = self.root_throw
        cdef size_t depth = 0
        cdef size_t move_count

        # Selection and expansion
        while node:
            path[depth] = node
            depth += 1
            if node.proven_result != ONGOING or depth == MAX_TREE_DEPTH or (depth > 1 and not node.visits):
                break
            move_count = list_moves(self.engine, &state, throw, &self.move_list)
            node = self.select_child(node, throw, move_count, -1 if state.turn else 1)
            if node:
                play_listed_move(self.engine, &state, throw, &self.move_list, node.move_index)
                throw = sample_throw(self.engine, &self.rng)
                if not node.visits:
                    node.proven_result = get_result(self.engine, &state)

        # Simulation
        cdef int result = path[depth - 1].proven_result
        if result == ONGOING:
            self.run_playout(&state, self.max_playout_plies, &self.rng, NULL)
            result = get_result(self.engine, &state)

        # Backpropagation
        while depth:
            depth -= 1
            path[depth].visits += 1
            path[depth].result_sum += 0 if result == ONGOING else result

    cdef TreeNode* select_child(self, TreeNode* parent, size_t throw, size_t move_count, int sign) noexcept nogil:
        """Return the child to visit, which may be new. Return NULL if `parent` is now proven or the pool is full.

        `sign` is 1 if side 0 moves at `parent`, and -1 if side 1 does.
        """
        cdef TreeNode* child
        cdef TreeNode* winning_child = NULL
        cdef TreeNode* newest_child = NULL
        cdef size_t child_count = 0
        cdef u32 visits = 0
        cdef u32 child_index = parent.first_child
        cdef int best_proven_result = -1  # for the side to move
        cdef bint all_proven = True
        while child_index:
            child = &self.nodes[child_index]
            if child.throw == throw:
                newest_child = newest_child if newest_child else child
                child_count += 1
                visits += child.visits
                all_proven &= child.proven_result != ONGOING
                if child.proven_result != ONGOING and sign * child.proven_result > best_proven_result:
                    best_proven_result = sign * child.proven_result
                if sign * child.proven_result == 1:
                    winning_child = child
            child_index = child.next_sibling
        if not HAS_DICE and (winning_child or (all_proven and child_count == move_count)):
            parent.proven_result = sign * best_proven_result
            return NULL
        if winning_child:
            return winning_child
        if child_count >= move_count:
            return self.select_by_ucb(parent, throw, sign, approximate_log2(visits))
        # Moves are expanded in cyclic order, from a random one.
        if newest_child:
            return self.add_child(parent, throw, (newest_child.move_index + 1) % move_count)
        return self.add_child(parent, throw, random_below(&self.rng, move_count))

    cdef TreeNode* add_child(self, TreeNode* parent, size_t throw, size_t move_index) noexcept nogil:
        if self.node_count == self.capacity:
            return NULL
        cdef TreeNode* child = &self.nodes[self.node_count]
        child.next_sibling = parent.first_child
        child.move_index = move_index
        child.throw = throw
        parent.first_child = self.node_count
        self.node_count += 1
        return child

    cdef TreeNode* select_by_ucb(self, TreeNode* parent, size_t throw, int sign, double log_visits) noexcept nogil:
        """Return the child with the greatest upper confidence bound (UCB1). Proven losses rank last."""
        cdef TreeNode* best_child = NULL
        cdef double best_score = -3
        cdef u32 child_index = parent.first_child
        cdef TreeNode* child
        cdef double score
        while child_index:
            child = &self.nodes[child_index]
            if child.throw == throw:
                score = <double>(sign * child.result_sum) / child.visits + sqrt(log_visits / child.visits)
                if sign * child.proven_result == -1:
                    score = -2
                if score > best_score:
                    best_child = child
                    best_score = score
            child_index = child.next_sibling
        return best_child
