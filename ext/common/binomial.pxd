"""The table of binomial coefficients with which every tablebase index ranks sets of points.

Each extension module has its own copy of the table, and must call `init_binomials` once, on import.
"""

from common.bits cimport debug_assert, u64

# In C, because Cython cannot define an array in a .pxd file that has no module.
cdef extern from * nogil:
    """
    enum { TAVERN_MAX_BINOMIAL_N = 100, TAVERN_MAX_BINOMIAL_K = 18 };
    static uint64_t tavern_binomials[TAVERN_MAX_BINOMIAL_K + 1][TAVERN_MAX_BINOMIAL_N + 1];
    """
    enum:
        MAX_BINOMIAL_N "TAVERN_MAX_BINOMIAL_N"
        MAX_BINOMIAL_K "TAVERN_MAX_BINOMIAL_K"
    u64 _binomials "tavern_binomials"[MAX_BINOMIAL_K + 1][MAX_BINOMIAL_N + 1]


cdef inline void init_binomials() noexcept nogil:
    """Fill the table by Pascal's rule. The few coefficients that exceed 64 bits saturate."""
    cdef size_t n
    cdef size_t k
    cdef u64 total
    for n in range(MAX_BINOMIAL_N + 1):
        _binomials[0][n] = 1
    for k in range(1, MAX_BINOMIAL_K + 1):
        for n in range(k, MAX_BINOMIAL_N + 1):
            total = _binomials[k][n - 1] + _binomials[k - 1][n - 1]
            _binomials[k][n] = total if total >= _binomials[k][n - 1] else <u64>-1


cdef inline u64 binomial(size_t n, size_t k) noexcept nogil:
    """Return the number of ways to choose `k` of `n` items, which is 0 if `k` exceeds `n`."""
    debug_assert(n <= MAX_BINOMIAL_N and k <= MAX_BINOMIAL_K and _binomials[0][0] == 1)
    return _binomials[k][n]
