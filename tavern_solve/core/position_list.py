"""Lists of positions: one a line, with or without EPD operations, or a column of a spreadsheet."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

from tavern_solve._util.tabular import Row, TableSchema, read_rows, reject_foreign_file
from tavern_solve._util.text import normalize_input, read_lines
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError, InvalidPositionError

MAX_LINE_LENGTH = 10_000
START_KEYWORD = "startpos"  # the start position, in UCI, UGI and cutegames

_HEADINGS = {"position": ("position", "positions", "fen", "epd")}
# A # in a quoted EPD operand, or as the mate suffix of its last move, starts no comment.
_COMMENT = re.compile(r'((?:[^#"]|(?<=\s)"[^"]*+"|"|(?<=\w)#(?=;))*+)#.*', re.DOTALL)
# The first opcode must not be a FEN field: a castling right, or an en passant square such as c3.
_FIRST_OPCODE = re.compile(r'(?<=[\s;])(?:(?![KQkq]+\b)[A-Za-z]{2}\w*(?=[\s;]|$)|[cv]\d(?=\s+")|D\d+(?=\s+\d))')
_OPERATIONS = re.compile(r'(?:[A-Za-z]\w*+(?:\s++(?:"(?:[^"\\]|\\.)*+"|[^\s";/]++))*+\s*+(?:;[\s;]*+|$))++')
_MAX_OPCODE_CANDIDATES = 16


def read_positions[PositionT: TwoPlayerPosition](
    game: TwoPlayerGame[PositionT], file: TextIO
) -> Iterator[tuple[int, PositionT | InvalidPositionError]]:
    """Read a position list, in which an invalid line does not affect the others.

    Args:
        game: The game and rules of the positions.
        file: One position a line, each with optional EPD operations, or CSV with a `position` column. Blank lines,
            comments and titles above the first position are skipped.

    Returns:
        The number of each line, with its position or its error.

    Raises:
        InputError: The file is not UTF-8 text, lacks the `position` column, or holds no position of `game`.
    """

    def resembles_position(text: str) -> bool:
        return bool(game.position_pattern.search(text)) or START_KEYWORD in text

    def is_position(text: str) -> bool:
        return not isinstance(_parse_row(game, text), InputError)

    lines = read_lines(file, MAX_LINE_LENGTH, "The list of positions", "Put one position a line.")
    rows = read_rows(lines, TableSchema(_HEADINGS, ["position"], resembles_position, is_position))
    entries = ((line_number, _parse_row(game, row)) for line_number, row in rows)
    message = f"The list holds no position of {game.name}. Write one a line, as in '{game.start()}'."
    return reject_foreign_file(entries, message, min_error_count=2)


def parse_position[PositionT: TwoPlayerPosition](game: TwoPlayerGame[PositionT], text: str) -> PositionT:
    """Parse a position as a file gives it: in any notation that `game` reads, or as `startpos`."""
    return game.start() if normalize_input(text).strip(" ,;") == START_KEYWORD else game.position(text)


def _parse_row[PositionT: TwoPlayerPosition](
    game: TwoPlayerGame[PositionT], row: Row
) -> PositionT | InvalidPositionError:
    if isinstance(row, InputError):
        return InvalidPositionError(str(row))
    if isinstance(row, dict):
        text = row.get("position", "")
        if not text.strip():
            return InvalidPositionError("The row's position cell is empty.")
    elif row.lstrip().startswith("#"):
        return InvalidPositionError("The row has no CSV header above it. If it is a comment, put a space after #.")
    else:
        commented = "#" in row and _COMMENT.fullmatch(row)
        text = commented[1] if commented else row
    try:
        return _parse_epd(game, text)
    except InvalidPositionError as error:
        return error


def _parse_epd[PositionT: TwoPlayerPosition](game: TwoPlayerGame[PositionT], text: str) -> PositionT:
    """Parse a position, and check the syntax of any EPD operations after it.

    The number of fields in a position depends on the game, so each word that may be the first opcode is tried.
    """
    if ";" not in text:
        return parse_position(game, text)
    with suppress(InvalidPositionError):
        return parse_position(game, text)
    errors = []
    text = text.replace("\u201c", '"').replace("\u201d", '"').strip()
    for opcode in islice(_FIRST_OPCODE.finditer(text), _MAX_OPCODE_CANDIDATES):
        try:
            position = parse_position(game, text[: opcode.start()].rstrip("; \t"))
        except InvalidPositionError as error:
            errors.append(error)
            continue
        if _OPERATIONS.fullmatch(text, opcode.start()):
            return position
        raise InvalidPositionError('The text after the position is not EPD operations, such as bm MOVE; id "text";')
    if errors:
        raise errors[0]
    return parse_position(game, text)
