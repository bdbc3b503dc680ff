"""Player specs, and the built-in players that they create."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tavern_solve import InputError, Turn, load_game, make_player, match

SMALL_RULES = {
    "merrils": {"pieces": 3},
    "halatafl": {},
    "malnirala": {},
    "ad-elta-stelpur": {"counters": 2},
    "ahnu-and-dhivu": {"holes": 8, "pieces": 2},
}
MERRILS = load_game("merrils")


@pytest.mark.parametrize("name", SMALL_RULES)
def test_every_player_kind_plays_every_game(name):
    players = [
        "random",
        " Search: Depth = 2 ",
        "search:nodes=200,time=1",
        "mcts:playouts=10",
        lambda _, moves: moves[0],
    ]
    result = match(load_game(name, **SMALL_RULES[name]), *players, games=2, max_plies=20, seed=1, in_process=True)
    assert (result.games, result.forfeits) == (20, [])


def test_perfect_never_loses_a_pair():
    game = load_game("merrils", pieces=3)
    result = match(game, "perfect", "perfect:errors=0.3,draws=random", games=20, seed=1, in_process=True)
    assert result.pentanomial[:2] == [0, 0]
    assert result.score > 0.5


def test_perfect_match_without_tables_needs_a_fallback(cli):
    run = cli("match", "malnirala", "perfect", "random", "--threads", 1)
    assert (run.status, run.out) == (1, "")
    assert "fallback" in run.err
    assert match("malnirala", "perfect:fallback=search,depth=1", "random", games=2, in_process=True).games == 2


def test_random_is_uniform_and_seeded():
    player = make_player("random", MERRILS)
    moves = [player.choose(Turn(MERRILS.start(), seed=seed)) for seed in range(4800)]
    assert all(150 < moves.count(move) < 250 for move in MERRILS.start().legal_moves())
    assert moves[7] == player.choose(Turn(MERRILS.start(), seed=7))


@pytest.mark.parametrize("spec", ["mcts:playouts=50", "search:depth=2"])
def test_a_player_may_be_shared_by_threads(spec):
    game = load_game("ad-elta-stelpur")
    player = make_player(spec, game)
    turns = [Turn(game.start(), "61", seed) for seed in range(60)]
    with ThreadPoolExecutor(3) as executor:
        concurrent_moves = list(executor.map(player.choose, turns))
    assert concurrent_moves == list(map(player.choose, turns))


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("serch", "Did you mean search"),
        ("search:dept=4", "Did you mean depth"),
        ("search:4", "NAME=VALUE"),
        ("search:depth=four", "an integer"),
        ("search:time=nan", "must be from 0"),
        ("search:tables=/some/directory", "true or false"),
        ("perfect:depth=3", "fallback=search"),
        ("python:only_a_module", "python:my_bot:choose"),
        ("python:no_such_module:choose", "No module named"),
        ("python:json:lods", "Did you mean loads"),
        ("python:math:pi", "not a player"),
        ("engine:", "needs a command"),
        ("engine:'open", "no closing quotation"),
        ("engine:protocol=xboard x", "ugi or uci"),
        (lambda position, dice: "", "not dice"),
        (random.random, "must take the position"),
    ],
)
def test_invalid_spec_error_names_the_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        make_player(spec, MERRILS)
