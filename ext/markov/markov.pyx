"""Kernels for Markov chains: state enumeration, residuals in extended precision, and exact solution."""

cimport cython
from libc.string cimport memset

from common.bits cimport bit, u32, u64
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from markov.dixon cimport (
    LiftingState,
    allocate_state,
    append_output_digits,
    factor_matrix,
    free_state,
    reset_digits,
    solve_next_digits,
    update_residual,
)
from markov.double_double cimport add_product
from markov.exploration cimport MAX_SEATS, StateGraph, build_graph, free_graph
from markov.memory cimport copy_to_bytes, get_index_pointer, i64


def explore_states(
    start, size_t max_stake, list_transitions, size_t max_depth, size_t max_states, size_t max_transitions
):
    cdef size_t seat_count = get_byte_count(start) // 4 - 1
    if not 2 <= seat_count <= MAX_SEATS or max_stake >= seat_count or max_states >> 30:
        raise ValueError(f"out of range: {seat_count} seats, max_stake {max_stake} or max_states {max_states}")
    cdef const int* start_row = <const int*>get_read_pointer(start, 4 * (seat_count + 1))
    cdef StateGraph graph
    memset(&graph, 0, sizeof(graph))
    try:
        if not build_graph(
            &graph, start_row, seat_count, max_stake, list_transitions, max_depth, max_states, max_transitions
        ):
            return None
        return (
            copy_to_bytes(&graph.states.rows),
            copy_to_bytes(&graph.sources),
            copy_to_bytes(&graph.targets),
            copy_to_bytes(&graph.probability_indices),
        )
    finally:
        free_graph(&graph)


def add_flows(sources, targets, probability_indices, probabilities, amounts, totals):
    cdef size_t count = get_byte_count(sources) // 4
    cdef const u32* source_data = get_index_pointer(sources, count, get_byte_count(amounts) // 8)
    cdef const u32* target_data = get_index_pointer(targets, count, get_byte_count(totals) // 16)
    cdef const u32* index_data = get_index_pointer(probability_indices, count, get_byte_count(probabilities) // 16)
    cdef const double* probability_data = <const double*>get_read_pointer(probabilities, 0)
    cdef const double* amount_data = <const double*>get_read_pointer(amounts, 0)
    cdef double* total_data = <double*>get_write_pointer(totals, 0)
    cdef size_t i
    with nogil:
        for i in range(count):
            add_product(
                total_data + 2 * <size_t>target_data[i],
                amount_data[source_data[i]],
                probability_data + 2 * <size_t>index_data[i],
            )


@cython.final
cdef class DixonSolver:
    cdef LiftingState state
    cdef tuple matrix_buffers  # keeps the pointers in `state` valid
    cdef list block_ends
    cdef u64 seed
    cdef readonly bint is_finished

    def __cinit__(
        self,
        size_t unknown_count,
        bytes row_starts,
        bytes columns,
        bytes value_indices,
        bytes value_digits,
        size_t limb_count,
        list block_ends,
        i64 prime,
    ):
        cdef size_t start_count = len(row_starts) // 4
        cdef size_t entry_count = len(columns) // 4
        if not (limb_count and 1 < prime < <i64>bit(50) and unknown_count < start_count):
            raise ValueError(f"out of range: limb_count {limb_count}, prime {prime} or unknown_count {unknown_count}")
        self.block_ends = sorted(block_ends)
        if self.block_ends != block_ends or block_ends[-1:] != [unknown_count]:
            raise ValueError(f"block_ends must be in ascending order and end at {unknown_count}, got {block_ends}")

        self.matrix_buffers = (row_starts, columns, value_indices, value_digits)
        self.state.row_starts = get_index_pointer(row_starts, start_count, entry_count + 1)
        self.state.columns = get_index_pointer(columns, entry_count, unknown_count)
        self.state.value_indices = get_index_pointer(value_indices, entry_count, len(value_digits) // 8 // limb_count)
        self.state.value_digits = <const i64*>get_read_pointer(value_digits, 0)
        self.state.unknown_count = unknown_count
        self.state.row_count = start_count - 1
        self.state.limb_count = limb_count
        self.state.prime = prime
        allocate_state(&self.state)
        factor_matrix(&self.state, self.block_ends)

    def __dealloc__(self):
        free_state(&self.state)

    def reset(self, u64 seed):
        reset_digits(&self.state)
        self.seed = seed
        self.is_finished = False

    def compute_next_digit(self, size_t start_row, i64 rhs_digit):
        if start_row >= self.state.unknown_count:
            raise ValueError(f"start_row must be below {self.state.unknown_count}, got {start_row}")
        cdef list output_digits = []
        self.state.carries[start_row] += rhs_digit
        solve_next_digits(&self.state, self.block_ends)
        cdef bint has_carry = update_residual(&self.state)
        has_carry |= append_output_digits(&self.state, self.seed, output_digits)
        self.is_finished = self.state.zero_digit_count >= self.state.limb_count and not has_carry
        return output_digits
