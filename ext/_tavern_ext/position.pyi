from collections.abc import Callable
from typing import Self

from _tavern_ext.shared import Engine

class MoveDispatch:
    def __init__(
        self,
        engine: Engine,
        parse_move: Callable[[str], int],
        format_move: Callable[[int], str],
        move_codes: dict[str, int],
    ) -> None: ...

class PositionCore[Game, Outcome]:
    """`Game` needs `_move_dispatch` and `describe_termination`. A subclass needs `_make_illegal_move_error`."""

    def __init__(self, game: Game, state: bytes) -> None: ...
    @property
    def game(self) -> Game: ...
    @property
    def state(self) -> bytes: ...
    def legal_moves(self, roll: object = None) -> list[str]: ...
    def play(self, move: str) -> Self:
        """Return the position after `move`. Raise InvalidMoveError or IllegalMoveError if it cannot be played."""

    def outcome(self) -> Outcome | None:
        """Return the outcome of the game, or None if it is not over."""

    def _list_children(self) -> list[Self]: ...
