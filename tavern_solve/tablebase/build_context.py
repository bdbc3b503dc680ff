"""The resources that a build gives to a game's solver: threads, memory and the finished tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback, ignore_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.store import TableStore

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CACHE_LINE_BYTES = 64
_PADDING_BYTES = 1 << 16  # covers the alignment of all the allocations of one group


class ArenaAllocator:
    """A bump allocator. One buffer serves every slice group, because page faults can cost more than solving."""

    def __init__(self, initial_bytes: int) -> None:
        self._buffer = np.empty(initial_bytes + _PADDING_BYTES, np.uint8)
        self._used_bytes = 0

    def reserve(self, size: int) -> None:
        """Free all allocations, and grow the buffer to hold at least `size` bytes."""
        if len(self._buffer) < size + _PADDING_BYTES:
            self._buffer = np.empty(size + _PADDING_BYTES, np.uint8)
        self._used_bytes = 0

    def allocate(self, size: int) -> NDArray[np.uint8]:
        """Return `size` uninitialised bytes, aligned to a cache line."""
        start = self._used_bytes + -(self._buffer.ctypes.data + self._used_bytes) % _CACHE_LINE_BYTES
        self._used_bytes = start + size
        if self._used_bytes > len(self._buffer):
            raise MemoryError(f"the solver allocated {self._used_bytes} bytes, but reserved {len(self._buffer)}")
        return self._buffer[start : self._used_bytes]

    @contextmanager
    def free_on_exit(self) -> Iterator[None]:
        """Free, at the end of the block, everything that is allocated inside it."""
        used_bytes = self._used_bytes
        yield
        self._used_bytes = used_bytes


class BuildContext:
    """The state of one build. `cell_bytes` and `on_progress` are set for each slice group."""

    def __init__(self, store: TableStore, thread_pool: ThreadPool, initial_bytes: int) -> None:
        self.store = store
        self.thread_pool = thread_pool
        self.arena = ArenaAllocator(initial_bytes)
        self.cell_bytes = 1
        self.on_progress: ProgressCallback = ignore_progress

    def allocate_cells(self, row_count: int, column_count: int) -> NDArray[Any]:
        """Return an uninitialised matrix of cells of `cell_bytes` each, from the arena."""
        buffer = self.arena.allocate(row_count * column_count * self.cell_bytes)
        return buffer.view(f"<u{self.cell_bytes}").reshape(row_count, column_count)

    def read_cells(self, slice: Slice, start: int, stop: int) -> NDArray[Any]:
        """Read a range of cells of a finished slice, converted to `cell_bytes`."""
        return self.store.open_table(slice.key).read(start, stop).astype(f"<u{self.cell_bytes}", copy=False)
