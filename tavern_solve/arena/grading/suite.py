"""Test positions with their correct moves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol, Self

from tavern_solve._util.formatting import format_count
from tavern_solve._util.text import format_value
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.tablebase.move_value import MoveValue, compute_regret
from tavern_solve.tablebase.ranking import Ranking, list_optimal_moves
from tavern_solve.tablebase.verdict import Verdict

# Each band's name with its inclusive upper bound.
DEPTH_BANDS = {"1 to 4": 4, "5 to 10": 10, "11 to 20": 20, "21 to 40": 40, "41 and up": float("inf")}
STAKE_BANDS = {"under 1%": 0.01, "1% to 3%": 0.03, "3% to 10%": 0.1, "over 10%": 1.0}


@dataclass(frozen=True, slots=True)
class Question:
    """A test position with its correct moves.

    Attributes:
        position: The position.
        accepted: The correct moves.
        roll: The roll to play in a race, or None in a board game.
        depth: Plies of the fastest win, or in a draw, of the slowest loss after a mistake.
        name: The id of the puzzle that it comes from.
        phase: The phase of the game.
        source: "play" or "uniform", for a position drawn from the tables.
        level: The difficulty level of the puzzle that it comes from.
        ranking: The value of every move, best first, for a position drawn from the tables.
    """

    position: TwoPlayerPosition
    accepted: Sequence[str]
    roll: str | None = None
    depth: int | None = None
    name: str | None = None
    phase: str | None = None
    source: str | None = None
    level: str | None = None
    ranking: Ranking = field(default_factory=dict)

    @classmethod
    def from_ranking(
        cls, position: TwoPlayerPosition, roll: str | None, ranking: Ranking, phase: str, source: str
    ) -> Self:
        """Create a question that accepts every optimal move of a complete `ranking`."""
        depths = [value.depth for value in ranking.values() if isinstance(value, Verdict)]
        depth = (depths[0] or max(filter(None, depths), default=0)) if depths else None
        accepted = tuple(list_optimal_moves(ranking))
        return cls(position, accepted, roll, depth, phase=phase, source=source, ranking=ranking)

    @property
    def best_value(self) -> MoveValue | None:
        """The value of the best move, or None without a ranking."""
        return next(iter(self.ranking.values()), None)

    @property
    def stake(self) -> float:
        """The regret of the worst move. It is 1 without a ranking, since a move is then only right or wrong."""
        values = list(self.ranking.values())
        return compute_regret(values[0], values[-1]) if values else 1.0

    @property
    def depth_band(self) -> str | None:
        """The key of DEPTH_BANDS that holds `depth`."""
        depth = self.depth
        return None if depth is None else next(band for band, maximum in DEPTH_BANDS.items() if depth <= maximum)

    @property
    def stake_band(self) -> str | None:
        """The key of STAKE_BANDS that holds `stake`, for a race's position from the tables."""
        if self.roll is None or not self.ranking:
            return None
        stake = self.stake
        return next(band for band, maximum in STAKE_BANDS.items() if stake <= maximum)

    @property
    def result(self) -> str | None:
        """The result with best play, "win" or "draw", of a board game's position from the tables."""
        best = self.best_value
        return best.value if isinstance(best, Verdict) else None


class Coverage(NamedTuple):
    """Of the `positions` in a sample of `games` from the start, `known` have a known value."""

    games: int
    positions: int
    known: int

    @property
    def share(self) -> float:
        return self.known / self.positions


@dataclass(frozen=True, repr=False)
class Suite:
    """The questions of one game. It holds their answers, so grading on it needs no table.

    Attributes:
        game: The game, with its rules.
        questions: The test positions.
        seed: The seed that drew the questions, and the default seed of the players.
        phases: The names of the game's phases, in the order of play, for a suite drawn from the tables.
        coverage: How much of normal play the tables cover, for a suite drawn from them.
        notes: Remarks on how the suite was made.
    """

    game: Game
    questions: Sequence[Question]
    seed: int = 0
    phases: Sequence[str] = ()
    coverage: Coverage | None = None
    notes: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.questions)

    def __repr__(self) -> str:
        return f"<Suite of {len(self):,} positions of {self.game.cli_arguments}>"


class PuzzleLike(Protocol):
    """The part of `Puzzle` that grading uses."""

    @property
    def id(self) -> str: ...

    @property
    def depth(self) -> int: ...

    @property
    def level(self) -> str: ...

    def questions(self) -> Sequence[tuple[TwoPlayerPosition, str | None, Sequence[str]]]: ...


def create_suite(game: Game, tests: Iterable[Question | PuzzleLike]) -> Suite:
    """Create a suite from questions, and from the first turns of puzzles.

    Tests of other games or rules, and duplicates, are left out with a note.
    """
    questions = list(map(_convert_to_question, tests))
    if not questions:
        raise InputError("The suite has no position.")
    matching = [question for question in questions if question.position.game == game]
    if not matching:
        raise InputError(f"The suite is for {questions[0].position.game.cli_arguments}, not for {game.cli_arguments}.")
    distinct: dict[tuple[TwoPlayerPosition, str | None], Question] = {}
    for question in map(_normalize_question, matching):
        distinct.setdefault((question.position, question.roll), question)
    omitted_counts = {
        "of other games or rules": len(questions) - len(matching),
        "that came twice": len(matching) - len(distinct),
    }
    notes = [
        f"Left out: {format_count(count, 'position')} {cause}." for cause, count in omitted_counts.items() if count
    ]
    return Suite(game, list(distinct.values()), notes=notes)


def _convert_to_question(test: Question | PuzzleLike) -> Question:
    if isinstance(test, Question):
        return test
    if not hasattr(test, "questions"):
        raise InputError(f"positions must hold Puzzle or Question objects, got a {type(test).__name__}.")
    position, roll, accepted = test.questions()[0]
    return Question(position, accepted, roll, None if roll else test.depth, test.id, level=test.level)


def _normalize_question(question: Question) -> Question:
    """Validate a question, and return it with its roll and moves in canonical notation."""
    position = question.position
    game = position.game
    if isinstance(question.accepted, str) or not question.accepted:
        raise InputError(
            f"accepted must be a non-empty list of moves, got {format_value(question.accepted)} for '{position}'."
        )
    if game.has_dice != (question.roll is not None):
        raise InputError(
            f"roll must be given in a race, and None in a board game, got {question.roll!r} for '{position}'."
        )
    roll = game.normalize_roll(question.roll)
    return replace(
        question, roll=roll, accepted=[game.make_move(position, move, roll)[0] for move in question.accepted]
    )
