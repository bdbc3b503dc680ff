"""Tests of Halatafl's tables, against the naive rules."""

import hashlib
import json
import struct
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import strategies as st

from tavern_solve import InputError, Tablebase, load_game
from tavern_solve.games.halatafl import solver
from tests.helpers.depth_tables import assert_value_is_minimax, force_cell_bytes, rewrite_table
from tests.helpers.fuzzing import run_examples
from tests.helpers.support import ROOT, read_table_files
from tests.oracles.boards import halatafl as naive

RULE_SETS = [rules for _, rules in naive.VARIANTS] + [{"min_geese": 4}, {"min_geese": 4, "diagonals": "none"}]


@pytest.mark.parametrize("rules", RULE_SETS, ids=str)
def test_values_follow_from_the_naive_moves(rules):
    tables = Tablebase(load_game("halatafl", **rules))
    oracle = naive.Rules("halatafl", **rules)

    @run_examples(200)
    def check_position(draw):
        rng = draw(st.randoms(use_true_random=True))
        assert_value_is_minimax(tables, oracle, oracle.make_random_position(rng, rng.randint(0, 4)))

    tables.build(["4vF", "+Fv4"])
    assert tables.verify([name for name in tables.built() if name.strip("+Fv") < "5"], sample=400_000, seed=1)


@pytest.mark.parametrize("min_geese", [3, 4])
def test_every_value_verifies_where_both_sides_win_often(min_geese, build_tables):
    tables = build_tables("halatafl", {"min_geese": min_geese, "stalled_geese": "lose", "diagonals": "none"}, "4vF")
    assert all(result.checked == result.cells for result in tables.verify(["4vF", "Fv4"]))


@pytest.mark.parametrize(
    "rules", [{"min_geese": 5}, {"stalled_geese": "lose"}, {"diagonals": "none", "multi_jump": True}], ids=str
)
def test_five_geese_verify(rules, build_tables):
    assert all(
        result.checked == result.cells
        for result in build_tables("halatafl", rules, "+Fv5").verify(["5vF", "Fv5", "+Fv5"])
    )


@pytest.mark.parametrize(("slice", "position_count"), [("2vF", 42570), ("Fv2", 42570), ("+Fv2", 990), ("Fv0", 45)])
def test_statistics_match_probes(slice, position_count, build_tables):
    tables = build_tables("halatafl", {}, slice)
    records = tables.positions(slice)
    stats = tables.stats(slice)
    _, depths = tables.probe_batch(records)
    assert len(np.unique(records)) == position_count == stats.wins + stats.draws + stats.losses
    assert Counter(depths[depths >= 0].tolist()) == stats.histogram
    classes = {}
    for position, depth in zip(tables.game.from_array(records), depths.tolist(), strict=True):
        ranks = str(position)[:-2].split("/")
        classes[min(tuple(ranks), tuple(rank[::-1] for rank in ranks))] = "draw" if depth < 0 else depth % 2
    assert stats.classes == tuple(Counter(classes.values())[value] for value in (1, "draw", 0))


def test_the_digest_follows_the_documented_order(build_tables):
    tables = build_tables("halatafl", {}, "Fv2")
    by_rank = sorted(naive.POINTS, key=lambda point: point[::-1])
    left = [point for point in by_rank if point[0] < 5]
    right = [(10 - file, rank) for file, rank in left]
    middle = [point for point in by_rank if point[0] == 5]

    def get_sort_key(geese, points):
        return len(set(geese) & set(points)), sum(1 << points.index(goose) for goose in geese if goose in points)

    rows = [geese for geese in combinations(by_rank, 2) if get_sort_key(geese, left) >= get_sort_key(geese, right)]
    rows.sort(
        key=lambda geese: (
            get_sort_key(geese, left),
            get_sort_key(geese, right)[0],
            get_sort_key(geese, middle),
            get_sort_key(geese, right),
        )
    )
    digest = hashlib.sha256()
    for geese in rows:
        for fox in (point for point in left + right + middle if point not in geese):
            depth = tables.probe(tables.game.position(naive.format_position(geese, fox, "f"))).depth
            digest.update(struct.pack("<H", 0 if depth is None else depth + 1))
    assert tables.digests("Fv2") == {"Fv2": digest.hexdigest()}


@pytest.mark.parametrize("extra_plies", [220, 240, 1000])
def test_depths_past_255_do_not_wrap(extra_plies, tmp_path):
    """No known ending is that deep, so `extra_plies` are added to a slice that the others depend on."""
    game = load_game("halatafl")
    tables = Tablebase(game, tmp_path)
    tables.build("1vF")
    rewrite_table(tables, "1vF", lambda codes: codes + extra_plies)
    tables = Tablebase(game, tmp_path)
    dependent_slices = ["2vF", "Fv2", "+Fv2", "3vF", "Fv3"]
    tables.build(dependent_slices)
    assert tables.stats("Fv3").longest_win == 33 + extra_plies
    assert all(result.checked == result.cells for result in tables.verify(dependent_slices))


def test_threads_and_two_byte_cells_give_the_same_files(tmp_path, monkeypatch):
    game = load_game("halatafl", min_geese=3, multi_jump=True)
    Tablebase(game, tmp_path / "narrow", threads=1).build("+Fv4")
    monkeypatch.setattr(solver, "_ROWS_PER_PART", 500)
    force_cell_bytes(monkeypatch, solver, 2)
    Tablebase(game, tmp_path / "wide", threads=4).build("+Fv4")
    assert read_table_files(tmp_path / "narrow") == read_table_files(tmp_path / "wide") != {}


def test_slice_names_and_dependencies():
    tables = Tablebase(load_game("halatafl", min_geese=2))
    assert tables.endings(3) == ["2vF", "Fv2", "3vF", "Fv3"]
    assert set(tables.dependencies(" + f V 3").edges) == {
        ("+Fv3", "3vF"),
        ("3vF", "Fv3"),
        ("Fv3", "3vF"),
        ("Fv3", "2vF"),
        ("2vF", "Fv2"),
        ("Fv2", "2vF"),
    }
    assert tables.reachable()[-1] == "+Fv18"
    for name, cause in [("19vF", "has 18 geese"), ("5v4", "not a slice")]:
        with pytest.raises(InputError, match=cause):
            tables.plan(name)


@pytest.mark.parametrize("selection", [["14vF"], ["--all"], ["--up-to", 12]])
def test_slice_over_the_memory_limit_is_rejected_with_its_size(cli, tmp_path, selection):
    for command in ["build"], ["publish", "--out", tmp_path / "out.json"]:
        run = cli("tables", *command, "halatafl", *selection, "--tables", tmp_path)
        assert (run.status, list(tmp_path.iterdir())) == (1, [])
        assert "cells in all" in run.err
        assert "B of memory, and only" in run.err


def test_the_tables_commands(cli, tmp_path):
    def run_tables_command(*arguments):
        return cli("tables", *arguments, "--tables", tmp_path)

    assert len(run_tables_command("build", "halatafl", "--up-to", 2, "+Fv2", "--json").json["slices"]) == 5
    assert "+Fv2" in run_tables_command("list", "halatafl").out
    assert run_tables_command("list", "halatafl", "--rule", "stalled_geese=lose", "--json").out == ""
    assert "All " in run_tables_command("verify", "halatafl").out
    rows = run_tables_command("export", "halatafl", "+Fv1").out.splitlines()[1:]
    probed = cli("probe", "halatafl", "--file", "-", "--json", stdin="\n".join(row[:55] for row in rows).encode())
    assert [f"{result['position']},{result['value']},{result['depth']}" for result in probed.objects] == rows != []
    assert len(run_tables_command("remove", "halatafl", "--all", "--json").objects) == 6


@pytest.mark.parametrize("stalled_geese", ["pass", "lose"])
def test_the_published_statistics_are_current(stalled_geese, build_tables, request):
    published = json.loads((ROOT / "tables" / f"halatafl-endings-{stalled_geese}.json").read_text())
    assert published["rules"]["stalled_geese"] == stalled_geese
    assert len(published["slices"]) == 14
    for entry in published["slices"][: 14 if request.config.getoption("--large") else 8]:
        tables = build_tables("halatafl", published["rules"], entry["slice"])
        actual = tables.stats(entry["slice"]).as_json() | {"sha256": tables.digests(entry["slice"])[entry["slice"]]}
        assert entry.items() <= actual.items()
