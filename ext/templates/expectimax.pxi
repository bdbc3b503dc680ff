# Depth-limited expectimax search of a race game, with forward pruning. README.md has the contract.
#
# Values are for white, from -WIN_VALUE to WIN_VALUE.

from common.bits cimport u64
from common.buffers cimport get_read_pointer
from common.race cimport WIN_VALUE, State, i64

cdef enum:
    MAX_EXPECTIMAX_DEPTH = 100
    POLL_INTERVAL_NODES = 1 << 13


cdef class Expectimax:
    """Searches positions of one game. It is not thread-safe."""

    cdef Engine engine
    cdef bytes weight_buffer
    cdef const int* weights
    cdef MoveList move_list
    cdef object should_continue
    cdef u64 next_poll_nodes
    cdef bint is_stopped
    cdef readonly u64 node_count

    def __cinit__(self, Engine engine not None, bytes weights not None):
        self.engine = engine
        self.weight_buffer = weights
        self.weights = <const int*>get_read_pointer(weights, count_weights(&engine.layout) * sizeof(int))

    def reset_node_count(self):
        self.node_count = 0
        self.next_poll_nodes = 0

    def compute_value(self, state, int depth, should_continue):
        cdef State root_state = read_start_states(self.engine, state, 0, 1)[0]
        cdef int value
        if not 0 <= depth <= MAX_EXPECTIMAX_DEPTH:
            raise ValueError(f"depth must be from 0 to {MAX_EXPECTIMAX_DEPTH}, got {depth}")
        self.should_continue = should_continue
        self.is_stopped = False
        with nogil:
            value = self.search_chance_node(&root_state, depth)
        return None if self.is_stopped else <double>value / <double>WIN_VALUE

    cdef inline int evaluate_leaf(self, const State* state) noexcept nogil:
        cdef int result = get_result(self.engine, state)
        self.node_count += 1
        if result != ONGOING:
            return result * WIN_VALUE
        cdef int mover_value = evaluate_position(
            &self.engine.layout, state.sides[state.turn], state.sides[1 - state.turn], self.weights
        )
        return -mover_value if state.turn else mover_value

    cdef int search_chance_node(self, const State* state, int depth) except? -1 nogil:
        """Return the mean value over the outcomes of the dice."""
        cdef i64 value_sum = 0
        cdef size_t throw
        if not depth or get_result(self.engine, state) != ONGOING:
            return self.evaluate_leaf(state)
        if self.node_count >= self.next_poll_nodes:
            self.next_poll_nodes = self.node_count + POLL_INTERVAL_NODES
            with gil:
                self.is_stopped = self.is_stopped or not self.should_continue()
        for throw in range(self.engine.throw_count):
            if not self.is_stopped:
                value_sum += <i64>self.engine.throws[throw].outcome_count * self.search_move_node(state, throw, depth)
        return value_sum // <i64>self.engine.outcome_count

    cdef int search_move_node(self, const State* state, size_t throw, int depth) except? -1 nogil:
        """Return the value of the best move. Forward pruning: only the two best by static evaluation are searched."""
        cdef MoveList* move_list = &self.move_list
        cdef int sign = -1 if state.turn else 1
        cdef State best_child = state[0]
        cdef State second_child = state[0]
        cdef int best_value = -2 * WIN_VALUE  # this and the next two are for the side to move
        cdef int second_value = -2 * WIN_VALUE
        cdef int value
        cdef State child
        cdef size_t index
        for index in range(generate_moves(self.engine, state, throw, move_list.moves, move_list.move_hash)):
            child = make_move(self.engine, state, throw, &move_list.moves[index])
            value = sign * self.evaluate_leaf(&child)
            if value > best_value:
                second_child = best_child
                second_value = best_value
                best_child = child
                best_value = value
            elif value > second_value and (
                child.sides[0] != best_child.sides[0] or child.sides[1] != best_child.sides[1]
            ):
                second_child = child
                second_value = value
        if depth > 1 and best_value < WIN_VALUE:
            best_value = sign * self.search_chance_node(&best_child, depth - 1)
            if second_value >= -WIN_VALUE:
                value = sign * self.search_chance_node(&second_child, depth - 1)
                best_value = max(best_value, value)
        return sign * best_value
