"""The static evaluation of Ad elta stelpur: a term for the material, and one for each pair of opposing counters."""

import numpy as np
from numpy.typing import NDArray

from tavern_solve.search.race_evaluation import RaceEvaluation

# The value of having an opposing counter 1 to 23 points ahead. One that is 23 ahead is also 1 behind.
_PAIR_WEIGHTS = np.array([
    1.82, 0.61, 0.30, 0.28, 0.13, 1.79, 0.65, 0.36, 0.08, 0.09, -0.14, 0.03,
    0.06, -0.13, -0.20, -0.39, -0.65, -1.35, -0.32, -0.40, -0.42, -0.65, -1.54,
])  # fmt: skip
_LEAD_SCALE = 1 << 16


class RingEvaluation(RaceEvaluation):
    def compute_weights(self) -> NDArray[np.float64]:
        """Return the material term and the 23 pair terms for each two counter counts. The spread is 1."""
        max_count = self.game.rules["counters"]
        own, opponent = np.indices((max_count, max_count, 1))[:2] + 1
        material = 3.11 * np.log(own / opponent) - 3.6 * (own - opponent) / (own + opponent) ** 1.04 + 0.12
        pair_weights = _PAIR_WEIGHTS / (own + opponent) ** 1.28
        mean_pair_sum = own * opponent * pair_weights.mean(axis=2, keepdims=True)
        weights: NDArray[np.float64] = np.concatenate([material - mean_pair_sum, pair_weights], axis=2) * _LEAD_SCALE
        return weights
