"""The interface through which a build calls a game's solver."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tavern_solve._util.progress import ProgressCallback
from tavern_solve.tablebase.partition import Partition, SliceGroup

if TYPE_CHECKING:
    from tavern_solve.tablebase.build_context import BuildContext

# Solves a group of slices and writes their files.
Builder = Callable[[SliceGroup, ProgressCallback], None]


class BuildablePartition(Partition):
    """A partition whose slices can be solved."""

    @abstractmethod
    def create_builder(self, groups: Sequence[SliceGroup], context: BuildContext, memory: int | None, /) -> Builder:
        """Return a builder, which is called for `groups` in order, except those that another process has built."""
