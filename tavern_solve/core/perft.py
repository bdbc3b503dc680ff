"""Perft: counts of move sequences, for checking one move generator against another."""

from collections import Counter

from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import ThreadPool, run_interruptibly
from tavern_solve._util.validation import check_range
from tavern_solve.core.board_game import Position

MAX_DEPTH = 64

# Plies near the root are expanded in Python, where transpositions are merged and so counted once.
_MIN_KERNEL_PLIES = 3
_MAX_FRONTIER_SIZE = 2000


def perft(position: Position, depth: int, *, threads: int | None = None, progress: Progress | None = None) -> int:
    """Count the move sequences of exactly `depth` plies.

    Args:
        position: The root position.
        depth: The number of plies, from 0 to 64.
        threads: The number of threads, or None for every CPU.
        progress: Receives progress reports.

    Returns:
        The number of leaf nodes.

    Raises:
        InputError: `depth` or `threads` is out of range.
    """
    check_range("depth", depth, 0, MAX_DEPTH)
    return _count_leaves([position], depth, threads, progress)[0]


def perft_divide(
    position: Position, depth: int, *, threads: int | None = None, progress: Progress | None = None
) -> dict[str, int]:
    """Compute `perft` separately for each first move.

    Args:
        position: The root position.
        depth: The number of plies, including the first move, from 0 to 64.
        threads: The number of threads, or None for every CPU.
        progress: Receives progress reports.

    Returns:
        The number of leaf nodes for each move, sorted by move. It is empty at depth 0.

    Raises:
        InputError: `depth` or `threads` is out of range.
    """
    check_range("depth", depth, 0, MAX_DEPTH)
    children = dict(position.successors()) if depth else {}
    leaf_counts = _count_leaves(list(children.values()), depth - 1, threads, progress)
    return dict(sorted(zip(children, leaf_counts, strict=True)))


def _count_leaves(roots: list[Position], depth: int, threads: int | None, progress: Progress | None) -> list[int]:
    frontiers = [Counter([root]) for root in roots]
    while depth > _MIN_KERNEL_PLIES and sum(map(len, frontiers)) < _MAX_FRONTIER_SIZE:
        frontiers = [_expand_frontier(frontier) for frontier in frontiers]
        depth -= 1
    positions = list({position: None for frontier in frontiers for position in frontier})
    leaf_counts = dict(zip(positions, _run_kernel(positions, depth, threads, progress or Progress()), strict=True))
    return [
        sum(path_count * leaf_counts[position] for position, path_count in frontier.items()) for frontier in frontiers
    ]


def _run_kernel(positions: list[Position], depth: int, threads: int | None, progress: Progress) -> list[int]:
    with ThreadPool(threads) as pool:

        def count_subtree(_thread_index: int, index: int) -> int:
            return positions[index].game.engine.perft(positions[index].state, depth, pool.stop_flag)

        if depth < _MIN_KERNEL_PLIES:
            return [count_subtree(0, index) for index in range(len(positions))]
        on_progress = progress.create_callback("perft")
        try:  # one subtree can take hours
            return run_interruptibly(
                lambda: pool.map_indices(count_subtree, len(positions), on_progress), pool.request_stop
            )
        finally:
            progress.finish()


def _expand_frontier(frontier: Counter[Position]) -> Counter[Position]:
    next_frontier: Counter[Position] = Counter()
    for position, path_count in frontier.items():
        for _, child in position.successors():
            next_frontier[child] += path_count
    return next_frontier
