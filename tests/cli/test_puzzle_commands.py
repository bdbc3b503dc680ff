"""The `puzzles` commands."""

import json
from dataclasses import replace

import pytest

from tavern_solve import (
    booklet,
    load_game,
    make_puzzles,
    read_puzzles,
    write_puzzles,
)
from tavern_solve.puzzles.files import serialize_puzzles
from tests.helpers.puzzles import JSON_LINES, MALNIRALA, MERRILS, MORRIS


def test_make_check_and_show(cli, tmp_path):
    paths = [tmp_path / f"set.{suffix}" for suffix in ("jsonl", "csv", "html")]
    out_options = [argument for path in paths for argument in ("--out", path)]
    run = cli("puzzles", "make", "nine-mens-morris", "--count", 3, "--depth", 3, "--seed", 1, "--json", *out_options)
    puzzles = make_puzzles(load_game("nine-mens-morris"), 3, depth=3, seed=1)
    assert (run.status, run.out) == (0, paths[0].read_text())
    assert {"id", "position", "solution", "goal", "depth", "themes", "difficulty"} <= run.objects[0].keys()
    assert read_puzzles(paths[0]) == read_puzzles(paths[1]) == puzzles
    assert paths[2].read_text("utf-8") == booklet(puzzles)
    checked = cli("puzzles", "check", "-", "--tables", tmp_path, stdin=paths[1].read_bytes())
    assert (checked.status, checked.out) == (0, "3 puzzles: 3 proven by search.\n")
    assert cli("puzzles", "show", paths[0], "--format", "csv").out == paths[1].read_text()
    assert puzzles[0].task in cli("puzzles", "show", paths[1]).out


def test_check_fails_on_wrong_puzzle(cli, tmp_path):
    write_puzzles([MORRIS, replace(MERRILS, difficulty=1)], file := tmp_path / "set.csv")
    run = cli("puzzles", "check", file, "--json")
    assert (run.status, [(result["line"], result["valid"]) for result in run.objects]) == (1, [(2, True), (3, False)])


def test_hash_sign_in_id_is_not_comment(cli):
    puzzles = [MORRIS, replace(MERRILS, id="#2", depth=3), replace(MALNIRALA, id="# 3")]
    run = cli("puzzles", "check", "-", "--json", stdin=serialize_puzzles(puzzles, "csv").encode())
    expected = [(MORRIS.id, "proven"), ("#2", "wrong"), ("# 3", "proven")]
    assert (run.status, [(result["id"], result["status"]) for result in run.objects]) == (1, expected)


FOREIGN_PACK = {"puzzles": [{"id": str(index), "moves": ["g4-g7"]} for index in range(2000)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(FOREIGN_PACK, indent=2), "no puzzle in tavern-solve's format"),
        (json.dumps(FOREIGN_PACK), "no puzzle in tavern-solve's format"),
        ("\n".join(map(json.dumps, FOREIGN_PACK["puzzles"])), "lacks the keys version, game, position"),
        ("PuzzleId,FEN,Moves,Rating\na,8/8/8/8/8/8/8/K6k w - - 0 1,a1a2,900", "lack Version, Game, Goal, Depth"),
        ("PuzzleId,FEN\n", "lack Version, Game, Moves, Goal, Depth"),
    ],
    ids=["indented JSON", "one line of JSON", "other keys", "other columns", "header alone"],
)
def test_foreign_file_gives_one_error(cli, text, message):
    run = cli("puzzles", "check", "-", stdin=text.encode())
    assert (run.status, run.out, run.err.count("Error")) == (2, "", 1)
    assert message in run.err and len(run.err.splitlines()) <= 2


def test_list_of_wrong_puzzles_is_truncated(cli):
    text = (JSON_LINES[1] + "{}\n" * 50).encode()
    output = cli("puzzles", "check", "-", stdin=text).out
    assert output.count(" is wrong.") == 20 and "30 more puzzles failed" in output
    assert len(cli("puzzles", "check", "-", "--json", stdin=text).objects) == 51


def test_make_reports_incomplete_set(cli, monkeypatch):
    monkeypatch.setattr("tavern_solve.puzzles.generation.MAX_EMPTY_ATTEMPTS", 4)
    run = cli("puzzles", "make", "ahnu-and-dhivu", "--rule", "holes=8", "--rule", "pieces=3", "--count", 999, "--json")
    assert run.status == 1
    assert f"Found only {len(run.objects)} puzzles of the 999" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("make hazard", "hazard"),
        ("make merrils --depth 4", "odd number"),
        ("make merrils --depth 17", "goes to 15 plies"),
        ("make merrils --count 100001", "count must be from 1 to 100,000"),
        ("make merrils --theme blokade", "Did you mean blockade?"),
        ("make merrils --goal save --theme blockade", "belongs to the goal win"),
        ("make malnirala --theme sacrifice --depth 3", "at least 5"),
        ("make merrils --difficulty tough", "easy, medium, hard"),
        ("make merrils --out set.txt", ".jsonl, .csv or .html"),
        ("check missing.csv", "cannot be read"),
    ],
)
def test_invalid_arguments_error_names_cause(cli, arguments, message):
    run = cli("puzzles", *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in " ".join(run.err.split())
