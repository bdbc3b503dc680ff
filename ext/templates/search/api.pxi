# The class through which Python runs a search or a proof. _tavern_ext/search.pyi documents its methods.

from libc.stdlib cimport calloc, free

from common.bits cimport u8, u32, u64
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from common.search_scores cimport code_to_search_score
from common.transposition_table cimport BUCKET_BYTES, clear_tt, init_tt, start_tt_generation

cdef double UNLIMITED_SECONDS = 1e9


cdef class Search:
    cdef SharedSearchState shared
    cdef SearchCallbacks callbacks
    cdef Model model
    # These own the memory that `shared` points into.
    cdef object tt_buffer
    cdef object proof_buffer
    cdef object tablebase_key_buffer

    def __cinit__(self, Model model not None, int thread_count, tt_buffer, proof_buffer):
        cdef SharedSearchState* shared = &self.shared
        cdef SearchThread* thread
        self.model = model
        self.tt_buffer = tt_buffer
        self.proof_buffer = proof_buffer
        self.callbacks = SearchCallbacks()
        shared.callbacks = <void*>self.callbacks
        init_tt(&shared.tt, <u64*>get_write_pointer(tt_buffer, BUCKET_BYTES), get_byte_count(tt_buffer))
        shared.proof_entries = <ProofEntry*>get_write_pointer(proof_buffer, 2 * sizeof(ProofEntry))
        shared.proof_entry_count = get_byte_count(proof_buffer) // sizeof(ProofEntry)
        shared.threads = <SearchThread**>calloc(max(thread_count, 1), sizeof(SearchThread*))
        for _ in range(max(thread_count, 1)):
            thread = <SearchThread*>calloc(1, sizeof(SearchThread)) if shared.threads else NULL
            if not thread:
                raise MemoryError
            init_thread(thread, shared, &model.data)
            shared.threads[shared.thread_count] = thread
            shared.thread_count += 1

    def __dealloc__(self):
        cdef int index
        for index in range(self.shared.thread_count):
            free(self.shared.threads[index].root_moves)
            free(self.shared.threads[index])
        free(self.shared.threads)

    def clear(self):
        cdef int index
        clear_tt(&self.shared.tt)
        for index in range(self.shared.thread_count):
            clear_history(self.shared.threads[index])

    def set_tablebase(self, keys, probe):
        self.tablebase_key_buffer = keys
        self.callbacks.probe = probe
        self.shared.tablebase_keys = <const u64*>get_read_pointer(keys, 0)
        self.shared.tablebase_count = get_byte_count(keys) // sizeof(u64)

    cdef void start_search(self, double seconds, int max_depth, u64 max_nodes, bint checks_signals) noexcept nogil:
        """Start the clock, set the limits, and reset the node count of each thread."""
        cdef SharedSearchState* shared = &self.shared
        cdef double now = get_monotonic_seconds()
        cdef SearchThread* thread
        cdef int index
        shared.deadline = now + seconds
        shared.max_depth = min(max_depth, MAX_PLY - 1)
        shared.max_nodes = max_nodes
        shared.stop_flag = 0
        # A thread fills about 10 MB of the table in a second, and 4 bytes for each node.
        start_tt_generation(&shared.tt, min(1e7 * seconds * shared.thread_count, 4.0 * max_nodes))
        for index in range(shared.thread_count):
            thread = shared.threads[index]
            thread.node_count = 0
            thread.next_signal_check_time = now + SIGNAL_CHECK_SECONDS if checks_signals and index == 0 else 0
            resume_thread(thread, UNLIMITED_NODES)

    cdef int raise_callback_error(self) except -1:
        error = self.callbacks.error
        self.callbacks.error = None
        if error is not None:
            raise error
        return 0

    def prepare_search(
        self, bytes root, history, allowed_children, int multi_pv, double seconds, int max_depth, u64 max_nodes
    ):
        cdef const Rules* rules = &self.model.data.rules
        cdef size_t allowed_count = count_states(allowed_children)
        cdef const State* allowed_states = read_valid_states(rules, allowed_children, 0, allowed_count)
        cdef size_t history_length = count_states(history)
        cdef const State* history_states = read_valid_states(rules, history, 0, history_length)
        cdef State root_state
        cdef int index
        unpack_state(rules, root, &root_state)
        self.start_search(seconds, max_depth, max_nodes, True)
        self.shared.multi_pv = multi_pv
        for index in range(self.shared.thread_count):
            set_root(self.shared.threads[index], &root_state, history_states, history_length)
            if init_root_moves(self.shared.threads[index], allowed_states, allowed_count) < 0:
                raise MemoryError
        return self.shared.threads[0].root_move_count

    def run_thread(self, size_t thread_index, report=None):
        if thread_index >= self.shared.thread_count:
            raise ValueError(f"thread_index must be below {self.shared.thread_count}, got {thread_index}")
        cdef bint is_main_thread = thread_index == 0
        cdef bint reports_progress = is_main_thread and report is not None
        cdef int first_depth = 1 + (thread_index & 1)  # odd threads start one ply deeper, so that the threads diverge
        if reports_progress:
            self.callbacks.report = report
        with nogil:
            run_iterative_deepening(self.shared.threads[thread_index], first_depth, reports_progress)
        if is_main_thread:
            self.callbacks.report = None
        self.raise_callback_error()

    def stop(self):
        self.shared.stop_flag = 1

    def get_progress(self):
        return self.shared.threads[0].completed_depth, count_total_nodes(&self.shared)

    def get_principal_variations(self):
        cdef const SearchThread* thread = self.shared.threads[0]
        cdef const RootMove* root_move
        cdef int pv_index
        cdef int ply
        lines = []
        for pv_index in range(min(self.shared.multi_pv, thread.root_move_count)):
            root_move = thread.root_moves + pv_index
            lines.append((root_move.score, [root_move.pv[ply] for ply in range(root_move.pv_length)]))
        return lines

    def prove_result(self, bytes packed_state, int plies, bint is_guided, u64 max_nodes):
        cdef SearchThread* thread = self.shared.threads[0]
        cdef Frame* frame = get_root_frame(thread) + 1  # the root frame belongs to the search that is in progress
        cdef bint is_proven
        cdef bint was_stopped
        unpack_state(&thread.model.rules, packed_state, &frame.state)
        if not 0 <= plies <= MAX_PROOF_PLIES:
            raise ValueError(f"plies must be from 0 to {<int>MAX_PROOF_PLIES}, got {plies}")
        with nogil:
            reserve_moves(thread, get_root_frame(thread), 0)
            resume_thread(thread, max_nodes)
            is_proven = prove_node(thread, frame, plies, is_guided)
            was_stopped = thread.is_stopped
            resume_thread(thread, UNLIMITED_NODES)
        self.raise_callback_error()
        return None if was_stopped or (is_guided and not is_proven) else is_proven

    def find_proof_depths(self, states, u8 min_plies, u8 max_plies, u8 step, u64 max_nodes, depths):
        cdef SearchThread* thread = self.shared.threads[0]
        cdef Frame* frame = get_root_frame(thread)
        cdef size_t state_count = count_states(states)
        cdef const State* states_in = read_valid_states(&thread.model.rules, states, 0, state_count)
        cdef short* depths_out = <short*>get_write_pointer(depths, state_count * sizeof(short))
        cdef size_t index
        with nogil:
            self.start_search(UNLIMITED_SECONDS, 0, UNLIMITED_NODES, True)
            for index in range(state_count):
                resume_thread(thread, max_nodes)
                frame.state = states_in[index]
                depths_out[index] = find_proof_depth(thread, frame, min_plies, max_plies, max(step, 1))
        self.raise_callback_error()

    def run_self_play(self, bytes packed_state, u64 max_nodes, move_ranks, states, scores):
        cdef SearchThread* thread = self.shared.threads[0]
        cdef const Rules* rules = &thread.model.rules
        cdef size_t max_plies = get_byte_count(move_ranks) // sizeof(u32)
        cdef const u32* ranks_in = <const u32*>get_read_pointer(move_ranks, 0)  # modulo the move count; 0 is the best
        cdef State* states_out = <State*>get_write_pointer(states, (max_plies + 1) * sizeof(State))
        cdef short* scores_out = <short*>get_write_pointer(scores, (max_plies + 1) * sizeof(short))
        cdef size_t ply = 0
        cdef int termination
        cdef Move move
        unpack_state(rules, packed_state, states_out)
        self.shared.multi_pv = 1
        with nogil:
            while True:
                set_root(thread, states_out + ply, states_out, ply)
                termination = get_termination(rules, states_out + ply)
                if termination:
                    scores_out[ply] = code_to_search_score(get_termination_code(termination), 0)
                    break
                self.start_search(UNLIMITED_SECONDS, MAX_PLY, max_nodes, False)
                if init_root_moves(thread, NULL, 0) < 0:
                    raise MemoryError
                run_iterative_deepening(thread, 1, False)
                scores_out[ply] = thread.root_moves[0].score
                if ply == max_plies or is_root_threefold_repetition(thread):
                    break
                move = thread.root_moves[ranks_in[ply] % <u32>thread.root_move_count].move
                make_move(rules, states_out + ply, move, states_out + ply + 1)
                ply += 1
        self.raise_callback_error()
        return ply + 1
