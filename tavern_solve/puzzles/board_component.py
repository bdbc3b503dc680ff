"""The puzzle component of a board game."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.depths import UNLIMITED_PLIES
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.themes import PuzzleComponent, Theme

if TYPE_CHECKING:
    from tavern_solve.puzzles.oracle import SearchOracle
    from tavern_solve.puzzles.self_play import PositionGenerator


class LocalSearchSettings(NamedTuple):
    """How many one-piece edits the extension of one game's wins may try, and how much deeper it searches them."""

    shallow_edit_limit: int = 0
    deep_edit_limit: int = 0
    extra_plies: int = 0


class TableSources(NamedTuple):
    """Where puzzles from tables come from: self-play games, and random positions of one of `endings`."""

    uses_self_play: bool
    endings: list[str]


class BoardPuzzles(PuzzleComponent[Line]):
    """A subclass sets `themes`. With the defaults, positions come only from self-play and from quiet unmoves.

    The game also needs a `Tactics` component.
    """

    local_search: ClassVar[LocalSearchSettings] = LocalSearchSettings()
    max_self_play_depth: ClassVar[int] = UNLIMITED_PLIES
    """Deeper puzzles come only from `create_lost_positions`."""

    def create_lost_positions(
        self, generator: PositionGenerator, oracle: SearchOracle, depth: int
    ) -> list[Position] | None:
        """Set up random positions for a puzzle of `depth` plies, and return any in which the side to move loses.

        Returns None if the game has no random set-ups, so that a self-play game is used.
        """
        return None

    def derive_lost_positions(
        self, generator: PositionGenerator, oracle: SearchOracle, history: list[Position]
    ) -> list[Position]:
        """Return lost positions that are derived from a self-play game without a winner."""
        return []

    def list_capture_predecessors(self, position: Position) -> list[Position]:
        """Return positions from which one capture leads to `position`."""
        return []

    def should_undo_captures(self, themes: Set[Theme]) -> bool:
        """Return whether to extend wins by `list_capture_predecessors`, which favours sacrifices."""
        return False

    def select_table_sources(self, slices: Sequence[str], themes: Set[Theme]) -> TableSources:
        """Choose the sources of positions among `slices`, for puzzles that must have all of `themes`."""
        return TableSources(uses_self_play=True, endings=list(slices))
