"""The races' win probabilities against naive solvers and reference figures, and their table files."""

import json
import os
import subprocess
from random import Random

import numpy as np
import pytest

from tavern_solve import DamagedTableError, MissingTableError, Progress, ResourceError, load_game, simulate
from tavern_solve._util.threads import ThreadPool
from tavern_solve.games.ad_elta_stelpur import solver as ring_solver
from tavern_solve.games.ahnu_and_dhivu import partition as dragon_partition
from tavern_solve.tablebase.probability.tablebase import RaceTablebase
from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.writer import write_table
from tests.helpers.support import PROGRAM, ROOT, TESTS_DIRECTORY, format_test_id, read_table_files
from tests.oracles.races import NAIVE_RACES, NaiveAdEltaStelpur

RING = "ad-elta-stelpur"
DRAGONS = "ahnu-and-dhivu"
REFERENCE = json.loads((TESTS_DIRECTORY / "data/races.json").read_text())
SMALL_GAMES = [(RING, {"counters": 3}), (DRAGONS, {"holes": 14, "pieces": 4})]


def parametrize_games(*pairs):
    return pytest.mark.parametrize(("name", "rules"), pairs, ids=[format_test_id(*pair) for pair in pairs])


def open_race_tables(name, rules, *directory, **options):
    return RaceTablebase(load_game(name, **rules), *directory, **options)


@pytest.mark.parametrize(
    ("name", "entry"),
    [(name, entry) for name, key in ((RING, "ad_elta_stelpur"), (DRAGONS, "ahnu_races")) for entry in REFERENCE[key]],
)
def test_reference_values(name, entry):
    tables = open_race_tables(
        name, {key: value for key, value in entry.items() if key not in ("white_wins", "sampled")}
    )
    chance, error = tables.solve()
    assert abs(chance - entry["white_wins"]) <= error <= 1e-6
    for sample in entry["sampled"]:
        chance, error = tables.probe(tables.game.position(sample["position"]))
        assert abs(chance - sample["white_wins"]) <= error <= 1e-6


@parametrize_games(
    (RING, {"counters": 1}),
    (DRAGONS, {"holes": 8, "pieces": 3}),
    (DRAGONS, {"holes": 8, "pieces": 3, "must_move": False}),
    (DRAGONS, {"holes": 6, "pieces": 6}),
    (DRAGONS, {"holes": 30, "pieces": 1, "must_move": False}),
    (DRAGONS, {"holes": 2, "pieces": 1}),
)
def test_every_value_is_within_its_bound(name, rules):
    naive = NAIVE_RACES[name](**rules)
    tables = open_race_tables(name, rules)
    exact = naive.solve()
    probabilities, errors = tables.probe_batch(
        tables.game.to_array(tables.game.position(naive.format_position(state)) for state in exact)
    )
    assert (abs(probabilities - list(exact.values())) <= errors + 1e-12).all()
    assert errors.max() < 1e-6


@pytest.mark.parametrize(("slices", "counter_count"), [(["3v3"], 3), (["6v2"], 6)])
def test_ring_values_follow_from_the_naive_moves(slices, counter_count):
    naive = NaiveAdEltaStelpur(counter_count)
    tables = open_race_tables(RING, {})
    rng = Random(4)
    tables.build(slices)
    built = tables.built()
    checked_count = 0

    def probe_white_wins(state):
        return tables.probe(tables.game.position(naive.format_position(state))).white_wins

    while checked_count < 25:
        state = naive.make_random_position(rng)
        if tables.slice_of(tables.game.position(naive.format_position(state))) in built:
            best = min if state[2] else max
            expected_value = sum(
                chance * best(map(probe_white_wins, naive.list_successors(state, roll)))
                for roll, chance in naive.rolls.items()
            )
            assert probe_white_wins(state) == pytest.approx(expected_value, abs=2e-6)
            checked_count += 1


def test_bounds_hold_when_stopped_early_or_stored_coarsely(tmp_path, monkeypatch):
    fine_tables = [open_race_tables(*case) for case in SMALL_GAMES]
    for tables in fine_tables:
        tables.solve()
    monkeypatch.setattr(ring_solver, "_DEFAULT_TOLERANCE", 0.01)
    monkeypatch.setattr(dragon_partition, "_MAX_PRECISE_CELLS", 100)
    for fine, name, min_difference in zip(fine_tables, ("3v3", "50"), (1e-4, 5e-5), strict=True):
        coarse = RaceTablebase(fine.game, tmp_path)
        records = fine.positions(name)
        (probabilities, error) = coarse.probe_batch(records)
        (exact, exact_error) = fine.probe_batch(records)
        assert (abs(probabilities - exact) <= error + exact_error).all()
        assert abs(probabilities - exact).max() > min_difference
        coarse.verify(name, sample=2000, seed=1)
    assert error.max() <= 1e-4


@parametrize_games(*SMALL_GAMES)
def test_files_depend_only_on_the_rules(name, rules, tmp_path, monkeypatch):
    open_race_tables(name, rules, tmp_path / "one", threads=1).solve()
    command = [*PROGRAM, "solve", *load_game(name, **rules).cli_arguments.split(), "--tables", tmp_path / "portable"]
    subprocess.run(command, env=os.environ | {"TAVERN_SOLVE_KERNELS": "portable"}, check=True, capture_output=True)
    monkeypatch.setattr(ring_solver, "_count_pool_bytes", lambda engine, group: 40 * engine.count_cells(group[0].key))
    open_race_tables(name, rules, tmp_path / "many", threads=3).solve()
    assert (
        read_table_files(tmp_path / "one")
        == read_table_files(tmp_path / "many")
        == read_table_files(tmp_path / "portable")
    )


@parametrize_games(*SMALL_GAMES)
def test_interrupted_build_resumes_to_the_same_files(name, rules, tmp_path):
    class InterruptingProgress(Progress):
        def advance(self, fraction, label):
            if fraction > 0.6:
                raise KeyboardInterrupt

    interrupted = open_race_tables(name, rules, tmp_path / "parts", progress=InterruptingProgress())
    with pytest.raises(KeyboardInterrupt):
        interrupted.solve()
    assert 1 < len(interrupted.built()) < len(interrupted.reachable())
    interrupted.remove(interrupted.built()[0])
    modification_times = {file: file.stat().st_mtime_ns for file in interrupted.path.glob("*.tvt")}
    assert (
        open_race_tables(name, rules, tmp_path / "parts").solve()
        == open_race_tables(name, rules, tmp_path / "whole").solve()
    )
    assert read_table_files(tmp_path / "parts") == read_table_files(tmp_path / "whole")
    assert modification_times == {file: file.stat().st_mtime_ns for file in modification_times}


@pytest.mark.parametrize("name", [RING, DRAGONS])
def test_large_builds_are_rejected_before_any_work(name, tmp_path):
    tables = open_race_tables(name, {}, tmp_path, memory=10**9)
    with pytest.raises(MissingTableError, match=r"tables build .* of memory"):
        tables.probe(tables.game.start())
    with pytest.raises(ResourceError, match="limit is 1 GB"):
        tables.solve()
    assert not tables.built()


@pytest.mark.parametrize(("name", "slice"), [(RING, "2v2"), (DRAGONS, "12-to-go")])
def test_verify_detects_a_wrong_value_and_a_corrupted_block(name, slice, tmp_path):
    tables = open_race_tables(name, {}, tmp_path)
    tables.build(slice)
    assert all(checked_count == cells for _, checked_count, cells in tables.verify())
    path = tables.path / f"{slice}.tvt"
    table = TableFile(path)
    codes = table.read(0, table.cell_count).copy()
    codes[len(codes) // 2] += table.summary["scale"] // 100_000
    with ThreadPool(1) as workers:
        write_table(path, table.header, codes, table.cell_bytes, table.summary, workers)
    with pytest.raises(DamagedTableError, match="is wrong"):
        open_race_tables(name, {}, tmp_path).verify(slice)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(DamagedTableError, match="checksum"):
        open_race_tables(name, {}, tmp_path).verify(slice, sample=1)


def test_statistics_count_every_arrangement():
    tables = open_race_tables(RING, {})
    points = range(24)
    records = np.array(
        [(1 << w, 1 << a | 1 << b, 0) for w in points for a in points for b in range(a) if w not in (a, b)],
        tables.game.dtype,
    )
    probabilities = tables.probe_batch(records).white_wins
    (stats,) = tables.stats("1v2")
    assert (stats.positions, stats.least, stats.greatest) == (len(records), probabilities.min(), probabilities.max())
    assert stats.mean == pytest.approx(probabilities.mean(), abs=1e-12)
    assert stats.histogram == np.histogram(probabilities, 16, (0, 1))[0].tolist()
    assert tables.probe(tables.game.position(stats.greatest_position)).white_wins == stats.greatest


@parametrize_games((RING, {"counters": 2}), (DRAGONS, {"holes": 10, "pieces": 2, "must_move": False}))
def test_simulation_matches_the_solved_value(name, rules):
    game = load_game(name, **rules)
    run = simulate(game, 30_000, seed=1, threads=1)
    wins = run.get_estimate("white_wins")
    assert wins.mean == pytest.approx(RaceTablebase(game).solve().white_wins, abs=0.01)
    assert run.estimates == simulate(game, 30_000, seed=1, threads=3).estimates
    logged_run = simulate(game, 60, seed=2, log=True, names="Ann,Bo")
    assert logged_run.get_estimate("white_wins").mean == np.mean(
        [lines[-1].startswith("Ann wins") for lines in logged_run.log]
    )
    assert logged_run.get_estimate("turns").mean == pytest.approx(run.get_estimate("turns").mean, rel=0.35)


@pytest.mark.parametrize(("name", "small_slices"), [(RING, ["3v3", "6v1"]), (DRAGONS, ["25"])])
@pytest.mark.parametrize("is_whole_game", [False, True])
def test_published_results_are_reproduced(name, small_slices, is_whole_game, request):
    if is_whole_game and not request.config.getoption("--large"):
        pytest.skip("needs --large DIR")
    published = json.loads((ROOT / "tables" / f"{name}.json").read_text())
    tables = open_race_tables(name, {})
    digests = {entry["slice"]: entry["sha256"] for entry in published["slices"]}
    if is_whole_game:
        assert tables.solve() == (published["start"]["white_wins"], published["start"]["error"])
        tables.verify(tables.reachable(), sample=300, seed=1)
    assert published["start"]["error"] <= 1e-6
    assert max(entry["error"] for entry in published["slices"]) <= 1e-4
    assert all(
        stats.sha256 == digests[stats.slice] for stats in tables.stats(list(digests) if is_whole_game else small_slices)
    )


@parametrize_games(*SMALL_GAMES)
def test_two_builds_share_a_directory(name, rules, tmp_path):
    command = [*PROGRAM, "solve", *load_game(name, **rules).cli_arguments.split(), "--tables", tmp_path / "shared"]
    builds = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
    open_race_tables(name, rules, tmp_path / "serial").solve()
    assert [build.wait() for build in builds] == [0, 0]
    assert read_table_files(tmp_path / "shared") == read_table_files(tmp_path / "serial")
