"""The search as a UGI or UCI engine."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from typing import TextIO

from tavern_solve._util.text import format_value
from tavern_solve._util.threads import MAX_THREADS, resolve_thread_count
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.two_player import MAX_GAME_PLIES
from tavern_solve.errors import InputError, TavernError
from tavern_solve.search.analysis import Analysis, get_mate_distance
from tavern_solve.search.limits import DEFAULT_REPETITIONS, MAX_DEPTH, Limits
from tavern_solve.search.memory import MAX_HASH_MB, resolve_hash_bytes
from tavern_solve.search.protocol import (
    GoCommand,
    parse_go,
    parse_integer,
    parse_option,
    parse_position,
    skip_unknown_tokens,
)
from tavern_solve.search.searcher import DEFAULT_HASH_MB, MAX_LINES, Searcher

MAX_COMMAND_LENGTH = 1_000_000

# The minimum and maximum of each integer option.
_SPIN_OPTIONS = {
    "Hash": (1, MAX_HASH_MB),
    "Threads": (1, MAX_THREADS),
    "MultiPV": (1, MAX_LINES),
    "Move Overhead": (0, 5000),
    "Repetitions": (2, MAX_GAME_PLIES),
    "MaxPlies": (1, MAX_GAME_PLIES),
}
_CHECK_OPTIONS = ("UseTables", "Ponder")
_SEARCHER_OPTIONS = ("Hash", "Threads", "UseTables")
_COMMANDS = (
    *("ugi", "uci", "isready", "uginewgame", "ucinewgame", "position", "setoption"),
    *("go", "ponderhit", "stop", "quit", "query", "d", "debug", "register"),
)


class Engine:
    """Handles one command at a time, and searches on its own thread. `write_line` receives each response."""

    def __init__(
        self,
        game: BoardGame,
        write_line: Callable[[str], None],
        tables: str | os.PathLike[str] | None = None,
        *,
        threads: int = 1,
        hash_mb: int = DEFAULT_HASH_MB,
    ) -> None:
        # The searcher is created on `isready`, where an invalid argument would leave the client without an answer.
        resolve_hash_bytes(hash_mb)
        self._game = game
        self._tables = tables
        self._write_line = write_line
        self._output_lock = threading.Lock()
        self._options = {
            "Hash": hash_mb,
            "Threads": resolve_thread_count(threads),
            "MultiPV": 1,
            "Move Overhead": 20,
            "Repetitions": DEFAULT_REPETITIONS,
            "MaxPlies": game.default_max_plies,
            "UseTables": bool(tables),
            "Ponder": False,
        }
        self._searcher: Searcher | None = None
        self._positions = [game.start()]
        self._first_player = game.start().turn
        self._thread: threading.Thread | None = None
        self._go: GoCommand | None = None  # the last `go` command
        self._may_send_move = threading.Event()  # set once `bestmove` may be sent
        self._timer: threading.Timer | None = None

    def handle_command(self, line: str) -> bool:
        """Run one command, and return False after `quit`.

        Unknown tokens are reported and skipped. A malformed or illegal command is reported and changes nothing,
        except that `go` always starts a search.
        """
        command, *tokens = skip_unknown_tokens(line.split(), _COMMANDS, self.report_error) or [""]
        try:
            match command.lower():
                case "quit":
                    self.stop()
                    return False
                case "stop":
                    self.stop()
                case "ugi" | "uci":
                    self._send_identity(command.lower())
                case "isready":
                    self._get_searcher()
                    self._send_line("readyok")
                case "uginewgame" | "ucinewgame":
                    self.finish_search()
                    self._get_searcher().clear()
                    self._positions = [self._game.start()]
                case "position":
                    self._positions = parse_position(self._game, tokens, self.report_error)
                case "setoption":
                    self._set_option(*parse_option(tokens, self.report_error))
                case "go":
                    self._start_search(tokens)
                case "ponderhit":
                    self._handle_ponderhit()
                case "query":
                    self._send_line(f"response {self._answer_query(tokens)}")
                case "d":
                    self._send_line(f"{self._positions[-1].ascii()}\n{self._positions[-1]}")
        except TavernError as error:
            self.report_error(error)
        return True

    def report_error(self, error: object) -> None:
        """Send `error` as one `info string` line."""
        self._send_line("info string error: " + " ".join(str(error).split()))

    def stop(self) -> None:
        """End any search. Its `bestmove` has been sent when this returns."""
        self._may_send_move.set()
        while self._thread and self._searcher and self._thread.is_alive():
            self._searcher.stop()  # repeated, since the search may not have started
            self._thread.join(0.0005)

    def finish_search(self) -> None:
        """Wait for a search that has a limit, and stop any other."""
        if self._thread and not self._may_send_move.is_set():
            self.stop()
        elif self._thread:
            self._thread.join()
        if self._timer:
            self._timer.cancel()
            self._timer.join()

    def _send_line(self, text: str) -> None:
        with self._output_lock:
            self._write_line(text)

    def _send_identity(self, protocol: str) -> None:
        lines = [
            f"id name tavern-solve {version('tavern-solve')} ({self._game.name})",
            "id author the tavern-solve project",
        ]
        for name, (minimum, maximum) in _SPIN_OPTIONS.items():
            lines.append(f"option name {name} type spin default {self._options[name]} min {minimum} max {maximum}")
        lines += [
            f"option name {name} type check default {str(self._options[name]).lower()}" for name in _CHECK_OPTIONS
        ]
        self._send_line("\n".join([*lines, "option name Clear Hash type button", f"{protocol}ok"]))

    def _get_searcher(self) -> Searcher:
        self._searcher = self._searcher or self._create_searcher(self._options)
        return self._searcher

    def _create_searcher(self, options: dict[str, int]) -> Searcher:
        tables = self._tables if options["UseTables"] else None
        return Searcher(self._game, tables, threads=options["Threads"], hash_mb=options["Hash"])

    def _set_option(self, requested_name: str, text: str) -> None:
        if requested_name == "clear hash":
            self.finish_search()
            self._get_searcher().clear()
            return
        name = {name.lower(): name for name in self._options}.get(requested_name)
        if name is None:
            raise InputError(
                f"There is no option {format_value(requested_name)}. The options are {', '.join(self._options)}."
            )
        if name in _SPIN_OPTIONS:
            value = parse_integer(name, text)
            minimum, maximum = _SPIN_OPTIONS[name]
            if not minimum <= value <= maximum:
                raise InputError(f"{name} must be from {minimum} to {maximum}, not {value}.")
        elif text.lower() not in ("true", "false"):
            raise InputError(f"{name} is true or false, not {format_value(text)}.")
        elif (value := text.lower() == "true") and name == "UseTables" and not self._tables:
            raise InputError("The engine was started with no tables.")
        if name in _SEARCHER_OPTIONS and value != self._options[name]:
            searcher = self._create_searcher(self._options | {name: value})
            self.finish_search()
            self._searcher = searcher
        self._options[name] = value

    def _answer_query(self, tokens: list[str]) -> str:
        query, *_ = skip_unknown_tokens(tokens, ("gameover", "p1turn", "result"), self.report_error) or [""]
        match query.lower():
            case "gameover":
                return str(self._get_result() != "none").lower()
            case "p1turn":
                return str(self._positions[-1].turn == self._first_player).lower()
            case "result":
                return self._get_result()
        raise InputError("Write `query gameover`, `query p1turn` or `query result`.")

    def _get_result(self) -> str:
        """Return the UGI result. A UGI match runner has no draw rules of its own, so the engine adjudicates."""
        position = self._positions[-1]
        outcome = position.outcome()
        if outcome and outcome.winner:
            return "p1win" if outcome.winner == self._first_player else "p2win"
        is_repetition = self._positions.count(position) >= self._options["Repetitions"]
        is_at_max_plies = len(self._positions) - 1 >= self._options["MaxPlies"]
        return "draw" if outcome or is_repetition or is_at_max_plies else "none"

    def _start_search(self, tokens: list[str]) -> None:
        *history, position = self._positions
        go = parse_go(
            position, tokens, position.turn == self._first_player, self._options["Move Overhead"], self.report_error
        )
        self.finish_search()
        lines = self._options["MultiPV"]
        limits = replace(go.limits, time=None, depth=go.limits.depth or MAX_DEPTH) if go.is_pondering else go.limits
        # cutegames accepts `bestmove` only with exactly one argument, so a ponder move is sent only on request.
        sends_ponder_move = self._options["Ponder"] or go.is_pondering
        try:
            searcher = self._get_searcher()
        except TavernError as error:
            self.report_error(error)
            searcher = self._searcher = self._create_fallback_searcher()

        def search() -> None:
            try:
                analysis = searcher.analyse(
                    position,
                    limits,
                    lines=lines,
                    earlier=history,
                    among=go.search_moves,
                    report=self._send_analysis,
                    full_table_lines=go.limits.time is None,
                )
            except (TavernError, OSError) as error:  # a damaged table must not cost the game
                self.report_error(error)
                analysis = self._create_fallback_searcher().analyse(
                    position, Limits(nodes=10_000), among=go.search_moves
                )
            self._send_analysis(analysis)
            self._may_send_move.wait()
            ponder_suffix = f" ponder {analysis.line[1]}" if sends_ponder_move and len(analysis.line) > 1 else ""
            self._send_line(f"bestmove {analysis.best or '0000'}{ponder_suffix}")

        self._go = go
        self._may_send_move = threading.Event()
        if not (go.is_infinite or go.is_pondering):
            self._may_send_move.set()
        self._thread = threading.Thread(target=search, daemon=True)
        self._thread.start()

    def _create_fallback_searcher(self) -> Searcher:
        """Create a searcher that needs no tables and little memory."""
        return Searcher(self._game, threads=1)

    def _handle_ponderhit(self) -> None:
        if self._go is None or not self._go.is_pondering or self._may_send_move.is_set():
            raise InputError("No search is waiting for `ponderhit`.")
        if self._go.is_infinite:
            return
        self._may_send_move.set()
        if self._go.limits.time is not None:
            self._timer = threading.Timer(self._go.limits.time, self.stop)
            self._timer.daemon = True
            self._timer.start()

    def _send_analysis(self, analysis: Analysis) -> None:
        if not analysis.lines:
            self._send_line(f"info string {analysis.position.outcome()}")
        counters = f"nodes {analysis.nodes} time {round(analysis.seconds * 1000)} nps {analysis.speed}"
        for rank, line in enumerate(analysis.lines, 1):
            self._send_line(
                f"info depth {analysis.depth} multipv {rank} score {_format_score(line.score)} "
                f"{counters} pv {' '.join(line.line)}"
            )
        if analysis.proven and analysis.lines:
            self._send_line(f"info string proven {analysis.proven}")


def _format_score(score: int) -> str:
    """Format a score for `info`. A mate distance counts the winner's moves."""
    plies = get_mate_distance(score)
    return f"cp {score}" if plies is None else f"mate {(plies + 1) // 2 if score > 0 else -(plies // 2)}"


def run_engine(
    game: BoardGame,
    commands: TextIO,
    answers: TextIO,
    tables: str | os.PathLike[str] | None = None,
    *,
    threads: int = 1,
    hash_mb: int = DEFAULT_HASH_MB,
) -> None:
    """Run a UGI or UCI engine until `quit`, or until the input ends and the last search has sent its move.

    Args:
        game: A board game.
        commands: The stream from which commands are read.
        answers: The stream to which responses are written.
        tables: A table directory or tablebase to probe. Nothing is built.
        threads: The initial value of the Threads option.
        hash_mb: The initial value of the Hash option.

    Raises:
        InputError: `threads` or `hash_mb` is out of range.
    """
    engine = Engine(game, lambda text: print(text, file=answers, flush=True), tables, threads=threads, hash_mb=hash_mb)
    try:
        while line := commands.readline(MAX_COMMAND_LENGTH + 1):
            if len(line) > MAX_COMMAND_LENGTH:
                while line and not line.endswith("\n"):
                    line = commands.readline(MAX_COMMAND_LENGTH)
                engine.report_error(f"A command may have at most {MAX_COMMAND_LENGTH:,} characters.")
            elif not engine.handle_command(line):
                return
        engine.finish_search()
    finally:
        engine.stop()
