"""The CPUs and memory that this process may use.

Containers, systemd and Slurm set their limits through Linux control groups (cgroups). `proclimits` reads those, in
versions 1 and 2, from the process's own group up to the root. It is imported on first use, to keep start-up short.
"""

import math
import os
from functools import cache
from pathlib import Path

from tavern_solve._util.lazy import proclimits, psutil


def get_cpu_count() -> int:
    """Return the number of CPUs in the affinity mask, or the CPU quota rounded up if that is smaller."""
    cpu_count = os.process_cpu_count() or 1
    return min(cpu_count, math.ceil(_read_cpu_quota() or cpu_count))


def get_available_memory() -> int:
    """Return the bytes that can be allocated on the machine and under every cgroup limit, counting page cache."""
    host_available = psutil.virtual_memory().available
    budget = proclimits.get_memory_budget()
    if budget is None:
        return host_available
    # `budget.available` counts only the inactive page cache as free. Table files that were read twice are on the
    # active list, which can fill the whole limit, and the kernel reclaims that too before it kills a process.
    cgroup_directory = proclimits.describe().memory_limit_level
    active_cache = _read_active_cache(Path(cgroup_directory)) if cgroup_directory else 0
    return min(host_available, budget.limit, budget.available + active_cache)


@cache
def _read_cpu_quota() -> float | None:
    return proclimits.get_cpu_limit()


def _read_active_cache(cgroup_directory: Path) -> int:
    """Read the bytes of active page cache in a cgroup and its descendants. Version 1 prefixes that key."""
    counters = dict(map(str.split, (cgroup_directory / "memory.stat").read_text().splitlines()))
    return int(counters.get("total_active_file", counters.get("active_file", 0)))
