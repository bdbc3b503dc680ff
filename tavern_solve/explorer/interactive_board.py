"""A clickable board: the diagram, a button over each point, and the click sequence of each move."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from markupsafe import Markup

from tavern_solve.core.race_game import RacePosition
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.drawing.scene import GRID_STEP, Arrow, Mark, Scene
from tavern_solve.errors import InputError
from tavern_solve.reports.boards import create_move_overlay, create_scene, get_move_route, list_named_points
from tavern_solve.reports.presentation import get_presentation

MAX_MOVES = 2000


class PointButton(NamedTuple):
    """The button over a point. `left` and `top` are percentages of the diagram's width and height."""

    point: str
    left: float
    top: float
    label: str
    is_occupied: bool


class ClickPath(NamedTuple):
    """The points to click for a move. `label` distinguishes it from other moves that start with the same clicks."""

    move: str
    clicks: list[str]
    label: str


@dataclass(frozen=True)
class BoardView:
    """What the template needs to draw a clickable board."""

    svg: Markup
    buttons: list[PointButton]
    pitch: float  # the distance between points, as a percentage of the width
    aspect_ratio: float
    is_numbered: bool  # the points show numbers, which badges must not cover

    @classmethod
    def from_scene(cls, scene: Scene, marks: Iterable[Mark] = (), arrows: Iterable[Arrow] = ()) -> Self:
        """Render `scene` with an overlay. The buttons are in reading order."""
        width, height = scene.size
        piece_titles = {piece.centre: piece.title for piece in scene.pieces}
        buttons = [
            PointButton(
                point, 100 * x / width, 100 * y / height, piece_titles.get((x, y), point), (x, y) in piece_titles
            )
            for point, (x, y) in sorted(scene.points.items(), key=lambda item: item[1][::-1])
        ]
        svg = Markup(scene.render_svg(list(marks), list(arrows), caption=False))
        return cls(svg, buttons, 100 * GRID_STEP / width, width / height, scene.is_numbered)

    @classmethod
    def from_position(
        cls, position: TwoPlayerPosition, last_move: tuple[TwoPlayerPosition, str] | None, flipped: bool
    ) -> Self:
        """Render `position`. `last_move` is the previous position and the move that was played in it."""
        return cls.from_scene(create_scene(position, flipped), *(create_move_overlay(*last_move) if last_move else ()))


def list_sorted_moves(position: TwoPlayerPosition, roll: str | None) -> list[str]:
    """Return the legal moves in alphabetical order. Raise InputError if there are more than MAX_MOVES."""
    moves = sorted(position.legal_moves(roll))
    if len(moves) > MAX_MOVES:
        raise InputError(f"This position has {len(moves):,} moves, and the explorer shows at most {MAX_MOVES:,}.")
    return moves


def list_click_paths(position: TwoPlayerPosition, roll: str | None, moves: Iterable[str]) -> list[ClickPath]:
    """Return the click paths of `moves`, in their order. A race's move has one for each legal order of its steps."""
    if isinstance(position, RacePosition):
        assert roll is not None
        move_clicks = _list_race_clicks(position, roll, moves)
    else:
        move_clicks = [(move, list_named_points(move)) for move in moves]
    presentation = get_presentation(position.game)
    return [
        ClickPath(move, clicks, (presentation.get_move_label(move) or "Stop here") if clicks else "Pass")
        for move, clicks in move_clicks
    ]


def _list_race_clicks(position: RacePosition, roll: str, moves: Iterable[str]) -> list[tuple[str, list[str]]]:
    notations_by_child: dict[RacePosition, dict[str, None]] = {}  # each value is an ordered set
    for notation, child in position.list_move_variants(roll):
        notations_by_child.setdefault(child, {})[notation] = None
    children = dict(position.successors(roll))
    return [
        (move, [point for step in get_move_route(position, notation).steps for point in step])
        for move in moves
        for notation in notations_by_child[children[move]]
    ]
