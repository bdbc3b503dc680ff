"""The limits of a search."""

from dataclasses import dataclass

from tavern_solve._util.validation import MAX_SECONDS, check_range

MAX_DEPTH = 100
MAX_NODES = 1 << 62

# By default a board game is adjudicated a draw when a position occurs this many times.
DEFAULT_REPETITIONS = 3


@dataclass(frozen=True)
class Limits:
    """The limits of a search, which ends at the first that it reaches. None is no limit.

    Attributes:
        time: The time limit in seconds.
        depth: The depth limit in plies, up to 100.
        nodes: The node limit.

    Raises:
        InputError: A limit is negative or too large.
    """

    time: float | None = None
    depth: int | None = None
    nodes: int | None = None

    def __post_init__(self) -> None:
        for name, maximum in (("time", MAX_SECONDS), ("depth", MAX_DEPTH), ("nodes", MAX_NODES)):
            if (limit := getattr(self, name)) is not None:
                check_range(name, limit, 0, maximum)

    def __bool__(self) -> bool:
        return (self.time, self.depth, self.nodes) != (None, None, None)
