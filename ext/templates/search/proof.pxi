# Proof search: a depth-limited AND/OR search for a forced win (odd `plies`) or loss (even `plies`) of the side to move.
#
# It prunes nothing, ignores repetition, and stores whole positions in its hash table, so True is always a proof. False
# is a disproof unless the thread was stopped or the search is *guided*. In a guided search the *attacker*, the side
# that is to win, tries only the move that alpha-beta suggests, which reaches much deeper.

from libc.string cimport memcmp, memcpy, memset

from common.bitboard128 cimport u128
from common.bits cimport debug_assert
from common.cells cimport DRAW, LOST
from common.search_scores cimport MATE_SCORE
from common.transposition_table cimport NO_MOVE_INDEX

cdef enum:
    MAX_PROOF_PLIES = 9999
    MAX_SHALLOW_PLIES = 3  # this near the horizon, moves are neither guided nor ordered by evaluation

cdef enum:  # results of find_proof_depth
    NOT_WITHIN = -1
    OUT_OF_NODES = -2


cdef inline int get_proof_entry_depth(const ProofEntry* entry) noexcept nogil:
    return max(entry.proven_plies[0], entry.proven_plies[1], entry.disproven_plies[0], entry.disproven_plies[1])


cdef inline ProofEntry* find_proof_entry(
    const SharedSearchState* shared, const State* state, bint create
) noexcept nogil:
    """Return the entry of `state`. If it has none, return NULL or, with `create`, replace the shallower of two."""
    cdef size_t bucket_index = <size_t>(<u128>hash_state(state) * (shared.proof_entry_count // 2) >> 64)
    cdef ProofEntry* entry = shared.proof_entries + 2 * bucket_index
    if memcmp(&entry.state, state, sizeof(State)) == 0:
        return entry
    if memcmp(&entry[1].state, state, sizeof(State)) == 0:
        return entry + 1
    if not create:
        return NULL
    entry += get_proof_entry_depth(entry + 1) < get_proof_entry_depth(entry)
    memset(entry, 0, sizeof(ProofEntry))
    memcpy(&entry.state, state, sizeof(State))
    return entry


cdef inline int list_all_moves(SearchThread* thread, Frame* frame) noexcept nogil:
    return reserve_moves(thread, frame, generate_moves(&thread.model.rules, &frame.state, frame.moves))


cdef inline bint has_win_in_one(SearchThread* thread, Frame* frame) noexcept nogil:
    cdef const SearchModel* model = thread.model
    if has_winning_capture(&model.tables, &model.rules, &frame.state, frame.state.turn):
        return True
    if not may_have_other_win(&model.tables, &model.rules, &frame.state):
        return False
    cdef int move_count = list_all_moves(thread, frame)
    cdef int index
    cdef int termination
    for index in range(move_count):
        make_move(&model.rules, &frame.state, frame.moves[index], &frame[1].state)
        termination = get_termination(&model.rules, &frame[1].state)
        if termination and get_termination_code(termination) == LOST:
            return True
    if move_count == MAX_MOVES:  # the list may be truncated, so this is no disproof
        stop_thread(thread)
    return False


cdef bint prove_node(SearchThread* thread, Frame* frame, int plies, bint is_guided) noexcept nogil:
    """Return whether the side to move wins (odd `plies`) or loses (even `plies`) by force within `plies`."""
    debug_assert(0 <= plies <= MAX_PROOF_PLIES)
    debug_assert(0 <= frame.ply < MAX_PLY)
    cdef bint is_attacker = plies & 1
    cdef int termination = get_termination(&thread.model.rules, &frame.state)
    if termination:
        return not is_attacker and get_termination_code(termination) == LOST
    if not plies:
        return False
    if has_win_in_one(thread, frame):
        return is_attacker
    if plies == 1:
        return False
    if frame.ply >= MAX_PLY - 1:
        stop_thread(thread)
        return False
    if plies == 2:
        return prove_moves(thread, frame, plies, False, 0)

    # Hash table probe. A proven win also disproves a loss, and the reverse.
    cdef ProofEntry* entry = find_proof_entry(thread.shared, &frame.state, False)
    cdef int hash_move_index = 0
    if entry:
        if 0 < entry.proven_plies[is_attacker] <= plies:
            return True
        if entry.disproven_plies[is_attacker] >= plies or entry.proven_plies[not is_attacker]:
            return False
        hash_move_index = entry.best_move_index

    # Tablebase probe
    cdef int code = probe_tablebase(thread, &frame.state) if thread.shared.tablebase_count else -1
    if code >= 0:
        return code != DRAW and (code - 1) & 1 == is_attacker and code - 1 <= plies

    cdef bint is_proven
    is_guided = is_guided and plies > MAX_SHALLOW_PLIES
    if is_guided and is_attacker:
        is_proven = prove_suggested_move(thread, frame, plies)
    else:
        is_proven = prove_moves(thread, frame, plies, is_guided, hash_move_index)

    if not thread.is_stopped and (is_proven or not is_guided):
        entry = find_proof_entry(thread.shared, &frame.state, True)
        if is_proven:
            entry.proven_plies[is_attacker] = plies
        else:
            entry.disproven_plies[is_attacker] = plies
        entry.best_move_index = frame.best_move_index
    return is_proven


cdef inline void score_proof_moves(
    const SearchModel* model, Frame* frame, int move_count, int plies, int hash_move_index
) noexcept nogil:
    """Score the hash move highest, then the killer move, then the others by evaluation with a bonus for a check.

    A `hash_move_index` of 0 means that there is none. Near the horizon only the killer move is scored.
    """
    cdef State* child = &frame[1].state
    cdef Move move
    cdef int index
    cdef int score
    for index in range(move_count):
        move = frame.moves[index]
        score = KILLER_SCORE if move == frame.killer else 0
        if plies > MAX_SHALLOW_PLIES:
            make_move(&model.rules, &frame.state, move, child)
            score += 200 * is_in_check(model, child) - evaluate(model, child)
            score += CAPTURE_SCORE * (index == hash_move_index > 0)
        frame.sort_keys[index] = make_sort_key(score, index)


cdef inline bint prove_moves(
    SearchThread* thread, Frame* frame, int plies, bint is_guided, int hash_move_index
) noexcept nogil:
    """Search all moves. The attacker needs one whose child is proven, and the defender one whose child is not."""
    cdef const SearchModel* model = thread.model
    cdef bint is_attacker = plies & 1
    cdef int move_count = list_all_moves(thread, frame)
    cdef int searched_count
    cdef int index
    score_proof_moves(model, frame, move_count, plies, hash_move_index)
    for searched_count in range(move_count):
        if plies > MAX_SHALLOW_PLIES or not searched_count:
            index = pick_best_move(frame, move_count)
        else:  # the order of generation, with move 0 in the place of the move that was searched first
            index = 0 if frame.sort_keys[searched_count] == PICKED else searched_count
            frame.sort_keys[index] = PICKED
        if should_stop(thread):
            return False
        make_move(&model.rules, &frame.state, frame.moves[index], &frame[1].state)
        if prove_node(thread, frame + 1, plies - 1, is_guided) == is_attacker:
            frame.killer = frame.moves[index]
            frame.best_move_index = index
            return is_attacker
    frame.best_move_index = 0
    if move_count == MAX_MOVES:  # the list may be truncated
        stop_thread(thread)
    return not is_attacker


cdef bint prove_suggested_move(SearchThread* thread, Frame* frame, int plies) noexcept nogil:
    """Find a winning move by iterative deepening with a null window, and prove only that move."""
    cdef int target_score = MATE_SCORE - frame.ply - plies
    cdef int score = 0
    cdef int depth
    for depth in range(1, min(2 * plies + 4, MAX_PLY)):
        frame.best_move_index = NO_MOVE_INDEX
        frame.static_eval = 0
        score = search_node(thread, frame, depth, target_score - 1, target_score, True)
        if thread.is_stopped or score >= target_score:
            break
    cdef int index = frame.best_move_index
    cdef int move_count = append_quiet_moves(thread, frame, list_captures(thread, frame))
    if score < target_score or index >= move_count or should_stop(thread):
        return False
    make_move(&thread.model.rules, &frame.state, frame.moves[index], &frame[1].state)
    cdef int child_plies = max(MATE_SCORE - frame.ply - score - 1, 0) & ~1
    return prove_node(thread, frame + 1, child_plies, True)


cdef int find_proof_depth(SearchThread* thread, Frame* frame, int min_plies, int max_plies, int step) noexcept nogil:
    """Return the first depth from `min_plies` at which a win or loss is proven, NOT_WITHIN or OUT_OF_NODES."""
    debug_assert(step > 0)
    cdef int plies = min_plies
    cdef bint is_proven
    while plies <= max_plies:
        is_proven = prove_node(thread, frame, plies, False)
        if thread.is_stopped:
            return OUT_OF_NODES
        if is_proven:
            return plies
        plies += step
    return NOT_WITHIN
