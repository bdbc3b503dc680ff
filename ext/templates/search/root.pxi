# The root of the alpha-beta search: iterative deepening, aspiration windows and multi-PV.

from libc.stdlib cimport qsort, realloc
from libc.string cimport memcmp, memmove

from common.bits cimport debug_assert
from common.search_scores cimport INFINITE_SCORE, MATE_SCORE, MIN_MATE_SCORE, NO_SCORE


cdef void move_root_move_up(SearchThread* thread, int from_index, int to_index) noexcept nogil:
    """Move a root move to an index that is not greater, and keep the order of the others."""
    cdef RootMove root_move = thread.root_moves[from_index]
    memmove(thread.root_moves + to_index + 1, thread.root_moves + to_index, (from_index - to_index) * sizeof(RootMove))
    thread.root_moves[to_index] = root_move


cdef void sort_root_moves(SearchThread* thread, int move_count) noexcept nogil:
    """Sort the first `move_count` root moves by descending score, with a stable insertion sort."""
    cdef int index
    cdef int target_index
    for index in range(1, move_count):
        target_index = index
        while target_index and thread.root_moves[target_index - 1].score < thread.root_moves[index].score:
            target_index -= 1
        if target_index < index:
            move_root_move_up(thread, index, target_index)


cdef int compare_descending(const void* left, const void* right) noexcept nogil:
    return (<const int*>right)[0] - (<const int*>left)[0]


cdef inline bint contains_state(const State* states, size_t state_count, const State* state) noexcept nogil:
    cdef size_t index
    for index in range(state_count):
        if memcmp(states + index, state, sizeof(State)) == 0:
            return True
    return False


cdef int init_root_moves(SearchThread* thread, const State* allowed_children, size_t allowed_count) noexcept nogil:
    """List the root moves by static score, so that a search that stops at once has a move. Return -1 if out of memory.

    If `allowed_count` is not 0, only the moves that lead to `allowed_children` are listed.
    """
    cdef const SearchModel* model = thread.model
    cdef Frame* frame = get_root_frame(thread)
    cdef Frame* child = frame + 1
    cdef int move_count = generate_moves(&model.rules, &frame.state, frame.moves)
    cdef RootMove* root_moves = <RootMove*>realloc(thread.root_moves, (move_count + 1) * sizeof(RootMove))
    cdef int index
    cdef int child_score
    if not root_moves:
        return -1
    thread.root_moves = root_moves
    thread.root_move_count = 0
    thread.completed_depth = 0
    for index in range(move_count):
        make_move(&model.rules, &frame.state, frame.moves[index], &child.state)
        if not allowed_count or contains_state(allowed_children, allowed_count, &child.state):
            child_score = get_terminal_score(model, child)
            if child_score == NO_SCORE:
                child_score = evaluate(model, &child.state)
            frame.sort_keys[thread.root_move_count] = make_sort_key(-child_score, index)
            thread.root_move_count += 1
    if allowed_count and not thread.root_move_count:  # the move list was truncated before any allowed move
        return init_root_moves(thread, NULL, 0)
    qsort(frame.sort_keys, thread.root_move_count, sizeof(int), compare_descending)
    for index in range(thread.root_move_count):
        root_moves[index].move = frame.moves[get_move_index(frame.sort_keys[index])]
        root_moves[index].score = frame.sort_keys[index] >> MOVE_INDEX_BITS
        root_moves[index].pv[0] = root_moves[index].move
        root_moves[index].pv_length = 1
    return 0


cdef int search_root(SearchThread* thread, int pv_index, int depth, int alpha, int beta) noexcept nogil:
    """Search the root moves from `pv_index` on, and return the best score.

    A move that raises alpha goes to `pv_index` at once, so that an interrupted iteration is still of use.
    """
    debug_assert(-INFINITE_SCORE <= alpha < beta <= INFINITE_SCORE)
    debug_assert(depth > 0)
    debug_assert(0 <= pv_index < thread.root_move_count)
    cdef Frame* frame = get_root_frame(thread)
    cdef int best_score = -INFINITE_SCORE
    cdef int score = 0
    cdef RootMove* root_move
    cdef int index
    cdef int reduction
    reserve_moves(thread, frame, 0)
    for index in range(pv_index, thread.root_move_count):
        root_move = thread.root_moves + index
        if should_stop(thread):
            break
        push_move(thread.model, frame, root_move.move)

        # Principal variation search, with a late move reduction of one ply for quiet moves
        if index > pv_index:
            reduction = depth > 4 and index > pv_index + 3 and not is_capture(&frame.state, root_move.move)
            score = search_child(thread, frame, depth - 1 - reduction, alpha, alpha + 1, True)
        if index == pv_index or score > alpha:
            score = search_child(thread, frame, depth - 1, alpha, beta, False)
        if thread.is_stopped:
            break

        best_score = max(best_score, score)
        if score > alpha:
            alpha = score
            root_move.score = score
            root_move.pv_length = update_pv(root_move.pv, root_move.move, frame + 1)
            move_root_move_up(thread, index, pv_index)
            if score >= beta:
                break
    return best_score


cdef void search_with_aspiration(SearchThread* thread, int pv_index, int depth) noexcept nogil:
    """Search in an aspiration window around the previous score, and widen it until the score lies inside."""
    cdef int max_delta = 2 * INFINITE_SCORE
    cdef int delta = thread.model.parameters.aspiration_window if depth > 3 else max_delta
    cdef int score = thread.root_moves[pv_index].score
    cdef int alpha = max(score - delta, -INFINITE_SCORE)
    cdef int beta = min(score + delta, INFINITE_SCORE)
    while True:
        score = search_root(thread, pv_index, depth, alpha, beta)
        if thread.is_stopped or alpha < score < beta:
            return
        delta = max_delta if max(score, -score) >= MIN_MATE_SCORE else min(2 * delta + 1, max_delta)
        if score <= alpha:
            alpha = max(score - delta, -INFINITE_SCORE)
        else:
            beta = min(score + delta, INFINITE_SCORE)


cdef void run_iterative_deepening(SearchThread* thread, int first_depth, bint reports_progress) noexcept nogil:
    """Search to each depth in turn until a limit is reached. Call set_root and init_root_moves first."""
    debug_assert(first_depth > 0)
    cdef int pv_count = min(thread.shared.multi_pv, thread.root_move_count)
    cdef int depth
    cdef int pv_index
    cdef int score
    cdef int longest_mate_plies
    update_static_eval(thread.model, get_root_frame(thread))
    if not pv_count:
        return
    for depth in range(first_depth, thread.shared.max_depth + 1):
        for pv_index in range(pv_count):
            search_with_aspiration(thread, pv_index, depth)
            if thread.is_stopped:
                return
        sort_root_moves(thread, pv_count)
        thread.completed_depth = depth
        if reports_progress:
            run_callback(thread, REPORT_PROGRESS, NULL)

        # Stop once every line has a mate score, and the depth is enough to have found a shorter mate.
        longest_mate_plies = 0
        for pv_index in range(pv_count):
            score = thread.root_moves[pv_index].score
            longest_mate_plies = max(longest_mate_plies, MATE_SCORE - max(score, -score))
        if depth > 2 * longest_mate_plies + 4:
            return
