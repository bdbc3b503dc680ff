"""The worker pool of matches, grading and isolated players."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from queue import SimpleQueue

from tavern_solve._util.forking import register_fork_reset
from tavern_solve.arena.process.errors import TaskCancelledError


class _Signal(Enum):
    TASK_DONE = auto()
    STOP = auto()


@dataclass(eq=False)
class _Slot[Worker]:
    worker: Worker
    resources: ExitStack
    idle_timer: threading.Timer | None = None


class WorkerPool[Worker]:
    """Lends each worker to one thread at a time, and creates another whenever none is idle.

    A worker is a `WorkerProcess`, or any other object that is expensive to create, such as a player.

    Args:
        create_worker: Returns a context manager that opens and closes one worker.
        cancel_worker: Makes a busy worker abort its task. `close` calls it from another thread.
        idle_timeout: Seconds after which an idle worker is closed, or None to keep it.
    """

    def __init__(
        self,
        create_worker: Callable[[], AbstractContextManager[Worker]],
        *,
        cancel_worker: Callable[[Worker], None] | None = None,
        idle_timeout: float | None = None,
    ) -> None:
        self._create_worker = create_worker
        self._cancel_worker = cancel_worker
        self._idle_timeout = idle_timeout
        self._lock = threading.Lock()
        self._idle_slots: list[_Slot[Worker]] = []
        self._busy_slots: set[_Slot[Worker]] = set()
        self._threads: list[tuple[threading.Thread, Callable[[_Signal], None]]] = []  # each with its queue's `put`
        self._is_closed = False
        register_fork_reset(self)

    @contextmanager
    def acquire_worker(self) -> Iterator[Worker]:
        """Lend a worker to the calling thread. Raises TaskCancelledError if the pool is closed."""
        slot = self._take_idle_slot() or self._create_slot()
        try:
            if self._is_closed:
                raise TaskCancelledError
            yield slot.worker
        finally:
            self._release_slot(slot)

    def map_unordered[Task, Result](
        self, run_task: Callable[[Worker, Task], Iterable[Result]], tasks: Iterable[Task], thread_count: int
    ) -> Iterator[Result]:
        """Run `run_task` for each task on up to `thread_count` threads, and yield its results as they arrive.

        `tasks` is read lazily, in the calling thread. The first exception of a task is raised here. The caller may
        stop at any result, and must call `close` in either case.
        """
        task_queue: SimpleQueue[Task | _Signal] = SimpleQueue()
        event_queue: SimpleQueue[Result | BaseException | _Signal] = SimpleQueue()

        def run_tasks() -> None:
            try:
                while not isinstance(task := task_queue.get(), _Signal):
                    with self.acquire_worker() as worker:
                        for result in run_task(worker, task):
                            event_queue.put(result)
                    event_queue.put(_Signal.TASK_DONE)
            except BaseException as error:
                event_queue.put(error)

        remaining_tasks = iter(tasks)
        pending_count = 0
        for task in islice(remaining_tasks, 2 * thread_count):  # one ahead, so that no worker waits for this thread
            task_queue.put(task)
            if pending_count < thread_count:
                thread = threading.Thread(target=run_tasks, daemon=True)
                thread.start()
                self._threads.append((thread, task_queue.put))
            pending_count += 1
        while pending_count:
            event = event_queue.get()
            if isinstance(event, BaseException):
                raise event
            if not isinstance(event, _Signal):
                yield event
                continue
            pending_count -= 1
            for task in islice(remaining_tasks, 1):
                task_queue.put(task)
                pending_count += 1

    def close_idle_workers(self) -> None:
        """Close the idle workers, in parallel. The pool stays usable."""
        with self._lock:
            slots = self._idle_slots
            self._idle_slots = []
        if len(slots) == 1:
            self._close_slot(slots[0])
        elif slots:
            with ThreadPoolExecutor(len(slots)) as executor:
                list(executor.map(self._close_slot, slots))

    def close(self, timeout: float | None = None) -> None:
        """Close all workers. A busy one is cancelled, and its thread closes it when its task returns.

        Args:
            timeout: Maximum seconds to wait for the threads of `map_unordered`, or None for no limit.
        """
        with self._lock:
            self._is_closed = True
            busy_slots = list(self._busy_slots)
        if self._cancel_worker:
            for slot in busy_slots:
                self._cancel_worker(slot.worker)
        for _, send_signal in self._threads:
            send_signal(_Signal.STOP)
        try:
            self.close_idle_workers()
        finally:
            start_time = time.monotonic()
            for thread, _ in self._threads:
                thread.join(None if timeout is None else start_time + timeout - time.monotonic())

    def _take_idle_slot(self) -> _Slot[Worker] | None:
        with self._lock:
            if self._is_closed:
                raise TaskCancelledError
            if not self._idle_slots:
                return None
            slot = self._idle_slots.pop()
            self._busy_slots.add(slot)
        if slot.idle_timer:
            slot.idle_timer.cancel()
        return slot

    def _create_slot(self) -> _Slot[Worker]:
        resources = ExitStack()
        slot = _Slot(resources.enter_context(self._create_worker()), resources)
        with self._lock:
            self._busy_slots.add(slot)
        return slot

    def _release_slot(self, slot: _Slot[Worker]) -> None:
        with self._lock:
            self._busy_slots.discard(slot)
            if not self._is_closed:
                self._idle_slots.append(slot)
                if self._idle_timeout is not None:
                    slot.idle_timer = threading.Timer(self._idle_timeout, self._close_if_idle, [slot])
                    slot.idle_timer.daemon = True
                    slot.idle_timer.start()
                return
        self._close_slot(slot)

    def _close_if_idle(self, slot: _Slot[Worker]) -> None:
        with self._lock:
            if slot not in self._idle_slots:
                return
            self._idle_slots.remove(slot)
        self._close_slot(slot)

    @staticmethod
    def _close_slot(slot: _Slot[Worker]) -> None:
        if slot.idle_timer:
            slot.idle_timer.cancel()
        slot.resources.close()

    def _reset_after_fork(self) -> None:
        """Replace the lock, whose holder may not exist in the child. Each worker resets itself."""
        self._lock = threading.Lock()
