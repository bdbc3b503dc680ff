"""The encoding of the mill games. A move that closes a mill has a second action, which removes a piece."""

from typing import override

from tavern_solve.arena.encoding_component import Actions, BoardEncoding, Observation
from tavern_solve.core.symmetry import Cells


class MillsEncoding(BoardEncoding):
    position_planes = ("own", "other", "own hand", "other hand")

    @override
    def list_extra_actions(self) -> list[str]:
        return [f"x{point}" for point in self.points]

    @override
    def fill_position_planes(self, planes: Observation, cells: Cells) -> None:
        super().fill_position_planes(planes[:, :, :2], cells)
        planes[:, :, 2:] = cells[:, None, len(self.points) :]

    @override
    def encode_move(self, move: str) -> Actions:
        step, _, removed_point = move.partition("x")
        actions = super().encode_move(step)
        return (*actions, self.named_actions[f"x{removed_point}"]) if removed_point else actions
