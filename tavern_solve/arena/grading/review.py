"""Marks the mistakes in a recorded game. Proven marks and a search's estimates are kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, cast

from tavern_solve._util.progress import Progress, ProgressCallback, scale_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.arena.records.record import Record
from tavern_solve.core.board_game import Position
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.search.limits import Limits
from tavern_solve.search.move_evaluator import MoveEvaluator
from tavern_solve.tablebase.base import BaseTablebase, TablesLocation
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.move_value import MoveValue, compute_regret
from tavern_solve.tablebase.ranking import Ranking, is_complete
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict

# "mistake" and "sound" are proven. "doubtful" is a search's estimate, and "unknown" is neither.
type Mark = Literal["forced", "sound", "mistake", "doubtful", "unknown"]

SEARCH_LIMITS = Limits(nodes=50_000)
DUBIOUS_MOVE_THRESHOLD = 100  # the estimated loss, in hundredths of a piece or pawn, that makes a move "doubtful"

_DECISIVE_SCORE = 300  # Scores are clamped to this, since a greater lead tells nothing more.
_HASH_MB = 8


class SearchEstimate(NamedTuple):
    """A search's scores for its own move and the one played, in hundredths of a piece or pawn for the mover."""

    best: int
    played: int
    depth: int


@dataclass(frozen=True)
class ReviewedMove:
    """One move of a game, with its mark.

    Attributes:
        ply: The move's index in the game, counted from 1.
        position: The position before the move.
        move: The move, in canonical notation.
        mark: "forced", "sound", "mistake", "doubtful" or "unknown".
        value: The move's value for the mover, or UNKNOWN unless that is proven.
        best_value: The value of the best move, or UNKNOWN unless that is proven.
        better: A better move, after a mistake, a doubtful move, or a sound move that is not the fastest win.
        allows_mistake: Whether the move's value is proven, and so is that some legal move was a mistake.
        estimate: The search's scores, where nothing is proven.
    """

    ply: int
    position: TwoPlayerPosition
    move: str
    mark: Mark
    value: MoveValue = UNKNOWN
    best_value: MoveValue = UNKNOWN
    better: str | None = None
    allows_mistake: bool = False
    estimate: SearchEstimate | None = None

    @property
    def regret(self) -> float:
        """The expected score that the move provably lost."""
        return compute_regret(self.best_value, self.value)

    def as_json(self) -> dict[str, object]:
        return {
            "ply": self.ply,
            "side": self.position.turn,
            "position": str(self.position),
            "move": self.move,
            "mark": self.mark,
            "better": self.better,
            "played": self.value.as_json(),
            "best": self.best_value.as_json(),
            "estimate": self.estimate and self.estimate._asdict(),
        }


@dataclass(frozen=True)
class ReviewSummary:
    """The counts over a set of reviewed moves. The field names are JSON keys.

    Attributes:
        moves: All the moves.
        positions: Those that were judged, and where a mistake was possible, as in grading.
        blunders: The proven mistakes.
        blunder_rate: `blunders` divided by `positions`, or None if that is 0.
        unknown: The moves that are not proven right or wrong.
        doubtful: Those of the unknown moves that a search estimates to be bad.
        win_probability_lost: The total regret, in a race.
    """

    moves: int
    positions: int
    blunders: int
    blunder_rate: float | None
    unknown: int
    doubtful: int
    win_probability_lost: float | None

    @classmethod
    def from_steps(cls, steps: Sequence[ReviewedMove]) -> Self:
        marks = [step.mark for step in steps]
        position_count = sum(step.allows_mistake for step in steps)
        regrets = [step.regret for step in steps if step.value.is_probability]
        return cls(
            moves=len(steps),
            positions=position_count,
            blunders=marks.count("mistake"),
            blunder_rate=marks.count("mistake") / position_count if position_count else None,
            unknown=marks.count("unknown") + marks.count("doubtful"),
            doubtful=marks.count("doubtful"),
            win_probability_lost=sum(regrets) if regrets else None,
        )


@dataclass(frozen=True)
class Review:
    """The review of one game.

    Attributes:
        record: The game.
        steps: Each of its moves, with its mark.
    """

    record: Record
    steps: Sequence[ReviewedMove]

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that are proven to lose value."""
        return [step for step in self.steps if step.mark == "mistake"]

    @property
    def overall(self) -> ReviewSummary:
        """The counts over both sides' moves."""
        return ReviewSummary.from_steps(self.steps)

    @property
    def by_side(self) -> dict[str, ReviewSummary]:
        """The counts over each side's moves."""
        return {
            side: ReviewSummary.from_steps([step for step in self.steps if step.position.turn == side])
            for side in self.record.sides
        }

    def as_json(self) -> dict[str, object]:
        """Return the object that `review --json` prints."""
        record = self.record
        return {
            "game": record.game.name,
            "players": dict(zip(record.sides, record.players, strict=True)),
            "result": record.result,
            **vars(self.overall),
            "by_side": {side: vars(summary) for side, summary in self.by_side.items()},
            "mistakes": [step.as_json() for step in self.mistakes],
            "steps": [step.as_json() for step in self.steps],
        }


def review(
    record: Record,
    *,
    tables: TablesLocation = None,
    search: Limits | None = SEARCH_LIMITS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Review:
    """Mark every move of a game from the tables. Small endings are built if they are missing.

    Args:
        record: The game.
        tables: The table directory, a tablebase in it, or None for the default.
        search: The limits of the search of each board-game move that the tables cannot mark, or None for no search.
        threads: The number of threads, or None for the default. It does not affect the result.
        progress: Receives progress reports and notes.

    Returns:
        The review.

    Raises:
        InvalidMoveError: A move of `record` is malformed.
        IllegalMoveError: A move of `record` is not legal.
    """
    return review_all([record], tables=tables, search=search, threads=threads, progress=progress)[0]


def review_all(
    records: Sequence[Record],
    *,
    tables: TablesLocation = None,
    search: Limits | None = SEARCH_LIMITS,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Review]:
    """Review several records, which may be of different games and rules.

    Args:
        records: The games. The other arguments, and the exceptions, are those of `review`.

    Returns:
        One review for each record, in order.
    """
    progress = progress or Progress()
    games = dict.fromkeys(record.game for record in records)
    tablebases = {game: open_tablebase(game, tables, threads=threads, progress=progress) for game in games}
    for tablebase in tablebases.values():
        tablebase.build_small_tables()
    reviews = []
    try:
        for index, record in enumerate(records):
            label = f"game {index + 1:,}"
            progress.advance(index / len(records), label)
            tablebase = tablebases[record.game]
            steps = _mark_from_tables(tablebase, record)
            if search and not record.game.has_dice:
                callback = progress.create_callback(label)
                on_progress = scale_progress(callback, index / len(records), (index + 1) / len(records))
                _search_unknown_moves(tablebase, steps, search, on_progress)
            reviews.append(Review(record, steps))
    finally:
        progress.finish()
    return reviews


def _mark_from_tables(tablebase: BaseTablebase, record: Record) -> list[ReviewedMove]:
    game = record.game
    position = record.start
    turns = []
    moves = []
    for recorded_move in record.moves:
        move, child = game.make_move(position, recorded_move)
        turns.append((position, game.get_move_roll(move)))
        moves.append(move)
        position = child
    rankings = tablebase.rank_turns(turns)
    return [_mark_move(index + 1, turns[index][0], move, rankings[index]) for index, move in enumerate(moves)]


def _mark_move(ply: int, position: TwoPlayerPosition, move: str, ranking: Ranking) -> ReviewedMove:
    best_move, best_value = next(iter(ranking.items()))
    value = ranking[move]
    if len(ranking) == 1:
        return ReviewedMove(ply, position, move, "forced", value, best_value)
    if compute_regret(best_value, value):
        return ReviewedMove(ply, position, move, "mistake", value, best_value, best_move, allows_mistake=True)
    if not is_complete(ranking) and not value.is_win:
        if best_value.is_win:  # A proven win was available, although this move may win too.
            return ReviewedMove(ply, position, move, "unknown", value, best_value, best_move)
        return ReviewedMove(ply, position, move, "unknown", value)
    is_slower_win = value.is_win and value.depth_exact and value != best_value
    allows_mistake = any(compute_regret(best_value, other_value) for other_value in ranking.values())
    better_move = best_move if is_slower_win else None
    return ReviewedMove(ply, position, move, "sound", value, best_value, better_move, allows_mistake)


def _search_unknown_moves(
    tablebase: BaseTablebase, steps: list[ReviewedMove], limits: Limits, on_progress: ProgressCallback
) -> None:
    """Replace each unknown step in place. Each search is independent, so the thread count cannot affect it."""
    if not (unknown_steps := [step for step in steps if step.mark == "unknown"]):
        return
    with ThreadPool(tablebase.threads) as workers:
        evaluator_count = min(workers.thread_count, len(unknown_steps))
        evaluators = [MoveEvaluator(tablebase, hash_mb=_HASH_MB) for _ in range(evaluator_count)]

        def search_step(thread_index: int, index: int) -> ReviewedMove:
            try:
                return _mark_by_search(evaluators[thread_index], unknown_steps[index], limits)
            except KeyboardInterrupt:
                for evaluator in evaluators:
                    evaluator.stop()
                raise

        for step in workers.map_indices(search_step, len(unknown_steps), on_progress):
            steps[step.ply - 1] = step


def _mark_by_search(evaluator: MoveEvaluator, step: ReviewedMove, limits: Limits) -> ReviewedMove:
    comparison = evaluator.compare_move(cast("Position", step.position), step.move, step.value, limits)
    value = comparison.played_value
    best_value = step.best_value if step.better else comparison.best_value
    better = step.better or comparison.best_move
    if compute_regret(best_value, value):
        return replace(step, mark="mistake", value=value, best_value=best_value, better=better, allows_mistake=True)
    if isinstance(best_value, Verdict) and best_value.value == "loss" and not value.is_known:
        value = best_value._replace(depth_exact=False)  # Every move of a lost position loses, and none more slowly.
    if value.is_win or (best_value.is_known and value.is_known):
        best_value = best_value if best_value.is_known else value
        return replace(step, mark="sound", value=value, best_value=best_value, better=None)
    estimate = SearchEstimate(comparison.best_score, comparison.played_score, comparison.depth)
    if min(estimate.best, _DECISIVE_SCORE) - max(estimate.played, -_DECISIVE_SCORE) >= DUBIOUS_MOVE_THRESHOLD:
        return replace(step, mark="doubtful", value=value, best_value=best_value, better=better, estimate=estimate)
    return replace(step, value=value, estimate=estimate)
