"""Solves a chain in exact fractions, by Dixon's p-adic lifting.

One pass reconstructs the common denominator of the unknowns from the first digits of a random sum of them. The next
pass solves for the unknowns times that denominator. If these are integers, their digits terminate, which proves them.
"""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from _tavern_ext.markov import DixonSolver
from tavern_solve._util.lazy import sparse
from tavern_solve._util.progress import Progress
from tavern_solve.errors import ChainTooLargeError, TavernError
from tavern_solve.markov.chain import Indices
from tavern_solve.markov.equations import LinearSystem, factor_matrix
from tavern_solve.markov.rationals import join_digits, reconstruct_denominator, split_digits

_DIGIT_BITS = 50

PRIMES = tuple(2**_DIGIT_BITS - offset for offset in (27, 35, 51, 71, 113))
MAX_EXACT_STATES = 20_000
MAX_BITS = 1_000_000
MAX_MULTIPLICATIONS = 30_000_000_000

# A small factor of the denominator often cancels in a random sum. Including these from the start saves a pass.
_INITIAL_DENOMINATOR = math.lcm(*range(1, 33))


def solve_exact(system: LinearSystem, progress: Progress) -> list[Fraction]:
    """Return the expected length, then the expected value of each counter."""
    if system.unknown_count > MAX_EXACT_STATES:
        raise ChainTooLargeError(
            f"The chain has {system.unknown_count:,} states, and the exact limit is {MAX_EXACT_STATES:,}."
        )
    scales, scale_indices = _compute_scales(system)
    # No denominator exceeds the determinant, which is at most the product of the diagonal.
    max_bits = int(np.array([math.log2(scale) for scale in scales])[scale_indices].sum()) + 1
    if max_bits > MAX_BITS:
        raise ChainTooLargeError(f"The exact fractions could need {max_bits:,} bits, and the limit is {MAX_BITS:,}.")
    new_indices, factor_entry_count = _find_fill_reducing_order(system)
    limb_count = max(scales).bit_length() // _DIGIT_BITS + 1
    multiplications = max_bits // 16 * (factor_entry_count + limb_count * len(system.sources))
    if multiplications > MAX_MULTIPLICATIONS:
        raise ChainTooLargeError(
            f"The exact solution could take {multiplications:.2e} multiplications, "
            f"and the limit is {MAX_MULTIPLICATIONS:.0e}."
        )

    system = system.permute_unknowns(new_indices)
    scale_indices = scale_indices[np.argsort(new_indices)]
    for prime in PRIMES:
        try:
            solver = _create_solver(system, scales, scale_indices, prime)
        except ZeroDivisionError:
            continue
        return _lift_solution(solver, system.start_row, prime, max_bits, progress)
    raise TavernError("Each of the solver's primes divides a pivot of this chain. Solve it without --exact.")


def _compute_scales(system: LinearSystem) -> tuple[list[int], Indices]:
    """Return the distinct common denominators of a state's transitions, and each state's index into them."""
    denominators = [probability.denominator for probability in system.probabilities]
    state_scales = [1] * system.unknown_count
    for source, probability_index in zip(system.sources.tolist(), system.probability_indices.tolist(), strict=True):
        state_scales[source] = math.lcm(state_scales[source], denominators[probability_index])
    index_by_scale: dict[int, int] = {}
    scale_indices = [index_by_scale.setdefault(scale, len(index_by_scale)) for scale in state_scales]
    return list(index_by_scale), np.array(scale_indices, np.int32)


def _find_fill_reducing_order(system: LinearSystem) -> tuple[Indices, int]:
    """Return new indices for the unknowns that keep the LU factors sparse, and the factors' number of entries."""
    size = system.unknown_count
    blocks = np.searchsorted(system.block_ends, np.arange(system.row_count), side="right")
    is_within_block = blocks[system.sources] == blocks[system.targets]
    sources = system.sources[is_within_block]
    targets = system.targets[is_within_block]
    pattern = sparse.csc_array((np.ones(len(sources)), (targets, sources)), (size, size))
    factors = factor_matrix(sparse.diags_array(np.bincount(sources, minlength=size) + 1.0, format="csc") - pattern)
    return np.argsort(np.lexsort((factors.perm_c, blocks[:size]))).astype(np.int32), factors.nnz


def _create_solver(system: LinearSystem, scales: Sequence[int], scale_indices: Indices, prime: int) -> DixonSolver:
    """Create the solver for the unknowns divided by their states' scales, which makes every entry an integer."""
    # An entry's value depends only on its scale, its probability and its sign, so each distinct key is computed once.
    probability_count = len(system.probabilities)
    is_negative = system.targets < system.unknown_count
    keys = scale_indices[system.sources].astype(np.int64) * probability_count + system.probability_indices
    distinct_keys, key_indices = np.unique(keys * 2 + is_negative, return_inverse=True)
    values = list(scales)
    for key in distinct_keys.tolist():
        scale_index, probability_index = divmod(key // 2, probability_count)
        values.append(int(scales[scale_index] * system.probabilities[probability_index]) * (-1 if key % 2 else 1))
    value_digits = [split_digits(value, prime) for value in values]
    limb_count = max(map(len, value_digits))

    diagonal = np.arange(system.unknown_count)
    rows = np.concatenate([diagonal, system.targets])
    columns = np.concatenate([diagonal, system.sources])
    value_indices = np.concatenate([scale_indices, key_indices + len(scales)])
    order = np.argsort(rows, kind="stable")
    row_starts = np.searchsorted(rows[order], np.arange(system.row_count + 1))
    return DixonSolver(
        system.unknown_count,
        row_starts.astype(np.int32).tobytes(),
        columns[order].astype(np.int32).tobytes(),
        value_indices[order].astype(np.int32).tobytes(),
        np.array([digits + [0] * (limb_count - len(digits)) for digits in value_digits], np.int64).tobytes(),
        limb_count,
        system.block_ends,
        prime,
    )


def _lift_solution(
    solver: DixonSolver, start_row: int, prime: int, max_bits: int, progress: Progress
) -> list[Fraction]:
    """Extend the denominator, pass by pass, until the digits of the scaled solution terminate."""
    denominator = _INITIAL_DENOMINATOR
    seeds = itertools.count()
    target_digit_count = 0
    while True:
        solver.reset(next(seeds))
        rhs_digits = split_digits(denominator, prime)
        digit_rows: list[list[int]] = []  # by position: a digit of each output, then of the random sum
        missing_factor = 0
        while not missing_factor:
            target_digit_count += target_digit_count // 4 + 6
            while (position := len(digit_rows)) < target_digit_count:
                rhs_digit = rhs_digits[position] if position < len(rhs_digits) else 0
                digit_rows.append(solver.compute_next_digit(start_row, rhs_digit))
                if solver.is_finished and len(digit_rows) >= len(rhs_digits):
                    *outputs, _ = zip(*digit_rows, strict=True)
                    return [Fraction(join_digits(digits, prime), denominator) for digits in outputs]
                completed_bits = (2 * len(rhs_digits) + len(digit_rows)) * _DIGIT_BITS
                progress.advance(min(completed_bits / (3 * max_bits), 1), "the exact digits")
            random_sum = join_digits([digits[-1] for digits in digit_rows], prime)
            missing_factor = reconstruct_denominator(random_sum, prime**target_digit_count)
        denominator *= missing_factor
