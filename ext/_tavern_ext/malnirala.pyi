from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.shared import Engine as Engine
from _tavern_ext.shared import Index as Index
from _tavern_ext.shared import MctsTree as MctsTree
from _tavern_ext.shared import PlayoutRunner as PlayoutRunner

def get_slice_shape(index: Index, key: int) -> tuple[int, float, int, int]:
    """Return a slice's anchor count, rows for each anchor, lead count and side to move in its frame.

    The number of rows is given even if the slice is too large to index. See ext/malnirala/index.pxd and rows.pxd.
    """

class RetrogradeSolver:
    """Solves a slice and its twin. See ext/malnirala/retrograde.pxd.

    Call the methods in the order below. Those that take `part` must be called for each in range(part_count).
    """

    part_count: int
    def __init__(
        self,
        index: Index,
        key: int,
        has_lead: bool,
        part_count: int,
        white_cells: NDArray[Any],
        black_cells: NDArray[Any],
    ) -> None: ...
    def set_exits(self, side: int, tables: dict[int, NDArray[Any]]) -> None:
        """Set the slices that the captures and promotions of `side` lead to. Only `score_exits` reads them."""

    def score_exits(self, part: int) -> None:
        """Write the exit codes of the side that was last given to `set_exits`."""

    def allocate_buffers(self, thread_count: int, allocate: Callable[[int], NDArray[np.uint8]]) -> None: ...
    def init_pass(self, winner: int, part: int) -> None:
        """Start the pass that finds the wins of `winner` and the losses of its opponent."""

    def resolve_cells(self, code: int, thread: int, part: int) -> int:
        """Resolve the part's cells that have `code`, and return their number. All lower codes must be resolved."""

    def fill_mirror_blocks(self, part: int) -> None:
        """Fill the blocks that were not solved from their mirror images."""
