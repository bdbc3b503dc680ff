"""Plays games between players, and adjudicates them."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast

from tavern_solve._util.text import format_value, sanitize_line
from tavern_solve.arena.players.base import CLOCK_MARGIN, LATE_FACTOR, LATE_MARGIN, Clock, Player, Turn
from tavern_solve.arena.players.dependencies import FileRecorder, FileReport, TrackedFiles, read_file_state
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.factory import PlayerFactory
from tavern_solve.arena.players.history import ListSnapshot
from tavern_solve.arena.players.python import call_player, seed_global_rngs
from tavern_solve.arena.process.errors import PlayerError, PlayerProcessError
from tavern_solve.arena.process.watchdog import Watchdog
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.two_player import (
    Outcome,
    TwoPlayerGame,
    TwoPlayerPosition,
)
from tavern_solve.errors import InputError
from tavern_solve.search.limits import Limits

FAULTS = ("crash", "hang", "flood", "illegal move", "time")

_MOVES_TO_GO = 25  # under a clock, a move's time limit is the remaining time divided by this


@dataclass(frozen=True)
class MatchConfig:
    """The settings that are common to all games of a match."""

    game: TwoPlayerGame
    table_directory: str | None
    seed: int
    limits: Limits
    clock: tuple[float, float] | None  # the initial seconds, and the increment
    timeout: float
    max_plies: int
    repetitions: int  # 0 for no limit
    adjudicate_by_tables: bool
    tracked_files: TrackedFiles | None = None  # None if the files that players read are not recorded


class ScheduledGame(NamedTuple):
    """A game to be played. The games of one round have the same opening and the same rolls."""

    game_index: int
    round_index: int
    player_indices: tuple[int, int]  # by side
    opening_state: bytes


type Task = Sequence[ScheduledGame]


class GameResult(NamedTuple):
    """A finished game. `ending` is "rules", "table", "repetition", "ply cap" or one of `FAULTS`."""

    game_index: int
    moves: Sequence[str]
    outcome: Outcome
    ending: str
    late_moves: Sequence[tuple[int, float]] = ()  # the side of each, and the seconds by which it exceeded its limit
    files: FileReport | None = None  # those that the worker's players have used since its previous report


class LoadReport(NamedTuple):
    """What a worker found when it loaded the players."""

    uses_batches: bool
    files: FileReport
    messages: Sequence[str]  # what engines printed while they started


def _create_forfeit(
    config: MatchConfig, game_index: int, moves: Sequence[str], side: int, error: PlayerError
) -> GameResult:
    sides = config.game.sides
    is_time_loss = config.clock and error.fault in ("hang", "time")
    cause = "its clock ran out" if is_time_loss else sanitize_line(str(error))
    outcome = Outcome(sides[1 - side], f"{sides[side]} forfeits: {cause}")
    return GameResult(game_index, moves, outcome, "time" if is_time_loss else error.fault)


def recover_forfeits(config: MatchConfig, error: PlayerProcessError) -> list[GameResult]:
    """Rebuild, from the watchdog's log, the games in which a player was moving when its worker was lost."""
    moves: dict[int, list[str]] = defaultdict(list)
    late_moves: dict[int, list[tuple[int, float]]] = defaultdict(list)
    files: FileReport = {}
    for event in error.events:
        match event:
            case "moves", updates:
                for game_index, new_moves in updates:
                    moves[game_index] += new_moves
            case "late move", game_index, late_move:
                late_moves[game_index].append(late_move)
            case "files", report:
                files |= report
    return [
        _create_forfeit(config, index, moves[index], side, error)._replace(late_moves=late_moves[index], files=files)
        for index, side in error.context
    ]


class _ActiveGame:
    """A game in progress. `result` is set when it ends."""

    def __init__(
        self, config: MatchConfig, scheduled_game: ScheduledGame, probe_outcome: Callable[[Any], Outcome | None] | None
    ) -> None:
        self.index = scheduled_game.game_index
        self.player_indices = scheduled_game.player_indices
        self.late_moves: list[tuple[int, float]] = []
        self.result: GameResult | None = None
        self.remaining_seconds = [config.clock[0]] * 2 if config.clock else None  # by side
        self._config = config
        self._probe_outcome = probe_outcome
        self._position = config.game.create_position(scheduled_game.opening_state)
        self._first_side = config.game.sides[0]
        self.side_to_move = int(self._position.turn != self._first_side)
        self._moves: list[str] = []
        self._logged_move_count = 0
        self._history: list[TwoPlayerPosition] = []
        self._repetition_counts = {scheduled_game.opening_state: 1}
        self._seed_rng = random.Random(f"{config.seed} game {self.index}")
        # Each side has its own dice, so that an extra roll for one does not change the other's.
        self._dice_rngs = [
            random.Random(f"{config.seed} dice {scheduled_game.round_index} {side}")
            for side in range(2 if config.game.has_dice else 0)
        ]

    def create_turn(self) -> Turn:
        config = self._config
        limits = config.limits
        clock = None
        if self.remaining_seconds and config.clock:
            clock = Clock((self.remaining_seconds[0], self.remaining_seconds[1]), config.clock[1])
            seconds = self.remaining_seconds[self.side_to_move]
            limits = Limits(min(seconds / _MOVES_TO_GO + clock.increment, seconds / 2), limits.depth, limits.nodes)
        roll = config.game.draw_roll(self._dice_rngs[self.side_to_move]) if self._dice_rngs else None
        seed = self._seed_rng.getrandbits(32)
        return Turn(self._position, roll, seed, ListSnapshot(self._history), ListSnapshot(self._moves), limits, clock)

    def take_new_moves(self) -> list[str]:
        """Return the moves since the last call."""
        moves = self._moves[self._logged_move_count :]
        self._logged_move_count = len(self._moves)
        return moves

    def play_move(self, turn: Turn, move: str, seconds: float) -> None:
        """Play a move that took `seconds`. Raises PlayerError if it is illegal or exceeded the clock."""
        if self.remaining_seconds and turn.clock:
            remaining = self.remaining_seconds[self.side_to_move]
            if seconds > remaining + CLOCK_MARGIN:
                raise PlayerError("", "time")
            self.remaining_seconds[self.side_to_move] = max(remaining - seconds, 0) + turn.clock.increment
        try:
            move, self._position = self._config.game.make_move(turn.position, move, turn.roll)
        except InputError:
            suffix = f" with the roll {turn.roll}" if turn.roll else ""
            raise PlayerError(f"it played {format_value(move)}, which is not legal{suffix}", "illegal move") from None
        self._history.append(turn.position)
        self._moves.append(move)
        self.side_to_move = int(self._position.turn != self._first_side)
        if termination := self._find_termination():
            self.result = GameResult(self.index, self._moves, *termination)

    def record_forfeit(self, side: int, error: PlayerError) -> None:
        self.result = _create_forfeit(self._config, self.index, self._moves, side, error)

    def _find_termination(self) -> tuple[Outcome, str] | None:
        """Return the outcome and the ending if the game ends at the current position."""
        config = self._config
        position = self._position
        if outcome := position.outcome():
            return outcome, "rules"
        if self._probe_outcome and (outcome := self._probe_outcome(position)):
            return outcome, "table"
        if config.repetitions:
            count = self._repetition_counts[position.state] = self._repetition_counts.get(position.state, 0) + 1
            if count >= config.repetitions:
                return Outcome(None, f"a position arose {count} times"), "repetition"
        if len(self._moves) >= config.max_plies:
            return Outcome(None, f"{config.max_plies} plies were played"), "ply cap"
        return None


class GameRunner:
    """Keeps one copy of each player, and plays scheduled games. It is the service of a match's workers."""

    def __init__(self, config: MatchConfig, factories: Sequence[PlayerFactory], watchdog: Watchdog) -> None:
        self._config = config
        self._factories = factories
        self._watchdog = watchdog
        self._probe_outcome = _create_outcome_probe(config) if config.adjudicate_by_tables else None
        self._players: dict[int, Player] = {}
        self._closed_player_indices: set[int] = set()
        self._unused_player_indices = set(range(len(factories)))
        self._recorder: FileRecorder | None = None
        if config.tracked_files:
            self._recorder = FileRecorder(lambda report: watchdog.log_event(("files", report)))
            self._recorder.add_inputs(config.tracked_files.input_paths)
            self._recorder.add_named_files(config.tracked_files.named_paths)
        try:
            self._uses_batches = any(player.batches for player in self._load_players())
        except BaseException:
            self.close()
            raise

    def run_task(self, task: Task | None) -> Iterator[Any]:
        """Yield the `GameResult` of each game as it ends, or one `LoadReport` if `task` is None."""
        if task is None:
            yield self.create_load_report()
            return
        games = [_ActiveGame(self._config, scheduled_game, self._probe_outcome) for scheduled_game in task]
        finished_games = self._play_interleaved(games) if self._uses_batches else map(self._play_game, games)
        yield from map(self._finish_game, finished_games)

    def create_load_report(self) -> LoadReport:
        files: FileReport = {}
        if self._recorder and self._config.tracked_files:
            files = self._recorder.take_report()
            files |= {
                path: read_file_state(path) for path in self._config.tracked_files.stored_paths if path not in files
            }
        messages = [
            f"{self._factories[player_index].name}: {message}"
            for player_index, player in self._players.items()
            if isinstance(player, EnginePlayer)
            for message in player.startup_messages
        ]
        return LoadReport(self._uses_batches, files, messages)

    def close(self) -> None:
        for player_index in list(self._players):
            self._close_player(player_index)

    def _finish_game(self, game: _ActiveGame) -> GameResult:
        assert game.result
        files = None
        if self._recorder:
            self._unused_player_indices.difference_update(game.player_indices)
            self._recorder.detect_outputs(all_players_have_played=not self._unused_player_indices)
            files = self._recorder.take_report()
        return game.result._replace(late_moves=game.late_moves, files=files)

    def _play_game(self, game: _ActiveGame) -> _ActiveGame:
        self._seed_players(game)
        for side in range(2):
            if not game.result:
                self._notify_new_game(game, side)
        while not game.result:
            self._play_moves(game.player_indices[game.side_to_move], [game])
        return game

    def _play_interleaved(self, games: list[_ActiveGame]) -> Iterator[_ActiveGame]:
        """Advance all games together, so that a player can choose its moves in batches."""
        self._seed_players(games[0])
        while games:
            for player_index in range(len(self._factories)):
                waiting_games = [
                    game for game in games if game.player_indices[game.side_to_move] == player_index and not game.result
                ]
                if waiting_games and self._load_player(player_index).batches:
                    self._play_moves(player_index, waiting_games)
                else:
                    for game in waiting_games:  # the player is reset before each move, to keep the games independent
                        self._notify_new_game(game, game.side_to_move)
                        if not game.result:
                            self._play_moves(player_index, [game])
                yield from (game for game in waiting_games if game.result)
            games = [game for game in games if not game.result]

    def _seed_players(self, game: _ActiveGame) -> None:
        """Seed the global random generators, so that players that use them are reproducible."""
        self._load_players()  # first, since loading a player may draw from those generators
        if any(factory.needs_watchdog for factory in self._factories):
            seed_global_rngs(random.Random(f"{self._config.seed} shared {game.index}").getrandbits(32))

    def _notify_new_game(self, game: _ActiveGame, side: int) -> None:
        player_index = game.player_indices[side]
        player = self._load_player(player_index)
        try:
            self._call_player(player_index, player.new_game, self._config.timeout, [game])
        except PlayerError as error:
            game.record_forfeit(side, error)
            self._close_player(player_index)

    def _play_moves(self, player_index: int, games: Sequence[_ActiveGame]) -> None:
        """Request and play one move in each of `games`, which is a single game unless the player takes batches."""
        config = self._config
        player = self._load_player(player_index)
        turns = [game.create_turn() for game in games]
        timeout = CLOCK_MARGIN if config.clock else config.timeout
        for game in games:
            timeout += game.remaining_seconds[game.side_to_move] if game.remaining_seconds else config.limits.time or 0
        call = partial(player.choose_all, turns) if player.batches else lambda: [player.choose(turns[0])]
        start_time = time.perf_counter()
        try:
            moves = self._call_player(player_index, call, timeout, games)
            if len(moves) != len(games):
                raise PlayerError(f"it gave {len(moves)} moves for {len(games)} positions", "illegal move")
        except PlayerError as error:
            for game in games:
                game.record_forfeit(game.side_to_move, error)
            self._close_player(player_index)
            return
        seconds = (time.perf_counter() - start_time) / len(games)
        for game, turn, move in zip(games, turns, moves, strict=True):
            time_limit = player.get_time_limit(turn)
            if time_limit is not None and seconds > LATE_FACTOR * time_limit + LATE_MARGIN:
                game.late_moves.append((game.side_to_move, seconds - time_limit))
                self._watchdog.log_event(("late move", game.index, game.late_moves[-1]))
            try:
                game.play_move(turn, move, seconds)
            except PlayerError as error:
                game.record_forfeit(game.side_to_move, error)
                self._close_player(player_index)

    def _call_player(
        self, player_index: int, call: Callable[[], Any], timeout: float, games: Sequence[_ActiveGame]
    ) -> Any:
        """Call a player's method. If the call never returns, the player forfeits `games`."""
        if not self._factories[player_index].needs_watchdog:
            return call()
        self._watchdog.log_event(("moves", [(game.index, game.take_new_moves()) for game in games]))
        self._watchdog.begin_call(timeout, [(game.index, game.player_indices.index(player_index)) for game in games])
        try:
            return self._recorder.record_call(partial(call_player, call)) if self._recorder else call_player(call)
        finally:
            self._watchdog.end_call()

    def _load_players(self) -> list[Player]:
        return [self._load_player(player_index) for player_index in range(len(self._factories))]

    def _load_player(self, player_index: int) -> Player:
        """Return a player, and first create it if it is not loaded."""
        if player_index not in self._players:
            config = self._config
            factory = self._factories[player_index]
            reload = player_index in self._closed_player_indices
            create_player = partial(
                factory.create_player, config.game, config.table_directory, config.timeout, self._watchdog, reload
            )
            recorder = self._recorder if factory.needs_watchdog else None
            self._players[player_index] = recorder.record_call(create_player) if recorder else create_player()
        return self._players[player_index]

    def _close_player(self, player_index: int) -> None:
        """Close a player, unless the caller owns it. It is created again when it is next needed."""
        if not self._factories[player_index].is_caller_owned and (player := self._players.pop(player_index, None)):
            self._closed_player_indices.add(player_index)
            with suppress(PlayerError):
                self._call_player(player_index, player.close, self._config.timeout, [])


def _create_outcome_probe(config: MatchConfig) -> Callable[[Position], Outcome | None]:
    """Create a function that returns a position's outcome with best play, or None if no table or proof has it."""
    from tavern_solve.tablebase.depth.tablebase import Tablebase  # noqa: PLC0415 (start-up time of a worker)

    game = cast("BoardGame", config.game)
    sides = game.sides
    tablebase = Tablebase(game, config.table_directory, threads=1)
    if not tablebase.built() and tablebase.probe_if_built(game.start()).value == "unknown":
        raise InputError(f"There is no table of {game.cli_arguments} to adjudicate by. See `tables build`.")

    def probe_outcome(position: Position) -> Outcome | None:
        if (verdict := tablebase.probe_if_built(position)).value == "unknown":
            return None
        side_to_move = sides.index(position.turn)
        winner = {"win": sides[side_to_move], "loss": sides[1 - side_to_move]}.get(verdict.value)
        return Outcome(winner, f"the {verdict.source} gives {position.turn} a {verdict}")

    return probe_outcome
