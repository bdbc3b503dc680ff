"""The backends that play a match's games: this process, a pool of worker processes, or a Dask cluster."""

import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, suppress
from copy import copy
from functools import partial
from itertools import islice
from typing import Any, cast
from weakref import WeakValueDictionary

from tavern_solve._util.extras import import_extra
from tavern_solve.arena.matches.game_runner import (
    GameResult,
    GameRunner,
    LoadReport,
    MatchConfig,
    Task,
    recover_forfeits,
)
from tavern_solve.arena.players.factory import PlayerFactory
from tavern_solve.arena.players.python import preserve_global_rngs
from tavern_solve.arena.process.errors import PlayerProcessError, WorkerLostError
from tavern_solve.arena.process.pool import WorkerPool
from tavern_solve.arena.process.watchdog import Watchdog
from tavern_solve.arena.process.worker import ServiceSpec, WorkerProcess, create_process_pool
from tavern_solve.errors import TavernError

_MAX_ATTEMPTS = 3  # of a task whose worker is lost through no player's fault
_DASK_IDLE_TIMEOUT = 5  # seconds after which a Dask worker closes players that get no more tasks


class Runner(ABC):
    """Plays tasks. All backends give the same results."""

    @abstractmethod
    def load_players(self) -> LoadReport:
        """Load the players in one worker, which validates them."""

    @abstractmethod
    def play_tasks(self, tasks: Iterator[Task]) -> Iterator[GameResult]:
        """Yield each game as it ends, in any order. The caller may stop at any game, and then calls `close`."""

    @abstractmethod
    def close(self) -> None:
        """Cancel the running games, and close the players."""


class InProcessRunner(Runner):
    """Plays in the calling thread, so it cannot stop a Python player that hangs."""

    def __init__(self, config: MatchConfig, factories: Sequence[PlayerFactory]) -> None:
        with ExitStack() as resources:
            resources.enter_context(preserve_global_rngs())
            self._game_runner = resources.enter_context(closing(GameRunner(config, factories, Watchdog())))
            self._resources = resources.pop_all()

    def load_players(self) -> LoadReport:
        return self._game_runner.create_load_report()

    def play_tasks(self, tasks: Iterator[Task]) -> Iterator[GameResult]:
        for task in tasks:
            yield from self._game_runner.run_task(task)

    def close(self) -> None:
        self._resources.close()


class ProcessPoolRunner(Runner):
    """Plays in `worker_count` processes on this machine."""

    def __init__(self, config: MatchConfig, factories: Sequence[PlayerFactory], worker_count: int) -> None:
        self._config = config
        self._worker_count = worker_count
        self._pool = create_process_pool(ServiceSpec.from_factory(partial(GameRunner, config, factories)))

    def load_players(self) -> LoadReport:
        with ExitStack() as resources:
            workers = [resources.enter_context(self._pool.acquire_worker()) for _ in range(self._worker_count)]
            for worker in workers:  # so that they all start in parallel
                worker.start()
            (load_report,) = workers[0].run_task(None)
        return cast("LoadReport", load_report)

    def play_tasks(self, tasks: Iterator[Task]) -> Iterator[GameResult]:
        return self._pool.map_unordered(partial(_play_task, self._config), tasks, self._worker_count)

    def close(self) -> None:
        self._pool.close()


def _play_task(config: MatchConfig, worker: WorkerProcess, task: Task) -> Iterator[GameResult]:
    """Play the games of `task`. If the worker is lost, the player at fault forfeits, and the other games restart."""
    remaining_games = {scheduled_game.game_index: scheduled_game for scheduled_game in task}
    failed_attempts = 0
    while remaining_games:
        try:
            for result in worker.run_task(list(remaining_games.values())):
                del remaining_games[result.game_index]
                yield result
        except (PlayerProcessError, WorkerLostError) as error:
            forfeits = recover_forfeits(config, error) if isinstance(error, PlayerProcessError) else []
            failed_attempts += not forfeits
            if failed_attempts == _MAX_ATTEMPTS:
                raise
            for result in forfeits:
                del remaining_games[result.game_index]
                yield result


class DaskRunner(Runner):
    """Plays on a Dask cluster, in one process for each Dask thread. Dask reruns a task whose worker dies."""

    def __init__(self, config: MatchConfig, factories: Sequence[PlayerFactory], client: Any) -> None:
        self._distributed = import_extra("distributed", "dask")
        self._client = client
        self._match_id = uuid.uuid4().hex
        # Dask can recompute a task's result if its worker dies, but not scattered data.
        job = (self._match_id, config, ServiceSpec.from_factory(partial(GameRunner, config, factories)))
        self._job = client.submit(copy, _Opaque(job), key=f"match-{self._match_id}")
        self._pending_futures: set[Any] = set()

    def load_players(self) -> LoadReport:
        return cast("LoadReport", self._get_results(self._submit_task(None))[0])

    def play_tasks(self, tasks: Iterator[Task]) -> Iterator[GameResult]:
        self._pending_futures.clear()
        completed_futures = self._distributed.as_completed(loop=self._client.loop)
        while True:
            thread_count = max(sum(self._client.nthreads().values()), 1)
            free_count = max(2 * thread_count - len(self._pending_futures), 0)
            completed_futures.update([self._submit_task(task) for task in islice(tasks, free_count)])
            if not self._pending_futures:
                return
            for future in completed_futures.next_batch():
                yield from self._get_results(future)
                self._pending_futures.remove(future)

    def close(self) -> None:
        with suppress(OSError):  # without a scheduler, the workers close their players after the idle timeout
            self._client.cancel([*self._pending_futures, self._job])
            self._client.run(_close_dask_pool, self._match_id, on_error="ignore")

    def _submit_task(self, task: Task | None) -> Any:
        future = self._client.submit(_run_dask_task, self._job, _Opaque(task), pure=False)
        self._pending_futures.add(future)
        return future

    def _get_results(self, future: Any) -> list[Any]:
        try:
            return list(future.result())
        except (self._distributed.KilledWorker, CancelledError) as error:
            raise TavernError(f"The Dask cluster could not finish a game: {error}") from None


class _Opaque:
    """Hides a value from Dask, which looks for tasks inside lists and tuples."""

    def __init__(self, value: Any) -> None:
        self.value = value


# On a Dask worker: the pool of each match. Its running tasks and idle timers keep it alive.
_dask_pools: WeakValueDictionary[str, WorkerPool[WorkerProcess]] = WeakValueDictionary()
_dask_pools_lock = threading.Lock()


def _run_dask_task(job: _Opaque, task: _Opaque) -> list[Any]:
    match_id, config, spec = job.value
    with _dask_pools_lock:
        if (pool := _dask_pools.get(match_id)) is None:
            pool = _dask_pools[match_id] = create_process_pool(spec, _DASK_IDLE_TIMEOUT)
    with pool.acquire_worker() as worker:
        return list(worker.run_task(None) if task.value is None else _play_task(config, worker, task.value))


def _close_dask_pool(match_id: str) -> None:
    with _dask_pools_lock:
        pool = _dask_pools.pop(match_id, None)
    if pool:
        pool.close()
