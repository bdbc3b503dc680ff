"""Suites that release 0.2.0 pickled keep their meaning after tools/upgrade_suite.py."""

import pickle
import runpy

import pytest
from click.testing import CliRunner

from tavern_solve import grade
from tests.helpers.support import ROOT, TESTS_DIRECTORY

upgrade_suite = runpy.run_path(ROOT / "tools/upgrade_suite.py")["main"]

# The moves of the player `random` with seed 1, as 0.2.0 graded them. A blunder ends in "?".
GRADED_MOVES = {
    "merrils": "b4-c4? d7-d6 c3-d3? g1-d1",
    "nine-mens-morris": "d6-f6? d5-d3 e5-d5? g4-b4?",
    "halatafl": "a6-b6 e3-f3? e9-f9? c6-c5?",
    "malnirala": "g6g5 e6d5? f8e8 d5i10",
    "ad-elta-stelpur": "31:10x11 63:5-11? 21:22-24? 64:16x22",
    "ahnu-and-dhivu": "3:16-19 1:11-12 5:12-17? 1:15-16?",
}


@pytest.mark.parametrize("name", GRADED_MOVES)
def test_upgraded_suite_grades_as_before(name, tmp_path):
    output_path = tmp_path / "suite.pickle"
    arguments = [str(TESTS_DIRECTORY / f"data/suites-v1/{name}.pickle"), str(output_path)]
    assert CliRunner().invoke(upgrade_suite, arguments).exit_code == 0
    suite = pickle.loads(output_path.read_bytes())
    answers = grade(suite.game, "random", suite, seed=1, in_process=True).answers
    assert " ".join(answer.move + "?" * answer.is_blunder for answer in answers) == GRADED_MOVES[name]
    assert "exists" in CliRunner().invoke(upgrade_suite, arguments).output
