"""`simulate` for Hazard and Feathers."""

import re

import numpy as np
import pytest

from _tavern_ext import feathers as feathers_kernel
from _tavern_ext import hazard as hazard_kernel
from tavern_solve import InputError, load_game, simulate
from tavern_solve.dice import simulation, stake_simulation
from tests.helpers.stakes import LOADED_DIE

CONFIGURATIONS = [
    ("hazard", {"payout": "shared"}, {"stakes": "1,2,5", "dice": "3,1,0,1,1,2+1,1,1,4,1,1"}),
    ("hazard", {}, {"bankrolls": "3,1,2,2", "dice": {2: "0,0,0,0,1,1", 3: LOADED_DIE}}),
    ("hazard", {"later_wins": [5, 6]}, {"bankrolls": "2,4,3", "rounds": 4}),
    ("feathers", {}, {"players": 4, "dice": {1: "1,1,1,3"}}),
    ("feathers", {"ties": "split"}, {"players": 3, "dice": {2: "3,1,1,0"}}),
    ("feathers", {"ties": "split", "by_total": []}, {"bankrolls": "2,1,3,1,1", "dice": {1: "1,1,1,3"}}),
    ("feathers", {}, {"bankrolls": "2,3,2", "rounds": 3, "dice": {3: "1,1,1,3"}}),
]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("game", "rules", "options"), CONFIGURATIONS)
def test_simulation_agrees_with_the_solution(game, rules, options, log):
    result = simulate(load_game(game, **rules), 600 if log else 300_000, seed=1, log=log, **options)
    assert len(result.log) == 600 * log
    for estimate in result.estimates:
        # Twice the 95% interval: the probability of a random miss is about 1 in 10,000.
        assert abs(estimate.mean - estimate.metric.solved_mean) <= estimate.interval[1] - estimate.interval[0]


def test_intervals_have_95_percent_coverage():
    results = [simulate(load_game("hazard"), 2000, seed=seed, threads=1) for seed in range(400)]
    for key in ("caster_wins", "expected_throws"):
        assert 365 <= sum(result.get_estimate(key).agrees for result in results) <= 393


def test_seeded_result_does_not_depend_on_thread_count(cli):
    command = ["simulate", "hazard", "--bankrolls", "4,4,4", "--json"]
    first = cli(*command, "--threads", 1).json
    assert cli(*command, "--threads", 3, "--seed", first["seed"]).json == first
    assert cli(*command, "--seed", first["seed"] + 1).json["estimates"] != first["estimates"]


def test_estimates_count_the_logged_games(cli):
    command = ["simulate", "hazard", "--names", "Old Tom, [b]Ann", "--log", "--games", 50, "--seed", 4]
    result = cli(*command, "--json").json
    assert result["estimates"][0]["estimate"] == sum("and wins" in lines[-2] for lines in result["log"]) / 50
    assert result["estimates"][1]["estimate"] == sum(len(lines) - 1 for lines in result["log"]) / 50
    throws = re.findall(r"Old Tom throws (\d) and (\d): (\d+)", text := cli(*command).out)
    assert {int(first) + int(second) - int(total) for first, second, total in throws} == {0}
    assert "[b]Ann gains" in text


def test_sessions_too_large_to_solve_are_still_simulated(monkeypatch):
    result = simulate(load_game("hazard"), 100, bankrolls=[60] * 5, seed=1)
    assert sum(result.get_estimate("ends_with_everything", seat).mean for seat in range(5)) == pytest.approx(1)
    assert (result.get_estimate("expected_rounds").agrees, "too large" in result.notes[0]) == (None, True)
    monkeypatch.setattr(stake_simulation, "MAX_THROWS", 1000)
    with pytest.raises(InputError, match="had not ended after 2,000 dice"):
        simulate(load_game("feathers"), dice="1,0,0,0")


def test_each_batch_counts_once_when_batches_run_in_groups(monkeypatch):
    expected = simulate(load_game("hazard"), 90_000, seed=1)
    monkeypatch.setattr(simulation, "_MAX_PENDING_BATCHES", 2)
    assert simulate(load_game("hazard"), 90_000, seed=1).estimates == expected.estimates


def test_kernels_reject_invalid_arguments():
    arguments = (np.ones(2, np.int64), 1, 0, 1, 1, np.zeros(5, np.int64))
    short_thresholds = np.zeros(2, np.uint64)
    with pytest.raises(ValueError, match="needed"):
        hazard_kernel.simulate_sessions(bytes(256), short_thresholds, *arguments)
    with pytest.raises(ValueError, match="needed"):
        feathers_kernel.simulate_sessions("reroll", bytes(256), short_thresholds, *arguments)
    with pytest.raises(ValueError, match="ties must be"):
        feathers_kernel.simulate_sessions("draw", bytes(256), np.zeros(32, np.uint64), *arguments)
