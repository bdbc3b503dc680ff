"""The statistics and charts of Hazard on the explorer's odds page."""

from markupsafe import Markup

from tavern_solve.dice.dice_set import DiceWeights
from tavern_solve.explorer.dice_page import OddsCharts, format_exact_percent, label_by_seat, render_probability_chart
from tavern_solve.games.hazard.game import Hazard
from tavern_solve.games.hazard.odds import HazardOdds, hazard_odds
from tavern_solve.reports.charts import Bar, format_short_percent, render_bar_chart, render_histogram


class HazardOddsCharts(OddsCharts[Hazard]):
    odds: HazardOdds

    def __init__(self, game: Hazard, dice: DiceWeights, players: int) -> None:
        self.odds = hazard_odds(game, dice=dice, players=players)

    def format_statistics(self) -> dict[str, str]:
        return {
            "Seat 1 wins as caster": format_exact_percent(self.odds.caster_wins),
            "Its throws, on average": f"{float(self.odds.expected_throws):,.3f}",
        }

    def render_charts(self) -> list[Markup]:
        odds = self.odds
        gains = label_by_seat(100 * gain for gain in odds.long_run_gain[odds.game.rules["payout"]])
        lengths = {"games": dict(enumerate(map(float, odds.ends_on_throw), 1))}
        by_mark = {f"mark {mark}": probability for mark, probability in odds.by_mark.items()}
        return [
            *([render_probability_chart("Seat 1's chance once the mark is set", by_mark)] if by_mark else []),
            render_histogram(
                "The throw on which seat 1's game ends", lengths, x_label="throw", formatter=format_short_percent
            ),
            render_probability_chart("Each seat's chance as caster", label_by_seat(odds.wins_as_caster)),
            render_bar_chart("Coins gained in 100 games, in the long run", [Bar(*item) for item in gains.items()]),
        ]
