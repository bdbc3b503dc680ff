"""Options and fixtures for all tests."""

import io
import json
import signal
import sys
from dataclasses import dataclass
from glob import glob

import pytest

from tavern_solve import Tablebase, load_game
from tavern_solve.cli import main

MAX_QUICK_CELLS = 40_000_000

# A run in the background ignores Ctrl-C, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--large", metavar="DIR", help="also check the large reference slices, keeping tables in DIR")
    parser.addoption("--scale", type=int, default=1, metavar="N", help="fuzz, damage and kill N times as much")


@pytest.fixture
def scale(request):
    return request.config.getoption("--scale")


@pytest.fixture(scope="session", autouse=True)
def shared_table_directory(request, tmp_path_factory):
    """Provide a table directory that replaces the user's. Tests may add tables to it, but not change any."""
    directory = request.config.getoption("--large") or tmp_path_factory.mktemp("shared-tables", numbered=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAVERN_SOLVE_TABLES", str(directory))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))  # where a match keeps its games
        yield directory


def _list_table_names(directory):
    return set(glob("*/*.tvt", root_dir=directory))  # noqa: PTH207 (it runs for every test, and Path is slower)


@pytest.fixture(autouse=True)
def link_tables_of_other_workers(request, shared_table_directory):
    """Under xdist, link the tables that other workers built. One common directory would change during a test."""
    if not hasattr(request.config, "workerinput") or request.config.getoption("--large"):
        return
    local_names = _list_table_names(shared_table_directory)
    worker_directories = set(shared_table_directory.parent.parent.glob("popen-*/shared-tables"))
    for other_directory in worker_directories - {shared_table_directory}:
        for name in _list_table_names(other_directory) - local_names:
            (shared_table_directory / name).parent.mkdir(exist_ok=True)
            (shared_table_directory / name).hardlink_to(other_directory / name)
            local_names.add(name)


@pytest.fixture
def build_tables(request):
    """Provide a function that returns a game's tablebase with `slices` built, or skips the test if they are large."""

    def build(game, rules, *slices):
        tables = Tablebase(load_game(game, **rules))
        if tables.plan(slices).cells > MAX_QUICK_CELLS and not request.config.getoption("--large"):
            pytest.skip("needs --large DIR")
        tables.build(slices)
        return tables

    return build


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        assert self.status == 0, self.err
        (json_object,) = self.objects
        return json_object


@pytest.fixture
def cli(capsys, monkeypatch):
    """Provide a function that runs the program in this process, and returns a CommandResult."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run
