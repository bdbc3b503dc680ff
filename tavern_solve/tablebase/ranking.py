"""Orders the legal moves of a position by value, and selects the best. Every move ranking is made here."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tavern_solve.core.board_game import Position
from tavern_solve.core.race_game import PASS
from tavern_solve.tablebase.move_value import MoveValue, compute_regret
from tavern_solve.tablebase.verdict import Verdict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

type Ranking = Mapping[str, MoveValue]  # every legal move, best first
type Probe = Callable[[Position], Verdict]


class RankedMove(NamedTuple):
    """A move and its verdict for the player who makes it. The depth includes the move itself."""

    move: str
    verdict: Verdict

    def as_json(self) -> dict[str, object]:
        return {"move": self.move, **self.verdict.as_json()}


def rank_values[ValueType: MoveValue](move_values: Iterable[tuple[str, ValueType]]) -> dict[str, ValueType]:
    """Sort moves by value, best first. Moves of equal value keep their order."""
    return dict(sorted(move_values, key=lambda item: item[1].get_sort_key()))


def rank_by_child_verdicts(position: Position, child_verdicts: Iterable[Verdict]) -> dict[str, Verdict]:
    """Rank a board position's moves, given the verdict after each legal move. Ties are in alphabetical order.

    It consumes one item of `child_verdicts` for each legal move, so one iterator can serve a batch of positions.
    """
    return rank_values(sorted(zip(position.legal_moves(), map(_get_move_verdict, child_verdicts), strict=False)))


_get_move_verdict = cache(Verdict.before_move)


def rank_moves(probe: Probe, position: Position) -> list[RankedMove]:
    """Rank a board position's moves by probing each child."""
    ranking = rank_by_child_verdicts(position, (probe(child) for _, child in position.successors()))
    return [RankedMove(move, verdict) for move, verdict in ranking.items()]


def is_complete(ranking: Ranking) -> bool:
    """Return True if the value of every move is known."""
    return all(value.is_known for value in ranking.values())


def is_decided(ranking: Ranking) -> bool:
    """Return True if the first move is provably optimal: it wins, or the value of every move is known."""
    return next(iter(ranking.values())).is_win or is_complete(ranking)


def list_optimal_moves(ranking: Ranking) -> list[str]:
    """Return the moves that provably lose no expected score, or whose value is unknown."""
    best_value = next(iter(ranking.values()))
    return [move for move, value in ranking.items() if not compute_regret(best_value, value)]


def select_best_move(ranking: Ranking) -> str:
    """Return the first move, but a pass only if it is provably better than every other move.

    Rounded probabilities could otherwise make both sides pass forever.
    """
    first_move, best_value = next(iter(ranking.items()))
    if not best_value.is_probability:
        return first_move
    return next((move for move in list_optimal_moves(ranking) if not move.endswith(PASS)), first_move)


def penalize_passes(
    probabilities: NDArray[np.float64], errors: NDArray[np.float64], is_pass: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Apply the rule of `select_best_move` to a batch: lower each pass by the error bound of a comparison."""
    return probabilities - 2 * errors * is_pass


def list_equivalent_moves(ranking: Ranking) -> list[str]:
    """Return the moves among which a perfect player may choose freely.

    They are all the moves with the best value if that value is exact, and otherwise only `select_best_move`.
    """
    best_value = next(iter(ranking.values()))
    if best_value.is_probability or not (best_value.depth_exact or best_value.is_draw):
        return [select_best_move(ranking)]
    return [move for move, value in ranking.items() if value == best_value]
