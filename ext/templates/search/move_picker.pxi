# Move ordering. A staged move picker generates and scores moves only when they are needed, since most nodes end with
# a cutoff on an early move.
#
# `frame.moves` holds the captures and then the quiet moves, and is never reordered: the transposition table stores
# a move as its index in that list. Each move has a *sort key*, which is its score above its index.

from common.transposition_table cimport NO_MOVE_INDEX

cdef enum:
    MOVE_INDEX_BITS = 12
    MOVE_INDEX_LIMIT = 1 << MOVE_INDEX_BITS
    PICKED = -(1 << 30)  # the sort key of a move that has been picked; it is below all others

cdef enum:
    CAPTURE_SCORE = 1 << 17
    KILLER_SCORE = 1 << 16
    BAD_CAPTURE_SCORE = -4000  # among the worse quiet moves

cdef enum:
    FRONTIER_SORTED_MOVES = 3  # at depth 1, sorting the late moves after this many costs more than it saves

cdef enum PickerStage:
    TT_MOVE
    SCORE_CAPTURES
    GOOD_CAPTURES  # those that static exchange evaluation (SEE) does not show to lose material
    SORTED_MOVES  # the killer move, then the other quiet moves and the bad captures by score
    UNSORTED_MOVES  # the same, in the order of generation

ctypedef struct MovePicker:
    PickerStage stage
    int capture_count
    int move_count  # of the moves generated so far
    bint has_generated_quiets
    int tt_move_index  # or -1
    int picked_count
    int max_sorted_count  # late moves are not sorted once more than this many moves have been picked
    int cursor  # the next index to examine in UNSORTED_MOVES
    # The last move picked. A *late* move is a bad capture, or a quiet move that is neither TT move nor killer.
    int move_index
    bint is_late_move


cdef inline int make_sort_key(int score, int move_index) noexcept nogil:
    return score * MOVE_INDEX_LIMIT + move_index


cdef inline int get_move_index(int sort_key) noexcept nogil:
    return sort_key & (MOVE_INDEX_LIMIT - 1)


cdef inline bint is_late_sort_key(int sort_key) noexcept nogil:
    return sort_key < make_sort_key(KILLER_SCORE, 0)


cdef inline int find_best_sort_key(const Frame* frame, int move_count) noexcept nogil:
    """Return the greatest of the first `move_count` sort keys, which is PICKED if no move is left."""
    cdef int best_key = PICKED
    cdef int index
    for index in range(move_count):
        best_key = max(best_key, frame.sort_keys[index])
    return best_key


cdef inline int pick_best_move(Frame* frame, int move_count) noexcept nogil:
    """Mark the best of the first `move_count` moves as picked, and return its index. One must be left."""
    cdef int index = get_move_index(find_best_sort_key(frame, move_count))
    frame.sort_keys[index] = PICKED
    return index


cdef inline int list_captures(SearchThread* thread, Frame* frame) noexcept nogil:
    """Start the move list of `frame` with its captures, and return their number."""
    return reserve_moves(thread, frame, generate_captures(&thread.model.rules, &frame.state, frame.moves))


cdef inline int append_quiet_moves(SearchThread* thread, Frame* frame, int capture_count) noexcept nogil:
    """Add the quiet moves after the captures, and return the number of all moves."""
    cdef int quiet_count = generate_quiet_moves(&thread.model.rules, &frame.state, frame.moves + capture_count)
    return reserve_moves(thread, frame, capture_count + quiet_count)


cdef inline void score_captures(SearchThread* thread, Frame* frame, int capture_count) noexcept nogil:
    """Score captures by the game's static order, such as MVV-LVA, and by capture history."""
    cdef const SearchModel* model = thread.model
    cdef Threats threats = compute_threats(&model.tables, &model.rules, &frame.state)
    cdef int index
    cdef int score
    for index in range(capture_count):
        score = min(score_capture(&model.tables, &frame.state, frame.moves[index], &threats), KILLER_SCORE)
        score += get_main_history(thread, frame, frame.moves[index])[0] >> 2
        frame.sort_keys[index] = make_sort_key(CAPTURE_SCORE + score, index)


cdef inline void score_quiet_moves(const SearchThread* thread, Frame* frame, int start, int stop) noexcept nogil:
    """Score the killer move highest, and the others by threats, history and continuation history."""
    cdef Threats threats = compute_threats(&thread.model.tables, &thread.model.rules, &frame.state)
    # The stores in the loop cannot alias these copies, so they stay in registers.
    cdef const short* main_history = thread.history.main[frame.state.turn]
    cdef const short* continuation_history = thread.history.continuation[frame[-1].continuation_index]
    cdef State state = frame.state
    cdef const Move* moves = frame.moves
    cdef int* sort_keys = frame.sort_keys
    cdef Move killer = frame.killer
    cdef Move move
    cdef int index
    cdef int score
    for index in range(start, stop):
        move = moves[index]
        score = (
            score_quiet_move(move, &threats)
            + main_history[get_history_index(&state, move)]
            + continuation_history[get_continuation_index(&state, move)]
        )
        sort_keys[index] = make_sort_key(KILLER_SCORE if move == killer else score, index)


cdef inline void _generate_quiets_once(MovePicker* picker, SearchThread* thread, Frame* frame) noexcept nogil:
    if not picker.has_generated_quiets:
        picker.move_count = append_quiet_moves(thread, frame, picker.capture_count)
        picker.has_generated_quiets = True


cdef inline void _exclude_tt_move(const MovePicker* picker, Frame* frame) noexcept nogil:
    if picker.tt_move_index >= 0:
        frame.sort_keys[picker.tt_move_index] = PICKED


cdef inline bint _pick(MovePicker* picker, int move_index, bint is_late_move) noexcept nogil:
    picker.move_index = move_index
    picker.is_late_move = is_late_move
    picker.picked_count += 1
    return True


cdef inline void init_move_picker(
    MovePicker* picker, SearchThread* thread, Frame* frame, int tt_move_index, int depth
) noexcept nogil:
    """Prepare to pick the moves of `frame`. After a key collision, `tt_move_index` may be past the last move."""
    picker.capture_count = list_captures(thread, frame)
    picker.move_count = picker.capture_count
    picker.has_generated_quiets = False
    if picker.capture_count <= tt_move_index < NO_MOVE_INDEX:
        _generate_quiets_once(picker, thread, frame)
    if tt_move_index < min(picker.move_count, NO_MOVE_INDEX):
        picker.stage = TT_MOVE
        picker.tt_move_index = tt_move_index
    else:
        picker.stage = SCORE_CAPTURES
        picker.tt_move_index = -1
    picker.picked_count = 0
    picker.max_sorted_count = FRONTIER_SORTED_MOVES if depth == 1 else MOVE_INDEX_LIMIT
    picker.cursor = 0


cdef inline bint pick_next_move(
    MovePicker* picker, SearchThread* thread, Frame* frame, bint captures_only
) noexcept nogil:
    """Set `picker.move_index` to the next move, or return False if there is none.

    With `captures_only`, the stages after GOOD_CAPTURES give no move.
    """
    cdef const SearchModel* model = thread.model
    cdef int sort_key
    cdef int index

    if picker.stage == TT_MOVE:
        picker.stage = SCORE_CAPTURES
        return _pick(picker, picker.tt_move_index, False)

    if picker.stage == SCORE_CAPTURES:
        score_captures(thread, frame, picker.capture_count)
        _exclude_tt_move(picker, frame)
        picker.stage = GOOD_CAPTURES

    if picker.stage == GOOD_CAPTURES:
        while True:
            sort_key = find_best_sort_key(frame, picker.capture_count)
            if is_late_sort_key(sort_key):
                break
            index = get_move_index(sort_key)
            if see_at_least(&model.tables, &model.rules, &frame.state, frame.moves[index], 0):
                frame.sort_keys[index] = PICKED
                return _pick(picker, index, False)
            frame.sort_keys[index] = make_sort_key(BAD_CAPTURE_SCORE, index)
        if captures_only:
            return False
        _generate_quiets_once(picker, thread, frame)
        score_quiet_moves(thread, frame, picker.capture_count, picker.move_count)
        _exclude_tt_move(picker, frame)
        picker.stage = SORTED_MOVES

    if captures_only:
        return False

    if picker.stage == SORTED_MOVES:
        sort_key = find_best_sort_key(frame, picker.move_count)
        if sort_key == PICKED:
            return False
        index = get_move_index(sort_key)
        frame.sort_keys[index] = PICKED
        if picker.picked_count >= picker.max_sorted_count and is_late_sort_key(sort_key):
            picker.stage = UNSORTED_MOVES
        return _pick(picker, index, is_late_sort_key(sort_key))

    while picker.cursor < picker.move_count:
        index = picker.cursor
        picker.cursor += 1
        if frame.sort_keys[index] != PICKED:
            return _pick(picker, index, True)
    return False


cdef inline int keep_captures_with_gain(
    const SearchModel* model, Frame* frame, int capture_count, int min_gain
) noexcept nogil:
    """Drop the captures whose SEE is below `min_gain` from the move list, and return the number that are left."""
    cdef int kept_count = 0
    cdef int index
    cdef Move move
    for index in range(capture_count):
        move = frame.moves[index]
        frame.moves[kept_count] = move
        kept_count += see_at_least(&model.tables, &model.rules, &frame.state, move, min_gain)
    return kept_count
