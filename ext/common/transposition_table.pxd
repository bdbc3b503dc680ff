"""The transposition table of the alpha-beta search. An entry is one 64-bit word, so threads need no lock:

    key check 23 | generation 6 | index of the best move 10 | depth 7 | bound 2 | score 16

Two positions may share a key check. That can spoil an estimate, but no proof reads a score from here.
"""

from libc.string cimport memset

from common.bitboard128 cimport u128
from common.bits cimport u16, u64

cdef enum:
    BUCKET_SIZE = 4  # entries
    BUCKET_BYTES = 8 * BUCKET_SIZE
    MIN_ACTIVE_BYTES = 1 << 17

cdef enum:
    BOUND_SHIFT = 16
    DEPTH_SHIFT = 18
    MOVE_INDEX_SHIFT = 25
    GENERATION_SHIFT = 35
    KEY_CHECK_SHIFT = 41
    MAX_ENTRY_DEPTH = 127
    NO_MOVE_INDEX = 1023
    GENERATION_MASK = 63

cdef enum:
    UPPER_BOUND = 1
    LOWER_BOUND = 2
    EXACT_BOUND = UPPER_BOUND | LOWER_BOUND

cdef enum:  # replacement priorities below that of any other entry
    EMPTY_PRIORITY = -1000
    SAME_KEY_PRIORITY = -2000

ctypedef struct TranspositionTable:
    u64* entries
    size_t bucket_count  # of the part that is in use
    size_t max_bucket_count
    u64 generation


cdef inline void init_tt(TranspositionTable* table, u64* zeroed_memory, size_t byte_count) noexcept nogil:
    table.entries = zeroed_memory
    table.bucket_count = 1
    table.max_bucket_count = byte_count // BUCKET_BYTES
    table.generation = 0


cdef inline void clear_tt(TranspositionTable* table) noexcept nogil:
    memset(table.entries, 0, table.bucket_count * BUCKET_BYTES)
    table.bucket_count = 1
    table.generation = 0


cdef inline void start_tt_generation(TranspositionTable* table, double expected_bytes) noexcept nogil:
    """Age all entries, and grow the part in use to the `expected_bytes` that the next search can fill.

    A short search then stays in cache, and leaves little to clear.
    """
    table.generation = (table.generation + 1) & GENERATION_MASK
    expected_bytes = max(expected_bytes, <double>MIN_ACTIVE_BYTES)
    while table.bucket_count < table.max_bucket_count and table.bucket_count * BUCKET_BYTES < expected_bytes:
        table.bucket_count = min(2 * table.bucket_count, table.max_bucket_count)


cdef inline u64* get_tt_bucket(const TranspositionTable* table, u64 key) noexcept nogil:
    return table.entries + <size_t>BUCKET_SIZE * <size_t>(<u128>key * table.bucket_count >> 64)


cdef inline int get_entry_score(u64 entry) noexcept nogil:
    return <short>entry


cdef inline int get_entry_bound(u64 entry) noexcept nogil:
    return entry >> BOUND_SHIFT & EXACT_BOUND


cdef inline int get_entry_depth(u64 entry) noexcept nogil:
    return entry >> DEPTH_SHIFT & MAX_ENTRY_DEPTH


cdef inline int get_entry_move_index(u64 entry) noexcept nogil:
    return entry >> MOVE_INDEX_SHIFT & NO_MOVE_INDEX


cdef inline bint _matches_key(u64 entry, u64 key) noexcept nogil:
    return (entry ^ key << KEY_CHECK_SHIFT) >> KEY_CHECK_SHIFT == 0


cdef inline u64 probe_tt(const TranspositionTable* table, u64 key) noexcept nogil:
    """Return the entry for `key`, or 0 if there is none."""
    cdef const u64* bucket = get_tt_bucket(table, key)
    cdef u64 match = 0
    cdef u64 entry
    cdef int slot
    for slot in range(BUCKET_SIZE):
        entry = bucket[slot]
        match = entry if _matches_key(entry, key) else match
    return match


cdef inline void store_tt(
    const TranspositionTable* table, u64 key, int depth, int bound, int score, int move_index
) noexcept nogil:
    """Replace the entry for `key`, else an empty one, else the shallowest. A generation of age counts as four plies."""
    cdef u64* bucket = get_tt_bucket(table, key)
    cdef int lowest_priority = 1 << 20
    cdef int victim = 0
    cdef u64 entry
    cdef int slot
    cdef int age
    cdef int priority
    for slot in range(BUCKET_SIZE):
        entry = bucket[slot]
        age = (table.generation - (entry >> GENERATION_SHIFT)) & GENERATION_MASK
        priority = get_entry_depth(entry) - 4 * age if entry else <int>EMPTY_PRIORITY
        priority = <int>SAME_KEY_PRIORITY if _matches_key(entry, key) else priority
        victim = slot if priority < lowest_priority else victim
        lowest_priority = min(priority, lowest_priority)
    if lowest_priority == SAME_KEY_PRIORITY and move_index >= NO_MOVE_INDEX:
        move_index = get_entry_move_index(bucket[victim])
    bucket[victim] = (
        key << KEY_CHECK_SHIFT
        | table.generation << GENERATION_SHIFT
        | <u64>min(move_index, NO_MOVE_INDEX) << MOVE_INDEX_SHIFT
        | <u64>min(depth, MAX_ENTRY_DEPTH) << DEPTH_SHIFT
        | <u64>bound << BOUND_SHIFT
        | <u16>score
    )
