"""The classes that the race templates give each race game's module. Types only: there is no such module.

A *state* is one packed position, and a *throw* is an index into the `throws` of the engine. A method that reads states
raises ValueError(index) for the first invalid one.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Engine:
    def __init__(self, throws: Sequence[tuple[Sequence[Sequence[int]], bool]], **description: object) -> None:
        """Each throw is the distances of its steps in each legal order, and whether it grants an extra throw."""

    def set_dice_outcomes(self, outcome_throws: bytes) -> None:
        """Set the throw that each equally likely outcome of the dice gives. Playouts and searches need it."""

    def validate_states(self, states: NDArray[Any]) -> None: ...
    def get_winner(self, state: bytes) -> int | None:
        """Return 0 for white, 1 for red, or None if the game is not over."""

    def list_moves(self, state: bytes, throw: int) -> list[tuple[int, bytes]]:
        """List each sequence of steps that plays `throw`, as its path (see common/race.pxd) and the resulting state."""

    def expand_states(
        self, states: NDArray[Any], throws: NDArray[np.uint8], children: NDArray[Any], ends: NDArray[np.int64]
    ) -> int:
        """Write the states that each state's throw leads to, and for each state the end of its range in `children`.

        Returns the number of states expanded, which is less than all if `children` is nearly full.
        """

    def locate_states(self, states: bytes | NDArray[Any], locations: bytearray | NDArray[Any]) -> None:
        """Write each state's slice key and cell index, as two int64.

        A finished game has key 0, and cell 1 if the side to move has won, else 0.
        """

    def count_cells(self, key: int) -> int: ...
    def decode_cells(self, key: int, cells: NDArray[Any], states: NDArray[Any]) -> None:
        """Write the state of each 64-bit cell index of slice `key`, with white to move."""

    def format_positions(self, states: bytes | NDArray[Any]) -> list[str]: ...
    def tally_codes(self, codes: NDArray[Any], shift: int, counts: NDArray[Any]) -> None:
        """Add one to the int64 `counts[code >> shift]` for each code, or to the last item if that is past the end."""

class Expectimax:
    node_count: int
    def __init__(self, engine: Engine, weights: bytes) -> None:
        """`weights` are int32, in the order that the game's evaluation.pxd describes."""

    def reset_node_count(self) -> None: ...
    def compute_value(self, state: bytes, depth: int, should_continue: Callable[[], bool]) -> float | None:
        """Return white's value, from -1 to 1, by a search of `depth` throws from a position before its throw.

        `should_continue` is polled during the search. If it returns False, the result is None.
        """
