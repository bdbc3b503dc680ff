"""Saving a match's games, and resuming from them."""

import re
import shutil

import pytest

from tavern_solve import InputError, Limits, TavernError, load_game, read_records
from tests.helpers.arena import (
    choose_first,
    choose_last,
    play_seeded_match,
)
from tests.helpers.support import TESTS_DIRECTORY

WEIGHTS = {"move": 0}


def choose_by_weights(position, moves):
    return moves[WEIGHTS["move"]]


def test_match_resumes_from_any_truncation_of_its_file(tmp_path):
    def play_match():
        return play_seeded_match("merrils", "random", "random", games=4, max_plies=8, out=tmp_path)

    expected = play_match()
    file = tmp_path / "games.pgn"
    data = file.read_bytes()
    for size in [*range(0, len(data), 37), *range(len(data) - 10, len(data) + 1)]:
        file.write_bytes(data[:size])
        assert (play_match(), file.read_bytes()) == (expected, data), size


def test_version_1_match_resumes_and_can_be_extended(tmp_path):
    directory = shutil.copytree(TESTS_DIRECTORY / "data/match-v1", tmp_path / "match")
    game = load_game("merrils", pieces=4)
    result = play_seeded_match(game, "random", "random", games=6, max_plies=40, out=directory)
    assert result.records[:4] == read_records(TESTS_DIRECTORY / "data/match-v1/games.pgn")
    assert result.records == read_records(directory / "games.pgn")
    assert play_seeded_match(game, "random", "random", games=2, max_plies=40, out=directory).games == 2


def test_match_does_not_resume_with_other_settings(tmp_path, monkeypatch):
    bot = tmp_path / "bot.py"
    game = load_game("merrils")
    bot.write_text("def choose(position, moves): return moves[0]")
    options = {"games": 2, "out": tmp_path / "out", "openings": [game.start()]}
    players = (f"python:{bot}:choose", choose_by_weights)
    play_seeded_match(game, *players, **options)
    before = (tmp_path / "out/games.pgn").read_bytes()

    def assert_rejected(cause, game=game, players=players, **changes):
        with pytest.raises(InputError, match=cause):
            play_seeded_match(game, *players, **options | changes)

    assert_rejected("other rules", load_game("merrils", flying=True), openings="random")
    assert_rejected("other players", players=players[::-1])
    assert_rejected("other seed", seed=2)
    assert_rejected("other limits", limits=Limits(depth=2))
    assert_rejected("other adjudication", repetitions=0)
    assert_rejected("another opening", openings=[game.position(moves="d2")])
    assert_rejected("Another match", games=4, report=lambda _: play_seeded_match(game, *players, **options))
    with monkeypatch.context() as patch:
        patch.setitem(WEIGHTS, "move", -1)
        assert_rejected("other players")
    bot.write_text("def choose(position, moves): return moves[1]")
    assert_rejected("other players")
    assert (tmp_path / "out/games.pgn").read_bytes().startswith(before)


def test_games_are_saved_by_default(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    arguments = ("match", "merrils", "random", "random", "--games", 2, "--threads", 1)
    assert cli(*arguments, "--no-out").status == 0
    assert cli(*arguments, "python:no_such_module:choose").status == 2
    assert not list(tmp_path.glob("*/matches/*"))
    run = cli(*arguments, "--json")
    (directory,) = tmp_path.glob("*/matches/*")
    assert str(directory) in run.err
    assert cli(*arguments, "--out", directory, "--json").json == run.json


def test_damaged_match_directory_is_not_modified(tmp_path):
    play_seeded_match("merrils", choose_first, choose_last, games=4, out=tmp_path)
    file = tmp_path / "games.pgn"
    file.write_text(damaged := re.sub(r" 2\. \w+", " 2. z9", file.read_text(), count=1))
    with pytest.raises(TavernError, match=r"damaged\. Line \d+"):
        play_seeded_match("merrils", choose_first, choose_last, games=4, out=tmp_path)
    assert file.read_text() == damaged
