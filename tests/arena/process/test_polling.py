"""Fault detection by the polling loop, through an engine's connection."""

import sys
from contextlib import contextmanager

import pytest

from tavern_solve import PlayerError
from tavern_solve.arena.players.engine_connection import EngineConnection

START_GRANDCHILD = "import subprocess, sys; subprocess.Popen(['sleep', '60']); "  # it inherits the pipes


@contextmanager
def connect_to_script(script):
    connection = EngineConnection([sys.executable, "-S", "-c", script])
    try:
        yield connection
    finally:
        connection.close(send_quit=False)


def test_exit_is_detected_while_a_grandchild_holds_the_pipes():
    with connect_to_script(START_GRANDCHILD + "sys.exit('no book')") as connection, pytest.raises(PlayerError) as error:
        connection.send_request("go\n", ("bestmove",), 30)
    assert (error.value.fault, str(error.value)) == ("crash", "it exited with status 1, saying: no book")


def test_reply_before_an_exit_is_delivered():
    with connect_to_script(START_GRANDCHILD + "print('info depth 1\\nbestmove a1')") as connection:
        assert connection.send_request("go\n", ("bestmove",), 30) == ["bestmove", "a1"]
        assert connection.info_lines == ["info depth 1"]


def test_flood_on_standard_error_is_detected():
    script = "import os\nwhile True: os.write(2, bytes(65536))"
    with connect_to_script(script) as connection, pytest.raises(PlayerError, match="over 16 MB") as error:
        connection.send_request("go\n", ("bestmove",), 30)
    assert error.value.fault == "flood"


def test_request_larger_than_the_pipe_is_sent_whole():
    with connect_to_script("print('size', len(input()), flush=True); input()") as connection:
        assert connection.send_request("x" * 300_000 + "\n", ("size",), 30) == ["size", "300000"]
