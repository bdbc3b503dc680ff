"""Difficulty, against independent calculations."""

import math

from tavern_solve.puzzles.rating import compute_line_difficulty
from tests.helpers.puzzles import (
    WINNING_LINES,
    make_line,
)


def test_difficulty_matches_guess_probability():
    assert compute_line_difficulty(make_line(*WINNING_LINES[5][:3]), ["b4-a4"]) == 1
    # Players who see one or two plies guess among the first moves, none of which takes or can be taken. Those
    # who see three or four find the key, and all find the last move.
    line = make_line(*WINNING_LINES[1][:3])
    assert not [move for _, after in line.key.before.successors() for move in after.legal_moves() if "x" in move]
    guess_probability = 1 / len(line.key.before.legal_moves())
    accepted = line.oracle.find_winning_moves(line.solver_plies[-1].before, 1)
    assert compute_line_difficulty(line, accepted) == round(-10 * math.log2(guess_probability * guess_probability) / 4)
