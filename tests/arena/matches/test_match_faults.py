"""Players that crash, hang or flood their output, and matches that are killed."""

import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tavern_solve import InputError, load_game, match, read_records
from tests.helpers.arena import (
    LOCAL_CLUSTER_OPTIONS,
    is_running,
    make_engine_spec,
    wait_until,
)
from tests.helpers.support import PROGRAM


def read_logged_pids(log):
    return [int(line.split()[1]) for line in log.read_text().splitlines() if line.startswith("pid")]


@pytest.mark.parametrize(
    ("fault", "options", "ending", "reason"),
    [
        ("crash", {}, "crash", "status 1, saying: out of cheese"),
        ("hang", {"timeout": 0.5}, "hang", "no bestmove within 0.6 s"),
        ("hang", {"clock": (0.3, 0)}, "time", "clock ran out"),
        ("flood", {}, "flood", "over 16 MB"),
        ("illegal", {}, "illegal move", "played 'z9'"),
    ],
)
def test_an_engine_at_fault_loses_and_is_restarted(tmp_path, fault, options, ending, reason):
    result = match(
        "merrils", make_engine_spec("merrils", fault, tmp_path / "log"), "random", games=2, threads=1, **options
    )
    assert (result.score, result.endings) == (0, {ending: 2})
    assert [len(record.moves) for record in result.records] == [2, 3]
    assert all(reason in record.outcome.reason for record in result.records)
    wait_until(lambda: not any(map(is_running, read_logged_pids(tmp_path / "log"))))


@pytest.mark.parametrize(
    ("statement", "ending", "reason"),
    [
        ("1 / 0", "crash", "ZeroDivisionError: division by zero (bot.py, line 7)"),
        ("os.kill(os.getpid(), 9)", "crash", "its process was killed"),
        ("sum(range(10**12))", "hang", "no answer within 0.7 s"),  # holds the interpreter's lock
        ("while True: print('y' * 10_000)", "flood", "over 16 MB"),
        ("return None", "illegal move", "returned None"),
    ],
)
def test_a_python_player_at_fault_loses_and_is_restarted(tmp_path, cli, statement, ending, reason):
    (tmp_path / "bot.py").write_text(
        "import os\ncalls = []\ndef choose(position, moves):\n    calls.append(1)\n    print('thinking')\n"
        f"    if len(calls) > 1:\n        {statement}\n    return moves[0]\n"
    )
    existing_children = psutil.Process().children()  # such as multiprocessing's tracker, after a test of Dask
    options = ("--games", 2, "--threads", 1, "--timeout", 0.7, "--out", tmp_path, "--json")
    run = cli("match", "merrils", "random", f"python:{tmp_path}/bot.py:choose", *options)
    assert (run.json["wins"], run.json["endings"]) == (2, {ending: 2})
    assert "thinking" in run.err
    assert len(run.err) < 200_000
    records = read_records(tmp_path / "games.pgn")
    assert [len(record.moves) for record in records] == [3, 2]
    assert all(reason in record.outcome.reason for record in records)
    assert set(psutil.Process().children()) <= set(existing_children)


def test_crash_forfeits_only_the_games_of_that_call():
    class BatchPlayer:
        def choose_batch(self, positions, moves):
            return [legal[0] for legal in moves]

    def exit_process(position, moves, turn):
        return os._exit(1) if turn.seed % 16 == 0 else moves[0]

    def choose_illegal_move(position, moves, turn):
        return "z9" if turn.seed % 16 == 0 else moves[0]

    options = {"games": 8, "max_plies": 8, "seed": 1}
    crashed = match("merrils", BatchPlayer(), exit_process, **options)
    expected = match("merrils", BatchPlayer(), choose_illegal_move, **options)
    assert 0 < crashed.endings["crash"] < 8
    assert [(record.moves, record.result) for record in crashed.records] == [
        (record.moves, record.result) for record in expected.records
    ]


def test_module_that_exits_on_import_is_an_input_error(tmp_path):
    (tmp_path / "bot.py").write_text("import os; os._exit(4)")
    with pytest.raises(InputError, match="did not load: its process exited with status 4"):
        match("merrils", f"python:{tmp_path}/bot.py:choose", "random")


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_a_match(tmp_path, signal_number):
    log = tmp_path / "log"
    command = [*PROGRAM, "match", "merrils", make_engine_spec("merrils", "hang", log), "random", "--threads", "2"]
    command += ["--timeout", "600"]  # so that only the signal can end the match
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: log.exists() and log.read_text().count("hanging") == 2)
        descendants = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(signal_number)
        _, errors = process.communicate(timeout=30)
    assert set(read_logged_pids(log)) < set(descendants)
    assert signal_number == signal.SIGKILL or (process.returncode, errors.startswith("Stopped.")) == (1, True)
    wait_until(lambda: not any(map(is_running, descendants)))


def test_killed_match_resumes_to_the_same_result(tmp_path, scale):
    rng = random.Random(1)
    game = load_game("merrils", pieces=3)
    file = tmp_path / "games.pgn"
    command = [*PROGRAM, "match", "merrils", "--rule", "pieces=3", "random", "random", "--max-plies", "12"]
    command += ["--out", str(tmp_path)]
    file.touch()
    for attempt in range(2 * scale):
        before = file.read_bytes()
        threads = "2" if attempt % 5 == 1 else "1"
        with subprocess.Popen([*command, "--games", "100000", "--threads", threads]) as process:
            if attempt % 4 < 3:  # the other kills arrive during start-up or resumption
                wait_until(lambda before=before: file.stat().st_size > len(before))
            time.sleep(rng.random() * (0.002 if attempt % 4 < 3 else 0.6))
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert file.read_bytes().startswith(before[: before.rfind(b"\n\n[Version") + 1])
    games = max(int(record.tags["Number"]) for record in read_records(file)) // 2 * 2 + 4
    options = {"games": games, "max_plies": 12, "in_process": True}
    resumed = match(game, "random", "random", out=tmp_path, **options)
    assert resumed == match(game, "random", "random", seed=resumed.seed, **options)
    assert sorted(read_records(file), key=lambda record: int(record.tags["Number"])) == resumed.records


def test_script_without_a_main_guard_plays_and_resumes(tmp_path):
    (tmp_path / "train.py").write_text(
        "import sys\nfrom tavern_solve import match\n"
        "class Net:\n    def __init__(self, index): self.index = index\n"
        "    def choose(self, position): return position.legal_moves()[self.index]\n"
        "net = Net(-1)\n"
        "print(match('merrils', net, lambda p: net.choose(p), games=int(sys.argv[1]), out='out', threads=1).games)\n"
    )
    for games in ("2", "4"):
        run = subprocess.run([sys.executable, "train.py", games], cwd=tmp_path, capture_output=True, text=True)
        assert run.stdout.strip() == games, run.stderr


def test_dask_gives_the_same_games_when_a_worker_is_killed(tmp_path, cli):
    distributed = pytest.importorskip("distributed")
    players = ("mcts:playouts=10", lambda _, moves, rng: rng.choice(moves))
    options = {"games": 60, "seed": 1}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL_CLUSTER_OPTIONS) as cluster:
        dask_worker = psutil.Process(cluster.workers[0].pid)
        orphans = []

        def kill_worker(result):
            if result.games >= 10 and not orphans and dask_worker.children():
                orphans.extend(child.pid for child in dask_worker.children(recursive=True))
                dask_worker.kill()

        address = cluster.scheduler_address
        remote = match("merrils", *players, **options, scheduler=address, out=tmp_path, report=kill_worker)
        assert orphans
        assert remote == match("merrils", *players, **options, in_process=True)
        assert len(read_records(tmp_path / "games.pgn")) == 60
        run = cli("match", "merrils", "python:no_such_module:choose", "random", "--scheduler", address)
        assert (run.status, "No module named" in run.err) == (2, True)
        wait_until(lambda: not any(map(is_running, orphans)))
