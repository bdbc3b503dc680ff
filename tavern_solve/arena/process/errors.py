"""The errors of players and of the workers that host them."""

from collections.abc import Sequence
from typing import Any

from tavern_solve.errors import TavernError


class PlayerError(TavernError):
    """A player failed to give a legal move in time.

    Attributes:
        fault: "crash", "hang", "flood", "illegal move" or "time".
    """

    def __init__(self, message: str, fault: str = "crash") -> None:
        super().__init__(message)
        self.fault = fault


class PlayerProcessError(PlayerError):
    """A worker was lost during a player's call. `context` and `events` are what its `Watchdog` recorded."""

    def __init__(self, message: str, fault: str, context: Any, events: Sequence[Any]) -> None:
        super().__init__(message, fault)
        self.context = context
        self.events = events


class WorkerLostError(TavernError):
    """A worker was lost outside any player's call."""


class TaskCancelledError(TavernError):
    """A task was cancelled, because its pool was closed."""

    def __init__(self, message: str = "The job was cancelled.") -> None:
        super().__init__(message)
