"""Runs a match between players. docs/reference/matches.md is the manual."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import combinations
from typing import Any

from tavern_solve._util.cluster import connect_client
from tavern_solve._util.formatting import format_count
from tavern_solve._util.outputs import StrPath
from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import resolve_thread_count
from tavern_solve._util.validation import MAX_SECONDS, check_range, check_seconds, resolve_seed
from tavern_solve.arena.matches.game_runner import MatchConfig
from tavern_solve.arena.matches.journal import Journal
from tavern_solve.arena.matches.manifest import FileManifest
from tavern_solve.arena.matches.openings import OPENING_KINDS, Openings, generate_openings
from tavern_solve.arena.matches.runners import DaskRunner, InProcessRunner, ProcessPoolRunner, Runner
from tavern_solve.arena.matches.schedule import Schedule
from tavern_solve.arena.matches.scoreboard import MatchResult, Pairing
from tavern_solve.arena.matches.statistics import Sprt
from tavern_solve.arena.players.base import DEFAULT_TIMEOUT
from tavern_solve.arena.players.dependencies import TrackedFiles
from tavern_solve.arena.players.factory import PlayerFactory, create_player_factory, make_names_unique
from tavern_solve.arena.players.fingerprint import Fingerprint, compute_fingerprint
from tavern_solve.arena.records.record import format_rules_tag
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import MAX_GAME_PLIES, TwoPlayerGame, TwoPlayerPosition, require_two_player_game
from tavern_solve.errors import InputError
from tavern_solve.search.limits import DEFAULT_REPETITIONS, Limits

DEFAULT_GAMES = 100
DEFAULT_SPRT_GAMES = 100_000
MAX_GAMES = 1_000_000
MAX_PLAYERS = 64
DEFAULT_BATCH = 64
MAX_BATCH = 65_536


def match(
    game: Game | str,
    *players: object,
    games: int | None = None,
    gauntlet: bool = False,
    sprt: Sprt | tuple[float, float] | None = None,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    clock: tuple[float, float] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    openings: Openings = "random",
    opening_plies: int | None = None,
    start: TwoPlayerPosition | None = None,
    max_plies: int | None = None,
    repetitions: int = DEFAULT_REPETITIONS,
    adjudicate_by_tables: bool = False,
    tables: StrPath | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    threads: int | None = None,
    batch: int = DEFAULT_BATCH,
    in_process: bool = False,
    scheduler: Any = None,
    progress: Progress | None = None,
    report: Callable[[MatchResult], None] | None = None,
) -> MatchResult:
    """Play a match, in pairs of games that share an opening and swap the sides.

    Args:
        game: A two-player game, or its name.
        *players: From 2 to 64 players, or one list of them. Each is anything that `make_player` accepts.
        games: The games for each pairing, rounded up to an even number. The default is 100, or 100,000 with `sprt`.
        gauntlet: Whether only the first player meets the others. Otherwise the match is a round robin.
        sprt: A sequential test that may stop a two-player match early, or its (elo0, elo1).
        limits: The limits of a move, for players that have none of their own.
        clock: Each side's seconds for a game, and the increment for each move.
        timeout: Seconds past its time limit after which a player forfeits the game.
        openings: "random", "drawn", "start", the path of a position list or PGN book, or a list of positions.
        opening_plies: The length of random openings. The default is 4, or 0 in a race.
        start: The position from which "random" and "start" openings begin. The default is the game's start.
        max_plies: The length at which a game is drawn. The default is 400, or 5,000 in a race.
        repetitions: A board game is drawn when a position occurs this many times. 0 disables the rule.
        adjudicate_by_tables: Whether a board game ends as soon as a table or proof has its value.
        tables: The table directory.
        seed: The seed of the openings, rolls and players. The default is the stored seed in `out`, or a random one.
        out: A directory to which each game is saved as it ends. The same call resumes the match from it.
        threads: The number of worker processes. The default is one for each core.
        batch: The maximum number of games that a player with `choose_batch` plays at once.
        in_process: Whether to play in the calling process, without copying the players.
        scheduler: The address of a Dask scheduler, or a Dask client or cluster, on which to play.
        progress: Receives notes.
        report: Called with the result so far whenever a pair of games is counted.

    Returns:
        The games and their statistics.

    Raises:
        InputError: An argument is invalid, a player does not load, or `out` holds a different match.
        MissingTableError: A player or the openings need a table that is not built.
        TavernError: The files in `out` are damaged, or workers are lost repeatedly.
    """
    game = require_two_player_game(game, "match")
    progress = progress or Progress()
    players = tuple(players[0]) if len(players) == 1 and isinstance(players[0], list | tuple) else players
    sprt = sprt if sprt is None or isinstance(sprt, Sprt) else Sprt(*sprt)
    games = (DEFAULT_SPRT_GAMES if sprt else DEFAULT_GAMES) if games is None else games
    max_plies = game.resolve_max_plies(max_plies)
    check_range("The number of players", len(players), 2, MAX_PLAYERS)
    index_pairs = [pair for pair in combinations(range(len(players)), 2) if pair[0] == 0 or not gauntlet]
    check_range("The number of games for each pairing", games, 1, MAX_GAMES // len(index_pairs))
    check_range("batch", batch, 1, MAX_BATCH)
    check_seconds("timeout", timeout)
    if repetitions:
        check_range("repetitions, unless it is 0,", repetitions, 2, MAX_GAME_PLIES)
    if clock:
        _check_clock(clock, limits)
    if sprt and len(players) > 2:
        raise InputError(f"sprt needs exactly two players, got {len(players)}.")
    if game.has_dice and adjudicate_by_tables:
        raise InputError(f"adjudicate_by_tables does not apply to {game.name}, whose tables hold probabilities.")
    start = start or game.start()
    game.get_packed_state(start)  # checks that it belongs to `game`
    if games % 2:
        games += 1
        progress.note(f"Games are played in pairs, so there will be {games:,}.")
    factories = _create_factories(players, game, in_process, progress)
    threads = resolve_thread_count(threads)

    with ExitStack() as resources:
        input_paths = [openings] if isinstance(openings, str | os.PathLike) else []
        journal = None if out is None else resources.enter_context(closing(Journal(out, input_paths)))
        if seed is None and journal and journal.stored_identity:
            seed = journal.stored_identity["seed"]
        config = MatchConfig(
            game=game,
            table_directory=None if tables is None else os.fspath(tables),
            seed=resolve_seed(seed),
            limits=limits,
            clock=clock,
            timeout=timeout,
            max_plies=max_plies,
            repetitions=0 if game.has_dice else repetitions,
            adjudicate_by_tables=adjudicate_by_tables,
        )
        names = [factory.name for factory in factories]
        pairings = [Pairing((names[first], names[second]), sprt) for first, second in index_pairs]
        result = MatchResult(game, names, pairings, config.seed, games * len(pairings))
        opening_iterator = generate_openings(start, openings, opening_plies, config.seed, config.table_directory)
        schedule = Schedule(result, index_pairs, opening_iterator)
        manifest = None
        is_version_1 = journal is not None and journal.version == 1
        if journal:
            fingerprints = list(map(compute_fingerprint, players))
            if is_version_1 and journal.stored_identity:
                _upgrade_fingerprints(journal.stored_identity, players, fingerprints)
            opening_identity = [openings if openings in OPENING_KINDS else "listed", opening_plies, str(start)]
            schedule.resume_match(journal, _create_identity(config, fingerprints, gauntlet, opening_identity))
            if any(factory.needs_watchdog for factory in factories) or any(item.named_paths for item in fingerprints):
                manifest = FileManifest(journal)
                config = replace(config, tracked_files=_collect_tracked_files(manifest, fingerprints))
        # A finished match loads its players too, because the files to check are those that a worker sees.
        if not result.finished or (manifest and not is_version_1):
            worker_count = 1 if result.finished else min(threads, result.planned - result.games)
            runner = _create_runner(config, factories, worker_count, scheduler, resources)
            resources.callback(_close_runner, runner, config, manifest)
            load_report = runner.load_players()
            if manifest:
                manifest.add_report(load_report.files)
            for message in load_report.messages:
                progress.note(message)
        if journal and schedule.completed_game_count:
            progress.note(
                f"Resuming from {format_count(schedule.completed_game_count, 'game')} in {journal.directory}."
            )
            if is_version_1 and (manifest or limits.time is not None):
                progress.note("They were stored by release 0.2.0, which recorded no late moves and no loaded files.")
        if not result.finished:
            for game_result in runner.play_tasks(schedule.generate_tasks(batch if load_report.uses_batches else 1)):
                record = schedule.create_record(game_result)
                if manifest and game_result.files:
                    manifest.add_report(game_result.files)
                if journal:
                    journal.append_record(record)
                if schedule.add_record(game_result.game_index, record) and report:
                    report(result)
                if pairings[0].is_sprt_finished:
                    break
    return result


def _check_clock(clock: tuple[float, float], limits: Limits) -> None:
    check_seconds("clock", clock[0])
    check_range("The increment of clock", clock[1], 0, MAX_SECONDS)
    if limits.time is not None:
        raise InputError(f"Give time or clock, not both. Got time={limits.time:g} and clock={clock[0]:g}+{clock[1]:g}.")


def _create_factories(
    players: Sequence[object], game: TwoPlayerGame, in_process: bool, progress: Progress
) -> list[PlayerFactory]:
    """Create a factory with a unique name for each player. If one of them is local, all are."""
    factories = [create_player_factory(player, game, in_process) for player in players]
    if not in_process and (unpicklable := next((factory for factory in factories if factory.is_local), None)):
        progress.note(f"{unpicklable.name} cannot be pickled, so the match is played in this process, on one core.")
        factories = [create_player_factory(player, game, is_local=True) for player in players]
    names = make_names_unique([factory.name for factory in factories])
    return [replace(factory, name=name) for factory, name in zip(factories, names, strict=True)]


def _upgrade_fingerprints(
    stored_identity: dict[str, Any], players: Sequence[object], fingerprints: Sequence[Fingerprint]
) -> None:
    """Replace each version 1 fingerprint in `stored_identity` by the current one, if its player is unchanged."""
    from tavern_solve.arena.players.fingerprint_v1 import matches_v1_fingerprint  # noqa: PLC0415 (start-up time)

    stored_texts = stored_identity.get("players")
    if isinstance(stored_texts, list) and len(stored_texts) == len(players):
        stored_identity["players"] = [
            fingerprint.text if matches_v1_fingerprint(player, stored_text) else stored_text
            for player, fingerprint, stored_text in zip(players, fingerprints, stored_texts, strict=True)
        ]


def _collect_tracked_files(manifest: FileManifest, fingerprints: Sequence[Fingerprint]) -> TrackedFiles:
    input_paths = [path for fingerprint in fingerprints for path in fingerprint.input_paths]
    named_paths = [path for fingerprint in fingerprints for path in fingerprint.named_paths]
    return TrackedFiles(manifest.stored_paths, input_paths, named_paths)


def _create_identity(
    config: MatchConfig, fingerprints: Sequence[Fingerprint], gauntlet: bool, openings: object
) -> dict[str, object]:
    """Collect the settings that a resumed match must keep. The game count, the test and the workers may change."""
    return {
        "rules": f"{config.game.name}: {format_rules_tag(config.game)}",
        "players": [fingerprint.text for fingerprint in fingerprints],
        "pairings": "gauntlet" if gauntlet and len(fingerprints) > 2 else "round robin",
        "seed": config.seed,
        "limits": vars(config.limits) | {"clock": config.clock, "timeout": config.timeout},
        "openings": openings,
        "adjudication": {
            "max_plies": config.max_plies,
            "repetitions": config.repetitions,
            "tables": config.adjudicate_by_tables,
        },
    }


def _create_runner(
    config: MatchConfig, factories: Sequence[PlayerFactory], worker_count: int, scheduler: Any, resources: ExitStack
) -> Runner:
    is_local = factories[0].is_local
    if scheduler is not None:
        if is_local:
            raise InputError("With a scheduler, every player must be picklable, and in_process must be false.")
        return DaskRunner(config, factories, resources.enter_context(connect_client(scheduler)))
    # With one worker, only a user's Python code needs a process of its own.
    if is_local or (worker_count == 1 and not any(factory.needs_watchdog for factory in factories)):
        return InProcessRunner(config, factories)
    return ProcessPoolRunner(config, factories, worker_count)


def _close_runner(runner: Runner, config: MatchConfig, manifest: FileManifest | None) -> None:
    if manifest and config.tracked_files:
        with manifest.detect_outputs(config.tracked_files.named_paths):
            runner.close()
    else:
        runner.close()
