"""The exact odds of one game of Hazard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from tavern_solve.dice.dice_set import DiceSet, DiceWeights, Numbers, compute_throw_probabilities
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.stake_game import RoundModel, RoundOutcome
from tavern_solve.games.hazard.game import LOST, NO_MARK, PAYOUTS, WON, Hazard

MAX_LISTED_THROWS = 20


class _CasterOdds:
    """The odds with one dice set. Once a mark is set the throws are identically distributed, so sums are geometric."""

    def __init__(self, game: Hazard, dice_set: DiceSet) -> None:
        total_probabilities: defaultdict[int, Fraction] = defaultdict(Fraction)
        for faces, probability in compute_throw_probabilities(dice_set).items():
            total_probabilities[sum(faces)] += probability

        def compute_transitions(mark: int) -> defaultdict[int, Fraction]:
            transitions: defaultdict[int, Fraction] = defaultdict(Fraction)
            for total, probability in total_probabilities.items():
                transitions[game.get_next_state(mark, total)] += probability
            return transitions

        first_throw = compute_transitions(NO_MARK)
        self.wins_at_once = first_throw[WON]
        self.loses_at_once = first_throw[LOST]
        self.mark_probabilities = {mark: first_throw[mark] for mark in sorted(first_throw) if mark not in (WON, LOST)}
        self.win_probability = self.wins_at_once
        self.expected_throws = Fraction(1)
        self.win_probability_by_mark: dict[int, Fraction] = {}
        self._end_probability_by_mark: dict[int, Fraction] = {}
        for mark, mark_probability in self.mark_probabilities.items():
            later_throw = compute_transitions(mark)
            end_probability = later_throw[WON] + later_throw[LOST]  # positive, since the mark can be thrown again
            self._end_probability_by_mark[mark] = end_probability
            self.win_probability_by_mark[mark] = later_throw[WON] / end_probability
            self.win_probability += mark_probability * self.win_probability_by_mark[mark]
            self.expected_throws += mark_probability / end_probability

    def compute_length_probability(self, throw_count: int) -> Fraction:
        """Return the probability that a game takes exactly `throw_count` throws."""
        if throw_count == 1:
            return self.wins_at_once + self.loses_at_once
        terms = (
            self.mark_probabilities[mark] * (1 - end_probability) ** (throw_count - 2) * end_probability
            for mark, end_probability in self._end_probability_by_mark.items()
        )
        return sum(terms, Fraction(0))


class HazardRoundModel(RoundModel[Hazard]):
    def __init__(self, game: Hazard, dice_sets: Sequence[DiceSet]) -> None:
        self._game = game
        by_dice_set = {dice_set: _CasterOdds(game, dice_set).win_probability for dice_set in set(dice_sets)}
        self._win_probabilities = [by_dice_set[dice_set] for dice_set in dice_sets]
        self.max_stake = len(dice_sets) - 1  # one coin against each opponent

    def iterate_outcomes(self, coins: Sequence[int], caster: int) -> Iterator[RoundOutcome]:
        win_probability = self._win_probabilities[caster]
        yield RoundOutcome(*self._game.settle_round(coins, caster, True), win_probability)
        yield RoundOutcome(*self._game.settle_round(coins, caster, False), 1 - win_probability)


@dataclass(frozen=True)
class HazardOdds(StakeResult):
    """The result of `hazard_odds`, for a game in which the first seat is the caster.

    Attributes:
        stakes: The stake of each seat.
        caster_wins: The probability that the caster wins.
        wins_at_once: The probability of a win on the first throw.
        loses_at_once: The probability of a loss on the first throw.
        marks: The probability that each mark is set.
        by_mark: The probability of a win once each mark is set.
        expected_throws: The expected number of throws.
        ends_on_throw: Element n is the probability that throw n + 1 is the last, for the first 20 throws.
        wins_as_caster: The probability that each seat wins as the caster, with its own dice.
        expected_gain: The expected gain in coins, by payout rule and then by seat.
        long_run_gain: The same per game in the long run, when the dice pass round and no seat runs out of coins.
    """

    game: Hazard
    stakes: list[Fraction]
    caster_wins: Fraction
    wins_at_once: Fraction
    loses_at_once: Fraction
    marks: dict[int, Fraction]
    by_mark: dict[int, Fraction]
    expected_throws: Fraction
    ends_on_throw: list[Fraction]
    wins_as_caster: list[Fraction]
    expected_gain: dict[str, list[Fraction]]
    long_run_gain: dict[str, list[Fraction]]


def hazard_odds(
    game: Hazard, *, dice: DiceWeights = None, players: int | None = None, stakes: Numbers | None = None
) -> HazardOdds:
    """Compute the exact odds of one game of Hazard.

    Args:
        game: Hazard, under any rules.
        dice: The face weights of all seats' dice, or a mapping from seats (from 1) to weights. The default is fair.
        players: The number of seats, from 2 to 12. The default is what `stakes` or `dice` implies, or 2.
        stakes: The stake of each seat, the caster's first. The default is one coin each.

    Returns:
        The probabilities and expected gains, as fractions.

    Raises:
        InputError: `game` is not Hazard, or an argument is invalid.
    """
    if not isinstance(game, Hazard):
        raise game.make_unsupported_error("hazard_odds")
    dice_sets, amounts = game.parse_seats(dice, players, stakes)
    odds_by_dice_set = {dice_set: _CasterOdds(game, dice_set) for dice_set in set(dice_sets)}
    first_seat = odds_by_dice_set[dice_sets[0]]
    win_probabilities = [odds_by_dice_set[dice_set].win_probability for dice_set in dice_sets]

    def compute_expected_gains(payout: str, caster_distribution: Sequence[Fraction]) -> list[Fraction]:
        expected_gains = [Fraction(0)] * len(dice_sets)
        for caster, caster_probability in enumerate(caster_distribution):
            for caster_wins, probability in ((True, win_probabilities[caster]), (False, 1 - win_probabilities[caster])):
                for seat, gain in enumerate(game.compute_gains(amounts, caster, caster_wins, payout)):
                    expected_gains[seat] += caster_probability * probability * gain
        return expected_gains

    long_run_casters = _compute_caster_distribution(win_probabilities)
    return HazardOdds(
        game=game,
        dice=dice_sets,
        stakes=amounts,
        caster_wins=first_seat.win_probability,
        wins_at_once=first_seat.wins_at_once,
        loses_at_once=first_seat.loses_at_once,
        marks=first_seat.mark_probabilities,
        by_mark=first_seat.win_probability_by_mark,
        expected_throws=first_seat.expected_throws,
        ends_on_throw=[first_seat.compute_length_probability(count) for count in range(1, MAX_LISTED_THROWS + 1)],
        wins_as_caster=win_probabilities,
        expected_gain={payout: compute_expected_gains(payout, [Fraction(1)]) for payout in PAYOUTS},
        long_run_gain={payout: compute_expected_gains(payout, long_run_casters) for payout in PAYOUTS},
    )


def _compute_caster_distribution(win_probabilities: Sequence[Fraction]) -> list[Fraction]:
    """Return the long-run share of games that each seat casts. The first seat that cannot lose keeps the dice."""
    if 1 in win_probabilities:
        permanent_caster = win_probabilities.index(Fraction(1))
        return [Fraction(seat == permanent_caster) for seat in range(len(win_probabilities))]
    run_lengths = [1 / (1 - probability) for probability in win_probabilities]
    return [run_length / sum(run_lengths) for run_length in run_lengths]
