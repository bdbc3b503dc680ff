"""CPU and memory limits, read from simulated cgroup file systems."""

import os
import subprocess
import sys
from types import SimpleNamespace

import proclimits
import psutil
import pytest

from tavern_solve import ResourceError, Searcher, Tablebase, load_game
from tavern_solve._util import resources
from tavern_solve._util.resources import get_available_memory, get_cpu_count
from tests.helpers.support import PROGRAM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups are a Linux feature")

MB = 1 << 20
HOST_CPU_COUNT = 64
HOST_AVAILABLE_MB = 100_000
JOB = "slurm/uid_1000/job_7"
TASK = f"{JOB}/step_0/task_0"


class FakeCgroups:
    """A hierarchy of either version, in which this process belongs to TASK and nothing is limited at first."""

    def __init__(self, root, version):
        self.root = root
        self.version = version
        self.write_files("", {"cgroup.controllers": "cpu memory"})
        parts = TASK.split("/")
        for length in range(len(parts) + 1):
            self.set_memory("/".join(parts[:length]), None)
            self.set_cpu_quota("/".join(parts[:length]), None)

    def write_files(self, group, contents):
        (self.root / group).mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (self.root / group / name).write_text(f"{content}\n")

    def set_memory(self, group, limit_mb, anonymous_mb=0, active_cache_mb=0, inactive_cache_mb=0):
        usage = (anonymous_mb + active_cache_mb + inactive_cache_mb) * MB
        counters = [f"active_file {active_cache_mb * MB}", f"inactive_file {inactive_cache_mb * MB}"]
        if self.version == 1:  # the keys without a prefix leave out descendants
            counters = ["active_file 0", "inactive_file 0", *(f"total_{counter}" for counter in counters)]
            limit = limit_mb * MB if limit_mb else (1 << 63) - 4096
            contents = {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": usage}
        else:
            contents = {"memory.max": limit_mb * MB if limit_mb else "max", "memory.current": usage}
        self.write_files(group, contents | {"memory.stat": "\n".join(counters)})

    def set_cpu_quota(self, group, cpus):
        quota = cpus and round(cpus * 100_000)
        if self.version == 1:
            self.write_files(group, {"cpu.cfs_quota_us": quota or -1, "cpu.cfs_period_us": 100_000})
        else:
            self.write_files(group, {"cpu.max": f"{quota or 'max'} 100000"})


def clear_caches():
    proclimits.clear_cache()
    resources._read_cpu_quota.cache_clear()


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def cgroups(request, tmp_path, monkeypatch):
    root = tmp_path / "cgroup"
    filesystem = "cgroup cgroup rw,cpu,memory" if request.param == 1 else "cgroup2 cgroup2 rw"
    system_files = {
        "_PROC_SELF_CGROUP": f"4:cpu,memory:/{TASK}" if request.param == 1 else f"0::/{TASK}",
        "_PROC_SELF_MOUNTINFO": f"40 36 0:36 / {root} rw,relatime - {filesystem}",
        "_PROC_MEMINFO": f"MemTotal: {2 * HOST_AVAILABLE_MB * 1024} kB",
        "_SYS_CPU_ONLINE": f"0-{HOST_CPU_COUNT - 1}",
    }
    for name, content in system_files.items():
        (tmp_path / name).write_text(f"{content}\n")
        monkeypatch.setattr(f"proclimits._cgroup.{name}", tmp_path / name)
    monkeypatch.setattr(os, "process_cpu_count", lambda: HOST_CPU_COUNT)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=HOST_AVAILABLE_MB * MB))
    clear_caches()
    yield FakeCgroups(root, request.param)
    clear_caches()


def test_host_values_apply_without_limits(cgroups):
    assert (get_cpu_count(), get_available_memory()) == (HOST_CPU_COUNT, HOST_AVAILABLE_MB * MB)


@pytest.mark.parametrize("group", ["", JOB, TASK], ids=["container", "job", "task"])
def test_usage_is_subtracted_and_page_cache_is_not(cgroups, group):
    cgroups.set_memory(group, 8000, anonymous_mb=1000, active_cache_mb=4000, inactive_cache_mb=3000)
    assert get_available_memory() == 7000 * MB


def test_usage_of_sibling_groups_counts_against_a_shared_limit(cgroups):
    cgroups.set_memory(TASK, 4000, anonymous_mb=100)
    cgroups.set_memory(JOB, 8000, anonymous_mb=7500)
    assert get_available_memory() == 500 * MB


def test_host_memory_applies_under_a_larger_limit(cgroups):
    cgroups.set_memory(JOB, HOST_AVAILABLE_MB + 1000)
    assert get_available_memory() == HOST_AVAILABLE_MB * MB


def test_jobs_that_exceed_the_limit_are_refused(cgroups, tmp_path):
    cgroups.set_memory(JOB, 8000, anonymous_mb=7990)
    with pytest.raises(ResourceError, match="memory"):
        Tablebase(load_game("merrils"), tmp_path / "tables").build("3v3")
    with pytest.raises(ResourceError, match="memory"):
        Searcher(load_game("merrils"), hash_mb=512)


@pytest.mark.parametrize(("quota", "expected"), [(0.25, 1), (2, 2), (2.5, 3), (100, HOST_CPU_COUNT)])
def test_cpu_quota_sets_the_default_thread_count(cgroups, quota, expected):
    cgroups.set_cpu_quota(JOB, quota)
    cgroups.set_cpu_quota(TASK, 200)
    game = load_game("merrils")
    assert Tablebase(game).threads == expected
    assert Tablebase(game, threads=7).threads == 7


@pytest.mark.parametrize(
    "arguments", [["--help"], ["probe", "merrils", "--position", "ww./.../.../.....w/.../.../bb. w 0 0"]]
)
def test_quick_commands_do_not_read_limits(build_tables, arguments):
    build_tables("merrils", {}, "3v2")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run([*PROGRAM, *arguments], env=environment, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "proclimits" not in imports


def test_affinity_mask_applies_under_a_larger_quota(cgroups, monkeypatch):
    cgroups.set_cpu_quota(JOB, 8)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    assert get_cpu_count() == 4
