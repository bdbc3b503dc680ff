"""Players, matches and waits that the tests of the arena share."""

import shlex
import sys
import time
from contextlib import suppress

import psutil

from tavern_solve import match
from tests.helpers.support import TESTS_DIRECTORY

# Dask's scheduler listens on port 8787 even without a dashboard, and warns if another test's cluster holds it.
LOCAL_CLUSTER_OPTIONS = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}

_WAIT_TIMEOUT = 30


def make_engine_spec(*arguments, script=TESTS_DIRECTORY / "helpers/faulty_engine.py", settings=""):
    return f"engine:{settings} {shlex.join(map(str, [sys.executable, script, *arguments]))}"


def play_seeded_match(*arguments, **options):
    """Call `match`, by default with seed 1 and in this process."""
    return match(*arguments, **{"seed": 1, "in_process": True} | options)


def choose_first(position, moves):
    return moves[0]


def choose_last(position, moves):
    return moves[-1]


def wait_until(condition):
    deadline = time.monotonic() + _WAIT_TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
