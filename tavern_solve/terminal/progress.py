"""Progress on standard error: a bar in a terminal, and otherwise a periodic line."""

import sys
import time

from tavern_solve._util.formatting import format_duration
from tavern_solve._util.lazy import rich_console, rich_progress
from tavern_solve._util.progress import Progress

_TERMINAL_REFRESH_SECONDS = 0.25
_LOG_REFRESH_SECONDS = 5


def get_refresh_interval() -> float:
    """Return the seconds between progress updates, which depend on whether standard error is a terminal."""
    return _TERMINAL_REFRESH_SECONDS if sys.stderr.isatty() else _LOG_REFRESH_SECONDS


class TerminalProgress(Progress):
    """Shows the completed fraction and an estimate of the remaining time."""

    def __init__(self) -> None:
        self._refresh_interval = get_refresh_interval()
        self._start_time = self._last_refresh_time = 0.0
        self._bar: rich_progress.Progress | None = None

    def note(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def advance(self, fraction: float, label: str) -> None:
        now = time.monotonic()
        if not self._start_time:
            self._start_time = self._last_refresh_time = now
        if now - self._last_refresh_time < self._refresh_interval or not fraction:
            return
        self._last_refresh_time = now
        remaining = f"about {format_duration((now - self._start_time) * (1 - fraction) / fraction)} left"
        if sys.stderr.isatty():
            bar = self._bar or self._start_bar()
            bar.update(bar.task_ids[0], completed=fraction, description=f"{remaining}, at {label}", refresh=True)
        else:
            self.note(f"{fraction:4.0%}, {remaining}, at {label}")

    def finish(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = None
        self._start_time = 0.0

    def _start_bar(self) -> rich_progress.Progress:
        self._bar = rich_progress.Progress(
            rich_progress.BarColumn(30),
            rich_progress.TaskProgressColumn(),
            rich_progress.TextColumn("{task.description}", markup=False),
            console=rich_console.Console(stderr=True),
            auto_refresh=False,
            redirect_stdout=False,
            transient=True,
        )
        self._bar.add_task("", total=1)
        self._bar.start()
        return self._bar
