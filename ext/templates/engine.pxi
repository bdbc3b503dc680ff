# The Engine class of a board game: legal moves, perft and notation for Python. README.md has the contract.

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.string cimport memcpy

from common.bits cimport is_flag_set, u8, u64
from common.buffers cimport get_byte_count, get_read_pointer

cdef enum:
    MAX_PERFT_DEPTH = 64
    NAME_CACHE_BITS = 14

ctypedef struct NamedMove:
    Move move
    PyObject* name


cdef u64 count_leaves(const Rules* rules, const State* state, int depth, const u8* stop_flag) noexcept nogil:
    """Compute perft, with bulk counting at the last ply. The count is too low if `stop_flag` gets set."""
    cdef Move moves[MAX_MOVES]
    cdef State child
    cdef u64 leaf_count = 0
    cdef int index
    if depth <= 1:
        return count_moves(rules, state) if depth else 1
    if is_flag_set(stop_flag):
        return 0
    for index in range(generate_moves(rules, state, moves)):
        make_move(rules, state, moves[index], &child)
        leaf_count += count_moves(rules, &child) if depth == 2 else count_leaves(rules, &child, depth - 1, stop_flag)
    return leaf_count


cdef int check_perft_depth(int depth) except -1:
    if not 0 <= depth <= MAX_PERFT_DEPTH:
        raise ValueError(f"depth must be from 0 to {<int>MAX_PERFT_DEPTH}, got {depth}")
    return 0


cdef int unpack_state(const Rules* rules, bytes packed, State* state) except -1:
    if packed is None or len(packed) != sizeof(State):
        raise ValueError(f"packed must be a state of {sizeof(State)} bytes")
    memcpy(state, <const char*>packed, sizeof(State))
    if not is_valid_state(rules, state):
        raise ValueError("packed is not a valid position under these rules")
    return 0


cdef bytes pack_state(const State* state):
    return PyBytes_FromStringAndSize(<const char*>state, sizeof(State))


cdef const State* read_valid_states(const Rules* rules, states, size_t start, size_t stop) except? NULL:
    """Return a pointer to the buffer `states`, after validating those in range(start, stop).

    The argument of a ValueError is the index of the first invalid state.
    """
    cdef const State* first_state = <const State*>get_read_pointer(states, stop * sizeof(State))
    cdef size_t index
    for index in range(start, stop):
        if not is_valid_state(rules, first_state + index):
            raise ValueError(index)
    return first_state


cdef inline size_t count_states(states) except? 0:
    return get_byte_count(states) // sizeof(State)


cdef inline size_t hash_move(Move move) noexcept:
    return (<u64>move * 0x9E3779B97F4A7C15ULL) >> (64 - NAME_CACHE_BITS)


@cython.always_allow_keywords(False)
cdef class Engine:
    cdef Rules rules
    cdef object format_move
    cdef NamedMove name_cache[1 << NAME_CACHE_BITS]  # a Python call for each name would dominate the run time
    cdef dict move_names  # owns the references in name_cache
    # The state that `list_move_names` was last called with, and its moves. One of them is usually played next.
    cdef bytes listed_state
    cdef NamedMove listed_moves[MAX_MOVES]
    cdef int listed_move_count

    def __cinit__(self, **description):
        init_rules(&self.rules, description)
        self.move_names = {}

    def set_move_formatter(self, format_move):
        self.format_move = format_move

    def list_moves(self, bytes packed_state):
        cdef State state
        cdef Move moves[MAX_MOVES]
        unpack_state(&self.rules, packed_state, &state)
        return [moves[index] for index in range(generate_moves(&self.rules, &state, moves))]

    def list_move_names(self, bytes packed_state):
        cdef State state
        cdef Move moves[MAX_MOVES]
        cdef NamedMove* cached
        cdef int index
        if type(self) is not Engine:  # a subclass overrides `list_moves`
            return list(map(self.format_move, self.list_moves(packed_state)))
        unpack_state(&self.rules, packed_state, &state)
        cdef int move_count = generate_moves(&self.rules, &state, moves)
        cdef list names = PyList_New(move_count)
        cdef bint all_cached = True
        self.listed_state = None
        for index in range(move_count):
            cached = &self.name_cache[hash_move(moves[index])]
            if cached.move != moves[index] or not cached.name:
                name = self.move_names.setdefault(moves[index], self.format_move(moves[index]))
                cached.move = moves[index]
                cached.name = <PyObject*>name
                # Python code has run, so another thread may have written to listed_moves.
                all_cached = False
                self.listed_state = None
            self.listed_moves[index] = cached[0]
            Py_INCREF(<object>cached.name)
            PyList_SET_ITEM(names, index, <object>cached.name)
        if all_cached:
            self.listed_state = packed_state
            self.listed_move_count = move_count
        return names

    def play_listed_move(self, bytes packed_state, name):
        cdef State state
        cdef State child
        cdef int index
        if packed_state is self.listed_state and packed_state is not None:
            for index in range(self.listed_move_count):
                if self.listed_moves[index].name == <PyObject*>name:
                    memcpy(&state, <const char*>packed_state, sizeof(State))
                    make_move(&self.rules, &state, self.listed_moves[index].move, &child)
                    return pack_state(&child)
        return None

    def list_children(self, bytes packed_state):
        cdef State state
        cdef State child
        cdef Move moves[MAX_MOVES]
        cdef int index
        if type(self) is not Engine:
            return b"".join([self.play_move(packed_state, move) for move in self.list_moves(packed_state)])
        unpack_state(&self.rules, packed_state, &state)
        cdef int move_count = generate_moves(&self.rules, &state, moves)
        cdef bytes children = PyBytes_FromStringAndSize(NULL, move_count * sizeof(State))
        for index in range(move_count):
            make_move(&self.rules, &state, moves[index], &child)
            memcpy(<char*>children + index * sizeof(State), &child, sizeof(State))
        return children

    def play_move(self, bytes packed_state, Move move):
        cdef State state
        cdef State child
        cdef Move moves[MAX_MOVES]
        cdef int index
        unpack_state(&self.rules, packed_state, &state)
        for index in range(generate_moves(&self.rules, &state, moves)):
            if moves[index] == move:
                make_move(&self.rules, &state, move, &child)
                return pack_state(&child)
        return None

    def get_termination(self, bytes packed_state):
        cdef State state
        unpack_state(&self.rules, packed_state, &state)
        return get_termination(&self.rules, &state)

    def format_position(self, bytes packed_state):
        cdef State state
        cdef char text[MAX_TEXT_LENGTH]
        unpack_state(&self.rules, packed_state, &state)
        return text[:write_position(&self.rules, &state, text)].decode("ascii")

    def perft(self, bytes packed_state, int depth, stop_flag):
        cdef State state
        cdef const u8* stop_pointer = <const u8*>get_read_pointer(stop_flag, 1)
        cdef u64 leaf_count
        unpack_state(&self.rules, packed_state, &state)
        check_perft_depth(depth)
        with nogil:
            leaf_count = count_leaves(&self.rules, &state, depth, stop_pointer)
        return leaf_count
