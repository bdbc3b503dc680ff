"""Hazard, Feathers and Markov chains in plain Python, written from the rules and sharing no code with the product.

Here a transition is one throw, whereas in the product it is a whole round.
"""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import cache

HAZARD_RULES = {"first_wins": [7, 11], "first_loses": [2, 12], "later_wins": [11], "later_loses": [2, 3, 7, 12]}
FEATHERS_RULES = {
    "ties": "reroll",
    "order": ["Eagle", "Falcon", "Buzzard", "Crow", "Chicken", "Pigeon"],
    "by_total": ["Buzzard"],
}


def compute_visits(start, get_transitions):
    """Return the expected visits to each state of a chain that ends with probability 1, by state elimination."""
    rows = {}
    pending = [start]
    while pending:
        if (state := pending.pop()) not in rows:
            rows[state] = Counter(get_transitions(state))
            pending += rows[state]
    # inflow[b][a] is the share of a's visits that lead to b. None stands for the initial visit to the start.
    inflow = {state: Counter() for state in rows}
    inflow[start][None] = Fraction(1)
    for state, row in rows.items():
        for target, probability in row.items():
            inflow[target][state] += probability
    order = list(rows)[::-1]
    for index, state in enumerate(order):
        self_loop = inflow[state].pop(state, 0)
        inflow[state] = {source: share / (1 - self_loop) for source, share in inflow[state].items()}
        for later_state in order[index + 1 :]:
            if share := inflow[later_state].pop(state, 0):
                inflow[later_state].update({source: share * weight for source, weight in inflow[state].items()})
    visits = {None: 1}
    for state in reversed(order):
        visits[state] = sum(share * visits[source] for source, share in inflow[state].items())
    del visits[None]
    return visits


def advance_distribution(distribution, get_transitions):
    """Return the distribution after one transition. A terminal state keeps its probability."""
    next_distribution = Counter()
    for state, state_probability in distribution.items():
        for target, probability in (get_transitions(state) or {state: 1}).items():
            next_distribution[target] += state_probability * probability
    return next_distribution


@cache
def list_throws(dice_set):
    """Return the faces and the probability of each possible ordered throw."""
    throws = []
    for faces in itertools.product(range(1, len(dice_set[0]) + 1), repeat=len(dice_set)):
        probability = math.prod(Fraction(die[face - 1], sum(die)) for die, face in zip(dice_set, faces, strict=True))
        if probability:
            throws.append((faces, probability))
    return throws


def create_hazard_transitions(rules, dice_sets):
    """A state is the coins, the caster, and the mark or None between games."""

    def get_transitions(state):
        coins, caster, mark = state
        transitions = Counter()
        if max(coins) == sum(coins):
            return transitions
        opponents = [seat % len(coins) for seat in range(caster + 1, caster + len(coins)) if coins[seat % len(coins)]]
        for faces, probability in list_throws(dice_sets[caster]):
            total = sum(faces)
            if mark is None:
                gain = 1 if total in rules["first_wins"] else -1 if total in rules["first_loses"] else 0
            else:
                gain = 1 if total in (mark, *rules["later_wins"]) else -1 if total in rules["later_loses"] else 0
            new_coins = list(coins)
            for opponent in opponents[: coins[caster]]:
                new_coins[opponent] -= gain
                new_coins[caster] += gain
            next_caster = opponents[0] if gain < 0 else caster
            transitions[tuple(new_coins), next_caster, None if gain else mark or total] += probability
        return transitions

    return get_transitions


def classify_hand(faces):
    if sorted(faces) == [1, 2, 3, 4]:
        return "Eagle"
    if 4 in faces:
        return "Falcon" if sum(faces) == 16 else "Buzzard"
    if faces in ((2, 2, 2, 2), (3, 3, 3, 3)):
        return "Crow"
    return "Chicken" if sum(faces) == 4 else "Pigeon"


def compute_strength(rules, faces):
    hand = classify_hand(faces)
    return -list(rules["order"]).index(hand), sum(faces) * (hand in rules["by_total"])


def compute_leader_probabilities(rules, dice_sets, seats):
    """Return the probability of each set of leaders, by letting the seats throw one after another."""
    distribution = {((-99, 0), ()): Fraction(1)}  # keyed by the best strength so far and the seats that have it
    for seat in seats:
        strengths = Counter()
        for faces, probability in list_throws(dice_sets[seat]):
            strengths[compute_strength(rules, faces)] += probability
        next_distribution = Counter()
        for (best, leaders), prior in distribution.items():
            for strength, probability in strengths.items():
                new_leaders = (seat,) if strength > best else (*leaders, seat) if strength == best else leaders
                next_distribution[max(best, strength), new_leaders] += prior * probability
        distribution = next_distribution
    probabilities = Counter()
    for (_, leaders), probability in distribution.items():
        probabilities[leaders] += probability
    return probabilities


def create_feathers_transitions(rules, dice_sets):
    """A state is the coins, the pot, and the seats that throw for it or None between rounds."""
    get_leader_probabilities = cache(lambda seats: compute_leader_probabilities(rules, dice_sets, seats))

    def get_transitions(state):
        coins, pot, throwers = state
        transitions = Counter()
        if throwers is None and max(coins) == sum(coins):
            return transitions
        seats = throwers or tuple(seat for seat in range(len(coins)) if coins[seat])
        for leaders, probability in get_leader_probabilities(seats).items():
            new_coins = list(coins) if throwers else [max(bankroll - 1, 0) for bankroll in coins]
            new_pot = pot if throwers else len(seats)
            while new_pot >= len(leaders) and (len(leaders) == 1 or (rules["ties"] == "split" and not throwers)):
                for seat in leaders:
                    new_coins[seat] += 1
                    new_pot -= 1
            transitions[tuple(new_coins), new_pot, leaders if new_pot else None] += probability
        return transitions

    return get_transitions


def create_throw_transitions(game_name, rules, dice_sets):
    if game_name == "hazard":
        return create_hazard_transitions(HAZARD_RULES | rules, dice_sets)
    return create_feathers_transitions(FEATHERS_RULES | rules, dice_sets)


def create_round_transitions(get_throw_transitions):
    """Return the same chain with a whole round as one transition."""

    @cache
    def get_transitions(round_start):
        if max(round_start[0]) == sum(round_start[0]):
            return {}

        def get_transitions_within_round(state):
            if state == "start":
                return get_throw_transitions(round_start)
            return {} if state[2] is None else get_throw_transitions(state)

        visits = compute_visits("start", get_transitions_within_round)
        return {state: probability for state, probability in visits.items() if state != "start" and state[2] is None}

    return get_transitions
