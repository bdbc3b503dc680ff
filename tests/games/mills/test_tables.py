"""Tests of the mill games' tables, against the naive rules."""

import hashlib
import struct
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import strategies as st

from tavern_solve import Tablebase, load_game
from tavern_solve.games.mills import board as mill_board
from tavern_solve.games.mills import solver
from tests.helpers.depth_tables import assert_value_is_minimax, force_cell_bytes, rewrite_table
from tests.helpers.fuzzing import run_examples
from tests.helpers.support import read_table_files
from tests.oracles.boards import merrils as naive

RULE_SETS = [
    {"pieces": 4, "min_pieces": min_pieces, "flying": flying, "mills_safe": mills_safe}
    for min_pieces, flying, mills_safe in product([1, 2, 3], [False, True], [False, True])
]


@pytest.mark.parametrize("rules", RULE_SETS, ids=str)
def test_values_follow_from_the_naive_moves(rules):
    """Random positions have arbitrary hands, so this covers slices that no game reaches."""
    tables = Tablebase(load_game("merrils", **rules))
    oracle = naive.Rules("merrils", **rules)

    @run_examples(120)
    def check_position(draw):
        assert_value_is_minimax(tables, oracle, oracle.make_random_position(draw(st.randoms(use_true_random=True))))

    assert tables.verify(sample=5000, seed=1)


@pytest.mark.parametrize(
    ("game", "slice"),
    [
        ("merrils", "9v1"),
        ("merrils", "7+1v0+1"),
        ("merrils", "1v0+2"),
        ("nine-mens-morris", "3v6"),
        ("nine-mens-morris", "2v3"),
    ],
)
def test_unbalanced_slices_verify(game, slice, build_tables):
    (result,) = build_tables(game, {}, slice).verify(slice, sample=300_000, seed=1)
    assert result.checked == min(result.cells, 300_000)


def test_statistics_match_probes(build_tables):
    tables = build_tables("merrils", {}, "3v2")
    _, depths = tables.probe_batch(tables.positions("3v2"))
    assert Counter(depths.tolist()) == tables.stats("3v2").histogram


def test_the_digest_follows_the_documented_order(build_tables):
    tables = build_tables("merrils", {}, "3v1")
    points = "b4 b6 d6 f6 f4 f2 d2 b2 c4 c5 d5 e5 e4 e3 d3 c3 a4 a7 d7 g7 g4 g1 d1 a1".split()  # noqa: SIM905

    def to_bitboard(members):
        return sum(1 << points.index(point) for point in members)

    def is_canonical(opponent, mover=()):
        return (to_bitboard(opponent), to_bitboard(mover)) == min(
            (to_bitboard(map(image.get, opponent)), to_bitboard(map(image.get, mover)))
            for image in mill_board.get_symmetries()
        )

    digest = hashlib.sha256()
    for opponent in sorted(filter(is_canonical, combinations(points, 1)), key=to_bitboard):
        for mover in sorted(combinations(set(points) - set(opponent), 3), key=to_bitboard):
            board = dict.fromkeys(points, ".") | dict.fromkeys(mover, "w") | dict.fromkeys(opponent, "b")
            depth = tables.probe(tables.game.position(naive.format_position(board, "w", {"w": 0, "b": 0}))).depth
            digest.update(struct.pack("<H", depth + 1 if depth is not None and is_canonical(opponent, mover) else 0))
    assert tables.digests("3v1") == {"3v1": digest.hexdigest()}


@pytest.mark.parametrize("extra_plies", [216, 228, 1000])
def test_depths_past_255_do_not_wrap(extra_plies, tmp_path):
    """No known ending is that deep, so `extra_plies` are added to a slice that the others depend on."""
    game = load_game("merrils", pieces=4)
    tables = Tablebase(game, tmp_path)
    tables.build("2v3")
    rewrite_table(tables, "2v3", lambda codes: np.where(codes, codes + extra_plies, 0))
    tables = Tablebase(game, tmp_path)
    tables.build(["3v3", "2+1v3"])
    assert tables.stats("3v3").longest_win > 255
    assert all(result.checked == result.cells for result in tables.verify(["3v3", "2+1v3"]))


def test_two_byte_cells_give_the_same_files(tmp_path, monkeypatch):
    game = load_game("nine-mens-morris", pieces=4)
    Tablebase(game, tmp_path / "narrow").solve()
    force_cell_bytes(monkeypatch, solver, 2)
    Tablebase(game, tmp_path / "wide").solve()
    assert read_table_files(tmp_path / "narrow") == read_table_files(tmp_path / "wide") != {}


def test_dependency_graph_and_endings():
    tables = Tablebase(load_game("nine-mens-morris"))
    assert set(tables.dependencies("3+1v3").edges) == {
        ("3+1v3+0", "3v4"),
        ("3v4", "4v3"),
        ("4v3", "3v4"),
        ("3v4", "3v3"),
        ("3v3", "3v3"),
    }
    assert tables.endings(4) == ["3v3", "3v4", "4v3", "4v4"]


def test_play_stays_within_the_reachable_slices():
    game = load_game("merrils")
    tables = Tablebase(game)
    reachable = set(tables.reachable())

    @run_examples(100)
    def check_game(draw):
        rng = draw(st.randoms(use_true_random=True))
        position = game.start()
        for _ in range(60):
            if not position.outcome():
                assert tables.slice_of(position) in reachable
                # Captures have the longest names, so this favours them.
                position = position.play(max(position.legal_moves(), key=lambda move: len(move) * rng.random()))
