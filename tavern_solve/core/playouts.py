"""Random playouts in bulk."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve._util.threads import ThreadPool
from tavern_solve._util.validation import check_range
from tavern_solve.core.two_player import MAX_GAME_PLIES, TwoPlayerPosition
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Class fields are evaluated on import, and `type` aliases are not, so these keep NumPy unloaded.
type Int8Array = NDArray[np.int8]
type Int32Array = NDArray[np.int32]
type Records = NDArray[np.void]

MAX_PLAYOUTS = 20_000_000
MAX_VISITED_BYTES = 2_000_000_000

_DEFAULT_BOARD_PLIES = 1_000
_PLIES_PER_JOB = 1 << 19  # at most about 0.1 s, so that Ctrl-C takes effect promptly
_ESTIMATED_RACE_PLIES = 2_000  # a long race; used only to size the jobs


@dataclass(frozen=True)
class Playouts:
    """The results of `playouts`, with one entry for each game, grouped by start position in the order given.

    Attributes:
        results: 1 if the side that moved first won, -1 if it lost, and 0 for a draw or a game that reached `max_plies`.
        plies: The length of the game.
        ends: The last position, as a record of `game.dtype`.
        visited: With `keep_positions`, the `plies + 1` positions of each game, concatenated. Otherwise None.
    """

    results: Int8Array
    plies: Int32Array
    ends: Records
    visited: Records | None


def playouts(
    start: TwoPlayerPosition | Sequence[TwoPlayerPosition],
    count: int = 1,
    *,
    max_plies: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    keep_positions: bool = False,
) -> Playouts:
    """Play games in which every move is chosen uniformly at random.

    Args:
        start: The start position, or several positions of one game.
        count: The number of games from each start position.
        max_plies: The length at which a game is stopped. The default is 1,000 in a board game and 100,000 in a race.
        seed: Makes the games the same on any machine and for any number of threads.
        threads: The number of threads, or None for every CPU.
        keep_positions: Whether to return every position of every game.

    Returns:
        The result, length and last position of each game.

    Raises:
        InputError: An argument is out of range, the positions belong to different games, or the kept positions
            would exceed 2 GB.
    """
    positions = [start] if isinstance(start, TwoPlayerPosition) else start
    if not (isinstance(positions, Sequence) and positions and isinstance(positions[0], TwoPlayerPosition)):
        raise InputError("start must be a position or a non-empty list of positions, such as `game.start()`.")
    game = positions[0].game
    game_count = count * len(positions)
    if max_plies is None:
        max_plies = MAX_GAME_PLIES if game.has_dice else _DEFAULT_BOARD_PLIES
    check_range("count times the number of start positions", game_count, 1, MAX_PLAYOUTS)
    check_range("max_plies", max_plies, 0, MAX_GAME_PLIES)
    starts = game.to_array(positions)
    kernel_seed = derive_kernel_seed(seed)
    results = np.empty(game_count, np.int8)
    plies = np.empty(game_count, np.int32)
    ends = np.empty(game_count, game.dtype)
    games_per_job = _PLIES_PER_JOB // (1 + (min(max_plies, _ESTIMATED_RACE_PLIES) if game.has_dice else max_plies))
    jobs = [slice(first, min(first + games_per_job, game_count)) for first in range(0, game_count, games_per_job)]
    with ThreadPool(threads) as pool:
        runners = [game.kernel_module.PlayoutRunner(game.engine) for _ in range(min(pool.thread_count, len(jobs)))]

        def run_job(thread_index: int, job_index: int) -> None:
            job = jobs[job_index]
            outputs = results[job], plies[job], ends[job]
            runners[thread_index].run_playouts(
                starts, count, job.start, kernel_seed, max_plies, *outputs, pool.stop_flag
            )

        pool.map_indices(run_job, len(jobs))
        if not keep_positions:
            return Playouts(results, plies, ends, None)
        offsets = np.concatenate([[0], np.cumsum(plies + 1, dtype=np.int64)])
        if offsets[-1] * game.dtype.itemsize > MAX_VISITED_BYTES:
            raise InputError(
                f"keep_positions would return {offsets[-1]:,} positions, which is over 2 GB. Lower count or max_plies."
            )
        visited = np.empty(offsets[-1], game.dtype)

        def replay_job(thread_index: int, job_index: int) -> None:
            job = jobs[job_index]
            output = visited[offsets[job.start] : offsets[job.stop]]
            runners[thread_index].replay_playouts(starts, count, job.start, kernel_seed, plies[job], output)

        pool.map_indices(replay_job, len(jobs))
    return Playouts(results, plies, ends, visited)


def derive_kernel_seed(seed: int | None) -> int:
    """Reduce `seed` to the 64 bits that the kernels take, or draw a random one if it is None."""
    return secrets.randbits(64) if seed is None else int(seed) % (1 << 64)
