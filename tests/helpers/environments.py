"""The rule variants and positions on which the encoding and the environments are tested."""

import pytest

from tavern_solve import load_game

PROMOTING = "k9/2P4p2/10/10/10/10/10/10/3p2P3/K9 w - -"
VARIANTS = [
    ("merrils", {}),
    ("nine-mens-morris", {"pieces": 4}),
    ("halatafl", {}),
    ("halatafl", {"multi_jump": True, "diagonals": "all", "stalled_geese": "lose"}),
    ("malnirala", {}),
    ("malnirala", {"cross": [], "start": PROMOTING}),
    ("ad-elta-stelpur", {}),
    ("ahnu-and-dhivu", {}),
    ("ahnu-and-dhivu", {"holes": 9, "pieces": 3, "must_move": False}),
]
every_variant = pytest.mark.parametrize(
    "game", [load_game(name, **rules) for name, rules in VARIANTS], ids=lambda game: game.cli_arguments[:50]
)
MILL = "ww./.../.../.....w/.../.b./b.. w 0 0"
