# Fail-soft principal variation search (PVS) and quiescence search, below the root.
#
# Pruning makes every score an estimate, even a mate score; proof.pxi verifies those. Once `thread.is_stopped` is set,
# return values are meaningless. A *PV node* has a window wider than one point. A *cut node* is expected to fail high.

from libc.string cimport memcpy

from common.bits cimport debug_assert, prefetch, u64
from common.search_scores cimport (
    INFINITE_SCORE, MATE_SCORE, MIN_MATE_SCORE, NO_SCORE, code_to_search_score, score_from_tt, score_to_tt,
)
from common.transposition_table cimport (
    EXACT_BOUND, LOWER_BOUND, NO_MOVE_INDEX, UPPER_BOUND, get_entry_bound, get_entry_depth, get_entry_move_index,
    get_entry_score, get_tt_bucket, probe_tt, store_tt,
)

cdef enum:
    MAX_FAILED_MOVES = 24  # at most this many moves are penalised after a cutoff
    MIN_PROBE_DEPTH = 2  # a tablebase probe costs as much as several hundred nodes


cdef inline int get_terminal_score(const SearchModel* model, const Frame* frame) noexcept nogil:
    """Return the exact score if the game is over or the side to move can end it by a capture, else NO_SCORE."""
    cdef int termination = get_termination(&model.rules, &frame.state)
    if termination:
        return code_to_search_score(get_termination_code(termination), frame.ply)
    if has_winning_capture(&model.tables, &model.rules, &frame.state, frame.state.turn):
        return MATE_SCORE - frame.ply - 1
    return NO_SCORE


cdef inline void push_move(const SearchModel* model, Frame* frame, Move move) noexcept nogil:
    """Set up the next frame with the position after `move` (copy-make)."""
    cdef Frame* child = frame + 1
    make_move(&model.rules, &frame.state, move, &child.state)
    frame.continuation_index = get_continuation_index(&frame.state, move)
    if HAS_LAZY_EVAL:
        child.static_eval = -frame.static_eval - estimate_eval_delta(
            &model.tables, model.weights[get_phase(&frame.state)], &frame.state, move
        )
        child.lazy_eval_margin = (
            model.parameters.lazy_eval_capture_margin
            if is_capture(&frame.state, move)
            else model.parameters.lazy_eval_margin
        )


cdef inline int update_static_eval(const SearchModel* model, Frame* frame) noexcept nogil:
    frame.static_eval = evaluate(model, &frame.state)
    return frame.static_eval


cdef inline int update_pv(Move* pv, Move move, const Frame* child) noexcept nogil:
    """Write `move` and the child's principal variation to `pv`. Return the length."""
    pv[0] = move
    memcpy(pv + 1, child.pv, child.pv_length * sizeof(Move))
    return child.pv_length + 1


cdef inline int quiescence_search(
    SearchThread* thread, Frame* frame, int plies_left, int alpha, int beta
) noexcept nogil:
    """Return the score of a position at the horizon, searching only captures and check evasions."""
    debug_assert(-INFINITE_SCORE <= alpha < beta <= INFINITE_SCORE)
    debug_assert(0 < frame.ply < MAX_PLY)
    cdef const SearchModel* model = thread.model
    cdef int score = get_terminal_score(model, frame)
    if score != NO_SCORE:
        return score
    plies_left = min(plies_left, MAX_PLY - 1 - frame.ply)
    cdef bint in_check = plies_left > 0 and is_in_check(model, &frame.state)

    # Lazy evaluation: keep the incremental estimate if it is far outside the window.
    cdef int stand_pat = frame.static_eval
    if not HAS_LAZY_EVAL or alpha - frame.lazy_eval_margin < stand_pat < beta + frame.lazy_eval_margin:
        stand_pat = update_static_eval(model, frame)

    # Stand pat, unless in check.
    if not in_check and (stand_pat >= beta or plies_left <= 0):
        return stand_pat
    cdef int capture_count = list_captures(thread, frame)
    if in_check:
        return search_quiescence_moves(thread, frame, capture_count, plies_left, -INFINITE_SCORE, alpha, beta)
    if not capture_count:
        return stand_pat
    return search_quiescence_moves(thread, frame, capture_count, plies_left, stand_pat, alpha, beta)


cdef int search_quiescence_moves(
    SearchThread* thread, Frame* frame, int capture_count, int plies_left, int stand_pat, int alpha, int beta
) noexcept nogil:
    """Search the listed captures. In check, `stand_pat` is -INFINITE_SCORE, and quiet evasions are searched too."""
    cdef const SearchModel* model = thread.model
    cdef int best_score = stand_pat
    cdef int move_count
    cdef int min_gain
    cdef int index
    if stand_pat == -INFINITE_SCORE:
        move_count = append_quiet_moves(thread, frame, capture_count)
        score_quiet_moves(thread, frame, capture_count, move_count)
    else:
        # Delta pruning and SEE pruning: drop the captures that lose material, or gain too little to reach alpha.
        min_gain = max(alpha - stand_pat - model.parameters.futility_margin, 0) if alpha < MIN_MATE_SCORE else 0
        capture_count = keep_captures_with_gain(model, frame, capture_count, min_gain)
        if not capture_count:
            return stand_pat
        move_count = capture_count
    score_captures(thread, frame, capture_count)

    for _ in range(move_count):
        index = pick_best_move(frame, move_count)
        # Quiet evasions are searched only until some move avoids the loss.
        if (best_score > -MIN_MATE_SCORE and index >= capture_count) or should_stop(thread):
            break
        push_move(model, frame, frame.moves[index])
        best_score = max(
            best_score, -quiescence_search(thread, frame + 1, plies_left - 1, -beta, -max(alpha, best_score))
        )
        if best_score >= beta:
            break
    return best_score


cdef inline int search_child(
    SearchThread* thread, Frame* frame, int depth, int alpha, int beta, bint is_cut_node
) noexcept nogil:
    """Search the next frame to `depth`. The window and the result are those of the side to move in `frame`."""
    frame[1].pv_length = 0
    if depth <= 0:
        return -quiescence_search(thread, frame + 1, thread.model.parameters.quiescence_plies, -beta, -alpha)
    return -search_node(thread, frame + 1, depth, -beta, -alpha, is_cut_node)


cdef int search_node(
    SearchThread* thread, Frame* frame, int depth, int alpha, int beta, bint is_cut_node
) noexcept nogil:
    """Return the score of a position below the root. Try every cutoff that needs no move, then search its moves."""
    debug_assert(-INFINITE_SCORE <= alpha < beta <= INFINITE_SCORE)
    debug_assert(depth > 0)
    debug_assert(0 < frame.ply < MAX_PLY)
    cdef const SearchModel* model = thread.model
    cdef const SharedSearchState* shared = thread.shared
    cdef bint is_pv_node = beta - alpha > 1
    cdef int score = get_terminal_score(model, frame)
    if score != NO_SCORE:
        return score
    cdef bint in_check = is_in_check(model, &frame.state)
    cdef bint can_prune = not (is_pv_node or in_check) and -MIN_MATE_SCORE < beta < MIN_MATE_SCORE
    cdef int futility_beta = INFINITE_SCORE
    if depth <= model.parameters.futility_max_depth:
        futility_beta = beta + model.parameters.futility_margin * depth

    # Repetition: the first one counts as a draw.
    cdef u64 key = hash_state(&frame.state)
    if is_repetition(thread, frame, key):
        return 0

    # Reverse futility pruning, by the lazy estimate and then by the static evaluation. With tablebases, it waits
    # until after the probe.
    if (
        HAS_LAZY_EVAL
        and can_prune
        and frame.static_eval >= futility_beta + frame.lazy_eval_margin
        and not shared.tablebase_count
    ):
        return (frame.static_eval + beta) // 2
    prefetch(get_tt_bucket(&shared.tt, key))
    update_static_eval(model, frame)
    if can_prune and frame.static_eval >= futility_beta and not shared.tablebase_count:
        return (frame.static_eval + beta) // 2

    # The stack is full.
    if frame.ply >= MAX_PLY - 1:
        return (frame.static_eval + beta) // 2 if can_prune else frame.static_eval

    # Mate-distance pruning: no score here can be better than a win on the next ply, or worse than a loss in two.
    alpha = max(alpha, frame.ply + 2 - MATE_SCORE)
    beta = min(beta, MATE_SCORE - frame.ply - 1)
    if alpha >= beta:
        return alpha

    # Transposition table cutoff. A mate score is accepted from any depth.
    cdef u64 tt_entry = probe_tt(&shared.tt, key)
    cdef int tt_bound = get_entry_bound(tt_entry)
    cdef int tt_score = score_from_tt(get_entry_score(tt_entry), frame.ply)
    frame.best_move_index = get_entry_move_index(tt_entry) if tt_entry else NO_MOVE_INDEX
    if tt_bound & (LOWER_BOUND if tt_score >= beta else UPPER_BOUND) and not is_pv_node and (
        get_entry_depth(tt_entry) >= depth
        or tt_score >= max(beta, MIN_MATE_SCORE)
        or tt_score <= min(alpha, -MIN_MATE_SCORE)
    ):
        return tt_score

    # Tablebase probe
    cdef int code
    if shared.tablebase_count and (depth >= MIN_PROBE_DEPTH or frame.ply == 1):
        code = probe_tablebase(thread, &frame.state)
        if code >= 0:
            store_tt(&shared.tt, key, MAX_PLY, EXACT_BOUND, code_to_search_score(code, 0), NO_MOVE_INDEX)
            return code_to_search_score(code, frame.ply)

    cdef int refined_eval = frame.static_eval
    if tt_bound & (LOWER_BOUND if tt_score > frame.static_eval else UPPER_BOUND):
        refined_eval = tt_score
    if can_prune and beta <= refined_eval < MIN_MATE_SCORE:
        # Reverse futility pruning, by the refined evaluation
        if refined_eval >= futility_beta:
            return (refined_eval + beta) // 2
        # Null-move pruning, but never twice in a row
        if depth > 1 and not frame[-1].is_null_move and try_null_move(thread, frame, key, depth, beta, refined_eval):
            return beta

    # Internal iterative reduction: with no TT move the move order is poor, so search less deeply.
    if depth > 3 and frame.best_move_index == NO_MOVE_INDEX and (is_pv_node or is_cut_node):
        depth -= 1

    # Check extension, up to about twice the depth of the iteration
    cdef int extension = in_check and frame.ply <= 2 * thread.completed_depth + 2

    thread.position_keys[thread.history_length + frame.ply] = key
    get_repetition_counter(thread, key)[0] += 1
    score = search_moves(thread, frame, depth + extension, alpha, beta, is_cut_node, in_check)
    get_repetition_counter(thread, key)[0] -= 1

    cdef int bound = LOWER_BOUND if score >= beta else EXACT_BOUND if score > alpha else UPPER_BOUND
    if not thread.is_stopped:
        store_tt(&shared.tt, key, depth, bound, score_to_tt(score, frame.ply), frame.best_move_index)
    return score


cdef inline bint try_null_move(
    SearchThread* thread, Frame* frame, u64 key, int depth, int beta, int refined_eval
) noexcept nogil:
    """Return True if a reduced search after a null move still reaches `beta`.

    `refined_eval` is the static evaluation, or the transposition table's score where that is a tighter bound.
    """
    cdef Frame* child = frame + 1
    if not make_null_move(&frame.state, &child.state) or should_stop(thread):
        return False

    reserve_moves(thread, frame, 0)
    thread.position_keys[thread.history_length + frame.ply] = key
    frame.is_null_move = True
    frame.continuation_index = 0
    child.static_eval = -frame.static_eval
    child.lazy_eval_margin = thread.model.parameters.lazy_eval_margin

    # The reduction grows with depth, and by one ply for each 200 points above beta, up to 3.
    cdef int reduction = 3 + depth // 4 + min((refined_eval - beta) // 200, 3)
    cdef int score = search_child(thread, frame, depth - 1 - reduction, beta - 1, beta, False)
    frame.is_null_move = False
    return score >= beta


cdef inline int compute_reduction(
    SearchThread* thread, const Frame* frame, Move move, int depth, int searched_count, bint is_pv_node,
    bint is_cut_node, bint is_improving,
) noexcept nogil:
    """Return the late move reduction of `move`, in plies. The next frame must hold the position after it."""
    cdef const SearchModel* model = thread.model
    cdef int factor = model.parameters.reduction_factor
    cdef int log_depth = model.log_table[min(depth, LOG_TABLE_SIZE - 1)]
    cdef int log_move_number = model.log_table[min(searched_count + 1, LOG_TABLE_SIZE - 1)]

    # In 1024ths of a ply: more at a cut node, and less at a PV node, when improving, and for a good history.
    cdef int scaled_reduction = factor * log_depth * log_move_number // 100
    scaled_reduction += factor * (8 + 16 * is_cut_node - 16 * is_pv_node - 8 * is_improving)
    scaled_reduction -= get_history_score(thread, frame, move) // 12

    cdef bint gives_check = is_in_check(model, &frame[1].state)
    return max(0, min(scaled_reduction // 1024 - gives_check, depth - 2))


cdef inline int search_moves(
    SearchThread* thread, Frame* frame, int depth, int alpha, int beta, bint is_cut_node, bint in_check
) noexcept nogil:
    """Search the moves of a position that is not terminal, and return the best score.

    `frame.best_move_index` holds the TT move on entry, and is updated by each move that raises alpha.
    """
    debug_assert(-INFINITE_SCORE < alpha < beta < INFINITE_SCORE)
    debug_assert(depth > 0)
    debug_assert(0 < frame.ply < MAX_PLY - 1)
    cdef const SearchModel* model = thread.model
    cdef const SearchParameters* parameters = &model.parameters
    cdef bint is_pv_node = beta - alpha > 1
    cdef bint is_improving = frame.static_eval > frame[-2].static_eval
    cdef bint is_prunable_node = (
        not (is_pv_node or in_check) and alpha < MIN_MATE_SCORE and depth <= parameters.futility_max_depth
    )
    cdef int futility_score = frame.static_eval + parameters.futility_margin * depth + parameters.quiet_skip_margin
    cdef int late_move_count = (parameters.late_move_count + depth * depth) >> (1 - is_improving)
    cdef int best_score = -INFINITE_SCORE
    cdef int score = 0
    cdef int searched_count = 0
    cdef Move failed_moves[MAX_FAILED_MOVES]
    cdef MovePicker picker
    cdef Move move
    cdef bint can_prune
    cdef bint captures_only
    cdef bint needs_null_window_search
    cdef int reduction

    frame[2].killer = 0
    init_move_picker(&picker, thread, frame, frame.best_move_index, depth)
    while True:
        # Nothing is pruned until some move avoids a loss.
        can_prune = is_prunable_node and best_score > -MIN_MATE_SCORE

        # Futility pruning and late move pruning skip all remaining quiet moves and bad captures.
        captures_only = can_prune and (futility_score <= alpha or searched_count >= late_move_count)
        if not pick_next_move(&picker, thread, frame, captures_only):
            return max(best_score, futility_score) if can_prune and futility_score <= alpha else best_score
        move = frame.moves[picker.move_index]

        # SEE pruning of quiet moves that lose material
        if can_prune and depth > 1 and picker.move_index >= picker.capture_count:
            if not see_at_least(&model.tables, &model.rules, &frame.state, move, -40 * depth):
                continue

        if should_stop(thread):
            return best_score
        push_move(model, frame, move)

        # Late move reductions: search a late move less deeply, and again at full depth if it beats alpha.
        reduction = 0
        if searched_count > is_pv_node and depth > 2 and picker.is_late_move:
            reduction = compute_reduction(
                thread, frame, move, depth, searched_count, is_pv_node, is_cut_node, is_improving
            )
        if reduction:
            score = search_child(thread, frame, depth - 1 - reduction, alpha, alpha + 1, True)
            needs_null_window_search = score > alpha
        else:
            needs_null_window_search = searched_count > 0 or not is_pv_node

        # Principal variation search: only the first move of a PV node, and one that beats alpha, gets the full window.
        if needs_null_window_search:
            score = search_child(thread, frame, depth - 1, alpha, alpha + 1, not is_cut_node)
        if is_pv_node and (not searched_count or score > alpha):
            score = search_child(thread, frame, depth - 1, alpha, beta, False)
        if thread.is_stopped:
            return best_score

        best_score = max(best_score, score)
        if score > alpha:
            alpha = score
            frame.best_move_index = picker.move_index
            if is_pv_node:
                frame.pv_length = update_pv(frame.pv, move, frame + 1)
            # Beta cutoff
            if score >= beta:
                update_history(thread, frame, move, failed_moves, min(searched_count, MAX_FAILED_MOVES), depth)
                return best_score
        if searched_count < MAX_FAILED_MOVES:
            failed_moves[searched_count] = move
        searched_count += 1
