"""The Elo estimate and the sequential test."""

import itertools
import json
import math
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import gammaln, xlogy

from tavern_solve import InputError
from tavern_solve.arena.matches.statistics import Sprt, convert_elo_to_score, estimate_elo
from tests.helpers.support import TESTS_DIRECTORY

SCORES = np.arange(5) / 4
PENTANOMIALS = st.lists(
    st.just(0) | st.integers(0, 4) | st.integers(0, 120) | st.integers(0, 200_000), min_size=5, max_size=5
).filter(any)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@cache
def get_ordered_figures(counts):
    """Return the interval's ends as scores, and the LOS: the figures that a better result must not lower."""
    estimate = estimate_elo(counts)
    low = 0 if estimate.elo_low is None else convert_elo_to_score(estimate.elo_low)
    high = 1 if estimate.elo_high is None else convert_elo_to_score(estimate.elo_high)
    return low, high, estimate.los


def enumerate_results(pair_count, support=range(5)):
    results = itertools.combinations_with_replacement(support, pair_count)
    return [tuple(map(result.count, range(5))) for result in results]


def check_monotonicity(counts):
    """Raise each kind of pair by half a point. Any improvement is a sequence of such steps."""
    for index in filter(counts.__getitem__, range(4)):
        improved = list(counts)
        improved[index] -= 1
        improved[index + 1] += 1
        for before, after in zip(get_ordered_figures(tuple(counts)), get_ordered_figures(tuple(improved)), strict=True):
            assert after >= before, (counts, improved)


@pytest.mark.parametrize("case", json.loads((TESTS_DIRECTORY / "data/fishtest.json").read_text())["sprt"])
def test_agrees_with_fishtest(case):
    counts = case["pentanomial"]
    actual = estimate_elo(counts)._asdict()
    for model in ("logistic", "normalized"):
        actual[f"llr_{model}"] = Sprt(case["elo0"], case["elo1"], model=model).llr(counts)
    for key in ("elo", "elo95", "los", "nelo", "llr_logistic", "llr_normalized"):
        assert actual[key] == pytest.approx(case[key], abs=1e-8), key


@pytest.mark.parametrize("model", ["logistic", "normalized"])
def test_llr_agrees_with_a_general_optimiser(model):
    def compute_max_log_likelihood(counts, elo):
        def compute_residual(probabilities):
            mean = probabilities @ SCORES
            if model == "logistic":
                return mean - 1 / (1 + 10 ** (-elo / 400))
            return (mean - 0.5) / math.sqrt(2 * probabilities @ (SCORES - mean) ** 2) * 800 / math.log(
                10
            ) / 100 - elo / 100

        constraints = [
            {"type": "eq", "fun": compute_residual},
            {"type": "eq", "fun": lambda probabilities: probabilities.sum() - 1},
        ]
        loss = lambda probabilities: -counts @ np.log(probabilities) / counts.sum()  # noqa: E731
        fit = minimize(loss, [0.2] * 5, bounds=[(1e-6, 1)] * 5, constraints=constraints, tol=1e-12)
        return -fit.fun * counts.sum()

    rng = np.random.default_rng(1)
    for _ in range(5):
        counts = rng.integers(5, 100, 5)
        elo0, elo1 = sorted(rng.uniform(-80, 80, 2))
        expected = compute_max_log_likelihood(counts, elo1) - compute_max_log_likelihood(counts, elo0)
        assert Sprt(elo0, elo1, model=model).llr(counts.tolist()) == pytest.approx(expected, abs=1e-3)


def test_a_sweep_gives_a_bound_that_grows_with_the_games():
    few = estimate_elo([0, 0, 0, 0, 10])
    many = estimate_elo([0, 0, 0, 0, 100])
    lost = estimate_elo([100, 0, 0, 0, 0])
    assert few.elo_high is many.elo_high is lost.elo_low is None
    assert 0 < few.elo_low < many.elo_low < many.elo < math.inf
    assert (lost.elo, lost.elo_high) == pytest.approx((-many.elo, -many.elo_low))
    assert estimate_elo([0, 0, 1, 0, 99]).elo_low < many.elo_low


def test_all_draws_give_an_interval_of_positive_width():
    few = estimate_elo([0, 0, 10, 0, 0])
    many = estimate_elo([0, 0, 1000, 0, 0])
    assert (few.elo, few.los) == (0, 0.5)
    assert few.elo95 > 100 > 10 > many.elo95 > 1


@seeded
@given(st.lists(st.sampled_from([0, 1, 3, 1000, 10**6]), min_size=5, max_size=5).filter(any))
def test_any_counts_give_ordered_finite_figures(counts):
    estimate = estimate_elo(counts)
    json.dumps(estimate, allow_nan=False)
    assert (estimate.elo_low or -math.inf) < estimate.elo < (estimate.elo_high or math.inf)
    assert estimate.elo == pytest.approx(-estimate_elo(counts[::-1]).elo, abs=1e-5)
    for sprt in (Sprt(0, 5), Sprt(-1000, 1000), Sprt(-200, 200, model="normalized")):
        assert math.isfinite(sprt.llr(counts))


def test_intervals_cover_the_true_elo():
    probabilities = np.array([0.1, 0.15, 0.35, 0.2, 0.2])
    rng = np.random.default_rng(1)
    true_elo = -400 * math.log10(1 / (probabilities @ SCORES) - 1)
    estimates = [estimate_elo(counts) for counts in rng.multinomial(100, probabilities, 2000).tolist()]
    assert 0.93 < np.mean([estimate.elo_low < true_elo < estimate.elo_high for estimate in estimates]) < 0.965


@seeded
@given(PENTANOMIALS)
@example([0, 0, 70, 30, 0])
@example([50, 50, 0, 0, 0])
@example([0, 0, 1, 999, 0])
def test_a_better_result_never_lowers_the_interval_or_los(counts):
    check_monotonicity(counts)


@pytest.mark.parametrize("pair_count", range(1, 11))
def test_every_short_match_is_monotonic(pair_count):
    for counts in enumerate_results(pair_count):
        check_monotonicity(counts)


def test_eleven_losses_and_a_draw_are_stronger_evidence_than_eight_and_four():
    assert estimate_elo([5, 1, 0, 0, 0]).los < estimate_elo([2, 4, 0, 0, 0]).los


@seeded
@given(PENTANOMIALS)
def test_los_and_interval_agree(counts):
    low, high, los = get_ordered_figures(tuple(counts))
    assert (low > 0.5) == (los > 0.975)
    assert (high < 0.5) == (los < 0.025)
    assert get_ordered_figures(tuple(reversed(counts))) == pytest.approx((1 - high, 1 - low, 1 - los), abs=1e-12)
    assert (low == 0) == (counts[0] == sum(counts))


@pytest.mark.parametrize(
    ("pair_count", "support"),
    [
        *((pair_count, range(5)) for pair_count in range(5, 11)),
        (30, (0, 2, 4)),
        *itertools.product((20, 50, 99), [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (1, 3)]),
    ],
    ids=str,
)
def test_exact_miss_rate_is_at_most_five_percent(pair_count, support):
    results = enumerate_results(pair_count, support)
    low, high, _ = np.array(list(map(get_ordered_figures, results))).T
    counts = np.array(results)
    log_coefficients = gammaln(pair_count + 1) - gammaln(counts + 1).sum(axis=1)
    rng = np.random.default_rng(pair_count)
    for concentration in (0.2, 1, 5):  # from rare outliers to flat
        for weights in rng.dirichlet([concentration] * len(support), 200):
            distribution = np.bincount(support, weights, minlength=5)
            probabilities = np.exp(log_coefficients + xlogy(counts, distribution).sum(axis=1))
            mean = np.clip(distribution @ SCORES, 0, 1)
            assert probabilities.sum() == pytest.approx(1)
            assert probabilities @ ((mean < low) | (mean > high)) <= 0.05, distribution


def test_drawish_pairs_give_a_narrower_interval():
    assert estimate_elo([0, 50, 900, 50, 0]).elo95 < estimate_elo([250, 0, 500, 0, 250]).elo95 / 4
    assert estimate_elo([0, 5, 40, 5, 0]).elo95 < estimate_elo([12, 0, 26, 0, 12]).elo95 / 2


@pytest.mark.parametrize("arguments", [(5, 5), (5, 0), (0, math.nan), (0, 5, 0), (0, 5, 0.05, 0.7), (0, 5000)])
def test_invalid_sprt_parameters_are_rejected(arguments):
    with pytest.raises(InputError):
        Sprt(*arguments)
