"""A game that is registered from outside the package, with no compiled kernel, works through the generic code."""

import io
import pickle
from xml.etree import ElementTree

import pytest

from tavern_solve import (
    IllegalMoveError,
    InputError,
    Tablebase,
    game_names,
    load_game,
    match,
    perft,
    perft_divide,
    playouts,
    read_positions,
    read_records,
    write_records,
)
from tavern_solve.core.registry import register_game, unregister_game
from tavern_solve.games.symmetry import canonical

NAME = "tic-tac-toe"
WINNING_MOVES = "a1 a2 b1 b2 c1"


@pytest.fixture(autouse=True)
def game(request):
    register_game(NAME, "tests.integration.tic_tac_toe.game:TicTacToe")
    request.addfinalizer(lambda: unregister_game(NAME))
    return load_game(NAME)


def play_perfectly(position):
    """Choose a move by negamax, as a Python player."""
    scores = {}

    def compute_score(node):
        if node not in scores:
            if outcome := node.outcome():
                scores[node] = 0 if outcome.winner is None else 1 if outcome.winner == node.turn else -1
            else:
                scores[node] = max(-compute_score(child) for _, child in node.successors())
        return scores[node]

    return min(position.legal_moves(), key=lambda move: compute_score(position.play(move)))


def test_game_is_listed_with_its_rules(cli):
    assert NAME in game_names()
    assert NAME in cli("games").out
    assert cli("rules", NAME, "--json").json["readings"] == ["Crosses start."]


def test_name_cannot_be_registered_twice():
    with pytest.raises(ValueError, match="already registered"):
        register_game(NAME, "another.module:Game")


def test_moves_and_outcomes(game, cli):
    position = game.position(moves="1. B2 a1")
    assert str(position) == ".../.x./o.. x"
    assert position.legal_moves() == ["b1", "c1", "a2", "c2", "a3", "b3", "c3"]
    assert cli("moves", NAME, "--moves", "b2 a1", "--json").json["moves"] == sorted(position.legal_moves())
    with pytest.raises(IllegalMoveError, match="a1 is not legal"):
        position.play("a1")
    assert game.position(moves=WINNING_MOVES).outcome().winner == "crosses"
    assert (
        cli("show", NAME, "--rule", "misere=true", "--moves", WINNING_MOVES, "--json").json["outcome"]["winner"]
        == "noughts"
    )


def test_positions_round_trip(game):
    positions = [child for _, child in game.start().successors()]
    assert game.from_array(game.to_array(positions)) == pickle.loads(pickle.dumps(positions)) == positions
    file = io.StringIO("\n".join(["First moves", *map(str, positions)]))
    assert [position for _, position in read_positions(game, file)] == positions
    assert len(set(map(canonical, positions))) == 3  # a corner, an edge and the centre


def test_perft(game, cli):
    # No game ends before ply 5. Then 1,440 do: 8 lines, 3! orders of the crosses, and 6 * 5 choices for the noughts.
    assert perft(game.start(), 5) == 9 * 8 * 7 * 6 * 5
    assert perft(game.start(), 6, threads=2) == (9 * 8 * 7 * 6 * 5 - 1440) * 4
    assert cli("perft", NAME, 3, "--divide", "--json").json["divide"] == perft_divide(game.start(), 3)
    assert set(perft_divide(game.start(), 3).values()) == {8 * 7}


def test_drawings(game, cli, tmp_path):
    position = game.position(moves="b2 a1")
    lines = position.ascii().splitlines()
    assert (lines[2], lines[4], lines[-1]) == (" 2  . - X - .", " 1  O - . - .", "Crosses to move.")
    titles = {element.text for element in ElementTree.fromstring(position.svg()).iter()}
    assert {"cross on b2", "nought on a1"} <= titles
    assert position.ascii() in cli("show", NAME, "--moves", "b2 a1", "--svg", tmp_path / "board.svg").out
    assert (tmp_path / "board.svg").read_text().strip() == position.svg()


@pytest.mark.parametrize("operation", [lambda game: playouts(game.start()), Tablebase], ids=["playouts", "tables"])
def test_operation_that_needs_a_missing_component_is_an_error(game, operation):
    with pytest.raises(InputError, match="tic-tac-toe does not support this operation"):
        operation(game)


def test_match_in_worker_processes(game, tmp_path):
    options = {"games": 6, "opening_plies": 1, "seed": 1}
    result = match(game, play_perfectly, "random", threads=2, out=tmp_path / "match", **options)
    assert len(result.records) == 6
    winners = []
    for record in result.records:
        outcome = record.positions()[-1].outcome()
        assert outcome
        winners.append(outcome.winner and record.players[game.sides.index(outcome.winner)])
    assert "play_perfectly" in winners
    assert "random" not in winners  # every first move keeps the draw
    in_process_result = match(game, play_perfectly, "random", in_process=True, **options)
    assert [record.moves for record in in_process_result.records] == [record.moves for record in result.records]


def test_records_round_trip(tmp_path):
    game = load_game(NAME, misere=True)
    records = match(game, "random", "random", games=4, seed=1, in_process=True).records
    write_records(tmp_path / "games.pgn", records)
    loaded_records = list(read_records(tmp_path / "games.pgn"))
    assert [record.game for record in loaded_records] == [game] * 4
    assert list(map(str, loaded_records)) == list(map(str, records))


def test_match_command_writes_records_and_a_report(cli, game, tmp_path):
    directory = tmp_path / "match"
    report = tmp_path / "match.html"
    arguments = ["--games", 4, "--seed", 1, "--threads", 2, "--out", directory, "--html", report, "--json"]
    assert cli("match", NAME, "random", "random", *arguments).json["games"] == 4
    records = list(read_records(directory / "games.pgn"))
    assert [record.game for record in records] == [game] * 4
    assert all(record.positions()[-1].outcome() for record in records)
    assert game.title in report.read_text()
