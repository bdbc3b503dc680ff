"""The mat on which Feathers is played, as SVG."""

import math

from tavern_solve.drawing.figures import CREAM, INK, MAT_WIDTH, TAN, render_mat, render_ring
from tavern_solve.drawing.scene import render_label, translate

_SEAT_COUNT = 6


def render_pot_mat() -> str:
    """Draw a pot, surrounded by a tray for the four dice of each of six seats."""
    centre = MAT_WIDTH // 2
    pot = render_ring(125) + render_ring(115) + render_label("The pot", 0, 12, attributes=' font-size="36"')
    parts = [translate((centre, centre), pot)]
    tray = f'<circle r="112" fill="none" stroke="{INK}" stroke-width="1.5"/>'
    dice = "".join(
        f'<path d="M{x} {y - 30}l35 60h-70z" fill="{CREAM}" stroke="{TAN}" stroke-width="2"/>'
        for x in (-41, 41)
        for y in (-44, 26)
    )
    for seat in range(_SEAT_COUNT):
        angle = math.tau * seat / _SEAT_COUNT
        tray_centre = round(centre + 250 * math.sin(angle)), round(centre + 250 * math.cos(angle))
        label = render_label(f"Seat {seat + 1}", 0, 88)
        parts.append(translate(tray_centre, f'<g transform="rotate({-60 * seat})">{tray}{dice}{label}</g>'))
    return render_mat("A mat with a pot, and a tray for each player's dice", parts, MAT_WIDTH)
