"""The `analyse` command."""

import signal
import subprocess

from tavern_solve import load_game
from tests.helpers.support import PROGRAM

MERRILS = load_game("merrils")
WIN_IN_ONE = "ww./.../.../.....w/.../.../b.. w 0 0"
FINISHED_POSITION = ".../.../.../....../.../.../bbb w 0 0"


def test_analyse_json_has_the_documented_keys(cli):
    result = cli("analyse", "malnirala", "--depth", 4, "--lines", 2, "--threads", 1, "--json").json
    assert {"best", "score", "proven", "depth", "nodes", "seconds", "line"} <= result.keys()
    assert (result["proven"], result["depth"], len(result["lines"]), result["line"][0]) == (None, 4, 2, result["best"])


def test_estimate_and_proof_are_worded_differently(cli):
    estimate_output = cli("analyse", "halatafl", "--depth", 3, "--no-tables").out
    proof_output = cli("analyse", "merrils", "--position", WIN_IN_ONE, "--no-tables").out
    assert "Nothing is proven" in " ".join(estimate_output.split())
    assert "win in 1, proven" in proof_output


def test_invalid_line_does_not_affect_the_others(cli):
    lines = ["\ufeff" + WIN_IN_ONE.upper(), "", "ww./nonsense", FINISHED_POSITION, str(MERRILS.start())]
    run = cli("analyse", "merrils", "--file", "-", "--depth", 3, "--json", stdin="\r\n".join(lines).encode())
    assert [result["position"] for result in run.objects] == [WIN_IN_ONE, FINISHED_POSITION, str(MERRILS.start())]
    assert [result["proven"] for result in run.objects] == ["win", "loss", None]
    assert run.status == 2
    assert "line 3" in run.err


def test_batch_does_not_depend_on_the_thread_count(cli):
    position_list = "\n".join(str(position) for _, position in MERRILS.start().successors()).encode()
    one_thread, two_threads = (
        cli("analyse", "merrils", "--file", "-", "--nodes", 3000, "--threads", count, stdin=position_list)
        for count in (1, 2)
    )
    assert one_thread == two_threads
    assert len(one_thread.out.splitlines()) == 24


def test_ctrl_c_prints_the_best_move_so_far():
    command = [*PROGRAM, "analyse", "malnirala", "--depth", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("    5 "))
        process.send_signal(signal.SIGINT)
        assert "Best: " in process.stdout.read()
    assert process.returncode == 0


def test_dice_game_error_names_its_commands(cli):
    for command in "analyse", "engine":
        run = cli(command, "hazard")
        assert run.status == 2
        assert "odds" in run.err
