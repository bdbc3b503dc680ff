"""Objects that hold kernels, caches or open files can be sent to another process."""

import copy
import multiprocessing
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from tavern_solve import Limits, MissingTableError, Progress, Prover, RaceTablebase, Searcher, Tablebase, load_game
from tavern_solve.arena.encoding import Encoding
from tests.helpers.environments import every_variant

MERRILS = load_game("merrils")
WIN_IN_FIVE = MERRILS.position("ww./.../.../.....w/.../.../bb. w 0 0")


def copy_by_pickle(value):
    return pickle.loads(pickle.dumps(value))


def test_used_objects_work_in_a_spawned_process(build_tables):
    tables = build_tables("merrils", {}, "3v2")
    searcher = Searcher(MERRILS, tables, threads=2, hash_mb=1)
    prover = Prover(MERRILS, hash_mb=1)
    calls = [(tables.probe,), (searcher.choose,), (prover.verdict, 5)]
    expected = [method(WIN_IN_FIVE, *arguments) for method, *arguments in calls]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert [pool.submit(method, WIN_IN_FIVE, *arguments).result() for method, *arguments in calls] == expected


def test_tablebase_keeps_its_directory_and_limits(tmp_path, monkeypatch):
    progress = Progress()
    progress.lock = threading.Lock()  # not picklable
    monkeypatch.chdir(tmp_path)
    tables = Tablebase(
        load_game("merrils", pieces=4), "tables", threads=3, memory=10**9, build_seconds=0, progress=progress
    )
    monkeypatch.chdir(tmp_path.parent)
    restored = copy_by_pickle(tables)
    assert (restored.game, restored.path, restored.threads, restored.memory) == (tables.game, tables.path, 3, 10**9)
    with pytest.raises(MissingTableError):
        restored.stats("2v2")


def test_used_race_tablebase_pickles():
    tables = RaceTablebase(load_game("ad-elta-stelpur"))
    records = tables.positions("1v1", sample=20, seed=1)
    expected = tables.probe_batch(records)
    np.testing.assert_array_equal(copy_by_pickle(tables).probe_batch(records), expected)


@pytest.mark.parametrize("duplicate", [copy_by_pickle, copy.deepcopy])
def test_copy_of_a_used_searcher_searches_like_a_new_one(duplicate):
    searcher = Searcher(MERRILS, threads=1, hash_mb=2)
    expected = searcher.analyse(MERRILS.start(), Limits(depth=6))
    actual = duplicate(searcher).analyse(MERRILS.start(), Limits(depth=6))
    assert (actual.lines, actual.nodes) == (expected.lines, expected.nodes)
    assert len(pickle.dumps(searcher)) < 1000


@every_variant
def test_encoding_pickles(game):
    encoding = Encoding(game)
    restored = copy_by_pickle(encoding)
    assert restored.game == game
    np.testing.assert_array_equal(restored.observe(game.start()), encoding.observe(game.start()))


@every_variant
def test_pettingzoo_environment_pickles_at_every_step(game):
    pytest.importorskip("pettingzoo")
    from tavern_solve.arena.pettingzoo import env  # noqa: PLC0415 (optional extra)

    original = env(game, max_plies=8)
    restored = copy_by_pickle(original)
    original.reset(seed=1)
    restored.reset(seed=1)
    for _ in original.agent_iter():
        restored = copy_by_pickle(restored)
        np.testing.assert_equal(restored.last(), original.last())
        legal_actions = np.flatnonzero(original.last()[0]["action_mask"])
        action = legal_actions[-1] if len(legal_actions) else None
        original.step(action)
        restored.step(action)
    assert restored.agents == []
