"""Elo and the sequential test, from counts of pairs of games that scored 0, 1/2, 1, 1 1/2 and 2.

The model is the one that fishtest uses, due to Michel Van den Bergh. The Elo interval and the likelihood of
superiority (LOS) both come from one z-score, `_compute_z_score`, so they cannot contradict each other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import erfc, log, log1p, log10, sqrt
from typing import NamedTuple

from tavern_solve._util.text import format_value
from tavern_solve.errors import InputError

_MAX_ELO_BY_MODEL = {"logistic": 1000, "normalized": 200}  # of a hypothesis

_SCORES = (0, 0.25, 0.5, 0.75, 1)  # of a pair, per game
_ZERO_COUNT_SUBSTITUTE = 0.001  # replaces a count of zero
_Z95 = 1.959963984540054
_NELO_PER_T = 800 / log(10) / sqrt(2)  # where t is a pair's mean lead over its standard deviation

# The z-score's parameters. After a change, run benchmarks/elo_intervals.py to measure coverage and width.
_PSEUDO_COUNT = 1  # lost pairs that the likelihood ratio test adds to the variance
_LIKELIHOOD_SCALE = 0.9  # keeps the miss rate at most 5% although scores are discrete
_NORMAL_MIN_PAIRS = 100  # the normal approximation is not used for fewer pairs
_NORMAL_TOLERANCE = 1.015  # the factor by which its z-score may exceed the plain likelihood ratio's
_OUTLIER_MARGIN = 1.4  # scales the variance floor for unobserved lost pairs
_MONOTONICITY_MARGIN = 1.2  # scales the variance floor for monotonicity, and must exceed 1


class EloEstimate(NamedTuple):
    """An Elo difference with its 95% interval. An end that is None is unbounded.

    `elo95` is half the interval's width, or the distance to its one end. `los` is the likelihood of superiority.
    """

    elo: float | None = None
    elo95: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    nelo: float | None = None
    nelo95: float | None = None
    los: float | None = None


def convert_score_to_elo(score: float) -> float | None:
    """Return the logistic Elo difference for a mean score, or None if it is unbounded."""
    return 400 * log10(score / (1 - score)) if 0 < score < 1 else None


def convert_elo_to_score(elo: float) -> float:
    """Return the expected score at a logistic Elo difference."""
    return 1 / (1 + 10 ** (-elo / 400))


def estimate_elo(pentanomial: Sequence[int]) -> EloEstimate:
    """Estimate the Elo difference from the counts of pairs that scored 0, 1/2, 1, 3/2 and 2.

    Raising the score of any pair never lowers `elo_low`, `elo_high` or `los`. An end of the interval is unbounded
    only after a clean sweep.
    """
    pair_count = sum(pentanomial)
    if not pair_count:
        return EloEstimate()
    total, frequencies = _compute_frequencies(pentanomial)
    score, deviation = _compute_moments(frequencies)
    nelo: float | None = _NELO_PER_T * (score - 0.5) / deviation
    nelo95: float | None = _NELO_PER_T * _Z95 / sqrt(total)
    if pair_count in pentanomial:  # the sample variance is zero
        score = _compute_mean(pentanomial)
        nelo = 0.0 if score == 0.5 else None
        nelo95 = None
    if score in (0, 1):  # a clean sweep is rated as if one game had been drawn
        score = abs(score - 0.25 / pair_count)
    elo = 400 * log10(score / (1 - score))

    opponent_counts = pentanomial[::-1]
    elo_low = convert_score_to_elo(_find_lower_bound(pentanomial))
    elo_high = convert_score_to_elo(1 - _find_lower_bound(opponent_counts))
    distances = [abs(end - elo) for end in (elo_low, elo_high) if end is not None]
    z_score = _compute_z_score(pentanomial, 0.5) - _compute_z_score(opponent_counts, 0.5)
    los = erfc(-z_score / sqrt(2)) / 2
    return EloEstimate(elo, sum(distances) / len(distances), elo_low, elo_high, nelo, nelo95, los)


def _compute_mean(counts: Sequence[int]) -> float:
    return sum(count * score for count, score in zip(counts, _SCORES, strict=True)) / sum(counts)


def _find_lower_bound(counts: Sequence[int]) -> float:
    """Return the lower end of the 95% interval of the mean score, by inverting the one-sided test."""
    mean = _compute_mean(counts)
    if mean == 0:
        return 0.0
    rejected_mean = mean / 2
    while _compute_z_score(counts, rejected_mean) <= _Z95:
        rejected_mean /= 2
    return _find_root(lambda null_mean: _compute_z_score(counts, null_mean) - _Z95, rejected_mean, mean)


def _compute_z_score(counts: Sequence[int], null_mean: float) -> float:
    """Return the evidence, in standard deviations, that the true mean score exceeds `null_mean`; 0 if there is none.

    Every term is nondecreasing in each pair's score and nonincreasing in `null_mean`, so their minima and maxima are.
    """
    if _compute_mean(counts) <= null_mean:
        return 0.0
    conservative_z = _LIKELIHOOD_SCALE * _compute_likelihood_z(counts, null_mean, _PSEUDO_COUNT)
    if sum(counts) < _NORMAL_MIN_PAIRS:
        return conservative_z
    # The normal approximation overstates the evidence of a skewed sample, and the likelihood ratio does not.
    max_z = _NORMAL_TOLERANCE * _compute_likelihood_z(counts, null_mean, _ZERO_COUNT_SUBSTITUTE)
    return max(conservative_z, min(_compute_normal_z(counts, null_mean), max_z))


def _compute_likelihood_z(counts: Sequence[int], null_mean: float, pseudo_count: float) -> float:
    """Return sqrt(2 * log likelihood ratio) of the multinomial against `null_mean`, which is below the sample mean.

    The log likelihood ratio is the maximum over t in [0, 1) of the sum of log(1 + t * (score / null_mean - 1)), in
    which each term increases with its pair's score. The penalty pseudo_count * (log(1 - t) + t) adds the variance
    of that many lost pairs, and leaves the mean unchanged.
    """
    weights = [counts[0] + pseudo_count, *counts[1:]]
    values = [score / null_mean - 1 for score in _SCORES]
    multiplier = _find_multiplier(weights, values, offset=pseudo_count)
    log_ratio = sum(weight * log1p(multiplier * value) for weight, value in zip(weights, values, strict=True))
    return sqrt(2 * max(log_ratio + pseudo_count * multiplier, 0))


def _compute_normal_z(counts: Sequence[int], null_mean: float) -> float:
    """Return fishtest's z-score, with a floor under the sample variance."""
    total, frequencies = _compute_frequencies(counts)
    mean, deviation = _compute_moments(frequencies)
    difference = mean - null_mean
    if difference <= 0:
        return 0.0
    # Unobserved lost pairs that explain the difference would have a variance of difference * null_mean.
    # Below difference * (1 - mean), raising a score could increase the deviation faster than the difference.
    min_variance = difference * max(_OUTLIER_MARGIN * null_mean, _MONOTONICITY_MARGIN * (1 - mean))
    return difference * sqrt(total / max(deviation**2, min_variance))


def _find_root(function: Callable[[float], float], start: float, end: float) -> float:
    """Return a zero of `function`, whose signs at `start` and `end` differ, by the Illinois method.

    Importing scipy.optimize for this would take longer than a short match.
    """
    start_value = function(start)
    end_value = function(end)
    for _ in range(200):
        point = end - end_value * (end - start) / (end_value - start_value)
        value = function(point)
        if abs(value) < 1e-11 or point in (start, end):
            break
        if (value > 0) == (end_value > 0):
            start_value /= 2
        else:
            start, start_value = end, end_value
        end, end_value = point, value
    return point


@dataclass(frozen=True)
class Sprt:
    """A sequential test of H0, that the Elo difference is `elo0`, against H1, that it is `elo1`.

    Attributes:
        elo0: The Elo difference under H0.
        elo1: The Elo difference under H1, which must be greater.
        alpha: The probability of accepting H1 when H0 is true.
        beta: The probability of accepting H0 when H1 is true.
        model: "logistic" or "normalized", the kind of Elo.

    Raises:
        InputError: A value is out of range.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05
    model: str = "logistic"

    def __post_init__(self) -> None:
        if self.model not in _MAX_ELO_BY_MODEL:
            raise InputError(
                f"The test's model must be {' or '.join(_MAX_ELO_BY_MODEL)}, got {format_value(self.model)}."
            )
        max_elo = _MAX_ELO_BY_MODEL[self.model]
        if not -max_elo <= self.elo0 < self.elo1 <= max_elo:
            raise InputError(
                f"The test needs ELO0 below ELO1, and both within {max_elo} of zero, as in 0,10. "
                f"Got {self.elo0},{self.elo1}."
            )
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise InputError(f"alpha and beta must be above 0 and below 0.5, got {self.alpha} and {self.beta}.")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the test accepts H0 and H1."""
        return log(self.beta / (1 - self.alpha)), log((1 - self.beta) / self.alpha)

    def llr(self, pentanomial: Sequence[int]) -> float:
        """Return the log of the ratio of the maximum likelihoods of `pentanomial` under H1 and under H0."""
        if not any(pentanomial):
            return 0.0
        total, frequencies = _compute_frequencies(pentanomial)
        fit = _fit_score if self.model == "logistic" else _fit_normalized
        terms = zip(frequencies, fit(frequencies, self.elo0), fit(frequencies, self.elo1), strict=True)
        return total * sum(frequency * log(under_h1 / under_h0) for frequency, under_h0, under_h1 in terms)

    def accepted(self, llr: float) -> str | None:
        """Return the hypothesis that the test accepts at `llr`, "H0" or "H1", or None if it must continue."""
        lower, upper = self.bounds
        return "H0" if llr <= lower else "H1" if llr >= upper else None


def _compute_frequencies(pentanomial: Sequence[int]) -> tuple[float, list[float]]:
    counts = [count or _ZERO_COUNT_SUBSTITUTE for count in pentanomial]
    total = sum(counts)
    return total, [count / total for count in counts]


def _compute_moments(frequencies: Sequence[float]) -> tuple[float, float]:
    mean = sum(frequency * score for frequency, score in zip(frequencies, _SCORES, strict=True))
    return mean, sqrt(
        sum(frequency * (score - mean) ** 2 for frequency, score in zip(frequencies, _SCORES, strict=True))
    )


def _fit_score(frequencies: Sequence[float], elo: float) -> list[float]:
    mean = convert_elo_to_score(elo)
    return _fit_zero_mean(frequencies, [score - mean for score in _SCORES])


def _fit_normalized(frequencies: Sequence[float], nelo: float) -> list[float]:
    """Fit under the nonlinear constraint mean - 1/2 = t * deviation, by linearising it until the fit converges."""
    t = nelo / _NELO_PER_T
    fitted = [0.2] * 5
    for _ in range(100):
        mean, deviation = _compute_moments(fitted)
        tangent = [score - 0.5 - t * (deviation + (score - mean) ** 2 / deviation) / 2 for score in _SCORES]
        previous = fitted
        fitted = _fit_zero_mean(frequencies, tangent)
        if all(abs(old / new - 1) < 1e-9 for old, new in zip(previous, fitted, strict=True)):
            break
    return fitted


def _fit_zero_mean(frequencies: Sequence[float], values: Sequence[float]) -> list[float]:
    """Return the maximum-likelihood distribution for `frequencies` under which `values` have a mean of zero.

    It is frequency / (1 + x * value), where x is the Lagrange multiplier.
    """
    x = _find_multiplier(frequencies, values)
    return [frequency / (1 + x * value) for frequency, value in zip(frequencies, values, strict=True)]


def _find_multiplier(weights: Sequence[float], values: Sequence[float], offset: float = 0.0) -> float:
    """Solve offset + sum(weight * value / (1 + x * value)) = 0 for x, by Newton's method in a shrinking bracket."""
    low, high = -1 / max(values), -1 / min(values)
    x = 0.0
    terms = list(zip(weights, values, strict=True))
    for _ in range(200):
        residual = offset
        slope = 0.0
        for weight, value in terms:
            ratio = value / (1 + x * value)
            residual += weight * ratio
            slope += weight * ratio * ratio
        low, high = (x, high) if residual > 0 else (low, x)
        step = residual / slope
        if abs(step) <= 1e-15 * max(abs(x), 1):
            break
        x = x + step if low < x + step < high else (low + high) / 2
    return x
