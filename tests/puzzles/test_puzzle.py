"""The judging of a solver's moves."""

from tests.helpers.puzzles import MERRILS


def test_judge_returns_correctness_and_reply():
    assert MERRILS.judge(["E3 - D3"]) == (True, False, "d2-f2")
    assert MERRILS.judge(["d6-d5xb4"]) == (False, False, None)
    assert MERRILS.judge(["e3-d3", "d1-d2", "a1-d1xf4"]) == (True, True, None)
