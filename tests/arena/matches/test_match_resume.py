"""A resumed match rejects a changed player, and accepts an unchanged one."""

import json
import os
import shelve
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from tavern_solve import InputError, load_game, make_player, match, read_records
from tavern_solve.arena.isolated import IsolatedPlayer
from tavern_solve.arena.players import fingerprint_v1
from tests.helpers.arena import (
    LOCAL_CLUSTER_OPTIONS,
    make_engine_spec,
)
from tests.helpers.support import TESTS_DIRECTORY

BOT = "python:bot.py:choose"


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    """Run in an empty directory, and forget the modules that were imported from it."""
    (directory := tmp_path / "project").mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setattr(sys, "path", [str(directory), *sys.path])
    yield directory
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def write_file(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


def write_bot(setup="", statement="pass"):
    write_file("bot.py", f"{setup}\ndef choose(position, moves):\n    {statement}\n    return moves[0]\n")


def play_match(player=BOT, games=2, **options):
    return match("merrils", player, "random", games=games, max_plies=4, out="out", **{"threads": 1} | options)


def read_identity():
    return json.loads(Path("out/match.json").read_text())


def assert_rejected(player, cause, **options):
    """Both a finished and an extended match are rejected, and the stored games stay as they are."""
    stored_games = Path("out/games.pgn").read_bytes()
    for games in (2, 4):
        with pytest.raises(InputError, match=cause):
            play_match(player, games, **options)
    assert Path("out/games.pgn").read_bytes() == stored_games


@pytest.mark.parametrize(
    ("setup", "statement", "path"),
    [
        ("open('weights.txt').close()", "pass", "weights.txt"),
        ("", "open('weights.txt').close()", "weights.txt"),
        ("from helper import VALUE", "pass", "helper.py"),
        ("", "__import__('helper')", "helper.py"),
        ("import numpy; numpy.loadtxt('weights.txt')", "pass", "weights.txt"),
        ("MODEL = 'model.onnx'", "pass", "model.onnx"),
        ("import subprocess; subprocess.run(['cat', 'weights.txt'])", "pass", "weights.txt"),
        ("import os", "open('weights.txt').close(); os._exit(1)", "weights.txt"),
    ],
    ids=["load", "lazy load", "import", "lazy import", "numpy", "native model", "subprocess", "crash"],
)
def test_changed_dependency_is_rejected(setup, statement, path):
    write_bot(setup, statement)
    original = "VALUE = 1" if path.endswith(".py") else "1"
    write_file(path, original)
    if path.endswith(".py"):  # Python then opens the bytecode cache, and not the source
        subprocess.run([sys.executable, "-m", "py_compile", path], check=True)
    play_match()
    write_file(path, original + "0")
    assert_rejected(BOT, f"files have changed.*{path}")
    write_file(path, original)
    assert play_match(games=4).games == 4


@pytest.mark.parametrize(
    "setup",
    [
        "import os\nif os.path.exists('weights.txt'): open('weights.txt').close()",
        "try: open('weights.txt').close()\nexcept OSError: pass",
    ],
)
def test_file_that_appears_between_runs_is_rejected(setup):
    write_bot(setup)
    play_match()
    os.utime("out/games.pgn", (1, 1))
    write_file("weights.txt", "1")
    assert_rejected(BOT, "weights.txt")


def test_changed_shelf_is_rejected():
    def store_weight(weight):
        with shelve.open("weights") as shelf:
            shelf["weight"] = weight

    write_bot("import shelve\nwith shelve.open('weights', 'r') as shelf: shelf['weight']")
    store_weight(1)
    assert play_match().games == play_match().games
    store_weight(2)
    assert_rejected(BOT, "weights")


def test_checkpoint_overwritten_during_the_match_is_rejected():
    write_bot("open('weights.txt').close()")
    write_file("weights.txt", "1")
    play_match(report=lambda _: write_file("weights.txt", "2"))
    assert_rejected(BOT, "weights.txt")


def test_logs_caches_and_system_files_are_not_dependencies():
    setup = (
        "import logging, os, tempfile, helper, numpy, tavern_solve.reports.html\n"
        "logging.basicConfig(filename='bot.log')\n"
        "try: open('cache.txt').close()\n"
        "except OSError: open('cache.txt', 'w').close()\n"
    )
    statement = (
        "logging.error('move'); os.path.exists('/proc/uptime') and open('/proc/uptime').read(); "
        "open('last.txt', 'w').write(str(position)); open('last.txt').read(); tempfile.NamedTemporaryFile().close()"
    )
    write_bot(setup, statement)
    write_file("helper.py", "")
    write_file("bot.log", "old\n")
    play_match(games=4, threads=2)
    tracked_paths = [Path(path) for path in read_identity()["files"]]
    assert tracked_paths == [Path("bot.py").absolute(), Path("helper.py").absolute()]
    shutil.rmtree("__pycache__", ignore_errors=True)
    write_file("bot.log", "rotated\n")
    assert not play_match(games=6).forfeits
    assert play_match(games=6).games == 6


def test_copied_project_is_checked_at_its_new_path(project_directory, monkeypatch):
    write_bot(statement="open('weights.txt').close()")
    write_file("weights.txt", "1")
    play_match()
    monkeypatch.chdir(shutil.copytree(project_directory, project_directory.with_name("copy")))
    write_file(project_directory / "weights.txt", "2")
    assert play_match().games == 2
    write_file("weights.txt", "2")
    assert_rejected(BOT, "copy/weights.txt")


@pytest.mark.parametrize("in_process", [True, False])
def test_object_with_a_changed_module_is_rejected(in_process):
    write_file("package/__init__.py", "")
    write_file("package/constants.py", "INDEX = 0")
    write_file("package/policy.py", "from .constants import INDEX\ndef select(moves): return moves[INDEX]")
    from package.policy import select  # noqa: PLC0415

    def choose(position, moves):
        return select(moves)

    play_match(choose, in_process=in_process, report=lambda _: write_file("notes.txt", ""))
    assert play_match(choose, in_process=in_process).games == 2
    write_file("package/constants.py", "INDEX = -1")
    assert_rejected(choose, "constants.py", in_process=in_process)


def test_retrained_unpicklable_object_is_rejected():
    class Network:
        def __init__(self, weight):
            self.lock = threading.Lock()
            self.weights = np.full(3, weight)

        def choose(self, position, moves):
            return moves[0]

    play_match(Network(1))
    assert play_match(Network(1), games=2).games == 2
    assert_rejected(Network(2), "other players")


def test_dask_checks_files_and_plays_the_local_games(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONHASHSEED", "")  # restored afterwards, since a local cluster sets it in this process
    monkeypatch.delenv("PYTHONHASHSEED")
    write_bot(statement="open('weights.txt').close(); return next(iter(set(moves)))")
    write_file("weights.txt", "1")
    options = {"games": 2, "max_plies": 4, "seed": 1, "threads": 1}
    expected = match("merrils", BOT, "random", **options).records
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL_CLUSTER_OPTIONS) as cluster:
        assert play_match(seed=1, scheduler=cluster.scheduler_address).records == expected
        assert match("merrils", BOT, "random", **options).records == expected
        write_file("weights.txt", "2")
        assert_rejected(BOT, "weights.txt", scheduler=cluster.scheduler_address)


ENGINE_SCRIPT = """
import atexit, runpy, sys, time
open("startup.log", "w").write(str(time.time()))
atexit.register(lambda: open("exit.log", "a").write("exit"))
sys.argv[1:] = ["merrils", "none", "moves.log"]
runpy.run_path("base.py")
"""


@pytest.mark.parametrize("as_object", [False, True])
@pytest.mark.parametrize("path", ["book.txt", "net.dat", "my variant.cfg"])
def test_engine_with_a_changed_named_file_is_rejected(path, as_object):
    source = (
        (TESTS_DIRECTORY / "helpers/faulty_engine.py")
        .read_text()
        .replace("Skill Level type spin default 1", "Variant type string")
    )
    write_file("base.py", source)
    write_file("engine.py", ENGINE_SCRIPT)
    for name in ("book.txt", "net.dat", "my variant.cfg", "startup.log", "exit.log"):
        write_file(name, "1")
    arguments = ("book.txt", "--net=net.dat", "startup.log", "exit.log", "moves.log")
    player = make_engine_spec(*arguments, script="engine.py", settings="protocol=ugi 'option.Variant=my variant.cfg'")
    player = make_player(player, "merrils") if as_object else player
    play_match(player)
    assert play_match(player).games == 2
    write_file(path, "12")
    assert_rejected(player, path)


def test_engine_file_overwritten_after_the_first_game_is_not_a_log():
    write_file("net.dat", "1")
    player = make_engine_spec("merrils", "none", "moves.log", "ugi", "net.dat")
    play_match(player, games=4, report=lambda _: write_file("net.dat", "22"))
    assert_rejected(player, "net.dat")


def test_version_1_match_of_objects_resumes_and_is_upgraded():
    shutil.copytree(TESTS_DIRECTORY / "data/match-v1-objects", "out")
    game = load_game("ad-elta-stelpur", counters=2)

    def resume_match(games, playouts=5, depth=1):
        specs = ["random", f"mcts:playouts={playouts},name=A", f"search:depth={depth},name=B"]
        players = [make_player(spec, game) for spec in specs]
        return match(game, *players, gauntlet=True, games=games, max_plies=4, out="out", in_process=True)

    for version, games in ((1, 4), (2, 6)):
        assert resume_match(2).records == read_records(TESTS_DIRECTORY / "data/match-v1-objects/games.pgn")
        assert read_identity()["tavern_solve_match"] == version
        for changes in ({"playouts": 6}, {"depth": 2}):
            with pytest.raises(InputError, match="other players"):
                resume_match(games, **changes)
        assert resume_match(games).games == 2 * games


@pytest.mark.skipif(sys.version_info[:2] != (3, 14), reason="the pickle holds bytecode of Python 3.14")
def test_version_1_fingerprint_of_a_wrapped_function_is_reproduced(monkeypatch):
    write_file("v1_bot.py", "def choose(position, roll, moves, rng, turn): return moves[0]")
    monkeypatch.setattr(fingerprint_v1, "PACKAGE_DIRECTORY", "/tavern_solve/")
    assert fingerprint_v1.matches_v1_fingerprint(
        make_player("python:v1_bot:choose", "merrils"), "python:v1_bot:choose #1ab0b26b"
    )


def test_later_version_is_rejected():
    play_match("random")
    write_file("out/match.json", json.dumps(read_identity() | {"tavern_solve_match": 3}))
    assert_rejected("random", "version 3")


def test_isolated_player_is_identified_by_its_source():
    game = load_game("merrils")
    write_bot()
    for games in (2, 4):
        with IsolatedPlayer(BOT, game) as player:
            assert play_match(player, games).games == games
    write_bot(statement="moves.reverse()")
    with IsolatedPlayer(BOT, game) as player:
        assert_rejected(player, "other players")
