"""Lists the table files in a directory."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tavern_solve.errors import DamagedTableError
from tavern_solve.tablebase.file_format import SUFFIX
from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.store import resolve_tables_directory


@dataclass(frozen=True)
class StoredTable:
    """The header fields of one table file, with its size in bytes and its path."""

    game: str
    rules: dict[str, Any]
    slice: str
    cells: int
    bytes: int
    path: Path


@dataclass(frozen=True)
class Listing:
    """The tables in `directory`, and the error of each file that cannot be opened. Blocks are not read."""

    directory: Path
    tables: list[StoredTable]
    errors: list[DamagedTableError]


def list_tables(directory: str | os.PathLike[str] | None = None) -> Listing:
    """List every table in a directory, whatever its game and rules.

    Args:
        directory: The directory of all tables. The default is $TAVERN_SOLVE_TABLES, else the user's data directory.

    Returns:
        The tables, and an error for each damaged file.

    Raises:
        InputError: `directory` is not a directory.
    """
    root = resolve_tables_directory(directory)
    return list_files(root, list(root.glob(f"*/*{SUFFIX}")))


def list_files(directory: Path, files: list[Path]) -> Listing:
    """Describe `files`, which are in `directory`."""
    listing = Listing(directory, [], [])
    for file in files:
        try:
            table = TableFile(file)
        except DamagedTableError as error:
            listing.errors.append(error)
        else:
            header = table.header
            listing.tables.append(
                StoredTable(header["game"], header["rules"], header["slice"], table.cell_count, table.size, file)
            )
    listing.tables.sort(key=lambda table: (table.path.parent, table.cells, table.slice))
    return listing
