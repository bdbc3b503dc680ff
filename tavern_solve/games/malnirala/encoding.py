"""The encoding of Malnirala. A promotion has a second action, which chooses the piece."""

from typing import override

from tavern_solve.arena.encoding_component import Actions, BoardEncoding


class MalniralaEncoding(BoardEncoding):
    position_planes = (
        *(f"{side} {piece}" for side in ("own", "other") for piece in ("king", "rook", "bishop", "pawn")),
        "en passant",
    )

    @override
    def list_extra_actions(self) -> list[str]:
        return ["=r", "=b"]

    @override
    def encode_move(self, move: str) -> Actions:
        actions = super().encode_move(move)
        promotion = self.named_actions.get(f"={move[-1]}")
        return actions if promotion is None else (*actions, promotion)
