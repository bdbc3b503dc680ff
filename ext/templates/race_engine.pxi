# Move generation and the table index of a race game. README.md has the contract.
#
# The game generates single steps. This file combines them into moves, which play a whole throw.

from libc.string cimport memcpy, memset

from common.bits cimport popcount, u8, u16, u32, u64
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from common.race cimport MAX_DISTANCE, MAX_PIECES, MAX_POINTS, MAX_TEXT_LENGTH, Location, Move, State, i64

cdef enum:
    MAX_THROWS = 12
    MAX_DICE_OUTCOMES = 36
    MAX_ORDERS = 2
    MAX_STEPS = 4  # of one throw, summed over its orders
    MAX_MOVES = 1296  # MAX_PIECES ** MAX_STEPS
    MOVE_HASH_BITS = 10
    FINISHED_KEY = 0  # the slice key of a finished game. Its cell is 1 if the side to move has won, and otherwise 0

ctypedef struct Throw:
    size_t order_count  # the orders in which the steps may be taken
    size_t step_count
    u8 distances[MAX_ORDERS][MAX_STEPS]
    bint grants_extra_throw
    size_t outcome_count  # the equally likely outcomes of the dice that give this throw


cdef class Engine:
    """The moves and the table index of a race under one set of rules. A batch is a buffer of states."""

    cdef Rules rules
    cdef Layout layout
    cdef Throw throws[MAX_THROWS]
    cdef size_t throw_count
    cdef u8 outcome_throws[MAX_DICE_OUTCOMES]
    cdef size_t outcome_count

    def __cinit__(self, throws, **description):
        init_rules(&self.rules, description)
        if self.rules.point_count > MAX_POINTS:
            raise ValueError(f"point_count must be at most {MAX_POINTS}, got {self.rules.point_count}")
        if not 1 <= self.rules.piece_count <= min(MAX_PIECES, self.rules.point_count):
            raise ValueError(
                f"piece_count must be from 1 to {MAX_PIECES} and at most point_count, got {self.rules.piece_count}"
            )
        for orders, grants_extra_throw in throws:
            if self.throw_count == MAX_THROWS:
                raise ValueError(f"throws must have at most {MAX_THROWS} items")
            init_throw(&self.throws[self.throw_count], orders, grants_extra_throw)
            self.throw_count += 1
        init_layout(&self.layout, &self.rules)

    def __dealloc__(self):
        free_layout(&self.layout)

    def set_dice_outcomes(self, bytes outcome_throws not None):
        if not 1 <= len(outcome_throws) <= MAX_DICE_OUTCOMES or max(outcome_throws) >= self.throw_count:
            raise ValueError(
                f"outcome_throws must have from 1 to {MAX_DICE_OUTCOMES} bytes, each below {self.throw_count}, "
                f"got {outcome_throws!r}"
            )
        self.outcome_count = len(outcome_throws)
        memcpy(self.outcome_throws, <const char*>outcome_throws, self.outcome_count)
        for throw in range(self.throw_count):
            self.throws[throw].outcome_count = outcome_throws.count(throw)

    def validate_states(self, states):
        read_valid_states(self, states, 0, count_states(states))

    def get_winner(self, state):
        cdef const State* source = read_valid_states(self, state, 0, 1)
        if has_won(&self.rules, source.sides[0], source.sides[1]):
            return 0
        return 1 if has_won(&self.rules, source.sides[1], source.sides[0]) else None

    def list_moves(self, state, size_t throw):
        cdef const State* source = read_valid_states(self, state, 0, 1)
        cdef Move moves[MAX_MOVES]
        cdef State child
        check_throw(self, throw)
        children = []
        for index in range(generate_moves(self, source, throw, moves, NULL)):
            child = make_move(self, source, throw, &moves[index])
            children.append((moves[index].path, (<char*>&child)[:sizeof(State)]))
        return children

    def expand_states(self, states, throws, children, ends):
        cdef size_t state_count = get_byte_count(throws)
        cdef size_t capacity = count_states(children)
        cdef const State* sources = read_valid_states(self, states, 0, state_count)
        cdef const u8* throws_in = <const u8*>get_read_pointer(throws, state_count)
        cdef State* children_out = <State*>get_write_pointer(children, MAX_MOVES * sizeof(State))
        cdef i64* ends_out = <i64*>get_write_pointer(ends, state_count * sizeof(i64))
        cdef size_t state_index = 0
        cdef size_t child_count = 0
        cdef size_t index
        cdef size_t throw
        cdef Move moves[MAX_MOVES]
        cdef u16 move_hash[1 << MOVE_HASH_BITS]
        memset(move_hash, 0, sizeof(move_hash))
        for index in range(state_count):
            check_throw(self, throws_in[index])
        with nogil:
            while state_index < state_count and child_count + MAX_MOVES <= capacity:
                throw = throws_in[state_index]
                for index in range(generate_moves(self, &sources[state_index], throw, moves, move_hash)):
                    children_out[child_count] = make_move(self, &sources[state_index], throw, &moves[index])
                    child_count += 1
                ends_out[state_index] = child_count
                state_index += 1
        return state_index

    def locate_states(self, states, locations):
        cdef size_t state_count = count_states(states)
        cdef const State* sources = read_valid_states(self, states, 0, state_count)
        cdef Location* locations_out = <Location*>get_write_pointer(locations, state_count * sizeof(Location))
        cdef size_t index
        cdef u32 mover
        cdef u32 opponent
        with nogil:
            for index in range(state_count):
                mover = sources[index].sides[sources[index].turn]
                opponent = sources[index].sides[1 - sources[index].turn]
                if has_won(&self.rules, mover, opponent) or has_won(&self.rules, opponent, mover):
                    locations_out[index] = Location(FINISHED_KEY, has_won(&self.rules, mover, opponent))
                else:
                    locations_out[index] = locate_position(&self.layout, mover, opponent)

    def count_cells(self, size_t key):
        if not is_slice_key(&self.layout, key):
            raise ValueError(f"key {key} is not a slice under these rules")
        return count_cells(&self.layout, key)

    def decode_cells(self, size_t key, cells, states):
        cdef size_t state_count = get_byte_count(cells) // sizeof(u64)
        cdef size_t cell_count = self.count_cells(key)
        cdef const u64* cells_in = <const u64*>get_read_pointer(cells, 0)
        cdef State* states_out = <State*>get_write_pointer(states, state_count * sizeof(State))
        cdef size_t index
        for index in range(state_count):
            if cells_in[index] >= cell_count:
                raise ValueError(f"cells[{index}] must be below {cell_count}, got {cells_in[index]}")
        with nogil:
            for index in range(state_count):
                states_out[index] = decode_cell(&self.layout, key, cells_in[index])

    def format_positions(self, states):
        cdef size_t state_count = count_states(states)
        cdef const State* sources = read_valid_states(self, states, 0, state_count)
        cdef char text[MAX_TEXT_LENGTH]
        cdef size_t index
        cdef size_t length
        texts = []
        for index in range(state_count):
            length = write_pieces(&sources[index], text)
            text[length] = c" "
            text[length + 1] = c"r" if sources[index].turn else c"w"
            texts.append(text[:length + 2].decode("ascii"))
        return texts

    def tally_codes(self, codes, size_t shift, counts):
        cdef size_t cell_bytes = codes.itemsize
        cdef size_t byte_count = get_byte_count(codes)
        cdef size_t last_bin = get_byte_count(counts) // sizeof(i64) - 1
        cdef const void* codes_in = get_read_pointer(codes, 0)
        cdef i64* bins = <i64*>get_write_pointer(counts, sizeof(i64))
        cdef size_t index
        shift &= 31
        with nogil:
            if cell_bytes == 2:
                for index in range(byte_count // 2):
                    bins[min(<size_t>(<const u16*>codes_in)[index] >> shift, last_bin)] += 1
            else:
                for index in range(byte_count // 4):
                    bins[min(<size_t>(<const u32*>codes_in)[index] >> shift, last_bin)] += 1


cdef int init_throw(Throw* throw, object orders, bint grants_extra_throw) except -1:
    throw.order_count = len(orders)
    throw.step_count = len(orders[0])
    throw.grants_extra_throw = grants_extra_throw
    if throw.order_count > MAX_ORDERS or throw.step_count * throw.order_count > MAX_STEPS:
        raise ValueError(f"a throw has at most {MAX_ORDERS} orders and {MAX_STEPS} steps in all, got {orders}")
    for order in range(throw.order_count):
        for step in range(throw.step_count):
            if not 1 <= orders[order][step] <= MAX_DISTANCE:
                raise ValueError(f"a throw's distances must be from 1 to {MAX_DISTANCE}, got {orders}")
            throw.distances[order][step] = orders[order][step]
    return 0


cdef inline int check_throw(Engine engine, size_t throw) except -1:
    if throw >= engine.throw_count:
        raise ValueError(f"throw must be below {engine.throw_count}, got {throw}")
    return 0


cdef inline size_t count_states(object states) except? 0:
    return get_byte_count(states) // sizeof(State)


cdef inline bint is_valid_state(const Rules* rules, const State* state) noexcept nogil:
    cdef u32 white = state.sides[0]
    cdef u32 red = state.sides[1]
    return (
        state.turn < 2 and not (white | red) >> rules.point_count and not has_collision(white, red)
        and popcount(white) <= rules.piece_count and popcount(red) <= rules.piece_count
        and not (has_won(rules, white, red) and has_won(rules, red, white))
    )


cdef const State* read_valid_states(Engine engine, object states, size_t start, size_t stop) except? NULL:
    """Return a pointer to `states`. Raise ValueError(index) for the first invalid state in range(start, stop)."""
    cdef const State* sources = <const State*>get_read_pointer(states, stop * sizeof(State))
    cdef size_t index
    for index in range(start, stop):
        if not is_valid_state(&engine.rules, &sources[index]):
            raise ValueError(index)
    return sources


cdef size_t generate_moves(
    Engine engine, const State* state, size_t throw_index, Move* moves, u16* move_hash
) noexcept nogil:
    """Write every sequence of steps that plays a throw, and return their number, which is 0 if the game is over.

    Unless `move_hash` is NULL, most moves that transpose to an earlier one are omitted.
    """
    cdef const Rules* rules = &engine.rules
    cdef const Throw* throw = &engine.throws[throw_index]
    cdef Move empty_move = Move(state.sides[state.turn], state.sides[1 - state.turn], 0)
    cdef Move prefixes[MAX_MOVES]
    cdef size_t total_count = 0
    cdef size_t move_count
    cdef size_t prefix_count
    cdef size_t order
    cdef size_t step
    cdef size_t index
    if has_won(rules, empty_move.mover, empty_move.opponent) or has_won(rules, empty_move.opponent, empty_move.mover):
        return 0
    for order in range(throw.order_count):
        moves[0] = empty_move
        move_count = 1
        for step in range(throw.step_count):
            memcpy(prefixes, moves, move_count * sizeof(Move))
            prefix_count = move_count
            move_count = 0
            for index in range(prefix_count):
                if has_won(rules, prefixes[index].mover, prefixes[index].opponent):
                    moves[move_count] = prefixes[index]
                    move_count += 1
                else:
                    move_count += generate_steps(
                        rules, prefixes[index], throw.distances[order][step], moves + move_count
                    )
            if move_hash and step:
                move_count = remove_transpositions(moves, move_count, move_hash)
        moves += move_count
        total_count += move_count
    return total_count


cdef size_t remove_transpositions(Move* moves, size_t move_count, u16* move_hash) noexcept nogil:
    """Remove most moves that reach the same position as an earlier one, and return the number that remain.

    `move_hash` needs no clearing, because an entry counts only if it is the index of a kept move that matches.
    """
    cdef size_t kept_count = 0
    cdef size_t index
    cdef size_t slot
    cdef size_t entry
    cdef Move move
    for index in range(move_count):
        move = moves[index]
        slot = <u32>((move.mover + 31 * move.opponent) * 2654435761U) >> (32 - MOVE_HASH_BITS)
        entry = move_hash[slot]
        if entry >= kept_count or moves[entry].mover != move.mover or moves[entry].opponent != move.opponent:
            move_hash[slot] = kept_count
            moves[kept_count] = move
            kept_count += 1
    return kept_count


cdef inline State make_move(Engine engine, const State* state, size_t throw, const Move* move) noexcept nogil:
    """Return the position after `move`."""
    cdef State child
    child.sides[state.turn] = move.mover
    child.sides[1 - state.turn] = move.opponent
    child.turn = state.turn if engine.throws[throw].grants_extra_throw else 1 - state.turn
    return child
