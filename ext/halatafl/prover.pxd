"""Finds the positions in which the geese win without ever allowing a jump, one formation at a time.

A *formation* is the set of flocks with given numbers of geese on each rank. A sideways step stays in the formation, and
a forward step leads to a formation that is already solved. The flocks form an array with one axis for each rank; the
first rank varies fastest. A *pattern* is the set of geese on one rank.

The result is a *trapped mask* for each flock: the points at which the fox, to move, has no jump and loses.
"""

from libc.string cimport memset

from common.bits cimport bit, lsb, popcount, u8, u16, u64
from halatafl.rules cimport Rules, get_jump_directions

cdef enum:
    RANK_COUNT = 9
    MAX_RANK_WIDTH = 9
    MAX_ROUND = 254

ctypedef struct Axis:
    size_t shift  # the bit of the rank's first point
    size_t width  # the number of points on the rank
    size_t length  # the number of patterns
    size_t stride
    u16 patterns[126]  # in ascending order; 126 is binomial(9, 4)

# In C, because Cython cannot define an array in a .pxd file that has no module.
cdef extern from * nogil:
    """
    static uint8_t pattern_ranks[1 << 9];
    """
    u8 pattern_ranks[1 << MAX_RANK_WIDTH]  # by pattern: its index among those with as many geese


cdef inline void init_pattern_ranks() noexcept:
    """Fill pattern_ranks. The module calls this on import."""
    cdef u8 pattern_counts[MAX_RANK_WIDTH + 1]
    cdef int pattern
    memset(pattern_counts, 0, sizeof(pattern_counts))
    for pattern in range(1 << MAX_RANK_WIDTH):
        pattern_ranks[pattern] = pattern_counts[popcount(pattern)]
        pattern_counts[popcount(pattern)] += 1


cdef inline size_t get_axis_index(const Axis* axis, u64 flock) noexcept nogil:
    return pattern_ranks[flock >> axis.shift & (bit(axis.width) - 1)]


cdef inline u64 get_points_without_jump(const Rules* rules, u64 flock, u64 fox_points) noexcept nogil:
    cdef u64 remaining = fox_points
    while remaining:
        fox_points ^= remaining & -remaining if get_jump_directions(rules, flock, lsb(remaining)) else 0
        remaining &= remaining - 1
    return fox_points


cdef inline void add_forward_steps(
    const Rules* rules,
    const Axis* axes,
    size_t flock_count,
    const Axis* successor_axes,
    const u64* trapped_masks,
    u64* winning_masks,
) noexcept nogil:
    """OR into `winning_masks` the successor's `trapped_masks` after each step from the rank of `axes[0]` to the next.

    The indices on all other axes are the same in both formations.
    """
    cdef size_t block
    cdef size_t origin_pattern
    cdef size_t target_pattern
    cdef size_t index
    cdef size_t step
    cdef size_t step_count
    cdef size_t inner_size = axes[0].stride
    cdef size_t offsets[3 * MAX_RANK_WIDTH]
    cdef u64 flock
    cdef u64 remaining
    cdef u64 steps
    cdef u64 successor
    cdef u64 mask
    cdef u64* destination
    cdef const u64* source
    cdef size_t block_size = axes[1].stride * axes[1].length
    cdef size_t successor_block_size = successor_axes[1].stride * successor_axes[1].length
    for target_pattern in range(axes[1].length):
        for origin_pattern in range(axes[0].length):
            remaining = <u64>axes[0].patterns[origin_pattern] << axes[0].shift
            flock = remaining | <u64>axes[1].patterns[target_pattern] << axes[1].shift
            step_count = 0
            while remaining:
                steps = rules.goose_steps[lsb(remaining)] & ~flock & (bit(axes[1].width) - 1) << axes[1].shift
                while steps and step_count < 3 * MAX_RANK_WIDTH:
                    successor = flock ^ (remaining & -remaining) ^ (steps & -steps)
                    offsets[step_count] = (
                        get_axis_index(successor_axes, successor) * inner_size
                        + get_axis_index(successor_axes + 1, successor) * successor_axes[1].stride
                    )
                    step_count += 1
                    steps &= steps - 1
                remaining &= remaining - 1
            for block in range(flock_count // block_size):
                destination = (
                    winning_masks + block * block_size + target_pattern * axes[1].stride + origin_pattern * inner_size
                )
                source = trapped_masks + block * successor_block_size
                if inner_size < 4:
                    for index in range(inner_size):
                        mask = destination[index]
                        for step in range(step_count):
                            mask |= source[offsets[step] + index]
                        destination[index] = mask
                    continue
                for step in range(step_count):
                    for index in range(inner_size):
                        destination[index] |= source[offsets[step] + index]
