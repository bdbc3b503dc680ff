from array import array
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def explore_states(
    start: array[int],
    max_stake: int,
    list_transitions: Callable[[int, int, int], array[int]],
    max_depth: int,
    max_states: int,
    max_transitions: int,
) -> tuple[bytes, bytes, bytes, bytes] | None:
    """Enumerate the states that are reachable from `start`, breadth first.

    Args:
        start: Each seat's coins, then the caster's seat.
        max_stake: The caster's coins affect the transitions only up to this many.
        list_transitions: Takes the caster, the bit set of the seats that have coins, and the caster's coins capped
            at `max_stake`. Returns a row for each transition: each seat's gain, the next caster, and the index of
            its probability.
        max_depth: States at this distance from `start` get no transitions.
        max_states: The limit on the number of states.
        max_transitions: The limit on the number of transitions.

    Returns:
        The states, and each transition's source, target and probability index, as int32 arrays. None if a limit is
        exceeded.
    """

def add_flows(
    sources: NDArray[np.int32],
    targets: NDArray[np.int32],
    probability_indices: NDArray[np.int32],
    probabilities: NDArray[np.float64],
    amounts: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> None:
    """Add `amounts[source] * probabilities[probability_index]` to `totals[target]`, for each transition.

    `probabilities` and `totals` are double-doubles, of shape (n, 2). The error of each addition is below 2**-100
    times the sum of the absolute values of all the terms added to that total.
    """

class DixonSolver:
    """Solves A x = b e[start_row] over the integers, and yields the base-`prime` digits of C x.

    The matrix is in compressed sparse row format, with int32 indices. Its first `unknown_count` rows are A, and the
    rest are C. The value of entry i is row `value_indices[i]` of `value_digits`, which holds `limb_count` signed
    int64 digits for each value. A is block lower triangular, with diagonal blocks that end at `block_ends`.

    Raises:
        ZeroDivisionError: `prime` divides a pivot.
    """

    def __init__(
        self,
        unknown_count: int,
        row_starts: bytes,
        columns: bytes,
        value_indices: bytes,
        value_digits: bytes,
        limb_count: int,
        block_ends: list[int],
        prime: int,
    ) -> None: ...
    @property
    def is_finished(self) -> bool:
        """Whether the digits of x so far solve the system exactly, for the digits of b so far.

        This depends only on the residual, so it holds even if the factors are wrong.
        """

    def reset(self, seed: int) -> None:
        """Restart with b = 0. `seed` selects the weights of the random sum."""

    def compute_next_digit(self, start_row: int, rhs_digit: int) -> list[int]:
        """Take the next digit of b, and return the next digit of each row of C x, then of a random sum of x."""
