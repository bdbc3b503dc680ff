"""The result of a search."""

from dataclasses import dataclass

from tavern_solve.core.board_game import Position
from tavern_solve.tablebase.verdict import Verdict

MATE_SCORE = 30_000  # a win in n plies scores MATE_SCORE - n
MIN_MATE_SCORE = 20_000


def verdict_to_score(verdict: Verdict) -> int:
    """Return the search score of a proven verdict."""
    return 0 if verdict.depth is None else (MATE_SCORE - verdict.depth) * (1 if verdict.value == "win" else -1)


def get_mate_distance(score: int) -> int | None:
    """Return the plies to the end of the game for a mate score, or None for any other score."""
    return MATE_SCORE - abs(score) if abs(score) >= MIN_MATE_SCORE else None


@dataclass(frozen=True)
class Line:
    """A principal variation. `score` is an estimate, and `proven` is the first move's verdict if that is proven."""

    score: int
    proven: Verdict | None
    line: tuple[str, ...]

    @property
    def move(self) -> str:
        return self.line[0]

    def as_json(self) -> dict[str, object]:
        return {"move": self.move, "score": self.score, **_serialize_proof(self.proven), "line": self.line}


@dataclass(frozen=True)
class Analysis:
    """The result of a search, for the side to move.

    Attributes:
        position: The position that was searched.
        lines: The best lines, best first. A finished game has none.
        proven: The position's verdict if it is proven, as it is for a finished game.
        depth: The last depth that was completed, in plies.
        nodes: The number of nodes searched.
        seconds: The time taken.
    """

    position: Position
    lines: tuple[Line, ...]
    proven: Verdict | None
    depth: int
    nodes: int
    seconds: float

    @property
    def best(self) -> str | None:
        """The best move, or None if the game is over."""
        return self.lines[0].move if self.lines else None

    @property
    def line(self) -> tuple[str, ...]:
        """The principal variation."""
        return self.lines[0].line if self.lines else ()

    @property
    def score(self) -> int:
        """The score in hundredths of a piece, or a mate score."""
        return verdict_to_score(self.proven) if self.proven else self.lines[0].score

    @property
    def speed(self) -> int:
        """The number of nodes searched per second."""
        return int(self.nodes / max(self.seconds, 1e-6))

    def as_json(self) -> dict[str, object]:
        """Return the object that `analyse --json` prints."""
        outcome = self.position.outcome()
        return {
            "position": str(self.position),
            "best": self.best,
            "score": self.score,
            **_serialize_proof(self.proven),
            "depth": self.depth,
            "nodes": self.nodes,
            "seconds": round(self.seconds, 6),
            "line": self.line,
            "lines": [line.as_json() for line in self.lines],
            "outcome": outcome and str(outcome),
        }


def _serialize_proof(proven: Verdict | None) -> dict[str, object]:
    if proven is None:
        return {"proven": None, "proven_depth": None, "depth_exact": False, "source": "search"}
    return {
        "proven": proven.value,
        "proven_depth": proven.depth,
        "depth_exact": proven.depth_exact,
        "source": proven.source,
    }
