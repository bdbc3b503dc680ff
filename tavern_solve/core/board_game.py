"""Board games and their positions. The game's engine generates the moves."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, ClassVar, Self

from _tavern_ext.position import MoveDispatch, PositionCore
from tavern_solve._util.text import format_value, split_moves
from tavern_solve.core.two_player import Outcome, TwoPlayerGame, TwoPlayerPosition, format_move_list
from tavern_solve.drawing.diagram import Diagram, Piece
from tavern_solve.drawing.svg import draw_svg
from tavern_solve.drawing.text import draw_text
from tavern_solve.errors import IllegalMoveError, InputError

if TYPE_CHECKING:
    from random import Random

    import networkx as nx
    import numpy as np
    from numpy.typing import NDArray

    from _tavern_ext.shared import Engine


class BoardGame(TwoPlayerGame["Position"]):
    """A two-player game on a board, with no dice."""

    sides = ("white", "black")
    has_dice = False
    default_max_plies = 400
    commands: ClassVar[tuple[str, ...]] = (*TwoPlayerGame.commands, "line", "perft", "analyse", "engine")
    position_pattern = re.compile(
        r"\.\.|(?:/[^/]*){3}|/\S*\s[wbfgr]\b|\b[wb]\s(?:\d+\s\d|-\s(?:-|[a-j]\d))", re.IGNORECASE
    )

    def __init__(self, /, **rules: object) -> None:
        super().__init__(**rules)
        self._format_move_cached = cache(self.format_move)
        self._move_codes: dict[str, int] = {}

    @property
    @abstractmethod
    def board(self) -> nx.Graph[str]:
        """The points and lines. Nodes are in the order of their bits, and each has an `xy` attribute."""

    @cached_property
    def engine(self) -> Engine:
        """The move generator for these rules."""
        engine = self.make_engine()
        engine.set_move_formatter(self._format_move_cached)
        return engine

    @cached_property
    def _move_dispatch(self) -> MoveDispatch:
        return MoveDispatch(self.engine, self.parse_move, self._format_move_cached, self._move_codes)

    @abstractmethod
    def make_engine(self) -> Engine:
        """Create the move generator for these rules."""

    @abstractmethod
    def parse_move(self, text: str) -> int:
        """Return the engine's code for a move. Raise InvalidMoveError if `text` is malformed."""

    @abstractmethod
    def format_move(self, code: int) -> str:
        """Return the canonical notation for an engine's move code."""

    @abstractmethod
    def get_side_to_move(self, state: bytes) -> str:
        """Return the one of `sides` that moves in `state`."""

    @abstractmethod
    def get_pieces(self, state: bytes) -> Mapping[str, Piece]:
        """Return the piece on each occupied point."""

    @abstractmethod
    def describe_termination(self, state: bytes, termination: int) -> Outcome:
        """Convert the engine's non-zero termination code for `state` to an outcome."""

    def spelling(self, move: str) -> str:
        """Normalise a move's notation.

        Args:
            move: The move, in any notation that the game accepts.

        Returns:
            The move as `legal_moves` writes it.

        Raises:
            InvalidMoveError: `move` is malformed.
        """
        return self._format_move_cached(self._move_codes.get(move) or self.parse_move(move))

    def create_position(self, state: bytes) -> Position:
        return Position(self, state)

    def split_moves(self, text: str) -> list[str]:
        return split_moves(text)

    def split_movetext(self, text: str) -> list[str]:
        return text.replace(",", " ").split()

    @property
    def roll_names(self) -> tuple[None]:
        return (None,)

    def draw_roll(self, rng: Random) -> None:
        return None

    def normalize_roll(self, roll: object) -> None:
        if roll is not None:
            raise InputError(f"{self.name} has no dice, so roll must be None, got {format_value(roll)}.")

    def get_move_roll(self, move: str) -> None:
        return None

    def _play_and_normalize(self, position: Position, move: str, roll: str | None) -> tuple[str, Position]:
        child = position.play(move)
        return self.spelling(move), child

    def from_array(self, records: NDArray[np.void]) -> list[Position]:
        """Convert records to positions.

        Args:
            records: An array of any shape with the fields of `dtype`.

        Returns:
            The positions, in row-major order.

        Raises:
            InvalidPositionError: A field is missing, or a record is not a position under these rules.
        """
        positions = []
        for record_index, record in enumerate(self.as_records(records).ravel()):
            try:
                positions.append(self.position(self.engine.format_position(record.tobytes())))
            except ValueError:
                raise self.make_invalid_record_error(record_index) from None
        return positions


class Position(PositionCore[BoardGame, Outcome], TwoPlayerPosition):
    """An immutable position of a board game. Moves are strings in the game's notation, and `str()` gives its own.

    `legal_moves`, `play` and `outcome` are compiled, since loops in Python call them for every move.
    """

    __slots__ = ()

    @property
    def turn(self) -> str:
        """The side to move."""
        return self.game.get_side_to_move(self.state)

    def successors(self, roll: object = None) -> Iterator[tuple[str, Self]]:
        """Return each legal move with the position that it leads to. `roll` must be None."""
        return zip(self.legal_moves(roll), self._list_children(), strict=True)

    def pieces(self) -> dict[str, str]:
        """Return the name of the piece on each occupied point."""
        return {point: piece.name for point, piece in self.game.get_pieces(self.state).items()}

    def create_diagram(self) -> Diagram:
        """Return the board, pieces and caption for drawing."""
        status = self.outcome() or f"{self.turn.capitalize()} to move"
        caption = f"{status}. {self.game.describe_reserves(self.state)}".strip()
        return Diagram(self.game.board, self.game.get_pieces(self.state), caption)

    def ascii(self) -> str:
        """Draw the position as text."""
        return draw_text(self.create_diagram())

    def svg(self) -> str:
        """Draw the position as an SVG document."""
        return draw_svg(self.create_diagram())

    def _make_illegal_move_error(self, move: str) -> IllegalMoveError:
        if outcome := self.outcome():
            return IllegalMoveError(f"{move} cannot be played: the game is over. {outcome}.")
        legal_moves = sorted(self.legal_moves())
        if completions := [legal_move for legal_move in legal_moves if legal_move.startswith(move)]:
            return IllegalMoveError(f"{move} is not a whole move in {self}. Write one of: {' '.join(completions)}")
        return IllegalMoveError(f"{move} is not legal in {self}. The moves are: {format_move_list(legal_moves)}")

    def __reduce__(self) -> tuple[object, ...]:
        return Position, (self.game, self.state)

    def __str__(self) -> str:
        return self.game.engine.format_position(self.state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self.state == other.state and self.game == other.game

    def __hash__(self) -> int:
        return hash(self.state)
