"""A move generator in pure Python, for a board game that has no compiled kernel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _tavern_ext.shared import Engine
else:
    Engine = ABC  # the interface exists only as a type stub


class PythonEngine(Engine):
    """Implements the interface of a compiled engine on top of three methods.

    It supports moves, perft, matches, records and drawings. Playouts, search and tables need a compiled kernel.
    """

    def __init__(self) -> None:
        self._format_move: Callable[[int], str] = str

    @abstractmethod
    def generate_successors(self, state: bytes) -> dict[int, bytes]:
        """Map the code of each legal move to the resulting state. A terminal state has none."""

    @abstractmethod
    def get_termination(self, state: bytes) -> int:
        """Return 0 if the game is not over, or else the code that `BoardGame.describe_termination` receives."""

    @abstractmethod
    def format_position(self, state: bytes) -> str:
        """Return the position in the game's notation. Raise ValueError if `state` is invalid."""

    def set_move_formatter(self, format_move: Callable[[int], str]) -> None:
        self._format_move = format_move

    def list_moves(self, state: bytes) -> list[int]:
        return list(self.generate_successors(state))

    def list_move_names(self, state: bytes) -> list[str]:
        return list(map(self._format_move, self.generate_successors(state)))

    def list_children(self, state: bytes) -> bytes:
        return b"".join(self.generate_successors(state).values())

    def play_move(self, state: bytes, move: int) -> bytes | None:
        return self.generate_successors(state).get(move)

    def play_listed_move(self, state: bytes, name: str) -> None:
        """Return None, since no move list is cached. The caller then parses the move."""

    def perft(self, state: bytes, depth: int, stop_flag: bytearray) -> int:
        if depth == 0 or stop_flag[0]:
            return 1
        return sum(self.perft(child, depth - 1, stop_flag) for child in self.generate_successors(state).values())
