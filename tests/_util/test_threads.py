"""Jobs that run on another thread so that the caller can be interrupted."""

import signal
import threading

import pytest

from tavern_solve._util.threads import has_detached_threads, run_interruptibly

TIMEOUT_SECONDS = 60


def interrupt_main_thread():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_result_and_exception_reach_the_caller():
    assert run_interruptibly(threading.current_thread, pytest.fail) is not threading.current_thread()
    with pytest.raises(ZeroDivisionError):
        run_interruptibly(lambda: 1 / 0, pytest.fail)


def test_interrupted_job_is_stopped_and_awaited():
    stop_requested = threading.Event()
    results = []

    def run_job():
        interrupt_main_thread()
        results.append(stop_requested.wait(TIMEOUT_SECONDS))

    with pytest.raises(KeyboardInterrupt):
        run_interruptibly(run_job, stop_requested.set)
    assert results == [True]


def test_interrupted_detached_job_is_left_running():
    stop_requested = threading.Event()
    may_finish = threading.Event()
    threads = []

    def run_job():
        threads.append(threading.current_thread())
        interrupt_main_thread()
        may_finish.wait(TIMEOUT_SECONDS)

    with pytest.raises(KeyboardInterrupt):
        run_interruptibly(run_job, stop_requested.set, detach=True)
    assert stop_requested.is_set()
    assert has_detached_threads()
    may_finish.set()
    threads[0].join(TIMEOUT_SECONDS)
    assert not threads[0].is_alive()
