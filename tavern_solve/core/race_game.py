"""Two-player races with dice or coins, and their positions. The game's compiled engine generates the moves."""

import math
import re
import struct
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.two_player import Outcome, TwoPlayerGame, TwoPlayerPosition, add_roll_prefix, format_move_list
from tavern_solve.drawing.diagram import Piece
from tavern_solve.drawing.tracks import Tracks
from tavern_solve.errors import IllegalMoveError, InvalidMoveError, InvalidPositionError

if TYPE_CHECKING:
    from random import Random
    from types import ModuleType

    import numpy as np
    from numpy.typing import NDArray

    from _tavern_ext.race import Engine

SIDES = ("white", "red")
PIECES = (Piece("W", "white", is_dark=False), Piece("R", "red", is_dark=True))
STATE = struct.Struct("<III")  # white's bitboard, red's bitboard, and the side to move
PASS = "pass"

_TURN_OFFSET = 8  # in STATE
_MAX_POSITION_LENGTH = 500
_POSITION = re.compile(r"(.*?)[\s,;\"]+(w|r|white|red)[\s,;\"]*")
_MOVE_SEPARATOR = re.compile(r"[ ,;](?=(?:\d-\d|\w+) ?:)")
_MOVE_NUMBER = re.compile(r"(?<![\w,:-])\d+[.)]+")
_STEP = re.compile(r"enter|(\d{1,2}) ?[-x/] ?(\d{1,2})")


class Throw(NamedTuple):
    """What a roll allows: its step distances in each permitted order, and whether the player rolls again."""

    orders: tuple[tuple[int, ...], ...]
    rolls_again: bool = False


@dataclass(frozen=True)
class Roll:
    """One outcome of the dice or coins.

    Attributes:
        name: The roll in move notation, which `str()` also gives.
        chance: Its probability.
        throw: The steps that it allows.
    """

    name: str
    chance: Fraction
    throw: Throw

    def __str__(self) -> str:
        return self.name


type RollLike = Roll | str | int | Sequence[int]


def list_points(mask: int) -> list[int]:
    """List the points in a bitboard, numbered from 1."""
    return [point for point in range(1, mask.bit_length() + 1) if mask >> point - 1 & 1]


def split_race_moves(text: str) -> list[str]:
    """Split a line such as "61:6-12, 12x13 42:pass", in which spaces may also separate the steps of a move."""
    return [move for token in _MOVE_SEPARATOR.split(" ".join(text.split())) if (move := token.strip(" ,;"))]


class RaceGame(TwoPlayerGame["RacePosition"]):
    """A two-player race. A *move* is a roll and the steps that play it, such as "3:1-4"."""

    sides = SIDES
    has_dice = True
    default_max_plies = 5000
    commands: ClassVar[tuple[str, ...]] = (*TwoPlayerGame.commands, "simulate")
    record_fields: ClassVar = [("white", "<u4"), ("red", "<u4"), ("turn", "<u4")]

    rolls: ClassVar[tuple[Roll, ...]]
    example_move: ClassVar[str]
    winning_reason: ClassVar[str]

    @property
    @abstractmethod
    def engine(self) -> Engine:
        """The move generator for these rules."""

    @abstractmethod
    def get_start_bitboards(self) -> tuple[int, int]:
        """Return white's and red's bitboards in the start position."""

    @abstractmethod
    def parse_bitboards(self, text: str) -> tuple[int, int]:
        """Parse white's and red's bitboards. Raise ValueError with the cause if `text` is invalid."""

    @abstractmethod
    def parse_roll_name(self, text: str) -> str:
        """Return the canonical name of the roll in lower-case `text`. Raise InvalidMoveError if it is no roll."""

    @abstractmethod
    def describe_roll(self, name: str) -> str:
        """Describe a roll in words to read aloud."""

    @abstractmethod
    def create_tracks(self, sides: Sequence[Sequence[int]], status: str) -> Tracks:
        """Lay out the board for drawing, given each side's occupied points."""

    @cached_property
    def throws(self) -> list[Throw]:
        """The distinct throws, in the order of the engine's indices."""
        return list(dict.fromkeys(roll.throw for roll in self.rolls))

    @cached_property
    def kernel_module(self) -> ModuleType:
        self.init_dice_outcomes()
        return super().kernel_module

    def init_dice_outcomes(self) -> None:
        """Give `engine` the distribution of the rolls, which playouts and expectimax need."""
        outcome_count = math.lcm(*(roll.chance.denominator for roll in self.rolls))
        throw_indices = [[self.throws.index(roll.throw)] * int(roll.chance * outcome_count) for roll in self.rolls]
        self.engine.set_dice_outcomes(b"".join(map(bytes, throw_indices)))

    @cached_property
    def roll_names(self) -> tuple[str, ...]:
        return tuple(self._rolls_by_name)

    @cached_property
    def _rolls_by_name(self) -> dict[str, Roll]:
        return {roll.name: roll for roll in self.rolls}

    @cached_property
    def _cumulative_probabilities(self) -> list[float]:
        return [float(total) for total in accumulate(roll.chance for roll in self.rolls)]

    def roll(self, roll: RollLike) -> Roll:
        """Look up a roll.

        Args:
            roll: A roll, its name, its score, or the faces of its dice.

        Returns:
            The matching one of `rolls`.

        Raises:
            InvalidMoveError: The game has no such roll.
        """
        return self._rolls_by_name[self.parse_roll_name(normalize_input(str(roll)).lower())]

    def draw_roll(self, rng: Random) -> str:
        return rng.choices(self.roll_names, cum_weights=self._cumulative_probabilities)[0]

    def normalize_roll(self, roll: RollLike | None) -> str | None:
        return None if roll is None else self.roll(roll).name

    def get_move_roll(self, move: str) -> str:
        return move.partition(":")[0]

    def describe_move(self, move: str) -> str:
        """Describe a move in canonical notation, in words to read aloud after the player's name."""
        roll, _, steps = move.partition(":")
        words = re.sub(
            r"(\d+)([-x])", lambda step: f"moves {step[1]} {'to' if step[2] == '-' else 'and takes on'} ", steps
        )
        words = words.replace(",", ", then ").replace("enter", "enters a piece").replace(PASS, "stays put")
        return f"throws {self.describe_roll(roll)} and {words}"

    def create_position(self, state: bytes) -> RacePosition:
        return RacePosition(self, state)

    def get_start_state(self) -> bytes:
        return STATE.pack(*self.get_start_bitboards(), 0)

    def parse_state(self, text: str) -> bytes:
        try:
            is_short = len(text) <= _MAX_POSITION_LENGTH
            if not (match := is_short and _POSITION.fullmatch(" ".join(normalize_input(text).lower().split()))):
                raise ValueError(f"write the pieces, and then the side to throw, as in '{self.start()}'")
            return STATE.pack(*self.parse_bitboards(match[1].strip('"')), match[2][0] == "r")
        except ValueError as cause:
            raise InvalidPositionError(f"{format_value(text)} is not a position: {cause}.") from None

    def split_moves(self, text: str) -> list[str]:
        return split_race_moves(_MOVE_NUMBER.sub(" ", normalize_input(text)))

    def split_movetext(self, text: str) -> list[str]:
        return split_race_moves(text)

    def _play_and_normalize(self, position: RacePosition, move: str, roll: str | None) -> tuple[str, RacePosition]:
        move = add_roll_prefix(move, roll)
        move_roll = self.get_move_roll(move)
        if roll in (None, move_roll) and move_roll in self._rolls_by_name:  # fast path: canonical notation
            for legal_move, child in position.successors(move_roll):
                if legal_move == move:
                    return legal_move, child
        result = position.play(move)
        move_roll = self.roll(move_roll).name
        if roll not in (None, move_roll):
            raise IllegalMoveError(f"{format_value(move)} does not play the roll, which is {roll}.")
        return next(name for name, child in position.successors(move_roll) if child.state == result.state), result

    def from_array(self, records: NDArray[np.void]) -> list[RacePosition]:
        """Convert records to positions.

        Args:
            records: An array of any shape with the fields of `dtype`.

        Returns:
            The positions, in row-major order.

        Raises:
            InvalidPositionError: A field is missing, or a record is not a position under these rules.
        """
        data = self.as_records(records).tobytes()
        return [RacePosition(self, data[offset : offset + STATE.size]) for offset in range(0, len(data), STATE.size)]

    def as_records(self, array: NDArray[Any]) -> NDArray[np.void]:
        """Convert any array that has the fields of `dtype` to a flat array of validated records."""
        records = super().as_records(array).ravel()
        try:
            self.engine.validate_states(records)
        except ValueError as error:  # its message is the index of the first invalid record
            raise self.make_invalid_record_error(int(str(error))) from None
        return records


@dataclass(frozen=True, slots=True, repr=False)
class RacePosition(TwoPlayerPosition):
    """An immutable position of a race, before the roll. `str()` gives it in the game's notation."""

    game: RaceGame
    state: bytes

    @property
    def turn(self) -> str:
        """The side about to roll."""
        return SIDES[self.state[_TURN_OFFSET]]

    def legal_moves(self, roll: RollLike | None = None) -> list[str]:
        """List the legal moves.

        Args:
            roll: The roll to play, or None for every roll.

        Returns:
            One move for each position that the roll can lead to.

        Raises:
            InvalidMoveError: The game has no such roll.
        """
        return [move for move, _ in self.successors(roll)]

    def successors(self, roll: RollLike | None = None) -> Iterator[tuple[str, RacePosition]]:
        """Yield each of `legal_moves(roll)` with the position that it leads to."""
        for current_roll in self.game.rolls if roll is None else [self.game.roll(roll)]:
            paths = {state: path for path, state in reversed(self._list_paths(current_roll))}
            for state, path in sorted(paths.items(), key=lambda item: (not item[1], _decode_steps(item[1]))):
                yield f"{current_roll}:{_format_path(path)}", RacePosition(self.game, state)

    def list_move_variants(self, roll: RollLike) -> list[tuple[str, RacePosition]]:
        """List every order of steps that plays `roll`, with its result. Several may lead to one position."""
        parsed_roll = self.game.roll(roll)
        return [
            (f"{parsed_roll}:{_format_path(path)}", RacePosition(self.game, state))
            for path, state in self._list_paths(parsed_roll)
        ]

    def list_step_sequences(self, roll: RollLike) -> list[tuple[list[tuple[int, int]], bytes]]:
        """Return `list_move_variants` as steps of (source, target), and states. Source 0 enters a piece."""
        paths = self._list_paths(self.game.roll(roll))
        return [([step[:2] for step in _decode_steps(path)], state) for path, state in paths]

    def play(self, move: str) -> RacePosition:
        """Play a move.

        Args:
            move: The roll, a colon, and the steps in any legal order, or "pass".

        Returns:
            The position after the move.

        Raises:
            InvalidMoveError: `move` is malformed.
            IllegalMoveError: `move` is not legal in this position.
        """
        roll_text, colon, steps_text = " ".join(normalize_input(move).lower().split()).partition(":")
        remainder = _STEP.sub("", steps_text).strip(" ,;")
        steps = [(int(step[1]), int(step[2])) if step[1] else (0, 1) for step in _STEP.finditer(steps_text)]
        if not colon or remainder != ("" if steps else PASS):
            raise InvalidMoveError(
                f"{format_value(move)} is not a move. Write the roll, a colon, and the steps or '{PASS}', "
                f"as in {self.game.example_move}"
            )
        roll = self.game.roll(roll_text)
        for path, state in self._list_paths(roll):
            if [step[:2] for step in _decode_steps(path)] == steps:
                return RacePosition(self.game, state)
        if outcome := self.outcome():
            raise IllegalMoveError(f"{format_value(move)} cannot be played: the game is over. {outcome}.")
        move_list = format_move_list(self.legal_moves(roll))
        raise IllegalMoveError(f"{format_value(move)} is not legal in {self}. The moves for that roll are: {move_list}")

    def outcome(self) -> Outcome | None:
        """Return the outcome of the game, or None if it is not over."""
        winner = self.game.engine.get_winner(self.state)
        return None if winner is None else Outcome(SIDES[winner], self.game.winning_reason)

    def pieces(self) -> dict[str, list[int]]:
        """Return the points that each side occupies."""
        return dict(zip(SIDES, map(list_points, STATE.unpack(self.state)), strict=False))

    def create_tracks(self) -> Tracks:
        """Return the tracks, pieces and caption for drawing."""
        status = self.outcome() or f"{self.turn.capitalize()} to throw"
        return self.game.create_tracks(list(self.pieces().values()), f"{status}.")

    def ascii(self) -> str:
        """Draw the position as text."""
        return self.create_tracks().render_text()

    def svg(self) -> str:
        """Draw the position as an SVG document."""
        return self.create_tracks().render_svg()

    def _list_paths(self, roll: Roll) -> list[tuple[int, bytes]]:
        """List each *path* that plays `roll`, with the resulting state. A path packs up to four 16-bit steps."""
        return self.game.engine.list_moves(self.state, self.game.throws.index(roll.throw))

    def __str__(self) -> str:
        return self.game.engine.format_positions(self.state)[0]


def _decode_steps(path: int) -> list[tuple[int, int, int]]:
    """Decode a path into (source, target, is_capture) for each step. Source 0 enters a piece."""
    return [(step >> 8, step & 127, step >> 7 & 1) for step in struct.unpack(">4H", path.to_bytes(8)) if step]


def _format_path(path: int) -> str:
    steps = [
        f"{source}{'-x'[is_capture]}{target}" if source else "enter"
        for source, target, is_capture in _decode_steps(path)
    ]
    return ",".join(steps) or PASS
