"""A player's results on a suite, and the paired comparison of two players."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import fsum
from statistics import fmean
from typing import NamedTuple

from tavern_solve.arena.grading.intervals import (
    Interval,
    compute_mean_interval,
    compute_rate_interval,
    compute_sign_test_p_value,
)
from tavern_solve.arena.grading.suite import DEPTH_BANDS, STAKE_BANDS, Question, Suite
from tavern_solve.errors import InputError
from tavern_solve.tablebase.move_value import MoveValue, compute_regret
from tavern_solve.tablebase.verdict import Verdict

DEFAULT_WORST_COUNT = 10


class Answer(NamedTuple):
    """A player's move. If it gave no legal one, `fault` is the kind of failure and `reason` describes it."""

    question: Question
    move: str | None
    fault: str | None = None
    reason: str | None = None

    @property
    def is_blunder(self) -> bool:
        return self.move not in self.question.accepted

    @property
    def value(self) -> MoveValue | None:
        """The value of the move, or None if the question has no ranking or the move is a fault."""
        return self.question.ranking.get(self.move or "")

    @property
    def regret(self) -> float:
        """The expected score that the move lost. A fault counts as the worst move."""
        if not self.is_blunder:
            return 0.0
        best = self.question.best_value
        played = self.value
        return self.question.stake if best is None or played is None else compute_regret(best, played)

    def as_json(self) -> dict[str, object]:
        question = self.question
        fields = {
            "id": question.name,
            "position": str(question.position),
            "roll": question.roll,
            "phase": question.phase,
            "depth": question.depth,
            "source": question.source,
        }
        return {name: value for name, value in fields.items() if value is not None} | {
            "played": None if self.move is None else {"move": self.move, **_convert_to_json(self.value)},
            "best": {"move": question.accepted[0], **_convert_to_json(question.best_value)},
            "accepted": list(question.accepted),
            **({"fault": self.fault, "reason": self.reason} if self.fault else {}),
        }


@dataclass(frozen=True)
class BlunderRate:
    """The blunder rate on a set of positions, and in a race the mean win probability that a move lost."""

    positions: int
    blunders: int
    blunder_rate: float
    blunder_rate95: Interval
    win_probability_lost: float | None = None
    win_probability_lost95: Interval | None = None

    @classmethod
    def from_answers(cls, answers: Sequence[Answer]) -> BlunderRate:
        blunders = sum(answer.is_blunder for answer in answers)
        rate = cls(len(answers), blunders, blunders / len(answers), compute_rate_interval(blunders, len(answers)))
        if not _has_probabilities(answers):
            return rate
        regrets = [answer.regret for answer in answers]
        interval = compute_mean_interval(regrets, 0, _estimate_max_regret(answers, regrets))
        return replace(rate, win_probability_lost=fmean(regrets), win_probability_lost95=interval)

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Comparison:
    """A paired comparison of two players on the same positions.

    Attributes:
        players: The players' names.
        difference: The first's blunder rate minus the second's. In a race, the difference in win probability lost.
        difference95: The 95% confidence interval of `difference`.
        first_worse: The number of positions in which the first did worse.
        second_worse: The number of positions in which the second did worse.
        p_value: McNemar's exact test on those two counts, or None in a race.
    """

    players: tuple[str, str]
    difference: float
    difference95: Interval
    first_worse: int
    second_worse: int
    p_value: float | None

    @property
    def better(self) -> int | None:
        """0 or 1 for the player that the interval shows to be better, or None."""
        low, high = self.difference95
        return 0 if high < 0 else 1 if low > 0 else None

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"better": None if self.better is None else self.players[self.better]}


@dataclass(frozen=True, repr=False)
class Grade:
    """One player's results on a suite. Every interval has 95% confidence.

    Attributes:
        player: The player's name.
        suite: The suite.
        answers: One answer for each of the suite's questions, in order.
        seconds: The time that the player took.
    """

    player: str
    suite: Suite
    answers: Sequence[Answer]
    seconds: float

    @cached_property
    def overall(self) -> BlunderRate:
        """The rate over all positions, with its interval."""
        return BlunderRate.from_answers(self.answers)

    @property
    def positions(self) -> int:
        """The number of positions."""
        return len(self.answers)

    @property
    def blunder_rate(self) -> float:
        """The fraction of moves that lost value, or that a suite does not accept."""
        return sum(answer.is_blunder for answer in self.answers) / len(self.answers)

    @property
    def win_probability_lost(self) -> float | None:
        """The mean win probability that a move lost, in a race whose suite was drawn from the tables."""
        return fmean(answer.regret for answer in self.answers) if _has_probabilities(self.answers) else None

    @cached_property
    def by(self) -> dict[str, dict[str, BlunderRate]]:
        """The rates by "phase", "depth", "stake", "value", "source" and "level", as far as the suite has those."""
        groupings = {
            "phase": self._compute_group_rates(lambda question: question.phase, self.suite.phases),
            "depth": self._compute_group_rates(lambda question: question.depth_band, DEPTH_BANDS),
            "stake": self._compute_group_rates(lambda question: question.stake_band, STAKE_BANDS),
            "value": self._compute_group_rates(lambda question: question.result, ("win", "draw")),
            "source": self._compute_group_rates(lambda question: question.source, ("play", "uniform")),
            "level": self._compute_group_rates(lambda question: question.level, ("easy", "medium", "hard")),
        }
        return {name: rates for name, rates in groupings.items() if rates}

    @property
    def faults(self) -> dict[str, int]:
        """How often the player gave no legal move, by kind. Each of these is counted as a blunder."""
        return dict(Counter(answer.fault for answer in self.answers if answer.fault))

    def worst(self, count: int = DEFAULT_WORST_COUNT) -> list[Answer]:
        """Return up to `count` blunders: faults first, then by falling regret, then those punished soonest."""

        def get_sort_key(answer: Answer) -> tuple[bool, float, int]:
            played = answer.value
            loss_depth = played.depth if isinstance(played, Verdict) else None
            return not answer.fault, -answer.regret, loss_depth or answer.question.depth or 0

        return sorted((answer for answer in self.answers if answer.is_blunder), key=get_sort_key)[:count]

    def against(self, other: Grade) -> Comparison:
        """Compare two grades position by position, which detects a far smaller difference than two intervals can.

        Args:
            other: Another player's grade on the same suite.

        Returns:
            The comparison, with this player first.

        Raises:
            InputError: `other` is on different positions.
        """
        if [answer.question for answer in self.answers] != [answer.question for answer in other.answers]:
            raise InputError("These grades are on different positions. Give the first one's `suite` to the second.")
        pairs = list(zip(self.answers, other.answers, strict=True))
        if has_probabilities := _has_probabilities(self.answers):
            differences = [first.regret - second.regret for first, second in pairs]
            bound = _estimate_max_regret(self.answers, map(abs, differences))
        else:
            differences = [first.is_blunder - second.is_blunder for first, second in pairs]
            bound = 1.0
        first_worse = sum(difference > 0 for difference in differences)
        second_worse = sum(difference < 0 for difference in differences)
        return Comparison(
            (self.player, other.player),
            fsum(differences) / len(pairs),
            compute_mean_interval(differences, -bound, bound),
            first_worse,
            second_worse,
            None if has_probabilities else compute_sign_test_p_value(first_worse, second_worse),
        )

    def as_json(self, worst: int = DEFAULT_WORST_COUNT) -> dict[str, object]:
        """Return the object that `grade --json` prints, with up to `worst` blunders."""
        suite = self.suite
        return {
            "game": suite.game.name,
            "rules": dict(suite.game.rules),
            "player": self.player,
            **self.overall.as_json(),
            **{
                f"by_{grouping}": {name: rate.as_json() for name, rate in rates.items()}
                for grouping, rates in self.by.items()
            },
            "faults": self.faults,
            "worst": [answer.as_json() for answer in self.worst(worst)],
            "coverage": suite.coverage and {**suite.coverage._asdict(), "share": suite.coverage.share},
            "notes": list(suite.notes),
            "seed": suite.seed,
            "seconds": self.seconds,
        }

    def _compute_group_rates(
        self, get_group: Callable[[Question], str | None], order: Iterable[str]
    ) -> dict[str, BlunderRate]:
        groups: dict[str | None, list[Answer]] = defaultdict(list, {name: [] for name in order})
        for answer in self.answers:
            groups[get_group(answer.question)].append(answer)
        return {name: BlunderRate.from_answers(answers) for name, answers in groups.items() if name and answers}

    def __repr__(self) -> str:
        return f"<Grade of {self.player}: {self.blunder_rate:.1%} blunders in {self.positions:,} positions>"


def _convert_to_json(value: MoveValue | None) -> dict[str, object]:
    return {} if value is None else value.as_json()


def _has_probabilities(answers: Sequence[Answer]) -> bool:
    return all(answer.question.roll is not None and answer.question.ranking for answer in answers)


def _estimate_max_regret(answers: Sequence[Answer], regrets: Iterable[float]) -> float:
    """Estimate the regret that one more position might have: the greatest seen, or a typical large stake if larger.

    That stake is the mean weighted by size. With the plain mean, intervals for rare large losses are too narrow.
    """
    stakes = [answer.question.stake for answer in answers]
    return max(fmean(stakes, stakes) if any(stakes) else 0.0, *regrets)
