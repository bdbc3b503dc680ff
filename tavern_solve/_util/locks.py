"""File locks that also work on a file system without `flock`."""

import errno
import fcntl
from contextlib import AbstractContextManager
from pathlib import Path

from tavern_solve._util.lazy import filelock

# ENOSYS: Lustre without its flock option. ENOLCK: NFS without a lock manager. The others: some SMB and FUSE mounts.
_UNSUPPORTED_ERRNOS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


def try_lock(descriptor: int) -> bool | None:
    """Lock `descriptor` until it is closed. Return False if the file is locked, and None if `flock` is unsupported."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:  # SMB reports contention as EACCES
        return False
    except OSError as error:
        if error.errno not in _UNSUPPORTED_ERRNOS:
            raise
        return None
    return True


def acquire_lock(path: Path, timeout: float = -1) -> AbstractContextManager[object]:
    """Acquire the lock file `path`, and return a context manager that releases it.

    Without `flock`, the lock is the existence of `PATH.pid`, which is broken once its process on this host has exited.

    Raises:
        filelock.Timeout: The lock is still held after `timeout` seconds. A negative `timeout` is unlimited.
    """
    try:
        # The fallback of FileLock covers only ENOSYS.
        return filelock.FileLock(path, fallback_to_soft=False).acquire(timeout)
    except OSError as error:
        if error.errno not in _UNSUPPORTED_ERRNOS:
            raise
    return filelock.SoftFileLock(f"{path}.pid").acquire(timeout)
