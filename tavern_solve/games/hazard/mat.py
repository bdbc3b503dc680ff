"""The mat on which Hazard is played, as SVG."""

from collections.abc import Sequence

from tavern_solve.drawing.figures import CREAM, INK, MAT_WIDTH, TAN, render_mat, render_ring
from tavern_solve.drawing.scene import render_label, translate

_HEIGHT = 520


def render_mark_mat(marks: Sequence[int]) -> str:
    """Draw a box for each mark, above an area for the dice and rings for the stakes."""
    pitch = min((MAT_WIDTH - 40) // max(len(marks), 1), 110)
    left = (MAT_WIDTH - pitch * (len(marks) - 1)) // 2
    box = f'<rect x="{4 - pitch // 2}" y="-40" width="{pitch - 8}" height="80" rx="10" fill="{CREAM}" stroke="{INK}"/>'
    parts = [render_label("Put a coin on the mark" if marks else "", MAT_WIDTH // 2, 36)]
    for index, mark in enumerate(marks):
        label = render_label(str(mark), 0, 14, attributes=' font-size="40"')
        parts.append(translate((left + index * pitch, 90), box + label))
    parts += [
        f'<rect x="150" y="150" width="460" height="345" rx="60" fill="none" stroke="{TAN}" stroke-width="4"/>',
        translate((345, 305), f'<g transform="rotate(-14)">{_render_die((-1, -1), (0, 0), (1, 1))}</g>'),
        translate((415, 315), f'<g transform="rotate(11)">{_render_die((-1, -1), (1, -1), (-1, 1), (1, 1))}</g>'),
        render_label("Throw here", MAT_WIDTH // 2, 385),
    ]
    seats = [(x, y) for x in (80, MAT_WIDTH - 80) for y in (205, 322, 440)]
    parts += [translate(seat, render_ring(48) + render_label("Stake", 0, 6)) for seat in seats]
    return render_mat("A mat with a box for each mark, and rings for the stakes", parts, _HEIGHT)


def _render_die(*pips: tuple[int, int]) -> str:
    pip_path = "".join(f"M{14 * x} {14 * y}h0" for x, y in pips)
    return (
        f'<rect x="-27" y="-27" width="54" height="54" rx="9" fill="none" stroke="{TAN}" stroke-width="3"/>'
        f'<path d="{pip_path}" stroke="{TAN}" stroke-width="10" stroke-linecap="round"/>'
    )
