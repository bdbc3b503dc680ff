"""Integer types, bit operations and compiler intrinsics that all kernels share."""

cdef extern from "common/shims.h" nogil:
    # Declared here and not taken from libc.stdint, whose uint64_t Cython ranks above 128-bit types.
    ctypedef unsigned char u8 "uint8_t"
    ctypedef unsigned short u16 "uint16_t"
    ctypedef unsigned int u32 "uint32_t"
    ctypedef unsigned long u64 "uint64_t"

    # A SIMD register. Only &, |, ^ and ~ apply to it.
    ctypedef unsigned long Vector "tavern_vector"
    enum:
        CACHE_LINE_VECTORS "TAVERN_CACHE_LINE_VECTORS"  # the number of Vectors in a cache line
        AVX2 "TAVERN_AVX2"  # true in the build for AVX2 and BMI2

    int popcount "tavern_popcount"(u64 bits)
    # The index of the least and of the most significant set bit. `bits` must not be 0.
    int lsb "tavern_lsb"(u64 bits)
    int msb "tavern_msb"(u64 bits)

    void prefetch "tavern_prefetch"(const void* address)
    void* aligned_alloc "tavern_aligned_alloc"(size_t size)
    void aligned_free "tavern_aligned_free"(void* address)
    bint is_flag_set "tavern_is_flag_set"(const u8* address)  # a volatile read, for flags that another thread sets
    bint cpu_has_fast_avx2 "tavern_cpu_has_fast_avx2"()
    void debug_assert "tavern_assert"(bint condition)  # checked only in a TAVERN_SOLVE_SANITIZE build

    # These work only where AVX2 is true.
    u32 pext "tavern_pext"(u32 bits, u32 mask)
    u64 pext64 "tavern_pext64"(u64 bits, u64 mask)
    u32 pdep "tavern_pdep"(u32 bits, u32 mask)
    u32 movemask "tavern_movemask"(const u8* address)  # the top bit of each of 32 bytes


cdef inline u64 bit(size_t index) noexcept nogil:
    return (<u64>1) << index


cdef inline u64 next_subset(u64 bits) noexcept nogil:
    """Return the next greater integer with the same popcount (Gosper's hack)."""
    cdef u64 filled = bits | (bits - 1)
    return (filled + 1) | (((~filled & (filled + 1)) - 1) >> (lsb(bits | bit(62)) + 1))
