"""The games as OpenSpiel sees them, and its bots as players."""

import pickle

import numpy as np
import pytest

from tavern_solve import InputError, Turn, load_game, make_player
from tests.helpers.environments import MILL, every_variant

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import observation  # noqa: E402
from open_spiel.python.algorithms import mcts  # noqa: E402

from tavern_solve.arena.openspiel import BotPlayer, spiel_game  # noqa: E402


@every_variant
def test_game_passes_random_simulation_test(game):
    converted_game = spiel_game(game, max_plies=40)
    pyspiel.random_sim_test(converted_game, num_sims=2, serialize=True, verbose=False)
    assert (
        pyspiel.load_game(str(converted_game)).encoding.game
        == pickle.loads(pickle.dumps(converted_game)).encoding.game
        == game
    )


def test_returns_reward_winner():
    game = pyspiel.load_game("tavern_nine_mens_morris(pieces=3)")
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    state = game.new_initial_state()
    for name in ["a7", "a1", "d7", "d1", "b6", "g1", "xb6"]:
        state.apply_action(state.string_to_action(name))
    state = pickle.loads(pickle.dumps(state))
    assert state.is_terminal()
    assert state.returns() == [-1, 1]


def play_actions(state, *names):
    for name in names:
        state.apply_action(state.string_to_action(name))
    return state


def test_information_state_identifies_position_and_history():
    game = pyspiel.load_game("tavern_merrils")
    transposed = [play_actions(game.new_initial_state(), *names.split()) for names in ("a7 a1 d7", "d7 a1 a7")]
    assert transposed[0].observation_string(0) == transposed[1].observation_string(0)
    states = [game.new_initial_state(), game.new_initial_state(MILL), *transposed]
    strings = [state.information_state_string(0) for state in states]
    assert len(set(strings)) == len(states)
    assert strings[1] == f"{MILL}; history []"
    observer = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE)
    assert [observer.string_from(state, 1) for state in states] == strings


def test_make_observer_accepts_parameters_alone():
    game = pyspiel.load_game("tavern_merrils")
    state = game.new_initial_state(MILL)
    observer = pyspiel._Observation(game, game.make_observer({}))
    observer.set_from(state, 0)
    assert observer.string_from(state, 0) == MILL
    assert np.frombuffer(observer, np.float32).tolist() == state.observation_tensor(0)
    with pytest.raises(InputError, match="no parameters"):
        game.make_observer({"planes": 3})


@every_variant
def test_state_pickles_in_the_middle_of_a_game(game):
    state = spiel_game(game).new_initial_state()
    for _ in range(6):
        state.apply_action(state.legal_actions()[-1])
        restored = pickle.loads(pickle.dumps(state))
        assert restored.information_state_string(0) == state.information_state_string(0)
        assert restored.legal_actions() == state.legal_actions()
        if state.is_terminal():
            break


def make_python_mcts_bot(game, player):
    rng = np.random.RandomState(1)
    return mcts.MCTSBot(game, 2, 60, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)


@pytest.mark.parametrize(
    "spec", ["openspiel:mcts:simulations=60", "openspiel:tests.arena.test_openspiel:make_python_mcts_bot"]
)
def test_bot_finds_two_action_win(spec):
    game = load_game("merrils", min_pieces=2)
    assert make_player(spec, game).choose(Turn(game.position(MILL))).startswith("g4-g7x")


@every_variant
def test_seeded_bot_is_legal_and_repeatable(game):
    player = make_player("openspiel:random", game)
    roll = game.roll_names[-1]
    position = game.start()
    for seed in range(8):
        turn = Turn(position, roll, seed=seed)
        move = player.choose(turn)
        assert move in position.legal_moves(roll)
        assert pickle.loads(pickle.dumps(player)).choose(turn) == move
        if (position := position.play(move)).outcome():
            break


def test_bot_without_restart_at_plays():
    class FirstActionBot(pyspiel.Bot):
        def step(self, state):
            return state.legal_actions()[0]

    game = load_game("merrils")
    player = BotPlayer(game, lambda game, player: FirstActionBot())
    assert player.choose(Turn(game.start())) == player.choose(Turn(game.start())) == next(iter(game.board))


@pytest.mark.parametrize("text", ["", "minimax", "mcts:depth=3", "mcts:simulations=0", "mcts:uct=nan", "random:x=1"])
def test_invalid_bot_specification_is_rejected(text):
    with pytest.raises(InputError):
        make_player(f"openspiel:{text}", load_game("merrils"))
