"""`check_puzzles` proves true claims, and finds false ones."""

from dataclasses import replace

import pytest

from tavern_solve import (
    Puzzle,
    check_puzzles,
    load_game,
    read_puzzles,
)
from tavern_solve.puzzles import verification
from tests.helpers.puzzles import MALNIRALA, MERRILS, MORRIS, RING, SAVE, SURVIVAL
from tests.helpers.support import ROOT

PUBLISHED_SETS = sorted(ROOT.glob("tables/puzzles/*.csv"))


@pytest.mark.parametrize("file", PUBLISHED_SETS, ids=lambda file: file.stem)
def test_published_sets_are_proven(file):
    assert {puzzle.game for puzzle in read_puzzles(file)} == {load_game(file.stem)}
    assert [result.status for result in check_puzzles(file)] == ["proven"] * 12


@pytest.mark.parametrize(
    ("puzzle", "change", "reason"),
    [
        (MERRILS, {"depth": 3}, "should have 3"),
        (MERRILS, {"accepted": ("d6-d5xf4",)}, "last moves that win are"),
        (MERRILS, {"difficulty": 5}, "difficulty is 73"),
        (MERRILS, {"themes": ("zugzwang",)}, "theme zugzwang"),
        (MERRILS, {"trap": ("e3-d3",)}, "trap is a right answer"),
        (MORRIS, {"solution": ("e5-d5",), "depth": 1}, "does not win the game"),
        (MALNIRALA, {"position": MALNIRALA.game.position("10/10/10/1bp7/10/10/2b1pk4/2P7/r7r1/6K3 b - -")}, "one move"),
        (SURVIVAL, {"solution": ("d5-g4",), "accepted": ("d5-g4",)}, "do not lose within 4 plies are: f2-g4"),
        (SURVIVAL, {"depth": 2}, "do not lose within 2 plies"),
        (SAVE, {"solution": ("d5-e5",), "accepted": ("d5-e5",)}, "does not draw"),
        (SAVE, {"depth": 32}, "within 30 plies, not 32"),
        (RING, {"solution": RING.trap, "accepted": RING.trap}, "best play is"),
        (RING, {"margin": 49}, "margin is 48"),
    ],
)
def test_false_claim_is_reported(puzzle, change, reason):
    (result,) = check_puzzles([replace(puzzle, **change)])
    assert result.status == "wrong"
    assert reason in result.reason


def test_mirror_image_is_duplicate():
    board, turn = str(MORRIS.position).split(" ", 1)
    flipped = MORRIS.game.position(f"{'/'.join(board.split('/')[::-1])} {turn}")
    _, second = check_puzzles([MORRIS, replace(MORRIS, position=flipped)])
    assert "repeats the puzzle on line 1" in second.reason


def test_proof_over_node_limit_is_unknown(monkeypatch):
    monkeypatch.setattr(verification, "NODE_LIMIT", 10_000)
    puzzle = Puzzle("vast", load_game("malnirala").start(), "survive", 98, ("d2d4",), ("d2d4",))
    assert [result.status for result in check_puzzles([puzzle])] == ["unknown"]
