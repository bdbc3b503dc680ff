"""The table file format: round trips, and the detection of corruption."""

import shutil
from random import Random

import numpy as np
import pytest

from tavern_solve import DamagedTableError, Tablebase, list_tables, load_game
from tavern_solve._util.threads import ThreadPool
from tavern_solve.tablebase import writer
from tavern_solve.tablebase.reader import TableFile

GAME = load_game("merrils")


@pytest.fixture
def tables(tmp_path):
    Tablebase(GAME, tmp_path).build("3v2")
    return Tablebase(GAME, tmp_path)


@pytest.mark.parametrize("cell_bytes", [1, 2])
@pytest.mark.parametrize("count", [1, writer.BLOCK_BYTES, 6_000_001])
def test_written_cells_are_read_back(cell_bytes, count, tmp_path):
    rng = np.random.default_rng(count)
    cells = rng.integers(256**cell_bytes, size=count).astype(f"<u{cell_bytes}")
    with ThreadPool(3) as thread_pool:
        identity = {"game": "any", "rules": {}, "slice": "any"}
        writer.write_table(tmp_path / "t.tvt", identity, cells, cell_bytes, {"note": 1}, thread_pool)
        table = TableFile(tmp_path / "t.tvt")
        cell_indices = np.sort(rng.integers(count, size=500))
        assert np.array_equal(table.read_all(thread_pool), cells)
        assert np.array_equal(table.take(cell_indices, thread_pool), cells[cell_indices])
    assert np.array_equal(table.read(count // 3, count), cells[count // 3 :])
    assert [table.read_cell(cell_index) for cell_index in cell_indices.tolist()] == cells[cell_indices].tolist()
    assert (table.header["slice"], table.summary) == ("any", {"note": 1})
    assert [file.name for file in tmp_path.iterdir()] == ["t.tvt"]


def test_every_corrupted_byte_is_detected(tables):
    file = tables.path / "3v2.tvt"
    original = file.read_bytes()
    rng = Random(6)
    offsets = [*range(260), *range(len(original) - 450, len(original)), *rng.sample(range(len(original)), 200)]
    flipped = [
        original[:offset] + bytes([original[offset] ^ 1 << rng.randrange(8)]) + original[offset + 1 :]
        for offset in offsets
    ]
    truncated = [original[:length] for length in (0, 5, 16, 100, len(original) // 2, len(original) - 1)]
    spliced = [
        original[:1000] + bytes(512) + original[1512:],
        original[:1000] + original[1001:],
        original + b"\n",
        original * 2,
    ]
    for corrupted in [*flipped, *truncated, *spliced]:
        file.write_bytes(corrupted)
        with pytest.raises(DamagedTableError), ThreadPool(1) as thread_pool:
            TableFile(file).read_all(thread_pool)


def test_probe_reads_only_its_block(tables):
    positions = GAME.from_array(tables.positions("3v2", sample=300, seed=1))
    expected = list(map(tables.probe, positions))
    file = tables.path / "3v2.tvt"
    original = file.read_bytes()
    file.write_bytes(original[:1000] + bytes(8) + original[1008:])
    reopened = Tablebase(GAME, tables.path.parent)
    error_count = 0
    for position, verdict in zip(positions, expected, strict=True):
        try:
            assert reopened.probe(position) == verdict
        except DamagedTableError as error:
            assert "tables remove merrils 3v2" in str(error)
            error_count += 1
    assert 0 < error_count < len(positions) / 2


def test_foreign_files_are_rejected(tables, tmp_path):
    other = Tablebase(load_game("merrils", flying=True), tmp_path)
    other.build("3v2")
    assert other.path != tables.path
    for source, cause in [
        (other.path / "3v2.tvt", "rules"),
        (tables.path / "2v3.tvt", "slice"),
        (__file__, "not a table"),
    ]:
        shutil.copy(source, tables.path / "3v2.tvt")
        with pytest.raises(DamagedTableError, match=cause):
            tables.stats("3v2")
        with pytest.raises(DamagedTableError, match=cause):
            tables.build("3v3")
    assert len(list_tables(tmp_path).errors) == 1
    tables.remove("3v2")
    assert tables.stats("3v2").wins == 425040


def test_later_format_version_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "VERSION", 2)
    Tablebase(GAME, tmp_path).build("1v1")
    with pytest.raises(DamagedTableError, match="Upgrade"):
        Tablebase(GAME, tmp_path).stats("1v1")


@pytest.mark.parametrize("change", ["deeper", "drawn"])
def test_verify_detects_a_wrong_value_with_valid_checksums(change, tables):
    store = Tablebase(GAME, tables.path.parent).store
    slice = store.partition.parse_slice("3v2")
    with ThreadPool(1) as thread_pool:
        codes = store.open_table(slice.key).read_all(thread_pool)
        cell = np.flatnonzero(codes)[-7]
        codes[cell] = codes[cell] + 2 if change == "deeper" else 0
        store.partition.save_codes(store, slice, codes, thread_pool)
    with pytest.raises(DamagedTableError, match="the moves give win"):
        tables.verify("3v2")
