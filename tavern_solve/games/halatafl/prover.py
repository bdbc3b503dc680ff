"""Searches a family of flocks for a strategy that hems the fox in without ever allowing a jump.

A *formation* is the set of flocks with given numbers of geese on each rank; ext/halatafl/prover.pxd solves one at a
time. Sets of points are bitboards, as in the engine. The *canonical* form of a flock is the lesser of itself and its
mirror image.
"""

import heapq
from collections import defaultdict
from functools import cache
from itertools import accumulate, pairwise
from math import comb, prod
from typing import NamedTuple

from _tavern_ext.halatafl import SCRATCH_BYTES, Formation, FormationSolver
from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback, scale_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame
from tavern_solve.games.halatafl.board import BITS, POINTS, RANKS
from tavern_solve.games.halatafl.game import START_FLOCK

type RankCounts = tuple[int, ...]  # the number of geese on each rank, which identifies a formation
type PositionSet = dict[int, int]  # positions with the geese to move: the fox's points for each flock

FOX_PLACEMENTS = (1 << len(POINTS)) - 1 ^ START_FLOCK
MIRROR_BITS = [BITS[image] for rank in RANKS for image in reversed(rank)]

_RANK_WIDTHS = [len(rank) for rank in RANKS]
_RANK_MASKS = [(1 << stop) - (1 << start) for start, stop in pairwise(accumulate(_RANK_WIDTHS, initial=0))]
_MAX_FRONT_RANKS = {1: 5, 2: 5, 3: 6, 4: 7}  # by the rank of the rearmost goose
# For each nine bits of a bitboard: the mirror image of each of their values.
_MIRROR_TABLES = [
    [
        sum(1 << image for bit, image in enumerate(MIRROR_BITS[start : start + 9]) if chunk >> bit & 1)
        for chunk in range(512)
    ]
    for start in range(0, len(POINTS), 9)
]


def mirror_points(points: int) -> int:
    """Return the mirror image of a bitboard."""
    first, second, third, fourth, fifth = _MIRROR_TABLES
    return (
        first[points & 511]
        | second[points >> 9 & 511]
        | third[points >> 18 & 511]
        | fourth[points >> 27 & 511]
        | fifth[points >> 36]
    )


def _get_rank_counts(flock: int) -> RankCounts:
    return tuple([(flock & mask).bit_count() for mask in _RANK_MASKS])


def _count_flocks(counts: RankCounts) -> int:
    return prod(map(comb, _RANK_WIDTHS, counts, strict=False))


def _list_successors(counts: RankCounts) -> list[RankCounts]:
    """Return the counts after a forward step from each rank, whether or not that step is possible."""
    return [
        (*counts[:rank], origin_count - 1, target_count + 1, *counts[rank + 2 :])
        for rank, (origin_count, target_count) in enumerate(pairwise(counts))
    ]


class Family(NamedTuple):
    """The compact formations: those with at most `max_gaps` empty points between the rear and the front rank."""

    max_gaps: int

    def contains(self, counts: RankCounts) -> bool:
        if not all(0 <= count <= width for count, width in zip(counts, _RANK_WIDTHS, strict=True)):
            return False
        rear, *_, front = (rank for rank, count in enumerate(counts, 1) if count)
        gap_count = sum(_RANK_WIDTHS[rear : front - 1]) - sum(counts[rear : front - 1])
        return front <= _MAX_FRONT_RANKS.get(rear, len(RANKS)) and gap_count <= self.max_gaps

    @cache  # noqa: B019 (there are four families)
    def list_layers(self) -> list[list[RankCounts]]:
        """Return the reachable formations, grouped by their number of forward steps from the start."""
        layers = [[_get_rank_counts(START_FLOCK)]]
        while True:
            successors = {successor for counts in layers[-1] for successor in _list_successors(counts)}
            if not (next_layer := sorted(filter(self.contains, successors))):
                return layers
            layers.append(next_layer)

    @property
    def flock_counts(self) -> list[int]:
        """The number of flocks in each formation."""
        return [_count_flocks(counts) for layer in self.list_layers() for counts in layer]

    def estimate_memory(self, thread_count: int) -> int:
        """Return the bytes that a search of this family needs."""
        flock_counts = self.flock_counts
        return 8 * sum(flock_counts) + max(flock_counts) * ((thread_count + 1) * SCRATCH_BYTES + len(POINTS))


# A smaller family is faster to search, and gives a smaller certificate. The last allows any number of gaps.
FAMILIES = [Family(2), Family(3), Family(4), Family(len(POINTS))]


class StrategySearch:
    """Solves the formations of one family backward, and then extracts a winning strategy forward from the start."""

    def __init__(self, game: BoardGame, family: Family, pool: ThreadPool) -> None:
        self._game = game
        self._family = family
        self._pool = pool
        self._capacity = max(family.flock_counts)
        self._formations: dict[RankCounts, Formation] = {}
        self.solver = self._create_solver(records_rounds=True)

    def run(self, on_progress: ProgressCallback) -> PositionSet | None:
        """Return the canonical positions that a winning strategy reaches, or None if the family has no strategy."""
        self._solve_family(scale_progress(on_progress, 0, 0.7))
        self._solve_formation(self.solver, _get_rank_counts(START_FLOCK))
        unproven_placements = FOX_PLACEMENTS
        for _, fox_points in self.solver.list_winning_moves(START_FLOCK, FOX_PLACEMENTS):
            unproven_placements &= ~fox_points
        return None if unproven_placements else self._extract_strategy(scale_progress(on_progress, 0.7, 1))

    def _create_solver(self, records_rounds: bool) -> FormationSolver:
        scratch = np.empty(SCRATCH_BYTES * self._capacity, np.uint8)
        rounds = np.empty(len(POINTS) * self._capacity, np.uint8) if records_rounds else None
        return FormationSolver(self._game.engine, self._capacity, scratch, rounds)

    def _solve_formation(self, solver: FormationSolver, counts: RankCounts) -> None:
        solver.init_formation(self._formations[counts], list(map(self._formations.get, _list_successors(counts))))
        while solver.run_round() and not self._pool.stop_flag[0]:
            pass

    def _solve_family(self, on_progress: ProgressCallback) -> None:
        layers = self._family.list_layers()
        trapped_masks = np.empty(sum(self._family.flock_counts), np.uint64)
        solver_count = min(self._pool.thread_count, max(map(len, layers)))
        solvers = [self._create_solver(records_rounds=False) for _ in range(solver_count)]

        def solve_layer(layer: list[RankCounts]) -> None:
            self._pool.map_indices(
                lambda thread, index: self._solve_formation(solvers[thread], layer[index]), len(layer)
            )

        offset = 0
        for layer in reversed(layers):
            for counts in layer:
                self._formations[counts] = Formation(_RANK_WIDTHS, counts, trapped_masks[offset:])
                offset += _count_flocks(counts)
            solve_layer(sorted(layer, key=_count_flocks, reverse=True))
            on_progress(offset / len(trapped_masks))

    def _extract_strategy(self, on_progress: ProgressCallback) -> PositionSet:
        reached = {START_FLOCK: FOX_PLACEMENTS}
        frontiers: defaultdict[RankCounts, PositionSet] = defaultdict(dict)
        frontiers[_get_rank_counts(START_FLOCK)] = dict(reached)
        layers = self._family.list_layers()
        for layer_index, layer in enumerate(layers):
            for counts in layer:
                if counts in frontiers:
                    self._solve_formation(self.solver, counts)  # a second time, to record the rounds
                while counts in frontiers:
                    for flock, fox_points in self._choose_moves(frontiers.pop(counts), reached):
                        new_points = fox_points & ~reached.setdefault(flock, 0)
                        if new_points:
                            reached[flock] |= new_points
                            frontier = frontiers[_get_rank_counts(flock)]
                            frontier[flock] = frontier.get(flock, 0) | new_points
            on_progress((layer_index + 1) / len(layers))
        return reached

    def _choose_moves(self, uncovered: PositionSet, reached: PositionSet) -> list[tuple[int, int]]:
        """Choose a winning move for each position of `uncovered`, which is consumed, adding few flocks to `reached`.

        Return the canonical flock after each move, with the points that the fox can then step to.
        """
        moves_by_target = defaultdict(list)
        for flock, fox_points in uncovered.items():
            for successor, winning_points in self.solver.list_winning_moves(flock, fox_points):
                moves_by_target[min(successor, mirror_points(successor))].append((flock, successor, winning_points))

        def compute_gain(target: int) -> int:
            return sum([(points & uncovered[flock]).bit_count() for flock, _, points in moves_by_target[target]])

        # Lazy greedy set cover. It prefers flocks that are already reached, then those with fewer geese at the rear.
        queue = [
            (target not in reached, _get_rank_counts(target), -compute_gain(target), target)
            for target in moves_by_target
        ]
        heapq.heapify(queue)
        successor_positions = []
        while queue:
            is_new, counts, negated_gain, target = heapq.heappop(queue)
            if (gain := compute_gain(target)) < -negated_gain:
                if gain:
                    heapq.heappush(queue, (is_new, counts, -gain, target))
                continue
            for flock, successor, winning_points in moves_by_target[target]:
                if fox_points := winning_points & uncovered[flock]:
                    uncovered[flock] ^= fox_points
                    replies = self.solver.get_fox_targets(successor, fox_points)
                    successor_positions.append((target, replies if successor == target else mirror_points(replies)))
        return successor_positions
