"""Seeded random numbers: Steele, Lea and Flood's SplitMix64. The generator's state is one u64."""

from common.bits cimport u32, u64


cdef inline u64 mix_bits(u64 bits) noexcept nogil:
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return bits ^ bits >> 31


cdef inline u64 seed_stream(u64 seed, u64 stream_index) noexcept nogil:
    """Return the initial state of one of the independent streams of `seed`."""
    return mix_bits(mix_bits(seed) + stream_index)


cdef inline u64 next_random(u64* rng) noexcept nogil:
    """Advance the generator, and return 64 random bits."""
    rng[0] += 0x9E3779B97F4A7C15ULL
    return mix_bits(rng[0])


cdef inline u32 random_below(u64* rng, u32 bound) noexcept nogil:
    """Return an integer in range(bound), uniform to within 2**-48. `bound` must be below 2**16."""
    return (next_random(rng) >> 16) * bound >> 48
