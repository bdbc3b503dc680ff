"""Malnirala's puzzle themes."""

import pytest

from tavern_solve import Tablebase, load_game
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.oracle import TableOracle
from tests.helpers.puzzles import detect_theme_names


@pytest.mark.parametrize(
    ("position", "key", "depth", "forks"),
    [
        ("10/10/4r5/10/10/10/9K/7K2/9k/10 b - -", "e8j3", 8, True),
        ("10/10/4r5/10/10/10/9K/7K2/9k/10 b - -", "e8i4", 8, False),  # it attacks one king
        ("3k6/6R3/3K4k1/10/10/10/10/10/10/10 b - -", "d10e10", 68, True),  # d10c10 would allow one
    ],
)
def test_fork_of_kings_is_detected(position, key, depth, forks):
    tablebase = Tablebase(load_game("malnirala"))
    line = Line(TableOracle(tablebase), tablebase.game.position(position), [key], depth)
    assert ("fork-of-kings" in detect_theme_names(line)) == forks
