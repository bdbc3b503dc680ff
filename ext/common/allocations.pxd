"""A list of heap blocks that are freed together."""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree

from common.bits cimport debug_assert

cdef enum:
    MAX_ALLOCATIONS = 16

ctypedef struct Allocations:  # empty when zeroed
    void* blocks[MAX_ALLOCATIONS]
    size_t count


cdef inline void* allocate_zeroed(Allocations* allocations, size_t byte_count) except NULL:
    """Return a zeroed block that `free_allocations` will free. Raise MemoryError if there is none."""
    debug_assert(allocations.count < MAX_ALLOCATIONS)
    cdef void* block = PyMem_RawCalloc(byte_count, 1)
    if not block:
        raise MemoryError
    allocations.blocks[allocations.count] = block
    allocations.count += 1
    return block


cdef inline void free_allocations(Allocations* allocations) noexcept:
    while allocations.count:
        allocations.count -= 1
        PyMem_RawFree(allocations.blocks[allocations.count])
