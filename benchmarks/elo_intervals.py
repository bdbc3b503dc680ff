"""Coverage and width of the 95% Elo interval: python benchmarks/elo_intervals.py [PAIR_COUNT...]"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from tavern_solve.arena.matches.statistics import convert_elo_to_score, estimate_elo

SCORES = np.arange(5) / 4
Z95 = special.ndtri(0.975)
PAIR_COUNTS = (5, 10, 20, 50, 99, 100, 200, 1000)
TYPICAL = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
DRAWISH = np.array([0.005, 0.095, 0.8, 0.095, 0.005])
MAX_ENUMERATED_PAIRS = 20  # for all five scores
MAX_ENUMERATED_PAIRS_OF_THREE_SCORES = 100
SAMPLE_SIZE = 20_000

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


def compute_intervals(counts: Counts) -> Floats:
    """Return the low and high score of each row's interval, as two rows."""
    distinct, indices = np.unique(counts, axis=0, return_inverse=True)
    estimates = [estimate_elo(row) for row in distinct.tolist()]
    low = [0 if estimate.elo_low is None else convert_elo_to_score(estimate.elo_low) for estimate in estimates]
    high = [1 if estimate.elo_high is None else convert_elo_to_score(estimate.elo_high) for estimate in estimates]
    return np.array([low, high])[:, indices]


def compute_normal_intervals(counts: Counts) -> Floats:
    pair_count = counts[0].sum()
    mean = counts @ SCORES / pair_count
    margin = Z95 * np.sqrt(np.maximum(counts @ SCORES**2 / pair_count - mean**2, 0) / pair_count)
    return np.array([mean - margin, mean + margin])


def generate_supports(pair_count: int) -> Iterator[tuple[int, ...]]:
    """Yield the sets of scores over which all results are enumerated, leaving out mirror images."""
    size = 5 if pair_count <= MAX_ENUMERATED_PAIRS else 3 if pair_count <= MAX_ENUMERATED_PAIRS_OF_THREE_SCORES else 2
    for support in itertools.combinations(range(5), size):
        if support <= tuple(4 - index for index in reversed(support)):
            yield support


def generate_distributions(support: tuple[int, ...], pair_count: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Yield distributions on `support`: two scores on a fine grid, then random ones from lopsided to flat."""
    rare = np.linspace(0, min(30 / pair_count, 0.5), 301)[1:]
    for first, second in itertools.permutations(support, 2):
        for probability in (*rare, *np.linspace(0, 0.5, 201)[1:]):
            yield np.bincount([first, second], [probability, 1 - probability], minlength=5)
    if len(support) > 2:
        for concentration in (0.2, 0.5, 1, 4):
            for probabilities in rng.dirichlet([concentration] * len(support), 500):
                yield np.bincount(support, probabilities, minlength=5)


def measure_worst_miss_rates(pair_count: int, rng: np.random.Generator) -> Floats:
    """Return the highest exact miss rate of our interval, and of the normal one."""
    worst = np.zeros(2)
    for support in generate_supports(pair_count):
        results = itertools.combinations_with_replacement(support, pair_count)
        counts = np.array([np.bincount(result, minlength=5) for result in results])
        low, high = np.stack([compute_intervals(counts), compute_normal_intervals(counts)], axis=1)
        log_coefficients = special.gammaln(pair_count + 1) - special.gammaln(counts + 1).sum(axis=1)
        for distribution in generate_distributions(support, pair_count, rng):
            probabilities = np.exp(log_coefficients + counts @ np.log(np.maximum(distribution, 1e-300)))
            mean = distribution @ SCORES
            worst = np.maximum(worst, ((mean < low) | (mean > high)) @ probabilities)
    return worst


def simulate_matches(distribution: Floats, pair_count: int, rng: np.random.Generator) -> tuple[float, float]:
    """Return the miss rate, and the mean width in score relative to the normal interval's."""
    counts = stats.multinomial.rvs(pair_count, distribution, SAMPLE_SIZE, random_state=rng)
    low, high = compute_intervals(counts)
    normal_low, normal_high = compute_normal_intervals(counts)
    mean = distribution @ SCORES
    return np.mean((mean < low) | (mean > high)), np.mean(high - low) / np.mean(normal_high - normal_low)


def main() -> None:
    print("pairs | worst miss rate | normal's worst | typical: miss rate, width | drawish: miss rate, width")
    for pair_count in map(int, sys.argv[1:] or PAIR_COUNTS):
        rng = np.random.default_rng(pair_count)
        cells = [f"{rate:.2%}" for rate in measure_worst_miss_rates(pair_count, rng)]
        for distribution in (TYPICAL, DRAWISH):
            miss_rate, width = simulate_matches(distribution, pair_count, rng)
            cells.append(f"{miss_rate:.1%}, {width:.2f}")
        print(pair_count, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
