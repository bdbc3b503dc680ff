"""What version 0.1.0 wrote, in tests/data, is still read and is still what is written."""

import csv
import io

import numpy as np
import pytest

from tavern_solve import check_proof, list_tables, load_game, read_positions
from tavern_solve.tablebase.reader import TableFile
from tests.helpers.games import BOARD_GAMES, open_tables
from tests.helpers.support import TESTS_DIRECTORY

DATA_DIRECTORY = TESTS_DIRECTORY / "data"
SLICES = {
    "merrils": "2v1",
    "halatafl": "1vF",
    "malnirala": "KvK",
    "ad-elta-stelpur": "1v1",
    "ahnu-and-dhivu": "6-to-go",
}


@pytest.mark.parametrize(("name", "slice"), SLICES.items())
def test_stored_tables_and_exports_match_new_ones(name, slice, tmp_path):
    game = load_game(name)
    stored = open_tables(game, DATA_DIRECTORY / "tables-v1", build_seconds=0)
    rebuilt = open_tables(game, tmp_path)
    rebuilt.build(slice)
    assert [result.slice for result in stored.verify()] == rebuilt.built()
    for file in rebuilt.path.glob("*.tvt"):  # the bytes may differ with the version of Zstandard
        old = TableFile(stored.path / file.name)
        new = TableFile(file)
        assert (old.header, old.summary) == (new.header, new.summary)
        assert np.array_equal(old.read(0, old.cell_count), new.read(0, new.cell_count))

    rows = np.load(DATA_DIRECTORY / "exports-v1" / f"{name}.npy")
    text = (DATA_DIRECTORY / "exports-v1" / f"{name}.csv").read_text()
    fields = ("value", "depth") if name in BOARD_GAMES else ("white_wins", "error")
    assert [column.tolist() for column in stored.probe_batch(rows)] == [rows[field].tolist() for field in fields]
    assert [position for _, position in read_positions(game, io.StringIO(text))] == game.from_array(rows)
    rebuilt.export(slice, tmp_path / "all.csv")
    written = (tmp_path / "all.csv").read_text()
    assert set(text.splitlines()) <= set(written.splitlines())
    assert next(csv.reader(io.StringIO(written))) == ["position", *fields]


def test_stored_tables_are_listed():
    listing = list_tables(DATA_DIRECTORY / "tables-v1")
    assert ({table.game for table in listing.tables}, listing.errors) == (set(SLICES), [])


def test_stored_certificate_is_valid():
    result = check_proof(DATA_DIRECTORY / "proof-v1.xz")
    assert (result.valid, result.depth, result.positions, result.rules["diagonals"]) == (True, 228, 22933, "all")
