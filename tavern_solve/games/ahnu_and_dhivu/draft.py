"""The explorer's Set up page for Ahnu and Dhivu, in which each track holds only its owner's pieces."""

from tavern_solve.drawing.diagram import Piece
from tavern_solve.explorer.draft import RaceDraft
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu


class AhnuAndDhivuDraft(RaceDraft[AhnuAndDhivu]):
    has_palette = False

    def list_points(self) -> list[str]:
        # Point 0 of each track shows the pieces that have not entered.
        return [point for point in super().list_points() if not point.endswith("-0")]

    def toggle_piece(self, point: str, piece: Piece) -> None:
        owner = next(owner for owner in self.get_piece_types().values() if point.startswith(owner.name))
        super().toggle_piece(point, owner)

    def format_position(self) -> str:
        tracks = [",".join(map(str, holes)) or "-" for holes in self.list_occupied_points()]
        return f"{'/'.join(tracks)} {self.turn}"
