"""The optional component through which a proven strategy answers for positions that no table could hold."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from tavern_solve.core.board_game import Position
from tavern_solve.core.registry import Component
from tavern_solve.errors import MissingTableError
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    ProbeCodes = Callable[[NDArray[np.void]], NDArray[np.uint16]]


class Strategy(Component, ABC):
    """A proven winning strategy. Its depths are upper bounds."""

    module_name = "strategy"
    description: ClassVar[str]  # a noun phrase, for the explorer's build button
    quick_build_seconds: ClassVar[float]  # the estimated time of the search that a probe may start

    def __init__(self, loader: TableLoader[BoardPartition], build_seconds: float) -> None:
        self.loader = loader
        self.game = loader.store.partition.game
        self.build_seconds = build_seconds

    @property
    @abstractmethod
    def is_built(self) -> bool: ...

    @abstractmethod
    def covers(self, position: Position) -> bool:
        """Return True if `position` is probed in the strategy, and not in a table."""

    @abstractmethod
    def build(self) -> None:
        """Check the stored strategy, or find and store one, however long that takes. Raises NotProvenError."""

    @abstractmethod
    def probe(self, position: Position) -> Verdict:
        """Return the verdict of `position`, or UNKNOWN if it lies outside the strategy."""

    @abstractmethod
    def probe_codes(self, records: NDArray[np.void], from_tables: ProbeCodes, bounds: bool) -> NDArray[np.uint16]:
        """Return the code of each record. One that the strategy covers is an error, unless `bounds` is true."""

    def require_verdict(self, position: Position) -> Verdict:
        """Return the verdict of `position`. Raises MissingTableError if it lies outside the strategy."""
        verdict = self.probe(position)
        if verdict == UNKNOWN:
            raise MissingTableError(
                f"The value of '{position}' is unknown: it lies outside the proven strategy, and no table can "
                "hold so many pieces. From the start, follow the moves that `probe` gives as wins."
            )
        return verdict


class NotProvenError(MissingTableError):
    """The search found no strategy. That says nothing about the value of the game."""
