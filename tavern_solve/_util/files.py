"""Atomic, durable file replacement. A file that a user names is opened through `outputs.py` instead."""

import errno
import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from tavern_solve._util.locks import try_lock

_PARTIAL_NAME = re.compile(r"(.+)\.[0-9]+\.partial", re.DOTALL)
_UNSUPPORTED_SYNC_ERRNOS = (errno.EINVAL, errno.ENOTTY, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


@contextmanager
def open_atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a partial file that atomically replaces `path` if the block exits without an exception.

    The partial file is locked and written through one descriptor, because locks on SMB are mandatory.
    """
    target = Path(path).expanduser().resolve()
    partial, descriptor = _create_partial_file(target)
    try:
        with open(descriptor, "wb", closefd=False) as file:
            with suppress(OSError):  # `target` is new, or its file system has no modes
                os.fchmod(descriptor, stat.S_IMODE(target.stat().st_mode))
            yield file
        sync_file(descriptor)
        partial.replace(target)
    except BaseException:
        if _is_named(descriptor, partial):
            partial.unlink()
        raise
    finally:
        os.close(descriptor)
    sync_directory(target.parent)


def sync_file(descriptor: int) -> None:
    """Flush `descriptor` to permanent storage. On macOS, `fsync` leaves the data in the drive's volatile cache."""
    if (full_sync := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED_SYNC_ERRNOS:
                raise
    os.fsync(descriptor)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to permanent storage, if its permissions and file system allow that."""
    try:
        descriptor = os.open(directory, os.O_RDONLY)
    except PermissionError:
        return
    try:
        sync_file(descriptor)
    except OSError as error:
        if error.errno not in (*_UNSUPPORTED_SYNC_ERRNOS, errno.EBADF):
            raise
    finally:
        os.close(descriptor)


def is_read_only(path: Path) -> bool:
    """Return True if `path` exists and is not writable. The mode bits count too, since root passes `os.access`."""
    return path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def get_partial_target(path: Path) -> Path | None:
    """Return the file that `path` is a partial file of, or None if `path` is not named like one."""
    match = _PARTIAL_NAME.fullmatch(path.name)
    return path.with_name(match[1]) if match else None


def delete_partial_files(directory: Path) -> None:
    """Delete the partial files that killed writers left in `directory`, which must be this program's own."""
    for partial in filter(get_partial_target, directory.glob("*.partial")):
        _delete_if_abandoned(partial)


def _create_partial_file(target: Path) -> tuple[Path, int]:
    """Create and lock `TARGET.N.partial` for the lowest available N, and return its path and descriptor."""
    indices = count()
    while True:
        partial = target.with_name(f"{target.name}.{next(indices)}.partial")
        _delete_if_abandoned(partial)
        try:
            descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            continue
        try:
            # Before it is locked, another process may take the new file for an abandoned one.
            if try_lock(descriptor) is not False and _is_named(descriptor, partial):
                return partial, descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _delete_if_abandoned(partial: Path) -> None:
    """Delete `partial` if no process holds its lock. Without `flock` that is unknown, so the file is kept."""
    with suppress(OSError):  # it is missing, a symlink, a directory or another user's
        descriptor = os.open(partial, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            if try_lock(descriptor) and _is_named(descriptor, partial):  # its writer may have just renamed it
                partial.unlink()
        finally:
            os.close(descriptor)


def _is_named(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
