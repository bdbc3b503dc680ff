"""Atomic replacement and locks, on simulated file systems that differ from a local Linux one."""

import errno
import fcntl
import os
import stat
import subprocess
import sys
from contextlib import closing

import pytest
from filelock import Timeout

from tavern_solve import InputError, Tablebase, load_game, match, write_dataset
from tavern_solve._util.files import delete_partial_files, open_atomic
from tavern_solve._util.locks import acquire_lock
from tavern_solve.arena.matches.journal import Journal

F_FULLFSYNC = 51  # the value on macOS


def make_failing_call(error_number):
    def fail(*_):
        raise OSError(error_number, os.strerror(error_number))

    return fail


@pytest.fixture(params=["ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def unsupported_flock(request, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", make_failing_call(getattr(errno, request.param)))


@pytest.fixture
def full_syncs(monkeypatch):
    """Simulate macOS, and return the inode numbers passed to F_FULLFSYNC. Plain fsync fails the test."""
    inodes = []
    real_fcntl = fcntl.fcntl

    def record_call(descriptor, command, *arguments):
        if command != F_FULLFSYNC:
            return real_fcntl(descriptor, command, *arguments)
        return inodes.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", record_call)
    monkeypatch.setattr(os, "fsync", lambda _: pytest.fail("fsync does not flush the drive's cache on macOS"))
    return inodes


def write_file(path, data=b"new"):
    with open_atomic(path) as file:
        file.write(data)


def test_lock_and_write_use_one_descriptor(tmp_path, monkeypatch):
    locked_descriptors = []
    monkeypatch.setattr(fcntl, "flock", lambda descriptor, _: locked_descriptors.append(descriptor))
    with open_atomic(tmp_path / "out") as file:
        assert locked_descriptors == [file.fileno()]


def test_concurrent_writers_without_flock_use_separate_partial_files(tmp_path, unsupported_flock):
    target = tmp_path / "out"
    with open_atomic(target) as first:
        first.write(b"first")
        write_file(target, b"second")
        delete_partial_files(tmp_path)
        assert target.read_text() == "second"
    assert (target.read_text(), list(tmp_path.iterdir())) == ("first", [target])


def test_tables_and_datasets_are_written_without_flock(tmp_path, unsupported_flock):
    game = load_game("merrils")
    Tablebase(game, tmp_path / "tables").build("3v2")
    dataset = write_dataset(game, tmp_path / "data", 20, slices="3v2", seed=1, tables=tmp_path / "tables")
    assert dataset.positions == 20
    assert not [*tmp_path.rglob("*.pid"), *tmp_path.rglob("*.partial"), *tmp_path.glob("data/.*")]


def test_match_directory_is_locked_without_flock(tmp_path, unsupported_flock):
    with closing(Journal(tmp_path)), pytest.raises(InputError, match="Another match is running"):
        Journal(tmp_path)
    assert match("merrils", "random", "random", games=2, max_plies=10, threads=1, seed=1, out=tmp_path).finished


def test_lock_of_killed_process_is_broken_without_flock(tmp_path, unsupported_flock):
    path = tmp_path / "lock"
    code = "import filelock, sys; lock = filelock.SoftFileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    command = [sys.executable, "-c", code, f"{path}.pid"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(Timeout):
            acquire_lock(path, timeout=0)
        holder.kill()
    with acquire_lock(path, timeout=0), pytest.raises(Timeout):
        acquire_lock(path, timeout=0)


def test_macos_flushes_file_then_directory(tmp_path, full_syncs):
    write_file(tmp_path / "out")
    assert full_syncs == [(tmp_path / "out").stat().st_ino, tmp_path.stat().st_ino]


def test_macos_flushes_match_journal_and_its_directory_entry(tmp_path, full_syncs):
    match("merrils", "random", "random", games=2, max_plies=10, threads=1, seed=1, out=tmp_path)
    first_game_index = full_syncs.index((tmp_path / "games.pgn").stat().st_ino)
    assert full_syncs[:first_game_index].count(tmp_path.stat().st_ino) >= 2  # for match.json, and for games.pgn


def test_fsync_is_used_where_full_sync_is_unsupported(tmp_path, monkeypatch):
    is_directory = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", make_failing_call(errno.ENOTSUP))
    monkeypatch.setattr(os, "fsync", lambda descriptor: is_directory.append(stat.S_ISDIR(os.fstat(descriptor).st_mode)))
    write_file(tmp_path / "out")
    assert is_directory == [False, True]


def test_failed_sync_keeps_old_file(tmp_path, monkeypatch):
    (target := tmp_path / "out").write_text("old")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", make_failing_call(errno.EIO))
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        write_file(target)
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


@pytest.mark.parametrize("link", ["hardlink_to", "symlink_to"])
def test_link_named_like_partial_file_is_not_written_through(tmp_path, link):
    (other := tmp_path / "other").write_text("old")
    getattr(tmp_path / "out.0.partial", link)(other)
    write_file(tmp_path / "out")
    assert (other.read_text(), (tmp_path / "out").read_text()) == ("old", "new")


def test_partial_file_of_another_user_is_skipped(tmp_path, monkeypatch):
    (partial := tmp_path / "out.0.partial").write_text("old")
    real_open = os.open

    def deny_existing_partial(path, flags, *arguments):
        if path == partial and not flags & os.O_EXCL:
            raise PermissionError
        return real_open(path, flags, *arguments)

    monkeypatch.setattr(os, "open", deny_existing_partial)
    write_file(tmp_path / "out")
    assert (partial.read_text(), (tmp_path / "out").read_text()) == ("old", "new")
