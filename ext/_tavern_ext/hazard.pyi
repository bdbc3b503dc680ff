import numpy as np
from numpy.typing import NDArray

def simulate_sessions(
    outcome_table: bytes,
    thresholds: NDArray[np.uint64],
    bankrolls: NDArray[np.int64],
    max_rounds: int,
    seed: int,
    throw_budget: int,
    max_throws: int,
    results: NDArray[np.int64],
) -> int:
    """Simulate sessions of Hazard. `outcome_table[16 * mark + total]` is the state after throwing `total`.

    `tavern_solve.dice.stake_simulation.SessionKernel` describes the other parameters and the result.
    """
