"""The interface that every kind of tablebase shares."""

import numpy as np
import pytest

from tavern_solve import InputError, load_game
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.ranking import is_complete

parametrize_games = pytest.mark.parametrize(
    ("name", "slice"),
    [
        ("merrils", "2v2"),
        ("halatafl", "1vF"),
        ("malnirala", "KvK"),
        ("ad-elta-stelpur", "2v1"),
        ("ahnu-and-dhivu", "16-to-go"),
    ],
)


def sample_turns(tables, slice, count):
    positions = tables.game.from_array(tables.positions(slice, sample=count, seed=1))
    return [(position, tables.game.roll_names[0]) for position in positions if not position.outcome()]


@parametrize_games
def test_batched_rankings_equal_single_rankings(name, slice):
    tables = open_tablebase(load_game(name))
    tables.build(slice)
    turns = sample_turns(tables, slice, 100)
    assert len(turns) > 40
    for turn, ranking in zip(turns, tables.rank_turns(turns), strict=True):
        assert list(ranking.items()) == list(tables.require_ranking(*turn).items())


@parametrize_games
def test_ranking_builds_nothing_and_follows_builds_and_removals(name, slice, tmp_path):
    tables = open_tablebase(load_game(name), tmp_path, threads=1)
    turns = sample_turns(tables, slice, 20)
    assert not all(map(is_complete, tables.rank_turns(turns)))
    assert tables.built() == []
    tables.build(slice)
    assert all(map(is_complete, tables.rank_turns(turns)))
    states = tables.sample_states(tables.get_built_sizes(), 20, np.random.default_rng(1))
    assert (len(states), tables.count_unknown(states)) == (20, 0)
    assert tables.has_table(turns[0][0])
    tables.remove(tables.built())
    assert not tables.has_table(turns[0][0])


def test_tablebase_is_reused_only_on_request_and_for_its_own_game(tmp_path):
    tables = open_tablebase(load_game("merrils"), tmp_path)
    assert open_tablebase(tables.game, tables, reuse=True) is tables
    assert open_tablebase(tables.game, tables) is not tables
    assert open_tablebase(load_game("halatafl"), tables, reuse=True).path.parent == tmp_path


def test_stake_game_has_no_tablebase():
    with pytest.raises(InputError, match="does not apply to hazard"):
        open_tablebase(load_game("hazard"))
