"""What the benchmarks share: timing a process or a call, and printing a result."""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile
from typing import NamedTuple

PROGRAM = [sys.executable, "-m", "tavern_solve"]


class Usage(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int
    output: str


def run_command(command: Sequence[object], stdin: str = "") -> Usage:
    """Run a command to its end. If it fails, exit with its standard error."""
    with TemporaryFile("w+") as input_file, TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        input_file.write(stdin)
        input_file.seek(0)
        start_time = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=input_file, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start_time
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Usage(wall, usage.ru_utime + usage.ru_stime, peak, output.read())


def measure_median_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        call()
        times.append(time.perf_counter() - start_time)
    return statistics.median(times)


def report(job: str, result: str) -> None:
    print(f"{job:<52} {result}", flush=True)


def report_machine() -> None:
    from _tavern_ext import VARIANT  # noqa: PLC0415 (imports are part of a timed call)
    from tavern_solve._util.resources import get_cpu_count  # noqa: PLC0415

    print(f"{platform.platform()}, {get_cpu_count()} cores, Python {platform.python_version()}, {VARIANT} kernels")
