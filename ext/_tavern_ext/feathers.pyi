import numpy as np
from numpy.typing import NDArray

def simulate_sessions(
    ties: str,
    outcome_table: bytes,
    thresholds: NDArray[np.uint64],
    bankrolls: NDArray[np.int64],
    max_rounds: int,
    seed: int,
    throw_budget: int,
    max_throws: int,
    results: NDArray[np.int64],
) -> int:
    """Simulate sessions of Feathers. `outcome_table` has the strength of each throw, indexed by its faces in base 4.

    `ties` is "reroll", "split", or "unresolved" to stop a round after the first throw, when only the leaders matter.
    `tavern_solve.dice.stake_simulation.SessionKernel` describes the other parameters and the result.
    """
