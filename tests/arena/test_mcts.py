"""Monte Carlo tree search."""

import pytest

from tavern_solve import Limits, Tablebase, Turn, load_game
from tavern_solve.arena.mcts import MctsPlayer
from tests.helpers.positions import KERNEL_GAME_NAMES


def test_mcts_finds_short_wins_and_avoids_short_losses():
    game = load_game("nine-mens-morris")
    tables = Tablebase(game)
    player = MctsPlayer(game, 30_000)
    batch = tables.positions("3v3", sample=3000, seed=1)
    depths = tables.probe_batch(batch).depths
    for position in game.from_array(batch[depths == 3][:10]):
        assert dict(tables.rank_moves(position))[player.choose(Turn(position))].value == "win"
    threatened = [
        position
        for position in game.from_array(batch[depths > 5][:60])
        if tables.rank_moves(position)[-1][1].depth == 2
    ]
    for position in threatened[:5]:
        assert dict(tables.rank_moves(position))[player.choose(Turn(position))].depth != 2
    assert len(threatened) >= 5


@pytest.mark.parametrize("name", KERNEL_GAME_NAMES)
def test_mcts_is_deterministic_and_stops_at_a_time_limit(name):
    game = load_game(name)
    roll = {"ad-elta-stelpur": ["61"], "ahnu-and-dhivu": ["1"]}.get(name, [])
    position = game.position("3/1,6,9 r" if name == "ahnu-and-dhivu" else None)
    moves = [[MctsPlayer(game, 20).choose(Turn(position, *roll, seed=seed)) for seed in range(8)] for _ in range(2)]
    assert moves[0] == moves[1]
    assert len(set(moves[0])) > 1
    assert MctsPlayer(game, None).choose(Turn(position, *roll, limits=Limits(time=0.01))) in position.legal_moves(*roll)


def test_rejected_root_leaves_the_tree_unchanged():
    game = load_game("merrils")
    tree = game.kernel_module.MctsTree(game.engine)
    tree.set_root(game.start().state, 0, 30, 1, 50)
    with pytest.raises(ValueError, match="over"):
        tree.set_root(game.position("b../.../.../....../.../.../... w 0 0").state, 0, 30, 1, 50)
    assert tree.run_iterations(100)
    assert tree.get_best_child() in {child.state for _, child in game.start().successors()}
