"""Handout advice for Hazard: the caster's odds, overall and for each mark."""

from fractions import Fraction

from tavern_solve.dice.dice_set import compute_throw_probabilities
from tavern_solve.games.hazard.game import LOST, NO_MARK, TOTALS, WON, Hazard
from tavern_solve.games.hazard.mat import render_mark_mat
from tavern_solve.games.hazard.odds import hazard_odds
from tavern_solve.reports.advice import Advice, Advisor, Card
from tavern_solve.reports.html import format_percent


class HazardAdvisor(Advisor[Hazard]):
    def compute_advice(self) -> Advice:
        odds = hazard_odds(self.game)
        throw_probabilities = compute_throw_probabilities(self.game.fair_dice)
        rows = []
        for total in TOTALS:
            ways = 36 * sum(probability for faces, probability in throw_probabilities.items() if sum(faces) == total)
            first_throw = {WON: "wins", LOST: "loses"}.get(self.game.get_next_state(NO_MARK, total), "mark")
            rows.append([total, ways, first_throw, *_format_mark_odds(odds.by_mark.get(total))])

        gain = 100 * odds.expected_gain[self.game.rules["payout"]][0]
        direction = "gains" if gain > 0 else "loses"
        result = f"{direction} {float(abs(gain)):.1f} coins in 100 games" if gain else "breaks even"
        sentences = [
            f"The caster wins {odds.caster_wins.numerator:,} games in {odds.caster_wins.denominator:,}, which is "
            f"{format_percent(odds.caster_wins)}. Against one player, at a coin a game, the caster "
            f"{result} on average.",
            f"A game takes {float(odds.expected_throws):.1f} throws on average.",
        ]
        headings = ["Total", "Ways in 36", "Thrown first", "Caster then wins", "Fair odds"]
        note = "Fair odds are for a side bet on the caster, once that mark is set."
        return Advice(sentences, [Card("The odds", headings, rows, note)])

    def render_playing_surface(self) -> str:
        return render_mark_mat([total for total in TOTALS if self.game.get_next_state(NO_MARK, total) == total])


def _format_mark_odds(probability: Fraction | None) -> tuple[str, str]:
    """Format the caster's win probability and the fair odds. `probability` is None for a total that is no mark."""
    if probability is None:
        return "", ""
    fair_odds = f"{probability.denominator - probability.numerator} to {probability.numerator}"
    return format_percent(probability), fair_odds if probability < 1 else "none"
