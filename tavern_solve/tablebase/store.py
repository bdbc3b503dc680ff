"""The directory that holds the table files of one game and its rules."""

import errno
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from xxhash import xxh3_64_hexdigest

from tavern_solve._util.files import is_read_only
from tavern_solve._util.lazy import platformdirs
from tavern_solve._util.locks import acquire_lock
from tavern_solve.errors import InputError, MissingTableError, ResourceError
from tavern_solve.tablebase.file_format import SUFFIX
from tavern_solve.tablebase.partition import Partition, Slice
from tavern_solve.tablebase.reader import TableFile

ENVIRONMENT_VARIABLE = "TAVERN_SOLVE_TABLES"

_MAX_OPEN_FILES = 100  # macOS allows a process 256 by default


def resolve_tables_directory(directory: str | os.PathLike[str] | None = None) -> Path:
    """Return `directory`, else the one that $TAVERN_SOLVE_TABLES names, else the user's data directory."""
    if configured := directory or os.environ.get(ENVIRONMENT_VARIABLE):
        root = Path(configured).expanduser()
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is not a directory, so it cannot hold tables.")
        return root
    return platformdirs.user_data_path("tavern-solve", appauthor=False) / "tables"


class SliceMissingError(MissingTableError):
    """The table of `slice` has no file."""

    def __init__(self, message: str, slice: Slice) -> None:
        super().__init__(message)
        self.slice = slice

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.slice)


class ReadOnlyTablesError(MissingTableError, ResourceError):
    """A table is missing and cannot be built, because the table directory is read-only."""


class TableStore[PartitionType: Partition = Partition]:
    """Names, opens, locks and removes table files. `root` holds all tables, and `path` those of this partition."""

    def __init__(self, partition: PartitionType, directory: str | os.PathLike[str] | None = None) -> None:
        self._partition = partition
        self.root = resolve_tables_directory(directory)
        self._root_arguments = ["--tables", str(directory)] if directory else []
        self._identity = {
            "game": partition.game.name,
            "rules": json.loads(json.dumps(partition.rules)),
            "index": partition.index_version,
            "coding": partition.coding,
        }
        rules_digest = xxh3_64_hexdigest(json.dumps(partition.rules, sort_keys=True).encode())
        self.path = self.root.absolute() / f"{partition.game.name}-{rules_digest}"
        self._open_tables: dict[int, TableFile] = {}

    @property
    def partition(self) -> PartitionType:
        return self._partition

    def get_identity(self, slice: Slice) -> dict[str, object]:
        """Return the header fields that identify `slice` under these rules."""
        return {**self._identity, "slice": slice.name}

    def get_table_path(self, slice: Slice) -> Path:
        return self.path / (quote(slice.name, safe="+") + SUFFIX)

    def has_table(self, slice: Slice) -> bool:
        return self.get_table_path(slice).exists()

    def list_slices(self) -> list[Slice]:
        """Return the slices that have a file, smallest first. A file whose slice these rules lack is ignored."""
        slices = set()
        for file in self.path.glob(f"*{SUFFIX}"):
            with suppress(InputError):
                slices.add(self.partition.parse_slice(unquote(file.stem)))
        return sorted(filter(self.has_table, slices), key=lambda slice: (self.partition.count_cells(slice), slice))

    def format_command(self, subcommand: str, *arguments: str) -> str:
        """Return a command line for these tables, to quote in a message."""
        joined_arguments = shlex.join([*arguments, *self._root_arguments])
        return f"tavern-solve {subcommand} {self.partition.game.cli_arguments} {joined_arguments}".strip()

    def open_table(self, key: int) -> TableFile:
        """Return the table of the slice `key`, and keep it open for the next call."""
        table = self._open_tables.get(key)
        if table is None:
            if len(self._open_tables) >= _MAX_OPEN_FILES:
                self._open_tables.clear()
            table = self._open_tables[key] = self.open_uncached(self.partition.get_slice(key))
        return table

    def open_uncached(self, slice: Slice) -> TableFile:
        """Open the table of `slice`, and check that its header and summary match."""
        try:
            table = TableFile(
                self.get_table_path(slice),
                f"Run `{self.format_command('tables remove', slice.name)}` and build it again.",
            )
        except FileNotFoundError:
            message = f"The table {slice} has not been built. Run `{self.format_command('tables build', slice.name)}`."
            raise SliceMissingError(message, slice) from None
        for field, expected in {**self.get_identity(slice), "cells": self.partition.count_cells(slice)}.items():
            if table.header.get(field) != expected:
                raise table.make_damage_error(
                    f"is another table: it has {field} {table.header.get(field)}, not {expected}"
                )
        if not self.partition.has_valid_summary(table):
            raise table.make_damage_error("is damaged: its summary does not describe such a table")
        return table

    def remove(self, slice: Slice) -> int:
        """Delete a slice's file, and return its size."""
        self._open_tables.pop(slice.key, None)
        size = self.get_table_path(slice).stat().st_size
        self.get_table_path(slice).unlink()
        return size

    def lock_slice(self, slice: Slice, timeout: float = -1) -> AbstractContextManager[object]:
        """Acquire the lock that is held while `slice` is built. Raises filelock.Timeout after `timeout` seconds."""
        (self.path / "locks").mkdir(parents=True, exist_ok=True)
        return acquire_lock(self.path / "locks" / self.get_table_path(slice).stem, timeout)

    def is_writable(self) -> bool:
        """Return False if tables cannot be added to `path`, which need not exist yet."""
        directory = next(path for path in (self.path, *self.path.parents) if path.exists())
        # Above `root`, mode bits say nothing about the tables: on some systems root's home directory has mode 550.
        return not is_read_only(directory) if self.root.exists() else os.access(directory, os.W_OK)

    def check_writable(self) -> None:
        if not self.is_writable():
            raise ReadOnlyTablesError(
                f"Tables cannot be built in {self.root}, which is read-only. Give a writable directory with --tables."
            )

    @contextmanager
    def require_writable(self) -> Iterator[None]:
        """Raise ReadOnlyTablesError if the directory is read-only, or if a write in the block is denied."""
        self.check_writable()
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            raise ReadOnlyTablesError(
                f"Tables cannot be built in {self.root}: {error}. Give a writable directory with --tables."
            ) from None
