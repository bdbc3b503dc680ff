"""Threads for kernels that release the GIL, and their interruption by Ctrl-C."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self, cast

from tavern_solve._util.progress import ProgressCallback, ignore_progress
from tavern_solve._util.resources import get_cpu_count
from tavern_solve._util.validation import check_range

MAX_THREADS = 1024

_DETACHED_THREAD_NAME = "tavern-solve detached"
_STOP_INTERVAL_SECONDS = 0.001


def resolve_thread_count(threads: int | None) -> int:
    """Validate `threads`, or return the number of usable CPUs if it is None."""
    if threads is None:
        return get_cpu_count()
    check_range("threads", threads, 1, MAX_THREADS)
    return threads


def cancel_and_wait(futures: Iterable[Future[Any]], request_stop: Callable[[], object]) -> None:
    """Cancel the pending futures, and call `request_stop` until the running ones finish.

    The request is repeated because a job that is just starting may clear its stop flag.
    """
    running = [future for future in futures if not future.cancel()]
    while wait(running, _STOP_INTERVAL_SECONDS).not_done:
        request_stop()


def run_interruptibly[Result](
    job: Callable[[], Result], request_stop: Callable[[], object], *, detach: bool = False
) -> Result:
    """Run `job` on another thread, so that the calling thread can receive Ctrl-C during a long native call.

    Args:
        job: The function to run. Its result is returned, and its exception is raised.
        request_stop: Tells `job` to return early. It is called if the wait is interrupted.
        detach: Whether to leave an interrupted job running, for native code that polls no stop flag.
    """
    future: Future[Result] = Future()

    def run_job() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)

    try:
        threading.Thread(target=run_job, name=_DETACHED_THREAD_NAME if detach else None).start()
        return future.result()
    finally:
        if not detach:
            cancel_and_wait([future], request_stop)
        elif not future.done():
            request_stop()


def has_detached_threads() -> bool:
    """Return whether a job of `run_interruptibly(detach=True)` is still running, which would delay exit."""
    return any(thread.name == _DETACHED_THREAD_NAME for thread in threading.enumerate())


class ThreadPool:
    """A pool in which the calling thread also runs jobs. It receives Ctrl-C between them, so they must be short."""

    def __init__(self, threads: int | None = None) -> None:
        self.thread_count = resolve_thread_count(threads)
        self.stop_flag = bytearray(1)  # set when a run is aborted; long kernels poll it
        self._executor = ThreadPoolExecutor(max(self.thread_count - 1, 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()

    def request_stop(self) -> None:
        """Abort the current run."""
        self.stop_flag[0] = 1

    def map_indices[Result](
        self, job: Callable[[int, int], Result], count: int, on_progress: ProgressCallback = ignore_progress
    ) -> list[Result]:
        """Return `job(thread_index, index)` for each index below `count`. `thread_index` is also below `count`."""
        results: list[Result | None] = [None] * count
        indices = itertools.count()
        self.stop_flag[0] = 0

        def run_jobs(thread_index: int) -> None:
            try:
                while not self.stop_flag[0] and (index := next(indices)) < count:
                    results[index] = job(thread_index, index)
                    if thread_index == 0:
                        on_progress((index + 1) / count)
            except BaseException:
                self.request_stop()
                raise

        futures = []
        try:
            for thread_index in range(1, min(self.thread_count, count)):
                futures.append(self._executor.submit(run_jobs, thread_index))
            run_jobs(0)
            for future in futures:
                future.result()
        except BaseException:
            self.request_stop()
            wait(futures)
            raise
        return cast("list[Result]", results)
