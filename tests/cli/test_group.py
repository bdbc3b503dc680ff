"""The lazy command group."""

import os
import subprocess
import sys

import pytest

from tavern_solve.cli import program
from tavern_solve.core.registry import register_command

COMMAND_MODULES = {entry.reference.partition(":")[0] for entry in program.entries.values()}
# `-X importtime` omits the modules that `importlib.import_module` loads, so the program lists `sys.modules` itself.
LIST_MODULES = """
import atexit, sys
from tavern_solve.__main__ import run
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
run()
"""


def run_and_list_modules(*arguments, **environment):
    process = subprocess.run(
        [sys.executable, "-c", LIST_MODULES, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return process.stdout, set(process.stderr.split())


@pytest.mark.parametrize("name", program.entries)
def test_entry_matches_command(name):
    command = program.commands[name]
    assert command.name == name
    assert command.help.splitlines()[0] == program.entries[name].summary


def test_help_imports_no_command_module():
    output, modules = run_and_list_modules("--help")
    assert all(f"\n  {name} " in output for name in program.entries)
    assert "tavern_solve.cli" in modules
    assert not modules & COMMAND_MODULES


def test_name_completion_imports_no_command_module():
    output, modules = run_and_list_modules(_TAVERN_SOLVE_COMPLETE="bash_complete", TYPED="tavern-solve pr", PIECE="pr")
    assert output.split() == ["plain,probe", "plain,proof"]
    assert "tavern_solve.cli" in modules
    assert not modules & COMMAND_MODULES


def test_command_imports_only_its_own_module():
    _, modules = run_and_list_modules("show", "merrils")
    assert modules & COMMAND_MODULES == {"tavern_solve.cli.games"}


def test_unknown_command_error_suggests_name(cli):
    result = cli("prob")
    assert result.status == 2
    assert "probe" in result.err


def test_duplicate_command_name_is_rejected():
    with pytest.raises(ValueError, match="'proof' is already registered"):
        register_command("proof", "module:command", "A summary.")


@pytest.mark.parametrize(
    ("command", "excluded_modules"),
    [
        ("puzzles themes merrils", {"numpy", "zstandard"}),
        ("puzzles themes halatafl", {"numpy", "zstandard"}),
        ("puzzles themes malnirala", {"numpy", "zstandard"}),
        ("puzzles themes ad-elta-stelpur", {"numpy", "zstandard"}),
        ("tables list", {"numpy", "networkx"}),
        ("simulate hazard --games 1", {"scipy"}),
    ],
)
def test_command_skips_slow_libraries(tmp_path, command, excluded_modules):
    _, modules = run_and_list_modules(*command.split(), TAVERN_SOLVE_TABLES=str(tmp_path))
    assert "click" in modules
    assert not modules & excluded_modules
