"""Detects which build of the kernels this processor should run."""

from common.bits cimport cpu_has_fast_avx2


def has_fast_avx2():
    """Return whether the processor has the instructions of the avx2 build, and runs them fast."""
    return bool(cpu_has_fast_avx2())
