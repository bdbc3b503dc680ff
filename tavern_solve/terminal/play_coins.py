"""Interactive play of a stake game in the terminal."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tavern_solve._util.formatting import format_count
from tavern_solve._util.outputs import write_output
from tavern_solve._util.text import format_suggestion, format_value
from tavern_solve.core.registry import Component, get_component
from tavern_solve.dice.dice_set import Numbers
from tavern_solve.dice.narration import Narrator
from tavern_solve.dice.ruin import check_rounds, ruin
from tavern_solve.dice.simulation import parse_names
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.reports.games import format_rules
from tavern_solve.reports.html import format_percent
from tavern_solve.reports.text import format_paragraph
from tavern_solve.terminal.prompts import OutputPath, ReadLine, WriteLine, parse_command, reserve_game_file

TRANSCRIPT_VERSION = 1

_DEFAULT_BANKROLL = 5
_DEFAULT_SEAT_COUNT = 3
_MAX_HINT_STATES = 5_000
_CONTINUE_COMMANDS = ("", "throw", "roll", "play", "go", "y", "yes")
_HELP = """Press Enter to go on, or type one of these:
  hint   your chances
  undo   take back this round, or the last, and play it with new throws
  rules  state the rules
  quit   leave the table with your coins"""


@dataclass
class RoundPrompts[GameType: StakeGame](Component, ABC):
    """The prompts and the hint of one round. By default, the user confirms only the start of the round."""

    module_name = "round_prompts"

    game: GameType
    user_seat: int

    @property
    def is_in_progress(self) -> bool:
        """Whether the round has a state that undoing it or quitting would discard."""
        return False

    def format_round_prompt(self, caster: int, caster_name: str) -> str:
        """Return the prompt that precedes the round."""
        return "Press Enter to throw: "

    def format_throw_prompt(self, seat: int) -> str | None:
        """Return the prompt that precedes a throw by `seat`, or None to continue without one."""
        return None

    def record_throw(self, faces: list[int]) -> None:
        """Update the state of the round."""

    @abstractmethod
    def format_odds(self, player_count: int) -> str:
        """Return a clause that states the exact odds of the round."""


@dataclass(frozen=True)
class Sitting:
    """The result of `play_for_coins`.

    Attributes:
        names: The name of each seat.
        coins: The final coins of each seat.
        rounds: The number of completed rounds.
        transcript: The lines that describe the whole session.
    """

    names: tuple[str, ...]
    coins: tuple[int, ...]
    rounds: int
    transcript: tuple[str, ...]


def play_for_coins(
    game: StakeGame,
    bankrolls: Numbers | None = None,
    *,
    names: str | Iterable[str] = (),
    seat: int = 1,
    rounds: int | None = None,
    out: OutputPath = None,
    seed: int | None = None,
    ask: ReadLine = input,
    say: WriteLine = print,
) -> Sitting:
    """Play at a coin a round, until the user has all the coins or none, the input ends, or Ctrl-C is pressed.

    Args:
        game: A game that is played for coins.
        bankrolls: The initial coins of each seat. The default is five each, for three seats or one for each name.
        names: The players' names in seat order, as a list or as text with commas.
        seat: The user's seat, from 1.
        rounds: The limit on the number of rounds, or None.
        out: A new file for the transcript, or a directory in which to create one. None saves nothing.
        seed: Makes the throws repeatable.
        ask: Takes a prompt and returns a line of input. It raises EOFError to stop.
        say: Writes a line of output.

    Returns:
        The final coins and the transcript.

    Raises:
        InputError: `game` is not played for coins, or an argument is invalid.
    """
    if not isinstance(game, StakeGame):
        raise game.make_unsupported_error("play_for_coins")
    seat_names = parse_names(names)
    if bankrolls is None:
        bankrolls = [_DEFAULT_BANKROLL] * (len(seat_names) or _DEFAULT_SEAT_COUNT)
    coins = game.parse_bankrolls(bankrolls)
    if len(seat_names) not in (0, len(coins)):
        raise InputError(f"There are {len(coins)} bankrolls, so give {len(coins)} names, got {len(seat_names)}.")
    if seat not in range(1, len(coins) + 1):
        raise InputError(f"seat must be from 1 to {len(coins)}, got {seat}.")
    check_rounds(rounds)
    seat_names = seat_names or tuple(f"Seat {index + 1}" for index in range(len(coins)))
    with reserve_game_file(out, game, ".txt") as path:
        rng = np.random.default_rng(seed)
        return _InteractiveSession(game, coins, seat_names, seat - 1, rng, path, ask, say).run(rounds)


class _RoundUndone(Exception):
    """Aborts the current round after `undo`."""


class _RoundStart(NamedTuple):
    coins: tuple[int, ...]
    caster: int


class _InteractiveSession:
    def __init__(
        self,
        game: StakeGame,
        bankrolls: tuple[int, ...],
        names: tuple[str, ...],
        user_seat: int,
        rng: np.random.Generator,
        transcript_path: Path | None,
        read_line: ReadLine,
        write_line: WriteLine,
    ) -> None:
        self._game = game
        self._names = names
        self._user_seat = user_seat
        self._transcript_path = transcript_path
        self._read_line = read_line
        self._write_line = write_line
        dice_sets = game.parse_dice(None, len(bankrolls))
        self._narrator = get_component(game, Narrator)(game, dice_sets, names, rng, self._log_line, self._on_throw)
        self._history = [_RoundStart(bankrolls, caster=0)]
        self._transcript: list[str] = []
        self._has_thrown = False
        self._reset_round()

    def run(self, max_rounds: int | None) -> Sitting:
        user_name = self._names[self._user_seat]
        self._write_line(f"{self._game.title}, at a coin a round. You are {user_name}. Type help for the commands.")
        try:
            with suppress(EOFError, KeyboardInterrupt):
                while not self._is_finished(max_rounds):
                    with suppress(_RoundUndone):
                        self._play_round()
                    self._save_transcript()
        finally:
            coins = self._history[-1].coins
            round_count = len(self._history) - 1
            if self._prompts.is_in_progress:
                self._log_line("The unfinished round is void.")
            self._log_line(self._narrator.format_session_end(round_count, coins))
            self._write_line(f"You leave with {format_count(coins[self._user_seat], 'coin')}.")
            if self._save_transcript():
                self._write_line(f"The transcript is saved in {self._transcript_path}")
        return Sitting(self._names, coins, round_count, tuple(self._transcript))

    def _is_finished(self, max_rounds: int | None) -> bool:
        coins = self._history[-1].coins
        return coins[self._user_seat] in (0, sum(coins)) or len(self._history) - 1 == max_rounds

    def _reset_round(self) -> None:
        self._prompts = get_component(self._game, RoundPrompts)(self._game, self._user_seat)

    def _play_round(self) -> None:
        coins, caster = self._history[-1]
        self._write_line("")
        self._log_line(self._narrator.format_round_start(len(self._history), coins))
        self._wait_for_user(self._prompts.format_round_prompt(caster, self._names[caster]))
        new_coins, next_caster = self._narrator.play_round(coins, caster)
        self._history.append(_RoundStart(tuple(new_coins), next_caster))
        self._reset_round()

    def _on_throw(self, seat: int, faces: list[int]) -> None:
        self._has_thrown = True
        if prompt := self._prompts.format_throw_prompt(seat):
            self._wait_for_user(prompt)
        self._prompts.record_throw(faces)

    def _wait_for_user(self, prompt: str) -> None:
        """Handle commands until the user continues. Raise EOFError on `quit`, and _RoundUndone on `undo`."""
        formatters: dict[str, Callable[[], str]] = {
            "help": lambda: _HELP,
            "hint": self._format_hint,
            "rules": lambda: format_rules(self._game),
        }
        while (command := parse_command(self._read_line(prompt))) not in _CONTINUE_COMMANDS:
            if command in ("quit", "n", "no"):
                raise EOFError
            if command == "undo":
                self._undo_round()
            elif command in formatters:
                self._write_line(formatters[command]())
            else:
                suggestion = format_suggestion(command, [*formatters, "undo", "quit"]) or " Try help."
                self._write_line(f"{format_value(command)} is not a command.{suggestion}")

    def _undo_round(self) -> None:
        if not self._prompts.is_in_progress:
            if len(self._history) == 1:
                self._write_line("There is no round to take back.")
                return
            self._history.pop()
        self._reset_round()
        self._log_line(f"Round {len(self._history)} is taken back.")
        raise _RoundUndone

    def _format_hint(self) -> str:
        coins, caster = self._history[-1]
        active_seats = [seat for seat in [*range(caster, len(coins)), *range(caster)] if coins[seat]]
        round_hint = f"Proven: {self._prompts.format_odds(len(active_seats))}."
        if self._prompts.is_in_progress:
            return round_hint
        try:
            solution = ruin(self._game, [coins[seat] for seat in active_seats], max_states=_MAX_HINT_STATES)
        except ChainTooLargeError:
            return round_hint
        percentage = format_percent(solution.ends_with_everything[active_seats.index(self._user_seat)])
        return format_paragraph(
            f"{round_hint} If play goes on to the end, your chance of taking every coin is {percentage}."
        )

    def _log_line(self, line: str) -> None:
        self._transcript.append(line)
        self._write_line(line)

    def _save_transcript(self) -> bool:
        """Write the transcript if there is a path and a die has been thrown. Return whether it was written."""
        if not (self._transcript_path and self._has_thrown):
            return False
        header = f"tavern-solve transcript, version {TRANSCRIPT_VERSION}: {self._game.cli_arguments}"
        write_output(self._transcript_path, "txt", "\n".join([header, *self._transcript, ""]))
        return True
