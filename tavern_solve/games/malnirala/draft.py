"""The explorer's Set up page for Malnirala, which adds the en passant square."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.explorer.draft import BoardDraft, SelectField
from tavern_solve.explorer.urls import get_choice_param
from tavern_solve.games.malnirala.game import Malnirala
from tavern_solve.games.malnirala.notation import parse_fen

_NO_SQUARE = "none"


@dataclass
class MalniralaDraft(BoardDraft[Malnirala]):
    en_passant: str | None = None

    @classmethod
    def from_position(cls, position: TwoPlayerPosition) -> Self:
        draft = super().from_position(position)
        draft.en_passant = parse_fen(str(position)).en_passant_square
        return draft

    def format_position(self) -> str:
        return super().format_position() + (f" - {self.en_passant}" if self.en_passant else "")

    def list_fields(self) -> list[SelectField]:
        squares = [square for side in self.game.sides for square in self._find_en_passant_squares(side)]
        field = SelectField(
            name="en_passant",
            element_id="en-passant",
            label="En passant",
            description="The en passant square",
            value=self.en_passant or _NO_SQUARE,
            choices=[_NO_SQUARE, *squares] if squares else [],
        )
        return [*super().list_fields(), field]

    def read_fields(self) -> None:
        super().read_fields()
        if square := get_choice_param("en_passant", [_NO_SQUARE, *self.list_points()]):
            self.en_passant = None if square == _NO_SQUARE else square

    def reset_invalid_fields(self, keep: Collection[str] = ()) -> None:
        if "en_passant" not in keep and self.en_passant not in self._find_en_passant_squares(self.turn):
            self.en_passant = None

    def _find_en_passant_squares(self, turn: str) -> list[str]:
        return self.game.find_en_passant_squares({point: piece.letter for point, piece in self.pieces.items()}, turn)
