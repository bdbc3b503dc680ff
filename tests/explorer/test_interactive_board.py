"""The click sequences of moves."""

import pytest

from tavern_solve import load_game
from tavern_solve.explorer.interactive_board import list_click_paths


@pytest.mark.parametrize(
    ("name", "rules", "position", "move", "clicks"),
    [
        ("merrils", {}, "ww./.../.../....../.../.../bb. w 2 2", "g7xa1", "g7 a1"),
        ("merrils", {}, "ww./.../.../.....w/.../.../bb. w 0 0", "g4-g7xd1", "g4 g7 d1"),
        (
            "halatafl",
            {"multi_jump": True},
            ".../.../.f./....g..../........./....g..../.../.../g.. f",
            "e7xe5xe3",
            "e7 e5 e3",
        ),
        ("malnirala", {}, "9k/P9/10/10/10/10/10/10/10/K9 w", "a9a10b", "a9 a10"),
        ("malnirala", {}, "9k/10/10/Pp8/10/10/10/10/10/K9 w - b8", "a7b8", "a7 b8"),
        ("ahnu-and-dhivu", {}, "-/- r", "5:enter", "red-0 red-1"),
    ],
)
def test_click_path_of_move(name, rules, position, move, clicks):
    (path,) = list_click_paths(load_game(name, **rules).position(position), move.rpartition(":")[0] or None, [move])
    assert path.clicks == clicks.split()


def test_race_steps_can_be_clicked_in_either_order():
    position = load_game("ad-elta-stelpur", counters=1).start()
    paths = list_click_paths(position, "61", position.legal_moves("61"))
    assert sorted(path.clicks for path in paths) == [["1", "2", "2", "8"], ["1", "7", "7", "8"]]
