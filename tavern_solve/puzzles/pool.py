"""Collects puzzle candidates into a set that has no duplicates and is spread over the requested depths."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tavern_solve._util.lazy import np
from tavern_solve.puzzles.criteria import PuzzleCriteria
from tavern_solve.puzzles.puzzle import Puzzle

_PATTERN_REPEAT_INTERVAL = 5  # One in so many candidates with one pattern is kept, so that new patterns fill the set.


class PuzzleCandidate(NamedTuple):
    """A proven puzzle with its interest score and its deduplication keys.

    Two candidates that share any of `position_keys` are duplicates. Two with one `pattern_key` have the same
    solution, and differ only in pieces that do not move.
    """

    puzzle: Puzzle
    interest: float
    position_keys: frozenset[bytes]
    pattern_key: bytes | None = None


class CandidatePool:
    """The candidates so far. Each depth has a quota, until `relax_quotas` lets any depth fill the pool."""

    def __init__(self, criteria: PuzzleCriteria, target_count: int, rng: np.random.Generator) -> None:
        self._target_count = target_count
        self._depths = criteria.depths
        self._candidates: list[PuzzleCandidate] = []
        self._position_keys: set[bytes] = set()
        self._depth_counts: Counter[int] = Counter()
        self._pattern_counts: Counter[bytes] = Counter()
        # A defence's depth says how slowly a mistake is punished, which is no reason to prefer one.
        # Themes and difficulties correlate with depth, so under them a quota might be impossible to fill.
        has_quotas = criteria.goal == "win" and not criteria.is_selective
        self._quotas = _allocate_quotas(criteria.depths, target_count, rng) if has_quotas else Counter()

    @property
    def missing_depths(self) -> tuple[int, ...]:
        """The depths of which the pool needs more candidates."""
        if shortfall := self._quotas - self._depth_counts:
            return tuple(sorted(shortfall))
        return self._depths if len(self._candidates) < self._target_count else ()

    @property
    def filled_fraction(self) -> float:
        counts = self._quotas & self._depth_counts if self._quotas else self._depth_counts
        return min(counts.total() / self._target_count, 1)

    def add_candidate(self, candidate: PuzzleCandidate) -> bool:
        """Add `candidate` unless it is a duplicate, and return whether it was added."""
        if not self._position_keys.isdisjoint(candidate.position_keys):
            return False
        if candidate.pattern_key:
            repeat_count = self._pattern_counts[candidate.pattern_key]
            self._pattern_counts[candidate.pattern_key] += 1
            if repeat_count % _PATTERN_REPEAT_INTERVAL:
                return False
            candidate = candidate._replace(interest=candidate.interest - repeat_count)
        self._candidates.append(candidate)
        self._position_keys |= candidate.position_keys
        self._depth_counts[candidate.puzzle.depth] += 1
        return True

    def relax_quotas(self) -> bool:
        """Let any depth fill the pool, and return whether that gives new depths to search for."""
        previous_depths = self.missing_depths
        self._quotas &= self._depth_counts
        return self.missing_depths not in ((), previous_depths)

    def select_puzzles(self, count: int) -> list[Puzzle]:
        """Return the `count` most interesting puzzles, with those within their quota preferred, the easiest first."""
        remaining_quotas = self._quotas.copy()
        within_quota: list[Puzzle] = []
        over_quota: list[Puzzle] = []
        for puzzle, *_ in sorted(self._candidates, key=lambda candidate: -candidate.interest):
            remaining_quotas[puzzle.depth] -= 1
            (within_quota if remaining_quotas[puzzle.depth] >= 0 else over_quota).append(puzzle)
        return sorted([*within_quota, *over_quota][:count], key=lambda puzzle: puzzle.difficulty)


def _allocate_quotas(depths: Sequence[int], count: int, rng: np.random.Generator) -> Counter[int]:
    """Divide `count` by systematic sampling. The weights fall linearly, from 2 for the least depth to 1."""
    bounds = np.cumsum(np.linspace(2, 1, len(depths)))
    sample_points = (np.arange(count) + rng.random()) / count * bounds[-1]
    return Counter(depths[index] for index in np.searchsorted(bounds[:-1], sample_points, "right").tolist())
