"""Analyses many positions at once, each on one thread."""

import os
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from tavern_solve._util.threads import cancel_and_wait, resolve_thread_count
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.errors import TavernError
from tavern_solve.search.analysis import Analysis
from tavern_solve.search.limits import Limits
from tavern_solve.search.searcher import DEFAULT_HASH_MB, DEFAULT_LIMITS, Searcher, check_line_count

_PREFETCH_PER_THREAD = 16  # positions


def analyse_each[Tag](
    game: BoardGame,
    positions: Iterable[tuple[Tag, Position | TavernError]],
    limits: Limits = DEFAULT_LIMITS,
    *,
    lines: int = 1,
    tables: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    hash_mb: int = DEFAULT_HASH_MB,
) -> Generator[tuple[Tag, Analysis | TavernError]]:
    """Analyse many positions in parallel, and yield the results in order.

    Each search starts from empty hash tables, so without a time limit its result depends on neither the order nor
    `threads`.

    Args:
        game: The game of the positions.
        positions: Pairs of a tag and a position or an error, as `read_positions` or `enumerate` yields them.
        limits: The limits of each search.
        lines: The number of best moves to find in each position.
        tables: A table directory or tablebase to probe. Nothing is built.
        threads: The number of positions to search at once. The default is one for each core.
        hash_mb: The size of each thread's transposition table.

    Yields:
        Each tag with its analysis, or with its error.

    Raises:
        TavernError: `positions` raised it. The results before that point are yielded first.
    """
    check_line_count(lines)
    searchers = [Searcher(game, tables, threads=1, hash_mb=hash_mb) for _ in range(resolve_thread_count(threads))]
    idle_searchers: SimpleQueue[Searcher] = SimpleQueue()
    for searcher in searchers:
        idle_searchers.put(searcher)

    def analyse_position(position: Position | TavernError) -> Analysis | TavernError:
        searcher = idle_searchers.get()
        try:
            if isinstance(position, TavernError):
                return position
            searcher.clear()
            return searcher.analyse(position, limits, lines=lines)
        except TavernError as error:
            return error
        finally:
            idle_searchers.put(searcher)

    pending: deque[tuple[Tag, Future[Analysis | TavernError]]] = deque()

    def yield_results(max_pending: int) -> Generator[tuple[Tag, Analysis | TavernError]]:
        """Yield the finished results at the head of the queue, and wait until at most `max_pending` remain."""
        while pending and (len(pending) > max_pending or pending[0][1].done()):
            tag, future = pending[0]
            yield tag, future.result()
            pending.popleft()

    def stop_searchers() -> None:
        for searcher in searchers:
            searcher.stop()

    with ThreadPoolExecutor(len(searchers)) as executor:
        try:
            for tag, position in positions:
                pending.append((tag, executor.submit(analyse_position, position)))
                yield from yield_results(_PREFETCH_PER_THREAD * len(searchers) - 1)
        except TavernError:  # the input ended with an error, but the earlier positions still count
            yield from yield_results(0)
            raise
        else:
            yield from yield_results(0)
        finally:
            cancel_and_wait([future for _, future in pending], stop_searchers)
