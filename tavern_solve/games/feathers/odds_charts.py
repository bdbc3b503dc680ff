"""The statistics and charts of Feathers on the explorer's odds page."""

from markupsafe import Markup

from tavern_solve.dice.dice_set import DiceWeights
from tavern_solve.explorer.dice_page import OddsCharts, format_exact_percent, label_by_seat, render_probability_chart
from tavern_solve.games.feathers.game import Feathers
from tavern_solve.games.feathers.odds import FeathersOdds, feathers_odds


class FeathersOddsCharts(OddsCharts[Feathers]):
    odds: FeathersOdds

    def __init__(self, game: Feathers, dice: DiceWeights, players: int) -> None:
        self.odds = feathers_odds(game, dice=dice, players=players)

    def format_statistics(self) -> dict[str, str]:
        return {
            "Seat 1 wins outright": format_exact_percent(self.odds.wins_outright[0]),
            "The lead is tied": format_exact_percent(self.odds.lead_is_tied),
        }

    def render_charts(self) -> list[Markup]:
        odds = self.odds
        charts = [render_probability_chart("How often seat 1 throws each hand, best first", odds.hands)]
        if odds.pot_share:
            charts.append(render_probability_chart("Each seat's share of the pot", label_by_seat(odds.pot_share)))
        wins_by_rank = {rank.hand: rank.wins for rank in odds.by_rank}
        return [*charts, render_probability_chart("How often a hand wins outright for seat 1", wins_by_rank)]
