"""Killed builds, and damaged or forged files: no wrong answer, and nothing finished is lost. `--scale N` runs more."""

import io
import json
import lzma
import multiprocessing
import os
import shutil
import signal
import stat
import struct
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from random import Random

import pytest
import zstandard
from hypothesis import strategies as st
from xxhash import xxh3_64_intdigest as checksum

from tavern_solve import DamagedTableError, Tablebase, check_proof, list_tables, load_game
from tavern_solve._util.files import delete_partial_files, open_atomic
from tavern_solve.tablebase.reader import TableFile
from tests.helpers.fuzzing import mutate_text, run_examples
from tests.helpers.games import open_tables
from tests.helpers.support import TESTS_DIRECTORY, read_table_files

# A game, a slice, and a larger slice that is built from it.
CASES = [
    ("merrils", "2v3", "3v3"),
    ("nine-mens-morris", "3v3", "2+1v3+0"),
    ("halatafl", "2vF", "3vF"),
    ("malnirala", "KvK", "KRvK"),
    ("ad-elta-stelpur", "2v1", "2v2"),
    ("ahnu-and-dhivu", "16-to-go", "20-to-go"),
]
parametrize_games = pytest.mark.parametrize(("name", "slice", "larger"), CASES, ids=[case[0] for case in CASES])
PROOF = TESTS_DIRECTORY / "data" / "proof-v1.xz"
INVALID_VALUES = [None, -1, 0, 1, 3, 255, 256, 2**31, 2**70, 0.5, float("nan"), True, "", "x", [], [0], [-1], ["x"], {}]


def kill_builds(name, slice, directory, kill_count):
    """Kill and resume builds, and return the failures. It forks, so it must run in a process with no threads."""
    game = load_game(name)
    rng = Random(name)
    failures = []
    for attempt in "warm-up", "whole":
        start_time = time.monotonic()
        open_tables(game, directory / attempt).build(slice)
    seconds = time.monotonic() - start_time
    expected = read_table_files(directory / "whole")
    work_directory = directory / "work"
    while kill_count:
        finished = read_table_files(work_directory)
        if not (child := os.fork()):
            try:
                open_tables(game, work_directory).build(slice)
                os._exit(0)
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0, 1.2 * seconds))
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        kill_count -= status == -signal.SIGKILL
        if status == 1 or not finished.items() <= read_table_files(work_directory).items() <= expected.items():
            failures.append("a build failed, or a file was lost or wrong")
        if status == 0 or not kill_count or rng.random() < 0.5:
            open_tables(game, work_directory).build(slice)
            if read_table_files(work_directory) != expected or list(work_directory.rglob("*.partial")):
                failures.append("the resumed build left other files")
            shutil.rmtree(work_directory)
    return failures


def test_builds_killed_at_random_times_resume(scale, tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for name, _, larger in CASES:
            assert pool.submit(kill_builds, name, larger, tmp_path / name, 2 * scale).result() == [], name


def test_file_is_flushed_before_it_is_renamed(tmp_path, monkeypatch):
    flushed = {}

    def record_fsync(descriptor):
        status = os.fstat(descriptor)
        assert status.st_ino not in [file.stat().st_ino for file in tmp_path.rglob("*.tvt")]
        if stat.S_ISREG(status.st_mode):
            flushed[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", record_fsync)
    Tablebase(load_game("merrils"), tmp_path).build("2v2")
    assert flushed == {file.stat().st_ino: file.stat().st_size for file in tmp_path.rglob("*.tvt")} != {}


def test_only_abandoned_partial_files_are_deleted(tmp_path):
    target = tmp_path / "out"
    (tmp_path / "out.0.partial").write_text("left by a killed writer")
    target.touch(0o600)
    with open_atomic(target) as first:
        first.write(b"first")
        with open_atomic(target) as second:
            second.write(b"second")
            (tmp_path / "other.0.partial").touch()
            delete_partial_files(tmp_path)
        assert target.read_text() == "second"
    assert (target.read_text(), target.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ("first", 0o600, [target])
    tables = Tablebase(load_game("merrils"), tmp_path)
    tables.path.mkdir()
    for operation in tables.build, tables.remove:
        (tables.path / "9v9.tvt.0.partial").touch()
        operation("1v1")
        assert not list(tmp_path.rglob("*.partial"))


def corrupt_bytes(data, rng):
    while True:
        start = rng.choice([rng.randrange(len(data)), rng.randrange(300), len(data) - rng.randint(1, 300)])
        start %= len(data)
        size = rng.choice([1, 8, 512, 4096])
        head = data[:start]
        part = data[start : start + size]
        tail = data[start + size :]
        changed = rng.choice(
            [
                head + bytes([part[0] ^ 1 << rng.randrange(8)]) + part[1:] + tail,
                head + bytes(len(part)) + tail,
                head + rng.randbytes(len(part)) + tail,
                head + tail,
                head + part + part + tail,
                head,
                head.ljust(len(data), b"\0"),
                data.replace(b"\n", b"\r\n"),
            ]
        )
        if changed != data:
            return changed


@parametrize_games
def test_corrupted_table_never_gives_a_wrong_answer(name, slice, larger, scale, tmp_path):
    game = load_game(name)
    tables = open_tables(game, tmp_path)
    tables.build(slice)
    records = tables.positions(slice, sample=200, seed=1)
    positions = game.from_array(records[::40])
    queries = [
        lambda tables: [column.tolist() for column in tables.probe_batch(records)],
        lambda tables: tables.stats(slice),
        *(lambda tables, position=position: tables.probe(position) for position in positions),
    ]
    expected_results = [query(tables) for query in queries]
    file = tables.path / f"{slice}.tvt"
    original = file.read_bytes()

    @run_examples(15 * scale)
    def check(draw):
        rng = draw(st.randoms(use_true_random=True))
        file.write_bytes(corrupt_bytes(original, rng))
        tables.store._open_tables.clear()
        for query, expected in zip(queries, expected_results, strict=True):
            with suppress(DamagedTableError):
                assert query(tables) == expected
        with pytest.raises(DamagedTableError):
            tables.verify(slice, sample=1)

    tables.remove(slice)
    tables.build(slice)
    assert file.read_bytes() == original


def pack_table_file(header, frames, summary):
    """Return a file in the documented format, with valid checksums."""
    data = b"TAVERNTB" + struct.pack("<II", 1, len(header)) + header
    seed = checksum(data)
    offsets = []
    data += struct.pack("<Q", seed)
    for block_index, frame in enumerate(frames):
        offsets.append(len(data))
        data += struct.pack("<Q", checksum(frame, (seed + block_index + 1) % 2**64)) + frame
    index = struct.pack(f"<{len(frames) + 1}Q", *offsets, len(data))
    return data + index + summary + struct.pack("<QQ", len(summary), checksum(summary, seed))


def forge_table_file(table, blocks, rng):
    header = dict(table.header)
    summary = dict(table.summary)
    frames = list(map(zstandard.compress, blocks))
    block_index = rng.randrange(len(blocks))
    fault_type = rng.randrange(6)
    if fault_type < 2:
        fields = (header, summary)[fault_type]
        key = rng.choice(list(fields))
        fields[key] = rng.choice(INVALID_VALUES)
        if rng.random() < 0.1:
            del fields[key]
    elif fault_type == 2:
        wrong_blocks = [blocks[block_index][:-1], blocks[block_index] + b"\0", b"", bytes(1 << 22)]
        frames[block_index] = rng.choice(
            [corrupt_bytes(frames[block_index], rng), frames[block_index] * 2, *map(zstandard.compress, wrong_blocks)]
        )
    elif fault_type < 5:
        size = len(blocks[block_index])
        frames[block_index] = zstandard.compress(
            rng.choice([rng.randbytes(size), bytes([rng.choice([1, 2, 254, 255])]) * size])
        )
    texts = [json.dumps(fields).encode() for fields in (header, summary)]
    if fault_type == 5:
        texts[rng.randrange(2)] = rng.choice([b"", b"[]", b"\xff", b"[" * 100_000, b"1" * 5000, b"{}"])
    return pack_table_file(texts[0], frames, texts[1])


@parametrize_games
def test_invalid_contents_with_valid_checksums_cause_no_crash(name, slice, larger, scale, tmp_path, cli):
    game = load_game(name)
    tables = open_tables(game, tmp_path)
    tables.build(larger)
    file = tables.path / f"{slice}.tvt"
    table = TableFile(file)
    cells = table.read(0, table.cell_count).tobytes()
    size = table.header["block_cells"] * table.cell_bytes
    blocks = [cells[start : start + size] for start in range(0, len(cells), size)]
    texts = [json.dumps(fields).encode() for fields in (table.header, table.summary)]
    file.write_bytes(pack_table_file(texts[0], list(map(zstandard.compress, blocks)), texts[1]))
    assert open_tables(game, tmp_path).verify(slice, sample=100)
    positions = game.from_array(tables.positions(slice, sample=20, seed=1))
    statuses = set()

    @run_examples(6 * scale)
    def check(draw):
        rng = draw(st.randoms(use_true_random=True))
        file.write_bytes(forge_table_file(table, blocks, rng))
        tables.store._open_tables.clear()
        list_tables(tmp_path)
        for command in ["tables", "stats", name, slice], ["probe", name, "--position", rng.choice(positions)]:
            statuses.add(cli(*command, "--tables", tmp_path, "--threads", 1).status)
        with suppress(DamagedTableError):
            tables.export(slice, io.BytesIO(), sample=100, seed=1)
        with suppress(DamagedTableError):
            tables.verify(slice, sample=100, seed=1)
        tables.remove(larger)
        with suppress(DamagedTableError):
            tables.build(larger)

    assert {1} <= statuses <= {0, 1}


def test_corrupted_proof_never_gives_a_wrong_answer(scale, tmp_path):
    game = load_game("halatafl", diagonals="all")
    original = PROOF.read_bytes()
    directory = Tablebase(game, tmp_path).path
    directory.mkdir()

    @run_examples(10 * scale)
    def check(draw):
        rng = draw(st.randoms(use_true_random=True))
        (directory / "proof.xz").write_bytes(corrupt_bytes(original, rng))
        with suppress(DamagedTableError):
            assert Tablebase(game, tmp_path, build_seconds=0).probe(game.start()).depth == 228
            assert lzma.decompress((directory / "proof.xz").read_bytes()) == lzma.decompress(original)


def test_mutated_certificate_is_rejected_with_a_reason(scale, tmp_path):
    lines = lzma.decompress(PROOF.read_bytes()).decode().splitlines()
    header = json.loads(lines[0])

    def replace_one_value(mapping):
        return st.builds(
            lambda key, value: mapping | {key: value}, st.sampled_from(list(mapping)), st.sampled_from(INVALID_VALUES)
        )

    headers = st.just(header) | replace_one_value(header)
    headers |= replace_one_value(header["rules"]).map(lambda rules: header | {"rules": rules})

    @run_examples(50 * scale)
    def check(draw):
        text = draw(mutate_text("\n".join([json.dumps(draw(headers)), *lines[1:4]])))
        (tmp_path / "proof").write_bytes(text.encode(errors="surrogateescape"))
        result = check_proof(tmp_path / "proof")
        assert result.reason and not result.valid


def test_probe_uses_a_proof_only_after_it_is_verified(tmp_path, monkeypatch):
    game = load_game("halatafl", diagonals="all")
    file = Tablebase(game, tmp_path).path / "proof.xz"
    file.parent.mkdir()
    shutil.copy(PROOF, file)
    assert Tablebase(game, tmp_path).probe(game.start()).depth == 228
    with monkeypatch.context() as patch:
        patch.setattr("tavern_solve.games.halatafl.strategy.check_proof", None)
        assert Tablebase(game, tmp_path).probe(game.start()).depth == 228
    file.write_bytes(lzma.compress(lzma.decompress(PROOF.read_bytes()).replace(b":227", b":27"), preset=0))
    with pytest.raises(DamagedTableError, match="Delete it"):
        Tablebase(game, tmp_path).probe(game.start())
