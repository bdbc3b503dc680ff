from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.shared import Engine as Engine
from _tavern_ext.shared import Index as Index
from _tavern_ext.shared import MctsTree as MctsTree
from _tavern_ext.shared import PlayoutRunner as PlayoutRunner

BAND_ROWS: int
GROUP_ROWS: int

class BandSolver:
    """Computes one ply of minimax for a slice, in bands of BAND_ROWS rows. See ext/mills/band_solver.pxd.

    The `next_` counts are those of the slice that a quiet move leads to. The slice that a capture leads to has the same
    rows, and `capture_column_count` columns.
    """

    row_count: int
    column_count: int
    next_row_count: int
    next_column_count: int
    capture_column_count: int
    includes_quiet_moves: bool
    def __init__(self, index: Index, key: int, cell_bytes: int, includes_quiet_moves: bool) -> None:
        """Without `includes_quiet_moves`, only captures are scored."""

    def score_arrivals(
        self,
        band: int,
        next_codes: NDArray[Any] | None,
        capture_codes: NDArray[Any] | None,
        scratch: NDArray[Any],
        arrivals: NDArray[Any],
    ) -> None:
        """Write one band of `arrivals`, from that band of the slices that a quiet move and a capture lead to."""

    def solve_band(self, band: int, arrivals: NDArray[Any] | None, band_cells: NDArray[Any]) -> None:
        """Write to `band_cells` the code that each position's best move gives."""

    def copy_band_to_rows(self, band: int, band_cells: NDArray[Any], codes: NDArray[Any]) -> None:
        """Transpose `band_cells` into its rows of `codes`, the whole slice, and clear the duplicate cells."""

class RetrogradeSolver:
    """Solves a slice and its twin in place, in groups of GROUP_ROWS rows. See ext/mills/retrograde.pxd."""

    group_count: int
    def __init__(
        self,
        index: Index,
        slices: dict[int, NDArray[Any]],
        thread_count: int,
        allocate: Callable[[int], NDArray[np.uint8]],
    ) -> None:
        """`slices` maps each slice key to its bands, which must hold the capture codes."""

    def init_group(self, group_index: int) -> int:
        """Prepare a group, and return its greatest capture code."""

    def resolve_cells(self, code: int, thread: int, group_index: int) -> int:
        """Resolve the group's cells that have `code`, and return their number. All lower codes must be resolved."""

    def finish_group(self, group_index: int) -> None:
        """Mark the group's unresolved cells as draws."""
