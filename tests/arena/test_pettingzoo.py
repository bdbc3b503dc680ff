"""The PettingZoo adapter."""

import numpy as np
import pytest

from tavern_solve import IllegalMoveError
from tests.helpers.environments import every_variant

checks = pytest.importorskip("pettingzoo.test")
env = pytest.importorskip("tavern_solve.arena.pettingzoo").env


# PettingZoo excuses its own board games from these by name.
@pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
    "ignore:Observation numpy array is all zeros",
    "ignore:Action mask numpy array is all zeros",
)
@every_variant
def test_game_passes_api_and_seed_tests(game):
    checks.api_test(env(game, max_plies=100), num_cycles=150)
    checks.seed_test(lambda: env(game, max_plies=60), num_cycles=100)


def test_rewards_truncation_and_illegal_action():
    environment = env("nine-mens-morris", max_plies=1)
    actions = {
        environment.encoding.format_action(action): action for action in range(environment.encoding.action_count)
    }
    environment.reset(options={"position": "bb./.../.../.....b/.../ww./w.. b 0 0"})
    with pytest.raises(IllegalMoveError, match="not legal"):
        environment.step(actions["xa1"])
    environment.step(actions["g4-g7"])
    assert environment.agent_selection == "player_1"
    assert not environment.observe("player_0")["action_mask"].any()
    environment.step(np.int64(actions["xa1"]))
    assert (environment.rewards, environment.terminations["player_0"]) == ({"player_0": -1, "player_1": 1}, True)
    environment.reset()
    environment.step(actions["a1"])
    assert environment.last(observe=False)[1:4] == (0, False, True)
