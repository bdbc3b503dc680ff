"""Die-by-die simulation of Feathers."""

from libc.stdint cimport int64_t

from common.bits cimport lsb, popcount, u64
from dice.session cimport Session, init_session, run_sessions, throw_die

cdef enum:
    DIE_COUNT = 4
    FACE_COUNT = 4

cdef enum TieRule:
    REROLL, SPLIT, UNRESOLVED


cdef inline u64 throw_hands(Session* session, u64 seats) noexcept nogil:
    """Throw for each seat in the bit set `seats`, and return the bit set of those with the best hand."""
    cdef u64 leaders = 0
    cdef size_t best_strength = 0
    cdef size_t seat, faces, die, strength
    while seats:
        seat = lsb(seats)
        seats &= seats - 1
        faces = 0
        for die in range(<size_t>DIE_COUNT):
            faces = FACE_COUNT * faces + throw_die(session, DIE_COUNT * seat + die, FACE_COUNT)
        strength = session.outcome_table[faces]
        leaders = (leaders & -<u64>(strength <= best_strength)) | (<u64>(strength >= best_strength) << seat)
        best_strength = max(best_strength, strength)
        session.throw_count += DIE_COUNT // 2
    return leaders


cdef inline void play_round(Session* session, TieRule tie_rule) noexcept nogil:
    cdef u64 leaders = throw_hands(session, session.active_seats)
    cdef int64_t pot = popcount(session.active_seats)
    cdef int64_t share = pot // popcount(leaders) if tie_rule == SPLIT else 0
    cdef size_t seat
    session.first_leaders = leaders
    for seat in range(session.seat_count):
        session.coins[seat] += share * <int64_t>(leaders >> seat & 1) - <int64_t>(session.active_seats >> seat & 1)
    pot -= share * popcount(leaders)
    while pot and tie_rule != UNRESOLVED and popcount(leaders) > 1 and session.throw_count <= session.max_throws:
        leaders = throw_hands(session, leaders)
    session.coins[lsb(leaders)] += pot


cdef inline void play_reroll_round(Session* session) noexcept nogil:
    play_round(session, REROLL)


cdef inline void play_split_round(Session* session) noexcept nogil:
    play_round(session, SPLIT)


cdef inline void play_unresolved_round(Session* session) noexcept nogil:
    play_round(session, UNRESOLVED)


def simulate_sessions(
    str ties,
    outcome_table,
    thresholds,
    bankrolls,
    int64_t max_rounds,
    u64 seed,
    int64_t throw_budget,
    int64_t max_throws,
    results,
):
    cdef Session session
    init_session(&session, thresholds, DIE_COUNT * FACE_COUNT, outcome_table, bankrolls, seed, max_throws)
    if ties == "reroll":
        return run_sessions(&session, play_reroll_round, bankrolls, max_rounds, throw_budget, results)
    if ties == "split":
        return run_sessions(&session, play_split_round, bankrolls, max_rounds, throw_budget, results)
    if ties == "unresolved":
        return run_sessions(&session, play_unresolved_round, bankrolls, max_rounds, throw_budget, results)
    raise ValueError(f"ties must be 'reroll', 'split' or 'unresolved', got {ties!r}")
