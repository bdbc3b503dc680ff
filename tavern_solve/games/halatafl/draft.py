"""The explorer's Set up page for Halatafl."""

from tavern_solve.explorer.draft import BoardDraft
from tavern_solve.games.halatafl.game import Halatafl


class HalataflDraft(BoardDraft[Halatafl]):
    """A position is only the pieces and the side to move."""
