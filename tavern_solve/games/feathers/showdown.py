"""The exact probabilities of who leads, and who wins the pot, when several seats throw in Feathers."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from tavern_solve.dice.dice_set import DiceSet, compute_throw_probabilities
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.games.feathers.game import Feathers

MAX_TIE_COMBINATIONS = 256

Seats = tuple[int, ...]


class Showdown:
    """Compares the hands of several seats. Seats with equal dice form a *group*, and share their computations."""

    def __init__(self, game: Feathers, dice_sets: Sequence[DiceSet]) -> None:
        distinct_dice_sets = list(dict.fromkeys(dice_sets))
        self._group_by_seat = list(map(distinct_dice_sets.index, dice_sets))
        self._total_weights = [math.prod(map(sum, dice_set)) for dice_set in distinct_dice_sets]
        # By group and rank index: the integer weight of throwing that rank, and of throwing a worse one.
        self._equal_weights = [[0] * len(game.ranks) for _ in distinct_dice_sets]
        for group, dice_set in enumerate(distinct_dice_sets):
            for faces, probability in compute_throw_probabilities(dice_set).items():
                self._equal_weights[group][game.get_rank_index(faces)] += int(probability * self._total_weights[group])
        self._worse_weights = [
            [sum(weights[rank_index + 1 :]) for rank_index in range(len(weights))] for weights in self._equal_weights
        ]
        self._reroll_cache: dict[tuple[int, ...], dict[int, Fraction]] = {}

    def get_rank_probabilities(self, seat: int) -> list[Fraction]:
        """Return the probability that `seat` throws each rank."""
        group = self._group_by_seat[seat]
        return [Fraction(weight, self._total_weights[group]) for weight in self._equal_weights[group]]

    def compare_rank(self, rank_index: int, opponents: Sequence[int]) -> tuple[Fraction, Fraction]:
        """Return the probabilities that a rank beats all `opponents`, and that it ties with the best of them."""
        groups = [self._group_by_seat[seat] for seat in opponents]
        total_weight = math.prod(self._total_weights[group] for group in groups)
        win_weight = math.prod(self._worse_weights[group][rank_index] for group in groups)
        lead_weight = math.prod(
            self._worse_weights[group][rank_index] + self._equal_weights[group][rank_index] for group in groups
        )
        return Fraction(win_weight, total_weight), Fraction(lead_weight - win_weight, total_weight)

    def compute_leader_probabilities(self, seats: Seats) -> dict[Seats, Fraction]:
        """Return the probability of each possible set of leaders after one throw by `seats`."""
        thrower_counts = self._count_groups(seats)
        subsets = (subset for size in range(len(seats)) for subset in itertools.combinations(seats, size + 1))
        return {
            leaders: probability
            for leaders in subsets
            if (probability := self._compute_lead_probability(self._count_groups(leaders), thrower_counts))
        }

    def compute_reroll_probabilities(self, seats: Seats) -> dict[int, Fraction]:
        """Return the probability that each of `seats` wins, if tied leaders throw again until one remains."""
        by_group = self._solve_rerolls(tuple(sorted(self._group_by_seat[seat] for seat in seats)))
        return {seat: by_group[self._group_by_seat[seat]] for seat in seats}

    def compute_split_share(self, seat: int, seats: Seats) -> Fraction:
        """Return the expected share of `seat` in a pot that the leaders among `seats` divide."""
        opponent_groups = [self._group_by_seat[opponent] for opponent in seats if opponent != seat]
        share = Fraction(0)
        for rank_index, probability in enumerate(self.get_rank_probabilities(seat)):
            weights = [1]  # by the number of opponents that tie, while the others throw worse
            for group in opponent_groups:
                worse_weight = self._worse_weights[group][rank_index]
                equal_weight = self._equal_weights[group][rank_index]
                weights = [
                    same_count * worse_weight + one_fewer * equal_weight
                    for same_count, one_fewer in zip([*weights, 0], [0, *weights], strict=True)
                ]
            share += probability * sum(Fraction(weight, tie_count + 1) for tie_count, weight in enumerate(weights))
        return share / math.prod(self._total_weights[group] for group in opponent_groups)

    def _count_groups(self, seats: Seats) -> Counter[int]:
        return Counter(self._group_by_seat[seat] for seat in seats)

    def _compute_lead_probability(self, leader_counts: Counter[int], thrower_counts: Counter[int]) -> Fraction:
        """Return the probability of one particular set of leaders. Both arguments count seats by group."""
        weight = sum(
            math.prod(
                self._equal_weights[group][rank_index] ** leader_counts[group]
                * self._worse_weights[group][rank_index] ** (count - leader_counts[group])
                for group, count in thrower_counts.items()
            )
            for rank_index in range(len(self._equal_weights[0]))
        )
        total_weight = math.prod(self._total_weights[group] ** count for group, count in thrower_counts.items())
        return Fraction(weight, total_weight)

    def _solve_rerolls(self, groups: tuple[int, ...]) -> dict[int, Fraction]:
        """Return the win probability of one seat in each group. `groups` has each thrower's group, sorted."""
        if len(groups) == 1:
            return {groups[0]: Fraction(1)}
        if groups not in self._reroll_cache:
            thrower_counts = Counter(groups)
            all_tie_probability = self._compute_lead_probability(thrower_counts, thrower_counts)
            if all_tie_probability == 1:
                raise InputError("A round cannot end: with these dice, some leaders tie however often they throw.")
            wins = dict.fromkeys(thrower_counts, Fraction(0))
            for leader_counts, subset_count in _iterate_proper_subsets(thrower_counts):
                if probability := subset_count * self._compute_lead_probability(leader_counts, thrower_counts):
                    for group, later_wins in self._solve_rerolls(tuple(leader_counts.elements())).items():
                        wins[group] += probability * later_wins * leader_counts[group] / thrower_counts[group]
            self._reroll_cache[groups] = {group: value / (1 - all_tie_probability) for group, value in wins.items()}
        return self._reroll_cache[groups]


def _iterate_proper_subsets(thrower_counts: Counter[int]) -> Iterator[tuple[Counter[int], int]]:
    """Yield each nonempty proper sub-multiset of `thrower_counts`, with the number of sets of seats that have it."""
    if (combination_count := math.prod(count + 1 for count in thrower_counts.values())) > MAX_TIE_COMBINATIONS:
        raise ChainTooLargeError(
            f"These different dice can tie in {combination_count:,} ways, and the limit is {MAX_TIE_COMBINATIONS}."
        )
    for counts in itertools.product(*(range(count + 1) for count in thrower_counts.values())):
        if 0 < sum(counts) < thrower_counts.total():
            subset_count = math.prod(map(math.comb, thrower_counts.values(), counts, strict=False))
            yield Counter(dict(zip(thrower_counts, counts, strict=True))), subset_count
