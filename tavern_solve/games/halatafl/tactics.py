"""Move analysis for Halatafl, whose record holds the fox as a point index and not as a bitboard."""

from collections.abc import Iterable
from typing import override

from tavern_solve.core.board_game import Position
from tavern_solve.games.halatafl.game import STATE
from tavern_solve.puzzles.tactics import Tactics


class HalataflTactics(Tactics):
    has_comparable_material = False

    @override
    def get_occupancy(self, position: Position, side: str) -> int:
        field = self.read_field(position, side)
        return 1 << field if side == "fox" else field

    @override
    def list_removable_points(self, position: Position) -> list[str]:
        return [] if position.turn == "fox" else self.list_own_points(position)

    @override
    def relocate_piece(self, position: Position, point: str, empty_points: Iterable[str]) -> list[bytes]:
        if position.turn != "fox":
            return super().relocate_piece(position, point, empty_points)
        geese, _, turn = STATE.unpack(position.state)
        return [STATE.pack(geese, self.point_bits[empty_point], turn) for empty_point in empty_points]
