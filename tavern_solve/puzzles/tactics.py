"""The tactics component: what a board game's move captures and threatens, and how to edit a packed position."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.registry import Component, get_component

_POINT_PATTERN = re.compile(r"[a-z]\d+")


class Tactics(Component):
    """Analyses the moves and positions of one board game.

    The defaults suit a game whose record has a bitboard named after each side and a one-byte `turn`, and whose
    notation marks a capture with "x". Every field that is wider than one byte is treated as a bitboard.
    """

    module_name = "tactics"
    has_comparable_material: ClassVar[bool] = True
    """Whether the difference between the sides' piece counts measures an advantage."""

    def __init__(self, game: BoardGame) -> None:
        fields = game.dtype.fields
        assert fields is not None
        self.game = game
        self.point_bits = {point: bit for bit, point in enumerate(game.board)}
        self.field_bytes = {name: slice(field[1], field[1] + field[0].itemsize) for name, field in fields.items()}
        self._bitboard_offsets = [8 * span.start for span in self.field_bytes.values() if span.stop - span.start > 1]
        self.parse_move = lru_cache(1 << 14)(game.parse_move)

    def read_field(self, position: Position, field_name: str) -> int:
        return int.from_bytes(position.state[self.field_bytes[field_name]], "little")

    def list_visited_points(self, move: str) -> list[str]:
        """Return each point on which the moving piece stands during `move`, in order."""
        return _POINT_PATTERN.findall(move)

    def get_endpoints(self, move: str) -> tuple[str | None, str | None]:
        """Return the origin and the target of `move`. A placement has no origin, and a pass has neither."""
        points = self.list_visited_points(move)
        return points[0] if len(points) > 1 else None, points[-1] if points else None

    def get_occupancy(self, position: Position, side: str) -> int:
        """Return the bitboard of the pieces of `side`."""
        return self.read_field(position, side)

    def count_in_hand(self, position: Position, side: str) -> int:
        """Return the number of pieces that `side` has yet to place."""
        return 0

    def count_material(self, position: Position, side: str) -> int:
        """Return the number of pieces of `side`, on the board and in hand."""
        return self.get_occupancy(position, side).bit_count() + self.count_in_hand(position, side)

    def is_capture(self, before: Position, after: Position) -> bool:
        side = after.turn
        return self.count_material(after, side) < self.count_material(before, side)

    def list_captures(self, position: Position) -> list[str]:
        return [move for move in position.legal_moves() if "x" in move]

    def list_threats(self, position: Position) -> list[str]:
        """Return the captures that the side which has just moved could make after a null move."""
        after_null_move = self.make_null_move(position)
        return self.list_captures(after_null_move) if after_null_move else []

    def make_null_move(self, position: Position) -> Position | None:
        """Return the same board with the other side to move, or None if that position is invalid."""
        state = bytearray(position.state)
        state[self.field_bytes["turn"].start] ^= 1
        self.clear_move_rights(state)
        try:
            self.game.engine.get_termination(bytes(state))
        except ValueError:
            return None
        return Position(self.game, bytes(state))

    def clear_move_rights(self, state: bytearray) -> None:
        """Clear the fields of `state` that depend on the last move, such as an en passant square."""

    def list_own_points(self, position: Position) -> list[str]:
        """Return the points that the side to move occupies."""
        occupancy = self.get_occupancy(position, position.turn)
        return [point for point, bit in self.point_bits.items() if occupancy >> bit & 1]

    def list_removable_points(self, position: Position) -> list[str]:
        """Return the points of the side to move that `remove_piece` accepts."""
        return self.list_own_points(position)

    def remove_piece(self, position: Position, point: str) -> Position:
        state = int.from_bytes(position.state, "little")
        bit = self.point_bits[point]
        state ^= self._find_bitboards(state, bit) << bit
        state_bytes = bytearray(state.to_bytes(len(position.state), "little"))
        self.clear_move_rights(state_bytes)
        return Position(self.game, bytes(state_bytes))

    def relocate_piece(self, position: Position, point: str, empty_points: Iterable[str]) -> list[bytes]:
        """Return a state for each of `empty_points`, with the mover's piece on `point` put there. None is validated."""
        state = int.from_bytes(position.state, "little")
        bit = self.point_bits[point]
        bitboards = self._find_bitboards(state, bit)
        masks = ((1 << bit | 1 << self.point_bits[empty_point]) * bitboards for empty_point in empty_points)
        return [(state ^ mask).to_bytes(len(position.state), "little") for mask in masks]

    def _find_bitboards(self, state: int, bit: int) -> int:
        """Return a mask of `state` with the lowest bit of each bitboard in which `bit` is set."""
        return sum(1 << offset for offset in self._bitboard_offsets if state >> offset + bit & 1)


@lru_cache(64)
def get_tactics(game: BoardGame) -> Tactics:
    return get_component(game, Tactics)(game)
