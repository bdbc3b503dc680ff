"""The polling loop that waits for a child process's reply, and detects a crash, a hang or an output flood."""

import select
import time
from abc import ABC, abstractmethod
from typing import Literal

from tavern_solve.arena.process.child import ChildProcess

MAX_OUTPUT_BYTES = 16_000_000  # for each move
READ_SIZE = 1 << 16

type Fault = Literal["crash", "hang", "flood"]


class ChildConnection[Reply](ABC):
    """The parent's end of a child process's pipes. A subclass implements the protocol.

    `reply_pipe` is the file descriptor on which replies arrive, and `log_pipe` carries diagnostic output.
    """

    def __init__(self, child: ChildProcess, reply_pipe: int, log_pipe: int) -> None:
        self._child = child
        self._reply_pipe = reply_pipe
        self._log_pipe = log_pipe
        self._poller = select.poll()
        self._poller.register(reply_pipe, select.POLLIN)
        self._poller.register(log_pipe, select.POLLIN)

    def wait_for_reply(self) -> Reply:
        """Return the next reply, or raise the error that `_create_fault_error` returns."""
        has_exited = False
        while True:
            events = dict(self._poller.poll(0 if has_exited else 1000 * self._prepare_poll()))
            # The log is read first, since it may explain the end of the reply pipe.
            if self._log_pipe in events and not self._read_log():
                self._poller.unregister(self._log_pipe)
            if self._reply_pipe in events:
                try:
                    if (reply := self._read_reply()) is not None:
                        return reply
                except EOFError:
                    raise self._create_fault_error("crash") from None
            elif has_exited:
                raise self._create_fault_error("crash")
            elif self._child.process.poll() is not None:
                # A grandchild may hold the pipes open, so an exit need not close them. Drain them first.
                has_exited = True
                continue
            deadline, output_size = self._get_call_status()
            if output_size > MAX_OUTPUT_BYTES:
                raise self._create_fault_error("flood")
            if time.monotonic() >= deadline:
                raise self._create_fault_error("hang")

    @abstractmethod
    def _prepare_poll(self) -> float:
        """Do any work that is due before a poll, and return the poll's timeout in seconds."""

    @abstractmethod
    def _read_log(self) -> bool:
        """Read once from the log pipe. Return False at end of file."""

    @abstractmethod
    def _read_reply(self) -> Reply | None:
        """Read once from the reply pipe. Return None if no reply is complete, and raise EOFError at end of file."""

    @abstractmethod
    def _get_call_status(self) -> tuple[float, int]:
        """Return the current call's deadline, by `time.monotonic`, and the bytes of output that it has written."""

    @abstractmethod
    def _create_fault_error(self, fault: Fault) -> Exception: ...
