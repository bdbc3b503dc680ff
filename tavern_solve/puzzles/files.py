"""Puzzle files: JSON Lines and CSV."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from tavern_solve._util.outputs import write_output
from tavern_solve._util.tabular import TableSchema, read_rows, reject_foreign_file
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.options import format_toml_value
from tavern_solve.errors import InputError
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.puzzles.rows import REQUIRED_FIELDS, convert_to_row, parse_row

MAX_CHARACTERS = 100_000_000

type PuzzleSource = str | os.PathLike[str] | TextIO

_HEADINGS = {
    "id": "PuzzleId",
    "position": "FEN",
    "solution": "Moves",
    **{
        name: name.capitalize()
        for name in ("difficulty", "themes", "goal", "depth", "accepted", "trap", "margin", "game", "rules", "version")
    },
}
# Part of a JSON object, or a position followed by its side to move.
_RESEMBLES_PUZZLE = re.compile(r'[{}]|"\s*:|(?:/[^\s/]*|[a-z.]{12})\s[wbfgr]\b', re.IGNORECASE)
_SCHEMA = TableSchema(
    headings={name: (heading, name) for name, heading in _HEADINGS.items()} | {"roll": ("Roll",)},
    required_fields=REQUIRED_FIELDS,
    resembles_record=_RESEMBLES_PUZZLE.search,
    is_record=lambda text: normalize_input(text).startswith("{"),
)
_FOREIGN_FILE_MESSAGE = (
    "The file holds no puzzle in tavern-solve's format, which is JSON Lines or CSV as `puzzles make` writes them."
)
_FORMULA_OR_TIME = re.compile(r"[-=+@\s]|\d+:")


def serialize_puzzles(puzzles: Iterable[Puzzle], format: str) -> str:
    """Return the text of a "jsonl" or "csv" file."""
    rows = map(convert_to_row, puzzles)
    if format == "jsonl":
        return "".join(f"{json.dumps(row)}\n" for row in rows)
    if format != "csv":
        raise InputError(f"format must be jsonl or csv, got {format_value(format)}. For HTML, use `booklet`.")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_HEADINGS.values())
    writer.writerows([_format_cell(row.get(name, "")) for name in _HEADINGS] for row in rows)
    return text.getvalue()


def write_puzzles(puzzles: Iterable[Puzzle], path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Write puzzles to a file.

    Args:
        puzzles: The puzzles.
        path: The output file.
        format: "jsonl" or "csv". The default is "csv" if `path` ends in .csv, and otherwise "jsonl".

    Raises:
        InputError: `format` is unknown, or `path` cannot be written.
    """
    suffix = Path(path).suffix.lower().lstrip(".")
    format = format or (suffix if suffix in ("csv", "html") else "jsonl")
    write_output(path, "csv" if format == "csv" else "jsonl", serialize_puzzles(puzzles, format))


def read_puzzles(source: PuzzleSource) -> list[Puzzle]:
    """Read a puzzle file in JSON Lines or CSV.

    Args:
        source: A path, or an open text file.

    Returns:
        The puzzles, in file order. Their moves are legal, but only `check_puzzles` proves their claims.

    Raises:
        InputError: The file cannot be read, or a line is invalid.
    """
    puzzles = []
    for line_number, entry in read_entries(source):
        if isinstance(entry, InputError):
            raise type(entry)(f"Line {line_number} of the puzzle file: {entry}")
        puzzles.append(entry)
    return puzzles


def read_entries(source: PuzzleSource) -> list[tuple[int, Puzzle | InputError]]:
    """Return each row's line number with its puzzle or its error, so that one invalid row does not hide the others."""
    rows = read_rows(io.StringIO(_read_text(source), newline=None), _SCHEMA)
    parsed_rows = ((line_number, _parse_json_row(row) if isinstance(row, str) else row) for line_number, row in rows)
    entries: list[tuple[int, Puzzle | InputError]] = []
    for line_number, row in reject_foreign_file(parsed_rows, _FOREIGN_FILE_MESSAGE):
        try:
            if isinstance(row, InputError):
                raise row
            puzzle = parse_row(row)
            entries.append((line_number, puzzle if puzzle.id else replace(puzzle, id=f"line-{line_number}")))
        except InputError as error:
            entries.append((line_number, error))
    return entries


def _format_cell(value: object) -> str:
    """Format a CSV cell. Brackets keep a spreadsheet from parsing it as a formula or a time of day."""
    if isinstance(value, dict):
        return format_toml_value(value) if value else ""
    text = " ".join(value) if isinstance(value, list) else str(value)
    return f"[{text}]" if _FORMULA_OR_TIME.match(text) else text


def _read_text(source: PuzzleSource) -> str:
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).expanduser().open(encoding="utf-8-sig") as file:
                return _read_text(file)
        text = source.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError("The puzzle file is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, CSV UTF-8).") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The puzzle file has over {MAX_CHARACTERS:,} characters. Split it.")
    return text


def _parse_json_row(line: str) -> Mapping[str, object] | InputError:
    """Return the fields of a line of JSON Lines, or an error if the line is not in this format at all."""
    try:
        members = json.loads(normalize_input(line), object_pairs_hook=_make_json_object)
        if isinstance(members, dict):
            return _extract_fields(members)
    except InputError as error:
        return error
    except ValueError, RecursionError:
        pass
    return InputError(
        f"{format_value(line.strip())} is not a JSON object, and no CSV header is above it. Each puzzle takes one line."
    )


def _extract_fields(members: dict[str, object]) -> dict[str, object]:
    """Match the keys of a JSON object as CSV headings are matched, so that "Rules" is not ignored."""
    if not members.keys() <= _SCHEMA.headings.keys():
        pairs = zip(_SCHEMA.find_fields(members), members.values(), strict=True)
        members = _make_json_object([(name, value) for name, value in pairs if name])
    if len(missing := [name for name in REQUIRED_FIELDS if name not in members]) > len(REQUIRED_FIELDS) // 2:
        raise InputError(f"The JSON object lacks the keys {', '.join(missing)}.")
    return members


def _make_json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"The JSON object has the key {format_value(key)} twice. Remove one.")
    return members
