"""Transient analysis: the distribution of a chain's length, and of its state after a given number of steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.lazy import sparse
from tavern_solve._util.progress import Progress
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.markov.chain import Chain, Number
from tavern_solve.markov.floating import MACHINE_EPSILON

MAX_LENGTH = 2_000_000
MAX_WORK = 30_000_000_000  # the number of transitions times the length
MAX_EXACT_WORK = 200_000_000_000  # the same, times the bits of the fractions
MAX_EXACT_BITS = 30_000

_NEGLIGIBLE_PROBABILITY = 1e-280  # near the subnormal range, where arithmetic is slow and loses precision
_BIGINT_OVERHEAD_BITS = 1_500  # the fixed cost of an operation on a Python int, in bits of arithmetic


@dataclass(frozen=True)
class TransientDistribution:
    """The result of `follow`. Its numbers are Fractions if it is exact, and floats otherwise.

    Attributes:
        ends_at: Element n is the probability of ending after exactly n steps.
        still_going: The probability of not having ended after the last step.
        error: A bound on the relative error of any sum or mean that is at least 1e-250.
        weights: The probability of each state after the last step, times `scale` if that is set.
        scale: The common denominator of `weights`, or None in floating point.
    """

    ends_at: list[Number]
    still_going: Number
    error: float
    weights: NDArray[Any]
    scale: int | None

    def compute_mean(self, values: NDArray[Any]) -> Number:
        """Return the mean after the last step of `values`, which has an integer or a Boolean for each state."""
        if self.scale is None:
            return _clamp(self.weights @ values, values.min(), values.max())
        return Fraction(self.weights @ values.astype(np.int64).astype(object), self.scale)

    @property
    def expected_length(self) -> Number:
        """The expected number of steps, with every longer run truncated at the last step."""
        terms = [length * probability for length, probability in enumerate(self.ends_at)]
        terms.append((len(self.ends_at) - 1) * self.still_going)
        return _clamp(math.fsum(terms), 0, len(self.ends_at) - 1) if self.scale is None else sum(terms)


def _clamp(value: float, minimum: float = 0, maximum: float = 1) -> float:
    """Limit a rounded `value` to the range of its true value. That cannot increase its error."""
    return float(min(max(value, minimum), maximum))


def follow(
    chain: Chain,
    length: int,
    *,
    exact: bool = False,
    until: float | None = None,
    ends: NDArray[np.intp] | None = None,
    progress: Progress | None = None,
) -> TransientDistribution:
    """Propagate the distribution of a chain's state from its start, one step at a time.

    Args:
        chain: The chain to analyse.
        length: The number of steps, from 0 to 2,000,000.
        exact: Whether to compute fractions instead of floats.
        until: Stop early, once the probability that the chain has ended is at least this.
        ends: The indices of the terminal states, for a chain that was enumerated only to a depth of `length`.
        progress: Receives progress updates.

    Returns:
        The distribution of the length, and of the state after the last step.

    Raises:
        InputError: `length` is out of range.
        ChainTooLargeError: The work for `length` steps of this chain exceeds the limit.
    """
    if length not in range(MAX_LENGTH + 1):
        raise InputError(f"length must be from 0 to {MAX_LENGTH:,} steps, got {length:,}.")
    progress = progress or Progress()
    denominator = math.lcm(*(probability.denominator for probability in chain.chances)) if exact else 1
    _check_work(chain, length, length * denominator.bit_length() if exact else None)
    terminal_states = chain.terminal_states if ends is None else ends
    scale = 1
    absorbed_weights = np.zeros(len(terminal_states), object if exact else np.float64)
    ends_at: list[Number] = []
    ended_probability = 0.0
    try:
        for step, weights in enumerate(_iterate_exact(chain, denominator) if exact else _iterate_floating(chain)):
            arrivals = weights[terminal_states]
            absorbed_weights += arrivals
            ends_at.append(Fraction(arrivals.sum(), scale) if exact else _clamp(arrivals.sum()))
            ended_probability += ends_at[-1]
            if step == length or (until is not None and ended_probability >= until):
                break
            if exact:
                absorbed_weights *= denominator
                scale *= denominator
            if exact or step % 16 == 0:
                progress.advance(step / length, f"step {step:,}")
            if not exact and step % 256 == 0 and weights.max() < _NEGLIGIBLE_PROBABILITY:
                ends_at += [0.0] * (length - step)
                break
    finally:
        progress.finish()

    weights[terminal_states] = 0
    still_going = Fraction(weights.sum(), scale) if exact else _clamp(weights.sum())
    weights[terminal_states] = absorbed_weights
    if exact:
        return TransientDistribution(ends_at, still_going, 0.0, weights, scale)
    weights.clip(max=1, out=weights)
    # There is no subtraction, so each step adds only a few roundings to the relative error of every probability.
    rounding_count = step * (int(np.bincount(chain.targets, minlength=1).max()) + 2) + len(chain) + 4
    return TransientDistribution(ends_at, still_going, rounding_count * MACHINE_EPSILON, weights, None)


def compute_max_steps(chain: Chain) -> int:
    """Return the greatest `length` that `follow` accepts for `chain` in floating point."""
    return min(MAX_LENGTH, MAX_WORK // max(len(chain.sources), 1))


def _check_work(chain: Chain, length: int, bit_count: int | None) -> None:
    if length > (max_steps := compute_max_steps(chain)):
        raise ChainTooLargeError(
            f"A chain of {len(chain):,} states can be followed for at most {max_steps:,} steps, got {length:,}."
        )
    if bit_count is None:
        return
    work = len(chain.sources) * length * (bit_count // 2 + _BIGINT_OVERHEAD_BITS)
    if bit_count > MAX_EXACT_BITS or work > MAX_EXACT_WORK:
        raise ChainTooLargeError(f"Exact fractions are too long for {length:,} steps of {len(chain):,} states.")


def _iterate_floating(chain: Chain) -> Iterator[NDArray[Any]]:
    """Yield the probability of entering each state at step 0, 1, 2 and so on."""
    matrix = sparse.csr_array((chain.transition_probabilities, (chain.targets, chain.sources)), (len(chain),) * 2)
    weights = np.zeros(len(chain))
    weights[0] = 1
    while True:
        yield weights
        weights = matrix @ weights


def _iterate_exact(chain: Chain, denominator: int) -> Iterator[NDArray[Any]]:
    """Yield the probability of entering each state at each step, times `denominator ** step`."""
    numerators = np.array([int(probability * denominator) for probability in chain.chances], object)[chain.kinds]
    weights = np.zeros(len(chain), object)
    weights[0] = 1
    while True:
        yield weights
        active_transitions = np.flatnonzero(weights.astype(np.bool_)[chain.sources])
        flows = weights[chain.sources[active_transitions]] * numerators[active_transitions]
        weights = np.zeros(len(chain), object)
        np.add.at(weights, chain.targets[active_transitions], flows)
