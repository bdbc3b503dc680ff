"""Ad Elta Stelpur. The terms are defined in ext/ad_elta_stelpur/index.pxd, stages.pxd and solver.pxd."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.race import Engine
from _tavern_ext.race import Expectimax as Expectimax
from _tavern_ext.shared import MctsTree as MctsTree
from _tavern_ext.shared import PlayoutRunner as PlayoutRunner

CODE_SCALE: int
"""The stored code of a certain win."""

class RingEngine(Engine):
    """Takes the keyword argument `piece_count`."""

    def count_rotations(self, opponent_count: int) -> list[int]:
        """Return the number of distinct rotations of each row, in a slice with `opponent_count` opposing counters."""

class ThreadScratch:
    """One thread's working memory, for slices with `column_count` columns."""

    def __init__(self, column_count: int) -> None: ...

class SliceLayout:
    """The look-up tables for the steps in one slice."""

    row_count: int
    column_count: int
    def __init__(
        self,
        engine: RingEngine,
        key: int,
        stages: Sequence[tuple[int, Sequence[tuple[int, int]]]],
        capture_values: NDArray[Any] | None,
    ) -> None:
        """`stages` has (weight, [(distance, successor stage), ...]) for each stage after the first.

        `capture_values` is from the capture slice's `write_stage_values`, or None if a capture wins.
        """

    def write_stage_values(
        self, scratch: ThreadScratch, start: int, stop: int, twin_codes: NDArray[np.uint32], stage_values: NDArray[Any]
    ) -> None:
        """Write the successor stages of rows `start` to `stop` of this slice, from the codes of its solved twin."""

class IntervalSolver:
    """The bounds of one slice during interval iteration.

    For each batch of rows, all calls of `fetch_twin_bounds` precede all calls of `update_bounds`. So no row reads what
    another is writing, and the result does not depend on the threads.
    """

    def __init__(self, layout: SliceLayout, cell_buffer: NDArray[Any], list_pool: NDArray[Any]) -> None:
        """`cell_buffer` has 16 bytes for each cell. `list_pool` holds lists of open cells; a larger one is faster."""

    def init_rows(self, start: int, stop: int) -> None:
        """Give rows `start` to `stop` the bounds 0 and 1."""

    def begin_sweep(self) -> None:
        """Divide the rest of `list_pool` among the rows that have no list yet."""

    def write_bound_widths(self, widths: NDArray[np.float64]) -> None:
        """Write the greatest distance between a cell's bounds in each row."""

    def fetch_twin_bounds(self, twin: IntervalSolver, rows: NDArray[np.uint32], first_stages: NDArray[Any]) -> None:
        """Write stage 0 of `rows`, in 8 bytes for each cell."""

    def update_bounds(self, scratch: ThreadScratch, rows: NDArray[np.uint32], first_stages: NDArray[Any]) -> None:
        """Narrow the bounds of `rows`, from the output of `fetch_twin_bounds`."""

    def write_codes(self, twin: IntervalSolver, rows: NDArray[np.uint32], codes: NDArray[np.uint32]) -> float:
        """Write the codes of `rows` into the slice's `codes`. Return the greatest distance from a code to a bound."""
