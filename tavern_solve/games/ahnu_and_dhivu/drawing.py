"""The layout of the Ahnu and Dhivu board: two dragons side by side."""

from collections.abc import Sequence

from tavern_solve.core.race_game import PIECES
from tavern_solve.drawing.diagram import Coordinate
from tavern_solve.drawing.figures import EBONY, INK, IVORY, TAN
from tavern_solve.drawing.scene import GRID_STEP, PlacedPiece, Scene, translate
from tavern_solve.drawing.tracks import (
    TRACK_MARGIN,
    TrackPoint,
    Tracks,
    format_polyline,
    place_pieces,
    render_band,
    render_counter,
    render_points,
)

_MIN_ROW_LENGTH = 5  # holes before the track turns back
_ROW_HEIGHT = 62
_TOP = TRACK_MARGIN + 14
_QUEUE_SPACING = 22
_COLOURS = (TAN, "#d69a86")

# Path data centred on the last hole, facing right.
_SNOUT = "M0-29Q26-29 34-15L56-12Q63-10 61-1L32 5L54 13Q54 21 44 22Q24 29 0 29z"
_HORNS = "M14-27Q6-44-14-47Q-4-39-3-28zM-12-28Q-20-41-38-43Q-30-37-29-28z"
_ENTRY_PARTS = (
    f'<circle r="15" fill="none" stroke="{INK}" stroke-dasharray="4 4"/>',
    f'<path d="M0 9V-9M-7-2L0-9L7-2" fill="none" stroke="{INK}" stroke-width="2"/>',
)


class DragonTracks(Tracks):
    """An open track for each side, which winds up from the tail to a head that holds the goals.

    Each side has one piece for each goal. Pieces that have not entered queue below the first hole.
    """

    is_closed = False

    def get_point_name(self, track_index: int, label: object) -> str:
        return f"{PIECES[track_index].name}-{label}"

    def create_scene(self) -> Scene:
        goal_count = sum(point.is_goal for point in self.tracks[0])
        body_length = len(self.tracks[0]) - goal_count
        row_length = max(_MIN_ROW_LENGTH, goal_count)
        row_count = 1 + -(-body_length // row_length)
        track_spacing = (row_length + 1) * GRID_STEP
        background = ""
        pieces = []
        centres_by_name: dict[str, Coordinate] = {}
        for track_index, (track, piece, colour) in enumerate(zip(self.tracks, PIECES, _COLOURS, strict=True)):
            left = TRACK_MARGIN + track_index * track_spacing
            centres = _compute_centres(left, body_length, goal_count, row_length)
            background += _render_dragon(centres, body_length, colour) + render_points(track, centres)
            pieces += place_pieces(track, centres)
            for point, centre in zip(track, centres, strict=True):
                centres_by_name[self.get_point_name(track_index, point.label)] = centre

            # The queue starts below the first hole, and extends toward the middle of the dragon.
            x, y = centres_by_name[self.get_point_name(track_index, 0)] = centres[0][0], _TOP + row_count * _ROW_HEIGHT
            queue_step = _QUEUE_SPACING if x - left < row_length * GRID_STEP // 2 else -_QUEUE_SPACING
            background += "".join(translate((x, y), part) for part in _ENTRY_PARTS)
            pieces += [
                PlacedPiece(piece, render_counter(piece), (x + index * queue_step, y), f"{piece.name} yet to enter")
                for index in reversed(range(goal_count - sum(point.piece is not None for point in track)))
            ]
        size = 2 * track_spacing + TRACK_MARGIN - 16, 2 * TRACK_MARGIN + row_count * _ROW_HEIGHT + 6
        return Scene(size, background, centres_by_name, pieces, self.caption, arrow_bend=40, is_numbered=True)


def create_dragon_tracks(
    hole_count: int, goal_count: int, sides: Sequence[Sequence[int]], caption: str
) -> DragonTracks:
    """Lay out one row of holes for each side, below a shared row of labels."""
    tracks = [
        [
            TrackPoint(
                coordinate=(hole - 1, row),
                label=str(hole),
                label_coordinate=(hole - 1, 0),
                piece=piece if hole in side else None,
                is_goal=hole > hole_count - goal_count,
            )
            for hole in range(1, hole_count + 1)
        ]
        for row, (piece, side) in enumerate(zip(PIECES, sides, strict=True), 1)
    ]
    return DragonTracks(tracks, caption)


def _compute_centres(left: int, body_length: int, goal_count: int, row_length: int) -> list[Coordinate]:
    """Return the centre of each hole, from the tail to the head."""
    centres = []
    for distance_from_head in reversed(range(body_length)):
        row, offset = divmod(distance_from_head, row_length)
        column = row_length - 1 - offset if row % 2 else offset
        centres.append((left + column * GRID_STEP, _TOP + (row + 1) * _ROW_HEIGHT))
    return centres + [(left + column * GRID_STEP, _TOP) for column in range(goal_count)]


def _render_dragon(centres: Sequence[Coordinate], body_length: int, colour: str) -> str:
    face = f'<path d="{_HORNS}" fill="{IVORY}"/><path d="{_SNOUT}" fill="{colour}"/>'
    head_parts = (
        f'<g stroke="{INK}" stroke-width="2" stroke-linejoin="round">{face}</g>',
        f'<path d="M0-28V28" stroke="{colour}" stroke-width="4"/>',
        f'<circle cx="28" cy="-11" r="3.5" fill="{EBONY}"/>',
    )
    return (
        render_band(format_polyline(centres), colour, 46)
        + render_band(format_polyline(centres[body_length:]), colour, 56)
        + "".join(translate(centres[-1], part) for part in head_parts)
    )
