"""The hint of `play feathers`."""

from tavern_solve.games.feathers.game import Feathers
from tavern_solve.games.feathers.odds import feathers_odds
from tavern_solve.reports.html import format_percent
from tavern_solve.terminal.play_coins import RoundPrompts


class FeathersPrompts(RoundPrompts[Feathers]):
    def format_odds(self, player_count: int) -> str:
        odds = feathers_odds(self.game, players=player_count)
        return f"you win this throw outright {format_percent(odds.wins_outright[0])} of the time"
