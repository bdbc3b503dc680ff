"""The interface through which a game divides its positions into slices, each of which is stored as one table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component, get_component
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tavern_solve.tablebase.reader import TableFile

TERMINAL_KEY = 0  # the slice key of a position in which the game is over


class Slice(NamedTuple):
    """All the arrangements of some material. `key` identifies it in the game's index."""

    name: str
    key: int

    def __str__(self) -> str:
        return self.name


# A strongly connected component of the dependency graph. Its slices are solved together.
SliceGroup = tuple[Slice, ...]


class BuildCost(NamedTuple):
    """The estimated cost of a build: seconds on one core, and bytes of memory and disk."""

    seconds: float
    memory: int
    disk: int


class Phase(NamedTuple):
    """A stage of the game. Phases sort in the order of play."""

    order: int
    name: str


class Partition(Component, ABC):
    """The slices of one game under its rules. A game subclasses `BoardPartition` or `RacePartition`."""

    module_name = "partition"

    coding: ClassVar[str]
    """The meaning of a cell, as stored in each file's header."""

    index_version: ClassVar[int]
    """Incremented when the order of cells changes."""

    ignored_options: ClassVar[tuple[str, ...]] = ()
    """Options that change no value, so that games which differ only in them share their tables."""

    small_ending_size: ClassVar[int]
    """The `list_endings` size that grading, reviews and openings build. Seeded results depend on it."""

    puzzle_ending_size: ClassVar[int]
    """The `list_endings` size that puzzle generation builds. Seeded results depend on it."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.rules = {name: value for name, value in game.rules.items() if name not in self.ignored_options}

    @abstractmethod
    def count_cells(self, slice: Slice) -> int: ...

    @abstractmethod
    def get_slice(self, key: int) -> Slice: ...

    @abstractmethod
    def parse_slice(self, name: str) -> Slice:
        """Return the slice called `name`, or raise InputError."""

    @abstractmethod
    def list_successors(self, slice: Slice) -> list[Slice]:
        """Return the slices that one move can lead to, except those in which the game is always over."""

    @abstractmethod
    def list_endings(self, count: int) -> list[Slice]:
        """Return the endings with at most `count` pieces, or raise InputError."""

    @abstractmethod
    def get_phase(self, slice: Slice) -> Phase:
        """Return the stage of the game to which `slice` belongs."""

    @abstractmethod
    def has_valid_summary(self, table: TableFile) -> bool:
        """Return True if the cell size and summary of `table` have the form that this coding requires."""

    @abstractmethod
    def estimate_cost(self, group: SliceGroup, threads: int, /) -> BuildCost: ...

    def estimate_costs(self, groups: Sequence[SliceGroup], threads: int, /) -> dict[SliceGroup, BuildCost]:
        """Estimate the remaining groups of a build, in order. Override it if consecutive groups share work."""
        return {group: self.estimate_cost(group, threads) for group in groups}

    def list_puzzle_endings(self) -> list[Slice]:
        """Return the endings for puzzle generation. The list is empty if the rules allow none that is so small."""
        for size in range(self.puzzle_ending_size, 0, -1):
            with suppress(InputError):  # the rules allow no ending of this size
                return self.list_endings(size)
        return []

    def randomize_side_to_move(self, records: NDArray[np.void], rng: np.random.Generator) -> None:
        """Give sampled `records` a realistic side to move, in place. Override it if the tables normalise colours."""


def create_partition[PartitionType: Partition](game: Game, interface: type[PartitionType]) -> PartitionType:
    """Instantiate the game's subclass of `interface`."""
    return get_component(game, interface)(game)
