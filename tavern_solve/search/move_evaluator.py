"""Evaluates the moves of a turn from the tables, or else by search. Proven values and estimates stay apart."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import MissingTableError
from tavern_solve.search.expectimax import RaceSearcher
from tavern_solve.search.limits import Limits
from tavern_solve.search.searcher import DEFAULT_HASH_MB, Searcher
from tavern_solve.tablebase.base import BaseTablebase
from tavern_solve.tablebase.move_value import MoveValue
from tavern_solve.tablebase.ranking import Ranking, is_complete, is_decided
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict


class MoveEvaluation(NamedTuple):
    """What is known of one move, for its player. `value` is proven or UNKNOWN; the other fields are estimates."""

    value: MoveValue = UNKNOWN
    score: int | None = None  # from alpha-beta, in hundredths of a piece
    win_estimate: float | None = None  # from expectimax


@dataclass(frozen=True)
class TurnEvaluation:
    """The evaluation of a turn.

    Attributes:
        moves: The evaluated moves, best first.
        value: The proven value of the first move, which is then optimal, or UNKNOWN.
        is_from_tables: Whether `value` comes from a table or a proven strategy.
        is_searched: Whether a search evaluated any of the moves.
        search_depth: The depth that alpha-beta completed.
        line: The principal variation of alpha-beta.
        missing_table_message: Why the tables gave no answer.
    """

    moves: dict[str, MoveEvaluation]
    value: MoveValue = UNKNOWN
    is_from_tables: bool = False
    is_searched: bool = True
    search_depth: int = 0
    line: tuple[str, ...] = ()
    missing_table_message: str = ""

    @property
    def best_move(self) -> str:
        return next(iter(self.moves))

    @property
    def ranking(self) -> Ranking:
        """The proven value of each move, best first."""
        return {move: evaluation.value for move, evaluation in self.moves.items()}


class MoveComparison(NamedTuple):
    """Alpha-beta's own move and a played move, searched to the same horizon. A value is UNKNOWN unless proven."""

    best_move: str | None
    best_value: Verdict
    best_score: int
    played_value: MoveValue
    played_score: int
    depth: int


class MoveEvaluator:
    """Evaluates turns of the game of `tablebase`, which must not be over.

    Each search runs on one thread from empty hash tables, so its result is repeatable unless it has a time limit.
    """

    def __init__(self, tablebase: BaseTablebase, *, hash_mb: int = DEFAULT_HASH_MB) -> None:
        self.tablebase = tablebase
        self._game = tablebase.game
        self._hash_mb = hash_mb

    def find_best_move(
        self,
        position: TwoPlayerPosition,
        roll: str | None,
        limits: Limits | None,
        history: Sequence[TwoPlayerPosition] = (),
    ) -> TurnEvaluation:
        """Return the tables' ranking if it proves a move optimal, and otherwise a search for the best move."""
        with suppress(MissingTableError):
            self.tablebase.probe(position)  # builds the table if that is quick
        ranking = self.tablebase.rank_turn(position, roll)
        if is_decided(ranking):
            return _convert_ranking(ranking)
        return self._search(position, roll, limits, line_count=1, history=history)

    def evaluate_moves(self, position: TwoPlayerPosition, roll: str | None, limits: Limits) -> TurnEvaluation:
        """Evaluate every move. Those that the tables do not know are searched within `limits`."""
        try:
            evaluation = self.probe_moves(position, roll)
        except MissingTableError as error:
            evaluation = self._search(position, roll, limits, line_count=None)
            return replace(evaluation, missing_table_message=str(error))
        if is_complete(evaluation.ranking):
            return evaluation
        # The unknown moves leave a proven strategy. A searcher that probes the tables would only return the strategy.
        searched_moves = self._search(position, roll, limits, line_count=None, use_tables=False).moves
        moves = {move: known for move, known in evaluation.moves.items() if known.value.is_known}
        moves |= {move: searched for move, searched in searched_moves.items() if move not in moves}
        return replace(evaluation, moves=moves, is_searched=True)

    def probe_moves(self, position: TwoPlayerPosition, roll: str | None) -> TurnEvaluation:
        """Evaluate every move from the tables alone, building those that are quick. Raises MissingTableError."""
        return _convert_ranking(self.tablebase.require_ranking(position, roll))

    def compare_move(self, position: Position, move: str, table_value: MoveValue, limits: Limits) -> MoveComparison:
        """Compare a board game's `move` with the search's own. `table_value` is the move's value, or UNKNOWN."""
        searcher = self._searcher
        searcher.clear()
        best = searcher.analyse(position, limits)
        if best.best == move:
            search_value = best.proven
            played_score = best.score
        else:
            reply = searcher.analyse(position.play(move), replace(limits, depth=max(best.depth - 1, 1)))
            search_value = reply.proven and reply.proven.before_move()
            played_score = -reply.score
        played_value = table_value if table_value.is_known else search_value or UNKNOWN
        return MoveComparison(best.best, best.proven or UNKNOWN, best.score, played_value, played_score, best.depth)

    def stop(self) -> None:
        """Stop a running `compare_move`, from another thread."""
        self._searcher.stop()

    def _search(
        self,
        position: Any,
        roll: str | None,
        limits: Limits | None,
        line_count: int | None,
        history: Sequence[Any] = (),
        use_tables: bool = True,
    ) -> TurnEvaluation:
        """Search for the best `line_count` moves, or for all if it is None. Expectimax always evaluates all."""
        if self._game.has_dice:
            estimates = self._race_searcher.rank_moves(position, self._game.get_moves_by_state(position, roll), limits)
            return TurnEvaluation({move: MoveEvaluation(win_estimate=estimate) for move, estimate in estimates})
        searcher = self._searcher if use_tables else self._searcher_without_tables
        searcher.clear()
        legal_moves = position.legal_moves()
        analysis = searcher.analyse(position, limits or Limits(), lines=line_count or len(legal_moves), earlier=history)
        lines = sorted(analysis.lines, key=lambda line: -line.score)
        moves = {line.move: MoveEvaluation(line.proven or UNKNOWN, line.score) for line in lines}
        moves |= {move: MoveEvaluation() for move in legal_moves if move not in moves}
        return TurnEvaluation(moves, analysis.proven or UNKNOWN, search_depth=analysis.depth, line=lines[0].line)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(cast("BoardGame", self._game), self.tablebase, threads=1, hash_mb=self._hash_mb)

    @cached_property
    def _searcher_without_tables(self) -> Searcher:
        return Searcher(cast("BoardGame", self._game), threads=1, hash_mb=self._hash_mb)

    @cached_property
    def _race_searcher(self) -> RaceSearcher:
        return RaceSearcher(cast("RaceGame", self._game))


def _convert_ranking(ranking: Ranking) -> TurnEvaluation:
    moves = {move: MoveEvaluation(value) for move, value in ranking.items()}
    return TurnEvaluation(moves, next(iter(ranking.values())), is_from_tables=True, is_searched=False)
