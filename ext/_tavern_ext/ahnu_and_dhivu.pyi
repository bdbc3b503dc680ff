"""Ahnu and Dhivu. The terms are defined in ext/ahnu_and_dhivu/index.pxd, graph.pxd and solver.pxd."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from _tavern_ext.race import Engine
from _tavern_ext.race import Expectimax as Expectimax
from _tavern_ext.shared import MctsTree as MctsTree
from _tavern_ext.shared import PlayoutRunner as PlayoutRunner

SLICE_ROUNDING_ERROR: float
"""The most that rounding in one slice adds to the error of a probability."""

class DragonEngine(Engine):
    """Takes the keyword arguments `point_count`, `piece_count` and `must_move`."""

    hand_count: int
    max_level: int
    def get_hand_index(self, hand: int) -> int: ...
    def write_state_graph(
        self, hands: NDArray[np.uint32], levels: NDArray[np.uint8], successors: NDArray[np.int32]
    ) -> None:
        """Write each hand's holes and level, and `successors` with the shape (hand_count, 3, piece_count).

        `successors` has the hand index after each move with a 1, a 3 and a 5, padded with -1. Entering comes first, and
        then the pieces from the rearmost. A pass is not listed.
        """

class PlayerGraph:
    """One player's hands and moves, from arrays in the form that `write_state_graph` writes."""

    def __init__(self, levels: bytes, successors: bytes, may_pass: bool) -> None: ...
    def solve_solitaire(self, turns: NDArray[np.float64], policy: NDArray[np.int32]) -> None:
        """Write each hand's least expected number of turns, and for each score its best successor, or -1 to pass."""

class SliceWindow:
    """The values of the last few slices of a race. `white` and `red` may be the same object, which halves the work."""

    side_count: int
    byte_count: int
    def __init__(self, white: PlayerGraph, red: PlayerGraph, last_key: int) -> None: ...
    def set_buffer(self, buffer: NDArray[Any]) -> None:
        """Give the window its memory, of at least `byte_count` bytes."""

    def solve_block(
        self,
        white_level: int,
        red_level: int,
        white_codes: NDArray[Any] | None = None,
        red_codes: NDArray[Any] | None = None,
        scale: float = 0,
    ) -> float:
        """Solve the cells of these levels with either side to move, and write each side's block of codes if given.

        `scale` is the code of a certain win. Returns the error that the block adds beyond SLICE_ROUNDING_ERROR.
        """

    def get_white_win_probability(self, white_hand: int, red_hand: int, is_red_to_move: bool) -> float:
        """Return the value of two hands in the slice that was solved last."""

    def find_max_regret(
        self, white_level: int, red_level: int, policy: NDArray[np.int32]
    ) -> tuple[float, int, int, int]:
        """Find the move of `policy` that costs white most in a solved block.

        Returns the probability lost, white's hand index, red's hand index, and the roll (1, 3 or 5).
        """
