"""The standings of a running match, on standard error."""

import sys
import time

from tavern_solve._util.formatting import format_count, format_duration
from tavern_solve._util.lazy import rich_console, rich_live, rich_text
from tavern_solve.arena.matches.scoreboard import MatchResult
from tavern_solve.reports.match import format_elo, format_standings
from tavern_solve.terminal.progress import get_refresh_interval


class LiveStandings:
    """A `report` callback for `match`. It redraws the standings in a terminal, and otherwise logs a periodic line."""

    def __init__(self) -> None:
        self.latest: MatchResult | None = None
        self.announcement = ""  # a line to print with the first report
        self._refresh_interval = get_refresh_interval()
        self._start_time = self._last_refresh_time = time.monotonic()
        self._initial_game_count = 0  # nonzero in a resumed match
        self._live: rich_live.Live | None = None

    def __call__(self, result: MatchResult) -> None:
        now = time.monotonic()
        if self.latest is None:
            self._start_time = now
            self._initial_game_count = result.games
            if self.announcement:
                print(self.announcement, file=sys.stderr, flush=True)
        self.latest = result
        if now - self._last_refresh_time < self._refresh_interval or result.finished:
            return
        self._last_refresh_time = now
        status = self._format_status(result, now - self._start_time)
        if sys.stderr.isatty():
            self._redraw(f"{format_standings(result)}\n{status}")
        else:
            print(f"{status}; {_format_leader(result)}", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Erase the standings from the terminal."""
        if self._live:
            self._live.stop()
        self._live = None

    def _format_status(self, result: MatchResult, elapsed_seconds: float) -> str:
        if result.pairings[0].sprt:
            return format_count(result.games, "game")
        status = f"{result.games:,} of {result.planned:,} games"
        if played_count := result.games - self._initial_game_count:
            status += (
                f", about {format_duration(elapsed_seconds * (result.planned - result.games) / played_count)} left"
            )
        return status

    def _redraw(self, text: str) -> None:
        if self._live is None:
            self._live = rich_live.Live(
                console=rich_console.Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        self._live.update(rich_text.Text.from_ansi(text), refresh=True)


def _format_leader(result: MatchResult) -> str:
    """Format the standing of a tournament's leader, or of the first of two players."""
    row = next(row for row in result.standings if len(result.players) > 2 or row.player == result.players[0])
    text = f"{row.player} +{row.wins} ={row.draws} -{row.losses}, Elo {format_elo(row.strength)}"
    llr = result.pairings[0].llr
    return text if llr is None else f"{text}, LLR {llr:.2f}"
