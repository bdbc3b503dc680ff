"""Solves a chain in floating point, by iterative refinement, and proves a bound on the error.

If the computed visits leave the residual r, the error of a counter is r . v, where v is the counter's true expected
value from each state. A probability has v <= 1, and no counter exceeds the greatest expected length, which is
bounded separately.
"""

import threading
from concurrent.futures import CancelledError
from fractions import Fraction
from functools import partial

import numpy as np

from _tavern_ext.markov import add_flows
from tavern_solve._util.lazy import sparse
from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import run_interruptibly
from tavern_solve.errors import TavernError
from tavern_solve.markov.blocks import BlockSolver, CancellationCheck, Vector
from tavern_solve.markov.equations import LinearSystem

TARGET_ERROR = 1e-10
MACHINE_EPSILON = 2.0**-52

_MAX_REFINEMENTS = 12
_MIN_THREADED_UNKNOWNS = 100_000


class _BlockTriangularSolver:
    """Solves with the transpose of I - Q, one diagonal block at a time."""

    def __init__(self, system: LinearSystem, check_cancelled: CancellationCheck) -> None:
        size = system.unknown_count
        is_internal = system.targets < size
        probabilities = np.array(system.probabilities, np.float64)[system.probability_indices[is_internal]]
        coordinates = (system.targets[is_internal], system.sources[is_internal])
        self._matrix = sparse.eye_array(size, format="csr") - sparse.csr_array(
            (probabilities, coordinates), (size, size)
        )
        self._max_out_degree = int(np.bincount(system.sources).max())
        block_slices = map(slice, [0, *system.block_ends], system.block_ends, strict=False)
        self._blocks = [
            (rows, BlockSolver(self._matrix[rows, rows], dimension, partial(system.get_points, rows), check_cancelled))
            for rows, dimension in zip(block_slices, system.block_dimensions, strict=True)
        ]

    def solve(self, rhs: Vector, tolerance: float, is_transposed: bool = False) -> Vector:
        matrix = self._matrix.T if is_transposed else self._matrix
        solution = np.zeros_like(rhs)
        for rows, block_solver in reversed(self._blocks) if is_transposed else self._blocks:
            try:
                solution[rows] = block_solver.solve((rhs - matrix @ solution)[rows], is_transposed, tolerance)
            except RuntimeError:  # SuperLU raises it if rounding has made a pivot zero
                raise _make_ill_conditioned_error() from None
        return solution

    def compute_length_bound(self) -> float:
        """Bound the expected length from any state: if (I - Q) t >= c > 0, no length exceeds max(t) / c."""
        lengths = self.solve(np.ones(self._matrix.shape[0]), 0.05, is_transposed=True)
        max_length = np.abs(lengths).max()
        min_product = (self._matrix.T @ lengths).min() - 4 * (self._max_out_degree + 2) * MACHINE_EPSILON * max_length
        if not min_product > 0:
            raise _make_ill_conditioned_error()
        return float(max_length / min_product)


def solve_floating(system: LinearSystem, progress: Progress) -> tuple[list[float], float]:
    """Return the expected length followed by each counter, and a bound on the absolute error of each."""
    if system.unknown_count < _MIN_THREADED_UNKNOWNS:
        return _solve_with_refinement(system, lambda _: None)
    # SuperLU cannot be interrupted, so a worker thread runs it while this one waits for Ctrl-C. The worker does the
    # whole solve, because SciPy frees factors only in the thread that created them.
    cancelled = threading.Event()

    def check_cancelled(_: object) -> None:
        if cancelled.is_set():
            raise CancelledError

    if system.unknown_count > 7 * _MIN_THREADED_UNKNOWNS:
        progress.note(f"Solving a chain of {system.unknown_count:,} states, which takes from seconds to a minute.")
    return run_interruptibly(lambda: _solve_with_refinement(system, check_cancelled), cancelled.set, detach=True)


def _solve_with_refinement(system: LinearSystem, check_cancelled: CancellationCheck) -> tuple[list[float], float]:
    size = system.unknown_count
    solver = _BlockTriangularSolver(system, check_cancelled)
    length_bound = solver.compute_length_bound()
    # The probabilities as double-doubles, followed by the -1 of the diagonal.
    coefficients = np.array(
        [(float(value), float(value - Fraction(float(value)))) for value in [*system.probabilities, Fraction(-1)]]
    )
    diagonal = np.arange(size, dtype=np.int32)
    diagonal_coefficient_indices = np.full(size, len(system.probabilities), np.int32)
    max_term_count = np.bincount(system.targets[system.targets < size], minlength=1).max() + 2

    # The first `size` rows hold the residual, and the rest the outputs. Both are linear, so corrections add up.
    totals = np.zeros((system.row_count, 2))
    totals[system.start_row, 0] = 1
    total_magnitude = 1.0
    error = np.inf
    for iteration in range(1, _MAX_REFINEMENTS + 1):
        residual_norm = np.linalg.norm(totals[:size, 0]) or 1.0
        tolerance = np.clip(TARGET_ERROR / error / 5, 1e-9, 1e-2)
        correction = solver.solve(totals[:size, 0] / residual_norm, tolerance) * residual_norm
        add_flows(system.sources, system.targets, system.probability_indices, coefficients, correction, totals)
        add_flows(diagonal, diagonal, diagonal_coefficient_indices, coefficients, correction, totals)
        total_magnitude += 2 * np.abs(correction).sum()
        rounding_error = 2.0**-100 * iteration * total_magnitude * (max_term_count * length_bound + len(system.sources))
        previous_error = error
        error = float(np.abs(totals[:size]).sum() * length_bound + rounding_error)
        if error <= TARGET_ERROR or not error < previous_error / 2:
            break
        check_cancelled(correction)
    if not error < 1e-6 * totals[size, 0]:
        raise _make_ill_conditioned_error()
    outputs = totals[size:, 0].clip(0)
    # The last factor covers the rounding in the computation of the bound itself.
    return outputs.tolist(), float(error + MACHINE_EPSILON * outputs.max()) * 1.001


def _make_ill_conditioned_error() -> TavernError:
    return TavernError(
        "The chain's expected length is too great to bound the floating-point error. "
        "Use --exact, or limit the length with --rounds."
    )
