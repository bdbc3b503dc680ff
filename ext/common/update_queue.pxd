"""Unordered queues of 32-bit cell updates, each written by one thread in one ply and read by another in the next.

They turn scattered writes into appends, and need no atomic instruction. Each thread keeps the chunks that it has read
in a `free_list`, since freeing them would contend for the allocator of the thread that wrote them.
"""

from libc.stdlib cimport free, malloc

from common.bits cimport u32

cdef enum:
    CHUNK_CAPACITY = 1020

cdef struct Chunk:
    Chunk* next  # the next older chunk
    u32 updates[CHUNK_CAPACITY]

# A zeroed queue is empty. Chunks fill from the last slot down, and only the head has free slots.
ctypedef struct UpdateQueue:
    Chunk* head
    u32 free_slots
    u32 chunk_count


cdef inline bint _add_chunk(UpdateQueue* queue, UpdateQueue* free_list) noexcept nogil:
    cdef Chunk* chunk = free_list.head
    if chunk:
        free_list.head = chunk.next
    else:
        chunk = <Chunk*>malloc(sizeof(Chunk))
        if not chunk:
            return False
    chunk.next = queue.head
    queue.head = chunk
    queue.free_slots = CHUNK_CAPACITY
    queue.chunk_count += 1
    return True


cdef inline bint push_update(UpdateQueue* queue, u32 update, UpdateQueue* free_list) noexcept nogil:
    """Append `update` to `queue`. Return False if out of memory."""
    if not queue.free_slots and not _add_chunk(queue, free_list):
        return False
    queue.free_slots -= 1
    queue.head.updates[queue.free_slots] = update
    return True


cdef inline size_t count_updates(const UpdateQueue* queue) noexcept nogil:
    return <size_t>queue.chunk_count * CHUNK_CAPACITY - queue.free_slots


cdef inline void clear_queue(UpdateQueue* queue, UpdateQueue* free_list) noexcept nogil:
    """Move the chunks of `queue` to `free_list`, or free them if that is NULL."""
    cdef Chunk* chunk
    while queue.head:
        chunk = queue.head
        queue.head = chunk.next
        if free_list:
            chunk.next = free_list.head
            free_list.head = chunk
        else:
            free(chunk)
    queue.free_slots = 0
    queue.chunk_count = 0
