"""The line protocol with an engine's process."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from subprocess import PIPE
from typing import IO, cast

from tavern_solve._util.formatting import format_size
from tavern_solve._util.text import sanitize_line
from tavern_solve.arena.process.child import ChildProcess
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.arena.process.polling import MAX_OUTPUT_BYTES, READ_SIZE, ChildConnection, Fault

MAX_MESSAGE_LENGTH = 200

_POLL_INTERVAL = 0.25
_WRITE_RETRY_INTERVAL = 0.001
_EXIT_TIMEOUT = 0.5
_MAX_ERROR_BYTES = 1000


@cache
def _compile_reply_pattern(keywords: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(rf"^[ \t]*(?:{'|'.join(map(re.escape, keywords))})\b.*\n".encode(), re.MULTILINE)


class EngineConnection(ChildConnection[list[str]]):
    """Starts a program, sends it lines and reads its replies."""

    def __init__(self, command: Sequence[str]) -> None:
        child = ChildProcess(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        stdin, stdout, stderr = (
            cast("IO[bytes]", pipe).fileno()
            for pipe in (child.process.stdin, child.process.stdout, child.process.stderr)
        )
        super().__init__(child, stdout, stderr)
        os.set_blocking(stdin, False)
        self._input_pipe = stdin
        self._write_buffer = b""
        self._read_buffer = bytearray()
        self._search_offset = 0  # the read buffer holds no reply before this offset
        self._error_output = b""
        self._info_output = bytearray()
        # The current request.
        self._keywords: tuple[str, ...] = ()
        self._timeout = 0.0
        self._deadline = 0.0
        self._output_size = 0

    @property
    def info_lines(self) -> list[str]:
        """The lines that preceded the last reply."""
        return self._info_output.decode(errors="replace").splitlines()

    def take_error_lines(self) -> list[str]:
        """Return the end of what the program has written to standard error since the last call."""
        lines = self._error_output.decode(errors="replace").splitlines()
        self._error_output = b""
        return lines

    def send_request(self, text: str, keywords: tuple[str, ...], timeout: float) -> list[str]:
        """Send `text`, and return the words of the first line that starts with one of `keywords`.

        Raises:
            PlayerError: The program exited, flooded its output, or did not reply within `timeout` seconds.
        """
        self._keywords = keywords
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._output_size = 0
        self._write_buffer += os.fsencode(text)
        return self._take_reply() or self.wait_for_reply()

    def close(self, send_quit: bool) -> None:
        """End the program. With `send_quit`, first give it time to exit by itself."""
        if send_quit:
            with suppress(OSError):
                os.write(self._input_pipe, b"quit\n")
        self._child.close(_EXIT_TIMEOUT if send_quit else 0)

    def _prepare_poll(self) -> float:
        if self._write_buffer:
            try:
                self._write_buffer = self._write_buffer[os.write(self._input_pipe, self._write_buffer) :]
            except BlockingIOError:
                pass
            except BrokenPipeError:  # the program's last output has yet to be read
                self._write_buffer = b""
            if self._write_buffer:
                return _WRITE_RETRY_INTERVAL
        return min(max(self._deadline - time.monotonic(), 0), _POLL_INTERVAL)

    def _read_log(self) -> bool:
        data = os.read(self._log_pipe, READ_SIZE)
        self._error_output = (self._error_output + data)[-_MAX_ERROR_BYTES:]
        self._output_size += len(data)
        return bool(data)

    def _read_reply(self) -> list[str] | None:
        if not (data := os.read(self._reply_pipe, READ_SIZE)):
            raise EOFError
        self._read_buffer += data
        self._output_size += len(data)
        return self._take_reply() if self._output_size <= MAX_OUTPUT_BYTES else None

    def _take_reply(self) -> list[str] | None:
        """Remove the first reply from the read buffer, with the lines before it, and return its words."""
        buffer = self._read_buffer
        if not (end := buffer.rfind(b"\n", self._search_offset) + 1):
            return None
        if not (reply := _compile_reply_pattern(self._keywords).search(buffer, self._search_offset, end)):
            self._search_offset = end
            return None
        words = reply[0].decode(errors="replace").split()
        self._info_output = buffer[: reply.start()]
        self._search_offset = 0
        del buffer[: reply.end()]
        return words

    def _get_call_status(self) -> tuple[float, int]:
        return self._deadline, self._output_size

    def _create_fault_error(self, fault: Fault) -> PlayerError:
        if fault == "hang":
            return PlayerError(f"it gave no {self._keywords[0]} within {self._timeout:.3g} s", fault)
        if fault == "flood":
            return PlayerError(f"it wrote over {format_size(MAX_OUTPUT_BYTES)} with no {self._keywords[0]}", fault)
        self._child.close(_EXIT_TIMEOUT)
        last_line = self._error_output.decode(errors="replace").strip().rpartition("\n")[2]
        message = sanitize_line(last_line)[-MAX_MESSAGE_LENGTH:].rstrip(". ")
        return PlayerError(f"it {self._child.describe_exit()}" + (f", saying: {message}" if message else ""), fault)
