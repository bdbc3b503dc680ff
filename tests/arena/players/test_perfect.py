"""The perfect player and drawn openings, checked one position at a time through the plain tablebase."""

import random

import pytest

from tavern_solve import (
    InputError,
    MissingTableError,
    RaceTablebase,
    Tablebase,
    Turn,
    load_game,
    make_player,
)
from tavern_solve.arena.matches.drawn_openings import find_drawn_openings
from tavern_solve.arena.players.perfect import PerfectPlayer
from tavern_solve.core.symmetry import compute_canonical_key


@pytest.fixture
def tables():
    tables = Tablebase(load_game("merrils", pieces=4))
    tables.solve()
    return tables


def sample_turns(tables, value, count=60):
    positions = [
        position
        for slice_name in ("4v4", "4v3", "3v4", "2+2v2+2")
        for position in tables.game.from_array(tables.positions(slice_name, sample=600, seed=1))
        if not position.outcome() and tables.probe(position).value == value
    ]
    assert len(positions) >= count
    return [Turn(position, seed=seed) for seed, position in enumerate(random.Random(0).sample(positions, count))]


def count_losing_moves(tables, position):
    return sum(verdict.value == "loss" for _, verdict in tables.rank_moves(position))


@pytest.mark.parametrize("value", ["win", "draw", "loss"])
def test_move_preserves_value_and_depth(tables, value):
    player = PerfectPlayer(tables.game)
    turns = sample_turns(tables, value)
    moves = player.choose_all(turns)
    assert moves == [player.choose(turn) for turn in turns]
    for turn, move in zip(turns, moves, strict=True):
        assert tables.probe(turn.position.play(move)).before_move() == tables.probe(turn.position)


def test_drawing_move_leaves_the_most_losing_replies(tables):
    trap_player = PerfectPlayer(tables.game)
    random_draw_player = PerfectPlayer(tables.game, draws="random")
    weaker_trap_count = 0
    for turn in sample_turns(tables, "draw"):
        position = turn.position
        ranking = tables.rank_moves(position)
        traps = {
            move: count_losing_moves(tables, position.play(move))
            for move, verdict in ranking
            if verdict.value == "draw"
        }
        move = trap_player.choose(turn)
        assert traps[move] == max(traps.values())
        weaker_trap_count += traps[random_draw_player.choose(turn)] < traps[move]
        if len(traps) > 1:
            assert trap_player.choose(Turn(position, earlier=[position.play(move)])) in traps.keys() - {move}
    assert weaker_trap_count


@pytest.mark.parametrize(("errors", "minimum", "maximum"), [(1, 300, 300), (0.2, 40, 80)])
def test_mistakes_occur_at_the_error_rate(tables, errors, minimum, maximum):
    position = tables.game.position("b.w/.../.../....b./..w/.../wbw w 0 0")
    moves = make_player(f"perfect:errors={errors}", tables.game).choose_all(
        [Turn(position, seed=seed) for seed in range(300)]
    )
    assert minimum <= sum(tables.probe(position.play(move)).value != "loss" for move in moves) <= maximum


@pytest.mark.parametrize(
    ("name", "rules"),
    [("ad-elta-stelpur", {"counters": 2}), ("ahnu-and-dhivu", {"holes": 12, "pieces": 3, "must_move": False})],
)
def test_race_move_has_the_highest_win_probability(name, rules):
    game = load_game(name, **rules)
    rng = random.Random(1)
    tables = RaceTablebase(game)
    player = PerfectPlayer(game)
    position = game.start()
    for _ in range(2000):
        roll = game.draw_roll(rng)
        move = player.choose(Turn(position, roll))
        plays = {play.move: play for play in tables.rank_moves(position, roll)}
        assert plays[move].wins >= max(play.wins - play.error for play in plays.values()) - plays[move].error
        if (position := plays[move].position).outcome():
            break
    assert position.outcome()


def test_unknown_position_needs_a_fallback(tmp_path):
    game = load_game("nine-mens-morris")
    turn = Turn(game.start())
    with pytest.raises(MissingTableError, match="fallback=search"):
        make_player("perfect", game, tmp_path).choose(turn)
    with make_player("perfect:fallback=search,depth=2", game, tmp_path) as player:
        assert player.choose_all([turn]) == [player.choose_all([turn, turn])[1]]
        assert player.choose(turn) in turn.position.legal_moves()
    assert not list(tmp_path.rglob("*.tvt"))


@pytest.mark.parametrize("settings", [{"errors": 1.5}, {"errors": float("nan")}, {"draws": "sly"}])
def test_invalid_settings_are_rejected(settings):
    with pytest.raises(InputError, match="perfect player's"):
        PerfectPlayer(load_game("merrils"), **settings)


@pytest.mark.parametrize(("name", "rules"), [("merrils", {"pieces": 4}), ("malnirala", {})])
def test_drawn_openings_are_distinct_seeded_and_have_losing_moves(name, rules):
    tables = Tablebase(load_game(name, **rules))
    openings = find_drawn_openings(tables, 40, 5)
    assert len(set(map(compute_canonical_key, openings))) == 40
    assert openings == find_drawn_openings(tables, 40, 5) != find_drawn_openings(tables, 40, 6)
    for position in openings:
        assert tables.probe(position).value == "draw"
        assert count_losing_moves(tables, position)
