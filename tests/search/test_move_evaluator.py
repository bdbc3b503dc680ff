"""Moves are evaluated from the tables if they exist, and otherwise by search."""

import pytest

from tavern_solve import Limits, MissingTableError, load_game
from tavern_solve.search.move_evaluator import MoveEvaluator
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.verdict import UNKNOWN

LIMITS = Limits(depth=2)


@pytest.mark.parametrize(("name", "slice"), [("merrils", "3v2"), ("ad-elta-stelpur", "2v1")])
def test_tables_answer_without_a_search(name, slice):
    tables = open_tablebase(load_game(name))
    (position,) = tables.game.from_array(tables.positions(slice, sample=1, seed=1))
    roll = tables.game.roll_names[0]
    evaluator = MoveEvaluator(tables)
    evaluation = evaluator.evaluate_moves(position, roll, LIMITS)
    assert (evaluation.is_from_tables, evaluation.is_searched) == (True, False)
    assert evaluation.ranking == tables.rank_turn(position, roll)
    assert evaluator.find_best_move(position, roll, LIMITS) == evaluation


@pytest.mark.parametrize("name", ["merrils", "ad-elta-stelpur"])
def test_search_gives_estimates_if_the_table_is_missing(name, tmp_path):
    game = load_game(name)
    roll = game.roll_names[0]
    evaluator = MoveEvaluator(open_tablebase(game, tmp_path, build_seconds=0), hash_mb=1)
    evaluation = evaluator.evaluate_moves(game.start(), roll, LIMITS)
    assert (evaluation.is_from_tables, evaluation.value) == (False, UNKNOWN)
    assert "has not been built" in evaluation.missing_table_message
    assert set(evaluation.ranking.values()) == {UNKNOWN}
    assert sorted(evaluation.moves) == sorted(game.start().legal_moves(roll))
    estimates = [move.win_estimate if game.has_dice else move.score for move in evaluation.moves.values()]
    assert None not in estimates
    assert estimates == sorted(estimates, reverse=True)
    assert evaluator.find_best_move(game.start(), roll, LIMITS).is_searched
    with pytest.raises(MissingTableError):
        evaluator.probe_moves(game.start(), roll)
