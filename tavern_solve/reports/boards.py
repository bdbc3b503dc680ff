"""Positions and moves as SVG diagrams for a page."""

import re
from dataclasses import dataclass
from itertools import pairwise

from markupsafe import Markup

from tavern_solve.core.board_game import Position
from tavern_solve.core.race_game import RacePosition
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.drawing.scene import Arrow, Mark, Scene, SvgDefinitions
from tavern_solve.drawing.svg import create_diagram_scene
from tavern_solve.reports.presentation import get_presentation

_BOARD_POINT = re.compile(r"[a-z]\d+")
_RACE_STEP = re.compile(r"(\d+)([-x])(\d+)")


@dataclass(frozen=True)
class Route:
    """A move in terms of the diagram's points. A placement has no `steps`, and a pass has no points at all."""

    steps: tuple[tuple[str, str], ...]
    placed: str | None
    captured: tuple[str, ...]


def list_named_points(move: str) -> list[str]:
    """Return the points that the notation of a board game's move names, in order."""
    return _BOARD_POINT.findall(move)


def get_move_route(position: TwoPlayerPosition, move: str) -> Route:
    """Return the route of `move`, which must be in canonical notation."""
    if isinstance(position, RacePosition):
        return _get_race_route(position, move)
    assert isinstance(position, Position)
    before = position.game.get_pieces(position.state)
    after = position.game.get_pieces(position.play(move).state)
    visited = list_named_points(move)
    if visited and visited[-1] not in after:  # the last point names a removed piece, not the destination
        visited.pop()
    captured = tuple(point for point in before if point not in visited[:1] and after.get(point) != before[point])
    return Route(tuple(pairwise(visited)), visited[0] if len(visited) == 1 else None, captured)


def _get_race_route(position: RacePosition, move: str) -> Route:
    get_name = position.create_tracks().get_point_name
    track = position.game.sides.index(position.turn)
    matches = _RACE_STEP.findall(move.partition(":")[2].replace("enter", "0-1"))
    steps = tuple((get_name(track, origin), get_name(track, target)) for origin, _, target in matches)
    return Route(steps, None, tuple(target for _, separator, target in matches if separator == "x"))


def create_move_overlay(position: TwoPlayerPosition, move: str) -> tuple[list[Mark], list[Arrow]]:
    """Return a ring for a placement, a cross for each capture, and an arrow for each step of `move`."""
    route = get_move_route(position, move)
    marks = [Mark(route.placed)] if route.placed else []
    marks += [Mark(point, "cross") for point in route.captured]
    return marks, [Arrow(origin, target) for origin, target in route.steps]


def create_scene(position: TwoPlayerPosition, flipped: bool = False) -> Scene:
    """Lay out the diagram of `position`. A race ignores `flipped`."""
    if isinstance(position, RacePosition):
        return position.create_tracks().create_scene()
    assert isinstance(position, Position)
    return create_diagram_scene(position.create_diagram(), flipped)


def render_board(
    position: TwoPlayerPosition,
    *,
    move: str | None = None,
    caption: bool = True,
    for_print: bool = False,
    definitions: SvgDefinitions | None = None,
) -> Markup:
    """Render `position`, with an overlay of the `move` about to be played. `Scene.render_svg` takes the rest."""
    overlay = () if move is None else create_move_overlay(position, move)
    return Markup(
        create_scene(position).render_svg(*overlay, caption=caption, for_print=for_print, definitions=definitions)
    )


def render_move_comparison(
    position: TwoPlayerPosition,
    played_move: str | None,
    better_move: str | None,
    definitions: SvgDefinitions,
    is_proven: bool = True,
) -> Markup:
    """Render one diagram for each move. On a single diagram, the two overlays would be ambiguous."""
    figures = [
        Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(
            render_board(position, move=move, caption=False, definitions=definitions), caption
        )
        for move, caption in ((played_move, "played"), (better_move, "better" if is_proven else "the search's choice"))
        if move
    ]
    modifier = " wide" if get_presentation(position.game).has_wide_board else ""
    return Markup('<div class="comparison{}">{}</div>').format(modifier, Markup().join(figures))
