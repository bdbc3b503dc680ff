"""Move analysis for the mill games."""

from typing import override

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.tactics import Tactics


class MillsTactics(Tactics):
    @override
    def list_visited_points(self, move: str) -> list[str]:
        """Leave out the point after "x", which is that of the removed piece."""
        return super().list_visited_points(move.partition("x")[0])

    @override
    def count_in_hand(self, position: Position, side: str) -> int:
        return self.read_field(position, f"{side}_hand")
