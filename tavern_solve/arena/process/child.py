"""A child process that cannot outlive its parent, even if the parent is killed."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

# The guard leads the child's process group, and kills it at the end of a pipe that only the parent holds open.
_GUARD_SCRIPT = "import os; os.read(0, 1); os.killpg(0, 9)"
# A set of strings then has the same order in every Python player. An inherited value is overridden, because Dask
# sets one in its workers, and also in the process that starts a local cluster.
_HASH_SEED = {"PYTHONHASHSEED": "0"}


class ChildProcess:
    """Runs a command without a shell, in a process group that is killed as a whole."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] = os.environ, **options: Any) -> None:
        self._parent_pid = os.getpid()
        options["env"] = {**env, **_HASH_SEED}
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD_SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(command, process_group=self._guard.pid, bufsize=0, **options)
        except BaseException:
            self._guard.communicate()
            raise

    def close(self, timeout: float = 0) -> None:
        """Wait up to `timeout` seconds for the child to exit, and then kill its process group.

        In a fork of the parent, only close the inherited pipes, because the parent still uses the child.
        """
        if os.getpid() != self._parent_pid:
            self.process.returncode = self._guard.returncode = 0  # neither is then signalled or waited for
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout)
        finally:
            self._kill_group()
            for process in (self.process, self._guard):
                with process:  # closes its pipes, and waits
                    pass

    def describe_exit(self) -> str:
        """Describe the exit status or the signal. Call `close` first."""
        status = self.process.returncode
        return f"exited with status {status}" if status >= 0 else f"was killed ({signal.strsignal(-status)})"

    def _kill_group(self) -> None:
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a group of zombies
                os.killpg(self._guard.pid, signal.SIGKILL)
        self.process.kill()
