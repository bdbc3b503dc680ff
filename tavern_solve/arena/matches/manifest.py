"""The stored digests of the files that a match's players depend on."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tavern_solve.arena.matches.journal import Journal
from tavern_solve.arena.players.dependencies import (
    MISSING,
    OUTPUT,
    WRITTEN,
    FileReport,
    get_file_signature,
    may_be_output,
)
from tavern_solve.errors import InputError

_MAX_PATHS_SHOWN = 3


class FileManifest:
    """Compares the files that players report with those of the stored games, and saves new ones in the journal."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._digests = _relocate_paths(journal.file_digests, journal.working_directory)
        self._stored_digests = {path: digest for path, digest in self._digests.items() if digest != OUTPUT}
        self._written_paths: set[str] = set()
        self._start_time = time.time()

    @property
    def stored_paths(self) -> list[str]:
        """The files that must be as they were when the stored games were played."""
        return list(self._stored_digests)

    def add_report(self, report: FileReport) -> None:
        """Add the files in `report`, before any game that depends on them is saved.

        Raises:
            InputError: A file differs from the one that the stored games were played with.
        """
        if changed_paths := [path for path, state in report.items() if self._has_changed(path, *state)]:
            listing = ", ".join(changed_paths[:_MAX_PATHS_SHOWN])
            if len(changed_paths) > _MAX_PATHS_SHOWN:
                listing += f" and {len(changed_paths) - _MAX_PATHS_SHOWN:,} more"
            raise InputError(
                f"The match in {self._journal.directory} cannot be resumed, because a player's files have changed "
                f"since its games were played: {listing}.\nRestore them, or give another output directory."
            )
        is_modified = False
        for path, (digest, _) in report.items():
            if digest == WRITTEN:  # another worker may have read it, as with a cache
                self._written_paths.add(path)
                self._stored_digests.pop(path, None)
                is_modified |= self._digests.pop(path, None) is not None
            elif digest == OUTPUT or (path not in self._digests and path not in self._written_paths):
                is_modified |= self._digests.get(path) != digest
                self._digests[path] = digest
                self._stored_digests.pop(path, None)
        if is_modified:
            self._journal.save_file_digests(self._digests)

    @contextmanager
    def detect_outputs(self, paths: Iterable[str]) -> Iterator[None]:
        """Mark as outputs those of `paths` that are written inside the block, in which the engines shut down."""
        signatures = {path: get_file_signature(path) for path in paths}
        yield
        written_paths = [path for path, signature in signatures.items() if get_file_signature(path) != signature]
        self.add_report(dict.fromkeys(filter(may_be_output, written_paths), (OUTPUT, 0.0)))

    def _has_changed(self, path: str, digest: str, modification_time: float) -> bool:
        if digest in (WRITTEN, OUTPUT):
            return False
        if path in self._stored_digests:
            return digest != self._stored_digests[path]
        # A player may load a file only if it exists. One that is newer than the stored games was not used in them.
        is_new = digest != MISSING and path not in self._digests
        return is_new and self._journal.last_game_time < modification_time < self._start_time


def _relocate_paths(digests: Mapping[str, str], old_directory: str) -> dict[str, str]:
    """Map paths under `old_directory` to the current working directory, for a project that was moved or copied."""
    relocated_digests = {}
    for path, digest in digests.items():
        if Path(path).is_relative_to(old_directory):
            new_path = Path.cwd() / Path(path).relative_to(old_directory)
            if new_path.exists():
                path = os.fspath(new_path)
        relocated_digests[path] = digest
    return relocated_digests
