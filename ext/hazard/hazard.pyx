"""Die-by-die simulation of Hazard."""

from libc.stdint cimport int64_t

from common.bits cimport bit, lsb, popcount, u64
from dice.session cimport Session, init_session, run_sessions, throw_die

cdef enum:
    DIE_COUNT = 2
    FACE_COUNT = 6
    WON = 13  # in the outcome table. A lower value is the mark, and a higher one a loss


cdef inline size_t get_next_active_seat(const Session* session, size_t seat) noexcept nogil:
    cdef u64 later_seats = session.active_seats & ~(bit(seat + 1) - 1)
    return lsb(later_seats if later_seats else session.active_seats)


cdef inline void play_round(Session* session) noexcept nogil:
    cdef size_t caster = session.caster
    cdef size_t state = 0
    cdef size_t total
    while state < WON and session.throw_count <= session.max_throws:
        total = throw_die(session, DIE_COUNT * caster, FACE_COUNT) + 2
        total += throw_die(session, DIE_COUNT * caster + 1, FACE_COUNT)
        state = session.outcome_table[16 * state + total]
        session.throw_count += 1

    cdef int64_t gain = 1 if state == WON else -1
    cdef size_t opponent = caster
    cdef int64_t _
    for _ in range(min(session.coins[caster], popcount(session.active_seats) - 1)):
        opponent = get_next_active_seat(session, opponent)
        session.coins[opponent] -= gain
        session.coins[caster] += gain
    session.caster = caster if state == WON else get_next_active_seat(session, caster)


def simulate_sessions(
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
    return run_sessions(&session, play_round, bankrolls, max_rounds, throw_budget, results)
