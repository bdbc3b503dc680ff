"""The optional component that tells pages and reports how to show a two-player game."""

from typing import ClassVar

from markupsafe import Markup

from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component, find_component


class Presentation(Component):
    """Display settings. A game with no `presentation` module gets these defaults."""

    module_name = "presentation"

    move_notation: ClassVar[Markup] = Markup()
    """One or two sentences that explain the move notation in a puzzle booklet."""

    score_unit: ClassVar[str] = "pieces"
    """The unit of a search score of 100, in the plural."""

    flipped_side: ClassVar[str | None] = None
    """The side for whose player the board is rotated by 180 degrees."""

    has_wide_board: ClassVar[bool] = False
    """Whether two diagrams must be stacked, because they are too wide to fit side by side."""

    thumbnail_plies: ClassVar[int] = 12
    """The number of random plies that lead to the position on the explorer's home page."""

    @classmethod
    def get_move_label(cls, move: str) -> str | None:
        """Return the button text for `move`, if other moves name the same points."""
        return None


def get_presentation(game: Game) -> type[Presentation]:
    """Return the game's display settings."""
    return find_component(game, Presentation) or Presentation
