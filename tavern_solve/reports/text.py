"""Aligned tables and wrapped paragraphs as plain text. No input is interpreted as markup."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from tavern_solve._util.lazy import rich_cells

_MAX_WIDTH = 100
_MAX_BAR_LENGTH = 40


def format_table(headings: Sequence[str], rows: Iterable[Sequence[object]], right_aligned: Sequence[str] = ()) -> str:
    """Format a table. Columns that hold integers, and those whose heading is in `right_aligned`, are right-aligned."""
    # Rich's own tables take milliseconds each, which would dominate a long report.
    columns = []
    for heading, *cells in zip(headings, *rows, strict=True):
        texts = [f"{cell:,}" if type(cell) is int else "-" if cell is None else str(cell) for cell in (heading, *cells)]
        pad = str.rjust if heading in right_aligned or int in map(type, cells) else str.ljust
        width = max(map(rich_cells.cell_len, texts))
        columns.append([pad(text, width + len(text) - rich_cells.cell_len(text)) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def format_paragraph(text: str, initial_indent: str = "", subsequent_indent: str = "") -> str:
    """Wrap `text` to the terminal's width, without breaking words."""
    return textwrap.fill(
        text,
        min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH),
        initial_indent=initial_indent,
        subsequent_indent=subsequent_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def format_bullets(title: str, items: Iterable[str]) -> str:
    """Format `title` above a bulleted list of `items`."""
    return "\n".join([format_paragraph(title), *(format_paragraph(item, "  - ", "    ") for item in items)])


def format_bar(symbol: str, count: int, max_count: int) -> str:
    """Return a histogram bar of `symbol`. The length is rounded up, so a positive `count` is always visible."""
    return symbol * -(-_MAX_BAR_LENGTH * count // max_count)


def join_sections(*sections: str) -> str:
    """Join the non-empty `sections` with blank lines."""
    return "\n\n".join(filter(None, sections))
