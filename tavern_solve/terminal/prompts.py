"""Command parsing and output files, shared by both kinds of play in the terminal."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tavern_solve._util.outputs import check_output, reserve_output
from tavern_solve._util.text import normalize_input
from tavern_solve.core.game import Game

type ReadLine = Callable[[str], str]  # takes a prompt, and raises EOFError at the end of the input
type WriteLine = Callable[[str], None]
type OutputPath = str | os.PathLike[str] | None

_COMMAND_ALIASES = {"?": "help", "h": "hint", "u": "undo", "q": "quit", "exit": "quit", "stop": "quit", "show": "board"}


def parse_command(line: str) -> str:
    """Normalize an input line, and expand it if it is an alias of a command."""
    command = normalize_input(line).lower().rstrip(".!")
    return _COMMAND_ALIASES.get(command, command)


@contextmanager
def reserve_game_file(out: OutputPath, game: Game, suffix: str) -> Iterator[Path | None]:
    """Create a new file at `out`, or with a unique name if `out` is a directory. Remove it on exit if it is empty."""
    if out is None:
        yield None
        return
    is_directory = Path(out).expanduser().is_dir()
    if is_directory:
        path = Path(out, f"{game.name}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}")
    else:
        path = check_output(out, "pgn" if suffix == ".pgn" else "txt")
    with reserve_output(path, exact=not is_directory) as reserved_path:
        yield reserved_path
