"""The classes that the templates add to each game's module. This stub has no module of its own.

A *state* is one packed position. A *key* identifies a slice, and a *code* is 0 for a draw, else depth + 1.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Engine:
    def __init__(self, **description: object) -> None: ...
    def set_move_formatter(self, format_move: Callable[[int], str], /) -> None: ...
    def list_moves(self, state: bytes, /) -> list[int]: ...
    def list_move_names(self, state: bytes, /) -> list[str]: ...
    def list_children(self, state: bytes, /) -> bytes:
        """Return the states after each of `list_moves`, concatenated."""

    def play_move(self, state: bytes, move: int, /) -> bytes | None:
        """Return the state after `move`, or None if it is illegal."""

    def play_listed_move(self, state: bytes, name: str, /) -> bytes | None:
        """Play `name` if it is one of the string objects that `list_move_names` last returned. Else return None."""

    def get_termination(self, state: bytes, /) -> int:
        """Return 0 if the game is not over, or else the game's code for the reason."""

    def format_position(self, state: bytes, /) -> str: ...
    def perft(self, state: bytes, depth: int, stop_flag: bytearray, /) -> int:
        """Count the leaves at `depth`. The count is incomplete if `stop_flag[0]` is set meanwhile."""

class PlayoutRunner:
    def __init__(self, engine: object) -> None: ...
    def run_playouts(
        self,
        starts: NDArray[np.void],
        playouts_per_start: int,
        first_index: int,
        seed: int,
        max_plies: int,
        results: NDArray[np.int8],
        plies: NDArray[np.int32],
        end_states: NDArray[np.void],
        stop_flag: bytearray,
    ) -> None: ...
    def replay_playouts(
        self,
        starts: NDArray[np.void],
        playouts_per_start: int,
        first_index: int,
        seed: int,
        plies: NDArray[np.int32],
        visited: NDArray[np.void],
    ) -> None: ...

class MctsTree(PlayoutRunner):
    def set_root(self, state: bytes, throw: int, capacity: int, seed: int, max_playout_plies: int) -> None: ...
    def run_iterations(self, iteration_count: int) -> bool: ...
    def get_best_child(self) -> bytes: ...

class Index:
    def __init__(self, engine: Engine, symmetries: Iterable[Sequence[int]]) -> None: ...
    def count_cells(self, key: int) -> int: ...
    def count_arrangements(self, key: int) -> int: ...
    def locate_state(self, packed_state: bytes) -> tuple[int, int]:
        """Return the key and the cell, or 0 and the code if the game is over. The cell is 2**44 - 1 if not stored."""

    def locate_states(self, states: NDArray[np.void], keys: NDArray[np.int64], cells: NDArray[np.int64]) -> int:
        """Fill `keys` and `cells` as `locate_state` does. Return the index of the first invalid state, or -1."""

    def decode_cell(self, key: int, cell: int) -> bytes: ...
    def decode_arrangements(self, key: int, ranks: NDArray[np.int64], states: NDArray[np.void]) -> None: ...
    def tally_codes(self, key: int, cells: NDArray[Any], part: int, part_count: int, counts: NDArray[np.int64]) -> None:
        """Add one part of the slice to `counts`: arrangements by code, then symmetry classes by code."""

    def verify_cells(
        self, key: int, tables: dict[int, NDArray[Any]], cells: NDArray[np.int64]
    ) -> tuple[int, int, int] | None:
        """Return the first cell that its successors contradict, with its stored code and its expected code."""

    def format_csv_rows(self, states: NDArray[np.void], codes: NDArray[np.uint16]) -> bytes: ...
