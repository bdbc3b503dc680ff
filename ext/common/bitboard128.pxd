"""Bitboards of 128 bits. Test one with `if` or `!= 0`: as a `bint` it would be truncated to 32 bits."""

from common.bits cimport lsb, msb, popcount, u64

cdef extern from "common/shims.h" nogil:
    ctypedef unsigned long long u128 "tavern_u128"

    # The same bits in a SIMD register. Only &, |, ^ and ~ apply to it.
    ctypedef unsigned long Vector128 "tavern_vector128"


cdef inline Vector128 load128(const u128* bits) noexcept nogil:
    return (<const Vector128*>bits)[0]


cdef inline u128 bit128(int index) noexcept nogil:
    return (<u128>1) << index


cdef inline bint test_bit128(const u128* bits, size_t index) noexcept nogil:
    return (<const u64*>bits)[index >> 6] >> (index & 63) & 1


cdef inline int popcount128(u128 bits) noexcept nogil:
    return popcount(<u64>bits) + popcount(<u64>(bits >> 64))


cdef inline bint has_single_bit(u128 bits) noexcept nogil:
    return bits != 0 and bits & (bits - 1) == 0


# The next two select a half by arithmetic, because a branch would be unpredictable. `bits` must not be 0.
cdef inline int lsb128(u128 bits) noexcept nogil:
    cdef u64 is_upper = <u64>bits == 0
    return lsb(<u64>bits | <u64>(bits >> 64) & -is_upper) + <int>(is_upper << 6)


cdef inline int msb128(u128 bits) noexcept nogil:
    cdef u64 is_upper = <u64>(bits >> 64) != 0
    return msb(<u64>(bits >> 64) | <u64>bits & (is_upper - 1)) + <int>(is_upper << 6)


cdef inline int pop_lsb128(u128* bits) noexcept nogil:
    """Clear the least significant set bit, and return its index."""
    cdef int index = lsb128(bits[0])
    bits[0] &= bits[0] - 1
    return index
