"""The interface of a player, and the request that it answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.search.limits import Limits

DEFAULT_TIMEOUT = 10.0  # seconds past its time limit after which a player counts as hung
CLOCK_MARGIN = 0.05  # seconds by which a player may exceed its clock
# A move is late after LATE_FACTOR times its time limit, plus LATE_MARGIN seconds.
LATE_FACTOR = 1.1
LATE_MARGIN = 0.01


class Clock(NamedTuple):
    """The state of a game's clock.

    Attributes:
        left: The remaining seconds of each side, starting with the side that moves first.
        increment: The seconds that each move adds.
    """

    left: tuple[float, float]
    increment: float


@dataclass(frozen=True, slots=True)
class Turn:
    """A request for a move.

    Attributes:
        position: The position to move in.
        roll: In a race, the roll to play. Otherwise None.
        seed: A player that takes all its randomness from this seed is reproducible.
        earlier: The game's previous positions, starting with the first.
        moves: The move that was made in each of `earlier`.
        limits: The search limits for a player that has none of its own. Under a clock, they hold a share of it.
        clock: The clock, or None if the game has none.
    """

    position: TwoPlayerPosition
    roll: str | None = None
    seed: int = 0
    earlier: Sequence[TwoPlayerPosition] = ()
    moves: Sequence[str] = ()
    limits: Limits = Limits()  # noqa: RUF009 (it is frozen)
    clock: Clock | None = None


class Player(ABC):
    """Chooses moves in one game, under one set of rules. Create one with `make_player`, or subclass it.

    Attributes:
        name: The player's name in results and records.
        batches: Whether `choose_all` is faster than repeated calls of `choose`, so that a match should use it.
    """

    name: str
    batches = False

    @abstractmethod
    def choose(self, turn: Turn) -> str:
        """Return a move for `turn`, in the game's notation. In a race it starts with the roll."""

    def choose_all(self, turns: Sequence[Turn]) -> list[str]:
        """Return a move for each of `turns`, which belong to different games."""
        moves = []
        for turn in turns:
            self.new_game()
            moves.append(self.choose(turn))
        return moves

    def get_time_limit(self, turn: Turn) -> float | None:
        """Return the seconds that this move may take, or None if it has no time limit or only a clock."""
        return None if turn.clock else turn.limits.time

    def get_identity_fields(self) -> Sequence[object]:
        """Return the kind and settings by which `match.json` identifies a built-in player. Their order is fixed."""
        return ()

    def check_position(self, position: TwoPlayerPosition) -> None:  # noqa: B027 (an optional hook)
        """Raise a TavernError if the player would refuse to play from `position`."""

    def new_game(self) -> None:  # noqa: B027 (optional)
        """Discard any state from earlier games."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Release the player's processes and memory."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
