# The state of a running search: the stack of each thread, what the threads share, and the limits that stop them.
# Threads search the same root and share only the transposition table (Lazy SMP).

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memcpy, memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from common.bitboard128 cimport u128
from common.bits cimport debug_assert, is_flag_set, u8, u16, u64
from common.transposition_table cimport TranspositionTable

cdef enum:
    MAX_PLY = 128
    MAX_HISTORY_LENGTH = 256  # positions before the root that count for repetition
    REPETITION_FILTER_SIZE = 1 << 12
    POLL_INTERVAL_NODES = 1024
    SLOW_MOVE_COUNT = 200  # generating more moves than this is slow, so the clock is read afterwards
    MAX_STATE_WORDS = 16  # a State has at most this many 64-bit words
    FRAMES_BEFORE_ROOT = 2  # padding, so that every node can read frame[-2]

cdef u64 UNLIMITED_NODES = <u64>-1
cdef double SIGNAL_CHECK_SECONDS = 0.1

# One ply of the search stack.
ctypedef struct Frame:
    State state
    Move* moves  # this node's part of the thread's move stack
    int* sort_keys  # one for each of `moves`
    int ply
    int static_eval  # with HAS_LAZY_EVAL, an incremental estimate until update_static_eval is called
    int lazy_eval_margin  # the greatest error expected of that estimate
    int continuation_index  # of the move being searched
    int best_move_index
    bint is_null_move  # whether the move being searched is a null move
    Move killer
    int pv_length
    Move pv[MAX_PLY]

ctypedef struct RootMove:
    Move move
    int score
    int pv_length
    Move pv[MAX_PLY]

# An entry of the proof search's hash table. The arrays are indexed by the parity of the plies, so [1] is about a win
# for the side to move and [0] about a loss.
ctypedef struct ProofEntry:
    State state
    short proven_plies[2]  # the result is forced within this many plies; 0 if that is not known
    short disproven_plies[2]  # it is not forced within this many
    u16 best_move_index

ctypedef struct HistoryTables:
    short main[2][HISTORY_SIZE]  # by side to move, and move
    short continuation[CONTINUATION_SIZE][CONTINUATION_SIZE]  # by previous move, and move

ctypedef struct SearchThread

ctypedef struct SharedSearchState:
    TranspositionTable tt
    ProofEntry* proof_entries
    size_t proof_entry_count
    SearchThread** threads
    int thread_count
    u8 stop_flag
    double deadline
    u64 max_nodes
    int max_depth
    int multi_pv
    const u64* tablebase_keys  # of the slices that can be probed, in ascending order
    size_t tablebase_count
    void* callbacks  # a SearchCallbacks

ctypedef struct SearchThread:
    SharedSearchState* shared
    const SearchModel* model
    u64 node_count
    u64 next_poll_nodes
    u64 max_nodes  # the node count at which this thread stops, while the others go on
    bint is_stopped
    double next_signal_check_time  # 0 if this thread does not check for signals
    int history_length
    u64 position_keys[MAX_HISTORY_LENGTH + MAX_PLY + 1]  # of the game history, the root and the current path
    u16 repetition_filter[REPETITION_FILTER_SIZE]  # counts those keys by their low bits, to avoid most scans
    RootMove* root_moves
    int root_move_count
    int completed_depth
    HistoryTables history
    Frame frames[FRAMES_BEFORE_ROOT + MAX_PLY + 1]
    Move move_stack[(MAX_PLY + 2) * MAX_MOVES]
    int sort_key_stack[(MAX_PLY + 1) * MAX_MOVES]

cdef enum Callback:
    CHECK_SIGNALS
    REPORT_PROGRESS
    PROBE_TABLEBASE


cdef class SearchCallbacks:
    """The Python side of a running search. An exception in it stops the search, and is raised when that has ended."""

    cdef object probe
    cdef object report
    cdef object error


cdef inline Frame* get_root_frame(SearchThread* thread) noexcept nogil:
    return &thread.frames[<int>FRAMES_BEFORE_ROOT]


cdef void init_thread(SearchThread* thread, SharedSearchState* shared, const SearchModel* model) noexcept nogil:
    """Initialise a zeroed `thread`."""
    cdef Frame* root_frame = get_root_frame(thread)
    cdef int ply
    thread.shared = shared
    thread.model = model
    root_frame.moves = &thread.move_stack[0]
    root_frame.sort_keys = &thread.sort_key_stack[0]
    for ply in range(MAX_PLY + 1):
        root_frame[ply].ply = ply


cdef inline int reserve_moves(SearchThread* thread, Frame* frame, int move_count) noexcept nogil:
    """Start the child's part of the move stack after `move_count` moves of `frame`. Return `move_count`."""
    frame[1].moves = frame.moves + move_count
    frame[1].sort_keys = frame.sort_keys + move_count
    if move_count > SLOW_MOVE_COUNT:
        thread.next_poll_nodes = 0
    return move_count


cdef int run_callback(SearchThread* thread, Callback callback, const State* state) noexcept with gil:
    """Return the code of `state` for PROBE_TABLEBASE. Return -1 otherwise, and after an exception."""
    cdef SearchCallbacks callbacks = <SearchCallbacks>thread.shared.callbacks
    try:
        if callback == PROBE_TABLEBASE:
            return callbacks.probe(pack_state(state))
        if callback == CHECK_SIGNALS:
            PyErr_CheckSignals()
        elif callbacks.report is not None:
            callbacks.report()
    except BaseException as error:
        callbacks.error = error
        thread.shared.stop_flag = 1
    return -1


cdef int probe_tablebase(SearchThread* thread, const State* state) noexcept nogil:
    """Return the code of `state`, or -1 if no table holds it."""
    cdef const SharedSearchState* shared = thread.shared
    cdef u64 key = get_slice_key(state)
    cdef size_t low = 0
    cdef size_t high = shared.tablebase_count
    cdef size_t middle
    while high - low > 1:
        middle = (low + high) // 2
        if shared.tablebase_keys[middle] <= key:
            low = middle
        else:
            high = middle
    if not shared.tablebase_count or shared.tablebase_keys[low] != key:
        return -1
    thread.next_poll_nodes = 0  # the disk may be slow
    return run_callback(thread, PROBE_TABLEBASE, state)


# Limits

cdef double get_monotonic_seconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec + now.tv_nsec * 1e-9


cdef u64 count_total_nodes(const SharedSearchState* shared) noexcept nogil:
    cdef u64 total = 0
    cdef int index
    for index in range(shared.thread_count):
        total += shared.threads[index].node_count
    return total


cdef void poll_limits(SearchThread* thread) noexcept nogil:
    """Check for signals and against all limits. Either set `thread.is_stopped` or schedule the next poll."""
    cdef SharedSearchState* shared = thread.shared
    cdef double now = get_monotonic_seconds()
    cdef u64 total_nodes = count_total_nodes(shared)
    if 0 < thread.next_signal_check_time < now:
        thread.next_signal_check_time = now + SIGNAL_CHECK_SECONDS
        run_callback(thread, CHECK_SIGNALS, NULL)
    if total_nodes >= shared.max_nodes or now >= shared.deadline:
        shared.stop_flag = 1
    if thread.is_stopped or is_flag_set(&shared.stop_flag) or thread.node_count >= thread.max_nodes:
        thread.is_stopped = True
    else:
        thread.next_poll_nodes = thread.node_count + min(
            <u64>POLL_INTERVAL_NODES, shared.max_nodes - total_nodes, thread.max_nodes - thread.node_count
        )


cdef inline bint should_stop(SearchThread* thread) noexcept nogil:
    """Return True if a limit is reached, and otherwise count one node. Call it before each move is made."""
    if thread.node_count >= thread.next_poll_nodes:
        poll_limits(thread)
        if thread.is_stopped:
            return True
    thread.node_count += 1
    return False


cdef inline void stop_thread(SearchThread* thread) noexcept nogil:
    thread.is_stopped = True
    thread.next_poll_nodes = 0


cdef inline void resume_thread(SearchThread* thread, u64 node_budget) noexcept nogil:
    """Clear `thread.is_stopped`, and let the thread search `node_budget` more nodes."""
    thread.is_stopped = False
    thread.next_poll_nodes = 0
    thread.max_nodes = thread.node_count + min(node_budget, UNLIMITED_NODES - thread.node_count)


# Position keys and repetition

cdef inline u64 multiply_and_fold(u64 left, u64 right) noexcept nogil:
    cdef u128 product = <u128>left * right
    return <u64>product ^ <u64>(product >> 64)


cdef inline u64 hash_state(const State* state) noexcept nogil:
    """Hash the bytes of `state`. That costs no more than an incremental Zobrist key, and needs no code in a game."""
    cdef u64 words[MAX_STATE_WORDS]
    cdef u64 salt = 0x9E3779B97F4A7C15ULL
    cdef u64 total = 0
    cdef size_t pair_count = (sizeof(State) + 15) // 16
    cdef size_t pair
    debug_assert(sizeof(State) <= sizeof(words))
    words[2 * pair_count - 1] = 0
    memcpy(words, state, sizeof(State))
    for pair in range(pair_count):
        total += multiply_and_fold(
            words[2 * pair] ^ salt * (4 * pair + 1), words[2 * pair + 1] ^ salt * salt * (4 * pair + 3)
        )
    return multiply_and_fold(total, salt)


cdef inline u16* get_repetition_counter(SearchThread* thread, u64 key) noexcept nogil:
    return &thread.repetition_filter[key & (REPETITION_FILTER_SIZE - 1)]


cdef void set_root(SearchThread* thread, const State* root, const State* history, size_t history_length) noexcept nogil:
    """Set the root position. `history` holds the positions of the game before it, the oldest first."""
    cdef size_t skipped_count = history_length - min(history_length, <size_t>MAX_HISTORY_LENGTH)
    cdef size_t index
    cdef u64 key
    memset(thread.repetition_filter, 0, sizeof(thread.repetition_filter))
    thread.history_length = history_length - skipped_count
    for index in range(thread.history_length + 1):
        key = hash_state(history + skipped_count + index if index < thread.history_length else root)
        thread.position_keys[index] = key
        get_repetition_counter(thread, key)[0] += 1
    get_root_frame(thread).state = root[0]


cdef inline bint is_repetition(SearchThread* thread, const Frame* frame, u64 key) noexcept nogil:
    """Return whether the position of `frame`, with hash `key`, has occurred on the current path or in the game."""
    cdef int index
    if get_repetition_counter(thread, key)[0]:
        for index in range(thread.history_length + frame.ply - 2, -1, -2):
            if thread.position_keys[index] == key:
                return True
    return False


cdef bint is_root_threefold_repetition(const SearchThread* thread) noexcept nogil:
    cdef int occurrences = 1
    cdef int index
    for index in range(thread.history_length):
        occurrences += thread.position_keys[index] == thread.position_keys[thread.history_length]
    return occurrences >= 3
