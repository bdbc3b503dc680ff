"""Grades, comparisons and the `grade` command."""

import pickle
import random
import re
import sys

import pytest

from tavern_solve import (
    InputError,
    Player,
    Puzzle,
    RaceTablebase,
    Tablebase,
    grade,
    write_puzzles,
)
from tavern_solve.arena.grading.suite import Question
from tavern_solve.arena.players.engine import EnginePlayer
from tests.helpers.suites import GAME, RACE, get_suite
from tests.helpers.support import ROOT

SMALL_GRADE_ARGUMENTS = ["merrils", "--rule", "pieces=4", "--positions", 40, "--seed", 1]


def choose_first_move(position):
    return min(position.legal_moves())


def test_seed_determines_grade_regardless_of_threads():
    grades = [grade(GAME, "random", 100, seed=seed, threads=threads) for seed, threads in [(3, 1), (3, 3), (4, 1)]]
    assert grades[0].answers == grades[1].answers != grades[2].answers
    assert pickle.loads(pickle.dumps(grades[0].suite)) == grades[0].suite


def test_seed_applies_to_global_rng():
    def choose(position, moves):
        return random.choice(moves)

    state = random.getstate()
    for options, other_options in (({"threads": 1}, {"threads": 2}), ({"in_process": True},) * 2):
        assert (
            grade(GAME, choose, get_suite(), **options).answers
            == grade(GAME, choose, get_suite(), **other_options).answers
        )
    assert random.getstate() == state


def test_blunder_count_matches_probes(tmp_path):
    tables = Tablebase(GAME)
    positions = [question.position for question in get_suite().questions]
    blunder_count = sum(
        tables.probe(position.play(choose_first_move(position))).before_move().value != tables.probe(position).value
        for position in positions
    )
    result = grade(GAME, choose_first_move, get_suite(), tables=tmp_path)
    assert (result.overall.blunders, result.blunder_rate) == (blunder_count, blunder_count / 300)
    for rates in result.by.values():
        assert sum(rate.blunders for rate in rates.values()) == blunder_count
    regrets = [answer.regret for answer in result.worst(1000)]
    assert len(regrets) == blunder_count and regrets == sorted(regrets, reverse=True) and {*regrets} == {0.5, 1}


def test_paired_comparison():
    perfect, noisy = (grade(GAME, spec, get_suite()) for spec in ("perfect", "perfect:errors=0.2"))
    assert perfect.blunder_rate == 0 < perfect.overall.blunder_rate95[1]
    assert noisy.overall.blunder_rate95[0] < 0.2 < noisy.overall.blunder_rate95[1]
    comparison = noisy.against(perfect)
    assert (comparison.better, comparison.first_worse, comparison.second_worse) == (1, noisy.overall.blunders, 0)
    assert comparison.difference == noisy.blunder_rate and comparison.p_value < 1e-6
    assert perfect.against(noisy).better == 0 and noisy.against(noisy).better is None
    with pytest.raises(InputError, match="different positions"):
        perfect.against(grade(GAME, "random", 10))


def test_race_is_graded_by_win_probability_lost():
    result = grade(RACE, "random", get_suite(RACE))
    tables = RaceTablebase(RACE)
    total_regret = 0
    for question, move, _, _ in result.answers:
        probabilities = {
            play_games.move: play_games.wins for play_games in tables.rank_moves(question.position, question.roll)
        }
        assert max(probabilities.values()) > min(probabilities.values())
        total_regret += max(probabilities.values()) - probabilities[move]
    low, high = result.overall.win_probability_lost95
    assert (
        0 < low < result.win_probability_lost == pytest.approx(total_regret / 300, abs=1e-6)
        and total_regret / 300 < high
    )
    perfect = grade(RACE, "perfect", get_suite(RACE))
    assert perfect.win_probability_lost == 0 and perfect.against(result).better == 0


def test_batch_player_gets_batches_and_is_not_closed():
    class Network:
        def __init__(self):
            self.sizes = []

        def choose_batch(self, positions):
            self.sizes.append(len(positions))
            return list(map(choose_first_move, positions))

        def close(self):
            self.sizes.clear()

    network = Network()
    assert (
        grade(GAME, network, get_suite()).answers
        == grade(GAME, choose_first_move, get_suite(), in_process=True).answers
    )
    assert network.sizes == [256, 44]


def test_fault_in_batch_affects_only_its_position():
    faulty_positions = [question.position for question in get_suite().questions[:3]]

    class FaultyPlayer(Player):
        name = "shaky"
        batches = True

        def choose(self, turn):
            if turn.position == faulty_positions[0]:
                raise RuntimeError("oops")
            return {faulty_positions[1]: "z9", faulty_positions[2]: None}.get(
                turn.position, choose_first_move(turn.position).upper()
            )

    result = grade(GAME, FaultyPlayer(), get_suite())
    assert result.faults == {"crash": 1, "illegal move": 2}
    assert all(answer.is_blunder for answer in result.answers[:3]) and "oops" in result.answers[0].reason
    assert result.answers[3:] == grade(GAME, choose_first_move, get_suite(), in_process=True).answers[3:]


def test_crashed_or_hung_player_is_restarted(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    questions = get_suite().questions[:20]
    (bot := tmp_path / "bot.py").write_text(
        "import os, time\n"
        "def choose(position):\n"
        f"    if str(position) == '{questions[2].position}': os._exit(3)\n"
        f"    if str(position) == '{questions[5].position}': time.sleep(60)\n"
        "    return min(position.legal_moves())\n"
    )
    result = grade(GAME, f"python:{bot}:choose", questions, timeout=1)
    assert result.faults == {"crash": 1, "hang": 1}
    assert [answer.move for answer in result.answers[6:]] == [
        choose_first_move(question.position) for question in questions[6:]
    ]


def test_engine_is_copied_and_original_is_unused():
    engine = EnginePlayer(GAME, [sys.executable, ROOT / "examples/ugi_engine.py", "merrils"])
    result = grade(GAME, engine, get_suite().questions[:30], threads=2)
    assert not result.faults and 0 < result.blunder_rate < 1 and engine._connection is None


def test_player_that_always_crashes_is_not_graded(cli, tmp_path):
    (bot := tmp_path / "bot.py").write_text("def choose(position):\n    return 1 / 0\n")
    run = cli(
        "grade", *SMALL_GRADE_ARGUMENTS, f"python:{bot}:choose", "--threads", 1, "--html", tmp_path / "report.html"
    )
    assert run.status == 1 and "ZeroDivisionError" in run.err and not list(tmp_path.glob("report*"))


@pytest.mark.parametrize("name", ["nine-mens-morris", "halatafl", "malnirala", "ahnu-and-dhivu"])
def test_fresh_install_grades_on_small_endings(cli, tmp_path, name):
    result = cli("grade", name, "random", "--positions", 50, "--seed", 1, "--tables", tmp_path, "--json").json
    assert result["positions"] == 50 and 0 < result["blunder_rate"] < 1 and result["coverage"]["share"] < 0.6


def test_puzzle_file_as_suite(cli, tmp_path):
    questions = [
        question for question in get_suite().questions if len(question.accepted) == 1 and question.result == "draw"
    ]
    puzzles = [
        Puzzle(
            f"p{index}",
            question.position,
            "save",
            min(question.depth, 98),
            question.accepted,
            question.accepted,
            difficulty=2,
        )
        for index, question in enumerate(questions[:8])
    ]
    write_puzzles(puzzles, file := tmp_path / "puzzles.jsonl")
    perfect, worst_player = cli(
        "grade", *SMALL_GRADE_ARGUMENTS[:3], "perfect", "perfect:errors=1", "--suite", file, "--json"
    ).objects
    assert (perfect["positions"], perfect["blunder_rate"], worst_player["by_level"]["easy"]["blunders"]) == (8, 0, 8)
    assert {blunder["id"] for blunder in worst_player["worst"]} == {puzzle.id for puzzle in puzzles}
    assert "not for halatafl" in cli("grade", "halatafl", "random", "--suite", file).err


def test_plain_questions_are_checked():
    start = GAME.start()
    result = grade(
        GAME, choose_first_move, [Question(start, ["A1"]), Question(start, ["d2"]), Question(start.play("a1"), ["g7"])]
    )
    assert [answer.is_blunder for answer in result.answers] == [False, True]
    assert "came twice" in result.suite.notes[0]
    for invalid_positions in (
        [],
        [start],
        [Question(start, [])],
        [Question(start, ["a1-a4"])],
        [Question(start, ["a1"], "3")],
        2.5,
    ):
        with pytest.raises(InputError):
            grade(GAME, "random", invalid_positions)


def test_command_output_and_html_report(cli, tmp_path):
    page = tmp_path / "report.html"
    players = ["random:name=<b>", "perfect"]
    first, second = cli("grade", *SMALL_GRADE_ARGUMENTS, *players, "--json", "--html", page).objects
    assert first["blunder_rate"] == grade(GAME, "random", 40, seed=1).blunder_rate
    assert second["comparison"]["better"] == "perfect"
    html = page.read_text()
    assert "&lt;b&gt;" in html and "<b>," not in html and not re.search(r'(src|href)="(?!#|data:)', html)
    assert html.count('class="chart"') == 4 and first["worst"][0]["position"] in html
    assert f"in {first['blunders']} of 40 positions" in cli("grade", *SMALL_GRADE_ARGUMENTS, *players).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hazard", "random"], "does not apply"),
        (["merrils", "perfet"], "Did you mean perfect"),
        (["merrils", "random", "--positions", 10**9], "from 1 to"),
        (["merrils", "random", "--timeout", "nan"], "timeout"),
        (["merrils", "random", "--html", "/no/such/page.html"], "cannot be written"),
        (["merrils", "random", "--suite", "x", "--positions", 5], "either"),
        ([*SMALL_GRADE_ARGUMENTS, "random", "python:no_such_module:choose"], "could not be imported"),
        ([*SMALL_GRADE_ARGUMENTS, "engine:./no-such-engine"], "cannot be run"),
    ],
)
def test_invalid_arguments_error_names_cause(cli, arguments, cause):
    run = cli("grade", *arguments)
    assert run.status == 2 and cause in run.err
