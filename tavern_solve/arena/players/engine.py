"""A player that runs an external UGI or UCI engine."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from tavern_solve._util.forking import register_fork_reset
from tavern_solve._util.text import format_value, sanitize_line
from tavern_solve.arena.players.base import CLOCK_MARGIN, DEFAULT_TIMEOUT, Player, Turn
from tavern_solve.arena.players.engine_connection import MAX_MESSAGE_LENGTH, EngineConnection
from tavern_solve.arena.players.engine_options import UnknownChoiceError, format_setoption, parse_declarations
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.core.two_player import TwoPlayerGame, add_roll_prefix
from tavern_solve.errors import InputError
from tavern_solve.search.limits import Limits

DEFAULT_LIMITS = Limits(time=0.1)

_CLOCK_KEYWORDS = {"ugi": ("p1time", "p2time", "p1inc", "p2inc"), "uci": ("wtime", "btime", "winc", "binc")}
_MIN_HANDSHAKE_TIMEOUT = 10
_UGI_TIMEOUT = 0.5  # after which UCI is tried too
_MAX_MESSAGES = 20


class EnginePlayer(Player):
    """Plays by an external program, which starts when it is first needed, and again after any fault.

    For a program with a notation of its own, override `position_command` and `read_move`.

    Args:
        game: The game to play.
        command: The program and its arguments. A string is split as a shell would split it.
        name: The player's name. The default is derived from `command`.
        options: The values of the engine's options, which are set in this order.
        protocol: "ugi" or "uci", or None to detect it.
        limits: The search limits. If they are empty, each turn's limits apply.
        timeout: Seconds past a move's time limit after which the engine counts as hung.

    Attributes:
        startup_messages: What the program printed before `readyok` when it last started.

    Raises:
        InputError: `command` is empty or malformed, or `protocol` is unknown.
    """

    def __init__(
        self,
        game: TwoPlayerGame,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        name: str | None = None,
        options: Mapping[str, object] | None = None,
        protocol: str | None = None,
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        words = split_command(command) if isinstance(command, str) else [os.fspath(word) for word in command]
        if not words or any("\0" in word for word in words):
            raise InputError(
                f"An engine needs a command, as in engine:./my-engine, got {format_value(' '.join(words))}."
            )
        if protocol not in (None, *_CLOCK_KEYWORDS):
            raise InputError(f"An engine's protocol must be ugi or uci, got {format_value(protocol)}.")
        self.game = game
        self.command = [os.path.expanduser(words[0]), *words[1:]]  # noqa: PTH111 (Path drops a leading ./)
        self.name = name or " ".join(Path(word).name for word in words)
        self.options = dict(options or {})
        self.protocol = protocol
        self.limits = limits
        self.timeout = timeout
        self.startup_messages: list[str] = []
        self._startpos_state = None if game.house_rules else game.start().state
        self._connection: EngineConnection | None = None
        self._active_protocol = ""

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_connection": None, "_active_protocol": "", "startup_messages": []}

    def start(self) -> EngineConnection:
        """Start the program unless it is running, and return the connection to it.

        Raises:
            InputError: The program cannot be run, fails the handshake, or does not accept `options`.
        """
        if self._connection is None:
            register_fork_reset(self)
            try:
                self._connection = EngineConnection(self.command)
            except OSError as error:
                raise InputError(
                    f"The engine {format_value(self.command[0])} cannot be run: {error.strerror}."
                ) from None
            try:
                self._run_handshake(self._connection, max(self.timeout, _MIN_HANDSHAKE_TIMEOUT))
            except BaseException as error:
                self._close_connection(send_quit=False)
                if isinstance(error, PlayerError):
                    raise InputError(f"{self.name} did not start as a UGI or UCI engine: {error}.") from None
                raise
        return self._connection

    def new_game(self) -> None:
        """Announce a new game, and wait until the engine is ready."""
        self.start()
        self._send_request(f"{self._active_protocol}newgame\nisready\n", "readyok", self.timeout)

    def choose(self, turn: Turn) -> str:
        """Return the engine's move. Raises PlayerError if it crashes, hangs or floods its output."""
        self.start()
        limits = self.limits or turn.limits or DEFAULT_LIMITS
        go_command = "go" if turn.roll is None else f"go roll {turn.roll}"
        if turn.clock and not self.limits:
            times = (*turn.clock.left, turn.clock.increment, turn.clock.increment)
            for keyword, seconds in zip(_CLOCK_KEYWORDS[self._active_protocol], times, strict=True):
                go_command += f" {keyword} {round(seconds * 1000)}"
        elif limits.time is not None:
            go_command += f" movetime {max(round(limits.time * 1000), 1)}"
        if limits.depth is not None:
            go_command += f" depth {limits.depth}"
        if limits.nodes is not None:
            go_command += f" nodes {limits.nodes}"
        if turn.clock:
            timeout = turn.clock.left[self.game.sides.index(turn.position.turn)] + CLOCK_MARGIN
        else:
            timeout = (limits.time or 0) + self.timeout
        words = self._send_request(f"{self.position_command(turn)}\n{go_command}\n", "bestmove", timeout)
        return self.read_move(turn, words[1] if len(words) > 1 else "")

    def get_time_limit(self, turn: Turn) -> float | None:
        if self.limits:
            return self.limits.time
        return super().get_time_limit(turn) if turn.limits else DEFAULT_LIMITS.time

    def get_identity_fields(self) -> Sequence[object]:
        return "engine", self.game, self.command, self.options, self.protocol, self.limits

    def position_command(self, turn: Turn) -> str:
        """Return the `position` line that sets up the game of `turn`."""
        start = turn.earlier[0] if turn.moves else turn.position
        setup = "startpos" if start.state == self._startpos_state else f"fen {start}{self.game.fen_suffix}"
        return f"position {setup} moves {' '.join(turn.moves)}" if turn.moves else f"position {setup}"

    def read_move(self, turn: Turn, word: str) -> str:
        """Convert `word`, which followed `bestmove`, to a move in the game's notation."""
        return add_roll_prefix(word, turn.roll)

    @property
    def heard(self) -> list[str]:
        """The lines that the program wrote while it chose its last move, such as `info` lines."""
        return self._connection.info_lines if self._connection else []

    def close(self) -> None:
        """Send `quit`, and end the program."""
        self._close_connection(send_quit=True)

    def _reset_after_fork(self) -> None:
        """Leave the engine process to the parent. The next call starts another."""
        self._close_connection(send_quit=False)

    def _close_connection(self, send_quit: bool) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close(send_quit)

    def _send_request(self, text: str, keyword: str, timeout: float) -> list[str]:
        try:
            return self.start().send_request(text, (keyword,), timeout)
        except BaseException:
            self._close_connection(send_quit=False)
            raise

    def _run_handshake(self, connection: EngineConnection, timeout: float) -> None:
        """Select the protocol, and set the options."""
        if self.protocol:
            connection.send_request(f"{self.protocol}\n", (f"{self.protocol}ok",), timeout)
        protocol = self._active_protocol = self.protocol or _detect_protocol(connection, timeout)
        messages = [line for line in connection.info_lines if line.split()[:2] == ["info", "string"]]
        declarations = parse_declarations(connection.info_lines)
        sent_commands = pending_commands = ""

        def send_commands(commands: str) -> list[str]:
            connection.send_request(f"{commands}isready\n", ("readyok",), timeout)
            return [*connection.info_lines, *connection.take_error_lines()]

        for name, value in self.options.items():
            try:
                pending_commands += format_setoption(name, value, declarations, self.name)
            except UnknownChoiceError:
                # An earlier option may add choices, as Fairy-Stockfish's VariantPath does. So the earlier options
                # are set and the declarations are read again.
                messages += send_commands(pending_commands)
                sent_commands += pending_commands
                connection.send_request(f"{protocol}\n", (f"{protocol}ok",), timeout)
                declarations |= parse_declarations(connection.info_lines)
                try:
                    pending_commands = format_setoption(name, value, declarations, self.name)
                except UnknownChoiceError as error:
                    output = " / ".join(_select_messages(messages))
                    raise InputError(f"{error}\nIt printed: {output}" if output else str(error)) from None
                send_commands(sent_commands)  # the handshake may have reset them; their output is a repeat
        self.startup_messages = _select_messages([*messages, *send_commands(pending_commands)])


def _select_messages(lines: Sequence[str]) -> list[str]:
    """Return the last distinct lines that are not blank, shortened and without control characters."""
    messages = dict.fromkeys(sanitize_line(line[:MAX_MESSAGE_LENGTH]) for line in lines if line.strip())
    omitted_count = len(messages) - _MAX_MESSAGES
    return [f"({omitted_count:,} earlier lines are not shown)"] * (omitted_count > 0) + list(messages)[-_MAX_MESSAGES:]


def _detect_protocol(connection: EngineConnection, timeout: float) -> str:
    try:
        if connection.send_request("ugi\n", ("ugiok", "Unknown command"), _UGI_TIMEOUT)[0] == "ugiok":
            return "ugi"
    except PlayerError as error:
        if error.fault != "hang":
            raise
    if connection.send_request("uci\n", ("ugiok", "uciok"), timeout)[0] == "uciok":
        return "uci"
    # A UGI engine was slow to start, and `uci` may since have switched its protocol.
    connection.send_request("ugi\n", ("ugiok",), timeout)
    return "ugi"


def split_command(text: str) -> list[str]:
    """Split an engine's command into words, as a shell would."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"The engine's command {format_value(text)} cannot be parsed: {str(error).lower()}.") from None
