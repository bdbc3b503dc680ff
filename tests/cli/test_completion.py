"""Completion, in each of the shells that is installed."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from contextlib import suppress

import pytest

from tavern_solve.arena.players.specs import parse_spec
from tavern_solve.cli.completion import PLAYER_SETTINGS
from tests.helpers.support import PROGRAM, ROOT

# Each command line, and its last word after Tab and "+". A partial completion appends no space, so "+" joins it.
COMPLETIONS = {
    "tables bu": "build",
    "show nin": "nine-mens-morris",
    "show own": "own rules/+",
    r"show own\ rules/": "own rules/house.toml",
    r"show own\ rules/house.toml --rule diag": "diagonals=+",
    "show merrils --rule flying=t": "flying=true",
    "match --rule pieces=4 merrils search:depth=4 python:b": "python:bot.py:+",
    "play halatafl --side g": "geese",
    "probe merrils --file no": "notes.txt",
}
MANUAL = (ROOT / "docs/reference/commands.md").read_text("utf-8")
SETUP_COMMANDS = dict(re.findall(r"^```(bash|zsh|fish)\n(.*?) +#", MANUAL, re.M))
SETUP_COMMANDS["zsh"] = f"autoload -U compinit; compinit -u -D; {SETUP_COMMANDS['zsh']}"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Install a `tavern-solve` that completes as the real one does, and otherwise logs its last argument but "+"."""
    (tmp_path / "own rules").mkdir()
    (tmp_path / "own rules/house.toml").write_text('game = "halatafl"')
    for name in ("own rules/other.txt", "bot.py", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "tavern-solve").write_text(
        f'#!/bin/sh\n[ -z "$_TAVERN_SOLVE_COMPLETE" ] || exec {shlex.join(PROGRAM)}\n'
        'for word; do [ "$word" = + ] || last=$word; done; echo "$last" >> arguments.log\n'
    )
    (tmp_path / "tavern-solve").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")


@pytest.mark.parametrize("shell", [["bash", "--norc"], ["zsh", "-f"]], ids=["bash", "zsh"])
def test_tab_completes_in_interactive_shell(shell, tmp_path):
    if not shutil.which(shell[0]):
        pytest.skip(f"needs {shell[0]}")
    keys = [SETUP_COMMANDS[shell[0]], *(f"tavern-solve {command_line}\t+" for command_line in COMPLETIONS), "exit\n"]
    controller_fd, terminal_fd = pty.openpty()
    with subprocess.Popen(shell, stdin=terminal_fd, stdout=terminal_fd, stderr=terminal_fd, start_new_session=True):
        os.close(terminal_fd)
        with os.fdopen(controller_fd, "r+b", buffering=0) as controller:
            controller.write("\n".join(keys).encode())
            with suppress(OSError):  # on Linux, reading raises EIO once the shell has exited
                controller.readall()
    assert (tmp_path / "arguments.log").read_text().splitlines() == list(COMPLETIONS.values())


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completion():
    script = "\n".join(
        [SETUP_COMMANDS["fish"], *(f"complete -C 'tavern-solve {command_line}'" for command_line in COMPLETIONS)]
    )
    output = subprocess.run(["fish", "-Nc", script], capture_output=True, text=True, check=True).stdout
    assert [line.split("\t")[0] for line in output.splitlines()] == [word.rstrip("+") for word in COMPLETIONS.values()]


@pytest.mark.parametrize(
    "command_line", ["show chess --rule ", "show notes.txt --rule ", "play hazard --side ", "show 'z"]
)
def test_invalid_command_line_prints_no_error(command_line):
    environment = os.environ | {"_TAVERN_SOLVE_COMPLETE": "zsh_complete", "TYPED": f"tavern-solve {command_line}"}
    process = subprocess.run(PROGRAM, env=environment, capture_output=True, text=True)
    assert (process.returncode, process.stdout.strip(), process.stderr) == (0, "", "")


def test_completed_player_settings_are_valid():
    assert all(parse_spec(spec + "1" * spec.endswith("=")).settings for spec in PLAYER_SETTINGS)
