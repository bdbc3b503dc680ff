"""Handout advice for Ad Elta Stelpur: the rolls that capture, and win probabilities in small endings."""

from tavern_solve.games.ad_elta_stelpur.game import POINT_COUNT, AdEltaStelpur
from tavern_solve.reports.advice import Advice, Card, RaceAdvisor, try_build_endings
from tavern_solve.reports.html import format_percent

_MAX_COUNTERS = 3


class AdEltaStelpurAdvisor(RaceAdvisor[AdEltaStelpur]):
    def compute_advice(self) -> Advice:
        advice = self.compute_start_advice()
        advice.cards.append(self._create_capture_card())
        if counts := try_build_endings(self.tables, range(1, min(self.game.rules["counters"], _MAX_COUNTERS) + 1)):
            advice.cards.append(self._create_endings_card(counts))
        return advice

    def _create_capture_card(self) -> Card:
        roll_counts = {}
        for distance in range(1, POINT_COUNT):
            position = self.game.position(f"w{'r':.>{distance}}".ljust(POINT_COUNT, ".") + " w")
            captures = [roll for roll in self.game.rolls if any("x" in move for move in position.legal_moves(roll))]
            if captures:
                roll_counts[distance] = sum(36 * roll.chance for roll in captures)
        note = "For a lone counter, with nothing in its way. No other distance can be hit in one throw."
        return Card("Hitting an enemy", ["Points ahead", *roll_counts], [["Throws in 36", *roll_counts.values()]], note)

    def _create_endings_card(self, counts: list[int]) -> Card:
        rows = []
        for own in counts:
            row_stats = self.tables.stats(f"{own}v{opponent}" for opponent in counts)
            rows.append([own, *(format_percent(stats.mean, 0) for stats in row_stats)])
        note = "You are about to throw. It is the mean over all places of the counters, with best play."
        return Card("Your chance to win", ["You have", *(f"against {count}" for count in counts)], rows, note)
