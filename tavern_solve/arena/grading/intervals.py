"""95% confidence intervals for independent results. They remain valid when mistakes are rare or absent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

_TAIL_PROBABILITY = 0.025
_MIN_SKEWNESS = 1e-4  # below this, the distribution is treated as normal

type Interval = tuple[float, float]


def compute_rate_interval(successes: int, trials: int) -> Interval:
    """Return the Clopper-Pearson interval of a binomial rate."""
    low = special.betaincinv(successes, trials - successes + 1, _TAIL_PROBABILITY) if successes else 0.0
    high = special.betaincinv(successes + 1, trials - successes, 1 - _TAIL_PROBABILITY) if successes < trials else 1.0
    return float(low), float(high)


def compute_mean_interval(values: Sequence[float], minimum: float, maximum: float) -> Interval:
    """Return an interval for the mean of skewed values. `minimum` and `maximum` bound one more observation.

    Each end adds its bound to the sample, and takes a quantile of the mean under uniformly random weights (the
    Bayesian bootstrap). For zeros and ones, that equals `compute_rate_interval`.
    """
    return -_compute_upper_bound(-np.array([*values, minimum])), _compute_upper_bound(np.array([*values, maximum]))


def _compute_upper_bound(values: NDArray[np.float64]) -> float:
    """Approximate the weighted mean by a shifted gamma variable with the same first three moments."""
    count = len(values)
    centred = values - values.mean()
    deviation = np.sqrt(np.mean(centred**2) / (count + 1))
    if not deviation:
        return float(values[0])
    skewness = 2 * np.mean((centred / deviation) ** 3) / ((count + 1) * (count + 2))
    if abs(skewness) < _MIN_SKEWNESS:
        quantile = special.ndtri(1 - _TAIL_PROBABILITY)
    else:
        shape = 4 / skewness**2
        probability = 1 - _TAIL_PROBABILITY if skewness > 0 else _TAIL_PROBABILITY
        quantile = (special.gammaincinv(shape, probability) - shape) * skewness / 2
    return float(min(values.mean() + deviation * quantile, values.max()))


def compute_sign_test_p_value(positive_count: int, negative_count: int) -> float:
    """Return the two-sided p-value of the sign test, which for paired successes is McNemar's exact test."""
    total = positive_count + negative_count
    return min(2 * float(special.bdtr(min(positive_count, negative_count), total, 0.5)), 1.0) if total else 1.0
