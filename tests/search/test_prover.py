"""Proof search agrees with the tables, and with a naive search on the naive rules."""

import random

import numpy as np
import pytest

from tavern_solve import InputError, Prover, load_game
from tavern_solve.search.prover import NOT_WITHIN, OUT_OF_NODES, OutOfNodesError

ENDINGS = [
    ("merrils", {}, "4v2", 9),
    ("merrils", {}, "2v4", 8),
    ("merrils", {"pieces": 3}, "2+1v1+1", 7),
    ("merrils", {"mills_safe": False, "min_pieces": 3}, "4v3", 9),
    ("nine-mens-morris", {}, "3v3", 5),
    ("nine-mens-morris", {}, "4v3", 6),
    ("halatafl", {}, "Fv2", 9),
    ("halatafl", {"diagonals": "none"}, "Fv2", 9),
    ("halatafl", {"multi_jump": True, "min_geese": 2}, "Fv3", 9),
    ("halatafl", {"stalled_geese": "lose"}, "Fv3", 7),
    ("malnirala", {}, "KRvK", 7),
    ("malnirala", {}, "KvKB", 6),
    ("malnirala", {"cross": []}, "KPvK", 7),
    ("malnirala", {}, "KKvK", 5),
]


@pytest.mark.parametrize(("name", "rules", "slice", "plies"), ENDINGS, ids=str)
def test_depths_match_the_tables(build_tables, name, rules, slice, plies):
    tables = build_tables(name, rules, slice)
    records = tables.positions(slice, sample=20_000, seed=1)
    depths = tables.probe_batch(records).depths
    # Positions on both sides of the horizon, which a uniform sample hardly holds.
    indices = np.concatenate([np.flatnonzero(depths == depth)[:25] for depth in range(-1, plies + 5)])
    expected = np.where(depths[indices] <= plies, depths[indices], NOT_WITHIN)
    assert len(set(expected)) > 1
    assert Prover(tables.game, hash_mb=1).depths(records[indices], plies).tolist() == expected.tolist()


def compute_naive_depth(position, plies):
    if outcome := position.outcome():
        return 0 if outcome.winner else None
    if not plies:
        return None
    depths = [compute_naive_depth(successor, plies - 1) for _, successor in position.successors()]
    if losses := [depth for depth in depths if depth is not None and depth % 2 == 0]:
        return min(losses) + 1
    return None if None in depths else max(depths) + 1


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("merrils", {"pieces": 5}),
        ("nine-mens-morris", {"min_pieces": 7}),
        ("halatafl", {"min_geese": 16}),
        ("malnirala", {}),
    ],
    ids=str,
)
def test_last_plies_of_random_games_match_naive_search(name, rules):
    game = load_game(name, **rules)
    rng = random.Random(3)
    prover = Prover(game, hash_mb=1)
    decided_count = 0
    for _ in range(6):
        line = [game.start()]
        while len(line) < 600 and (moves := line[-1].legal_moves()):
            line.append(line[-1].play(rng.choice(moves)))
        for position in line[-4:]:
            plies = 2 if len(position.legal_moves()) > 25 else 3
            depth = compute_naive_depth(position, plies)
            assert prover.verdict(position, plies).depth == depth
            decided_count += bool(depth)
    assert decided_count >= 4


def test_winning_and_losing_moves(build_tables):
    tables = build_tables("nine-mens-morris", {}, "3v3")
    prover = Prover(tables.game)
    seen_depths = set()
    for position in tables.game.from_array(tables.positions("3v3", sample=25, seed=2)):
        for value, depths_by_move in (
            ("win", prover.winning_moves(position, 5)),
            ("loss", prover.losing_moves(position, 5)),
        ):
            ranked = tables.rank_moves(position)
            assert depths_by_move == {
                move: verdict.depth for move, verdict in ranked if verdict.value == value and verdict.depth <= 5
            }
            seen_depths |= set(depths_by_move.values())
    assert seen_depths == {1, 2, 3, 4, 5}


def test_node_limit_gives_no_answer():
    game = load_game("malnirala")
    prover = Prover(game)
    with pytest.raises(OutOfNodesError, match="Allow more nodes"):
        prover.verdict(game.start(), 7, nodes=1000)
    assert prover.depths(game.to_array([game.start()]), 7, nodes=1000).tolist() == [OUT_OF_NODES]
    assert prover.verdict(game.start(), 3).value == "unknown"
    win_in_five = load_game("merrils").position("ww./.../.../.....w/.../.../bb. w 0 0")
    with pytest.raises(OutOfNodesError):
        Prover(win_in_five.game).verdict(win_in_five, 5, nodes=1)


def test_invalid_arguments_are_rejected():
    game = load_game("merrils")
    prover = Prover(game)
    records = game.to_array([game.start()] * 2)
    for plies in -1, 1000:
        with pytest.raises(InputError, match="plies must be from 0 to 100"):
            prover.winning_moves(game.start(), plies)
    records["turn"][1] = 7
    with pytest.raises(InputError, match="Record 1"):
        prover.depths(records, 3)
    with pytest.raises(InputError, match="halatafl"):
        prover.verdict(load_game("halatafl").start(), 3)
