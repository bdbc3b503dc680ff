"""Diagrams in plain ASCII."""

from tavern_solve.drawing.diagram import Coordinate, Diagram, format_file

_FILE_WIDTH = 4
_RANK_HEIGHT = 2


def draw_text(diagram: Diagram) -> str:
    """Draw a diagram as ASCII, above its caption."""
    lines = _draw_squares(diagram) if diagram.is_chequered else _draw_points(diagram)
    return "\n".join([*lines, "", diagram.caption] if diagram.caption else lines)


def _draw_squares(diagram: Diagram) -> list[str]:
    """Draw a chequered board. A marked square shows + if it is empty, and its piece in brackets otherwise."""
    file_count, rank_count = diagram.size
    marked = diagram.marked_coordinates
    squares = {coordinate: " + " if coordinate in marked else " . " for coordinate in diagram.coordinates.values()}
    for node, coordinate in diagram.coordinates.items():
        if piece := diagram.pieces.get(node):
            squares[coordinate] = f"[{piece.letter}]" if coordinate in marked else f" {piece.letter} "
    border = f"   +{'---' * file_count}+"
    rows = [
        f"{rank + 1:>2} |{''.join(squares[file, rank] for file in range(file_count))}|" for rank in range(rank_count)
    ]
    return [border, *reversed(rows), border, "     " + "  ".join(map(format_file, range(file_count)))]


def _draw_points(diagram: Diagram) -> list[str]:
    file_count, rank_count = diagram.size
    canvas = [[" "] * ((file_count - 1) * _FILE_WIDTH + 1) for _ in range((rank_count - 1) * _RANK_HEIGHT + 1)]
    cells = {node: (x * _FILE_WIDTH, y * _RANK_HEIGHT) for node, (x, y) in diagram.coordinates.items()}
    for start, end in diagram.graph.edges:
        _draw_line(canvas, cells[start], cells[end])
    for node, (x, y) in cells.items():
        canvas[y][x] = diagram.pieces[node].letter if node in diagram.pieces else "."
    lines = [
        f"{'' if y % _RANK_HEIGHT else y // _RANK_HEIGHT + 1:>2}  {''.join(canvas[y])}".rstrip()
        for y in reversed(range(len(canvas)))
    ]
    return [*lines, "    " + "".join(format_file(file).ljust(_FILE_WIDTH) for file in range(file_count)).rstrip()]


def _draw_line(canvas: list[list[str]], start: Coordinate, end: Coordinate) -> None:
    (left, low), (right, high) = sorted([start, end])
    if low == high:
        canvas[low][left + 2 : right - 1] = "-" * (right - left - 3)
    elif left == right:
        for y in range(low + 1, high):
            canvas[y][left] = "|"
    else:
        x, y = (left + right) // 2, (low + high) // 2
        canvas[y][x] = "X" if canvas[y][x] != " " else "/" if low < high else "\\"
