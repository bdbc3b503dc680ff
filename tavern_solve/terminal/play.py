"""A two-player game, played in the terminal."""

import os
import random
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tavern_solve._util.progress import Progress
from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.arena.players.specs import make_player
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.arena.records.record import Record, write_records
from tavern_solve.core.game import Game
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import Outcome, TwoPlayerPosition, require_two_player_game
from tavern_solve.errors import IllegalMoveError, InputError, TavernError
from tavern_solve.reports.games import format_rules
from tavern_solve.reports.html import format_list
from tavern_solve.reports.text import format_paragraph
from tavern_solve.search.move_evaluator import MoveEvaluator
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.terminal.hints import create_hint
from tavern_solve.terminal.prompts import OutputPath, ReadLine, WriteLine, parse_command, reserve_game_file

HUMAN = "human"

_REPETITIONS_FOR_DRAW = 3
_MAX_LISTED_MOVES = 24
_HELP = """Type a move, or one of these:
  hint    the best move, marked as proven or as an estimate
  undo    take back your last move
  moves   list the legal moves
  board   draw the board again
  rules   state the rules and the notation
  draw    end a board game whose position has come up three times
  resign  give the game up
  quit    stop here, and keep the game so far"""


def play(
    game: Game,
    opponent: object = "search",
    *,
    side: str | None = None,
    start: TwoPlayerPosition | Record | None = None,
    out: OutputPath = None,
    seed: int | None = None,
    tables: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    ask: ReadLine = input,
    say: WriteLine = print,
) -> Record:
    """Play interactively until the game ends, the input ends, or Ctrl-C.

    Args:
        game: A two-player game.
        opponent: Anything that `make_player` accepts, or "human".
        side: The user's side, "first", "second" or "random". By default the side to move at `start`.
        start: The first position, or a record to resume. By default the game's start position.
        out: A new file, or a directory in which to create one. The record is written there after every move.
        seed: The seed of the rolls and of the opponent. By default that of the resumed record, or a random one.
        tables: The table directory, for hints and for the opponent.
        progress: Receives the progress of any table that a hint builds.
        ask: Takes a prompt and returns a line of input. It raises EOFError at the end of the input.
        say: Writes a line of output.

    Returns:
        The record of the game, finished or not.

    Raises:
        InputError: An argument is invalid, or the game in `start` is over or has other rules.
        MissingTableError: The opponent needs a table that is missing.
        PlayerError: The opponent failed or made an illegal move.
    """
    game = require_two_player_game(game, "play")
    record = start if isinstance(start, Record) else Record(start or game.start())
    if record.game != game:
        raise InputError(
            f"start is a game of {record.game.cli_arguments}, not of {game.cli_arguments}. Give the same rules."
        )
    position = record.positions()[-1]
    if outcome := record.outcome or position.outcome():
        raise InputError(f"That game is over. {outcome}.")
    if seed is None:  # a resumed game keeps its sequence of rolls
        stored_seed = record.tags.get("Seed", "")
        seed = int(stored_seed) if re.fullmatch(r"[0-9]{1,20}", stored_seed) else random.randrange(2**32)
    if side is None and record.players.count(HUMAN) == 1:
        side = record.sides[record.players.index(HUMAN)]
    user_side = position.turn if side is None else _parse_side(side, game.sides, seed)
    with ExitStack() as stack:
        player = None
        if not (isinstance(opponent, str) and normalize_input(opponent).lower() == HUMAN):
            player = make_player(opponent, game, tables)
            if player is not opponent:
                stack.enter_context(player)
            player.check_position(position)
        path = stack.enter_context(reserve_game_file(out, game, ".pgn"))
        return _InteractiveGame(record, user_side, player, seed, tables, progress, path, ask, say).run()


def _parse_side(text: str, sides: Sequence[str], seed: int) -> str:
    sides_by_name = {name: side for side in sides for name in (side, side[0])}
    sides_by_name |= {"first": sides[0], "second": sides[1], "random": random.Random(seed).choice(sides)}
    if (name := normalize_input(text).lower()) not in sides_by_name:
        raise InputError(f"side must be {sides[0]}, {sides[1]} or random, got {format_value(text)}.")
    return sides_by_name[name]


def _explain_invalid_input(
    text: str, error: InputError, legal_moves: list[str], has_menu: bool, commands: list[str]
) -> str:
    """Explain why `text` is neither a move nor a command. `has_menu` is True if moves can be chosen by number."""
    if suggestion := format_suggestion(text, commands):
        return f"{format_value(text)} is not a move or a command.{suggestion}"
    if has_menu and text.isdecimal():
        return f"Choose a number from 1 to {len(legal_moves)}."
    if has_menu or not isinstance(error, IllegalMoveError):
        return str(error)
    origin = re.match(r"[a-z]\d+", text)
    similar_moves = sorted(move for move in legal_moves if origin and re.match(rf"{origin[0]}(?!\d)", move))
    if 0 < len(similar_moves) <= _MAX_LISTED_MOVES:
        return f"{format_value(text)} is not legal here. Did you mean {format_list(similar_moves, 'or')}?"
    return f"{format_value(text)} is not legal here. Type moves for the list."


@dataclass
class _InteractiveGame:
    """The read-eval-print loop of one game. `opponent` is None if two people play."""

    initial_record: Record
    user_side: str
    opponent: Player | None
    seed: int
    tables: str | os.PathLike[str] | None
    progress: Progress | None
    path: Path | None
    read_line: ReadLine
    write_line: WriteLine

    def __post_init__(self) -> None:
        self.game = self.initial_record.game
        self.start = self.initial_record.start
        self.date = time.strftime("%Y.%m.%d")
        # One list of (move, resulting position), so that Ctrl-C cannot leave the two inconsistent.
        self.history = list(zip(self.initial_record.moves, self.initial_record.positions()[1:], strict=True))
        self.declared_outcome: Outcome | None = None  # by resignation or a draw claim
        self.is_saved = False

    @property
    def moves(self) -> list[str]:
        return [move for move, _ in self.history]

    @property
    def positions(self) -> list[TwoPlayerPosition]:
        return [self.start, *(position for _, position in self.history)]

    @property
    def position(self) -> TwoPlayerPosition:
        return self.history[-1][1] if self.history else self.start

    @property
    def outcome(self) -> Outcome | None:
        return self.position.outcome() or self.declared_outcome

    def run(self) -> Record:
        """Play until the game or the input ends, and return the record, which is saved even after an error."""
        players = f"You are {self.user_side}, against {self.opponent.name}." if self.opponent else "Two people play."
        self.write_line(f"{self.game.title}. {players} Type help for the commands.")
        try:
            with suppress(EOFError, KeyboardInterrupt):
                self._play_to_end()
        finally:
            self._save_record()
            if self.is_saved:
                self.write_line(f"The game is saved in {self.path}")
        return self._create_record()

    def _play_to_end(self) -> None:
        if self.opponent:
            self.opponent.new_game()
        while True:
            while not (outcome := self.outcome):
                self._play_ply()
                self._save_record()
            self.write_line(f"{outcome}." if self.declared_outcome else f"\n{self.position.ascii()}")
            if self.declared_outcome or outcome.winner == self.user_side or self._find_last_user_ply() is None:
                return
            if parse_command(self.read_line("Type undo to take a move back, or press Enter to finish: ")) != "undo":
                return
            self._undo_move()

    def _create_record(self) -> Record:
        first, second = (
            self.opponent.name if self.opponent and side != self.user_side else HUMAN for side in self.game.sides
        )
        tags = {"Date": self.date, "Seed": str(self.seed)}
        return Record(self.start, tuple(self.moves), (first, second), self.outcome, tags)

    def _save_record(self) -> None:
        """Write the record, unless nothing has happened yet."""
        if self.path and (self.history or self.declared_outcome or self.is_saved):
            write_records(self.path, [self._create_record()])
            self.is_saved = True

    def _create_turn(self) -> Turn:
        ply = len(self.history)
        # The roll depends only on the seed and the ply, so undoing a move does not change it.
        roll = self.game.draw_roll(random.Random(f"{self.seed} {ply}"))
        player_seed = random.Random(f"{self.seed} {ply} player").getrandbits(63)
        return Turn(self.position, roll, player_seed, self.positions[:-1], self.moves)

    def _play_ply(self) -> None:
        turn = self._create_turn()
        legal_moves = turn.position.legal_moves(turn.roll)
        if self.game.has_dice and len(legal_moves) == 1:
            self._make_move(legal_moves[0], turn)
        elif self.opponent and turn.position.turn != self.user_side:
            move = self.opponent.choose(turn)
            try:
                self._make_move(move, turn)
            except InputError as error:
                raise PlayerError(f"{self.opponent.name} made a bad move. {error}", "illegal move") from None
        else:
            self._prompt_for_move(turn, legal_moves)

    def _make_move(self, text: str, turn: Turn) -> None:
        move, position = self.game.make_move(turn.position, text, turn.roll)
        self.history.append((move, position))
        side = turn.position.turn.capitalize()
        self.write_line(
            f"{side} {self.game.describe_move(move)}." if isinstance(self.game, RaceGame) else f"{side}: {move}"
        )

    def _prompt_for_move(self, turn: Turn, legal_moves: list[str]) -> None:
        """Handle input lines until one changes the game. Raise EOFError on `quit`."""
        menu = {str(ordinal): move for ordinal, move in enumerate(legal_moves, 1)} if self.game.has_dice else {}
        menu_text = format_paragraph("  ".join(f"({key}){move.partition(':')[2]}" for key, move in menu.items()))
        board_text = f"\n{turn.position.ascii()}{self._format_instructions(turn, legal_moves, menu_text)}"
        queries: dict[str, Callable[[], str]] = {
            "help": lambda: _HELP,
            "hint": lambda: format_paragraph(self._create_hint(turn)),
            "moves": lambda: menu_text or format_paragraph(" ".join(sorted(legal_moves))),
            "board": lambda: f"{board_text}\nPosition: {turn.position}",
            "rules": lambda: format_rules(self.game),
        }
        # Each action returns whether it changed the game.
        actions = {"undo": self._undo_move, "draw": self._claim_draw, "resign": self._resign_game}
        self.write_line(board_text)
        while (command := parse_command(line := self.read_line(f"{turn.position.turn}> "))) != "quit":
            if command in queries:
                self.write_line(queries[command]())
            elif command in actions:
                if actions[command]():
                    return
            elif command:
                try:
                    self._make_move(menu.get(command.strip("()"), line), turn)
                    return
                except InputError as error:
                    commands = [*queries, *actions, "quit"]
                    message = _explain_invalid_input(command, error, legal_moves, bool(menu), commands)
                    self.write_line(format_paragraph(message))
        raise EOFError

    def _format_instructions(self, turn: Turn, legal_moves: list[str], menu_text: str) -> str:
        example = legal_moves[len(legal_moves) // 2]
        if isinstance(self.game, RaceGame):
            roll_text = f"\nThe throw is {self.game.describe_roll(str(turn.roll)).rstrip(',')}. "
            if len(legal_moves) <= _MAX_LISTED_MOVES:
                return f"{roll_text}Type the steps, or their number in brackets:\n{menu_text}"
            steps = example.partition(":")[2]
            return f"{roll_text}Type the steps, as in {steps}, or type moves for all {len(legal_moves)} ways."
        if self._can_claim_draw():
            return "\nThis position has come up three times. Type draw to end the game there."
        return f"\nA move is written like {example}." if len(self.history) < 2 else ""

    @cached_property
    def _evaluator(self) -> MoveEvaluator:
        return MoveEvaluator(open_tablebase(self.game, self.tables, progress=self.progress))

    def _create_hint(self, turn: Turn) -> str:
        try:
            return create_hint(self._evaluator, turn)
        except TavernError as error:  # a damaged table or a full disk must not end the game
            return f"There is no hint. {error}"

    def _find_last_user_ply(self) -> int | None:
        """Return the index of the last move for which a person was prompted."""
        for ply, (position, move) in reversed(list(enumerate(zip(self.positions, self.moves, strict=False)))):
            was_automatic = self.game.has_dice and len(position.legal_moves(self.game.get_move_roll(move))) == 1
            if not was_automatic and (not self.opponent or position.turn == self.user_side):
                return ply
        return None

    def _undo_move(self) -> bool:
        if (ply := self._find_last_user_ply()) is None:
            self.write_line("You have no move to take back.")
            return False
        self.write_line(f"Back to before {self.moves[ply]}.")
        del self.history[ply:]
        if self.opponent:
            self.opponent.new_game()
        return True

    def _can_claim_draw(self) -> bool:
        return not self.game.has_dice and self.positions.count(self.position) >= _REPETITIONS_FOR_DRAW

    def _claim_draw(self) -> bool:
        if not self._can_claim_draw():
            self.write_line("Only a board game whose position has come up three times can be ended as a draw.")
            return False
        self.declared_outcome = Outcome(None, "repetition")
        return True

    def _resign_game(self) -> bool:
        loser = self.position.turn
        self.declared_outcome = Outcome(next(side for side in self.game.sides if side != loser), f"{loser} resigned")
        return True
