"""The linear system of a chain, which the exact and the floating-point solver share.

The unknowns are the expected numbers of visits to the transient states: visits = start + visits Q. One solve then
gives the expected count of any set of transitions. The length counts all of them, and the probability of a terminal
state counts those that enter it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.lazy import csgraph, sparse, sparse_linalg
from tavern_solve.markov.chain import Chain, Indices


@dataclass(frozen=True)
class LinearSystem:
    """Entry i adds unknown `sources[i]`, times `probabilities[probability_indices[i]]`, to row `targets[i]`.

    The first `unknown_count` rows are the equations of the unknowns. The next row is the expected length, and the
    rest are the counters. The unknowns form blocks of decreasing dimension, so no entry leads to an earlier block.
    """

    unknown_count: int
    row_count: int
    start_row: int
    sources: Indices
    targets: Indices
    probability_indices: Indices
    probabilities: Sequence[Fraction]
    block_ends: list[int]
    block_dimensions: list[int]
    get_points: Callable[[slice], Indices]  # the lattice coordinates of a block's unknowns

    def permute_unknowns(self, new_indices: Indices) -> Self:
        """Return the same system with unknown i at `new_indices[i]`, which must be in the same block."""
        new_rows = np.concatenate([new_indices, np.arange(self.unknown_count, self.row_count)]).astype(np.int32)
        return replace(
            self,
            start_row=int(new_rows[self.start_row]),
            sources=new_rows[self.sources],
            targets=new_rows[self.targets],
        )


def find_recurrent_states(chain: Chain) -> NDArray[np.bool_]:
    """Return a mask of the states in the strongly connected components that no transition leaves."""
    graph = sparse.csr_array((np.ones(len(chain.sources)), (chain.sources, chain.targets)), (len(chain),) * 2)
    component_count, components = csgraph.connected_components(graph, connection="strong")
    is_closed = np.ones(component_count, np.bool_)
    source_components = components[chain.sources]
    is_closed[source_components[source_components != components[chain.targets]]] = False
    return np.asarray(is_closed[components])


def build_linear_system(
    chain: Chain, is_recurrent: NDArray[np.bool_], tallies: Sequence[Indices], counter_count: int
) -> LinearSystem:
    """Build the system of a chain whose start is transient.

    Each array in `tallies` gives every transition the index of a counter that it increments, or -1.
    """
    transient_states = np.flatnonzero(~is_recurrent)
    transient_states = transient_states[np.argsort(-chain.dimensions[transient_states], kind="stable")]
    unknown_count = len(transient_states)
    unknown_indices = np.full(len(chain), -1, np.int32)
    unknown_indices[transient_states] = np.arange(unknown_count)

    # Every visit adds 1 to the length. That probability is appended to the chain's.
    entry_groups: list[tuple[NDArray[Any], ...]] = [
        (np.arange(unknown_count), np.full(unknown_count, unknown_count), np.full(unknown_count, len(chain.chances)))
    ]
    sources = unknown_indices[chain.sources]
    for rows, row_offset in [(unknown_indices[chain.targets], 0), *((tally, unknown_count + 1) for tally in tallies)]:
        transitions = np.flatnonzero((rows >= 0) & (sources >= 0))
        entry_groups.append((sources[transitions], rows[transitions] + row_offset, chain.kinds[transitions]))
    sources, targets, probability_indices = (
        np.concatenate(column, dtype=np.int32) for column in zip(*entry_groups, strict=True)
    )

    block_sizes = np.bincount(chain.dimensions[transient_states])
    block_dimensions = np.flatnonzero(block_sizes)[::-1]
    return LinearSystem(
        unknown_count=unknown_count,
        row_count=unknown_count + 1 + counter_count,
        start_row=int(unknown_indices[0]),
        sources=sources,
        targets=targets,
        probability_indices=probability_indices,
        probabilities=[*chain.chances, Fraction(1)],
        block_ends=np.cumsum(block_sizes[block_dimensions]).tolist(),
        block_dimensions=block_dimensions.tolist(),
        get_points=lambda block: chain.points[transient_states[block]],
    )


def factor_matrix(matrix: Any) -> Any:
    """Return SuperLU's factors, in minimum-degree order. A column diagonally dominant matrix needs no pivoting."""
    options = {"SymmetricMode": True, "Equil": False}
    return sparse_linalg.splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=8, options=options)
