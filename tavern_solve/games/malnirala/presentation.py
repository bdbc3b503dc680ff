"""How pages and reports show Malnirala."""

from markupsafe import Markup

from tavern_solve.reports.presentation import Presentation

_PROMOTION_LABELS = {"r": "Promote to a rook", "b": "Promote to a bishop"}


class MalniralaPresentation(Presentation):
    move_notation = Markup(
        "A move is written as its two squares: <b>d2d4</b>, or <b>a9a10r</b> for a pawn that becomes a rook."
    )
    score_unit = "pawns"
    flipped_side = "black"

    @classmethod
    def get_move_label(cls, move: str) -> str | None:
        return _PROMOTION_LABELS.get(move[-1])
