"""Diagrams as self-contained SVG."""

from collections.abc import Iterator, Mapping

from tavern_solve.drawing.diagram import Coordinate, Diagram, format_file
from tavern_solve.drawing.figures import CREAM, INK, TAN, render_figure
from tavern_solve.drawing.scene import GRID_STEP, PlacedPiece, Scene, render_label

_MARGIN = 56
_SQUARE_COLOURS = (TAN, CREAM)  # dark, light
_MARKED_SQUARE_COLOURS = ("#6fa39a", "#a9cfc5")
_BORDER_COLOUR = "#1b423d"


def draw_svg(diagram: Diagram) -> str:
    """Draw a diagram as an SVG document."""
    return create_diagram_scene(diagram).render_svg()


def create_diagram_scene(diagram: Diagram, flipped: bool = False) -> Scene:
    """Lay out a diagram in pixels. If `flipped`, the board is rotated by 180 degrees."""
    file_count, rank_count = diagram.size
    width, height = (2 * _MARGIN + (count - 1) * GRID_STEP for count in diagram.size)

    def compute_centre(file: int, rank: int) -> Coordinate:
        x = _MARGIN + file * GRID_STEP
        y = _MARGIN + (rank_count - 1 - rank) * GRID_STEP
        return (width - x, height - y) if flipped else (x, y)

    centres = {node: compute_centre(*coordinate) for node, coordinate in diagram.coordinates.items()}
    offset = 4 if diagram.is_chequered else 0  # squares leave less room for the labels
    background = [
        *(_render_squares if diagram.is_chequered else _render_lines)(diagram, centres),
        '<g class="labels" font-size="20">',
        *(
            render_label(format_file(file), compute_centre(file, 0)[0], height - 12 + offset)
            for file in range(file_count)
        ),
        *(render_label(str(rank + 1), 18 - offset, compute_centre(0, rank)[1] + 7) for rank in range(rank_count)),
        "</g>",
    ]
    pieces = [
        PlacedPiece(piece, render_figure(piece), centres[node], f"{piece.name} on {node}")
        for node, piece in diagram.pieces.items()
    ]
    return Scene((width, height), "".join(background), centres, pieces, diagram.caption)


def _render_lines(diagram: Diagram, centres: Mapping[str, Coordinate]) -> Iterator[str]:
    lines = "".join("M{} {}L{} {}".format(*centres[start], *centres[end]) for start, end in diagram.graph.edges)
    dots = "".join(f"M{x} {y}h0" for x, y in centres.values())
    yield f'<path d="{lines}" stroke="{INK}" stroke-width="2.5"/>'
    yield f'<path d="{dots}" stroke="{INK}" stroke-width="13" stroke-linecap="round"/>'


def _render_squares(diagram: Diagram, centres: Mapping[str, Coordinate]) -> Iterator[str]:
    half = GRID_STEP // 2
    borders = []
    marked_centres = {centres[node] for node in centres if diagram.graph.nodes[node].get("marked")}
    for node, (file, rank) in diagram.coordinates.items():
        x, y = centres[node]
        is_marked = (x, y) in marked_centres
        fill = (_MARKED_SQUARE_COLOURS if is_marked else _SQUARE_COLOURS)[(file + rank) % 2]
        yield f'<rect x="{x - half}" y="{y - half}" width="{GRID_STEP}" height="{GRID_STEP}" fill="{fill}"/>'
        for sign in (-1, 1) if is_marked else ():
            if (x + sign * GRID_STEP, y) not in marked_centres:
                borders.append(f"M{x + sign * half} {y - half}v{GRID_STEP}")
            if (x, y + sign * GRID_STEP) not in marked_centres:
                borders.append(f"M{x - half} {y + sign * half}h{GRID_STEP}")
    corner = _MARGIN - half
    width, height = (count * GRID_STEP for count in diagram.size)
    yield f'<path d="M{corner} {corner}h{width}v{height}h-{width}z" fill="none" stroke="{INK}" stroke-width="2"/>'
    if borders:
        yield f'<path d="{"".join(borders)}" stroke="{_BORDER_COLOUR}" stroke-width="4" stroke-linecap="square"/>'
