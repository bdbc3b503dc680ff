"""The sample size of a likelihood-ratio test that tells loaded dice from fair ones.

The observer knows the suspected weights, and scores each throw by its log likelihood ratio, rounded to an integer.
By the Neyman-Pearson lemma, no test is more powerful than a threshold on the unrounded sum.
"""

import bisect
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from tavern_solve._util.lazy import np, statistics
from tavern_solve.dice.dice_set import DiceSet, compute_throw_probabilities, create_fair_dice
from tavern_solve.dice.stake_game import check_confidence

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_CHECKED_THROWS = 100_000

_MAX_SCORE = 60  # 2, 3 and 4 divide it, so rounding loses nothing when one face is loaded
_PROBABILITY_ERROR = 1e-8  # far above the FFT's rounding error and its aliasing of 1e-12


@dataclass(frozen=True)
class LoadedDiceTest:
    """A test for loaded dice: add up the scores of `throws` throws, and reject fairness at `threshold` or more.

    Attributes:
        throws: The sample size.
        checked: Whether the error rates were computed. If not, `throws` is a normal approximation and the other
            fields are None.
        false_alarm: The probability of rejecting fair dice, to 1e-8.
        caught: The probability of rejecting the loaded dice, to 1e-8.
        threshold: The smallest total score that rejects fairness.
        scores: The score of each throw, keyed by its faces in descending order. The loaded dice cannot produce a
            throw that has no score.
    """

    throws: int
    checked: bool
    false_alarm: float | None = None
    caught: float | None = None
    threshold: int | None = None
    scores: dict[str, int] | None = None


class _ErrorRates(NamedTuple):
    threshold: int
    false_positive_rate: float
    power: float
    randomized_power: float  # of the test that also rejects, at random, the total just below the threshold


class _ScoreDistribution:
    """The distribution of one throw's score. Its probabilities may add up to less than 1."""

    def __init__(self, scores: list[int], probabilities: list[Fraction]) -> None:
        self._mass = float(sum(probabilities))
        self._probabilities = np.bincount(scores, np.array(probabilities, np.float64) / self._mass)
        self._mean = float(self._probabilities @ np.arange(len(self._probabilities)))

    def compute_tails(self, throw_count: int) -> tuple[int, NDArray[np.float64]]:
        """Return a minimum total, and the probability of reaching each total from there up. The last one is 0."""
        max_score = len(self._probabilities) - 1
        # By Hoeffding's inequality, the probability of a greater deviation from the mean is below 1e-12.
        max_deviation = math.ceil(max_score * math.sqrt(14.2 * throw_count))
        min_total = max(int(self._mean * throw_count) - max_deviation, 0)
        fft_size = 1 << (min(2 * max_deviation + 1, max_score * throw_count - min_total) + max_score).bit_length()
        spectrum = np.fft.rfft(self._probabilities, fft_size)
        is_significant = np.abs(spectrum) > 1e-30 ** (1 / throw_count)
        spectrum = np.power(spectrum, throw_count, out=np.zeros_like(spectrum), where=is_significant)
        tails = np.cumsum(np.roll(np.fft.irfft(spectrum, fft_size), -min_total)[::-1])[::-1]
        return min_total, np.append(tails, 0).clip(0, 1) * self._mass**throw_count


def throws_to_catch(cup: DiceSet, confidence: float = 0.95) -> LoadedDiceTest | None:
    """Find the test with the fewest throws that tells the given dice from fair ones.

    Args:
        cup: The dice that are thrown together: for each die, a tuple of integer face weights.
        confidence: The minimum probability of a correct decision, for fair and for loaded dice.

    Returns:
        The test, or None if the throws are distributed like those of fair dice.

    Raises:
        InputError: `confidence` is not from 0.6 to 0.9999.
    """
    check_confidence(confidence)
    loaded = compute_throw_probabilities(cup)
    fair = compute_throw_probabilities(create_fair_dice(len(cup), len(cup[0])))
    if loaded == fair:
        return None
    log_ratios = {throw: _compute_log(probability / fair[throw]) for throw, probability in sorted(loaded.items())}

    # For nearly fair dice, the log ratio has about the same variance under both hypotheses, and its two means
    # differ by that variance.
    variance = sum((float(fair[throw]) + float(loaded[throw])) / 2 * ratio**2 for throw, ratio in log_ratios.items())
    approximate_throw_count = math.ceil(4 * statistics.NormalDist().inv_cdf(confidence) ** 2 / variance)
    if len(loaded) == len(fair) and approximate_throw_count > MAX_CHECKED_THROWS:
        return LoadedDiceTest(approximate_throw_count, checked=False)

    scores = _quantize_scores(list(log_ratios.values()))
    fair_scores = _ScoreDistribution(scores, [fair[throw] for throw in log_ratios])
    loaded_scores = _ScoreDistribution(scores, [loaded[throw] for throw in log_ratios])

    def compute_rates(throw_count: int) -> _ErrorRates:
        return _compute_error_rates(fair_scores, loaded_scores, throw_count, confidence)

    # Only the randomised power is monotonic. Bisection on it gives a lower bound, from which the search is linear.
    upper_bound = 1
    while compute_rates(upper_bound).randomized_power < confidence:
        upper_bound *= 2
    throw_count = bisect.bisect_left(
        range(upper_bound), confidence, lo=upper_bound // 2 + 1, key=lambda count: compute_rates(count).randomized_power
    )
    while (rates := compute_rates(throw_count)).power < confidence + _PROBABILITY_ERROR:
        throw_count += 1
    return LoadedDiceTest(
        throws=throw_count,
        checked=True,
        false_alarm=rates.false_positive_rate,
        caught=rates.power,
        threshold=rates.threshold,
        scores={",".join(map(str, throw)): score for throw, score in zip(log_ratios, scores, strict=True)},
    )


def _compute_log(ratio: Fraction) -> float:
    return math.log1p(ratio - 1) if ratio > 0.5 else math.log(ratio)


def _quantize_scores(log_ratios: list[float]) -> list[int]:
    """Map `log_ratios` linearly onto the integers up to _MAX_SCORE, and remove their common factor."""
    minimum = min(log_ratios)
    span = max(log_ratios) - minimum
    scores = [round((ratio - minimum) / span * _MAX_SCORE) if span else 0 for ratio in log_ratios]
    divisor = math.gcd(*scores) or 1
    return [score // divisor for score in scores]


def _compute_error_rates(
    fair_scores: _ScoreDistribution, loaded_scores: _ScoreDistribution, throw_count: int, confidence: float
) -> _ErrorRates:
    """Evaluate the lowest threshold whose false positive rate is at most `1 - confidence`."""
    fair_minimum, fair_tails = fair_scores.compute_tails(throw_count)
    loaded_minimum, loaded_tails = loaded_scores.compute_tails(throw_count)
    index = int(np.argmax(fair_tails <= 1 - confidence - _PROBABILITY_ERROR))
    threshold = fair_minimum + index
    power_below, power = loaded_tails.take([threshold - loaded_minimum - 1, threshold - loaded_minimum], mode="clip")
    weight = (1 - confidence - fair_tails[index]) / (fair_tails[index - 1] - fair_tails[index]) if index else 1
    return _ErrorRates(threshold, float(fair_tails[index]), float(power), float(power + weight * (power_below - power)))
