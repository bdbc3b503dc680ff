"""The commands `odds`, `ruin` and `simulate`: their output, errors and process behaviour."""

import json
import shlex
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from tavern_solve import InputError, hazard_odds, load_game, ruin, simulate
from tests.helpers.support import PROGRAM, ROOT


def test_ruin_command(cli):
    exact = cli("ruin", "feathers", "--bankrolls", "3,3", "--exact", "--json").json
    assert (exact["ends_with_everything"], exact["expected_rounds"], exact["error"]) == (["1/2", "1/2"], "9/1", 0)
    floating = cli("ruin", "feathers", "--bankrolls", "3,3", "--lengths", "--json").json
    assert abs(floating["expected_rounds"] - 9) <= floating["error"] < 1e-12
    assert floating["lengths"]["ends_in_round"][:3] == [0, 0, 0.25]
    assert "cannot end" in cli("ruin", "hazard", "--bankrolls", "3,3", "--dice", "1,0,0,0,0,0").out
    assert "is broke" in cli("ruin", "hazard", "--bankrolls", "3,3", "--rounds", 5, "--exact", "--lengths").out


@pytest.mark.parametrize("game", ["hazard", "feathers"])
def test_rules_command_lists_the_readings(cli, game):
    assert "Our readings" in cli("rules", game).out


def test_fractions_of_thousands_of_digits(cli):
    command = ["ruin", "hazard", "--bankrolls", "250,250", "--dice", "1=1,1,1,1,1,2", "--exact"]
    assert len(cli(*command, "--json").json["ends_with_everything"][0]) > 2 * 4300
    assert "--json" in cli(*command).out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("odds hazard --dice 1,1,1,1,1,-2", "negative"),
        ("odds hazard --dice 0,0,0,0,0,0", "all be zero"),
        ("odds hazard --dice 1,1,1,2", "6 weights"),
        ("odds hazard --dice ''", "6 weights"),
        ("odds hazard --dice 1,1,1,1,1,nan", "must be numbers separated by commas, got 'nan'"),
        ("odds hazard --dice 1,1,1,1,1,1/0", "must be numbers separated by commas, got '1/0'"),
        ("odds hazard --dice 1,1,1,,1,1,1", "missing"),
        ("odds hazard --dice 1,1,1,1,1,1e99", "too precise"),
        ("odds hazard --dice fair+fair+fair", "each of the 2"),
        ("odds hazard --dice 0=fair", "no seat 0"),
        ("odds hazard --dice 1=fair --dice 1=1,1,1,1,1,2", "twice"),
        ("odds hazard --dice fair --dice fair --players 3", "each of the 3"),
        ("odds hazard --stakes 1,0", "above zero"),
        ("odds hazard --stakes 1,2 --players 3", "3 stakes"),
        ("odds hazard --confidence 95", "0.6 to"),
        ("odds hazard --hand crow", "does not apply"),
        ("odds hazard --players 3 --publish out.json", "does not apply"),
        ("odds hazard --rule first_wins=7,12", "both"),
        ("odds hazard --rule first_wins=13", "any of 2, 3"),
        ("odds feathers --players 13", "2 to 12"),
        ("odds feathers --players 0", "2 to 12"),
        ("odds feathers --hand 4,4,5,1", "not a hand"),
        ("odds feathers --hand buzard", "Did you mean Buzzard"),
        ("odds feathers --rule order=eagle,falcon", "each of Eagle"),
        ("odds merrils", "perft"),
        ("simulate merrils", "perft"),
        ("probe hazard", "odds, ruin, simulate"),
        ("ruin hazard --bankrolls ''", "2 to 12 values, such as 5,5, got 0"),
        ("ruin hazard --bankrolls 5", "2 to 12 values, such as 5,5, got 1"),
        ("ruin hazard --bankrolls 5,0", "from 1 to"),
        ("ruin hazard --bankrolls 5,2.5", "whole number"),
        ("ruin hazard --bankrolls 1,500,2,500 --dice 5=fair", "no seat 5"),
        ("ruin hazard --bankrolls '1,500 2,500'", "thousand"),
        ("ruin hazard --bankrolls 1,050,20", "thousand"),
        ("ruin hazard --bankrolls 5,5 --rounds 0", "from 1 to"),
        ("ruin hazard --bankrolls 5,5 --rule payout=shared", "matched"),
        ("ruin hazard --bankrolls 200,200,200 --exact", "tavern-solve simulate hazard --bankrolls 200,200,200"),
        ("ruin hazard --bankrolls 900,900,900,900", "simulate"),
        ("ruin hazard --bankrolls 9000,9000 --lengths", "--lengths"),
        ("ruin hazard --bankrolls 5,5 --rounds 100000 --exact", "--exact"),
        ("simulate hazard --games 0", "from 1 to"),
        ("simulate hazard --rounds 5", "--bankrolls"),
        ("simulate hazard --position x", "does not apply"),
        ("simulate feathers --stakes 1,2", "does not apply"),
        ("simulate hazard --bankrolls 3,3 --names Ann,Bob,Cy", "2 seats"),
        ("simulate hazard --names Ann,Ann", "named 'Ann'"),
        ("simulate hazard --bankrolls 3,3 --dice 1,0,0,0,0,0", "never end"),
    ],
)
def test_invalid_arguments_error_names_cause(cli, command, cause):
    run = cli(*shlex.split(command), "--json")
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert len(run.err.splitlines()) <= 2


def test_api_rejects_other_games():
    for call in (hazard_odds, lambda game: ruin(game, [1, 1]), simulate):
        with pytest.raises(InputError, match="does not apply to merrils"):
            call(load_game("merrils"))


@pytest.mark.parametrize("game", ["hazard", "feathers"])
def test_published_results_are_reproducible(cli, game, tmp_path, monkeypatch):
    published = json.loads((ROOT / f"tables/{game}.json").read_text())
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(published["command"])[1:]).status == 0
    assert json.loads((tmp_path / f"{game}.json").read_text()) == published


def test_ctrl_c_stops_a_large_solve_cleanly():
    command = [*PROGRAM, "ruin", "hazard", "--bankrolls", "450,450,450"]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint) as process:
        assert "Solving a chain" in process.stderr.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        stderr = process.stderr.read().strip()
    assert (process.returncode, stderr.partition(".")[0], stderr.count("\n")) == (1, "Stopped", 0)


def test_fair_odds_do_not_import_numpy_or_networkx():
    command = [sys.executable, "-X", "importtime", "-m", "tavern_solve", "odds", "feathers", "--json"]
    imported = {
        line.split()[-1] for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert imported & {"click", "numpy", "networkx"} == {"click"}
