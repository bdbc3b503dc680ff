"""Reads game records from the sources that are not plain PGN files: a line of moves, and a match's directory."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from tavern_solve.arena.records.record import Record, read_records
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError

_TRANSCRIPT_MAGIC = b"tavern-solve transcript"

GAMES_FILE = "games.pgn"  # in a match's output directory


def parse_move_line(start: TwoPlayerPosition, moves: str) -> list[Record]:
    """Parse `moves`, as a user types them, into records that begin at `start`."""
    movetext = moves.replace(";", " ")  # a semicolon separates typed moves, but starts a comment in PGN
    return read_records(io.StringIO(f'[Position "{start}"] {movetext}'), start.game)


def load_records(
    source: str | os.PathLike[str], game: TwoPlayerGame | None, required_options: Sequence[str]
) -> list[Record]:
    """Read the records of a PGN file or of a match's directory. `game` and `required_options` go to `read_records`.

    Raises:
        InputError: `source` is a transcript of a stake game, or holds no valid records.
    """
    path = Path(source).expanduser()
    if (path / GAMES_FILE).is_file():
        path /= GAMES_FILE
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_TRANSCRIPT_MAGIC)) == _TRANSCRIPT_MAGIC:
                raise InputError(f"{source} is a transcript of a stake game, which has no choices to review.")
    return read_records(path, game, required_options=required_options)
