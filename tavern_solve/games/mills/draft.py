"""The explorer's Set up page for the mill games, which adds the number of pieces in each hand."""

from dataclasses import dataclass, field
from typing import Self

from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.drawing.diagram import Piece
from tavern_solve.explorer.draft import BoardDraft, SelectField
from tavern_solve.explorer.urls import get_int_param
from tavern_solve.games.mills.game import MAX_PIECES, Merrils


@dataclass
class MillsDraft(BoardDraft[Merrils]):
    hands: dict[str, int] = field(default_factory=dict)  # by side

    @classmethod
    def from_position(cls, position: TwoPlayerPosition) -> Self:
        draft = super().from_position(position)
        draft.hands = dict(zip(position.game.sides, map(int, str(position).split()[2:]), strict=True))
        return draft

    def format_position(self) -> str:
        return " ".join([super().format_position(), *map(str, self.hands.values())])

    def list_fields(self) -> list[SelectField]:
        fields = super().list_fields()
        choices = list(map(str, range(self.game.rules["pieces"] + 1)))
        for side, count in self.hands.items():
            label = f"{side.capitalize()}'s hand"
            fields.append(SelectField(f"{side}_hand", f"{side}-hand", label, label, str(count), choices))
        return fields

    def read_fields(self) -> None:
        super().read_fields()
        for side in self.hands:
            if (count := get_int_param(f"{side}_hand", 0, MAX_PIECES)) is not None:
                self.hands[side] = count

    def toggle_piece(self, point: str, piece: Piece) -> None:
        super().toggle_piece(point, piece)
        if point in self.pieces:  # reduce the hand if the side would have more pieces than the rules allow
            max_in_hand = self.game.rules["pieces"] - list(self.pieces.values()).count(piece)
            self.hands[piece.name] = max(min(self.hands[piece.name], max_in_hand), 0)

    def clear(self) -> None:
        super().clear()
        self.hands = dict.fromkeys(self.hands, 0)
