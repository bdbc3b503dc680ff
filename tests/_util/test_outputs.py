"""The output rule, for every command and for the Python API."""

import ast
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

import tavern_solve
from tavern_solve import InputError, Tablebase, load_game, read_puzzles
from tavern_solve.arena.datasets.staging import stage_files
from tavern_solve.cli import program
from tavern_solve.cli.outputs import OutputDirectory, OutputFile
from tavern_solve.puzzles import generation
from tavern_solve.terminal.standings import LiveStandings
from tests.helpers.support import PROGRAM, ROOT, TESTS_DIRECTORY

# For each option that writes a file: the command's other arguments, and a valid extension.
FILE_OPTIONS = {
    ("show", "--svg"): ("rules.toml", ".svg"),
    ("odds", "--publish"): ("rules.toml", ".json"),
    ("match", "--html"): ("rules.toml random random", ".html"),
    ("grade", "--html"): ("rules.toml random", ".html"),
    ("review", "--html"): ("rules.toml --moves d2", ".html"),
    ("handout", "--out"): ("rules.toml", ".html"),
    ("puzzles make", "--out"): ("rules.toml", ".csv"),
    ("puzzles show", "--out"): ("rules.toml", ".csv"),
    ("tables export", "--out"): ("rules.toml 2v2", ".csv"),
    ("tables publish", "--out"): ("rules.toml 2v2", ".json"),
    ("proof build", "--out"): ("rules.toml", ".xz"),
    ("proof survey", "--out"): ("rules.toml", ".json"),
}
DIRECTORY_OPTIONS = {("match", "--out"), ("dataset", "--out"), ("play", "--out")}
INPUT_OPTIONS = {
    ("probe", "--file"),
    ("analyse", "--file"),
    ("grade", "--suite"),
    ("play", "--resume"),
    ("serve", "--puzzles"),
}
# Modules that write only files of the program's own, and so do not use `outputs.py`.
INTERNAL_WRITERS = {
    "_util/outputs.py",
    "_util/files.py",
    "arena/datasets/writer.py",
    "arena/matches/journal.py",
    "arena/datasets/staging.py",
    "games/halatafl/strategy.py",
    "games/halatafl/proof.py",
    "tablebase/writer.py",
}
SHORT_MATCH = "match merrils random random --games 4 --max-plies 10 --threads 1 --seed 1"
MAKE_PUZZLES = "puzzles make merrils --depth 3 --seed 1 --threads 1"
MAKE_DATASET = "dataset merrils 3v2 --count 60 --shard-size 20 --seed 1 --threads 1 --out data"

each_file_option = pytest.mark.parametrize(("command", "option"), FILE_OPTIONS)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def read_tree(directory="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


def assert_refused(cli, command_line, message):
    before = read_tree()
    run = cli(*shlex.split(command_line))
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert read_tree() == before


def iterate_commands(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from iterate_commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_every_path_option_is_declared_as_input_or_output():
    options_by_type = {OutputFile: set(), OutputDirectory: set(), None: set()}
    for name, command in iterate_commands(program):
        for parameter in command.params:
            key = name, parameter.opts[0]
            kind = type(parameter.type)
            assert "w" not in getattr(parameter.type, "mode", ""), key
            names_path = (
                re.search("FILE|DIR|PATH", parameter.metavar or "")
                or re.search("out|html|svg|file|save|publish", parameter.name)
                or isinstance(parameter.type, click.Path | click.File)
            )
            if kind in options_by_type:
                options_by_type[kind].add(key)
            elif names_path and key[1].startswith("--") and not parameter.is_flag and parameter.type is not click.FLOAT:
                options_by_type[None] |= {key} if parameter.name not in ("tables", "openings") else set()
    assert options_by_type == {OutputFile: set(FILE_OPTIONS), OutputDirectory: DIRECTORY_OPTIONS, None: INPUT_OPTIONS}


def is_write_call(node):
    if not isinstance(node, ast.Call):
        return False
    name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
    arguments = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "mode")]
    modes = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
    opens_for_writing = name == "open" and any(re.fullmatch(r"[wax][bt]?\+?|rb?\+", str(mode)) for mode in modes)
    return opens_for_writing or name in ("open_atomic", "write_text", "write_bytes", "savez", "tofile", "copyfile")


def test_only_internal_writers_open_files_directly():
    package = ROOT / "tavern_solve"
    writers = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if any(map(is_write_call, ast.walk(ast.parse(path.read_text("utf-8")))))
    }
    assert writers == INTERNAL_WRITERS


@each_file_option
def test_option_is_checked_before_command_runs(cli, command, option):
    """`rules.toml` is invalid, so a command that started would report that instead."""
    arguments, extension = FILE_OPTIONS[command, option]
    Path("rules.toml").write_text("invalid")
    Path(f"hard{extension}").hardlink_to("rules.toml")
    Path(f"soft{extension}").symlink_to("rules.toml")
    Path(f"protected{extension}").touch(0o444)
    Path(f"directory{extension}").mkdir()
    for name, message in {
        "rules.toml": "another format",
        "picture.PNG": "another format",
        f"soft{extension}": "is a link to",
        f"hard{extension}": "would replace the input rules.toml",
        f"protected{extension}": "is read-only",
        f"directory{extension}": "cannot be written",
        f"missing/out{extension}": "cannot be written",
        "missing/": "cannot be written",
    }.items():
        assert_refused(cli, f"{command} {arguments} {option} {name}", message)


@pytest.mark.parametrize("name", ["a.csv", "./a.csv", "sub/../a.csv", "~/a.csv", "soft.csv", "hard.csv", "alias/a.csv"])
def test_input_is_recognised_under_any_name(cli, tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copyfile(TESTS_DIRECTORY / "data/puzzles-v1/puzzles.csv", "a.csv")
    Path("sub").mkdir()
    Path("alias").symlink_to(".")
    Path("soft.csv").symlink_to("a.csv")
    Path("hard.csv").hardlink_to("a.csv")
    assert_refused(cli, f"puzzles show a.csv --out {name}", "would replace the input a.csv")


@pytest.mark.parametrize(
    ("source", "command_line"),
    [
        ("game", "review game --html out"),
        ("game", "review merrils game --html out"),
        ("run/games.pgn", "review run --html out"),
        ("run/match.json", "review run --html out"),
        ("suite", "grade merrils random --suite suite --html out"),
        ("book", "match merrils random random --openings book --html out"),
        ("bot.py", "match merrils random python:bot.py:choose --html out"),
        ("module_bot.py", "grade merrils python:module_bot:choose --html out"),
        ("program", "match merrils random engine:./program --html out"),
        ("Weights", "match merrils random 'engine:option.EvalFile=Weights ./program' --html out"),
        ("tables/merrils-0/3v3.tvt", "tables export merrils 3v3 --tables tables --out out"),
        ("tables/halatafl-0/proof.xz", "handout halatafl --tables tables --out out"),
    ],
)
def test_each_kind_of_input_is_protected(cli, source, command_line):
    Path(source).parent.mkdir(parents=True, exist_ok=True)
    Path(source).write_text("input")
    Path("out").hardlink_to(source)
    assert_refused(cli, command_line, "would replace the input")


def test_partial_file_given_as_input_is_protected(cli):
    shutil.copyfile(TESTS_DIRECTORY / "data/puzzles-v1/puzzles.csv", "a.csv.0.partial")
    assert_refused(cli, "puzzles show a.csv.0.partial --out a.csv", "would replace the input")


@pytest.mark.parametrize(("stream", "message"), [("stdin", "standard input"), ("stdout", "standard output")])
def test_redirected_file_is_protected(stream, message):
    shutil.copyfile(TESTS_DIRECTORY / "data/puzzles-v1/puzzles.csv", "a.csv")
    before = read_tree()
    with Path("a.csv").open("r+") as file:
        streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, stream: file}
        run = subprocess.run([*PROGRAM, "puzzles", "show", "-", "--out", "a.csv"], text=True, **streams)
    assert (run.returncode, read_tree()) == (2, before)
    assert message in run.stderr


def test_outputs_must_not_collide(cli):
    Path("link.csv").symlink_to("a.csv")
    for command_line in (
        f"{MAKE_PUZZLES} --out a.csv --out ./a.csv",
        f"{MAKE_PUZZLES} --out a.csv --out link.csv",
        f"{SHORT_MATCH} --out run --html run",
    ):
        assert_refused(cli, command_line, "are the same file")


def test_match_directory_files_are_protected(cli):
    assert cli(*SHORT_MATCH.split(), "--out", "run", "--html", "run/report.html").status == 0
    assert_refused(cli, "review run/games.pgn --html run/games.pgn", "another format")
    assert_refused(cli, f"{SHORT_MATCH} --out run --html run/match.json", "another format")
    assert_refused(cli, f"{SHORT_MATCH} --out run --openings run/games.pgn", "would replace the input")
    with pytest.raises(InputError, match="would replace the input"):
        tavern_solve.match("merrils", "random", "random", openings="run/games.pgn", out="run")
    Path("run/games.pgn").chmod(0o444)
    assert_refused(cli, f"{SHORT_MATCH} --out run", "is read-only")
    with pytest.raises(InputError, match="is read-only"):
        tavern_solve.match("merrils", "random", "random", out="run")


def test_match_directory_may_be_named_like_the_game(cli):
    for _ in range(2):
        assert cli(*SHORT_MATCH.split(), "--out", "merrils").status == 0


@pytest.mark.parametrize(
    "command_line",
    [
        f"{MAKE_PUZZLES} --format jsonl --out a.csv",
        "tables export merrils 2v2 --format npy --out a.csv",
        "play merrils --out game.html",
        "play hazard --out game.pgn",
    ],
)
def test_extension_must_match_chosen_format(cli, command_line):
    assert_refused(cli, command_line, "another format")


@pytest.mark.parametrize("name", ["board.svg", "board.SVG", "board", "board-v1.2", "tmp.Xq3ZkP", os.devnull])
def test_named_file_is_replaced(cli, name):
    Path(name).write_text("old")
    assert cli("show", "merrils", "--svg", name).status == 0
    assert Path(name).read_text()[:4] == ("" if name == os.devnull else "<svg")


def test_default_name_never_replaces_a_file(cli):
    Path("hazard-handout.html").write_text("old")
    names = [cli("handout", "hazard", "--json").json["file"] for _ in range(2)]
    assert names == ["hazard-handout-2.html", "hazard-handout-3.html"]
    assert Path("hazard-handout.html").read_text() == "old"
    assert Path(names[0]).read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("extension", "write"),
    [
        (".pgn", lambda path: tavern_solve.write_records(path, [])),
        (".jsonl", lambda path: tavern_solve.write_puzzles([], path)),
        (
            ".html",
            lambda path: tavern_solve.booklet(read_puzzles(TESTS_DIRECTORY / "data/puzzles-v1/puzzles.csv"), path),
        ),
        (".html", lambda path: tavern_solve.handout(load_game("hazard"), path)),
        (".json", lambda path: tavern_solve.publish_odds(load_game("hazard"), path)),
        (".json", lambda path: tavern_solve.publish(Tablebase(load_game("merrils")), path, ["2v2"])),
        (
            ".json",
            lambda path: tavern_solve.publish_race(tavern_solve.RaceTablebase(load_game("ad-elta-stelpur")), path),
        ),
        (".csv", lambda path: Tablebase(load_game("merrils")).export("2v2", path, format="csv")),
        (".xz", lambda path: tavern_solve.build_proof(load_game("halatafl"), path)),
        (".json", lambda path: tavern_solve.survey_proofs(load_game("halatafl"), path)),
    ],
)
def test_python_writers_follow_the_rule(extension, write):
    Path(f"protected{extension}").touch(0o444)
    Path("rules.toml").write_text("old")
    before = read_tree()
    with pytest.raises(InputError, match="is read-only"):
        write(f"protected{extension}")
    with pytest.raises(InputError, match="another format"):
        write("rules.toml")
    assert read_tree() == before


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_incomplete_puzzle_set_is_saved_under_new_name(cli, monkeypatch, is_interrupted):
    real_search = generation.generate_by_search
    yielded_puzzles = []

    def stop_after_first_puzzle(*arguments):
        for candidate in () if yielded_puzzles else real_search(*arguments):
            yielded_puzzles.append(candidate.puzzle)
            yield candidate
            if is_interrupted:  # within the job that found the puzzle
                raise KeyboardInterrupt
            return

    monkeypatch.setattr(generation, "generate_by_search", stop_after_first_puzzle)
    for name in "a.csv", "a-incomplete.csv":
        Path(name).write_text("old")
    run = cli(*MAKE_PUZZLES.split(), "--count", 5, "--out", "a.csv", "--out", "b.jsonl")
    assert (run.status, run.out) == (1, "Wrote 1 puzzle to a-incomplete-2.csv and b.jsonl.\n")
    assert "a.csv is unchanged" in run.err
    assert ("Stopped with 1 puzzle of the 5" if is_interrupted else "Found only 1 puzzle of the 5") in run.err
    assert Path("a.csv").read_text() == Path("a-incomplete.csv").read_text() == "old"
    assert read_puzzles("a-incomplete-2.csv") == read_puzzles("b.jsonl") == yielded_puzzles


def test_interrupted_match_saves_report_under_new_name(cli, monkeypatch):
    real_call = LiveStandings.__call__

    def interrupt_after_first_pair(self, result):
        real_call(self, result)
        raise KeyboardInterrupt

    Path("report.html").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(LiveStandings, "__call__", interrupt_after_first_pair)
        run = cli(*SHORT_MATCH.split(), "--html", "report.html")
    assert (run.status, Path("report.html").read_text()) == (1, "old")
    assert "saved as report-incomplete.html" in run.err
    assert Path("report-incomplete.html").read_text().startswith("<!doctype html>")
    assert cli(*SHORT_MATCH.split(), "--html", "report.html").status == 0
    assert Path("report.html").read_text().startswith("<!doctype html>")


def kill_dataset_before_rename(destination):
    """Run MAKE_DATASET in a process that gets SIGKILL just before it renames a file to the glob `destination`."""
    code = f"""
import os, pathlib, signal, sys
from tavern_solve.cli import main
def kill_at_rename(event, arguments):
    if event == "os.rename" and pathlib.Path(arguments[1]).match({destination!r}):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_at_rename)
main({MAKE_DATASET.split()!r})
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == -signal.SIGKILL


@pytest.mark.parametrize("destination", ["train-00001.npz", "data/test-00000.npz", "data/dataset.json"])
def test_killed_dataset_can_be_run_again(cli, destination):
    Path("data").mkdir()
    Path("data/notes.txt").write_text("old")
    kill_dataset_before_rename(destination)
    shards = cli(*MAKE_DATASET.split(), "--shard-size", 100, "--json").json["shards"]
    assert shards == json.loads(Path("data/dataset.json").read_text())["shards"]
    expected = {"notes.txt", "dataset.json", "train-00000.npz", "test-00000.npz"}
    assert {path.name for path in Path("data").iterdir()} == expected
    assert_refused(cli, MAKE_DATASET, "already has dataset.json")


def test_dataset_never_deletes_user_file_named_like_shard(cli):
    kill_dataset_before_rename("data/dataset.json")
    Path("data/train-00000.npz").write_text("old")
    run = cli(*MAKE_DATASET.split())
    assert (run.status, read_tree("data")) == (2, {Path("data/train-00000.npz"): b"old"})
    assert "already has train-00000.npz" in run.err


def test_concurrent_dataset_is_refused(cli):
    with stage_files(Path("data"), "dataset.json", []) as staging_directory:
        (staging_directory / "dataset.json").write_text("first")
        assert_refused(cli, MAKE_DATASET, "Another process is writing")
    assert read_tree("data") == {Path("data/dataset.json"): b"first"}
