"""Integer types, a growable byte buffer, and checked index arrays for the Markov chain kernels."""

from libc.stdlib cimport calloc, free, realloc

from common.bits cimport u32
from common.buffers cimport get_read_pointer

cdef extern from "common/shims.h":
    ctypedef long i64 "int64_t"
    ctypedef long long i128 "tavern_i128"


# A zero-filled ByteBuffer is empty. Its owner must call `free_buffer`.
cdef struct ByteBuffer:
    char* data
    size_t size
    size_t capacity


cdef inline void* extend_buffer(ByteBuffer* buffer, size_t byte_count) except NULL:
    """Append `byte_count` uninitialised bytes and return their address. Earlier pointers may become invalid."""
    cdef size_t new_size = buffer.size + byte_count
    cdef char* new_data
    if new_size >= buffer.capacity:
        new_data = <char*>realloc(buffer.data, 2 * new_size + 64)
        if new_data == NULL:
            raise MemoryError()
        buffer.data = new_data
        buffer.capacity = 2 * new_size + 64
    buffer.size = new_size
    return buffer.data + new_size - byte_count


cdef inline bytes copy_to_bytes(const ByteBuffer* buffer):
    return buffer.data[:buffer.size] if buffer.size else b""


cdef inline void free_buffer(ByteBuffer* buffer) noexcept:
    free(buffer.data)


cdef inline void* allocate_zeros(size_t byte_count) except NULL:
    """Return `byte_count` zero bytes, which the caller must free."""
    cdef void* data = calloc(byte_count + 1, 1)
    if data == NULL:
        raise MemoryError()
    return data


cdef inline const u32* get_index_pointer(object buffer, size_t count, size_t limit) except NULL:
    """Return a pointer to the first `count` 32-bit indices in `buffer`, after checking that each is below `limit`."""
    cdef const u32* indices = <const u32*>get_read_pointer(buffer, 4 * count)
    cdef u32 max_index = 0
    cdef size_t i
    for i in range(count):
        max_index = max(max_index, indices[i])
    if count and max_index >= limit:
        raise ValueError(f"index {max_index} is out of range: the limit is {limit}")
    return indices
