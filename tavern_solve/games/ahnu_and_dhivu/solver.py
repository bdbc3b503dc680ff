"""Solves Ahnu and Dhivu by backward induction. ext/ahnu_and_dhivu/solver.pxd describes the method.

A *hand* is the set of holes that one side fills, and its *level* is the total distance that its pieces have left.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from _tavern_ext.ahnu_and_dhivu import SLICE_ROUNDING_ERROR, PlayerGraph, SliceWindow
from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback, ignore_progress, scale_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Class fields are evaluated on import, and `type` aliases are not, so these keep NumPy unloaded.
type UInt32Array = NDArray[np.uint32]
type UInt8Array = NDArray[np.uint8]
type Int32Array = NDArray[np.int32]

_MOVING_SCORE_COUNT = 3  # 1, 3 and 5
_FORCED_NANOSECONDS_PER_CELL = 4
_PASSING_NANOSECONDS_PER_CELL = 7
_MIN_PARALLEL_CELLS = 100_000  # a smaller slice is solved before a second thread could start


class Regret(NamedTuple):
    """The probability of winning that white loses by one move of a policy, with the hand indices and the roll."""

    loss: float
    white_hand: int
    red_hand: int
    score: int


@dataclass(frozen=True, eq=False)
class StateGraph:
    """One player's hands and the moves between them. Hands are sorted by level, so the finished one is first.

    Attributes:
        hands: Each hand's holes, as a bitboard.
        levels: Each hand's level.
        successors: For each hand and each of the scores 1, 3 and 5, the hand indices after a move, padded with -1.
        may_pass: Whether the player may pass although a move is legal.
    """

    hands: UInt32Array
    levels: UInt8Array
    successors: Int32Array
    may_pass: bool

    @cached_property
    def kernel(self) -> PlayerGraph:
        """The graph in the form that the compiled solvers read."""
        return PlayerGraph(self.levels.tobytes(), self.successors.tobytes(), self.may_pass)

    @cached_property
    def level_sizes(self) -> list[int]:
        """The number of hands on each level."""
        sizes: list[int] = np.bincount(self.levels).tolist()
        return sizes

    def solve_solitaire(self) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """Return each hand's least expected turns, and the policy: a successor for each score, or -1 to pass."""
        expected_turns = np.empty(len(self.hands))
        policy = np.empty((len(self.hands), _MOVING_SCORE_COUNT), np.int32)
        self.kernel.solve_solitaire(expected_turns, policy)
        return expected_turns, policy

    def restrict_to_policy(self, policy: NDArray[np.int32], start_hand: int) -> StateGraph:
        """Return the subgraph that a player reaches from the hand index `start_hand` by always following `policy`."""
        is_reached = np.zeros(len(self.hands) + 1, bool)  # the extra item absorbs the -1 of a pass
        is_reached[[0, start_hand]] = True
        level_starts = [0, *accumulate(self.level_sizes)]
        for level in range(self.levels[start_hand], 0, -1):
            start, stop = level_starts[level : level + 2]
            is_reached[policy[start + np.flatnonzero(is_reached[start:stop])]] = True
        reached = np.flatnonzero(is_reached[:-1])
        new_indices = np.full(len(is_reached), -1, np.int32)
        new_indices[reached] = np.arange(len(reached))
        return StateGraph(
            self.hands[reached], self.levels[reached], new_indices[policy[reached]][..., None], may_pass=False
        )


def create_state_graph(game: AhnuAndDhivu) -> StateGraph:
    """Return the graph of all hands and all legal moves."""
    hand_count = game.engine.hand_count
    hands = np.empty(hand_count, np.uint32)
    levels = np.empty(hand_count, np.uint8)
    successors = np.empty((hand_count, _MOVING_SCORE_COUNT, game.pieces), np.int32)
    game.engine.write_state_graph(hands, levels, successors)
    return StateGraph(hands, levels, successors, may_pass=not game.rules["must_move"])


class RaceSolver:
    """Computes best play for two players within their graphs, one slice at a time, up to the slice `last_key`.

    Attributes:
        byte_count: The size of the buffer that `set_buffer` needs.
        solved_key: The key of the last slice that has been solved.
        error: A bound on the error of every probability so far.
    """

    def __init__(self, white: StateGraph, red: StateGraph, last_key: int) -> None:
        self._white = white
        self._red = red
        self._window = SliceWindow(white.kernel, red.kernel, last_key)
        self.last_key = last_key
        self.byte_count = self._window.byte_count
        self.solved_key = 1
        self.error = 0.0

    def set_buffer(self, buffer: NDArray[np.uint8]) -> None:
        """Give the solver its memory. Call this before solving."""
        self._window.set_buffer(buffer)

    def estimate_seconds(self, key: int) -> float:
        """Estimate the time to solve the slice `key` on one core."""
        may_pass = self._white.may_pass or self._red.may_pass
        nanoseconds = _PASSING_NANOSECONDS_PER_CELL if may_pass else _FORCED_NANOSECONDS_PER_CELL
        return sum(self._get_block_sizes(key).values()) * self._window.side_count * nanoseconds * 1e-9

    def split_progress(self, last_key: int, on_progress: ProgressCallback) -> Iterator[ProgressCallback]:
        """Return a callback for each unsolved slice up to `last_key`, for its share of `on_progress`."""
        ends = [0, *accumulate(self.estimate_seconds(key) + 1e-9 for key in range(self.solved_key + 1, last_key + 1))]
        return (scale_progress(on_progress, start / ends[-1], stop / ends[-1]) for start, stop in pairwise(ends))

    def solve_through(self, last_key: int, thread_pool: ThreadPool, on_progress: ProgressCallback) -> None:
        """Solve each unsolved slice up to `last_key`."""
        for on_slice_progress in self.split_progress(last_key, on_progress):
            self.solve_next_slice(thread_pool, on_slice_progress)

    def solve_next_slice(
        self, thread_pool: ThreadPool, on_progress: ProgressCallback, codes: NDArray[Any] | None = None, scale: int = 0
    ) -> None:
        """Solve one more slice. If both players have the same graph, `codes` receives its probabilities * `scale`."""
        key = self.solved_key + 1
        block_sizes = self._get_block_sizes(key)
        block_starts = dict(zip(block_sizes, accumulate(block_sizes.values(), initial=0), strict=False))

        def solve_block(white_level: int, red_level: int) -> float:
            if self._window.side_count == 1 and white_level > red_level:
                return 0  # it is solved with its twin
            if codes is None:
                return self._window.solve_block(white_level, red_level)
            return self._window.solve_block(
                white_level, red_level, codes[block_starts[white_level] :], codes[block_starts[red_level] :], scale
            )

        block_errors = self._map_blocks(key, solve_block, thread_pool, on_progress)
        self.solved_key = key
        self.error = self.error + SLICE_ROUNDING_ERROR + max(block_errors, default=0)

    def get_start_probability(self, is_red_to_move: bool) -> float:
        """Return white's probability of winning from the last hands of both graphs, once the whole race is solved."""
        return self._window.get_white_win_probability(
            len(self._white.hands) - 1, len(self._red.hands) - 1, is_red_to_move
        )

    def find_block_regrets(self, policy: NDArray[np.int32], thread_pool: ThreadPool) -> list[Regret]:
        """Return white's greatest regret from `policy` in each block of the slice that was solved last."""
        find_max_regret = partial(self._window.find_max_regret, policy=policy)
        return list(map(Regret._make, self._map_blocks(self.solved_key, find_max_regret, thread_pool, ignore_progress)))

    def _get_block_sizes(self, key: int) -> dict[int, int]:
        """Return the slice's number of cells with white to move, for each level of white."""
        white_sizes = self._white.level_sizes
        red_sizes = self._red.level_sizes
        white_levels = range(max(1, key - len(red_sizes) + 1), min(key, len(white_sizes)))
        return {level: white_sizes[level] * red_sizes[key - level] for level in white_levels}

    def _map_blocks[Result](
        self, key: int, job: Callable[..., Result], thread_pool: ThreadPool, on_progress: ProgressCallback
    ) -> list[Result]:
        """Call `job(white_level, red_level)` for each block of a slice, largest first."""
        block_sizes = self._get_block_sizes(key)
        levels = sorted(block_sizes, key=block_sizes.__getitem__, reverse=True)
        if sum(block_sizes.values()) < _MIN_PARALLEL_CELLS:
            return [job(level, key - level) for level in levels]
        return thread_pool.map_indices(
            lambda _, index: job(levels[index], key - levels[index]), len(levels), on_progress
        )
