"""The program's exit statuses, error messages and start-up imports."""

import os
import re
import shlex
import subprocess
import sys

import pytest

import tavern_solve
from tests.helpers.support import PROGRAM

LOSING_POSITION = ".b./.../b../w...../.../.w./.b. w 0 0"


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("show chess", 2, "no game"),
        ("show merrils --rule pieces", 2, "NAME=VALUE"),
        ("show merrils --rule game=x", 2, "no option"),
        ("show merrils --moves 'd2 d2'", 2, "not legal"),
        ("show merrils --svg no/such/directory.svg", 2, "cannot be written"),
        ("show merrils --bogus", 2, "--help"),
        ("perft merrils 1000", 2, "from 0 to"),
        ("perft merrils 2 --threads 0", 2, "--threads"),
        ("probe merrils --file no-such-file", 2, "No such file"),
        ("tables build merrils", 2, "--up-to"),
        ("tables build merrils 10v3", 2, "at most 9"),
        ("tables build merrils KRvK", 2, "not a slice"),
        ("tables build merrils 3v3 --memory lots", 2, "not a size"),
        ("tables build merrils --all --memory 500MB --tables unused", 1, "limit is 500 MB"),
        ("tables stats merrils 9v9 --tables unused", 1, "tables build merrils 9v9"),
        ("tables remove merrils 9v9 --tables unused", 1, "Nothing was removed"),
    ],
)
def test_errors_are_short_and_name_their_cause(cli, command, status, cause):
    result = cli(*shlex.split(command), "--json")
    assert (result.status, result.out) == (status, "")
    assert cause in result.err
    assert len(result.err.splitlines()) <= 2


@pytest.mark.parametrize("command", ["--help", "rules merrils", "tables export merrils 2v2", "play hazard --no-save"])
def test_closed_pipe_prints_no_error(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*PROGRAM, *command.split()], input=b"", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.returncode == 1
    assert not re.search(b"(?i)error|exception|pipe", result.stderr)


def test_closed_stdin_reads_as_empty():
    result = subprocess.run(f"{shlex.join(PROGRAM)} play hazard --no-save <&-", shell=True, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("command", "is_resumable"),
    [("solve merrils", True), ("tables build merrils 3v3", True), ("perft merrils 3", False)],
)
def test_interrupt_mentions_tables_only_if_resumable(cli, monkeypatch, command, is_resumable):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(tavern_solve, "load_game", raise_interrupt)
    result = cli(*command.split())
    assert (result.status, result.err.split()[0], "tables" in result.err) == (1, "Stopped.", is_resumable)


@pytest.mark.parametrize(
    ("command", "forbidden_modules"),
    [
        (["--help"], {"numpy", "scipy", "rich", "networkx", "flask", "jinja2", "_tavern_ext"}),
        (["probe", "merrils", "--position", LOSING_POSITION], {"numpy"}),
    ],
)
def test_quick_commands_skip_slow_imports(cli, command, forbidden_modules):
    assert cli(*command).status == 0
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tavern_solve", *command], capture_output=True, text=True
    )
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not forbidden_modules & imported
