"""Dixon's p-adic lifting.

A sparse integer matrix is factored once modulo a prime p. Each solve with the factors then yields one more base-p
digit of every unknown. Digits are below 2**50, so sums of their products fit in 128 bits.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free
from libc.string cimport memset

from common.bits cimport bit, lsb, u32, u64
from common.rng cimport next_random
from markov.memory cimport ByteBuffer, allocate_zeros, extend_buffer, free_buffer, i64, i128

cdef struct FactorEntry:
    i64 value
    size_t column

cdef struct LiftingState:
    # The matrix, in compressed sparse row format. See DixonSolver.
    const u32* row_starts
    const u32* columns
    const u32* value_indices
    const i64* value_digits
    size_t unknown_count
    size_t row_count
    size_t limb_count
    i64 prime

    # The LU factors. Row i of L is the entries from factor_starts[2 * i], and row i of U those from
    # factor_starts[2 * i + 1], each up to the next start.
    ByteBuffer factor_entries
    size_t* factor_starts
    i64* pivot_inverses

    i128* carries  # for each row, then for the random sum
    i64* current_digits  # for each unknown
    i64* digit_history  # each unknown's last `limb_count` digits, the newest first
    size_t zero_digit_count  # consecutive steps in which every unknown's digit was 0


cdef inline i64 reduce_modulo(i128 value, i64 prime) noexcept:
    cdef i64 remainder = <i64>(value % prime)
    return remainder + prime if remainder < 0 else remainder


cdef inline int allocate_state(LiftingState* state) except -1:
    """Allocate the arrays for the matrix that `state` describes. The owner must call `free_state`."""
    state.factor_starts = <size_t*>allocate_zeros(sizeof(size_t) * (2 * state.unknown_count + 1))
    state.pivot_inverses = <i64*>allocate_zeros(8 * state.unknown_count)
    state.carries = <i128*>allocate_zeros(16 * (state.row_count + 1))
    state.current_digits = <i64*>allocate_zeros(8 * state.unknown_count)
    state.digit_history = <i64*>allocate_zeros(8 * state.unknown_count * state.limb_count)
    return 0


cdef inline void reset_digits(LiftingState* state) noexcept:
    memset(state.carries, 0, 16 * (state.row_count + 1))
    memset(state.current_digits, 0, 8 * state.unknown_count)
    memset(state.digit_history, 0, 8 * state.unknown_count * state.limb_count)
    state.zero_digit_count = 0


cdef inline void free_state(LiftingState* state) noexcept:
    free_buffer(&state.factor_entries)
    free(state.factor_starts)
    free(state.pivot_inverses)
    free(state.carries)
    free(state.current_digits)
    free(state.digit_history)


cdef inline int factor_row(
    LiftingState* state, size_t row, size_t block_start, size_t block_end, i128* dense_row, u64* nonzero_columns
) except -1:
    """Append one row of L and of U. `dense_row` and the bit set `nonzero_columns` are zero before and after.

    Entries to the left of the row's block go into L unchanged, so they cause no fill-in.
    """
    cdef size_t* factor_starts = state.factor_starts
    cdef size_t i, word, column
    cdef i64 value
    cdef FactorEntry* entry

    nonzero_columns[row // 64] |= bit(row % 64)
    for i in range(state.row_starts[row], state.row_starts[row + 1]):
        column = state.columns[i]
        if column >= block_end:
            raise ValueError(f"the matrix is not block lower triangular: row {row} has an entry in column {column}")
        dense_row[column] += state.value_digits[state.value_indices[i] * state.limb_count]
        nonzero_columns[column // 64] |= bit(column % 64)

    for word in range((block_end + 63) // 64):
        while nonzero_columns[word]:
            column = 64 * word + lsb(nonzero_columns[word])
            nonzero_columns[word] &= nonzero_columns[word] - 1
            value = reduce_modulo(dense_row[column], state.prime)
            dense_row[column] = 0
            if column == row:
                if value == 0:
                    raise ZeroDivisionError(f"the prime {state.prime} divides the pivot of row {row}")
                state.pivot_inverses[row] = pow(<object>value, <object>-1, <object>state.prime)
                factor_starts[2 * row + 1] = state.factor_entries.size // sizeof(FactorEntry)
                continue
            if block_start <= column < row:
                value = reduce_modulo(<i128>value * state.pivot_inverses[column], state.prime)
                for i in range(factor_starts[2 * column + 1], factor_starts[2 * column + 2]):
                    entry = <FactorEntry*>state.factor_entries.data + i
                    dense_row[entry.column] -= <i128>value * entry.value
                    nonzero_columns[entry.column // 64] |= bit(entry.column % 64)
            entry = <FactorEntry*>extend_buffer(&state.factor_entries, sizeof(FactorEntry))
            entry.value = value
            entry.column = column
    factor_starts[2 * row + 2] = state.factor_entries.size // sizeof(FactorEntry)
    return 0


cdef inline int factor_matrix(LiftingState* state, list block_ends) except -1:
    """Compute the LU factors modulo the prime, row by row and without pivoting."""
    cdef i128* dense_row = NULL
    cdef u64* nonzero_columns = NULL
    cdef size_t block_start = 0
    cdef size_t block_end, row
    try:
        dense_row = <i128*>allocate_zeros(16 * state.unknown_count)
        nonzero_columns = <u64*>allocate_zeros(8 * (state.unknown_count // 64 + 1))
        for block_end in block_ends:
            for row in range(block_start, block_end):
                factor_row(state, row, block_start, block_end, dense_row, nonzero_columns)
                PyErr_CheckSignals()
            block_start = block_end
    finally:
        free(dense_row)
        free(nonzero_columns)
    return 0


cdef inline i128 multiply_row(const LiftingState* state, size_t row, size_t first_limb, size_t end_limb) noexcept:
    """Return what the limbs from `first_limb` up to `end_limb` add to the current digit of `row` times x."""
    cdef const i64* history = state.digit_history
    cdef size_t limb_count = state.limb_count
    cdef i128 total = 0
    cdef size_t i, limb
    for i in range(state.row_starts[row], state.row_starts[row + 1] if first_limb < end_limb else 0):
        for limb in range(first_limb, end_limb):
            total += (
                <i128>state.value_digits[state.value_indices[i] * limb_count + limb]
                * history[state.columns[i] * limb_count + limb]
            )
    return total


cdef inline i64 substitute_row(const LiftingState* state, i128 total, size_t factor_row_index) noexcept:
    """Return `total` minus a row of L or U times the current digits, modulo the prime."""
    cdef const FactorEntry* entries = <const FactorEntry*>state.factor_entries.data
    cdef const i64* digits = state.current_digits
    cdef size_t i
    for i in range(state.factor_starts[factor_row_index], state.factor_starts[factor_row_index + 1]):
        total -= <i128>entries[i].value * digits[entries[i].column]
    return reduce_modulo(total, state.prime)


cdef inline int solve_next_digits(LiftingState* state, list block_ends) except -1:
    """Compute each unknown's next digit from the carries, by forward and back substitution in each block."""
    cdef i128* carries = state.carries
    cdef i64* history = state.digit_history
    cdef i64* digits = state.current_digits
    cdef bint has_nonzero_digit = False
    cdef size_t block_start = 0
    cdef size_t block_end, row, i
    for i in range(state.unknown_count * state.limb_count - 1 if state.limb_count > 1 else 0, 0, -1):
        history[i] = history[i - 1]
    for block_end in block_ends:
        for row in range(block_start, block_end):
            carries[row] -= multiply_row(state, row, 1, state.limb_count)
            digits[row] = substitute_row(state, carries[row], 2 * row)
        for row in reversed(range(block_start, block_end)):
            digits[row] = reduce_modulo(
                <i128>substitute_row(state, digits[row], 2 * row + 1) * state.pivot_inverses[row], state.prime
            )
            history[row * state.limb_count] = digits[row]
            has_nonzero_digit |= digits[row] != 0
        block_start = block_end
    state.zero_digit_count = 0 if has_nonzero_digit else state.zero_digit_count + 1
    return 0


cdef inline bint update_residual(LiftingState* state) except -1:
    """Verify the new digits against A, and divide the residual by the prime. Return whether it is nonzero."""
    cdef i128* carries = state.carries
    cdef bint has_carry = False
    cdef i128 residual
    cdef size_t row
    for row in range(state.unknown_count):
        residual = carries[row] - multiply_row(state, row, 0, 1)
        carries[row] = residual // state.prime
        if carries[row] * state.prime != residual:
            raise ArithmeticError(f"the computed digits do not satisfy row {row}")
        has_carry |= carries[row] != 0
    return has_carry


cdef inline bint append_output_digits(LiftingState* state, u64 rng, list output_digits) except -1:
    """Append the next digit of each row of C x, then of a random sum of x. Return whether a carry remains."""
    cdef i128* carries = state.carries
    cdef bint has_carry = False
    cdef i128 total
    cdef i64 digit
    cdef size_t row
    for row in range(state.unknown_count):
        carries[state.row_count] += <i128>state.current_digits[row] * <i64>(next_random(&rng) >> 34)
    for row in range(state.unknown_count, state.row_count + 1):
        total = carries[row]
        if row < state.row_count:
            total += multiply_row(state, row, 0, state.limb_count)
        digit = reduce_modulo(total, state.prime)
        carries[row] = (total - digit) // state.prime
        has_carry |= carries[row] != 0
        output_digits.append(digit)
    return has_carry
