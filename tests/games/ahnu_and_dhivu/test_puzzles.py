"""Ahnu and Dhivu's puzzles, against naive rules."""

from tavern_solve import load_game, make_puzzles
from tests.oracles.races import NaiveAhnuAndDhivu


def test_puzzles_hold_under_naive_rules():
    naive = NaiveAhnuAndDhivu(holes=8, pieces=3)
    probabilities = {naive.format_position(position): probability for position, probability in naive.solve().items()}
    puzzles = make_puzzles(load_game("ahnu-and-dhivu", holes=8, pieces=3), 4, seed=1)
    assert len(puzzles) == 4
    for puzzle in puzzles:
        sign = 1 if puzzle.position.turn == "white" else -1
        scores = {move: sign * probabilities[str(child)] for move, child in puzzle.position.successors(puzzle.roll)}
        best = scores.pop(puzzle.solution[0])
        assert best > max(scores.values()) + 0.005
        assert 15 <= puzzle.margin <= 1000 * (best - scores[puzzle.trap[0]]) < puzzle.margin + 1.01
