"""Handout advice for Feathers: each hand's frequency and win probability."""

from tavern_solve.games.feathers.game import Feathers
from tavern_solve.games.feathers.mat import render_pot_mat
from tavern_solve.games.feathers.odds import feathers_odds
from tavern_solve.reports.advice import Advice, Advisor, Card
from tavern_solve.reports.html import format_percent

_PLAYER_COUNTS = (2, 3, 4, 6)


class FeathersAdvisor(Advisor[Feathers]):
    def compute_advice(self) -> Advice:
        all_odds = [feathers_odds(self.game, players=player_count) for player_count in _PLAYER_COUNTS]
        sentences = [
            f"No seat has an edge. The lead is tied in {format_percent(all_odds[0].lead_is_tied, 0)} of throws between "
            f"two players, and {format_percent(all_odds[-1].lead_is_tied, 0)} among {_PLAYER_COUNTS[-1]}."
        ]
        if inversion := max(all_odds[0].disagreements, key=lambda pair: pair.times_as_common, default=None):
            sentences.append(
                f"Rarer is not always better: the {inversion.hand} beats the {inversion.beats}, "
                f"yet is {float(inversion.times_as_common):.3g} times as common."
            )

        throw_count = len(self.game.fair_dice[0]) ** len(self.game.fair_dice)
        rows = [
            [ranks[0].hand, throw_count * ranks[0].chance, *(format_percent(rank.wins, 0) for rank in ranks)]
            for ranks in zip(*(odds.by_rank for odds in all_odds), strict=True)
        ]
        headings = ["Hand", f"Ways in {throw_count}", *(f"{player_count} play" for player_count in _PLAYER_COUNTS)]
        note = "The chance that the hand beats all others outright, at a table of so many players."
        return Advice(sentences, [Card("How good is your hand?", headings, rows, note)])

    def render_playing_surface(self) -> str:
        return render_pot_mat()
