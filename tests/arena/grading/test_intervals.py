"""Grading's intervals against SciPy's, against plain simulation, and by their coverage."""

import numpy as np
import pytest
from scipy import stats

from tavern_solve import load_game
from tavern_solve.arena.grading.intervals import compute_mean_interval, compute_rate_interval, compute_sign_test_p_value
from tavern_solve.arena.grading.results import Answer, BlunderRate
from tavern_solve.arena.grading.suite import Question
from tavern_solve.tablebase.move_value import WinProbability


@pytest.mark.parametrize(("successes", "count"), [(0, 1), (1, 1), (0, 1000), (3, 1000), (40, 100), (50, 50)])
def test_rate_interval_and_sign_test_match_scipy(successes, count):
    reference = stats.binomtest(successes, count)
    assert compute_rate_interval(successes, count) == pytest.approx(tuple(reference.proportion_ci()), abs=1e-9)
    assert compute_sign_test_p_value(successes, count - successes) == pytest.approx(reference.pvalue)


@pytest.mark.parametrize("successes", [0, 1, 10, 500])
def test_mean_of_binary_values_matches_rate_interval(successes):
    values = [1.0] * successes + [0.0] * (1000 - successes)
    assert compute_mean_interval(values, 0, 1) == pytest.approx(
        compute_rate_interval(successes, 1000), rel=0.01, abs=1e-5
    )


def test_bounds_match_bayesian_bootstrap():
    rng = np.random.default_rng(0)
    values = rng.exponential(0.05, 100) * (rng.random(100) < 0.3)
    weights = rng.dirichlet(np.ones(101), 40_000)
    bounds = np.quantile(weights @ [*values, 0], 0.025), np.quantile(weights @ [*values, 0.4], 0.975)
    assert compute_mean_interval(values, 0, 0.4) == pytest.approx(bounds, abs=0.02 * (bounds[1] - bounds[0]))


@pytest.mark.parametrize(("count", "rate"), [(50, 0.05), (300, 0.02), (300, 0.5)])
def test_coverage_of_rare_skewed_losses(count, rate):
    rng = np.random.default_rng(1)
    covered_count = 0
    start = load_game("ahnu-and-dhivu").start()
    stakes = rng.exponential(0.04, 2000)
    questions = [
        Question(start, ["best"], "1", ranking={"best": WinProbability(1, 0), "bad": WinProbability(1 - stake, 0)})
        for stake in stakes
    ]
    for _ in range(600):
        samples = zip(rng.integers(len(stakes), size=count), rng.random(count) < rate, strict=True)
        answers = [Answer(questions[index], "bad" if is_blunder else "best") for index, is_blunder in samples]
        low, high = BlunderRate.from_answers(answers).win_probability_lost95
        covered_count += low <= stakes.mean() * rate <= high
    assert covered_count >= 0.94 * 600


def test_false_positive_rate_for_equal_players():
    rng = np.random.default_rng(2)
    significant_count = 0
    for _ in range(1000):
        low, high = compute_mean_interval(np.subtract(*rng.binomial(1, 0.1, (2, 200))), -1, 1)
        significant_count += not low <= 0 <= high
    assert 5 <= significant_count <= 55
