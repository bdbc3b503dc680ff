"""The record by which a parent process times a worker's calls, and attributes a crash to one of them.

Before each untrusted call, the worker writes a context to the status file. If the call never returns, the context
identifies the player at fault, and the event log holds what had happened until then.
"""

import itertools
import marshal
import os
import struct
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

_HEADER = struct.Struct("<QddQ")  # the fields of `CallStatus`; the context follows
_IDLE_HEADER = _HEADER.pack(0, 0, 0, 0)


class CallStatus(NamedTuple):
    """The call in progress. `serial_number` is 0 between calls."""

    serial_number: int
    start_time: float
    timeout: float
    context_size: int


class Watchdog:
    """The interface that a service calls around each untrusted call. This base class records nothing."""

    def begin_call(self, timeout: float, context: Any) -> None:
        """Start timing a call.

        `context` is any value that `marshal` accepts. A string makes a fault an InputError that starts with it.
        """

    def end_call(self) -> None:
        """Stop timing the current call."""

    def log_event(self, event: Any) -> None:
        """Append a value that `marshal` accepts to the task's log, which the parent reads if the process is lost."""


class FileWatchdog(Watchdog):
    """Records calls in two files, whose descriptors the worker and its parent share. The parent only reads them."""

    def __init__(self, status_file: int, log_file: int) -> None:
        self.status_file = status_file
        self.log_file = log_file
        self._serial_numbers = itertools.count(1)

    def begin_call(self, timeout: float, context: Any) -> None:
        data = marshal.dumps(context)
        header = _HEADER.pack(next(self._serial_numbers), time.monotonic(), timeout, len(data))
        os.pwrite(self.status_file, header + data, 0)

    def end_call(self) -> None:
        os.pwrite(self.status_file, _IDLE_HEADER, 0)

    def log_event(self, event: Any) -> None:
        os.write(self.log_file, marshal.dumps(event))

    def clear_log(self) -> None:
        if os.lseek(self.log_file, 0, os.SEEK_CUR):
            os.ftruncate(self.log_file, os.lseek(self.log_file, 0, os.SEEK_SET))

    def read_status(self) -> CallStatus:
        return CallStatus._make(_HEADER.unpack(os.pread(self.status_file, _HEADER.size, 0)))

    def read_context(self, status: CallStatus) -> Any:
        return marshal.loads(os.pread(self.status_file, status.context_size, _HEADER.size))

    def read_events(self) -> Iterator[Any]:
        """Yield the logged events. This moves the shared file offset, so the worker must have exited."""
        with open(self.log_file, "rb", closefd=False) as log:
            size = log.seek(0, os.SEEK_END)
            log.seek(0)
            while log.tell() < size:
                yield marshal.load(log)
