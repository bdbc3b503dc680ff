"""Die-by-die simulation of a stake game, for `simulate`. A game's module supplies the function that plays one round.

The simulation shares only the table of throw outcomes with the exact solvers, so each checks the other.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from common.bits cimport popcount, u8, u64
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from common.rng cimport next_random

cdef enum:
    MAX_SEATS = 12
    OUTCOME_TABLE_SIZE = 256


cdef struct Session:
    u64 rng
    const u64* thresholds  # the cumulative probability of each seat, die and face, times 2**63
    const u8* outcome_table  # its layout is the game's
    size_t seat_count
    size_t caster
    int64_t throw_count  # in units of two dice
    int64_t max_throws
    u64 active_seats  # the bit set of the seats that have coins
    u64 first_leaders  # the bit set of the seats that led after the first throw of the last round
    int64_t* coins

ctypedef void (*RoundFunction)(Session* session) noexcept nogil


cdef inline size_t throw_die(Session* session, size_t die_index, size_t face_count) noexcept nogil:
    """Return a random face, from 0. `die_index` counts the dice of all seats."""
    cdef u64 sample = next_random(&session.rng) >> 1
    cdef size_t face = 0
    cdef size_t i
    for i in range(face_count - 1):
        face += sample >= session.thresholds[die_index * face_count + i]
    return face


cdef inline int init_session(
    Session* session, thresholds, size_t faces_per_seat, outcome_table, bankrolls, u64 seed, int64_t max_throws
) except -1:
    session.seat_count = get_byte_count(bankrolls) // 8
    if not 2 <= session.seat_count <= MAX_SEATS:
        raise ValueError(f"bankrolls must have 2 to {MAX_SEATS} seats, got {session.seat_count}")
    session.thresholds = <const u64*>get_read_pointer(thresholds, 8 * session.seat_count * faces_per_seat)
    session.outcome_table = <const u8*>get_read_pointer(outcome_table, OUTCOME_TABLE_SIZE)
    session.rng = seed
    session.max_throws = max_throws
    return 0


cdef inline int64_t play_session(Session* session, RoundFunction play_round, int64_t max_rounds) noexcept nogil:
    """Play until one seat has all the coins or a limit is reached, and return the number of rounds."""
    cdef int64_t round_count = 0
    cdef size_t seat
    session.caster = 0
    session.throw_count = 0
    session.first_leaders = 0
    while session.throw_count <= session.max_throws:
        session.active_seats = 0
        for seat in range(session.seat_count):
            session.active_seats |= <u64>(session.coins[seat] > 0) << seat
        if round_count == max_rounds or popcount(session.active_seats) < 2:
            break
        play_round(session)
        round_count += 1
    return round_count


cdef inline int64_t run_sessions(
    Session* session, RoundFunction play_round, bankrolls, int64_t max_rounds, int64_t throw_budget, results
) except -2:
    """Play sessions until `results` is full or `throw_budget` is spent. `max_rounds` is -1 for no limit.

    Each session writes a row of int64 to `results`: each seat's coins, the rounds, the throws and `first_leaders`.
    Return the number of sessions, or -1 if one of them exceeds `session.max_throws`.
    """
    cdef size_t seat_count = session.seat_count
    cdef size_t row_length = seat_count + 3
    cdef const int64_t* initial_coins = <const int64_t*>get_read_pointer(bankrolls, 8 * seat_count)
    cdef int64_t row_count = get_byte_count(results) // (8 * row_length)
    cdef int64_t session_count = 0
    cdef int64_t round_count
    session.coins = <int64_t*>get_write_pointer(results, 0)
    with nogil:
        while session_count < row_count and throw_budget > 0:
            memcpy(session.coins, initial_coins, 8 * seat_count)
            round_count = play_session(session, play_round, max_rounds)
            if session.throw_count > session.max_throws:
                session_count = -1
                break
            session.coins[seat_count] = round_count
            session.coins[seat_count + 1] = session.throw_count
            session.coins[seat_count + 2] = session.first_leaders
            session.coins += row_length
            throw_budget -= session.throw_count
            session_count += 1
    return session_count
