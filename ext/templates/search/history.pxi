# What move ordering learns from beta cutoffs: the killer heuristic, the history heuristic and continuation history.

from libc.string cimport memset

cdef enum:
    MAX_HISTORY_SCORE = 1 << 14


cdef inline short* get_main_history(SearchThread* thread, const Frame* frame, Move move) noexcept nogil:
    return &thread.history.main[frame.state.turn][get_history_index(&frame.state, move)]


cdef inline short* get_continuation_history(SearchThread* thread, const Frame* frame, Move move) noexcept nogil:
    return &thread.history.continuation[frame[-1].continuation_index][get_continuation_index(&frame.state, move)]


cdef inline int get_history_score(SearchThread* thread, const Frame* frame, Move move) noexcept nogil:
    return get_main_history(thread, frame, move)[0] + get_continuation_history(thread, frame, move)[0]


cdef inline void apply_history_gravity(short* score, int bonus) noexcept nogil:
    """Add `bonus` to `score`, scaled down as the score nears MAX_HISTORY_SCORE on the side of the bonus."""
    score[0] += bonus - score[0] * max(bonus, -bonus) // MAX_HISTORY_SCORE


cdef inline void add_history_bonus(SearchThread* thread, const Frame* frame, Move move, int bonus) noexcept nogil:
    apply_history_gravity(get_main_history(thread, frame, move), bonus)
    apply_history_gravity(get_continuation_history(thread, frame, move), bonus)


cdef inline void update_history(
    SearchThread* thread, Frame* frame, Move cutoff_move, const Move* failed_moves, int failed_count, int depth
) noexcept nogil:
    """Reward `cutoff_move`, and penalise the moves searched before it. A capture penalises only captures."""
    cdef int bonus = min(150 * depth - 50, 1800)
    cdef bint is_quiet_cutoff = not is_capture(&frame.state, cutoff_move)
    cdef int index
    add_history_bonus(thread, frame, cutoff_move, bonus)
    if is_quiet_cutoff:
        frame.killer = cutoff_move
    for index in range(failed_count):
        if is_quiet_cutoff or is_capture(&frame.state, failed_moves[index]):
            add_history_bonus(thread, frame, failed_moves[index], -bonus)


cdef void clear_history(SearchThread* thread) noexcept nogil:
    cdef size_t index
    memset(&thread.history, 0, sizeof(HistoryTables))
    for index in range(sizeof(thread.frames) // sizeof(Frame)):
        thread.frames[index].killer = 0
