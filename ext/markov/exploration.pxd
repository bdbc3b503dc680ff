"""Breadth-first enumeration of the states that a set of bankrolls can reach.

A state is a row of ints: each seat's coins, then the index of the seat that holds the dice (the caster).
The rules come from a Python callback, which is called once for each distinct situation.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy

from common.bits cimport u32, u64
from markov.memory cimport ByteBuffer, allocate_zeros, extend_buffer, free_buffer, i64

cdef enum:
    MAX_SEATS = 12
    INITIAL_SLOT_BITS = 10


# A hash set with linear probing, which indexes states in order of insertion.
cdef struct StateSet:
    ByteBuffer rows
    size_t row_length
    size_t count
    u32* slots  # a state's index plus 1, or 0 if the slot is empty
    size_t slot_count
    size_t hash_shift

# Transition i is element i of the three int arrays.
cdef struct StateGraph:
    StateSet states
    ByteBuffer sources
    ByteBuffer targets
    ByteBuffer probability_indices


cdef inline int* get_row(const StateSet* states, size_t index) noexcept:
    return <int*>states.rows.data + index * states.row_length


cdef inline u32* find_slot(const StateSet* states, const int* row) noexcept:
    """Return the slot that holds `row`, or the empty slot where it belongs."""
    cdef u32* slots = states.slots
    cdef u64 key = 0
    cdef size_t i
    for i in range(states.row_length):
        key = (key ^ (key >> 29) ^ <u64>row[i]) * 0x9E3779B97F4A7C15UL
    i = key >> states.hash_shift
    while slots[i] and memcmp(get_row(states, slots[i] - 1), row, 4 * states.row_length):
        i = (i + 1) & (states.slot_count - 1)
    return slots + i


cdef inline int rehash_states(StateSet* states, size_t slot_bits) except -1:
    """Replace the hash table by one of 2**slot_bits slots."""
    cdef u32* slots = <u32*>allocate_zeros(<size_t>4 << slot_bits)
    cdef size_t index
    free(states.slots)
    states.slots = slots
    states.slot_count = <size_t>1 << slot_bits
    states.hash_shift = 64 - slot_bits
    for index in range(states.count):
        find_slot(states, get_row(states, index))[0] = index + 1
    return 0


cdef inline i64 insert_state(StateSet* states, const int* row) except -1:
    """Return the index of `row`, adding it if it is new."""
    cdef u32* slot = find_slot(states, row)
    if slot[0]:
        return slot[0] - 1
    memcpy(extend_buffer(&states.rows, 4 * states.row_length), row, 4 * states.row_length)
    states.count += 1
    slot[0] = states.count
    if 2 * states.count > states.slot_count:
        rehash_states(states, 64 - states.hash_shift + 2)
    return states.count - 1


cdef inline int append_int(ByteBuffer* buffer, int value) except -1:
    (<int*>extend_buffer(buffer, sizeof(int)))[0] = value
    return 0


cdef inline bint build_graph(
    StateGraph* graph,
    const int* start,
    size_t seat_count,
    size_t max_stake,
    object list_transitions,
    size_t max_depth,
    size_t max_states,
    size_t max_transitions,
) except -1:
    """Fill the zero-initialised `graph`, and return False if it exceeds a limit. See `explore_states`."""
    cdef StateSet* states = &graph.states
    cdef size_t row_length = seat_count + 1
    cdef list cached_transitions = [None] * (seat_count * (max_stake + 1) << seat_count)
    cdef int[MAX_SEATS + 1] source
    cdef int[MAX_SEATS + 1] target
    cdef size_t source_index = 0
    cdef size_t level_end = 1
    cdef size_t depth = 0
    cdef size_t seat, caster, active_seats, stake, cache_index, _
    cdef const int* transition
    cdef bytes transitions

    states.row_length = row_length
    rehash_states(states, INITIAL_SLOT_BITS)
    insert_state(states, start)
    while source_index < states.count and depth < max_depth:
        memcpy(source, get_row(states, source_index), 4 * row_length)
        caster = <size_t>source[seat_count]
        if caster >= seat_count:
            raise ValueError(f"the caster's seat must be below {seat_count}, got {source[seat_count]}")
        active_seats = 0
        for seat in range(seat_count):
            active_seats |= <size_t>(source[seat] > 0) << seat
        stake = min(<size_t>source[caster], max_stake)
        cache_index = (caster * (max_stake + 1) + stake) << seat_count | active_seats
        if cached_transitions[cache_index] is None:
            cached_transitions[cache_index] = bytes(list_transitions(caster, active_seats, stake))
        transitions = cached_transitions[cache_index]

        transition = <const int*><const char*>transitions
        for _ in range(len(transitions) // (4 * (row_length + 1))):
            for seat in range(seat_count):
                target[seat] = source[seat] + transition[seat]
            target[seat_count] = transition[seat_count]
            append_int(&graph.sources, source_index)
            append_int(&graph.targets, insert_state(states, target))
            append_int(&graph.probability_indices, transition[row_length])
            transition += row_length + 1
        if states.count > max_states or graph.sources.size > 4 * max_transitions:
            return False

        source_index += 1
        if source_index == level_end:
            level_end = states.count
            depth += 1
        if source_index % 4096 == 0:
            PyErr_CheckSignals()
    return True


cdef inline void free_graph(StateGraph* graph) noexcept:
    free(graph.states.slots)
    free_buffer(&graph.states.rows)
    free_buffer(&graph.sources)
    free_buffer(&graph.targets)
    free_buffer(&graph.probability_indices)
