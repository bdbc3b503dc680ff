"""Validates the size of a search's hash tables, and allocates them."""

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.formatting import format_size
from tavern_solve._util.resources import get_available_memory
from tavern_solve._util.validation import check_range
from tavern_solve.errors import ResourceError

MAX_HASH_MB = 1 << 20
CACHE_LINE_BYTES = 64

_MAX_UNCHECKED_MB = 256  # a smaller table is allocated without reading the free memory


def resolve_hash_bytes(hash_mb: int) -> int:
    """Convert `hash_mb` to bytes. Raises InputError if it is out of range, and ResourceError if it does not fit."""
    check_range("hash_mb", hash_mb, 1, MAX_HASH_MB)
    if hash_mb > _MAX_UNCHECKED_MB and 1.25 * (hash_mb << 20) > (free_bytes := get_available_memory()):
        raise ResourceError(
            f"A hash table of {hash_mb:,} MB does not fit: {format_size(free_bytes)} of memory is free."
        )
    return int(hash_mb) << 20


def allocate_hash_table(size: int) -> NDArray[np.uint64]:
    """Return `size` zero bytes, aligned to a cache line. They are written now, so that no timed search page-faults."""
    words = np.full((size + CACHE_LINE_BYTES) // 8, 0, np.uint64)
    return words[-words.ctypes.data % CACHE_LINE_BYTES // 8 :][: size // 8]
