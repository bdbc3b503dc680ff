"""The reader of files that hold one record for each line or CSV row: position lists, openings and puzzles.

Every line is a record, a header, an error, or one of three kinds that hold no data: a blank line, a comment, or a
title above the first record. The module depends on no game.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InputError

MAX_LEADING_ERRORS = 1000
MAX_LINES_PER_ROW = 200  # bounds the lines that are read again after a quoting error

_DELIMITERS = ",;\t|"
_HASH_CELL = re.compile(rf"#[^\s{_DELIMITERS}]*[{_DELIMITERS}]")
_IGNORED_IN_HEADINGS = re.compile(r"[\s_#\"]")

type Row = str | dict[str, str] | InputError
"""A whole line where there is no header, the cells of a CSV row by field name, or the error in a CSV row."""


@dataclass(frozen=True)
class TableSchema:
    """The columns of a kind of file, and the tests that distinguish its records from titles."""

    headings: Mapping[str, Sequence[str]]  # accepted headings by field name; messages use the first
    required_fields: Sequence[str]
    resembles_record: Callable[[str], object]  # also true for a damaged record
    is_record: Callable[[str], bool]  # true only for text that is a valid record with no header

    def find_fields(self, headings: Iterable[str]) -> list[str]:
        """Return the field name for each heading, or "" for a heading that the schema does not have."""
        return [self._fields_by_heading.get(_normalize_heading(heading), "") for heading in headings]

    @cached_property
    def _fields_by_heading(self) -> dict[str, str]:
        return {_normalize_heading(alias): name for name, aliases in self.headings.items() for alias in aliases}


@dataclass(frozen=True)
class _Header:
    line_number: int
    delimiter: str
    headings: list[str]
    fields: list[str]

    @property
    def known_field_count(self) -> int:
        return len(set(self.fields) - {""})


def read_rows(lines: Iterable[str], schema: TableSchema) -> Iterator[tuple[int, Row]]:
    """Yield each record with the number of its first line. An error in one row does not affect the others.

    Raises:
        InputError: The header lacks a required column, or has a column twice.
    """
    numbered_lines = enumerate(lines, 1)
    partial_header: _Header | None = None
    has_data = False
    for line_number, line in numbered_lines:
        text = normalize_input(line)
        if _is_blank(text):
            continue
        resembles_record = schema.resembles_record(text)
        header = None if has_data and resembles_record else _parse_header(line_number, line, schema)
        if header and not _find_missing_headings(header, schema):
            yield from _read_csv_rows(numbered_lines, header, schema)
            return
        if line.lstrip("\ufeff \t").startswith("#") and not (resembles_record and _HASH_CELL.match(text)):
            continue
        if not has_data and not resembles_record:
            if header and (partial_header is None or header.known_field_count >= partial_header.known_field_count):
                partial_header = header
            continue
        if not has_data and partial_header and _is_row_under_header(line, partial_header, schema):
            raise _make_missing_columns_error(partial_header, schema)
        has_data = True
        yield line_number, line.rstrip("\r\n")
    if not has_data and partial_header and partial_header.known_field_count > 1:
        raise _make_missing_columns_error(partial_header, schema)


def reject_foreign_file[Entry](
    entries: Iterable[tuple[int, Entry]], message: str, *, min_error_count: int = 1
) -> Iterator[tuple[int, Entry]]:
    """Yield `entries` unchanged, unless they are all errors. Then raise one InputError that starts with `message`.

    Reading stops if the first MAX_LEADING_ERRORS entries are errors. Fewer than `min_error_count` are yielded.
    """
    remaining = iter(entries)
    leading: list[tuple[int, Entry]] = []
    for line_number, entry in remaining:
        leading.append((line_number, entry))
        if not isinstance(entry, InputError):
            yield from leading
            yield from remaining
            return
        if len(leading) == MAX_LEADING_ERRORS:
            break
    if not leading:
        raise InputError(message)
    if len(leading) >= min_error_count:
        line_number, error = leading[0]
        extent = f" Every row up to line {leading[-1][0]:,} is invalid." if len(leading) > 1 else ""
        raise InputError(f"{message}{extent}\nLine {line_number}: {error}")
    yield from leading


def _normalize_heading(heading: str) -> str:
    return _IGNORED_IN_HEADINGS.sub("", normalize_input(heading).lower())


def _is_blank(text: str) -> bool:
    return not text.strip(_DELIMITERS + '" ')


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n").lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def _parse_header(line_number: int, line: str, schema: TableSchema) -> _Header | None:
    """Split `line` at the delimiter that gives the most known headings. Return None if it cannot be a header."""
    candidates = []
    for delimiter in _DELIMITERS:
        if delimiter in line and len(cells := _split_line(line, delimiter)) > 1:
            candidates.append(_Header(line_number, delimiter, cells, schema.find_fields(cells)))
    header = max(candidates, key=lambda header: (header.known_field_count, len(header.headings)), default=None)
    return None if header is None or any(map(schema.is_record, header.headings)) else header


def _find_missing_headings(header: _Header, schema: TableSchema) -> list[str]:
    return [schema.headings[name][0] for name in schema.required_fields if name not in header.fields]


def _is_row_under_header(line: str, header: _Header, schema: TableSchema) -> bool:
    """Distinguish a header that lacks a column from a title that has a delimiter in it, by the first record."""
    if schema.is_record(line):
        return False
    cells = _split_line(line, header.delimiter)
    return header.known_field_count > 1 or (len(cells) == len(header.headings) and any(map(schema.is_record, cells)))


def _make_missing_columns_error(header: _Header, schema: TableSchema) -> InputError:
    missing = ", ".join(_find_missing_headings(header, schema))
    actual = format_value(header.delimiter.join(header.headings))
    return InputError(f"The headings on line {header.line_number} lack {missing}. They are {actual}.")


def _check_duplicate_columns(header: _Header, schema: TableSchema) -> None:
    for name, aliases in schema.headings.items():
        if header.fields.count(name) > 1:
            raise InputError(f"Line {header.line_number}: two columns are headed {aliases[0]}. Rename or remove one.")


def _read_csv_rows(lines: Iterator[tuple[int, str]], header: _Header, schema: TableSchema) -> Iterator[tuple[int, Row]]:
    _check_duplicate_columns(header, schema)
    sorted_headings = sorted(map(_normalize_heading, header.headings))
    for line_number, cells in _split_csv_rows(lines, header.delimiter, schema):
        if isinstance(cells, InputError):
            yield line_number, cells
            continue
        text = normalize_input(" ".join(cells))
        if _is_blank(text):
            continue
        if not schema.resembles_record(text):
            if len(cells) == 1 and text.startswith("#"):
                continue
            if sorted(map(_normalize_heading, cells)) == sorted_headings:
                # Concatenated files repeat the header, perhaps with the columns in another order.
                header = _Header(line_number, header.delimiter, cells, schema.find_fields(cells))
                continue
        if any(map(str.strip, cells[len(header.fields) :])):
            message = (
                f"The row has {len(cells)} cells, and the header on line {header.line_number} has "
                f"{len(header.fields)}. Put a cell that contains {header.delimiter!r} in double quotes."
            )
            yield line_number, InputError(message)
        else:
            yield line_number, {name: cell for name, cell in zip(header.fields, cells, strict=False) if name}


def _split_csv_rows(
    lines: Iterator[tuple[int, str]], delimiter: str, schema: TableSchema
) -> Iterator[tuple[int, list[str] | InputError]]:
    """Yield the cells of each row. After a quoting error, resume at the second line of that row."""
    unread: deque[tuple[int, str]] = deque()
    row_lines: list[tuple[int, str]] = []

    def read_line() -> str | None:
        if len(row_lines) == MAX_LINES_PER_ROW:
            return None
        numbered_line = unread.popleft() if unread else next(lines, None)
        if numbered_line is None:
            return None
        row_lines.append(numbered_line)
        return numbered_line[1].rstrip(" \r\n").lstrip("\ufeff") + "\n"

    def contains_row(cell: str) -> bool:
        return "\n" in cell and any(delimiter in line and schema.resembles_record(line) for line in cell.split("\n"))

    while True:
        row_lines.clear()
        try:
            cells = next(csv.reader(iter(read_line, None), delimiter=delimiter, skipinitialspace=True, strict=True))
            # Two stray quotes form one valid cell, which would hide the rows between them.
            cause = "a quoted cell contains other rows" if len(row_lines) > 1 and any(map(contains_row, cells)) else ""
        except StopIteration:
            return
        except csv.Error as error:
            cause = "a quoted cell is not closed" if len(row_lines) > 1 or "end of data" in str(error) else str(error)
        if cause:
            unread.extendleft(reversed(row_lines[1:]))
            message = f'The row is not valid CSV: {cause}. End a quoted cell with ", and write "" for a quote in it.'
            yield row_lines[0][0], InputError(message)
        else:
            yield row_lines[0][0], cells
