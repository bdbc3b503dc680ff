"""Stake games in the terminal."""

from random import Random

import pytest

from tavern_solve import load_game
from tavern_solve.terminal.play_coins import play_for_coins
from tests.helpers.terminal import ScriptedUser


@pytest.mark.parametrize("name", ["hazard", "feathers"])
def test_coins_are_conserved(name, tmp_path):
    for seed in range(5):
        user_input = Random(seed).choices(["", "undo", "what"], [8, 1, 1], k=5000)
        session = play_for_coins(
            load_game(name), "2,3,4", seat=2, out=f"{seed}.txt", seed=seed, **ScriptedUser(*user_input).callbacks
        )
        assert (sum(session.coins), session.coins[1] in (0, 9)) == (9, True)
        assert (tmp_path / f"{seed}.txt").read_text("utf-8").splitlines()[1:] == list(session.transcript)


def test_stake_game_hints_and_undo(cli):
    run = cli("play", "feathers", "--names", "Ann,Bo", "--bankrolls", "1,3", "--no-save", stdin=b"hint\n")
    assert "every coin is 25.0%" in " ".join(run.out.split())
    undone = cli("play", "feathers", "--json", stdin=b"\nundo\n").json
    assert (undone["coins"], undone["rounds"]) == ([5, 5, 5], 0)
    user = ScriptedUser(*["hint", ""] * 99)
    assert play_for_coins(load_game("hazard"), "9,9", rounds=8, seed=2, **user.callbacks).rounds == 8
    assert "caster wins 49.4%" in user.text
    assert "with this mark" in user.text
