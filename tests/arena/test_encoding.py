"""The encoding that the environments share, and the error for a missing extra."""

import subprocess
import sys
from random import Random

import numpy as np
import pytest

from tavern_solve import load_game, playouts
from tavern_solve.arena.encoding import Encoding
from tavern_solve.arena.stage import EnvironmentState, move_by
from tests.helpers.environments import MILL, PROMOTING, every_variant

JUMP_CHAIN = ".../.../.../........./....f..../....g..../.../.g./... f"


def find_final_positions(env_state, results_by_observation):
    """Follow every legal action to the end of the move. States with equal observations must have equal results."""
    positions = set()
    for action in env_state.list_legal_actions():
        child = env_state.apply_action(action)
        positions |= find_final_positions(child, results_by_observation) if child.taken_actions else {child.position}
    observation_key = env_state.create_observation().tobytes()
    assert results_by_observation.setdefault(observation_key, positions) == positions
    return positions


@every_variant
def test_actions_reach_exactly_the_legal_positions(game):
    rng = Random(1)
    results_by_observation = {}
    visited = game.from_array(playouts(game.start(), 6, max_plies=120, seed=1, keep_positions=True).visited)
    for position in rng.sample(visited, 100):
        roll = rng.choice(["61", "11", "66", "52", "53"] if "counters" in game.rules else "0135")
        roll = roll if game.has_dice else None
        assert find_final_positions(EnvironmentState(position, 9, roll), results_by_observation) == {
            child for _, child in position.successors(roll)
        }


def test_observation_shows_position_and_taken_actions():
    game = load_game("merrils")
    encoding = Encoding(game)
    position = game.position("bb./.../.../.....b/.../.w./w.. b 2 0")
    (actions,) = [
        actions
        for actions, state in encoding.list_action_sequences(position).items()
        if state == position.play("g4-g7xa1").state
    ]
    assert [encoding.format_action(action) for action in actions] == ["g4-g7", "xa1"]
    observation = encoding.observe(position, taken=actions[:1])
    nonzero_cells = {
        plane: {point: value for point, value in zip(encoding.points, column, strict=True) if value}
        for plane, column in zip(encoding.planes, observation.T.tolist(), strict=True)
    }
    assert nonzero_cells == {
        "own": {"a7": 1, "d7": 1, "g4": 1},
        "other": {"d2": 1, "a1": 1},
        "own hand": {},
        "other hand": dict.fromkeys(encoding.points, 2),
        "second side": dict.fromkeys(encoding.points, 1),
        "left": {"g4": 1},
        "reached": {"g7": 1},
    }


@pytest.mark.parametrize(
    ("game", "text", "roll", "names", "move"),
    [
        (load_game("merrils"), MILL, None, "g4-g7 xd2", "g4-g7xd2"),
        (load_game("malnirala"), PROMOTING, None, "c9-c10 =b", "c9c10b"),
        (load_game("halatafl", multi_jump=True), JUMP_CHAIN, None, "e5-e3 e3-e1", "e5xe3xe1"),
        (load_game("halatafl", multi_jump=True), JUMP_CHAIN, None, "e5-e3 pass", "e5xe3"),
        (load_game("ad-elta-stelpur"), None, "1,6", "6-12 12-13", "61:6-12,12x13"),
        (load_game("ahnu-and-dhivu"), None, "5", "1", "5:enter"),
    ],
)
def test_policy_actions_become_move(game, text, roll, names, move):
    encoding = Encoding(game)
    expected_names = iter(names.split())
    position = game.position(text)

    def policy(_, mask):
        return {encoding.format_action(action): action for action in np.flatnonzero(mask)}[next(expected_names)]

    assert position.play(move_by(policy, position, roll)) == position.play(move)
    assert next(expected_names, None) is None


@pytest.mark.parametrize(
    ("module", "extra", "statement"),
    [
        ("pyspiel", "openspiel", "import tavern_solve.arena.openspiel"),
        ("pettingzoo", "pettingzoo", "import tavern_solve.arena.pettingzoo"),
        (
            "distributed",
            "dask",
            "from tavern_solve._util.cluster import connect_client; connect_client('').__enter__()",
        ),
    ],
)
def test_missing_extra_error_names_it(module, extra, statement):
    script = f"import sys; sys.modules[{module!r}] = None; {statement}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"pip install '.[{extra}]'" in run.stderr
