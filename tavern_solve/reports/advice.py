"""The component that gives a handout its advice and its board or mat.

Every figure in the advice is computed under the rules in force.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from tavern_solve._util.progress import Progress
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.game import Game
from tavern_solve.core.race_game import RaceGame, RacePosition
from tavern_solve.core.registry import Component
from tavern_solve.errors import ResourceError
from tavern_solve.reports.boards import create_scene
from tavern_solve.reports.html import format_percent
from tavern_solve.tablebase.base import BaseTablebase, SliceNames
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

MAX_BUILD_SECONDS = 3
"""A handout builds a missing table only if the estimated build time is at most this."""


@dataclass(frozen=True)
class Card:
    """A small table. The first cell of each row is the row's heading."""

    title: str
    headings: Sequence[object]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass
class Advice:
    """The advice section of a handout. `build_command` is the command that builds the tables for any omitted part."""

    sentences: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    build_command: str = ""


@dataclass
class Advisor[GameType: Game](Component, ABC):
    """Supplies the parts of a handout that depend on the game. The fields after `game` configure its tablebase."""

    module_name = "advice"

    game: GameType
    table_directory: str | os.PathLike[str] | None = None
    threads: int | None = None
    memory: int | None = None
    progress: Progress | None = None

    @abstractmethod
    def compute_advice(self) -> Advice:
        """Compute the advice, from the tables that exist or take at most MAX_BUILD_SECONDS to build."""

    @abstractmethod
    def render_playing_surface(self) -> str:
        """Render the board or mat as SVG."""


class BoardAdvisor[GameType: BoardGame](Advisor[GameType]):
    """The base class for a board game, whose advice comes from depth tables."""

    @cached_property
    def tables(self) -> Tablebase:
        return Tablebase(
            self.game,
            self.table_directory,
            threads=self.threads,
            memory=self.memory,
            progress=self.progress,
            build_seconds=MAX_BUILD_SECONDS,
        )

    def render_playing_surface(self) -> str:
        return _render_start_position(self.game.start())

    def compute_wdl_fractions(self, slice_name: str, min_win_depth: int = 1) -> tuple[float, float, float]:
        """Return the fractions of wins, draws and losses, ignoring wins in fewer than `min_win_depth` plies."""
        stats = self.tables.stats(slice_name)
        wins = stats.wins - sum(stats.histogram.get(depth, 0) for depth in range(1, min_win_depth, 2))
        total = wins + stats.draws + stats.losses
        return wins / total, stats.draws / total, stats.losses / total


class RaceAdvisor[GameType: RaceGame](Advisor[GameType]):
    """The base class for a race, whose advice comes from probability tables."""

    @cached_property
    def tables(self) -> RaceTablebase:
        return RaceTablebase(
            self.game, self.table_directory, threads=self.threads, memory=self.memory, progress=self.progress
        )

    def render_playing_surface(self) -> str:
        return _render_start_position(self.game.start())

    def compute_start_advice(self) -> Advice:
        """Return advice that holds the first player's win probability, or the command that computes it."""
        start = self.game.start()
        if not try_build_slices(self.tables, self.tables.slice_of(start) or []):
            return Advice(build_command=f"solve {self.game.cli_arguments}")
        return Advice([f"With best play, white wins {format_percent(self.tables.probe(start).white_wins)} of games."])


def try_build_slices(tables: BaseTablebase, slices: SliceNames) -> bool:
    """Build `slices` if that takes at most MAX_BUILD_SECONDS, and return whether they now exist."""
    if tables.plan(slices).seconds > MAX_BUILD_SECONDS:
        return False
    try:
        tables.build(slices)
    except ResourceError:
        return False
    return True


def try_build_endings(tables: BaseTablebase, piece_counts: Iterable[int]) -> list[int]:
    """Try to build the endings for each of the ascending `piece_counts`, and return the counts that succeeded."""
    return list(takewhile(lambda count: try_build_slices(tables, tables.endings(count)), piece_counts))


def _render_start_position(start: Position | RacePosition) -> str:
    """Render the board with scaled-down pieces, which show the set-up and are then covered by real pieces."""
    scene = create_scene(start)
    scale = 0.8 if scene.is_numbered else 0.62
    pieces = [replace(piece, shape=f'<g transform="scale({scale})">{piece.shape}</g>') for piece in scene.pieces]
    scene = replace(scene, pieces=pieces, caption="The board, with the pieces at the start")
    return scene.render_svg(caption=False, for_print=True)
