"""Scores of the alpha-beta search, from the view of the side to move.

As in chess engines, a *mate score* stands for any won or lost game: it is MATE_SCORE less the plies from the root to
the end, negated for a loss.
"""

from common.cells cimport DRAW

cdef enum:
    MATE_SCORE = 30000
    MIN_MATE_SCORE = 20000  # static evaluations are clamped below this
    INFINITE_SCORE = 31000
    NO_SCORE = -32000


cdef inline int code_to_search_score(int code, int ply) noexcept nogil:
    """Return the score of a position with this table code, `ply` plies from the root."""
    cdef int magnitude = max(MATE_SCORE - ply - (code - 1), MIN_MATE_SCORE)
    return 0 if code == DRAW else -magnitude if code & 1 else magnitude


cdef inline int _shift_mate_score(int score, int plies) noexcept nogil:
    return score + plies * ((score >= MIN_MATE_SCORE) - (score <= -MIN_MATE_SCORE))


cdef inline int score_to_tt(int score, int ply) noexcept nogil:
    """Make a mate score count plies from the position at `ply`, as the transposition table stores it."""
    return _shift_mate_score(score, ply)


cdef inline int score_from_tt(int score, int ply) noexcept nogil:
    """Make a mate score from the transposition table count plies from the root."""
    return _shift_mate_score(score, -ply)
