from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.shared import Engine as Engine
from _tavern_ext.shared import Index as Index
from _tavern_ext.shared import MctsTree as MctsTree
from _tavern_ext.shared import PlayoutRunner as PlayoutRunner

ROW_STATE_BYTES: int
SCRATCH_BYTES: int

class PathEngine(Engine):
    """The engine for multiple jumps. Every path is a move, where `Engine` gives one for each position reached."""

class RetrogradeSolver:
    """Solves the two slices with one number of geese. See ext/halatafl/retrograde.pxd.

    Each method processes the rows in range(start, stop). A returned code is the greatest at which work is pending.
    """

    def __init__(
        self,
        index: Index,
        key: int,
        codes: NDArray[Any],
        capture_tables: dict[int, NDArray[Any]],
        has_loss: NDArray[np.uint8] | None,
        row_state: NDArray[np.uint8],
    ) -> None:
        """`capture_tables` holds the geese's slices by goose count. `row_state` has ROW_STATE_BYTES for each row."""

    def init_rows(self, start: int, stop: int) -> int: ...
    def resolve_cells(self, is_geese_turn: bool, code: int, start: int, stop: int) -> int:
        """Resolve one side's cells that have `code`. Call it for each code in ascending order, for the geese first."""

    def convert_to_fox_codes(self, start: int, stop: int) -> None:
        """Replace the geese's final codes by the fox's."""

class Formation:
    """The flocks with given numbers of geese on each rank, and their trapped masks. See ext/halatafl/prover.pxd."""

    flock_count: int
    def __init__(
        self, widths: Sequence[int], goose_counts: Sequence[int], trapped_masks: NDArray[np.uint64]
    ) -> None: ...

class FormationSolver:
    """Solves one formation at a time on one thread."""

    def __init__(
        self, engine: Engine, capacity: int, scratch: NDArray[np.uint8], rounds: NDArray[np.uint8] | None = None
    ) -> None:
        """For each of `capacity` flocks, `scratch` has SCRATCH_BYTES, and `rounds` has a byte for each point."""

    def init_formation(self, formation: Formation, successor_formations: list[Formation | None]) -> None:
        """Start on `formation`. `successor_formations` has the solved one that a step from each rank leads to."""

    def run_round(self) -> bool:
        """Propagate the wins by one sideways step. Return False once nothing changes."""

    def list_winning_moves(self, flock: int, fox_points: int) -> list[tuple[int, int]]:
        """Return the flock after each move that wins and makes progress, with the `fox_points` for which it does.

        For each point, it prefers a move that hems the fox in, then a forward step, then a sideways one. This needs
        the `rounds` buffer.
        """

    def get_fox_targets(self, flock: int, fox_points: int) -> int:
        """Return the points that the fox can step to from any of `fox_points`."""

    def get_points_without_jump(self, flock: int) -> int:
        """Return the empty points from which the fox has no jump."""
