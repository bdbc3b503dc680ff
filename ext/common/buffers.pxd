"""Size-checked pointers into NumPy arrays, bytes and other contiguous buffers.

Typed memoryviews would do the same, at several seconds of compile time for each module.
A pointer stays valid while the caller holds a reference to the object.
"""

from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer


cdef inline size_t get_byte_count(object buffer) except? 0:
    cdef Py_buffer view
    PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)
    cdef size_t byte_count = view.len
    PyBuffer_Release(&view)
    return byte_count


cdef inline void* _get_pointer(object buffer, size_t min_bytes, int flags) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(buffer, &view, flags)
    cdef void* pointer = view.buf
    cdef size_t byte_count = view.len
    PyBuffer_Release(&view)
    if byte_count < min_bytes:
        raise ValueError(f"a buffer of {byte_count} bytes was given where {min_bytes} are needed")
    return pointer


cdef inline const void* get_read_pointer(object buffer, size_t min_bytes) except? NULL:
    """Return the start of `buffer`. Raise ValueError if it has fewer than `min_bytes`."""
    return _get_pointer(buffer, min_bytes, PyBUF_SIMPLE)


cdef inline void* get_write_pointer(object buffer, size_t min_bytes) except? NULL:
    """Return the start of `buffer`, which must be writable. Raise ValueError if it has fewer than `min_bytes`."""
    return _get_pointer(buffer, min_bytes, PyBUF_WRITABLE)


cdef inline size_t get_cell_bytes(object cells) except 0:
    """Return the item size of a NumPy array of table cells."""
    cdef size_t cell_bytes = cells.itemsize
    if cell_bytes != 1 and cell_bytes != 2:
        raise ValueError(f"cells.itemsize must be 1 or 2, got {cell_bytes}")
    return cell_bytes
