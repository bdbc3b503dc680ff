"""Reference figures that were computed without this code. Each file in reference/ names its source."""

import pytest

from tavern_solve import load_game, perft
from tests.helpers.support import load_reference_entries

MAX_QUICK_NODES = 2_000_000_000


@pytest.mark.parametrize("entry", load_reference_entries("perft", "position"))
def test_perft(entry, request):
    position = load_game(entry["game"], **entry["rules"]).position(entry["position"])
    counts = [count for count in entry["counts"] if count < MAX_QUICK_NODES or request.config.getoption("--large")]
    assert [perft(position, depth + 1) for depth in range(len(counts))] == counts


@pytest.mark.parametrize("entry", load_reference_entries("slices", "slice"))
def test_slice_statistics(entry, build_tables):
    stats = build_tables(entry["game"], entry["rules"], entry["slice"]).stats(entry["slice"])
    for field in ("wins", "draws", "losses", "longest_win", "longest_loss"):
        assert getattr(stats, field) == entry[field], field


@pytest.mark.parametrize("entry", load_reference_entries("classes", "slice"))
def test_symmetry_classes(entry, build_tables):
    stats = build_tables(entry["game"], entry["rules"], entry["slice"]).stats(entry["slice"])
    assert stats.classes == (entry["wins"], entry["draws"], entry["losses"])
    assert (stats.longest_win, stats.longest_loss) == (entry["longest_win"], entry["longest_loss"])


@pytest.mark.parametrize("entry", load_reference_entries("values", "position"))
def test_value(entry, build_tables):
    tables = build_tables(entry["game"], entry["rules"], entry["slice"])
    assert tables.probe(tables.game.position(entry["position"]))[:2] == (entry["value"], entry["depth"])
