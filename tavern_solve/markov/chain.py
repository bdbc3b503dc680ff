"""A finite Markov chain, stored as a list of transitions."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.text import format_value
from tavern_solve.errors import ChainTooLargeError, InputError

MAX_ENUMERATED_STATES = 200_000  # for `Chain.from_steps`

Indices = NDArray[np.int32]
Number = Fraction | float


@dataclass(frozen=True)
class Chain:
    """A finite Markov chain. Create one with `Chain.from_steps`.

    State 0 is the start, and every state is reachable from it. A state with no transitions is terminal.

    Attributes:
        states: The caller's value for each state.
        sources: The state that each transition leaves.
        targets: The state that each transition enters.
        kinds: For each transition, the index of its probability in `chances`.
        chances: The distinct transition probabilities, all positive.
        points: A hint for the solvers, which may have no columns. Each row holds a state's coordinates in a lattice.
            They have a constant sum and change little in one transition, and a coordinate that is zero stays zero.
    """

    states: Sequence[Any] | NDArray[np.int32]
    sources: Indices
    targets: Indices
    kinds: Indices
    chances: Sequence[Fraction]
    points: Indices

    def __post_init__(self) -> None:
        for name, limit in (("sources", len(self)), ("targets", len(self)), ("kinds", len(self.chances))):
            indices = getattr(self, name)
            if len(indices) != len(self.sources) or (len(indices) and (indices.min() < 0 or indices.max() >= limit)):
                raise InputError(f"{name} must hold one index from 0 to {limit - 1} for each transition.")
        if any(probability <= 0 for probability in self.chances):
            raise InputError(f"chances must all be above zero, got {min(self.chances)}.")
        row_sums = np.bincount(self.sources, self.transition_probabilities)
        if len(invalid_states := np.flatnonzero((row_sums != 0) & (np.abs(row_sums - 1) > 1e-9))):
            state = invalid_states[0]
            raise InputError(f"The transition probabilities of state {state} must add up to 1, got {row_sums[state]}.")

    @classmethod
    def from_steps(cls, start: Hashable, steps: Callable[[Any], Mapping[Any, Fraction | int | str]]) -> Chain:
        """Build the chain of all the states that are reachable from `start`.

        Args:
            start: The initial state, which may be any hashable value.
            steps: Takes a state, and maps each of its successors to an exact probability. It returns an empty
                mapping for a terminal state.

        Returns:
            The chain, with its states in breadth-first order.

        Raises:
            InputError: The probabilities from a state do not add up to exactly 1, or one is negative.
            ChainTooLargeError: More than 200,000 states are reachable.
        """
        states = [start]
        state_indices = {start: 0}
        probability_indices: dict[Fraction, int] = {}
        transitions = []
        for source, state in enumerate(states):
            probabilities = {target: Fraction(probability) for target, probability in steps(state).items()}
            if probabilities and (min(probabilities.values()) < 0 or sum(probabilities.values()) != 1):
                raise InputError(
                    f"The probabilities from state {format_value(state)} must add up to exactly 1, with none negative. "
                    'Give them as Fractions, or as text such as "0.1".'
                )
            for target in filter(probabilities.get, probabilities):
                if state_indices.setdefault(target, len(states)) == len(states):
                    states.append(target)
                probability_index = probability_indices.setdefault(probabilities[target], len(probability_indices))
                transitions.append((source, state_indices[target], probability_index))
            if len(states) > MAX_ENUMERATED_STATES:
                raise ChainTooLargeError(f"The chain has over {MAX_ENUMERATED_STATES:,} states, which is the limit.")
        sources, targets, kinds = np.array(transitions, np.int32).reshape(-1, 3).T.copy()
        return cls(states, sources, targets, kinds, list(probability_indices), np.zeros((len(states), 0), np.int32))

    def __len__(self) -> int:
        return len(self.states)

    @cached_property
    def dimensions(self) -> Indices:
        """The dimension of the lattice that each state lies in. No transition increases it."""
        nonzero_counts = np.zeros(len(self), np.int32)
        for column in self.points.T:
            nonzero_counts += column > 0
        return np.maximum(nonzero_counts - 1, 0)

    @cached_property
    def terminal_states(self) -> NDArray[np.intp]:
        """The indices of the states that have no transitions."""
        return np.flatnonzero(np.bincount(self.sources, minlength=len(self)) == 0)

    @cached_property
    def transition_probabilities(self) -> NDArray[np.float64]:
        """The probability of each transition, in floating point."""
        return np.array(self.chances, np.float64)[self.kinds]
