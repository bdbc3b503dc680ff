"""Turns the evaluation of a position into the badges and sentences of the board page."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tavern_solve._util.formatting import format_count
from tavern_solve.core.board_game import Position
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import MissingTableError
from tavern_solve.explorer.state import GameContext
from tavern_solve.reports.html import format_percent
from tavern_solve.search.analysis import get_mate_distance
from tavern_solve.search.limits import Limits
from tavern_solve.search.move_evaluator import MoveEvaluation, TurnEvaluation
from tavern_solve.tablebase.base import BaseTablebase
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.move_value import MoveValue, compute_regret
from tavern_solve.tablebase.verdict import Verdict

# The node limit makes the result repeatable. The time limit applies only on a slow machine.
DEFAULT_LIMITS = Limits(time=0.5, nodes=400_000)
LONG_LIMITS = Limits(time=2)

_SOURCE_EXPLANATIONS = {
    "table": "Exact, from the tables.",
    "proof": "Proven by a strategy, whose depths are upper bounds.",
}


class MoveRating(NamedTuple):
    """A move's value for display. `kind` is a CSS class: win, draw, loss, best, worse, estimate or unknown."""

    kind: str
    badge: str
    description: str


@dataclass(frozen=True)
class Assessment:
    """A position's value for display. `kind` is as in `MoveRating`."""

    kind: str
    headline: str
    explanation: str
    ratings: dict[str, MoveRating]  # best move first
    get_line: Callable[[], Sequence[str]] | None = None  # returns the principal variation
    used_search: bool = False
    missing_reason: str = ""  # why the tables have no value


def assess_position(context: GameContext, position: TwoPlayerPosition, roll: str | None, limits: Limits) -> Assessment:
    """Evaluate every move of `position`, which must not be terminal."""
    evaluation = context.evaluator.evaluate_moves(position, roll, limits)
    if not position.game.has_dice:
        return _assess_board(context.tables, position, evaluation)
    if evaluation.is_from_tables:
        return _assess_race_from_tables(context.tables, position, evaluation)
    return _assess_race_from_search(position, evaluation)


def _assess_board(tables: BaseTablebase, position: TwoPlayerPosition, evaluation: TurnEvaluation) -> Assessment:
    ratings = {move: _rate_board_move(move_evaluation) for move, move_evaluation in evaluation.moves.items()}
    value: MoveValue
    get_line: Callable[[], Sequence[str]]
    if evaluation.is_from_tables:
        assert isinstance(tables, Tablebase) and isinstance(position, Position)
        value = tables.probe(position)
        explanation = _SOURCE_EXPLANATIONS[value.source]
        if evaluation.is_searched:
            explanation += " Moves that leave it are searched."
        get_line = partial(tables.best_line, position)
    else:
        value = evaluation.value
        depth = format_count(evaluation.search_depth, "ply", "plies")
        explanation = f"{'Proven by' if value.is_known else 'From'} a search of {depth}."
        get_line = partial(list, evaluation.line)

    if isinstance(value, Verdict) and value.is_known:
        kind = str(value.value)
        headline = _describe_verdict(position.turn, value)
    else:
        kind = "estimate"
        score = evaluation.moves[evaluation.best_move].score or 0
        headline = f"{_rate_score(score).description.capitalize()} for {position.turn}"
    return Assessment(
        kind, headline, explanation, ratings, get_line, evaluation.is_searched, evaluation.missing_table_message
    )


def _rate_board_move(evaluation: MoveEvaluation) -> MoveRating:
    verdict = evaluation.value
    if isinstance(verdict, Verdict) and verdict.is_known:
        depth = "" if verdict.depth is None else f"{'' if verdict.depth_exact else '≤'}{verdict.depth}"
        return MoveRating(verdict.value, verdict.value[0].upper() + depth, str(verdict))
    return MoveRating("unknown", "?", "not known") if evaluation.score is None else _rate_score(evaluation.score)


def _rate_score(score: int) -> MoveRating:
    if (plies := get_mate_distance(score)) is None:
        return MoveRating("estimate", f"{score / 100:+z.1f}", f"estimate {score / 100:+.2f}")
    result = "win" if score > 0 else "loss"
    return MoveRating("estimate", f"~{result[0].upper()}{plies}", f"unproven {result} in {plies}")


def _describe_verdict(side: str, verdict: Verdict) -> str:
    if verdict.depth is None:
        return "A draw with best play"
    plies = ("" if verdict.depth_exact else "at most ") + format_count(verdict.depth, "ply", "plies")
    return f"A {verdict.value} for {side} in {plies}"


def _assess_race_from_tables(
    tables: BaseTablebase, position: TwoPlayerPosition, evaluation: TurnEvaluation
) -> Assessment:
    best_value = evaluation.value
    ranking = evaluation.ranking
    ratings = {
        move: _rate_race_move(best_value, value, move == evaluation.best_move) for move, value in ranking.items()
    }
    explanation = f"From the tables, to within {max(value.error for value in ranking.values()):.3g}."
    with suppress(MissingTableError):
        explanation += f" Before the throw it was {format_percent(tables.probe(position).of(position.turn), 2)}."
    headline = f"{position.turn.capitalize()} wins {format_percent(best_value.expected_score, 2)}"
    return Assessment("best", headline, explanation, ratings)


def _rate_race_move(best_value: MoveValue, value: MoveValue, is_first: bool) -> MoveRating:
    badge = format_percent(value.expected_score)
    description = f"wins {format_percent(value.expected_score, 2)}"
    if regret := compute_regret(best_value, value):
        return MoveRating("worse", badge, f"{description} (-{100 * regret:.{2 if regret >= 1e-4 else 5}f})")
    return MoveRating("best", badge, f"{description}, {'best' if is_first else 'level with the best'}")


def _assess_race_from_search(position: TwoPlayerPosition, evaluation: TurnEvaluation) -> Assessment:
    ratings = {
        move: MoveRating("estimate", f"~{estimate:.0%}", f"estimate {estimate:.1%}")
        for move, (_, _, estimate) in evaluation.moves.items()
    }
    return Assessment(
        "estimate",
        f"{position.turn.capitalize()} wins about {evaluation.moves[evaluation.best_move].win_estimate:.0%}",
        "Estimated by a search.",
        ratings,
        used_search=True,
        missing_reason=evaluation.missing_table_message,
    )
