"""The interface that board games and races share. A board game is a race with one certain roll, None."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

from tavern_solve._util.lazy import np
from tavern_solve._util.text import format_value
from tavern_solve._util.validation import check_range
from tavern_solve.core.game import Game
from tavern_solve.core.loading import load_game
from tavern_solve.errors import InputError, InvalidMoveError, InvalidPositionError

if TYPE_CHECKING:
    from random import Random
    from types import ModuleType

    from numpy.typing import NDArray

MAX_GAME_PLIES = 100_000
_MAX_LISTED_MOVES = 12  # in an error message


@dataclass(frozen=True)
class Outcome:
    """The result of a finished game.

    Attributes:
        winner: The winning side, or None for a draw.
        reason: The rule that ended the game.
    """

    winner: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.winner.capitalize()} won: {self.reason}" if self.winner else f"Drawn: {self.reason}"


class TwoPlayerPosition:
    """An immutable, hashable position. Moves are strings in the game's notation, and `str()` gives its own.

    This is not an ABC, because ABCMeta makes `isinstance` several times slower.
    """

    __slots__ = ()

    if TYPE_CHECKING:  # subclasses store these in slots

        @property
        def game(self) -> TwoPlayerGame: ...

        @property
        def state(self) -> bytes: ...

    @property
    @abstractmethod
    def turn(self) -> str:
        """The side to move."""

    @abstractmethod
    def legal_moves(self, roll: str | None = None) -> list[str]:
        """Return the legal moves for `roll`, or for every roll if it is None."""

    @abstractmethod
    def successors(self, roll: str | None = None) -> Iterator[tuple[str, Self]]:
        """Return each of `legal_moves(roll)` with the position that it leads to."""

    @abstractmethod
    def play(self, move: str) -> Self:
        """Return the position after `move`. Raise InvalidMoveError or IllegalMoveError if it cannot be played."""

    @abstractmethod
    def outcome(self) -> Outcome | None:
        """Return the outcome of the game, or None if it is not over."""

    @abstractmethod
    def pieces(self) -> Mapping[str, object]:
        """Return the pieces by point in a board game, and the occupied points by side in a race."""

    @abstractmethod
    def ascii(self) -> str:
        """Draw the position as text."""

    @abstractmethod
    def svg(self) -> str:
        """Draw the position as an SVG document."""

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"{self.game!r}.position({str(self)!r})"


class TwoPlayerGame[PositionT: TwoPlayerPosition = TwoPlayerPosition](Game):
    """A game in which two sides choose moves.

    A *state* is a position packed into bytes by the game's engine. It is also one NumPy record of a batch.
    """

    commands = tuple("rules show moves solve probe tables match grade dataset puzzles handout play".split())  # noqa: SIM905

    sides: ClassVar[tuple[str, str]]  # indexed by a record's `turn` field
    has_dice: ClassVar[bool]
    default_max_plies: ClassVar[int]  # the length at which a game between players is adjudicated a draw
    record_fields: ClassVar[list[tuple[str, str]]]
    position_pattern: ClassVar[re.Pattern[str]]  # distinguishes a line that is meant as a position from a title
    fen_suffix: ClassVar[str] = ""  # follows a position in the `position fen` command to an external engine

    @property
    @abstractmethod
    def engine(self) -> object:
        """The move generator for these rules."""

    @cached_property
    def kernel_module(self) -> ModuleType:
        """The compiled module that defines `engine`, and the game's playout and search classes."""
        module_name = type(self.engine).__module__
        if not module_name.startswith("_tavern_ext."):
            raise InputError(f"{self.name} does not support this operation: it has no compiled kernel.")
        return import_module(module_name)

    @abstractmethod
    def create_position(self, state: bytes) -> PositionT:
        """Wrap a packed state, without validating it."""

    @abstractmethod
    def get_start_state(self) -> bytes:
        """Return the packed start position."""

    @abstractmethod
    def parse_state(self, text: str) -> bytes:
        """Parse a position into its packed state. Raise InvalidPositionError if `text` is invalid."""

    @abstractmethod
    def split_moves(self, text: str) -> list[str]:
        """Split a line of moves as a user types it, and drop any move numbers."""

    @abstractmethod
    def split_movetext(self, text: str) -> list[str]:
        """Split PGN movetext, from which the move numbers have been removed, into moves."""

    @abstractmethod
    def from_array(self, records: NDArray[np.void]) -> Sequence[PositionT]:
        """Convert records to positions. Raise InvalidPositionError if one is invalid."""

    @property
    @abstractmethod
    def roll_names(self) -> Sequence[str | None]:
        """The name of every roll. A board game has only None."""

    @abstractmethod
    def draw_roll(self, rng: Random) -> str | None:
        """Return the name of a random roll. A board game returns None and does not advance `rng`."""

    @abstractmethod
    def normalize_roll(self, roll: str | None) -> str | None:
        """Return the canonical name of `roll`, or None for None. Raise InputError if the game has no such roll."""

    @abstractmethod
    def get_move_roll(self, move: str) -> str | None:
        """Return the roll that a move in canonical notation plays."""

    @abstractmethod
    def _play_and_normalize(self, position: Any, move: str, roll: str | None) -> tuple[str, Any]:
        """Implement `make_move` for a string."""

    def start(self) -> PositionT:
        """Return the start position."""
        return self.create_position(self.get_start_state())

    def position(self, text: str | None = None, moves: str | Iterable[str] = ()) -> PositionT:
        """Parse a position, and play moves from it.

        Args:
            text: The position in the game's notation, or None for the start position.
            moves: The moves to play, as one line of text or one string each.

        Returns:
            The position after the last move.

        Raises:
            InvalidPositionError: `text` is not a position under these rules.
            InvalidMoveError: A move is malformed.
            IllegalMoveError: A move is not legal in its position.
        """
        position = self.start() if text is None else self.create_position(self.parse_state(text))
        for move in self.split_moves(moves) if isinstance(moves, str) else moves:
            position = position.play(move)
        return position

    def make_move[T: TwoPlayerPosition](self, position: T, move: object, roll: str | None = None) -> tuple[str, T]:
        """Validate and play a move that a player or a file supplied.

        Args:
            position: The position to move in.
            move: The move, in any notation that `position.play` accepts.
            roll: The roll that the move must play, if known. `move` may then omit it.

        Returns:
            The move in canonical notation, and the position after it.

        Raises:
            InvalidMoveError: `move` is not a string, or is malformed.
            IllegalMoveError: `move` is not legal, or does not play `roll`.
        """
        if not isinstance(move, str):
            raise InvalidMoveError(f"{format_value(move)} is not a move, which is a string.")
        return self._play_and_normalize(position, move, roll)

    def get_moves_by_state(self, position: TwoPlayerPosition, roll: str | None) -> dict[bytes, str]:
        """Map each state that a turn can lead to onto a move that leads there.

        Raises:
            InputError: `position` belongs to another game or is terminal, or a race's `roll` is None.
        """
        self.get_packed_state(position)
        if outcome := position.outcome():
            raise InputError(f"There is no move to choose in {position}. {outcome}.")
        if self.has_dice and roll is None:
            raise InputError("A turn in a race needs its roll.")
        return {child.state: move for move, child in position.successors(roll if self.has_dice else None)}

    def resolve_max_plies(self, max_plies: int | None) -> int:
        """Validate `max_plies`, and return `default_max_plies` if it is None."""
        if max_plies is None:
            return self.default_max_plies
        check_range("max_plies", max_plies, 1, MAX_GAME_PLIES)
        return max_plies

    def describe_reserves(self, state: bytes) -> str:
        """Return a sentence on what a diagram of the board omits, such as pieces in hand, or an empty string."""
        return ""

    def get_move_converter(self, tags: Mapping[str, str]) -> Callable[[str], str] | None:
        """Return a function that converts the moves of a PGN record to this game's notation, or None if none is needed.

        `tags` are the record's, with lower-case names. With a converter, a bare integer is a move, not a move number.
        """
        return None

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        """The NumPy record type that holds one position of a batch."""
        return np.dtype(self.record_fields, align=True)

    def to_array(self, positions: Iterable[TwoPlayerPosition]) -> NDArray[np.void]:
        """Pack positions into records.

        Args:
            positions: Positions of this game under these rules.

        Returns:
            A one-dimensional array of `dtype`.

        Raises:
            InvalidPositionError: A position belongs to another game or to other rules.
        """
        return np.frombuffer(bytearray().join(map(self.get_packed_state, positions)), self.dtype)

    def as_records(self, array: NDArray[Any]) -> NDArray[np.void]:
        """Convert any array that has this game's fields to contiguous records of exactly `dtype`."""
        if array.dtype == self.dtype:
            return np.ascontiguousarray(array)
        field_names = [name for name, _ in self.record_fields]
        if not set(field_names) <= set(array.dtype.names or ()):
            raise InvalidPositionError(f"A batch needs the fields {', '.join(field_names)}. See `game.to_array`.")
        records = np.zeros(array.shape, self.dtype)
        for name in field_names:
            records[name] = array[name]
            if not np.array_equal(records[name], array[name]):
                raise InvalidPositionError(f"The batch's field {name} holds a number out of range.")
        return records

    def make_invalid_record_error(self, record_index: int) -> InvalidPositionError:
        """Create the error for a record of a batch that is not a valid position."""
        return InvalidPositionError(f"Record {record_index} of the batch is not a position of {self.cli_arguments}.")

    def get_packed_state(self, position: TwoPlayerPosition) -> bytes:
        """Return the state of `position`, and check that it belongs to this game under these rules."""
        if position.game is not self and position.game != self:
            raise InvalidPositionError(
                f"That is a position of {position.game.cli_arguments}, not of {self.cli_arguments}. "
                "Read it again with `game.position(str(position))`."
            )
        return position.state


def require_two_player_game(game: Game | str, command: str) -> TwoPlayerGame:
    """Return `game`, loaded if it is a name. Raise InputError, naming `command`, if it is not a two-player game."""
    loaded_game = load_game(game) if isinstance(game, str) else game
    if not isinstance(loaded_game, TwoPlayerGame):
        raise loaded_game.make_unsupported_error(command)
    return loaded_game


def select_records(records: NDArray[np.void], selector: NDArray[Any]) -> NDArray[np.void]:
    """Return `records[selector]` with its padding bytes, which plain indexing leaves uninitialised.

    States are compared and stored byte for byte, so the padding matters.
    """
    selected: NDArray[np.void] = records.view(f"V{records.itemsize}")[selector].view(records.dtype)
    return selected


def add_roll_prefix(move: str, roll: str | None) -> str:
    """Prefix `move` with `roll`, unless there is no roll or the move already has one."""
    return move if roll is None or ":" in move else f"{roll}:{move}"


def format_move_list(moves: Sequence[str]) -> str:
    """Join moves for an error message, and truncate a long list."""
    return " ".join(moves[:_MAX_LISTED_MOVES]) + (" ..." if len(moves) > _MAX_LISTED_MOVES else "")
