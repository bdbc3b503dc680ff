"""Accumulators for a linear evaluation, which is a weighted sum of features.

A game counts its features once, for the fused type `Features`. With a `WeightedSum` that code evaluates a position,
and with a `FeatureVector` it writes the row from which the weights are fitted.
"""

cdef enum:
    WEIGHT_SCALE = 8  # units of weight in one point of score

ctypedef struct WeightedSum:
    const short* weights
    int total

ctypedef struct FeatureVector:
    short* values

ctypedef fused Features:
    WeightedSum
    FeatureVector


cdef inline void add_feature(Features* features, size_t index, int value) noexcept nogil:
    if Features is WeightedSum:
        features.total += features.weights[index] * value
    else:
        features.values[index] += value
