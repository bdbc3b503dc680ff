"""Builds that are rejected, interrupted, resumed and run concurrently."""

import errno
import os
import shutil
import signal
import subprocess
import time
from types import SimpleNamespace

import pytest

from tavern_solve import MissingTableError, Progress, ResourceError, Tablebase, load_game
from tests.helpers.support import PROGRAM, read_table_files

GAME = load_game("merrils", pieces=5)
TARGET = "4+1v4+1"


def start_build(directory, *options, game="merrils", **environment):
    command = [*PROGRAM, "tables", "build", game, TARGET, "--tables", directory, *options]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    )


def wait_for_exit(process):
    _, errors = process.communicate(timeout=200)
    return process.returncode, errors


@pytest.fixture(scope="module")
def expected_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("expected")
    Tablebase(GAME, directory, threads=1).build(TARGET)
    return read_table_files(directory)


def test_thread_count_does_not_change_the_files(expected_files, tmp_path):
    Tablebase(GAME, tmp_path, threads=5).build(TARGET)
    assert read_table_files(tmp_path) == expected_files


def test_portable_kernels_write_the_same_files(expected_files, tmp_path):
    command = [PROGRAM[0], "-c", "import _tavern_ext.mills as kernels; print(kernels.__file__)"]
    assert "portable" in subprocess.check_output(
        command, env=os.environ | {"TAVERN_SOLVE_KERNELS": "portable"}, text=True
    )
    assert wait_for_exit(start_build(tmp_path, TAVERN_SOLVE_KERNELS="portable"))[0] == 0
    assert read_table_files(tmp_path) == expected_files


def test_two_builds_share_a_directory(expected_files, tmp_path):
    builds = [start_build(tmp_path), start_build(tmp_path)]
    assert [wait_for_exit(build)[0] for build in builds] == [0, 0]
    assert read_table_files(tmp_path) == expected_files


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_build_resumes(signal_number, expected_files, tmp_path):
    build = start_build(tmp_path)
    while not list(tmp_path.glob("*/4v4.tvt")):
        assert build.poll() is None
        time.sleep(0.005)
    build.send_signal(signal_number)
    status, errors = wait_for_exit(build)
    assert status == (1 if signal_number == signal.SIGINT else -signal.SIGKILL)
    assert "Traceback" not in errors
    modification_times = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*/[1-4]v[1-4].tvt")}
    assert len(read_table_files(tmp_path)) < len(expected_files)
    assert wait_for_exit(start_build(tmp_path))[0] == 0
    assert read_table_files(tmp_path) == expected_files
    assert modification_times == {file: file.stat().st_mtime_ns for file in modification_times}
    assert not list(tmp_path.rglob("*.partial"))


def test_full_disk_loses_no_finished_slice(expected_files, tmp_path, monkeypatch):
    free_bytes = 3_000_000
    real_pwrite = os.pwrite

    def write_until_disk_is_full(descriptor, data, offset):
        nonlocal free_bytes
        if free_bytes <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = real_pwrite(descriptor, data[:free_bytes], offset)
        free_bytes -= written
        return written

    with monkeypatch.context() as patch, pytest.raises(ResourceError, match="same command"):
        patch.setattr(os, "pwrite", write_until_disk_is_full)
        Tablebase(GAME, tmp_path).build(TARGET)
    kept_count = len(read_table_files(tmp_path))
    assert 0 < kept_count < len(expected_files)
    assert not list(tmp_path.rglob("*.partial"))
    assert Tablebase(GAME, tmp_path).build(TARGET).present >= kept_count - 1
    assert read_table_files(tmp_path) == expected_files


def test_build_over_memory_or_disk_limit_is_rejected_before_any_work(tmp_path, monkeypatch):
    with pytest.raises(ResourceError, match="GB of memory, and the limit is 1 GB"):
        Tablebase(load_game("merrils"), tmp_path, memory=10**9).solve()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(ResourceError, match="MB of disk"):
        Tablebase(GAME, tmp_path).solve()
    assert not list(tmp_path.iterdir())


def test_probe_builds_only_quick_tables(tmp_path):
    events = []

    class RecordingProgress(Progress):
        def note(self, text):
            events.append(text)

        def advance(self, fraction, label):
            events.append(fraction)

    game = load_game("merrils")
    tables = Tablebase(game, tmp_path, progress=RecordingProgress())
    with pytest.raises(MissingTableError, match=r"tables build merrils 0\+9v0\+9 .* about .* GB of disk"):
        tables.probe(game.start())
    assert tables.built() == events == []
    assert tables.probe(game.position(".b./.../b../w...../.../.w./.b. w 0 0"))[:2] == ("loss", 20)
    assert "2v3 is missing" in events[0]
    assert "of memory" in events[1]
    assert events[2:] == pytest.approx(sorted(events[2:]))
    assert events[-1] == pytest.approx(1)
