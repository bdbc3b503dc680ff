"""Objects that own threads, locks or subprocesses work in the child of a fork, and go on working in the parent."""

import multiprocessing
import threading
from contextlib import closing

import pytest

from tavern_solve import Limits, Prover, RaceTablebase, Searcher, Turn, load_game
from tavern_solve.arena.expectimax import ExpectimaxPlayer
from tavern_solve.arena.isolated import IsolatedPlayer
from tavern_solve.arena.mcts import MctsPlayer
from tavern_solve.arena.players.engine import EnginePlayer
from tests.helpers.support import PROGRAM

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")

TIMEOUT_SECONDS = 120
MERRILS = load_game("merrils")
RACE = load_game("ad-elta-stelpur")
WIN_IN_FIVE = MERRILS.position("ww./.../.../.....w/.../.../bb. w 0 0")


def call_in_fork(function):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(function()))
    with receiver:
        with sender:
            process.start()
        try:
            assert receiver.poll(TIMEOUT_SECONDS), "the child process is deadlocked"
            return receiver.recv()
        finally:
            process.kill()
            process.join()


def test_used_searcher_works_after_fork():
    searcher = Searcher(MERRILS, threads=2, hash_mb=1)

    def get_search_depth():
        return searcher.analyse(MERRILS.start(), Limits(depth=4)).depth

    assert [get_search_depth(), call_in_fork(get_search_depth), get_search_depth()] == [4, 4, 4]


def test_searcher_works_after_fork_during_a_search():
    searcher = Searcher(MERRILS, threads=2, hash_mb=1)
    started = threading.Event()
    thread = threading.Thread(
        target=lambda: searcher.analyse(MERRILS.start(), Limits(depth=100), report=lambda _: started.set())
    )
    thread.start()
    try:
        assert started.wait(TIMEOUT_SECONDS)
        assert call_in_fork(lambda: searcher.analyse(WIN_IN_FIVE, Limits(depth=20)).proven.depth) == 5
    finally:
        searcher.stop()
        thread.join()


def test_locks_held_at_fork_are_free_in_the_child():
    prover = Prover(MERRILS, hash_mb=1)
    mcts = MctsPlayer(MERRILS, 20)
    expectimax = ExpectimaxPlayer(RACE)
    tables = RaceTablebase(RACE)
    records = tables.positions("1v1", sample=5, seed=1)

    def query_all():
        return (
            prover.verdict(WIN_IN_FIVE, 5),
            mcts.choose(Turn(WIN_IN_FIVE, seed=1)),
            expectimax.estimate(RACE.start(), 1),
            tables.probe_batch(records).white_wins.tolist(),
        )

    expected = query_all()
    with prover._lock, mcts._lock, expectimax._searcher._lock, tables.batch_prober._lock:
        assert call_in_fork(query_all) == expected


@pytest.mark.parametrize("kind", ["engine", "isolated"])
def test_fork_does_not_use_or_stop_the_subprocess_of_the_parents_player(kind):
    turn = Turn(WIN_IN_FIVE, limits=Limits(depth=8))
    if kind == "engine":
        player = EnginePlayer(MERRILS, [*PROGRAM, "engine", "merrils", "--no-tables"], protocol="ugi")
    else:
        player = IsolatedPlayer("search", MERRILS)

    def choose_and_close():
        with closing(player):
            return player.choose(turn)

    with closing(player):
        expected = player.choose(turn)
        assert call_in_fork(choose_and_close) == expected
        player.new_game()  # raises PlayerError if the subprocess is gone
        assert player.choose(turn) == expected
