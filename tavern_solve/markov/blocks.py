"""Floating-point solvers for one diagonal block of a chain's linear system. The caller verifies their results."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.lazy import sparse, sparse_linalg
from tavern_solve.markov.chain import Indices
from tavern_solve.markov.equations import factor_matrix

Vector = NDArray[np.float64]
CancellationCheck = Callable[[object], None]  # raises if the solve has been cancelled
# Applies an approximate inverse. As in SuperLU, the second argument is "N", or "T" for the transpose.
Preconditioner = Callable[[Vector, str], Vector]

_MAX_DIRECT_UNKNOWNS = {2: 25_000, 3: 1_500}  # by the dimension of the lattice
_AGGREGATE_WIDTH = 9  # at 6, the aggregates of a sparse lattice are too small, and take five times the iterations
_JACOBI_DAMPING = 0.7
_SMOOTHING_SWEEPS = 5


class _Method(NamedTuple):
    create_preconditioner: Callable[[], Preconditioner]
    max_iterations: int  # of BiCGSTAB, or 0 if the preconditioner is an exact inverse


class BlockSolver:
    """Tries a list of methods in order, and keeps the first that converges.

    LU factorisation is fast on a one-dimensional lattice, slow on a large two-dimensional one, and has too much
    fill-in above that. There the lattice's diameter is small, so unpreconditioned iteration converges quickly unless
    the chain has cycles that it rarely leaves.
    """

    def __init__(
        self, matrix: Any, dimension: int, get_points: Callable[[], Indices], check_cancelled: CancellationCheck
    ) -> None:
        self._matrix = matrix
        self._check_cancelled = check_cancelled
        direct = _Method(lambda: factor_matrix(matrix.tocsc()).solve, 0)
        two_grid = _Method(lambda: _create_two_grid_preconditioner(matrix, _assign_aggregates(get_points())), 60)
        unpreconditioned = _Method(lambda: lambda rhs, _: rhs, 1_500)
        incomplete_lu = _Method(
            lambda: sparse_linalg.spilu(matrix.tocsc(), 0.01, 5, permc_spec="NATURAL", diag_pivot_thresh=0).solve, 1_500
        )
        if dimension < 2 or matrix.shape[0] <= _MAX_DIRECT_UNKNOWNS[min(dimension, 3)]:
            self._methods = [direct]
        elif dimension == 2:
            self._methods = [two_grid, direct]
        else:
            self._methods = [unpreconditioned, incomplete_lu]
        self._preconditioner: Preconditioner | None = None

    def solve(self, rhs: Vector, is_transposed: bool, tolerance: float) -> Vector:
        """Solve for the right-hand side `rhs`. An iterative method stops at a residual norm of `tolerance`."""
        matrix = self._matrix.T if is_transposed else self._matrix
        mode = "T" if is_transposed else "N"
        while True:
            method = self._methods[0]
            preconditioner = self._preconditioner = self._preconditioner or method.create_preconditioner()
            if not method.max_iterations:
                return preconditioner(rhs, mode)
            # From a zero guess the first residual has a single nonzero element, on which BiCGSTAB breaks down.
            guess = np.random.default_rng(0).random(len(rhs)) * np.abs(rhs).mean()
            with np.errstate(all="ignore"):
                solution, _ = sparse_linalg.bicgstab(
                    matrix,
                    rhs,
                    guess,
                    rtol=0,
                    atol=tolerance,
                    maxiter=method.max_iterations,
                    M=_create_operator(preconditioner, mode, len(rhs)),
                    callback=self._check_cancelled,
                )
                if len(self._methods) == 1 or np.linalg.norm(rhs - matrix @ solution) <= 10 * tolerance:
                    return np.asarray(solution)
            del self._methods[0]
            self._preconditioner = None


def _create_operator(preconditioner: Preconditioner, mode: str, size: int) -> Any:
    return sparse_linalg.LinearOperator((size, size), lambda rhs: preconditioner(rhs, mode), dtype=np.float64)


def _assign_aggregates(points: Indices) -> Indices:
    """Divide the lattice into boxes, and return the index of each point's box.

    A point's last nonzero coordinate follows from the others, so it is ignored.
    """
    keys = np.zeros(len(points), np.int64)
    has_later_nonzero = np.zeros(len(points), np.bool_)
    for column in points.T[::-1]:
        boxes = np.where(has_later_nonzero, (column + _AGGREGATE_WIDTH - 1) // _AGGREGATE_WIDTH, column > 0)
        keys = keys * (int(boxes.max()) + 1) + boxes
        has_later_nonzero |= column > 0
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def _create_two_grid_preconditioner(matrix: Any, aggregates: Indices) -> Preconditioner:
    """Create a smoothed-aggregation preconditioner.

    Damped Jacobi sweeps remove the high-frequency error, and a solve on the coarse grid removes the rest.
    """
    size = len(aggregates)
    membership = sparse.csr_array((np.ones(size), aggregates, np.arange(size + 1, dtype=np.int32)))
    smoother = sparse.eye_array(size, format="csr") - _JACOBI_DAMPING * matrix
    prolongation = smoother @ membership
    restriction = membership.T.tocsr() @ smoother
    coarse_factors = factor_matrix((restriction @ (matrix @ prolongation)).tocsc())
    operators = {
        "N": (matrix, smoother, prolongation, restriction),
        "T": (matrix.T, smoother.T, restriction.T, prolongation.T),
    }

    def apply_cycle(rhs: Vector, mode: str) -> Vector:
        matrix, smoother, prolongation, restriction = operators[mode]
        solution = damped_rhs = _JACOBI_DAMPING * rhs
        for sweep in range(1, 2 * _SMOOTHING_SWEEPS):
            if sweep == _SMOOTHING_SWEEPS:
                solution += prolongation @ coarse_factors.solve(restriction @ (rhs - matrix @ solution), mode)
            solution = smoother @ solution
            solution += damped_rhs
        return solution

    return apply_cycle
