"""Hints during play."""

import re

import pytest

from tavern_solve import Tablebase, load_game
from tavern_solve.terminal.play import play
from tests.helpers.terminal import ScriptedUser

MERRILS = load_game("merrils")


def test_following_hints_beats_perfect_player():
    start = MERRILS.position("b.w/.../.../....b./..w/.../wbw w 0 0")
    user = ScriptedUser(*["hint", lambda: re.search(r"Proven: (\S+) wins", user.output[-1])[1]] * 17)
    record = play(MERRILS, "perfect", start=start, **user.callbacks)
    assert (len(record.moves), record.result) == (Tablebase(MERRILS).probe(start).depth, "1-0")
    assert "wins in 17 moves" in user.text


@pytest.mark.parametrize("name", ["merrils", "malnirala", "ad-elta-stelpur"])
def test_search_hint_is_labelled_as_estimate(name):
    user = ScriptedUser("hint")
    play(load_game(name), "random", tables="none", seed=1, **user.callbacks)
    assert "Estimate, not proven" in user.text
    assert "Proven" not in user.text


def test_damaged_table_fails_hint_without_ending_game(cli, tmp_path):
    start = ["merrils", "--position", "ww./.../.../....../.../.../b.b w 0 0", "--tables", tmp_path]
    assert cli("probe", *start).status == 0
    (file,) = tmp_path.glob("*/2v2.tvt")
    file.write_bytes(file.read_bytes()[:-9])
    run = cli("play", *start, "human", "--no-save", stdin=b"hint\na7-a4\n")
    assert (run.status, "There is no hint." in run.out, "White: a7-a4" in run.out) == (0, True, True)
