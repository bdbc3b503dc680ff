"""The output of `odds feathers`."""

from tavern_solve.dice.dice_set import DiceWeights, Numbers
from tavern_solve.games.feathers.game import Feathers
from tavern_solve.games.feathers.odds import FeathersOdds, HandOdds, feathers_odds
from tavern_solve.reports.odds import (
    OddsReport,
    format_dice,
    format_numeric_table,
    format_probability,
    format_short_fraction,
    format_with_fraction,
)
from tavern_solve.reports.text import format_bullets, format_paragraph, join_sections


class FeathersOddsReport(OddsReport[Feathers]):
    extra_options = ("hand", "compare")
    odds: FeathersOdds

    def __init__(
        self, game: Feathers, dice: DiceWeights, players: int | None, hand: Numbers | None = None, compare: bool = False
    ) -> None:
        self.odds = feathers_odds(game, dice=dice, players=players, hand=hand)
        self._fairer_odds = self.odds.fairer() if compare else None

    def get_extra_json(self) -> dict[str, object]:
        return {"fairer": self._fairer_odds.as_json()} if self._fairer_odds else {}

    def format_odds(self) -> str:
        odds = self.odds
        rank_rows = [
            (rank.hand, *map(format_probability, (rank.chance, rank.wins, rank.ties))) for rank in odds.by_rank
        ]
        seat_rows = [
            (
                str(seat + 1),
                format_probability(odds.wins_outright[seat]),
                format_probability(odds.ties_for_lead[seat]),
                odds.pot_share and format_probability(odds.pot_share[seat]),
            )
            for seat in range(len(odds.dice))
        ]
        no_shares_note = "No shares are given: a tie cannot end, or too many seats' dice differ."
        return join_sections(
            format_paragraph(f"{odds.game.title} for {len(odds.dice)} players, with {format_dice(odds)}."),
            _format_given_hand(odds.given_hand) if odds.given_hand else "",
            _format_hands(odds),
            _format_inversions(odds),
            format_numeric_table(("seat 1 holds", "chance", "wins outright", "ties for the lead"), rank_rows),
            format_numeric_table(("seat", "wins outright", "ties for the lead", "share of the pot"), seat_rows),
            format_paragraph(f"The lead is tied {format_with_fraction(odds.lead_is_tied)} of the time."),
            "" if odds.pot_share else format_paragraph(no_shares_note),
            _format_comparison(odds, self._fairer_odds) if self._fairer_odds else "",
        )


def _format_given_hand(odds: HandOdds) -> str:
    return format_paragraph(
        f"Holding {odds.hand}, seat 1 wins outright {format_with_fraction(odds.wins)} "
        f"and ties for the lead {format_with_fraction(odds.ties)}."
    )


def _format_hands(odds: FeathersOdds) -> str:
    by_rarity = sorted(odds.hands.values())
    rows = [
        (
            hand,
            rank,
            by_rarity.index(probability) + 1,
            format_probability(probability),
            format_short_fraction(probability),
        )
        for rank, (hand, probability) in enumerate(odds.hands.items(), 1)
    ]
    return format_numeric_table(("hand", "rank", "rarity", "seat 1 throws it", "exactly"), rows)


def _format_inversions(odds: FeathersOdds) -> str:
    if not odds.disagreements:
        return "No hand beats a rarer one."
    items = (
        f"{inversion.hand} beats {inversion.beats}, yet is {float(inversion.times_as_common):,.3g} times as common."
        for inversion in odds.disagreements
    )
    return format_bullets("Where the ranking and the rarity disagree:", items)


def _format_comparison(current_odds: FeathersOdds, fairer_odds: FeathersOdds) -> str:
    columns = (current_odds, fairer_odds)
    rules = fairer_odds.game.rules
    rows = [
        ("pairs of hands out of order", *(len(odds.disagreements) for odds in columns)),
        ("the rarer of two hands loses", *(format_probability(odds.rarer_hand_loses) for odds in columns)),
        ("the lead is tied", *(format_probability(odds.lead_is_tied) for odds in columns)),
        ("seat 1 wins outright", *(format_probability(odds.wins_outright[0]) for odds in columns)),
        ("seat 1's share of the pot", *(odds.pot_share and format_probability(odds.pot_share[0]) for odds in columns)),
    ]
    return join_sections(
        format_paragraph(
            "The fairer variant ranks the hands by their rarity with fair dice, and lets totals break ties: "
            f"--rule order={','.join(rules['order'])} --rule by_total={','.join(rules['by_total'])}"
        ),
        format_numeric_table(("", "these rules", "fairer"), rows),
    )
