"""Move analysis for Malnirala, whose notation does not mark captures."""

from functools import lru_cache
from typing import override

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.puzzles.tactics import Tactics


class MalniralaTactics(Tactics):
    def __init__(self, game: BoardGame) -> None:
        super().__init__(game)
        self._get_target_bit = lru_cache(1 << 14)(lambda move: self.point_bits[self.list_visited_points(move)[-1]])

    @override
    def list_captures(self, position: Position) -> list[str]:
        # Only a move to an occupied square or to the en passant square can capture, so the others are not played.
        targets = self.read_field(position, "white") | self.read_field(position, "black")
        targets |= 1 << self.read_field(position, "en_passant")
        moves = (move for move in position.legal_moves() if targets >> self._get_target_bit(move) & 1)
        return [move for move in moves if self.is_capture(position, position.play(move))]

    @override
    def clear_move_rights(self, state: bytearray) -> None:
        state[self.field_bytes["en_passant"].start] = 0
