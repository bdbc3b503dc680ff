"""Late moves, and matches that faults decide."""

import os
import time

import pytest

from tavern_solve import EnginePlayer, Limits, TavernError, Turn, load_game, make_player, match, match_report
from tavern_solve.arena.matches import game_runner
from tavern_solve.arena.players.base import Clock
from tavern_solve.reports.match import format_match


def choose_illegal_move(position):
    return "z9"


@pytest.fixture
def make_slow_player(monkeypatch):
    """Replace the game runner's timer by one that only the returned players advance."""

    class Timer:
        seconds = 0.0

        def perf_counter(self):
            return self.seconds

    monkeypatch.setattr(game_runner, "time", Timer())

    def make_player_taking(seconds):
        def choose_slowly(position, moves):
            game_runner.time.seconds += seconds
            return moves[0]

        return choose_slowly

    return make_player_taking


def test_late_moves_are_reported_and_survive_a_resume(make_slow_player, tmp_path):
    options = {"limits": Limits(time=0.1), "max_plies": 4, "in_process": True, "out": tmp_path}
    player = make_slow_player(1.5)
    for games in (2, 2, 4):
        result = match("merrils", player, "random", games=games, **options)
        assert result.as_json()[0]["late_moves"] == {"choose_slowly": 2 * games, "random": 0}
    for report in (format_match(result), match_report(result)):
        assert "choose_slowly made 8 late moves, up to 1.4 s past its time limit." in report
    assert [record.tags["LateMoves"] for record in result.records[:2]] == ["2 0", "0 2"]

    games_file = tmp_path / "games.pgn"
    games_file.write_text(games_file.read_text().replace('[LateMoves "2 0"]', '[LateMoves "1 0"]'))
    with pytest.raises(TavernError, match="damaged"):
        match("merrils", player, "random", games=4, **options)


@pytest.mark.parametrize(
    ("seconds", "options", "expected_count"),
    [
        (0.119, {"limits": Limits(time=0.1)}, 0),
        (0.121, {"limits": Limits(time=0.1)}, 2),
        (5, {}, 0),
        (5, {"clock": (10, 0)}, 0),
    ],
)
def test_only_a_move_past_its_limit_and_margin_is_late(make_slow_player, seconds, options, expected_count):
    result = match("merrils", make_slow_player(seconds), "random", games=2, max_plies=2, in_process=True, **options)
    assert result.late_moves["choose_slowly"] == expected_count
    assert ("late move" in format_match(result)) == bool(expected_count)


def test_late_moves_before_a_worker_dies_are_kept():
    def crash_after_late_move(position, moves, turn):
        time.sleep(0.02)
        return os._exit(1) if len(turn.moves) > 1 else moves[0]

    result = match("merrils", crash_after_late_move, "random", games=2, limits=Limits(time=0), threads=1)
    assert (result.endings, result.late_moves["crash_after_late_move"]) == ({"crash": 2}, 2)


@pytest.mark.parametrize("game", ["merrils", "ad-elta-stelpur"])
def test_own_limits_replace_the_time_limit_of_the_match(game):
    turn = Turn(load_game(game).start(), limits=Limits(time=1))
    expected = {"search": 1, "search:time=2": 2, "search:depth=9": None, "mcts": 1, "mcts:playouts=9": None}
    expected |= {"engine:x": 1, "engine:time=2 x": 2, "engine:depth=9 x": None}
    assert {spec: make_player(spec, game).get_time_limit(turn) for spec in expected} == expected
    engine = EnginePlayer(load_game(game), "x")
    assert engine.get_time_limit(Turn(turn.position)) == 0.1
    assert engine.get_time_limit(Turn(turn.position, limits=turn.limits, clock=Clock((9, 9), 0))) is None


def test_fault_warning_comes_first():
    result = match("merrils", "random", choose_illegal_move, games=10, in_process=True)
    warning = "Faults decided 10 of 10 decisive games"
    assert format_match(result).startswith(warning)
    page = match_report(result)
    assert page.index(warning) < page.index("Score")
    (summary,) = result.as_json()
    assert next(iter(summary.items())) == ("decided_by_faults", True)
    assert summary["forfeits"] == {"random": 0, "choose_illegal_move": 10}


def test_fault_warning_names_only_the_affected_pairings():
    players = ("random:name=A", "mcts:playouts=20,name=B", choose_illegal_move)
    result = match("merrils", *players, games=2, seed=1, in_process=True)
    assert [summary["decided_by_faults"] for summary in result.as_json()] == [False, True, True]
    assert format_match(result).count("Faults decided") == 2


def test_fault_warnings_are_capped():
    result = match("merrils", choose_illegal_move, *["random"] * 7, gauntlet=True, games=2, in_process=True)
    assert format_match(result).count("Faults decided") == 5
    assert "in 2 other pairings" in format_match(result)


def test_occasional_fault_gives_no_warning():
    def choose(position, moves, turn):
        return "z9" if turn.seed % 500 == 0 else moves[turn.seed % len(moves)]

    result = match("merrils", "random", choose, games=20, seed=1, in_process=True)
    assert result.forfeits
    assert not result.pairing.decided_by_faults
    assert "Faults decided" not in format_match(result) + match_report(result)
