"""Reviews, checked against single probes, and for keeping estimates apart from proofs."""

import random

import pytest

from tavern_solve import Limits, RaceTablebase, Record, Tablebase, load_game, review
from tavern_solve.arena.records.record import write_records
from tavern_solve.tablebase.move_value import compute_regret

GAME = load_game("merrils", pieces=4)
RANK = {"loss": 0, "draw": 1, "win": 2}


def make_random_record(game, seed, plies=60):
    rng = random.Random(seed)
    position = game.start()
    moves = []
    while len(moves) < plies and not position.outcome():
        moves.append(rng.choice(position.legal_moves(game.draw_roll(rng))))
        position = position.play(moves[-1])
    return Record(game.start(), moves, ("one", "<two>"), position.outcome())


@pytest.mark.parametrize("seed", range(3))
def test_mistakes_are_the_moves_that_lose_value(seed):
    result = review(make_random_record(GAME, seed))
    tables = Tablebase(GAME)
    mistake_possible_count = 0
    for step in result.steps:
        ranked = dict(tables.rank_moves(step.position))
        best = tables.probe(step.position)
        mistake_possible_count += len({verdict.value for verdict in ranked.values()}) > 1
        assert (step.mark == "mistake") == (ranked[step.move].value != best.value)
        assert (step.value, step.best_value, step.estimate) == (ranked[step.move], best, None)
        assert (step.better is not None) == (best.value != "loss" and step.value != best)
        assert step.better is None or ranked[step.better] == best
    assert result.mistakes and (result.overall.positions, result.overall.unknown) == (mistake_possible_count, 0)


def test_race_regret_matches_probes():
    game = load_game("ad-elta-stelpur", counters=3)
    result = review(make_random_record(game, 1))
    tables = RaceTablebase(game)
    regrets = {"white": 0, "red": 0}
    for step in result.steps:
        probabilities = {play.move: play.wins for play in tables.rank_moves(step.position, step.move.partition(":")[0])}
        regrets[step.position.turn] += max(probabilities.values()) - probabilities[step.move]
    assert {side: summary.win_probability_lost for side, summary in result.by_side.items()} == pytest.approx(
        regrets, abs=1e-5
    )
    assert min(regrets.values()) > 0


def test_search_marks_only_proven_mistakes(tmp_path, monkeypatch):
    monkeypatch.setattr(Tablebase, "build_small_tables", lambda tablebase: None)
    tables = Tablebase(GAME)
    marks = set()
    for seed in range(6):
        for step in review(make_random_record(GAME, seed), tables=tmp_path, search=Limits(nodes=10_000)).steps:
            ranked = dict(tables.rank_moves(step.position))
            true_regret = compute_regret(tables.probe(step.position), ranked[step.move])
            marks.add(step.mark)
            assert step.value.value in ("unknown", ranked[step.move].value)
            assert (step.estimate is not None) == (step.mark in ("doubtful", "unknown"))
            if step.estimate is None:
                assert (step.mark == "mistake") == bool(true_regret)
            if step.mark == "mistake":
                assert RANK[ranked[step.better].value] > RANK[ranked[step.move].value]
    assert marks >= {"doubtful", "unknown", "sound"}


def test_leaving_proven_strategy_is_not_mistake():
    game = load_game("halatafl")
    steps = review(Record(game.start(), ["e6", "e4-e5"]), search=None).steps
    assert [step.mark for step in steps] == ["sound", "unknown"]
    assert (steps[1].better, steps[1].best_value.source) == ("b4-a5", "proof")


def test_opening_without_table_is_marked_unknown(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(Tablebase, "build_small_tables", lambda tablebase: None)
    arguments = ["review", "nine-mens-morris", "--moves", "1. a1 d6 2. d1 b4 3. g1xd6", "--tables", tmp_path]
    result = cli(*arguments, "--json").json
    text = cli(*arguments, "--all").out
    assert (result["positions"], result["blunder_rate"], result["unknown"]) == (0, None, 5)
    assert text.count("  estimate") == 5 and "plies 1 to 5" in text


def test_file_inputs_typed_moves_and_html(cli, tmp_path):
    records = [make_random_record(GAME, seed) for seed in range(2)]
    write_records(file := tmp_path / "games.pgn", records)
    reviews = cli("review", file, "--json", "--html", page := tmp_path / "review.html").objects
    assert [output["blunder_rate"] for output in reviews] == [review(record).overall.blunder_rate for record in records]
    assert cli("review", "-", "--number", 2, "--json", stdin=file.read_bytes()).json == reviews[1]
    (moves_file := tmp_path / "moves.txt").write_text(typed_moves := " ".join(records[0].moves).upper())
    for source in [moves_file], ["--moves", typed_moves]:
        assert cli("review", "merrils", "--rule", "pieces=4", *source, "--json").json["steps"] == reviews[0]["steps"]
    (transcript := tmp_path / "dice.txt").write_text("tavern-solve transcript, version 1: hazard")
    assert "no choices" in cli("review", transcript).err and cli("review", tmp_path, "--json").objects == reviews
    mistake = reviews[0]["mistakes"][0]
    html = page.read_text()
    assert mistake["position"] in html and "&lt;two&gt;" in html and "<two>" not in html
    assert any(mistake["move"] in line and mistake["better"] in line for line in cli("review", file).out.splitlines())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give a file"),
        (["merrils"], "Give a file"),
        (["nothing.pgn"], "no file"),
        (["--moves", "d2"], "Give a game"),
        (["merrils", "--moves", "d2 d2"], "not legal"),
        (["hazard", "--moves", "d2"], "does not apply"),
        (["merrils", "--moves", "d2", "--number", 2], "--number must be at most 1, the number of games, got 2"),
    ],
)
def test_invalid_arguments_error_names_cause(cli, arguments, cause):
    run = cli("review", *arguments)
    assert run.status == 2 and cause in run.err


def test_given_rules_apply_to_a_record_that_states_none(cli, tmp_path):
    text = b"Game: merrils\n1. d2 d6 2. a1 a7 3. g1 d1 4. g4 d7"
    page = tmp_path / "review.html"
    result = cli("review", "merrils", "--rule", "pieces=4", "-", "--json", "--html", page, stdin=text).json
    assert [mistake["ply"] for mistake in result["mistakes"]] == [4, 5, 7, 8]
    assert "pieces=4; min_pieces=1; flying=false; mills_safe=true" in page.read_text()


def test_a_record_must_agree_with_the_given_game_and_rules(cli, tmp_path):
    (file := tmp_path / "game.pgn").write_text('[Game "merrils"] [Rules "pieces=4"] d2 d6')
    (rules_file := tmp_path / "house.toml").write_text('game = "merrils"\npieces = 9')
    for arguments, cause in [
        (["nine-mens-morris"], "a game of merrils, not nine-mens-morris"),
        (["merrils", "--rule", "pieces=5"], "has pieces=4, and the given rules have pieces=5"),
        (["merrils", "--rule", "pieces=9"], "given rules have pieces=9"),
        ([rules_file], "given rules have pieces=9"),
    ]:
        run = cli("review", *arguments, file)
        assert run.status == 2 and cause in run.err
    expected = cli("review", file, "--json").json
    assert cli("review", "merrils", file, "--json").json == expected
    assert cli("review", "merrils", "--rule", "pieces=4", "--moves", "d2; d6", "--json").json == expected
