"""The interface of the value of a move, which is a `Verdict` or a `WinProbability`."""

from typing import NamedTuple, Protocol


class MoveValue(Protocol):
    """The value of a move with best play, for the player who makes it. It is never a heuristic estimate."""

    @property
    def is_known(self) -> bool:
        """False if no table or proof gives the value."""

    @property
    def is_win(self) -> bool:
        """True for a proven win. False for any probability."""

    @property
    def is_draw(self) -> bool:
        """True for a proven draw."""

    @property
    def is_probability(self) -> bool:
        """True for a win probability, which is rounded, so that equal values need not be equally good."""

    @property
    def depth_exact(self) -> bool:
        """False if the value has a depth that is only an upper bound, or is unknown."""

    @property
    def expected_score(self) -> float:
        """The expected score of a known value: 1 for a win, 0.5 for a draw and 0 for a loss."""

    @property
    def error(self) -> float:
        """A bound on the absolute error of `expected_score`."""

    def get_sort_key(self) -> tuple[int, float]:
        """Return a key that totally orders the values of one game, best first."""

    def as_json(self) -> dict[str, object]: ...


class WinProbability(NamedTuple):
    """The probability of winning a race with best play. The true probability is within `error` of `wins`."""

    wins: float
    error: float

    @property
    def is_known(self) -> bool:
        return True

    @property
    def is_win(self) -> bool:
        return False

    @property
    def is_draw(self) -> bool:
        return False

    @property
    def is_probability(self) -> bool:
        return True

    @property
    def depth_exact(self) -> bool:
        return True

    @property
    def expected_score(self) -> float:
        return self.wins

    def get_sort_key(self) -> tuple[int, float]:
        """Return a key that sorts the highest probability first, and every probability before an unknown value."""
        return 0, -self.wins

    def as_json(self) -> dict[str, object]:
        return self._asdict()

    def __str__(self) -> str:
        return f"{self.wins:.2%}"


def compute_regret(best: MoveValue, chosen: MoveValue) -> float:
    """Return the expected score that is provably lost by playing `chosen` instead of `best`.

    It is 0 if either value is unknown, or if their difference is within their error bounds.
    """
    if not (best.is_known and chosen.is_known):
        return 0.0
    regret = best.expected_score - chosen.expected_score
    return regret if regret > best.error + chosen.error else 0.0
