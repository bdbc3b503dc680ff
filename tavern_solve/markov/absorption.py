"""The absorption probabilities of a chain, and its expected time to absorption."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tavern_solve._util.progress import Progress
from tavern_solve.markov.chain import Chain, Indices, Number
from tavern_solve.markov.equations import build_linear_system, find_recurrent_states
from tavern_solve.markov.exact import solve_exact
from tavern_solve.markov.floating import solve_floating


@dataclass(frozen=True)
class Absorption:
    """The result of `absorb`. Its numbers are Fractions if it is exact, and floats otherwise.

    Attributes:
        chances: The probability of ending in each terminal state, by the state's index in `chain.states`.
        never_ends: The probability of never reaching a terminal state.
        expected_length: The expected number of transitions, or None if `never_ends` is positive, however small.
        counts: The expected value of each counter of `tally`.
        error: A proven bound on the absolute error of each number.
    """

    chances: dict[int, Number]
    never_ends: Number
    expected_length: Number | None
    counts: list[Number]
    error: float


def absorb(
    chain: Chain, *, exact: bool = False, tally: Indices | None = None, progress: Progress | None = None
) -> Absorption:
    """Compute where a chain ends from its start, and after how many transitions.

    Args:
        chain: The chain to solve.
        exact: Whether to compute fractions instead of floats.
        tally: For each transition, the index of a counter that it increments, or -1. Counting stops when the chain
            reaches a terminal state, or a cycle that it cannot leave.
        progress: Receives progress updates.

    Returns:
        The absorption probabilities, the expected length and the expected counts.

    Raises:
        ChainTooLargeError: `exact` is set, and the chain exceeds the limits of the exact solver.
        TavernError: The error of the floating-point solution cannot be bounded.
    """
    progress = progress or Progress()
    is_recurrent = find_recurrent_states(chain)
    terminal_states = chain.terminal_states
    # Each terminal state is an outcome, and all the other recurrent states together are one more.
    outcome_count = len(terminal_states) + 1
    outcomes = np.where(is_recurrent, outcome_count - 1, -1).astype(np.int32)
    outcomes[terminal_states] = np.arange(len(terminal_states))
    tallies = [outcomes[chain.targets]]
    counter_count = outcome_count
    if tally is not None:
        tallies.append(np.where(tally < 0, -1, tally + outcome_count))
        counter_count += int(tally.max(initial=-1)) + 1

    values: Sequence[Number]  # the expected length, then each counter
    error = 0.0
    try:
        if is_recurrent[0]:
            values = [(Fraction if exact else float)(int(row == outcomes[0])) for row in range(-1, counter_count)]
        elif exact:
            values = solve_exact(build_linear_system(chain, is_recurrent, tallies, counter_count), progress)
        else:
            values, error = solve_floating(build_linear_system(chain, is_recurrent, tallies, counter_count), progress)
    finally:
        progress.finish()

    expected_length = values[0]
    counts: list[Number] = list(values[1:])
    *probabilities, never_ends = (count if exact else min(count, 1.0) for count in counts[:outcome_count])
    return Absorption(
        chances=dict(zip(terminal_states.tolist(), probabilities, strict=True)),
        never_ends=never_ends,
        expected_length=expected_length if is_recurrent.sum() == len(terminal_states) else None,
        counts=counts[outcome_count:],
        error=error,
    )
