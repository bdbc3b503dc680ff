"""External UGI and UCI engines as players."""

import pytest

from tavern_solve import Limits, Turn, load_game, make_player, match
from tests.helpers.arena import make_engine_spec
from tests.helpers.support import ROOT

MERRILS = load_game("merrils")


@pytest.mark.parametrize("name", ["halatafl", "malnirala", "ad-elta-stelpur"])
def test_the_example_engine_plays(name):
    spec = make_engine_spec(name, script=ROOT / "examples/ugi_engine.py")
    result = match(name, spec, "random", games=2, max_plies=60, seed=1, in_process=True)
    assert (result.games, result.forfeits) == (2, [])


def test_the_example_engine_answers_queries():
    with make_player(make_engine_spec("merrils", script=ROOT / "examples/ugi_engine.py"), MERRILS) as player:
        connection = player.start()
        setup = "position fen wb./.../.../b...../.../.../... w 0 0\n"
        answers = [
            connection.send_request(f"{setup}query {query}\n", ("response",), 10)[1]
            for query in ("p1turn", "gameover", "result")
        ]
    assert answers == ["true", "true", "p2win"]


def test_commands_sent_to_a_uci_engine(tmp_path):
    log = tmp_path / "a log; with $words"
    spec = make_engine_spec("malnirala", "none", log, "uci", settings="name=Old 'option.Skill Level=3'")
    result = match("malnirala", spec, "random", games=2, max_plies=2, clock=(5, 0.5), seed=1, in_process=True)
    commands = log.read_text().splitlines()
    record = result.records[0]
    assert record.players[0] == "Old"
    assert commands[1:7] == ["ugi", "uci", "setoption name Skill Level value 3", "isready", "ucinewgame", "isready"]
    assert commands[7:9] == [f"position fen {record.start} 0 1", "go wtime 5000 btime 5000 winc 500 binc 500"]
    assert commands[-1] == "quit"


def test_commands_sent_to_a_ugi_engine_in_a_race(tmp_path):
    game = load_game("ad-elta-stelpur")
    with make_player(
        make_engine_spec(game.name, "none", tmp_path / "log", settings="protocol=ugi depth=3"), game
    ) as player:
        position = game.position(moves="42:pass")
        move = player.choose(Turn(position, "61", earlier=[game.start()], moves=["42:pass"], limits=Limits(time=1)))
    assert move in position.legal_moves("61")
    assert (tmp_path / "log").read_text().splitlines()[3:5] == ["position startpos moves 42:pass", "go roll 61 depth 3"]


def test_engine_that_cannot_start_is_an_input_error(cli, tmp_path):
    for spec, cause in (
        ("engine:./no-such-program", "cannot be run"),
        (make_engine_spec(script=tmp_path / "missing.py"), "exited with status 2, saying"),
        (make_engine_spec("merrils", "none", tmp_path / "log", settings="option.Skill=1"), "Did you mean Skill Level"),
    ):
        run = cli("match", "merrils", spec, "random")
        assert (run.status, cause in run.err) == (2, True), run.err
