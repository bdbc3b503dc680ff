"""The classes that templates/search.pxi adds to each board game's module. This stub has no module of its own."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.shared import Engine

class Model:
    weight_shape: ClassVar[tuple[int, int]]
    """The number of phases and the number of features."""

    def __init__(
        self, engine: Engine, weights: NDArray[np.int16], parameters: Mapping[str, int], **description: object
    ) -> None: ...
    def extract_features(
        self,
        states: NDArray[np.void],
        feature_matrix: NDArray[np.int16],
        phases: NDArray[np.int16],
        is_quiet: NDArray[np.bool_],
    ) -> None:
        """Add each state's features to its row. A state is quiet if the game is not over and no capture gains."""

class Search:
    def __init__(
        self, model: Model, thread_count: int, tt_buffer: NDArray[np.uint64], proof_buffer: NDArray[np.uint64]
    ) -> None:
        """Both buffers are zeroed memory: for the transposition table, and for the proof search's hash table."""

    def clear(self) -> None:
        """Clear the transposition table and the history tables, but not `proof_buffer`."""

    def set_tablebase(self, keys: NDArray[np.uint64], probe: Callable[[bytes], int] | None) -> None:
        """Call `probe` for states in the slices `keys`. It returns a cell code, or -1."""

    def prepare_search(
        self,
        root: bytes,
        history: bytes,
        allowed_children: bytes,
        multi_pv: int,
        seconds: float,
        max_depth: int,
        max_nodes: int,
    ) -> int:
        """Start the clock, and return the number of root moves: those to `allowed_children`, or all if it is empty."""

    def run_thread(self, thread_index: int, report: Callable[[], None] | None = None) -> None:
        """Run one thread's iterative deepening. Thread 0 calls `report` after each depth."""

    def stop(self) -> None: ...
    def get_progress(self) -> tuple[int, int]:
        """Return the last completed depth and the node count."""

    def get_principal_variations(self) -> list[tuple[int, list[int]]]:
        """Return the score and the moves of each line."""

    def prove_result(self, packed_state: bytes, plies: int, is_guided: bool, max_nodes: int) -> bool | None:
        """Return whether the mover wins (odd) or loses (even) within `plies`, or None. Call it from `report`."""

    def find_proof_depths(
        self,
        states: NDArray[np.void],
        min_plies: int,
        max_plies: int,
        step: int,
        max_nodes: int,
        depths: NDArray[np.int16],
    ) -> None:
        """Try each depth from `min_plies` to `max_plies`. A ValueError holds the index of an invalid state."""

    def run_self_play(
        self,
        packed_state: bytes,
        max_nodes: int,
        move_ranks: NDArray[np.uint32],
        states: NDArray[np.void],
        scores: NDArray[np.int16],
    ) -> int:
        """Play the root move of each rank, modulo the move count (0 is the best). Return the number of states."""
