"""Grades players by the blunders that they make on a suite."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import partial
from numbers import Integral
from typing import NamedTuple

from tavern_solve._util.progress import Progress
from tavern_solve._util.text import format_value
from tavern_solve._util.threads import resolve_thread_count
from tavern_solve._util.validation import check_seconds
from tavern_solve.arena.grading.results import Grade
from tavern_solve.arena.grading.runner import SuiteRunner
from tavern_solve.arena.grading.sampling import draw_suite
from tavern_solve.arena.grading.suite import PuzzleLike, Question, Suite, create_suite
from tavern_solve.arena.isolated import IsolatedPlayer
from tavern_solve.arena.players.base import DEFAULT_TIMEOUT, Player
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.factory import create_player_factory, make_names_unique
from tavern_solve.arena.players.specs import make_player
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerGame, require_two_player_game
from tavern_solve.errors import InputError
from tavern_solve.search.limits import Limits
from tavern_solve.tablebase.base import TablesLocation


def grade(
    game: Game | str,
    player: object,
    positions: int | Suite | Iterable[Question | PuzzleLike] = 1000,
    *,
    seed: int | None = None,
    source: str = "both",
    tables: TablesLocation = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    timeout: float = DEFAULT_TIMEOUT,
    threads: int | None = None,
    in_process: bool = False,
    progress: Progress | None = None,
) -> Grade:
    """Give a player test positions, and count its blunders.

    The player is copied to every thread, and a copy that crashes or times out is restarted. It runs in the calling
    thread instead if `in_process` is set, if it is an object that takes batches, or if it cannot be pickled.

    Args:
        game: A board game or a race, or its name.
        player: Anything that `make_player` accepts.
        positions: The number of positions to draw with `draw_suite`, a suite, or puzzles or questions.
        seed: The seed of the draw and of the player, or None for a new one or the suite's.
        source: "play", "uniform" or "both", as for `draw_suite`.
        tables: The table directory, a tablebase in it, or None for the default.
        limits: Search limits for a player that has none of its own.
        timeout: Seconds past its time limit after which a copy of the player counts as hung.
        threads: The number of threads, or None for the default.
        in_process: Run the player in the calling thread, where a hang cannot be detected.
        progress: Receives progress reports and notes.

    Returns:
        The grade.

    Raises:
        InputError: An argument is invalid, or the player cannot be loaded.
        MissingTableError: The tables gave no position in which a mistake is possible.
        TavernError: The player crashed or hung in too many positions in a row.
    """
    (result,) = grade_all(
        game,
        [player],
        positions,
        seed=seed,
        source=source,
        tables=tables,
        limits=limits,
        timeout=timeout,
        threads=threads,
        in_process=in_process,
        progress=progress,
    )
    return result


def grade_all(
    game: Game | str,
    players: Sequence[object],
    positions: int | Suite | Iterable[Question | PuzzleLike] = 1000,
    *,
    seed: int | None = None,
    source: str = "both",
    tables: TablesLocation = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    timeout: float = DEFAULT_TIMEOUT,
    threads: int | None = None,
    in_process: bool = False,
    progress: Progress | None = None,
) -> list[Grade]:
    """Grade several players on the same positions.

    Args:
        players: The players. The other arguments, and the exceptions, are those of `grade`.

    Returns:
        One grade for each player, in order.
    """
    game = require_two_player_game(game, "grade")
    progress = progress or Progress()
    table_directory = tables and os.fspath(tables)
    thread_count = resolve_thread_count(threads)
    check_seconds("timeout", timeout)
    player_sources = [_create_player_source(player, game, table_directory, timeout, in_process) for player in players]
    for player_source in player_sources[1:]:  # fail before any grading if a later player cannot be loaded
        with player_source.open_player():
            pass
    if isinstance(positions, Integral):
        suite = draw_suite(
            game, int(positions), seed=seed, source=source, tables=tables, threads=threads, progress=progress
        )
    else:
        suite = _resolve_suite(game, positions)
    grades = []
    for player_source, name in zip(
        player_sources, make_names_unique([player_source.name for player_source in player_sources]), strict=True
    ):
        runner = SuiteRunner(suite.questions, suite.seed if seed is None else seed, limits)
        start_time = time.perf_counter()
        try:
            if player_source.is_local:
                with player_source.open_player() as player:
                    runner.run_in_process(player, progress.create_callback(name))
            else:
                runner.run_in_pool(
                    player_source.open_player, min(thread_count, len(suite)), progress.create_callback(name)
                )
        finally:
            progress.finish()
        grades.append(Grade(name, suite, runner.answers, time.perf_counter() - start_time))
    return grades


class _PlayerSource(NamedTuple):
    """Opens a player. A local player runs in the calling thread, and is not copied."""

    name: str
    open_player: Callable[[], AbstractContextManager[Player]]
    is_local: bool


def _create_player_source(
    source: object, game: TwoPlayerGame, table_directory: TablesLocation, timeout: float, in_process: bool
) -> _PlayerSource:
    takes_batches = hasattr(source, "choose_batch") or getattr(source, "batches", False)
    factory = create_player_factory(source, game, is_local=in_process or takes_batches)
    if factory.is_caller_owned:
        player = make_player(source, game, table_directory)
        return _PlayerSource(factory.name, lambda: nullcontext(player), is_local=True)
    create_copy = IsolatedPlayer if factory.needs_watchdog and not factory.is_local else _create_player_copy
    return _PlayerSource(factory.name, partial(create_copy, source, game, table_directory, timeout), factory.is_local)


def _create_player_copy(source: object, game: Game, table_directory: TablesLocation, timeout: float) -> Player:
    """Create a player from its specification, or another instance of an engine."""
    player = make_player(copy(source), game, table_directory, timeout=timeout)
    if isinstance(player, EnginePlayer):
        player.start()  # An engine that cannot start is an input error, not a fault in play.
    return player


def _resolve_suite(game: Game, positions: object) -> Suite:
    if isinstance(positions, Suite):
        if positions.game != game:
            raise InputError(f"The suite is for {positions.game.cli_arguments}, not for {game.cli_arguments}.")
        if not positions.questions:
            raise InputError("The suite has no position.")
        return positions
    if isinstance(positions, str) or not isinstance(positions, Iterable):
        raise InputError(f"positions must be a count, a suite or a list of puzzles, got {format_value(positions)}.")
    return create_suite(game, positions)
