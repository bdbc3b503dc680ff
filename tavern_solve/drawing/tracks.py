"""Race boards: tracks of numbered points, as plain ASCII or self-contained SVG."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from tavern_solve.drawing.diagram import Coordinate, Piece
from tavern_solve.drawing.figures import CREAM, INK, render_disc
from tavern_solve.drawing.scene import PlacedPiece, Scene, render_label, translate

TRACK_MARGIN = 44

_COLUMN_WIDTH = 3
_RED = "#a3241b"
_GOLD = "#e8bf5a"


@dataclass(frozen=True)
class TrackPoint:
    """A point of a track. Coordinates are (column, row) in the text drawing, from the top left."""

    coordinate: Coordinate
    label: str
    label_coordinate: Coordinate
    piece: Piece | None = None
    is_goal: bool = False


@dataclass(frozen=True)
class Tracks(ABC):
    """A race board. Each track lists its points in order, and the game's subclass lays them out as SVG."""

    is_closed: ClassVar[bool]  # True for one loop that both sides share, False for a separate track for each side

    tracks: Sequence[Sequence[TrackPoint]]
    caption: str

    @abstractmethod
    def get_point_name(self, track_index: int, label: object) -> str:
        """Return the key of a point in the scene's `points`. Label 0 is where pieces wait to enter."""

    @abstractmethod
    def create_scene(self) -> Scene:
        """Lay out the board and pieces for SVG."""

    @property
    def points(self) -> list[TrackPoint]:
        """The points of all tracks."""
        return [point for track in self.tracks for point in track]

    @property
    def size(self) -> Coordinate:
        """The number of columns and of rows, including the labels."""
        coordinates = [coordinate for point in self.points for coordinate in (point.coordinate, point.label_coordinate)]
        columns, rows = zip(*coordinates, strict=True)
        return max(columns) + 1, max(rows) + 1

    def render_text(self) -> str:
        """Draw the board as ASCII."""
        column_count, row_count = self.size
        cells = {point.label_coordinate: point.label for point in self.points} | {
            point.coordinate: point.piece.letter if point.piece else "_" if point.is_goal else "."
            for point in self.points
        }
        lines = (
            "".join(cells.get((column, row), "").rjust(_COLUMN_WIDTH) for column in range(column_count)).rstrip()
            for row in range(row_count)
        )
        return "\n".join([*lines, "", self.caption])

    def render_svg(self) -> str:
        """Draw the board as an SVG document."""
        return self.create_scene().render_svg()


def format_polyline(centres: Sequence[Coordinate]) -> str:
    """Return SVG path data through `centres`."""
    return "M" + "L".join(f"{x} {y}" for x, y in centres) + "h0"


def render_band(path: str, colour: str, width: int) -> str:
    """Draw the path data `path` as an outlined stroke."""
    return (
        f'<g fill="none" stroke-linejoin="round" stroke-linecap="round"><path d="{path}" stroke="{INK}" '
        f'stroke-width="{width + 4}"/><path d="{path}" stroke="{colour}" stroke-width="{width}"/></g>'
    )


def render_points(points: Sequence[TrackPoint], centres: Sequence[Coordinate]) -> str:
    """Draw each point as a numbered circle."""
    parts = []
    for point, centre in zip(points, centres, strict=True):
        fill, stroke_width = (_GOLD, 2.5) if point.is_goal else (CREAM, 0)
        circle = f'<circle r="15" fill="{fill}" stroke="{INK}" stroke-width="{stroke_width}"/>'
        parts.append(translate(centre, circle + render_label(point.label, 0, 5, attributes=' font-size="15"')))
    return "".join(parts)


def render_counter(piece: Piece) -> str:
    """Draw a race's piece, centred on the origin."""
    return render_disc(_RED if piece.is_dark else "#fff")


def place_pieces(points: Sequence[TrackPoint], centres: Sequence[Coordinate]) -> list[PlacedPiece]:
    """Return the piece on each occupied point, labelled with the point's number."""
    return [
        PlacedPiece(
            point.piece, render_counter(point.piece), centre, f"{point.piece.name} on {point.label}", point.label
        )
        for point, centre in zip(points, centres, strict=True)
        if point.piece
    ]
