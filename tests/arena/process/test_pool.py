"""The worker pool, with workers that only record what happens to them."""

import itertools
import threading
from contextlib import closing

import pytest

from tavern_solve.arena.process.errors import TaskCancelledError
from tavern_solve.arena.process.pool import WorkerPool
from tests.helpers.arena import wait_until

TIMEOUT = 30


class FakeWorker:
    def __init__(self):
        self.close_count = 0
        self.cancel_event = threading.Event()

    def cancel(self):
        self.cancel_event.set()

    def close(self):
        self.close_count += 1


def create_pool(**options):
    """Return a pool, and the list of the workers that it has created."""
    workers = []

    def create_worker():
        workers.append(worker := FakeWorker())
        return closing(worker)

    return WorkerPool(create_worker, cancel_worker=FakeWorker.cancel, **options), workers


def test_busy_worker_is_not_shared_and_idle_worker_is_reused():
    pool, workers = create_pool()
    with pool.acquire_worker() as first, pool.acquire_worker() as second:
        assert first is not second
    with pool.acquire_worker():
        assert len(workers) == 2
    pool.close()
    assert [worker.close_count for worker in workers] == [1, 1]
    with pytest.raises(TaskCancelledError), pool.acquire_worker():
        pass


def test_tasks_run_concurrently_and_yield_every_result():
    pool, workers = create_pool()
    barrier = threading.Barrier(3, timeout=TIMEOUT)

    def run_task(worker, task):
        barrier.wait()
        return [None, task]

    with closing(pool):
        results = list(pool.map_unordered(run_task, range(30), 3))
        assert [worker.close_count for worker in workers] == [0, 0, 0]
    assert sorted(result for result in results if result is not None) == list(range(30))
    assert results.count(None) == 30
    assert [worker.close_count for worker in workers] == [1, 1, 1]


def test_close_cancels_busy_workers_and_reads_no_more_tasks():
    pool, workers = create_pool()
    tasks = itertools.count()

    def run_task(worker, task):
        yield task
        worker.cancel_event.wait(TIMEOUT)

    assert sorted(itertools.islice(pool.map_unordered(run_task, tasks, 2), 2)) == [0, 1]
    pool.close()
    assert [(worker.cancel_event.is_set(), worker.close_count) for worker in workers] == [(True, 1)] * 2
    assert next(tasks) == 4


def test_exception_of_a_task_reaches_the_caller():
    pool, workers = create_pool()
    with closing(pool), pytest.raises(ZeroDivisionError):
        list(pool.map_unordered(lambda _, task: [1 / task], [2, 1, 0], 1))
    assert [worker.close_count for worker in workers] == [1]


def test_idle_worker_is_closed_after_its_timeout_and_replaced():
    pool, _ = create_pool(idle_timeout=0.01)
    with closing(pool):
        with pool.acquire_worker() as first:
            pass
        wait_until(lambda: first.close_count)
        with pool.acquire_worker() as second:
            assert second is not first
    assert first.close_count == 1
