"""The palette, pieces as SVG centred on the origin, and the mats of stake games. The pieces need no font."""

from collections.abc import Sequence

from tavern_solve.drawing.diagram import Piece

INK = "#4f3519"
IVORY = "#fffaf0"
EBONY = "#26201b"
TAN = "#d9b98a"
CREAM = "#f9efd9"

MAT_WIDTH = 760

_BASE_PATH = "M-15 21v-4q0-3 3-3h24q3 0 3 3v4z"
# The path data of each chess piece: its outline, and the detail lines on it.
_CHESS_PATHS = {
    "king": (
        "M-2-24h4v4h4v4h-4v6h-4v-6h-4v-4h4zM-10 14C-11 7-19 3-18-4C-17-12-6-13 0-7C6-13 17-12 18-4C19 3 11 7 10 14z",
        "M0-6V8M-11 8H11",
    ),
    "rook": ("M-11 14l2-21l-4-4v-9h6v4h4v-4h6v4h4v-4h6v9l-4 4l2 21z", "M-9-7H9"),
    "bishop": ("M0-17a3 3 0 1 1 .1 0zM-8 14l2-6C-15 1-10-10 0-17C10-10 15 1 6 8l2 6z", "M5-9L-1-1M-6 8H6"),
    "pawn": ("M-10 14C-5 9-4 4-4 0h-4v-3h5a7 7 0 1 1 6 0h5v3h-4C4 4 5 9 10 14z", ""),
}


def render_disc(fill: str) -> str:
    """Draw an outlined disc."""
    return f'<circle r="20" fill="{fill}" stroke="{EBONY}" stroke-width="2"/>'


def render_figure(piece: Piece) -> str:
    """Draw a board game's piece as an SVG fragment."""
    fill, contrast = (EBONY, IVORY) if piece.is_dark else (IVORY, EBONY)
    if not piece.figure:
        groove_colour = "#75695c" if piece.is_dark else "#c9bca3"
        groove = f'<circle r="13" fill="none" stroke="{groove_colour}" stroke-width="1.5"/>'
        return render_disc(fill) + (piece.emblem or groove)
    outline, lines = _CHESS_PATHS[piece.figure]
    return (
        f'<path d="{outline}{_BASE_PATH}" fill="{fill}" stroke="{EBONY}" stroke-width="2" stroke-linejoin="round"/>'
        f'<path d="{lines}M-9 14H9" stroke="{contrast}" stroke-width="1.6"/>'
    )


def render_piece(piece: Piece) -> str:
    """Draw a board game's piece as a stand-alone icon."""
    return f'<svg viewBox="-26 -26 52 52" width="40" height="40" aria-hidden="true">{render_figure(piece)}</svg>'


def render_ring(radius: int) -> str:
    """Draw a filled circle for coins, centred on the origin."""
    return f'<circle r="{radius}" fill="{CREAM}" stroke="{INK}" stroke-width="1.5"/>'


def render_mat(title: str, parts: Sequence[str], height: int) -> str:
    """Wrap `parts` in a bordered SVG element. `title` is markup, and is not escaped."""
    return (
        f'<svg viewBox="0 0 {MAT_WIDTH} {height}" role="img" font-family="Georgia, serif" font-size="19" '
        f'text-anchor="middle"><title>{title}</title><rect x="2" y="2" width="{MAT_WIDTH - 4}" height="{height - 4}" '
        f'rx="24" fill="none" stroke="{INK}" stroke-width="3"/>{"".join(parts)}</svg>'
    )
