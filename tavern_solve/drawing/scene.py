"""A board laid out in pixels, and the overlays that any board can have: marks and arrows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from tavern_solve.drawing.diagram import Coordinate, Piece
from tavern_solve.drawing.figures import EBONY, INK, IVORY

GRID_STEP = 56  # pixels between neighbouring points

_CAPTION_HEIGHT = 26
_BACKGROUND_COLOUR = "#ecd9b0"
_BLUE = "#1c4f9c"
_RED = "#b3261e"
_MARK_SHAPES = {
    "ring": f'<circle r="25" fill="none" stroke="{_BLUE}" stroke-width="4"/>',
    "cross": '<g stroke-linecap="round"><path d="M-13-13L13 13M13-13L-13 13" stroke="#fff" stroke-width="9"/>'
    f'<path d="M-13-13L13 13M13-13L-13 13" stroke="{_RED}" stroke-width="5"/></g>',
}


@dataclass(frozen=True)
class Mark:
    """A symbol drawn over a point."""

    point: str
    kind: Literal["ring", "cross"] = "ring"


@dataclass(frozen=True)
class Arrow:
    """An arrow between two points."""

    origin: str
    target: str


class SvgDefinitions:
    """One copy of each board and piece shape, shared by the drawings of a page. The page must include `svg()`."""

    def __init__(self) -> None:
        self._ids_by_shape: dict[str, str] = {}

    def add_shape(self, shape: str) -> str:
        """Register `shape`, and return an element that refers to it."""
        shape_id = self._ids_by_shape.setdefault(shape, f"shape{len(self._ids_by_shape)}")
        return f'<use href="#{shape_id}"/>'

    def svg(self) -> str:
        """Return the invisible element that defines the shapes."""
        shapes = "".join(f'<g id="{shape_id}">{shape}</g>' for shape, shape_id in self._ids_by_shape.items())
        return f'<svg width="0" height="0" aria-hidden="true" class="svg-defs"><defs>{shapes}</defs></svg>'


@dataclass(frozen=True)
class PlacedPiece:
    """A piece in a scene. `shape` is SVG centred on the origin, and `label` is written on it."""

    piece: Piece
    shape: str
    centre: Coordinate
    title: str
    label: str = ""


@dataclass(frozen=True)
class Scene:
    """A board in pixels: the SVG of the empty board, the centre of each point by name, and the pieces."""

    size: Coordinate
    background: str
    points: Mapping[str, Coordinate]
    pieces: Sequence[PlacedPiece]
    caption: str
    arrow_bend: float = 0  # pixels; straight arrows along a track would overlap
    is_numbered: bool = False  # the points show numbers, which arrows must not hide

    def render_svg(
        self,
        marks: Sequence[Mark] = (),
        arrows: Sequence[Arrow] = (),
        *,
        caption: bool = True,
        for_print: bool = False,
        definitions: SvgDefinitions | None = None,
    ) -> str:
        """Draw the scene as an SVG document. With `for_print`, the background is white and has no border."""
        width = self.size[0]
        height = self.size[1] + (_CAPTION_HEIGHT if caption and self.caption else 0)
        deduplicate = definitions.add_shape if definitions else str
        description = "; ".join(placed_piece.title for placed_piece in self.pieces)
        border = "" if for_print else f' stroke="{INK}" stroke-width="2"'
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
            'class="board" role="img" font-family="Helvetica, Arial, sans-serif" '
            f'font-size="17" text-anchor="middle"><title>{escape(self.caption)}</title>',
            f"<desc>{escape(description)}</desc>",
            f'<rect x="1" y="1" width="{width - 2}" height="{height - 2}" rx="14" '
            f'fill="{"#fff" if for_print else _BACKGROUND_COLOUR}"{border}/>',
            deduplicate(self.background),
        ]
        for placed_piece in self.pieces:
            title = "" if definitions else f"<title>{escape(placed_piece.title)}</title>"
            label = render_label(
                placed_piece.label, 0, 6, IVORY if placed_piece.piece.is_dark else EBONY, ' font-weight="bold"'
            )
            parts.append(translate(placed_piece.centre, title + deduplicate(placed_piece.shape) + label))
        parts += map(self._render_arrow, arrows)
        parts += [translate(self.points[mark.point], _MARK_SHAPES[mark.kind]) for mark in marks]
        if caption:
            font_size = min(17, round(2 * (width - 24) / max(len(self.caption), 1)))
            parts.append(render_label(self.caption, width // 2, height - 14, attributes=f' font-size="{font_size}"'))
        return "\n".join(filter(None, [*parts, "</svg>"]))

    def _render_arrow(self, arrow: Arrow) -> str:
        start, end = (complex(*self.points[point]) for point in (arrow.origin, arrow.target))
        if start == end:
            return ""
        normal = (end - start) / abs(end - start) * 1j
        control = (start + end) / 2 + normal * min(self.arrow_bend, abs(end - start) * 0.6)
        start_direction, end_direction = (
            (far - near) / abs(far - near) for near, far in ((start, control), (control, end))
        )
        tip = end - end_direction * (18 if self.is_numbered else 10)
        head_base = tip - end_direction * 15
        tail = start + start_direction * (18 if self.is_numbered else 12)
        half_base = end_direction * 9j
        shaft = f"M{_format_point(tail)}Q{_format_point(control)} {_format_point(head_base)}"
        head = f"M{_format_point(tip)}L{_format_point(head_base + half_base)}L{_format_point(head_base - half_base)}z"
        return (
            f'<g fill="none" stroke-linejoin="round"><path d="{shaft}" stroke="#fff" stroke-width="9"/>'
            f'<path d="{head}" fill="{_BLUE}" stroke="#fff" stroke-width="1.5"/>'
            f'<path d="{shaft}" stroke="{_BLUE}" stroke-width="6"/></g>'
        )


def translate(offset: Coordinate, shape: str) -> str:
    """Move an SVG fragment by `offset`."""
    return f'<g transform="translate({offset[0]} {offset[1]})">{shape}</g>'


def render_label(text: str, x: int, y: int, fill: str = INK, attributes: str = "") -> str:
    """Return an escaped `<text>` element, or an empty string if `text` is empty."""
    return f'<text x="{x}" y="{y}" fill="{fill}"{attributes}>{escape(text)}</text>' if text else ""


def _format_point(point: complex) -> str:
    return f"{point.real:.1f} {point.imag:.1f}"
