"""The state that the explorer keeps between requests, and the limits on its table builds."""

import os
import threading
import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from flask import Flask, current_app

from tavern_solve._util.progress import Progress
from tavern_solve.core.board_game import Position
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError, ResourceError, TavernError
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.search.move_evaluator import MoveEvaluator
from tavern_solve.tablebase.base import BaseTablebase
from tavern_solve.tablebase.depth.strategy import Strategy
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.plan import Plan
from tavern_solve.tablebase.store import resolve_tables_directory

MAX_BUILD_SECONDS = 5  # by the plan's estimate
MAX_BUILD_BYTES = 2_000_000_000

_BUILD_TIMEOUT_SECONDS = 60  # for a machine much slower than the estimates assume
_MAX_CACHED_GAMES = 2  # each may hold 100 open files, and macOS limits a process to 256
_EXTENSION_KEY = "tavern_solve"


class DeadlineExceededError(ResourceError):
    """A request exceeded its time limit."""


class Deadline(Progress):
    """A progress callback that aborts its job after `seconds`, or when `closed` is set."""

    def __init__(self, seconds: float, closed: threading.Event) -> None:
        self._end_time = time.monotonic() + seconds
        self._closed = closed

    def advance(self, fraction: float, label: str) -> None:
        if time.monotonic() > self._end_time or self._closed.is_set():
            raise DeadlineExceededError("That exceeds the explorer's time limit. The command line has no such limit.")


class BuildOffer(NamedTuple):
    """The text of a button that builds missing tables or a proof."""

    description: str
    seconds: float


class AppState:
    """One explorer's settings, and an LRU cache of game contexts."""

    def __init__(self, tables: str | os.PathLike[str] | None, puzzles: Sequence[Puzzle], threads: int | None) -> None:
        resolve_tables_directory(tables)  # raises InputError if `tables` is a file
        self.table_directory = tables
        self.puzzles = list(puzzles)
        self.threads = threads
        self.closed = threading.Event()
        self.get_context = lru_cache(_MAX_CACHED_GAMES)(lambda game: GameContext(self, game))

    def attach_to_app(self, app: Flask) -> None:
        """Make this the result of `get_app_state` in the requests of `app`."""
        app.extensions[_EXTENSION_KEY] = self


def get_app_state() -> AppState:
    """Return the state of the explorer that is handling the current request."""
    state: AppState = current_app.extensions[_EXTENSION_KEY]
    return state


class GameContext:
    """A game under one set of rules, with its tables and generated puzzles. Probing `tables` never builds a table."""

    def __init__(self, app_state: AppState, game: TwoPlayerGame) -> None:
        self._app_state = app_state
        self.game = game
        self.tables = self._open_tables(Progress(), build_seconds=0)
        self.evaluator = MoveEvaluator(self.tables)
        self.puzzle_cache: dict[tuple[int, str | None], Puzzle] = {}  # by seed and kind

    @cached_property
    def puzzle_endings(self) -> list[str]:
        """The slices from which puzzles are generated."""
        return [table_slice.name for table_slice in self.tables.partition.list_puzzle_endings()]

    def create_offer(self, description: str, slices: Sequence[str]) -> BuildOffer | None:
        """Return an offer to build `slices`, or None if they exist, exceed the limits or cannot be written."""
        plan = self._plan_within_limits(slices)
        return BuildOffer(description, plan.seconds) if plan and plan.groups and self.tables.is_writable() else None

    def create_endings_offer(self) -> BuildOffer | None:
        """Return an offer to build `puzzle_endings`, as `create_offer` does."""
        return self.create_offer("the small endings", self.puzzle_endings)

    def find_missing_strategy(self, position: TwoPlayerPosition) -> Strategy | None:
        """Return the strategy that must be built before `position` has a value, if there is one."""
        if isinstance(self.tables, Tablebase) and isinstance(position, Position):
            return self.tables.find_missing_strategy(position)
        return None

    def build_slices(self, slices: Sequence[str]) -> None:
        """Build `slices`. Raise TavernError if that would exceed the limits."""
        if self._plan_within_limits(slices) is None:
            raise TavernError("Those tables are too large to build here. Use `tavern-solve tables build`.")
        self._open_for_build().build(slices)

    def build_strategy(self) -> None:
        """Search for the game's proven strategy, as far as that is possible within MAX_BUILD_SECONDS."""
        self._open_for_build().probe(self.game.start())

    def _plan_within_limits(self, slices: Sequence[str]) -> Plan | None:
        try:
            plan = self.tables.plan(slices)
        except InputError, ResourceError:
            return None
        return plan if plan.seconds <= MAX_BUILD_SECONDS and plan.memory <= MAX_BUILD_BYTES else None

    def _open_for_build(self) -> BaseTablebase:
        self._app_state.get_context.cache_clear()  # a context caches which tables are missing
        return self._open_tables(Deadline(_BUILD_TIMEOUT_SECONDS, self._app_state.closed), MAX_BUILD_SECONDS)

    def _open_tables(self, progress: Progress, build_seconds: float) -> BaseTablebase:
        state = self._app_state
        return open_tablebase(
            self.game, state.table_directory, threads=state.threads, progress=progress, build_seconds=build_seconds
        )
