"""The layout of the Ad Elta Stelpur board: a ring around a square."""

from collections.abc import Sequence

from tavern_solve.core.race_game import PIECES
from tavern_solve.drawing.figures import TAN
from tavern_solve.drawing.scene import GRID_STEP, Scene, translate
from tavern_solve.drawing.tracks import (
    TRACK_MARGIN,
    TrackPoint,
    Tracks,
    format_polyline,
    place_pieces,
    render_band,
    render_points,
)

_DIRECTION_ARROW = (
    f'<path d="M-48 28A56 56 0 1 1 28 48" fill="none" stroke="{TAN}" stroke-width="7"/>'
    f'<path d="M20 34L8 60L37 63z" fill="{TAN}"/>'
)


class RingTracks(Tracks):
    """One closed track that both sides share."""

    is_closed = True

    def get_point_name(self, track_index: int, label: object) -> str:
        return str(label)

    def create_scene(self) -> Scene:
        # The outer columns and rows of the text drawing hold only labels.
        width, height = (2 * TRACK_MARGIN + (count - 3) * GRID_STEP for count in self.size)
        centres = [
            (TRACK_MARGIN + (column - 1) * GRID_STEP, TRACK_MARGIN + (row - 1) * GRID_STEP)
            for column, row in (point.coordinate for point in self.points)
        ]
        background = (
            render_band(f"{format_polyline(centres)}z", TAN, 52)
            + translate((width // 2, height // 2), _DIRECTION_ARROW)
            + render_points(self.points, centres)
        )
        centres_by_name = {point.label: centre for point, centre in zip(self.points, centres, strict=True)}
        pieces = place_pieces(self.points, centres)
        return Scene(
            (width, height), background, centres_by_name, pieces, self.caption, arrow_bend=46, is_numbered=True
        )


def create_ring_tracks(point_count: int, sides: Sequence[Sequence[int]], caption: str) -> RingTracks:
    """Lay the points out clockwise around a square from its top left corner, with their labels outside."""
    edge_length = point_count // 4
    points = []
    for point in range(1, point_count + 1):
        edge, x = divmod(point - 1, edge_length)
        y = 0
        normal_x, normal_y = 0, -1
        for _ in range(edge):  # rotate by a quarter turn
            x, y = edge_length - y, x
            normal_x, normal_y = -normal_y, normal_x
        piece = next((piece for piece, side in zip(PIECES, sides, strict=True) if point in side), None)
        points.append(TrackPoint((x + 1, y + 1), str(point), (x + 1 + normal_x, y + 1 + normal_y), piece))
    return RingTracks([points], caption)
