"""The text of a hint. It starts with "Proven" only if a table or a proof gives the value, and else with "Estimate"."""

from tavern_solve._util.formatting import format_count
from tavern_solve.arena.players.base import Turn
from tavern_solve.reports.html import format_list, format_percent
from tavern_solve.search.analysis import get_mate_distance
from tavern_solve.search.limits import Limits
from tavern_solve.search.move_evaluator import MoveEvaluator, TurnEvaluation
from tavern_solve.tablebase.ranking import Ranking, list_equivalent_moves, list_optimal_moves
from tavern_solve.tablebase.verdict import Verdict

_BOARD_SEARCH_LIMITS = Limits(nodes=1_000_000)
_MAX_LISTED_ALTERNATIVES = 6


def create_hint(evaluator: MoveEvaluator, turn: Turn) -> str:
    """Describe the best move: from the tables if they exist or are quick to build, and otherwise from a search."""
    limits = turn.limits if turn.position.game.has_dice else _BOARD_SEARCH_LIMITS
    evaluation = evaluator.find_best_move(turn.position, turn.roll, limits, turn.earlier)
    move = evaluation.best_move
    value = evaluation.value
    if not value.is_known:
        return f"Estimate, not proven: try {move}. {_describe_estimate(evaluation)}"
    if not isinstance(value, Verdict):
        probability = format_percent(value.expected_score)
        return f"Proven: {move} is as good as any, and gives you {probability} with best play."
    if not evaluation.is_from_tables:
        return _describe_proven_move(move, value)
    ranking = evaluation.ranking
    if value.is_draw and 1 < len(list_optimal_moves(ranking)) == len(ranking):
        return "Proven: every move draws."
    return _describe_proven_move(move, value) + (_describe_alternatives(ranking) if value.depth_exact else "")


def _describe_estimate(evaluation: TurnEvaluation) -> str:
    score = evaluation.moves[evaluation.best_move].score
    if score is None:
        return "It looks best a few throws ahead."
    if get_mate_distance(score) is None:
        result = f"scores it {score / 100:+.2f} for you"
    else:
        result = f"expects you to {'win' if score > 0 else 'lose'}"
    return f"A search {format_count(evaluation.search_depth, 'ply', 'plies')} deep {result}."


def _describe_proven_move(move: str, verdict: Verdict) -> str:
    if verdict.depth is None:
        return f"Proven: {move} draws, and no move wins."
    length = f"{'' if verdict.depth_exact else 'at most '}{format_count((verdict.depth + 1) // 2, 'move')}"
    if verdict.is_win:
        return f"Proven: {move} wins in {length}."
    return f"Proven: every move loses against best play. {move} holds out for {length}."


def _describe_alternatives(ranking: Ranking) -> str:
    alternatives = list_equivalent_moves(ranking)[1:]
    if (omitted_count := len(alternatives) - _MAX_LISTED_ALTERNATIVES) > 0:
        alternatives[_MAX_LISTED_ALTERNATIVES:] = [format_count(omitted_count, "other")]
    return f" As good: {format_list(alternatives)}." if alternatives else ""
