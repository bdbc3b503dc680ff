"""The quiet moves of a group of rows, which are generated once and reused at every ply.

A move leads from one column to another in the lanes of a mask: those in which its two slots are adjacent and it closes
no mill. Few masks are distinct, so they are interned, and a move is stored as successor column << shift | mask index.
"""

from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset

from common.bits cimport (
    CACHE_LINE_VECTORS, Vector, aligned_alloc, aligned_free, bit, lsb, next_subset, popcount, u32, u64,
)
from mills.index cimport Layout, SetTable, rank_set
from mills.lanes cimport LaneMask, SlotGeometry, find_mill_slots
from mills.rules cimport POINT_COUNT

cdef enum:
    MAX_MASK_INDEX_BITS = 16
    HASH_BITS = 17

# A compressed sparse row list: the moves from a column are moves[offsets[column]:offsets[column + 1]].
ctypedef struct QuietMoveList:
    u32* offsets
    u32* moves
    LaneMask* masks
    int shift

ctypedef struct MaskPool:
    LaneMask* masks
    u32* hash_table  # with linear probing; an entry is a mask index + 1, or 0 if empty
    size_t mask_count
    size_t capacity


cdef inline int intern_mask(MaskPool* pool, const LaneMask* mask) noexcept nogil:
    """Return the index of `mask` in `pool`, adding it if it is new. Return -1 if the pool is full."""
    cdef u64 mask_hash = 0
    cdef size_t word
    cdef size_t bucket
    for word in range(8):
        mask_hash = (mask_hash ^ mask_hash >> 32 ^ mask.words[word]) * 0x9E3779B97F4A7C15ULL
    bucket = mask_hash >> (64 - HASH_BITS)
    while pool.hash_table[bucket]:
        if memcmp(&pool.masks[pool.hash_table[bucket] - 1], mask, sizeof(LaneMask)) == 0:
            return pool.hash_table[bucket] - 1
        bucket = (bucket + 1) & (bit(HASH_BITS) - 1)
    if pool.mask_count == pool.capacity:
        return -1
    pool.masks[pool.mask_count] = mask[0]
    pool.mask_count += 1
    pool.hash_table[bucket] = pool.mask_count
    return pool.mask_count - 1


cdef inline bint fill_move_list(
    QuietMoveList* move_list,
    MaskPool* pool,
    const Layout* layout,
    const SlotGeometry* geometry,
    int mover_count,
    size_t column_count,
) noexcept nogil:
    """Fill the offsets and moves. Return False if memory or the pool is exhausted.

    It generates unmoves from each column, so that the column's mills are found once for all the moves into it.
    """
    cdef const SetTable* set_table = &layout.set_tables[mover_count]
    cdef int edge_mask_indices[POINT_COUNT][POINT_COUNT]
    cdef LaneMask slot_mill_lanes[POINT_COUNT]
    cdef LaneMask quiet_lanes
    cdef size_t column
    cdef size_t slot
    cdef size_t origin
    cdef size_t vector
    cdef size_t predecessor
    cdef u32 slots
    cdef u32 origins
    cdef u32 mill_slots
    cdef u32 move_count = 0
    cdef u32 column_slots = bit(mover_count) - 1
    cdef int mask_index
    for slot in range(POINT_COUNT):
        for origin in range(POINT_COUNT):
            if geometry.adjacent_slots[slot] >> origin & 1:
                edge_mask_indices[slot][origin] = intern_mask(pool, &geometry.edge_lanes[slot][origin])
    # Each offset starts at the end of its column's moves, and is decremented as they are written.
    for column in range(column_count):
        slots = column_slots
        while slots:
            move_count += popcount(geometry.adjacent_slots[lsb(slots)] & ~column_slots)
            slots &= slots - 1
        move_list.offsets[column] = move_count
        column_slots = next_subset(column_slots)
    move_list.offsets[column_count] = move_count
    move_list.moves = <u32*>malloc((move_count + 1) * sizeof(u32))
    if not move_list.moves:
        return False
    column_slots = bit(mover_count) - 1
    for column in range(column_count):
        mill_slots = find_mill_slots(geometry, column_slots, slot_mill_lanes)
        slots = column_slots
        while slots:
            slot = lsb(slots)
            origins = geometry.adjacent_slots[slot] & ~column_slots
            while origins:
                origin = lsb(origins)
                mask_index = edge_mask_indices[slot][origin]
                if mill_slots >> slot & 1:
                    for vector in range(CACHE_LINE_VECTORS):
                        quiet_lanes.vectors[vector] = (
                            geometry.edge_lanes[slot][origin].vectors[vector] & ~slot_mill_lanes[slot].vectors[vector]
                        )
                    mask_index = intern_mask(pool, &quiet_lanes)
                    if mask_index < 0:
                        return False
                predecessor = rank_set(layout, set_table, column_slots ^ bit(slot) ^ bit(origin))
                move_list.offsets[predecessor] -= 1
                move_list.moves[move_list.offsets[predecessor]] = column << move_list.shift | mask_index
                origins &= origins - 1
            slots &= slots - 1
        column_slots = next_subset(column_slots)
    return True


cdef inline bint build_move_list(
    QuietMoveList* move_list, const Layout* layout, const SlotGeometry* geometry, int mover_count, size_t column_count
) noexcept nogil:
    """Build `move_list`, or return False if out of memory. In both cases the caller must call `free_move_list`."""
    cdef MaskPool pool
    cdef bint is_built = False
    move_list.shift = MAX_MASK_INDEX_BITS
    while (<u64>column_count << move_list.shift) >> 32:
        move_list.shift -= 1
    pool.mask_count = 0
    pool.capacity = bit(move_list.shift)
    pool.masks = <LaneMask*>aligned_alloc(pool.capacity * sizeof(LaneMask))
    pool.hash_table = <u32*>calloc(bit(HASH_BITS), sizeof(u32))
    move_list.offsets = <u32*>malloc((column_count + 1) * sizeof(u32))
    if (
        pool.masks
        and pool.hash_table
        and move_list.offsets
        and fill_move_list(move_list, &pool, layout, geometry, mover_count, column_count)
    ):
        move_list.masks = <LaneMask*>aligned_alloc(pool.mask_count * sizeof(LaneMask))
        if move_list.masks:
            memcpy(move_list.masks, pool.masks, pool.mask_count * sizeof(LaneMask))
            is_built = True
    aligned_free(pool.masks)
    free(pool.hash_table)
    return is_built


cdef inline void free_move_list(QuietMoveList* move_list) noexcept nogil:
    free(move_list.offsets)
    free(move_list.moves)
    aligned_free(move_list.masks)


cdef inline void find_marked_successors(
    const QuietMoveList* move_list, size_t column, const LaneMask* marked, bint is_inverted, LaneMask* result
) noexcept nogil:
    """Write the lanes in which `column` has a quiet move to a marked cell or, if `is_inverted`, an unmarked one."""
    cdef Vector merged[CACHE_LINE_VECTORS]
    cdef const u32* move = move_list.moves + move_list.offsets[column]
    cdef const u32* end = move_list.moves + move_list.offsets[column + 1]
    cdef const LaneMask* masks = move_list.masks
    cdef const LaneMask* mask
    cdef const LaneMask* successor_marks
    cdef int shift = move_list.shift
    cdef u32 mask_index_bits = bit(shift) - 1
    cdef size_t vector
    memset(merged, 0, sizeof(merged))
    while move < end:
        mask = masks + (move[0] & mask_index_bits)
        successor_marks = marked + (move[0] >> shift)
        for vector in range(CACHE_LINE_VECTORS):
            if is_inverted:
                merged[vector] |= mask.vectors[vector] & ~successor_marks.vectors[vector]
            else:
                merged[vector] |= mask.vectors[vector] & successor_marks.vectors[vector]
        move += 1
    for vector in range(CACHE_LINE_VECTORS):
        result.vectors[vector] = merged[vector]
