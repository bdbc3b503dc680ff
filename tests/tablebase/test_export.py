"""Sampling and exporting the positions of a depth table."""

import csv

import numpy as np
import pytest

from tavern_solve import InputError, Tablebase, load_game

GAME = load_game("merrils", pieces=4)


@pytest.fixture
def tables():
    return Tablebase(GAME)


def test_full_export_holds_every_arrangement(tables, tmp_path):
    assert tables.export("3v2", tmp_path / "all.npy") == 425040
    rows = np.load(tmp_path / "all.npy")
    assert len(np.unique(rows["white"].astype(np.int64) << 24 | rows["black"])) == 425040
    values, depths = tables.probe_batch(rows)
    assert np.array_equal(values, rows["value"])
    assert np.array_equal(depths, rows["depth"])
    assert rows["depth"].max() == 23


@pytest.mark.parametrize("slice", ["3v3", "2+2v3+1"])
def test_csv_sample_is_seeded_and_correct(tables, tmp_path, slice):
    files = [tmp_path / name for name in ("a.csv", "b.CSV", "c.csv")]
    for file, seed in zip(files, (1, 1, 2), strict=True):
        tables.export(slice, file, sample=500, seed=seed)
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()
    rows = list(csv.DictReader(files[0].read_text().splitlines()))
    assert len({row["position"] for row in rows}) == 500
    for row in rows:
        position = GAME.position(row["position"])
        assert tables.slice_of(position) == slice
        assert tables.probe(position)[:2] == (row["value"], int(row["depth"]) if row["depth"] else None)


def test_sample_is_uniform(tables):
    stats = tables.stats("3v3")
    values, _ = tables.probe_batch(tables.positions("3v3", sample=100_000, seed=3))
    assert np.mean(values == 1) == pytest.approx(stats.wins / (stats.wins + stats.draws + stats.losses), abs=0.006)


def test_failed_export_keeps_the_old_file(tables, tmp_path):
    file = tmp_path / "kept.csv"
    file.write_text("mine")
    for arguments in ({"sample": 0}, {"format": "xlsx"}, {"sample": 5, "seed": -1}):
        with pytest.raises(InputError):
            tables.export("3v3", file, **arguments)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(file, "mine")]
