"""The output of `odds hazard`."""

from tavern_solve.dice.dice_set import DiceWeights, Numbers, format_dice_set
from tavern_solve.games.hazard.game import PAYOUTS, Hazard
from tavern_solve.games.hazard.odds import HazardOdds, hazard_odds
from tavern_solve.reports.odds import (
    OddsReport,
    format_dice,
    format_numeric_table,
    format_probability,
    format_short_fraction,
    format_with_fraction,
)
from tavern_solve.reports.text import format_paragraph, join_sections

_LISTED_THROW_COUNTS = (1, 2, 3, 5, 10, 20)
_PAYOUT_DESCRIPTIONS = {
    "matched": "By the source's rule (payout=matched), a losing caster pays each player the amount of their stake.",
    "shared": "By a house rule (payout=shared), the others split a losing caster's stake equally.",
}


class HazardOddsReport(OddsReport[Hazard]):
    extra_options = ("stakes",)
    odds: HazardOdds

    def __init__(self, game: Hazard, dice: DiceWeights, players: int | None, stakes: Numbers | None = None) -> None:
        self.odds = hazard_odds(game, dice=dice, players=players, stakes=stakes)

    def format_odds(self) -> str:
        odds = self.odds
        mark_rows = [
            (str(mark), format_probability(odds.marks[mark]), format_probability(wins), format_short_fraction(wins))
            for mark, wins in odds.by_mark.items()
        ]
        mean_length = format_with_fraction(odds.expected_throws, f"{float(odds.expected_throws):.4f}")
        cumulative_lengths = [format_probability(sum(odds.ends_on_throw[:count])) for count in _LISTED_THROW_COUNTS]
        # The payout in force comes first. By default that is the source's.
        payouts = sorted(PAYOUTS, key=lambda payout: payout != odds.game.rules["payout"])
        return join_sections(
            format_paragraph(
                f"{odds.game.title}, with {format_dice(odds)}. Seat 1 casts, and wins "
                f"{format_with_fraction(odds.caster_wins)}. The first throw wins "
                f"{format_probability(odds.wins_at_once)} and loses {format_probability(odds.loses_at_once)}."
            ),
            format_numeric_table(("mark", "is set", "then wins", "exactly"), mark_rows) if mark_rows else "",
            format_paragraph(f"A game takes {mean_length} throws on average."),
            format_numeric_table(("throws", *map(str, _LISTED_THROW_COUNTS)), [("over by then", *cumulative_lengths)]),
            *(_format_gains(odds, payout) for payout in payouts),
            format_paragraph(_format_loaded_gains(odds)) if odds.has_loaded_dice else "",
        )


def _format_gains(odds: HazardOdds, payout: str) -> str:
    """Describe `payout`, and tabulate each seat's expected gain under it."""
    rows = [
        (
            str(seat + 1),
            f"{float(stake):,.10g}",
            format_probability(odds.wins_as_caster[seat]),
            *(f"{float(gains[payout][seat]):+,.5f}" for gains in (odds.expected_gain, odds.long_run_gain)),
        )
        for seat, stake in enumerate(odds.stakes)
    ]
    return join_sections(
        format_paragraph(f"{_PAYOUT_DESCRIPTIONS[payout]} Coins gained in a game:"),
        format_numeric_table(("seat", "stake", "wins as caster", "when seat 1 casts", "as the dice go round"), rows),
    )


def _format_loaded_gains(odds: HazardOdds) -> str:
    """Describe the long-run gain of each seat that has loaded dice."""
    if len(set(odds.dice)) == 1:
        return f"Every seat throws these dice. To load one seat's alone, write --dice 1={format_dice_set(odds.dice[0])}"
    payout = odds.game.rules["payout"]
    gains = "; ".join(
        f"seat {seat} {'gains' if gain >= 0 else 'loses'} {abs(float(100 * gain)):,.2f} coins"
        for seat, (dice_set, gain) in enumerate(zip(odds.dice, odds.long_run_gain[payout], strict=True), 1)
        if dice_set != odds.game.fair_dice
    )
    return f"In 100 games with the {payout} payout, as the dice go round, {gains}."
