"""The value of a board-game position, and the cell code that stores it: 0 for a draw, else depth + 1."""

from functools import cache
from typing import Literal, NamedTuple

Value = Literal["win", "draw", "loss", "unknown"]

CODING = "depth+1"
DRAW = 0
LOST = 1
NO_CODE = -1  # the code of a position that is in no built table

_EXPECTED_SCORES = {"win": 1.0, "draw": 0.5, "loss": 0.0}


class Verdict(NamedTuple):
    """The game-theoretic value of a position or move. It implements `MoveValue`.

    Attributes:
        value: The result for the side to move. Only a ranked move can be "unknown": one that leaves a proven strategy.
        depth: The plies to the end of the game with best play. None for a draw or an unknown value.
        source: What proves the value, such as "table" or "proof".
        depth_exact: If False, the value is still proven, but `depth` is an upper bound.
    """

    value: Value
    depth: int | None
    source: str = "table"
    depth_exact: bool = True

    @property
    def is_known(self) -> bool:
        return self.value != "unknown"

    @property
    def is_win(self) -> bool:
        return self.value == "win"

    @property
    def is_draw(self) -> bool:
        return self.value == "draw"

    @property
    def is_probability(self) -> bool:
        return False

    @property
    def expected_score(self) -> float:
        return _EXPECTED_SCORES[self.value]

    @property
    def error(self) -> float:
        return 0.0

    def before_move(self) -> Verdict:
        """Return the verdict of the move that led to this position, for the player who made it."""
        if self.depth is None:
            return self
        return Verdict("win" if self.value == "loss" else "loss", self.depth + 1, self.source, self.depth_exact)

    def get_sort_key(self) -> tuple[int, int]:
        """Return a key that sorts the best first: fast wins, slow wins, draws, unknowns, slow losses, fast losses."""
        if self.depth is None:
            return 1, int(self.value == "unknown")
        return (0, self.depth) if self.value == "win" else (2, -self.depth)

    def as_json(self) -> dict[str, object]:
        return self._asdict()

    def __str__(self) -> str:
        bound = "" if self.depth_exact else "at most "
        return self.value if self.depth is None else f"{self.value} in {bound}{self.depth}"


UNKNOWN = Verdict("unknown", None, "none", depth_exact=False)


@cache
def decode_verdict(code: int) -> Verdict:
    """Return the verdict that a cell code stores, or UNKNOWN for NO_CODE."""
    if code == NO_CODE:
        return UNKNOWN
    if code == DRAW:
        return Verdict("draw", None)
    return Verdict("loss" if code & 1 else "win", code - 1)


def encode_verdict(verdict: Verdict) -> int:
    """Return the cell code of a verdict, or NO_CODE if it is unknown."""
    if verdict.depth is not None:
        return verdict.depth + 1
    return DRAW if verdict.is_known else NO_CODE
