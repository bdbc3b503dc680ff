"""The perfect player inside and outside the geese's proven strategy."""

import random

import pytest

from tavern_solve import (
    Limits,
    MissingTableError,
    Tablebase,
    Turn,
    load_game,
    make_player,
    match,
)
from tavern_solve.arena.players.perfect import PerfectPlayer


def test_the_geese_win_by_the_proof():
    game = load_game("halatafl")
    rng = random.Random(3)
    player = PerfectPlayer(game)
    position = game.start()
    for ply in range(326):
        is_random = position.turn == "fox" and rng.random() < 0.5
        move = rng.choice(position.legal_moves()) if is_random else player.choose(Turn(position, seed=ply))
        if (position := position.play(move)).outcome():
            break
    assert position.outcome().winner == "geese"


@pytest.mark.parametrize(("errors", "minimum", "maximum"), [(0, 0, 0), (0.2, 8, 32), (1, 100, 100)])
def test_the_geese_leave_the_proof_at_the_error_rate(errors, minimum, maximum):
    game = load_game("halatafl")
    position = game.position(moves="e6")
    values = {move: verdict.value for move, verdict in Tablebase(game).rank_moves(position)}
    with make_player(f"perfect:errors={errors}", game) as player:
        moves = player.choose_all([Turn(position, seed=seed) for seed in range(100)])
    assert minimum <= sum(values[move] == "unknown" for move in moves) <= maximum


def test_the_geese_finish_a_game_after_leaving_the_proof():
    options = {"openings": "start", "limits": Limits(depth=1), "max_plies": 40, "in_process": True}
    result = match("halatafl", "perfect:errors=1,name=erring", "search:depth=4", games=2, seed=1, **options)
    assert not result.forfeits
    (record,) = [record for record in result.records if record.players[1] == "erring"]
    assert Tablebase(result.game).probe_if_built(record.positions()[2]).value == "unknown"
    assert any("x" in move for move in record.moves[:-1])  # it also moves with fewer geese than the proof covers


def test_error_rate_gives_no_fallback_for_a_start_outside_the_proof():
    game = load_game("halatafl")
    with pytest.raises(MissingTableError, match="fallback=search"):
        PerfectPlayer(game, errors=1).choose(Turn(game.position(moves="e6 e4-e5")))
