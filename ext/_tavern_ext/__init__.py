"""The compiled kernels of tavern-solve. Private: use the `tavern_solve` package.

Each kernel is compiled once for each variant. The variant's directory joins this package's search path,
so `_tavern_ext.mills` is the build that suits the processor.
"""

import os
from pathlib import Path

from _tavern_ext import cpu

_PACKAGE_DIRECTORY = Path(cpu.__file__).parent
_PORTABLE_ONLY = os.environ.get("TAVERN_SOLVE_KERNELS", "").strip().lower() == "portable"

_HAS_AVX2_BUILD = (_PACKAGE_DIRECTORY / "avx2").is_dir()
VARIANT = "avx2" if cpu.has_fast_avx2() and _HAS_AVX2_BUILD and not _PORTABLE_ONLY else "portable"
__path__.append(str(_PACKAGE_DIRECTORY / VARIANT))
