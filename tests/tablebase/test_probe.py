"""Probing depth tables, one position at a time and in batches."""

from random import Random

import numpy as np
import pytest

from tavern_solve import InvalidPositionError, Tablebase, load_game
from tests.oracles.boards import merrils as naive

GAME = load_game("merrils", pieces=4)
SIGNS = {"win": 1, "draw": 0, "loss": -1}


@pytest.fixture
def tables():
    return Tablebase(GAME)


@pytest.fixture(scope="module")
def positions():
    rng = Random(7)
    rules = naive.Rules("merrils", pieces=4)
    return [GAME.position(rules.make_random_position(rng)) for _ in range(300)]


def test_moves_are_ranked_and_lines_end_the_game(tables, positions):
    seen_values = set()
    for position in positions:
        verdict = tables.probe(position)
        moves = tables.rank_moves(position)
        line = tables.best_line(position)
        seen_values.add(verdict.value)
        assert sorted(move for move, _ in moves) == sorted(position.legal_moves())
        scores = [SIGNS[value] * (1000 - (depth or 0)) for _, (value, depth, *_) in moves]
        assert scores == sorted(scores, reverse=True)
        assert not moves or moves[0].verdict == verdict
        end = GAME.position(str(position), line)
        if verdict.value == "draw":
            assert line
            assert tables.probe(end).value == "draw"
        else:
            assert len(line) == verdict.depth
            assert (end.outcome().winner == position.turn) == (verdict.value == "win")
    assert seen_values == set(SIGNS)


def test_batch_agrees_with_single_probes(tables, positions):
    values, depths = tables.probe_batch(GAME.to_array(positions).reshape(30, 10))
    verdicts = list(map(tables.probe, positions))
    assert values.shape == depths.shape == (30, 10)
    assert values.ravel().tolist() == [SIGNS[verdict.value] for verdict in verdicts]
    assert depths.ravel().tolist() == [-1 if verdict.depth is None else verdict.depth for verdict in verdicts]
    assert len(tables.probe_batch(GAME.to_array([])).values) == 0


@pytest.mark.parametrize(
    ("field", "value"), [("white", 1 << 24), ("white", 31), ("black", 1), ("turn", 2), ("black_hand", 200)]
)
def test_invalid_record_error_names_its_index(tables, field, value):
    records = GAME.to_array([GAME.position(moves="b4")] * 3)
    records[field][2] = value
    for function in (tables.probe_batch, GAME.from_array):
        with pytest.raises(InvalidPositionError, match="Record 2"):
            function(records)


def test_other_arrays_and_other_games_are_rejected(tables):
    with pytest.raises(InvalidPositionError, match="needs the fields"):
        tables.probe_batch(np.zeros(3))
    wide_records = np.zeros(1, [(name, "i8") for name in GAME.dtype.names])
    wide_records["white_hand"] = 256
    with pytest.raises(InvalidPositionError, match="out of range"):
        tables.probe_batch(wide_records)
    with pytest.raises(InvalidPositionError, match="position of nine-mens-morris"):
        tables.probe(load_game("nine-mens-morris").start())


def test_line_command_lists_each_step(cli):
    game = load_game("merrils")
    text = "b.w/.../.../....b./..w/.../wbw w 0 0"
    steps = cli("line", "merrils", "--position", text, "--json").objects
    assert [step["move"] for step in steps] == cli("probe", "merrils", "--position", text, "--json").json["line"]
    assert [step["depth"] for step in steps] == list(range(33, 0, -1))
    for step in steps:
        position = game.position(step["position"])
        assert str(position.play(step["move"])) == step["after"]
        best = {move for move, verdict in Tablebase(game).rank_moves(position) if verdict.depth == step["depth"]}
        assert best == {step["move"], *step["as_good"]}
    assert cli("line", "merrils", "--position", text, "--boards").out.count(" plays ") == 33
    assert "White won" in cli("line", "merrils", "--position", steps[-1]["after"]).out
    assert "for ever" in cli("line", "malnirala", "--position", "k9/10/10/10/10/10/10/10/10/K9 w - -").out


@pytest.mark.parametrize(("name", "slice"), [("merrils", "4v3"), ("halatafl", "Fv2"), ("malnirala", "KPvK")])
def test_best_move_is_the_first_ranked(build_tables, name, slice):
    tables = build_tables(name, {}, slice)
    for position in tables.game.from_array(tables.positions(slice, sample=200, seed=1)):
        assert tables.best_move(position) == next((ranked.move for ranked in tables.rank_moves(position)), None)
