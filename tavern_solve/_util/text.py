"""Normalisation of user input, and its quoting in error messages."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TextIO

from tavern_solve.errors import InputError

# Word processors substitute these characters. NFKC reverts the others, such as an ellipsis for three dots.
_ASCII_REPLACEMENTS = str.maketrans(
    dict.fromkeys("\ufeff\u200b", "")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201c\u201d", '"')
    | {"\u00d7": "x"}
)
_MAX_VALUE_LENGTH = 60


def normalize_input(text: str) -> str:
    """Undo an editor's substitutions, and strip spaces and quotes from both ends."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_ASCII_REPLACEMENTS)
    return text.strip().strip("\"'`").strip()


def read_lines(file: TextIO, max_length: int, description: str, recovery_hint: str) -> Iterator[str]:
    """Yield lines, and reject one of over `max_length` characters before it is read whole.

    `description` names the file in an error, and `recovery_hint` ends the error for a long line.
    """
    try:
        for line_number, line in enumerate(iter(lambda: file.readline(max_length + 1), ""), 1):
            if len(line.rstrip("\n")) > max_length:
                raise InputError(f"Line {line_number} has over {max_length:,} characters. {recovery_hint}")
            yield line
    except UnicodeDecodeError:
        raise InputError(f"{description} is not UTF-8 text. Save it as UTF-8.") from None


def split_moves(text: str) -> list[str]:
    """Split a line of moves such as "1. d2 d6, 2. d2 - d3 x a1"."""
    joined = re.sub(r" ?([-xX]) ?(?=[A-Za-z]\d)", r"\1", " ".join(normalize_input(text).split()))
    return re.sub(r"(?<![A-Za-z\d])\d+[.)]+|[,;]", " ", joined).split()


def sanitize_line(text: str) -> str:
    """Replace control characters by spaces, and collapse whitespace, so that `text` is one safe line."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())


def format_value(value: object) -> str:
    """Return `repr(value)`, truncated for a one-line message."""
    text = repr(value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}..."


def format_suggestion(word: str, candidates: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `candidates`, or an empty string if none is close."""
    matches = difflib.get_close_matches(word[:_MAX_VALUE_LENGTH], list(candidates), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""
