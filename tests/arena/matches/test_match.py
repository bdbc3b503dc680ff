"""Matches: pairings, openings, adjudication, workers and reports."""

import io
import pickle
import random
import re
import sys
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from tavern_solve import Limits, Progress, load_game, match, read_records
from tavern_solve.arena.matches import game_runner
from tavern_solve.arena.matches.statistics import Sprt
from tavern_solve.core.symmetry import compute_canonical_key
from tavern_solve.terminal.standings import LiveStandings
from tests.helpers.arena import (
    choose_first,
    choose_last,
    play_seeded_match,
)

WEIGHTS = {"move": 0}


def choose_by_global_rng(position, moves):
    return random.choice(moves)


def choose_by_weights(position, moves):
    return moves[WEIGHTS["move"]]


def test_counts_follow_from_the_games(cli, tmp_path):
    arguments = ("match", "merrils", "mcts:playouts=5", "random", "--games", 39, "--max-plies", 60, "--out", tmp_path)
    summary = cli(*arguments, "--json").json
    records = sorted(read_records(tmp_path / "games.pgn"), key=lambda record: int(record.tags["Number"]))
    points = [{"1-0": 2, "1/2-1/2": 1, "0-1": 0}[record.result] for record in records]
    pairs = Counter(first + 2 - second for first, second in zip(points[::2], points[1::2], strict=True))
    assert (summary["games"], summary["pentanomial"]) == (40, [pairs[score] for score in range(5)])
    assert summary["endings"] == Counter(record.tags["Ending"] for record in records)
    assert {"elo", "elo95", "los", "llr"} <= summary.keys()
    for first, second in zip(records[::2], records[1::2], strict=True):
        assert (first.start, first.players) == (second.start, second.players[::-1])
    assert f"Endings: {max(summary['endings'], key=summary['endings'].get)}" in cli(*arguments).out


def test_both_games_of_a_pair_have_the_same_dice():
    def list_rolls(record, side):
        plies = zip(record.positions(), record.moves, strict=False)
        return [move.partition(":")[0] for position, move in plies if position.turn == side][:20]

    first, second, third, _ = play_seeded_match("ahnu-and-dhivu", "random", choose_first, games=4).records
    for side in ("white", "red"):
        assert list_rolls(first, side) == list_rolls(second, side) != list_rolls(third, side)
    assert list_rolls(first, "white") != list_rolls(first, "red")


def test_roll_frequencies_match_their_probabilities():
    records = play_seeded_match("ahnu-and-dhivu", "random", "random", games=60).records[::2]
    rolls = Counter(move[0] for record in records for move in record.moves)
    assert [rolls[score] / rolls.total() for score in "0135"] == pytest.approx([1 / 8, 3 / 8, 3 / 8, 1 / 8], abs=0.03)


def test_openings_are_distinct_until_exhausted():
    def list_opening_keys(games, **options):
        records = play_seeded_match("merrils", choose_first, choose_last, games=games, max_plies=1, **options).records
        return [compute_canonical_key(record.start) for record in records[::2]]

    assert len(set(list_opening_keys(600))) == 300
    assert list_opening_keys(20) == list_opening_keys(40)[:10] != list_opening_keys(20, seed=2)
    assert len(set(list_opening_keys(8, opening_plies=1))) == len(set(list_opening_keys(30, opening_plies=1))) == 4


def test_openings_from_a_file_and_from_the_tables(build_tables, tmp_path):
    tables = build_tables("merrils", {"pieces": 3})
    tables.solve()
    starts = [
        record.start
        for record in play_seeded_match(tables.game, choose_first, choose_last, games=8, openings="drawn").records
    ]
    assert {tables.probe(start).value for start in starts} == {"draw"}
    (tmp_path / "book.txt").write_text("\ufeffMy book\n" + "\r\n".join(map(str, starts)), "utf-8")
    result = play_seeded_match(tables.game, choose_first, choose_last, games=8, openings=tmp_path / "book.txt")
    assert [record.start for record in result.records] == starts


def test_identical_games_do_not_narrow_the_interval():
    few, many = (
        play_seeded_match("merrils", choose_first, choose_last, games=games, opening_plies=1) for games in (8, 80)
    )
    assert (many.games, many.pairing.repeated_pairs) == (80, 36)
    assert many.pairing.elo_estimate == few.pairing.elo_estimate
    undecided = play_seeded_match("merrils", choose_first, choose_last, openings="start", sprt=(0, 10), max_plies=4)
    assert (undecided.games, undecided.accepted) == (402, None)


def test_round_robin_and_gauntlet(cli):
    players = ("random:name=A", "mcts:playouts=20,name=B", "random:name=C")
    pairings = [summary["players"] for summary in cli("match", "halatafl", *players, "--games", 2, "--json").objects]
    assert pairings == [["A", "B"], ["A", "C"], ["B", "C"]]
    result = play_seeded_match("merrils", *players, games=10, gauntlet=True)
    rows = {row.player: row for row in result.standings}
    assert [rows[name].games for name in "ABC"] == [20, 10, 10]
    assert (rows["A"].wins, result.standings[0].player) == (rows["B"].losses + rows["C"].losses, "B")


def test_adjudication(build_tables):
    for record in play_seeded_match(
        "merrils", choose_first, choose_last, games=20, max_plies=30, repetitions=2
    ).records:
        max_repetitions = max(Counter(record.positions()).values())
        expected = "rules" if record.positions()[-1].outcome() else "repetition" if max_repetitions == 2 else "ply cap"
        assert record.tags["Ending"] == expected
        assert len(record.moves) == 30 if expected == "ply cap" else len(record.moves) <= 30
    tables = build_tables("merrils", {}, "3v3")
    won_position = tables.game.position(str(tables.stats("3v3").longest_win_position))
    options = {"start": won_position, "openings": "start", "games": 20}
    assert "table" not in play_seeded_match(tables.game, "random", "random", **options).endings
    for record in play_seeded_match(tables.game, "random", "random", adjudicate_by_tables=True, **options).records:
        end = record.positions()[-1]
        assert (record.tags["Ending"], len(record.moves)) == ("table", 1)
        assert (record.outcome.winner == end.turn) == (tables.probe(end).value == "win")
        assert (record.outcome.winner is None) == (tables.probe(end).value == "draw")


def test_limits_reach_the_players(monkeypatch):
    turns = []

    def record_turn(position, moves, turn):
        turns.append(turn)
        return moves[0]

    monkeypatch.setattr(game_runner, "time", SimpleNamespace(perf_counter=lambda: 0.0))
    play_seeded_match("merrils", record_turn, choose_first, games=2, max_plies=2, limits=Limits(nodes=7))
    play_seeded_match("merrils", record_turn, choose_first, games=2, max_plies=2, clock=(25, 1))
    assert [turn.limits for turn in turns] == [Limits(nodes=7)] * 2 + [Limits(time=2)] * 2
    assert turns[3].clock.left == (26, 25)


@pytest.mark.parametrize("name", ["merrils", "ad-elta-stelpur"])
def test_results_do_not_depend_on_the_workers(name):
    game = load_game(name)
    players = ("search:depth=1", choose_by_global_rng)
    state = random.getstate()
    in_process_result = play_seeded_match(game, *players, sprt=(0, 150), max_plies=300)
    assert random.getstate() == state
    assert in_process_result.accepted
    for threads in (1, 3):
        assert match(game, *players, sprt=(0, 150), max_plies=300, seed=1, threads=threads) == in_process_result


def test_sprt_stops_at_the_first_deciding_pair():
    sprt = Sprt(0, 100, alpha=0.01)
    result = play_seeded_match("merrils", "random", "mcts:playouts=30", sprt=sprt)
    before = result.pentanomial.copy()
    before[result.pairing.pair_scores[-1]] -= 1
    assert (result.accepted, sprt.accepted(sprt.llr(before))) == ("H0", None)


def test_a_batch_player_gets_batches_and_plays_the_same_games():
    class Network:
        def __init__(self):
            self.sizes = []

        def choose_batch(self, positions, moves, rngs):
            self.sizes.append(len(positions))
            return [rng.choice(legal) for legal, rng in zip(moves, rngs, strict=True)]

    def play_games(player, **options):
        records = match("merrils", player, "random", games=40, max_plies=30, seed=1, **options).records
        return [record.moves for record in records]

    network = Network()
    expected = play_games(lambda _, moves, rng: rng.choice(moves), in_process=True)
    assert play_games(network, in_process=True, batch=32) == play_games(Network(), threads=2, batch=8) == expected
    assert max(network.sizes) == 32


def test_a_training_loop_sees_its_latest_weights(monkeypatch):
    monkeypatch.setitem(WEIGHTS, "move", -1)
    (record, _) = match("merrils", choose_by_weights, choose_first, games=2, max_plies=1, threads=1).records
    assert record.moves[0] == record.start.legal_moves()[-1]


def test_a_player_that_cannot_be_pickled_plays_in_this_process():
    lock = threading.Lock()
    notes = []
    progress = Progress()
    progress.note = notes.append
    assert match("merrils", lambda _, moves: lock and moves[0], "random", games=2, progress=progress).games == 2
    assert "in this process" in notes[0]


def test_turn_history_is_an_immutable_snapshot():
    turns = []
    record, _ = play_seeded_match(
        "merrils", lambda _, moves, turn: turns.append(turn) or moves[0], choose_last, games=2
    ).records
    turn = turns[2]
    assert (turn.moves, turn.moves[-1], turn.moves[1:]) == (record.moves[:4], record.moves[3], record.moves[1:4])
    assert list(reversed(turn.earlier)) == record.positions()[3::-1]
    assert pickle.loads(pickle.dumps(turn)) == turn


def test_player_names_are_made_unique():
    names = play_seeded_match(
        "merrils", "random:name=A", "random:name=A", "random:name=A (1)", games=2, max_plies=1
    ).players
    assert len(set(names)) == 3


@pytest.mark.parametrize("arguments", [["--sprt", "0,300"], ["mcts:playouts=2", "--games", 4]])
def test_html_report_is_self_contained(cli, tmp_path, arguments):
    page = tmp_path / "out/report.html"
    run = cli("match", "merrils", "random:name=<b>", "search:depth=2", *arguments, "--out", page.parent, "--html", page)
    text = page.read_text("utf-8")
    assert run.status == 0
    assert ("&lt;b&gt;" in text, "<b>" in text, text.count("<figure") >= 3) == (True, False, True)
    assert not re.search(r"https?:|<script|\bnan\b|\bNone\b", text)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_live_standings_are_shown(monkeypatch, is_terminal):
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    monkeypatch.setenv("TERM", "xterm")
    stderr.isatty = lambda: is_terminal
    live = LiveStandings()
    live._refresh_interval = 0
    play_seeded_match("merrils", choose_first, choose_last, games=6, report=live)
    live.close()
    assert "4 of 6 games" in stderr.getvalue()
    assert "Elo" in stderr.getvalue()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("hazard random random", "does not apply"),
        ("merrils random", "number of players"),
        ("merrils random random --games 0", "number of games"),
        ("merrils random random random --games 400000", "to 333,333"),
        ("merrils random random --sprt 5", "such as 0,10"),
        ("merrils random random --sprt 5,0", "ELO0 below ELO1"),
        ("merrils random random random --sprt 0,5", "two players"),
        ("merrils random random --clock 1:30", "10+0.1"),
        ("merrils random random --clock 1 --time 1", "not both"),
        ("merrils random random --openings drwan", "random, drawn, start"),
        ("merrils random random --html no/such/directory.html", "cannot be written"),
        ("halatafl random random --adjudicate-by-tables", "no table"),
        ("ahnu-and-dhivu random random --openings drawn", "no draws"),
    ],
)
def test_invalid_argument_error_names_the_cause(cli, tmp_path, arguments, cause):
    run = cli("match", *arguments.split(), "--tables", tmp_path)
    assert (run.status, run.out, cause in run.err) == (2, "", True), run.err
