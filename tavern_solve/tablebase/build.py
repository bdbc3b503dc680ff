"""Runs a build plan: solves each slice group that is still missing, and writes its files."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from tavern_solve._util.files import delete_partial_files
from tavern_solve._util.lazy import filelock
from tavern_solve._util.progress import Progress, scale_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.errors import ResourceError
from tavern_solve.tablebase.build_context import BuildContext
from tavern_solve.tablebase.builder import BuildablePartition
from tavern_solve.tablebase.partition import SliceGroup
from tavern_solve.tablebase.plan import BASE_MEMORY, Plan, require_disk, require_memory
from tavern_solve.tablebase.store import TableStore

RESUME_HINT = "The finished slices are kept: run the same command to resume."

_SILENT_LOCK_TIMEOUT = 2  # seconds


def run_build(store: TableStore[BuildablePartition], plan: Plan, memory: int | None, progress: Progress) -> None:
    """Build the groups of `plan` in this process, within `memory` bytes."""
    if not plan.groups:
        return
    store.check_writable()
    progress.note(f"To build: {plan}.")
    require_memory("This build", plan.memory, memory)
    delete_partial_files(store.path)
    require_disk("This build", plan.disk, store.path)
    total_seconds = sum(cost.seconds for cost in plan.groups.values())
    done_seconds = 0.0
    try:
        with store.require_writable(), ThreadPool(plan.threads) as thread_pool:
            context = BuildContext(store, thread_pool, plan.memory - BASE_MEMORY)
            build_group = store.partition.create_builder(list(plan.groups), context, memory)
            for group, cost in plan.groups.items():
                on_progress = scale_progress(
                    progress.create_callback(" and ".join(slice.name for slice in group)),
                    done_seconds / total_seconds,
                    (done_seconds + cost.seconds) / total_seconds,
                )
                with _lock_group(store, group, progress):
                    if not all(map(store.has_table, group)):
                        build_group(group, on_progress)
                done_seconds += cost.seconds
    except MemoryError:
        raise ResourceError(f"The build ran out of memory. {RESUME_HINT}") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise ResourceError(f"There is no more room in {store.root}: {error.strerror}. {RESUME_HINT}") from None
    finally:
        progress.finish()


@contextmanager
def _lock_group(store: TableStore, group: SliceGroup, progress: Progress) -> Iterator[None]:
    try:
        lock = store.lock_slice(group[0], timeout=_SILENT_LOCK_TIMEOUT)
    except filelock.Timeout as error:
        progress.note(f"Waiting for another build, which is at {group[0]} and holds {error.lock_file}.")
        lock = store.lock_slice(group[0])
    with lock:
        yield
