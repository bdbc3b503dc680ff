"""Runs players' code in a worker process, which is killed if that code hangs or floods its output.

This isolates accidents. It gives no security against a hostile player.
"""

import math
import os
import pickle
import select
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection, Pipe
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, Protocol, cast

from tavern_solve._util.forking import register_fork_reset
from tavern_solve._util.formatting import format_size
from tavern_solve._util.lazy import cloudpickle
from tavern_solve.arena.process.child import ChildProcess
from tavern_solve.arena.process.errors import PlayerProcessError, TaskCancelledError, WorkerLostError
from tavern_solve.arena.process.polling import MAX_OUTPUT_BYTES, READ_SIZE, ChildConnection, Fault
from tavern_solve.arena.process.pool import WorkerPool
from tavern_solve.arena.process.watchdog import FileWatchdog, Watchdog
from tavern_solve.core.registry import get_game_references, set_game_references
from tavern_solve.errors import InputError, TavernError

_WORKER_SCRIPT = f"import sys; sys.path[:] = sys.argv[4:]; from {__name__} import serve_tasks; serve_tasks()"
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # one core for each worker
_POLL_INTERVAL = 0.05
_MAX_FORWARDED_BYTES = 20_000  # of the output of one call
_CLOSE_TIMEOUT = 0.8
_EXIT_TIMEOUT = 0.5  # for the exit status of a worker that has closed its pipe

type _Message = tuple[str, Any]  # "result" and one result, "done" and the remaining results, or "error"


class Service(Protocol):
    """What a worker process hosts. An iterator's results are streamed, and a list's are sent as one message."""

    def run_task(self, task: Any) -> Iterable[Any]: ...
    def close(self) -> None: ...


class ServiceSpec(NamedTuple):
    """A pickled function that creates a `Service`, and the parent's state that a worker needs to unpickle it."""

    pickled_factory: bytes
    game_references: dict[str, str]
    import_path: Sequence[str]
    working_directory: str

    @classmethod
    def from_factory(cls, create_service: Callable[[Watchdog], Service]) -> ServiceSpec:
        # cloudpickle copies a game class that is defined in `__main__`.
        return cls(cloudpickle.dumps(create_service), get_game_references(), list(sys.path), os.getcwd())  # noqa: PTH109


class WorkerProcess:
    """Hosts one `Service`. The process starts for the first task, and again for the task after a fault."""

    def __init__(self, spec: ServiceSpec) -> None:
        self._spec = spec
        self._connection: _WorkerConnection | None = None
        self._is_cancelled = False

    def start(self) -> _WorkerConnection:
        """Start the process unless it is running. Do not wait for it."""
        if self._connection is None:
            register_fork_reset(self)
            self._connection = _WorkerConnection(self._spec, lambda: self._is_cancelled)
        return self._connection

    def run_task(self, task: object) -> Iterator[Any]:
        """Yield the service's results as they arrive.

        Raises:
            PlayerProcessError: A player crashed, hung or flooded its output.
            WorkerLostError: The process ended for another reason.
            TavernError: The service raised it, or the task was cancelled.
        """
        if self._is_cancelled:
            raise TaskCancelledError
        try:
            connection = self.start()
            connection.send_task(task)
            kind, payload = connection.wait_for_reply()
            while kind == "result":
                yield payload
                kind, payload = connection.wait_for_reply()
        except BaseException:
            self._kill_process()
            raise
        if kind == "error":
            raise payload
        yield from payload

    def cancel(self) -> None:
        """Make `run_task` raise TaskCancelledError. Any thread may call this."""
        self._is_cancelled = True

    def close(self) -> None:
        """Let the service close, and end the process."""
        try:
            if self._connection:
                self._connection.close_service()
        finally:
            self._kill_process()

    def _reset_after_fork(self) -> None:
        """Leave the worker process to the parent. The next task starts another."""
        self._kill_process()

    def _kill_process(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()


def create_process_pool(spec: ServiceSpec, idle_timeout: float | None = None) -> WorkerPool[WorkerProcess]:
    """Create a pool of processes that each host the service of `spec`."""
    return WorkerPool(
        lambda: closing(WorkerProcess(spec)), cancel_worker=WorkerProcess.cancel, idle_timeout=idle_timeout
    )


class _WorkerConnection(ChildConnection[_Message]):
    """The parent's end of one worker process. It forwards the worker's output to standard error."""

    def __init__(self, spec: ServiceSpec, is_cancelled: Callable[[], bool]) -> None:
        self._unsent_spec: ServiceSpec | None = spec
        self._is_cancelled = is_cancelled
        self._checked_serial_number = 0  # of the call whose status was last checked
        self._output_serial_number = 0  # of the call that last wrote output
        self._output_size = 0  # of that call
        with ExitStack() as resources:
            status_file, log_file = (resources.enter_context(TemporaryFile()).fileno() for _ in range(2))
            self._watchdog = FileWatchdog(status_file, log_file)
            self._watchdog.end_call()
            self._pipe, worker_pipe = Pipe()
            resources.enter_context(self._pipe)
            with worker_pipe:
                child = _start_worker(spec, (worker_pipe.fileno(), status_file, log_file))
            resources.callback(child.close)
            self._resources = resources.pop_all()
        super().__init__(child, self._pipe.fileno(), cast("IO[bytes]", child.process.stdout).fileno())

    def send_task(self, task: object) -> None:
        with suppress(ConnectionError):  # `wait_for_reply` reports the crash
            if spec := self._unsent_spec:
                self._unsent_spec = None
                self._pipe.send(spec)
            self._pipe.send(task)

    def close_service(self) -> None:
        """Close the task pipe, and forward the worker's output until it exits or `_CLOSE_TIMEOUT` expires."""
        if self._unsent_spec:
            return
        self._pipe.close()
        deadline = time.monotonic() + _CLOSE_TIMEOUT
        poller = select.poll()
        poller.register(self._log_pipe, select.POLLIN)
        while time.monotonic() < deadline and (not poller.poll(1000 * _POLL_INTERVAL) or self._read_log()):
            pass

    def close(self) -> None:
        self._resources.close()

    def _prepare_poll(self) -> float:
        if self._is_cancelled():
            raise TaskCancelledError
        return _POLL_INTERVAL

    def _read_log(self) -> bool:
        data = os.read(self._log_pipe, READ_SIZE)
        serial_number = self._watchdog.read_status().serial_number
        if serial_number != self._output_serial_number or not serial_number:
            self._output_serial_number = serial_number
            self._output_size = 0
        if self._output_size < _MAX_FORWARDED_BYTES:
            sys.stderr.write(data[: _MAX_FORWARDED_BYTES - self._output_size].decode(errors="replace"))
        self._output_size += len(data)
        return bool(data)

    def _read_reply(self) -> _Message:
        try:
            return cast("_Message", self._pipe.recv())
        except OSError:
            raise EOFError from None

    def _get_call_status(self) -> tuple[float, int]:
        status = self._watchdog.read_status()
        self._checked_serial_number = status.serial_number
        if not status.serial_number:
            return math.inf, 0
        output_size = self._output_size if self._output_serial_number == status.serial_number else 0
        return status.start_time + status.timeout, output_size

    def _create_fault_error(self, fault: Fault) -> TavernError:
        self._child.close(_EXIT_TIMEOUT if fault == "crash" else 0)
        status = self._watchdog.read_status()  # the worker may have started another call before it was killed
        if not status.serial_number or (fault != "crash" and status.serial_number != self._checked_serial_number):
            return WorkerLostError(
                f"A worker process {self._child.describe_exit()} while no Python player was choosing a move."
            )
        message = {
            "crash": f"its process {self._child.describe_exit()}",
            "hang": f"it gave no answer within {status.timeout:.3g} s",
            "flood": f"it printed over {format_size(MAX_OUTPUT_BYTES)} in one call",
        }[fault]
        context = self._watchdog.read_context(status)
        if isinstance(context, str):
            return InputError(f"{context}: {message}.")
        return PlayerProcessError(message, fault, context, list(self._watchdog.read_events()))


def _start_worker(spec: ServiceSpec, file_descriptors: tuple[int, int, int]) -> ChildProcess:
    import_path = dict.fromkeys([*sys.path, *spec.import_path])
    return ChildProcess(
        [sys.executable, "-u", "-c", _WORKER_SCRIPT, *map(str, (*file_descriptors, *import_path))],
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        pass_fds=file_descriptors,
        env=_ENVIRONMENT | dict(os.environ),
        cwd=spec.working_directory if os.path.isdir(spec.working_directory) else None,  # noqa: PTH112
    )


def serve_tasks() -> None:
    """Run tasks until the parent closes the pipe. This is the worker's entry point."""
    pipe = Connection(int(sys.argv[1]))
    watchdog = FileWatchdog(int(sys.argv[2]), int(sys.argv[3]))
    del sys.argv[1:]
    service = None
    try:
        spec: ServiceSpec = pipe.recv()
        set_game_references(spec.game_references)
        create_service = pickle.loads(spec.pickled_factory)
        while True:
            task = pipe.recv()
            watchdog.clear_log()
            try:
                service = service or create_service(watchdog)
                results = service.run_task(task)
                if not isinstance(results, list):
                    for result in results:
                        pipe.send(("result", result))
                    results = []
            except TavernError as error:
                pipe.send(("error", error))
            else:
                pipe.send(("done", results))
    except EOFError, ConnectionError:
        if service:
            service.close()
