"""A player in a worker process."""

import os
import time

import pytest

from tavern_solve import PlayerError, Turn, load_game
from tavern_solve.arena.isolated import IsolatedPlayer

MERRILS = load_game("merrils")


def test_isolated_player_restarts_after_each_fault():
    def choose_by_seed(position, turn):
        return [lambda: "d2", lambda: time.sleep(60), lambda: os._exit(3), lambda: 1 / 0][turn.seed]()

    with IsolatedPlayer(choose_by_seed, MERRILS, timeout=0.3) as player:
        for seed, cause in enumerate(["no answer within 0.3 s", "status 3", "ZeroDivisionError"], 1):
            with pytest.raises(PlayerError, match=cause):
                player.choose(Turn(MERRILS.start(), seed=seed))
            assert player.choose_all([Turn(MERRILS.start())] * 2) == ["d2", "d2"]
