"""The exact odds of one round of Feathers."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from tavern_solve.dice.dice_set import DiceSet, DiceWeights, Numbers
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.stake_game import RoundModel, RoundOutcome
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.games.feathers.game import FAIRER_RULES, Feathers
from tavern_solve.games.feathers.showdown import Seats, Showdown

MAX_SPLIT_SEATS = 8


class FeathersRoundModel(RoundModel[Feathers]):
    def __init__(self, game: Feathers, dice_sets: Sequence[DiceSet]) -> None:
        self._game = game
        self._showdown = Showdown(game, dice_sets)
        if game.rules["ties"] == "split" and len(dice_sets) > MAX_SPLIT_SEATS:
            raise ChainTooLargeError(
                f"With ties=split, the chain is limited to {MAX_SPLIT_SEATS} seats, got {len(dice_sets)}."
            )

    def iterate_outcomes(self, coins: Sequence[int], caster: int) -> Iterator[RoundOutcome]:
        active_seats = tuple(seat for seat, bankroll in enumerate(coins) if bankroll)
        if self._game.rules["ties"] != "split":
            for winner, probability in self._showdown.compute_reroll_probabilities(active_seats).items():
                yield RoundOutcome(self._game.settle_round(coins, [winner])[0], 0, probability)
            return
        for leaders, lead_probability in self._showdown.compute_leader_probabilities(active_seats).items():
            gains, remainder = self._game.settle_round(coins, leaders)
            if not remainder:
                yield RoundOutcome(gains, 0, lead_probability)
                continue
            for winner, probability in self._showdown.compute_reroll_probabilities(leaders).items():
                final_gains = [gain + remainder * (seat == winner) for seat, gain in enumerate(gains)]
                yield RoundOutcome(final_gains, 0, lead_probability * probability)


@dataclass(frozen=True)
class HandOdds:
    """A hand's probability, and the conditional probabilities that it wins outright and that it ties for the lead."""

    hand: str
    chance: Fraction
    wins: Fraction
    ties: Fraction


@dataclass(frozen=True)
class RankInversion:
    """A hand that beats a rarer one, and the ratio of their probabilities."""

    hand: str
    beats: str
    times_as_common: Fraction


@dataclass(frozen=True)
class FeathersOdds(StakeResult):
    """The result of `feathers_odds`. Hands and ranks are listed best first.

    Attributes:
        hands: The probability of each hand with the first seat's dice.
        hands_by_seat: The same for each seat.
        wins_outright: The probability that each seat has the best hand alone.
        ties_for_lead: The probability that each seat shares the best hand.
        lead_is_tied: The probability that several seats share the best hand.
        pot_share: Each seat's expected share of the pot under the tie rule. None if a tie can never be broken, or if
            too many seats have different dice.
        by_rank: The first seat's odds with each rank.
        given_hand: The first seat's odds with the hand that was passed, if any.
        disagreements: The pairs of hands in which the more common one wins, with the first seat's dice.
        rarer_hand_loses: The probability that the rarer of two throws of those dice loses.
    """

    game: Feathers
    hands: dict[str, Fraction]
    hands_by_seat: list[dict[str, Fraction]]
    wins_outright: list[Fraction]
    ties_for_lead: list[Fraction]
    lead_is_tied: Fraction
    pot_share: list[Fraction] | None
    by_rank: list[HandOdds]
    given_hand: HandOdds | None
    disagreements: list[RankInversion]
    rarer_hand_loses: Fraction

    def fairer(self) -> FeathersOdds:
        """Return the odds of the same seats in the variant that ranks hands by rarity and breaks ties by total."""
        game = Feathers(**{**self.game.rules, **FAIRER_RULES})
        return feathers_odds(game, dice=dict(enumerate(self.dice, 1)), players=len(self.dice))


def feathers_odds(
    game: Feathers, *, dice: DiceWeights = None, players: int | None = None, hand: Numbers | None = None
) -> FeathersOdds:
    """Compute the exact odds of one round of Feathers.

    Args:
        game: Feathers, under any rules.
        dice: The face weights of all seats' dice, or a mapping from seats (from 1) to weights. The default is fair.
        players: The number of seats, from 2 to 12. The default is what `dice` implies, or 2.
        hand: A hand that the first seat holds, as four faces or as a name such as "Crow".

    Returns:
        The probabilities, as fractions.

    Raises:
        InputError: `game` is not Feathers, or an argument is invalid.
    """
    if not isinstance(game, Feathers):
        raise game.make_unsupported_error("feathers_odds")
    dice_sets = game.parse_dice(dice, players)
    showdown = Showdown(game, dice_sets)
    seats = tuple(range(len(dice_sets)))
    rank_odds_by_seat = [_compute_rank_odds(game, showdown, seat, seats) for seat in seats]
    hands_by_seat = [_sum_by_hand(game, rank_odds) for rank_odds in rank_odds_by_seat]
    overall_odds = [_combine_odds("any", rank_odds) for rank_odds in rank_odds_by_seat]
    hands = hands_by_seat[0]
    inversions = [
        (better, worse) for better, worse in itertools.combinations(hands, 2) if hands[better] > hands[worse] > 0
    ]
    return FeathersOdds(
        game=game,
        dice=dice_sets,
        hands=hands,
        hands_by_seat=hands_by_seat,
        wins_outright=[odds.wins for odds in overall_odds],
        ties_for_lead=[odds.ties for odds in overall_odds],
        lead_is_tied=Fraction(1) - sum(odds.wins for odds in overall_odds),
        pot_share=_compute_pot_shares(game, showdown, seats),
        by_rank=rank_odds_by_seat[0],
        given_hand=None if hand is None else _select_hand_odds(game, hand, rank_odds_by_seat[0]),
        disagreements=[RankInversion(better, worse, hands[better] / hands[worse]) for better, worse in inversions],
        rarer_hand_loses=sum((2 * hands[better] * hands[worse] for better, worse in inversions), Fraction(0)),
    )


def _compute_rank_odds(game: Feathers, showdown: Showdown, seat: int, seats: Seats) -> list[HandOdds]:
    opponents = [opponent for opponent in seats if opponent != seat]
    return [
        HandOdds(str(game.ranks[rank_index]), probability, *showdown.compare_rank(rank_index, opponents))
        for rank_index, probability in enumerate(showdown.get_rank_probabilities(seat))
    ]


def _sum_by_hand(game: Feathers, rank_odds: Sequence[HandOdds]) -> dict[str, Fraction]:
    probabilities = dict.fromkeys(game.rules["order"], Fraction(0))
    for rank, odds in zip(game.ranks, rank_odds, strict=True):
        probabilities[rank.hand] += odds.chance
    return probabilities


def _combine_odds(name: str, rank_odds: Sequence[HandOdds]) -> HandOdds:
    """Return the odds of holding any one of several ranks."""
    probability = sum((odds.chance for odds in rank_odds), Fraction(0))
    if not probability:
        raise InputError(f"The first seat's dice cannot throw a {name}. Give the hand as four faces.")
    wins = sum(odds.chance * odds.wins for odds in rank_odds)
    ties = sum(odds.chance * odds.ties for odds in rank_odds)
    return HandOdds(name, probability, wins / probability, ties / probability)


def _select_hand_odds(game: Feathers, hand: Numbers, rank_odds: Sequence[HandOdds]) -> HandOdds:
    rank_indices = game.parse_hand(hand)
    if len(rank_indices) == 1:
        return rank_odds[rank_indices[0]]
    return _combine_odds(game.ranks[rank_indices[0]].hand, [rank_odds[index] for index in rank_indices])


def _compute_pot_shares(game: Feathers, showdown: Showdown, seats: Seats) -> list[Fraction] | None:
    if game.rules["ties"] == "split":
        return [showdown.compute_split_share(seat, seats) for seat in seats]
    try:
        return list(showdown.compute_reroll_probabilities(seats).values())
    except InputError:
        return None
