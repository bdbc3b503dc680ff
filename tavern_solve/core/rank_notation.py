"""Boards that are written rank by rank, with a letter or a dot for each point."""

import re
from collections.abc import Sequence

from tavern_solve._util.formatting import format_count
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InvalidPositionError


def make_position_error(text: str, cause: str) -> InvalidPositionError:
    """Create the error for the invalid position `text`."""
    return InvalidPositionError(f"{format_value(text)} is not a position: {cause}.")


def normalize_fields(text: str) -> str:
    """Convert `text` to lower case, and replace each field separator with one space."""
    return " ".join(re.sub(r"[,;\"]", " ", normalize_input(text).lower()).split())


def format_empty_board(layout: Sequence[Sequence[str]]) -> str:
    """Return the text of an empty board, given the points of each rank."""
    return "/".join("." * len(rank) for rank in layout)


def compute_text_offsets(layout: Sequence[Sequence[str]]) -> dict[str, int]:
    """Return the offset of each point's character in `format_empty_board(layout)`."""
    offsets = [offset for offset, character in enumerate(format_empty_board(layout)) if character == "."]
    return dict(zip((point for rank in layout for point in rank), offsets, strict=True))


def parse_ranks(text: str, board: str, layout: Sequence[Sequence[str]], pieces: str) -> str:
    """Return the letter on each point of `layout`, which lists the points of each rank. `board` is part of `text`."""
    ranks = re.findall(r"[^/|\\ ]+", board)
    if len(ranks) != len(layout):
        ranks = re.findall(r"[^/|\\]+", board.replace(" ", ""))
    if len(ranks) != len(layout):
        cause = f"it has {format_count(len(ranks), 'rank')}, and needs {len(layout)} with '/' between them"
        raise make_position_error(text, cause)
    for rank, points in zip(ranks, layout, strict=True):
        if len(rank) != len(points) or rank.strip(pieces + "."):
            allowed = f"{', '.join(map(repr, pieces))} and '.'"
            raise make_position_error(
                text, f"rank {points[0][1]} needs {len(points)} of {allowed}, not {format_value(rank)}"
            )
    return "".join(ranks)
