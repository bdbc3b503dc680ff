"""Double-double arithmetic, for residuals. A value is the unevaluated sum of two doubles, the larger one first."""

from libc.math cimport fma


cdef inline void add_product(double* total, double amount, const double* factor) noexcept nogil:
    """Add `amount * factor` to `total`. `total` and `factor` are double-doubles."""
    # A compiler could fuse a plain product with the sum below, which would invalidate the error terms.
    cdef double product = fma(amount, factor[0], 0)
    cdef double error = fma(amount, factor[1], fma(amount, factor[0], -product))

    # Knuth's TwoSum adds the product, and a second TwoSum renormalises the pair.
    cdef double rounded_sum = total[0] + product
    cdef double added = rounded_sum - total[0]
    error += total[1] + ((total[0] - (rounded_sum - added)) + (product - added))
    total[0] = rounded_sum + error
    added = total[0] - rounded_sum
    total[1] = (rounded_sum - (total[0] - added)) + (error - added)
