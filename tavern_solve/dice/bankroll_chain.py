"""The Markov chain of a session. A state is each seat's coins, followed by the caster's seat."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from _tavern_ext.markov import explore_states
from tavern_solve.core.registry import get_component
from tavern_solve.dice.dice_set import DiceSet
from tavern_solve.dice.stake_game import RoundModel, StakeGame
from tavern_solve.errors import ChainTooLargeError
from tavern_solve.markov.chain import Chain

MAX_STATES = 2_000_000
MAX_TRANSITIONS = 12_000_000


def build_bankroll_chain(
    game: StakeGame, bankrolls: Sequence[int], dice_sets: Sequence[DiceSet], max_rounds: int | None, max_states: int
) -> Chain:
    """Build the chain, with one transition for each round. States first reached in round `max_rounds` get none."""
    seat_count = len(bankrolls)
    model = get_component(game, RoundModel)(game, dice_sets)
    probability_indices: dict[Fraction, int] = {}

    def list_transitions(caster: int, active_seats: int, stake: int) -> array[int]:
        coins = [stake if seat == caster and stake else active_seats >> seat & 1 for seat in range(seat_count)]
        probabilities: defaultdict[tuple[int, ...], Fraction] = defaultdict(Fraction)
        for outcome in model.iterate_outcomes(coins, caster) if active_seats.bit_count() > 1 else ():
            if outcome.probability:
                probabilities[*outcome.gains, outcome.next_caster] += outcome.probability
        rows = array("i")
        for change, probability in probabilities.items():
            rows.extend([*change, probability_indices.setdefault(probability, len(probability_indices))])
        return rows

    start = array("i", [*bankrolls, 0])
    max_depth = max_rounds or MAX_STATES
    graph = explore_states(start, model.max_stake, list_transitions, max_depth, max_states, MAX_TRANSITIONS)
    if graph is None:
        raise ChainTooLargeError(
            f"These bankrolls need more than {max_states:,} states or {MAX_TRANSITIONS:,} transitions, the limit."
        )
    flat_states, sources, targets, kinds = (np.frombuffer(buffer, np.int32) for buffer in graph)
    states = flat_states.reshape(-1, seat_count + 1)
    return Chain(states, sources, targets, kinds, list(probability_indices), states[:, :seat_count])
