# The Index class of a board game: it maps positions to table cells and back, and verifies and exports tables.
# README.md has the contract.

from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from common.bits cimport prefetch, u8, u16, u64
from common.buffers cimport get_byte_count, get_cell_bytes, get_read_pointer, get_write_pointer
from common.cells cimport DRAW, NOT_STORED, read_code

cdef enum:
    TERMINAL_KEY = 0  # the slice key of a finished game; its "cell index" is its code
    MAX_TABLES = 64
    MAX_CSV_SUFFIX_LENGTH = 16

ctypedef struct TableView:
    u64 key
    const u8* cells
    size_t cell_bytes


cdef inline int get_preference(int child_code) noexcept nogil:
    """Rank a move by the code of its child; the best move has the greatest preference.

    This does not use the builders' scores, so that verification is independent of them.
    """
    if child_code == DRAW:
        return 0
    return (1 << 20) - child_code if child_code & 1 else child_code - (1 << 20)


cdef int compute_code_from_children(
    const Layout* layout, const Rules* rules, const State* state, const TableView* tables, size_t table_count
) noexcept nogil:
    """Return the code that one ply of minimax gives, or -1 if a move leads to a slice that is not in `tables`."""
    cdef Move moves[MAX_MOVES]
    cdef const u8* addresses[MAX_MOVES]  # of each child's code, which is prefetched and read in a second pass
    cdef size_t cell_bytes[MAX_MOVES]
    cdef u16 computed_codes[MAX_MOVES]  # of the children that have no cell
    cdef State child
    cdef u64 key
    cdef u64 cell
    cdef size_t table_index
    cdef int index
    cdef int code
    cdef int best_code = 0
    cdef int move_count = generate_moves(rules, state, moves)
    if not move_count:
        return get_termination_code(get_termination(rules, state))
    for index in range(move_count):
        make_move(rules, state, moves[index], &child)
        key = get_slice_key(&child)
        table_index = 0
        while table_index < table_count and tables[table_index].key != key:
            table_index += 1
        if table_index == table_count and not get_termination(rules, &child):
            return -1
        cell = get_cell_index(layout, &child) if table_index < table_count else NOT_STORED
        if cell == NOT_STORED:
            code = compute_code_from_children(layout, rules, &child, tables, table_count)
            if code < 0:
                return -1
            computed_codes[index] = code
            cell_bytes[index] = sizeof(u16)
            addresses[index] = <const u8*>&computed_codes[index]
        else:
            cell_bytes[index] = tables[table_index].cell_bytes
            addresses[index] = tables[table_index].cells + cell * cell_bytes[index]
            prefetch(addresses[index])
    for index in range(move_count):
        code = read_code(addresses[index], cell_bytes[index])
        if index == 0 or get_preference(code) > get_preference(best_code):
            best_code = code
    return DRAW if best_code == DRAW else best_code + 1


cdef size_t write_csv_suffix(int code, char* text) noexcept nogil:
    """Write the value and depth columns and the line end of a CSV row. Return their length."""
    cdef const char* value = b",draw," if code == DRAW else b",loss," if code & 1 else b",win,"
    cdef size_t length = 5 if code != DRAW and not code & 1 else 6
    cdef int depth = code - 1
    cdef int power_of_ten = 1
    memcpy(text, value, length)
    if code != DRAW:
        while power_of_ten * 10 <= depth:
            power_of_ten *= 10
        while power_of_ten:
            text[length] = c"0" + depth // power_of_ten % 10
            length += 1
            power_of_ten //= 10
    text[length] = c"\n"
    return length + 1


cdef class Index:
    cdef Layout layout
    cdef Rules rules

    def __cinit__(self, Engine engine not None, symmetries):
        self.rules = engine.rules
        init_layout(&self.layout, &self.rules, symmetries)

    def __dealloc__(self):
        free_layout(&self.layout)

    cdef int require_slice(self, u64 key) except -1:
        """Validate `key`, and build the look-up tables of its slice on first use."""
        if not is_slice_key(key):
            raise ValueError(f"key must be the key of a slice, got {key}")
        return 0 if is_slice_prepared(&self.layout, key) else prepare_slice(&self.layout, key)

    cdef int require_slice_for_state(self, const State* state) except -1:
        cdef u64 key = get_slice_key(state)
        return 0 if key == TERMINAL_KEY else self.require_slice(key)

    cdef inline void compute_location(self, const State* state, u64* key, u64* cell) noexcept nogil:
        cdef int termination = get_termination(&self.rules, state)
        if termination:
            key[0] = TERMINAL_KEY
            cell[0] = get_termination_code(termination)
        else:
            key[0] = get_slice_key(state)
            cell[0] = get_cell_index(&self.layout, state)

    def count_cells(self, u64 key):
        self.require_slice(key)
        return count_cells(&self.layout, key)

    def count_arrangements(self, u64 key):
        self.require_slice(key)
        return count_arrangements(&self.layout, key)

    def locate_state(self, bytes packed_state):
        cdef State state
        cdef u64 key
        cdef u64 cell
        unpack_state(&self.rules, packed_state, &state)
        self.require_slice_for_state(&state)
        self.compute_location(&state, &key, &cell)
        return key, cell

    def locate_states(self, states, keys, cells):
        cdef size_t state_count = count_states(states)
        cdef const State* states_in = <const State*>get_read_pointer(states, 0)
        cdef u64* keys_out = <u64*>get_write_pointer(keys, state_count * sizeof(u64))
        cdef u64* cells_out = <u64*>get_write_pointer(cells, state_count * sizeof(u64))
        cdef size_t index
        for index in range(state_count):
            if not is_valid_state(&self.rules, states_in + index):
                return index
            self.require_slice_for_state(states_in + index)
        with nogil:
            for index in range(state_count):
                self.compute_location(states_in + index, keys_out + index, cells_out + index)
        return -1

    def decode_cell(self, u64 key, u64 cell):
        cdef State state
        self.require_slice(key)
        if cell >= count_cells(&self.layout, key) or not decode_cell(&self.layout, key, cell, &state):
            raise ValueError(f"cell {cell} holds no position")
        return pack_state(&state)

    def decode_arrangements(self, u64 key, ranks, states):
        self.require_slice(key)
        cdef size_t state_count = get_byte_count(ranks) // sizeof(u64)
        cdef const u64* ranks_in = <const u64*>get_read_pointer(ranks, 0)
        cdef State* states_out = <State*>get_write_pointer(states, state_count * sizeof(State))
        cdef u64 arrangement_count = count_arrangements(&self.layout, key)
        cdef size_t index
        with nogil:
            for index in range(state_count):
                if ranks_in[index] >= arrangement_count:
                    raise ValueError(f"ranks must be below {arrangement_count}, got {ranks_in[index]}")
                decode_arrangement(&self.layout, key, ranks_in[index], states_out + index)

    def tally_codes(self, u64 key, cells, size_t part, size_t part_count, counts):
        self.require_slice(key)
        cdef size_t cell_bytes = get_cell_bytes(cells)
        cdef size_t code_count = 1 << 8 * cell_bytes
        cdef const void* cells_in = get_read_pointer(cells, count_cells(&self.layout, key) * cell_bytes)
        cdef u64* arrangement_counts = <u64*>get_write_pointer(counts, 2 * code_count * sizeof(u64))
        cdef u64* class_counts = arrangement_counts + code_count
        if part >= part_count:
            raise ValueError(f"part must be below {part_count}, got {part}")
        with nogil:
            if cell_bytes == 1:
                tally_codes(
                    &self.layout, key, <const u8*>cells_in, part, part_count, arrangement_counts, class_counts
                )
            else:
                tally_codes(
                    &self.layout, key, <const u16*>cells_in, part, part_count, arrangement_counts, class_counts
                )

    def verify_cells(self, u64 key, dict tables not None, cells):
        cdef TableView views[MAX_TABLES]
        cdef TableView* view
        cdef TableView* checked_view = NULL
        cdef size_t view_count = 0
        cdef size_t sample_size = get_byte_count(cells) // sizeof(u64)
        cdef const u64* sample = <const u64*>get_read_pointer(cells, 0)
        cdef size_t index
        cdef u64 cell = 0
        cdef State state
        cdef int stored_code = 0
        cdef int expected_code = 0
        if key not in tables or len(tables) > MAX_TABLES:
            raise ValueError(f"tables must hold the slice {key}, and at most {<int>MAX_TABLES} slices in all")
        for table_key, table in tables.items():
            view = &views[view_count]
            view.key = table_key
            view.cell_bytes = get_cell_bytes(table)
            view.cells = <const u8*>get_read_pointer(table, self.count_cells(table_key) * view.cell_bytes)
            if table_key == key:
                checked_view = view
            view_count += 1
        cdef u64 cell_count = count_cells(&self.layout, key)
        with nogil:
            for index in range(sample_size):
                cell = sample[index]
                if cell >= cell_count:
                    raise ValueError(f"cells must be below {cell_count}, got {cell}")
                if decode_cell(&self.layout, key, cell, &state):
                    stored_code = read_code(
                        checked_view.cells + cell * checked_view.cell_bytes, checked_view.cell_bytes
                    )
                    expected_code = compute_code_from_children(&self.layout, &self.rules, &state, views, view_count)
                    if stored_code != expected_code:
                        break
        if expected_code < 0:
            raise ValueError(f"a move from cell {cell} leads to a slice that is not in tables")
        return None if stored_code == expected_code else (cell, stored_code, expected_code)

    def format_csv_rows(self, states, codes):
        cdef size_t state_count = count_states(states)
        cdef const State* states_in = <const State*>get_read_pointer(states, 0)
        cdef const u16* codes_in = <const u16*>get_read_pointer(codes, state_count * sizeof(u16))
        cdef char* text = <char*>malloc(state_count * (<size_t>MAX_TEXT_LENGTH + <size_t>MAX_CSV_SUFFIX_LENGTH) + 1)
        cdef size_t length = 0
        cdef size_t index
        if not text:
            raise MemoryError
        try:
            with nogil:
                for index in range(state_count):
                    if not is_valid_state(&self.rules, states_in + index):
                        raise ValueError(f"states[{index}] is not a valid position under these rules")
                    length += write_position(&self.rules, states_in + index, text + length)
                    length += write_csv_suffix(codes_in[index], text + length)
            return text[:length]
        finally:
            free(text)
