/* Everything that depends on the compiler or the processor. Written for GCC and Clang. */
#ifndef TAVERN_SHIMS_H
#define TAVERN_SHIMS_H
#include <stdint.h>
#include <stdlib.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tavern-solve needs a little-endian processor"
#endif

/* Preconditions are checked only where setup.py defines TAVERN_ASSERTIONS. */
#ifdef TAVERN_ASSERTIONS
#include <stdio.h>
#define tavern_assert(condition) do { if (!(condition)) { \
    fprintf(stderr, "%s:%d: a precondition of %s failed\n", __FILE__, __LINE__, __func__); abort(); } } while (0)
#else
#define tavern_assert(condition) ((void)(condition))
#endif

/* Aligned as NumPy and Python align their memory. */
typedef unsigned __int128 tavern_u128 __attribute__((aligned(8)));
typedef __int128 tavern_i128;
typedef uint64_t tavern_vector128 __attribute__((vector_size(16), aligned(8)));

#define tavern_popcount(x) __builtin_popcountll(x)
#define tavern_lsb(x) __builtin_ctzll(x)
#define tavern_msb(x) (63 ^ __builtin_clzll(x))
/* Without the asm, GCC drops every call to a function that does nothing but prefetch. */
#define tavern_prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
#define tavern_aligned_alloc(size) aligned_alloc(64, size)
#define tavern_aligned_free(address) free(address)
#define tavern_is_flag_set(address) (*(volatile const uint8_t *)(address))

#if defined(__AVX2__) && defined(__BMI2__)
#include <immintrin.h>
#define TAVERN_AVX2 1
#define TAVERN_VECTOR_BYTES 32
#define tavern_pext(x, mask) _pext_u32(x, mask)
#define tavern_pext64(x, mask) _pext_u64(x, mask)
#define tavern_pdep(x, mask) _pdep_u32(x, mask)
#define tavern_movemask(address) ((uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)(address))))
#else
#define TAVERN_AVX2 0
#define TAVERN_VECTOR_BYTES 16
#define tavern_pext(x, mask) 0
#define tavern_pext64(x, mask) 0
#define tavern_pdep(x, mask) 0
#define tavern_movemask(address) 0
#endif

typedef uint64_t tavern_vector __attribute__((vector_size(TAVERN_VECTOR_BYTES), aligned(8)));
#define TAVERN_CACHE_LINE_VECTORS (64 / TAVERN_VECTOR_BYTES)

/* The greater of two lower bounds and of two upper bounds, in one instruction where there is one. */
typedef struct { uint32_t low, high; } tavern_bounds;
#if TAVERN_AVX2
typedef __m128i tavern_best;
#define tavern_best_from(floor) _mm_set1_epi32(floor)
#define tavern_better(best, bounds) _mm_max_epu32(best, _mm_loadl_epi64((const __m128i *)(bounds)))
#define tavern_best_bounds(best) ((tavern_bounds){_mm_cvtsi128_si32(best), _mm_extract_epi32(best, 1)})
#else
typedef tavern_bounds tavern_best;
#define tavern_best_from(floor) ((tavern_best){floor, floor})
#define tavern_max(a, b) ((a) > (b) ? (a) : (b))
#define tavern_better(best, b) ((tavern_best){tavern_max(best.low, (b)->low), tavern_max(best.high, (b)->high)})
#define tavern_best_bounds(best) (best)
#endif

/* AMD's families 15h and 17h (up to Zen 2) run pext in microcode, slower than the portable code. */
#ifdef __x86_64__
#define tavern_cpu_has_fast_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") \
    && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h"))
#else
#define tavern_cpu_has_fast_avx2() 0
#endif

#endif
