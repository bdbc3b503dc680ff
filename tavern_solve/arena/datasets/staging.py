"""Writes a set of files through a staging directory, so that a killed run can be repeated.

The files are written to a hidden subdirectory, and moved up when all are complete, the manifest last. A log of their
sizes and modification times is written before the first move. It lets the next run delete exactly the files that a
killed run had moved, and never a user's file of the same name.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from tavern_solve._util.files import get_partial_target, open_atomic, sync_directory
from tavern_solve._util.locks import acquire_lock
from tavern_solve._util.outputs import check_writable
from tavern_solve.errors import InputError

_STAGING_NAME = ".tavern-solve-staging"
_LOCK_NAME = "lock"
_MOVE_LOG_NAME = "moves.json"


@contextmanager
def stage_files(directory: Path, manifest_name: str, patterns: Sequence[str]) -> Iterator[Path]:
    """Yield a staging directory, whose files are moved to `directory` if the block exits without an exception.

    The block must write `manifest_name`, and may write files that match the glob `patterns`.

    Raises:
        InputError: `directory` already has such a file, is read-only, or is in use by another process.
    """
    patterns = [*patterns, manifest_name]
    staging_directory = directory / _STAGING_NAME
    check_writable(staging_directory)
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    staging_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = acquire_lock(staging_directory / _LOCK_NAME, timeout=0)
    except Timeout as error:
        raise InputError(
            f"Another process is writing to {directory}, and holds {error.lock_file}. Wait, or give another directory."
        ) from None
    try:
        with lock:
            try:
                _delete_incomplete_files(directory, manifest_name, patterns)
                _check_names_unused(directory, patterns)
                yield staging_directory
                _check_names_unused(directory, patterns)
                _move_staged_files(directory, patterns)
            finally:
                _delete_incomplete_files(directory, manifest_name, patterns)
                (staging_directory / _LOCK_NAME).unlink(missing_ok=True)
    finally:
        for path in (staging_directory, *new_directories):
            with suppress(OSError):  # it is not empty
                path.rmdir()


def _check_names_unused(directory: Path, patterns: Sequence[str]) -> None:
    for pattern in reversed(patterns):
        if existing_path := next(directory.glob(pattern), None):
            raise InputError(
                f"{directory} already has {existing_path.name}. Choose another directory, or remove those files."
            )


def _move_staged_files(directory: Path, patterns: Sequence[str]) -> None:
    staging_directory = directory / _STAGING_NAME
    *files, manifest = [path for pattern in patterns for path in staging_directory.glob(pattern)]
    with open_atomic(staging_directory / _MOVE_LOG_NAME) as log:
        log.write(json.dumps({"version": 1, "files": {path.name: _get_signature(path) for path in files}}).encode())
    for group in files, [manifest]:
        for path in group:
            path.rename(directory / path.name)
        sync_directory(directory)


def _delete_incomplete_files(directory: Path, manifest_name: str, patterns: Sequence[str]) -> None:
    """Delete all staged files, and also those that were moved to `directory` unless the manifest followed them."""
    staging_directory = directory / _STAGING_NAME
    log = staging_directory / _MOVE_LOG_NAME
    if log.exists() and (staging_directory / manifest_name).exists():
        signatures = json.loads(log.read_bytes())["files"]
        for path in list(directory.iterdir()):
            if path.name in signatures and _get_signature(path) == signatures[path.name]:
                path.unlink()
    for path in list(staging_directory.iterdir()):
        if any(map((get_partial_target(path) or path).match, [*patterns, _MOVE_LOG_NAME])):
            path.unlink()


def _get_signature(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns]
