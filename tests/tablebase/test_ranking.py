"""The order of move values, regret, and the selection of the best move."""

import numpy as np
import pytest

from tavern_solve.tablebase.move_value import WinProbability, compute_regret
from tavern_solve.tablebase.ranking import (
    is_decided,
    list_equivalent_moves,
    penalize_passes,
    rank_values,
    select_best_move,
)
from tavern_solve.tablebase.verdict import NO_CODE, UNKNOWN, Verdict, decode_verdict, encode_verdict

WIN = Verdict("win", 3)
DRAW = Verdict("draw", None)
LOSS = Verdict("loss", 2)


@pytest.mark.parametrize(
    "values",
    [
        [WIN, Verdict("win", 5), DRAW, UNKNOWN, Verdict("loss", 8), LOSS],
        [WinProbability(1, 0), WinProbability(0.4, 0.01), WinProbability(0, 0), UNKNOWN],
    ],
)
def test_values_are_ranked_best_first(values):
    assert list(rank_values((str(value), value) for value in reversed(values)).values()) == values


@pytest.mark.parametrize(
    ("best", "chosen", "regret"),
    [
        (WIN, Verdict("win", 9), 0),
        (WIN, DRAW, 0.5),
        (WIN, LOSS, 1),
        (WIN, UNKNOWN, 0),
        (WinProbability(0.75, 0.1), WinProbability(0.5, 0.1), 0.25),
        (WinProbability(0.75, 0.1), WinProbability(0.6, 0.1), 0),
    ],
)
def test_regret_is_only_what_is_proven(best, chosen, regret):
    assert compute_regret(best, chosen) == regret


def test_unknown_move_leaves_only_a_win_decided():
    assert is_decided({"a": WIN, "b": UNKNOWN})
    assert is_decided({"a": DRAW, "b": LOSS})
    assert not is_decided({"a": DRAW, "b": UNKNOWN})
    assert not is_decided({"a": WinProbability(1, 0), "b": UNKNOWN})


@pytest.mark.parametrize(("pass_probability", "expected"), [(0.515, "1:2-3"), (0.525, "1:pass")])
def test_pass_is_selected_only_if_provably_best(pass_probability, expected):
    ranking = {"1:pass": WinProbability(pass_probability, 0.01), "1:2-3": WinProbability(0.5, 0.01)}
    assert select_best_move(ranking) == expected
    probabilities, errors = np.array(list(ranking.values())).T
    assert list(ranking)[penalize_passes(probabilities, errors, np.array([True, False])).argmax()] == expected


def test_only_exact_values_are_equivalent():
    bound = Verdict("win", 9, "proof", depth_exact=False)
    assert list_equivalent_moves({"a": WIN, "b": WIN, "c": Verdict("win", 5)}) == ["a", "b"]
    assert list_equivalent_moves({"a": bound, "b": bound}) == ["a"]
    assert list_equivalent_moves(dict.fromkeys("ab", WinProbability(0.5, 0.01))) == ["a"]


def test_cell_codes_round_trip():
    codes = [NO_CODE, 0, 3, 4]
    assert list(map(decode_verdict, codes)) == [UNKNOWN, DRAW, LOSS, WIN]
    assert list(map(encode_verdict, [UNKNOWN, DRAW, LOSS, WIN])) == codes
