"""Users' functions, objects and classes as players."""

import pytest

from tavern_solve import InputError, Turn, load_game, make_player, match
from tests.helpers.support import ROOT

MERRILS = load_game("merrils")


def test_the_example_python_player_beats_random(cli):
    run = cli("match", "merrils", f"python:{ROOT}/examples/greedy.py:choose", "random", "--seed", 1, "--json")
    assert run.json["elo_low"] > 200


def test_class_is_instantiated_once_and_notified_of_each_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_bot.py").write_text(
        "class Bot:\n"
        "    def __init__(self, game): self.write_log(game.name)\n"
        "    def write_log(self, word):\n"
        "        with open('log', 'a') as file: print(word, file=file)\n"
        "    def new_game(self): self.write_log('game')\n"
        "    def close(self): self.write_log('closed')\n"
        "    def choose(self, position, roll): return position.legal_moves(roll)[0].partition(':')[2]\n"
    )
    assert not match("ahnu-and-dhivu", "python:own_bot:Bot", "random", games=2, threads=1).forfeits
    assert (tmp_path / "log").read_text().split() == ["ahnu-and-dhivu", "game", "game", "closed"]


def test_annotations_may_name_what_is_not_imported():
    def choose(position: Unknown, moves):  # noqa: F821
        return moves[0]

    assert make_player(choose, "merrils").choose(Turn(MERRILS.start())) == MERRILS.start().legal_moves()[0]


def test_files_with_the_same_name_are_distinct_players(tmp_path):
    for directory, move in (("old", "a1"), ("new", "g7")):
        (tmp_path / directory).mkdir()
        (tmp_path / directory / "bot.py").write_text(f"def choose(position): return {move!r}")
    players = [make_player(f"python:{tmp_path}/{directory}/bot.py:choose", MERRILS) for directory in ("old", "new")]
    assert [player.choose(Turn(MERRILS.start())) for player in players] == ["a1", "g7"]


def test_a_player_in_a_race_must_take_the_roll():
    with pytest.raises(InputError, match="must know the roll"):
        make_player(lambda position: position.legal_moves()[0], load_game("ahnu-and-dhivu"))
