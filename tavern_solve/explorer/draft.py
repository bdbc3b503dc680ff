"""The component behind the Set up page: a position under construction, which may still break the rules."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import ClassVar, NamedTuple, Self

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.loading import load_game
from tavern_solve.core.race_game import PIECES, RaceGame
from tavern_solve.core.registry import Component, get_component
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.drawing.diagram import Diagram, Piece
from tavern_solve.drawing.scene import Scene
from tavern_solve.drawing.svg import create_diagram_scene
from tavern_solve.explorer.urls import get_choice_param
from tavern_solve.reports.boards import create_scene


class SelectField(NamedTuple):
    """A drop-down list of the form, which is hidden if it has no `choices`. Error messages use `description`."""

    name: str
    element_id: str
    label: str
    description: str
    value: str
    choices: Sequence[str]


@dataclass
class Draft[GameType: TwoPlayerGame](Component, ABC):
    """Pieces by the diagram's point names, and the side to move. A subclass adds the rest of its game's state."""

    module_name = "draft"
    has_palette: ClassVar[bool] = True  # False if the point determines which piece is added

    game: GameType
    pieces: dict[str, Piece]
    turn: str

    @classmethod
    def from_position(cls, position: TwoPlayerPosition) -> Self:
        """Create the draft whose notation gives `position`."""
        scene = create_scene(position)
        pieces_by_coordinate = {placed.centre: placed.piece for placed in scene.pieces}
        draft = cls(position.game, {}, position.turn)  # type: ignore[arg-type]
        for point in draft.list_points():
            if piece := pieces_by_coordinate.get(scene.points[point]):
                draft.pieces[point] = piece
        return draft

    @abstractmethod
    def get_piece_types(self) -> dict[str, Piece]:
        """Return the pieces that can be added, by letter."""

    @abstractmethod
    def create_scene(self) -> Scene:
        """Lay out the draft's diagram."""

    @abstractmethod
    def format_position(self) -> str:
        """Format the draft in the game's notation. The result need not be a valid position."""

    def list_points(self) -> list[str]:
        """Return the points on which a piece can be put."""
        return list(create_scene(self.game.start()).points)

    def list_fields(self) -> list[SelectField]:
        """Return the form's drop-down lists."""
        return [SelectField("turn", "next-turn", "Next to move", "The side to move", self.turn, self.game.sides)]

    def read_fields(self) -> None:
        """Apply the request's values for `list_fields`. Raise InputError if one is invalid."""
        self.turn = get_choice_param("turn", self.game.sides) or self.turn

    def reset_invalid_fields(self, keep: Collection[str] = ()) -> None:
        """Reset the fields that a change of the pieces or the turn has made invalid, except those named in `keep`."""

    def toggle_piece(self, point: str, piece: Piece) -> None:
        """Put `piece` on `point`, or remove it if it is already there."""
        if self.pieces.pop(point, None) != piece:
            self.pieces[point] = piece

    def clear(self) -> None:
        """Remove all pieces."""
        self.pieces = {}

    def get_params(self) -> dict[str, str]:
        """Return the query parameters that encode the draft."""
        pieces = " ".join(f"{piece.letter}:{point}" for point, piece in sorted(self.pieces.items()))
        return {"pieces": pieces or "none"} | {field.name: field.value for field in self.list_fields()}

    def format_points(self, points: Sequence[str]) -> str:
        """Return the letter of the piece on each of `points`, or a dot for an empty point."""
        return "".join(self.pieces[point].letter if point in self.pieces else "." for point in points)


class BoardDraft[GameType: BoardGame](Draft[GameType]):
    """The base class for a board game whose notation is its ranks from the top, then the side to move."""

    def get_piece_types(self) -> dict[str, Piece]:
        return _find_piece_types(self.game.name)

    def create_scene(self) -> Scene:
        return create_diagram_scene(Diagram(self.game.board, self.pieces))

    def format_position(self) -> str:
        coordinates = Diagram(self.game.board, {}).coordinates
        points = sorted(coordinates, key=lambda point: (-coordinates[point][1], coordinates[point][0]))
        ranks = [self.format_points(list(rank)) for _, rank in groupby(points, lambda point: coordinates[point][1])]
        return f"{'/'.join(ranks)} {self.turn}"


class RaceDraft[GameType: RaceGame](Draft[GameType]):
    """The base class for a race, whose point names end in the point's number."""

    def get_piece_types(self) -> dict[str, Piece]:
        return {piece.letter: piece for piece in PIECES}

    def create_scene(self) -> Scene:
        return self.game.create_tracks(self.list_occupied_points(), "").create_scene()

    def list_occupied_points(self) -> list[list[int]]:
        """Return the numbers of the points that each side occupies."""
        return [
            sorted(int(point.rpartition("-")[2]) for point, piece in self.pieces.items() if piece == side_piece)
            for side_piece in PIECES
        ]


def create_draft(position: TwoPlayerPosition) -> Draft[TwoPlayerGame]:
    """Create a draft of `position`, of its game's class."""
    return get_component(position.game, Draft).from_position(position)


@cache
def _find_piece_types(game_name: str) -> dict[str, Piece]:
    """Return the pieces that are on the board after each side's first move, under the default rules."""
    game = load_game(game_name)
    assert isinstance(game, BoardGame)
    position = game.start()
    for _ in game.sides:
        position = position.play(position.legal_moves()[0])
    pieces = sorted(game.get_pieces(position.state).values(), key=lambda piece: (piece.is_dark, piece.name))
    return {piece.letter: piece for piece in pieces}
