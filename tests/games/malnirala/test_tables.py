"""Tests of Malnirala's tables against the naive rules, under crosses of every kind of symmetry."""

import hashlib
import json
import struct
from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pytest

from tavern_solve import DamagedTableError, InputError, MissingTableError, ResourceError, Tablebase, load_game
from tavern_solve.games.malnirala import board as malnirala_board
from tavern_solve.games.malnirala import solver
from tests.helpers.depth_tables import assert_value_is_minimax, force_cell_bytes, rewrite_table
from tests.helpers.support import ROOT, read_table_files
from tests.oracles.boards import malnirala as naive

# Each cross, with the order of its symmetry group.
CROSSES = {
    "default": (naive.CROSS, 8),
    "none": ([], 8),
    "asymmetric": (naive.IRREGULAR_CROSS, 1),
    "on the end ranks": (naive.CROSS_ON_END_RANKS, 1),
    "files mirrored": (["e2", "f2", "d4", "g4", "a7", "j7"], 2),
    "ranks mirrored": (["b2", "b9", "c4", "c7", "h5", "h6"], 2),
    "half turn": (["b4", "i7", "c3", "h8", "e5", "f6"], 2),
    "diagonal": (["c3", "d4", "b6", "f2"], 2),
    "quarter turn": (["c4", "d8", "h7", "g3"], 4),
}
EN_PASSANT_POSITION = "10/2K7/10/10/7k2/10/Pp8/10/10/10 b - a3"


@pytest.fixture
def require_large_option(request):
    if not request.config.getoption("--large"):
        pytest.skip("needs --large DIR")


def open_tables(cross, directory=None):
    return Tablebase(load_game("malnirala", cross=CROSSES[cross][0]), directory, build_seconds=1000)


def assert_values_are_minimax(tables, texts):
    oracle = create_oracle(tables)
    for text in texts:
        assert_value_is_minimax(tables, oracle, text)


def create_oracle(tables):
    return naive.Rules("malnirala", cross=tables.game.rules["cross"])


def make_random_positions(tables, letters, count, files=range(10)):
    oracle = create_oracle(tables)
    rng = Random(letters)
    return [
        naive.format_position(oracle.make_random_board(letters, rng, files), rng.choice("wb")) for _ in range(count)
    ]


def make_en_passant_positions(tables):
    """Return positions with a double push that allows a capture en passant, and the positions after it."""
    oracle = create_oracle(tables)
    rng = Random(7)
    texts = []
    for file, offset, (side, start_rank, target_rank) in product(range(10), (-1, 1), [("w", 2, 4), ("b", 9, 7)]):
        pawns = {
            (file, start_rank): naive.get_piece_letter("P", side),
            (file + offset, target_rank): naive.get_piece_letter("P", side).swapcase(),
        }
        for _ in range(4 if 0 <= file + offset < 10 else 0):
            if len(pieces := oracle.make_random_board("Kk", rng) | pawns) == 4:
                text = naive.format_position(pieces, side)
                texts += [text, *(child for child in oracle.list_successors(text).values() if not child.endswith("-"))]
    return texts


@pytest.mark.parametrize("cross", CROSSES)
def test_three_pieces_under_any_cross(cross):
    tables = open_tables(cross)
    assert len(malnirala_board.compute_symmetries(tables.game.board)) == CROSSES[cross][1]
    for letter in "KRBPkrbp":
        assert_values_are_minimax(tables, make_random_positions(tables, "Kk" + letter, 12))
    assert tables.verify(tables.endings(3), sample=20_000, seed=1)


@pytest.mark.parametrize("letters", ["KRkb", "KKkk", "KKkr", "KRRk", "KKKk", "KPPk", "KBkp", "KPkk"])
def test_four_pieces(letters):
    tables = open_tables("default")
    texts = make_random_positions(tables, letters, 30) + make_random_positions(tables, letters, 30, range(2))
    assert_values_are_minimax(tables, texts)
    assert tables.verify({tables.slice_of(tables.game.position(text)) for text in texts}, sample=100_000, seed=1)


def test_en_passant():
    tables = open_tables("default")
    texts = make_en_passant_positions(tables)
    assert_values_are_minimax(tables, texts)
    assert tables.verify("KPvKP", sample=400_000, seed=1)
    positions = list(map(tables.game.position, texts))
    _, depths = tables.probe_batch(tables.game.to_array(positions))
    assert depths.tolist() == [tables.probe(position).depth or -1 for position in positions]
    with_right = tables.game.position(EN_PASSANT_POSITION)
    without_right = tables.game.position(EN_PASSANT_POSITION.replace("a3", "-"))
    assert tables.solve(with_right)[:2] == ("win", 51) != tables.probe(without_right)[:2]


@pytest.mark.parametrize("cross", ["none", "on the end ranks", "half turn"])
def test_four_pieces_under_other_crosses(cross, require_large_option):
    tables = open_tables(cross)
    assert_values_are_minimax(tables, make_en_passant_positions(tables) + make_random_positions(tables, "KKkp", 100))
    assert tables.verify(sample=1_000_000, seed=1)


@pytest.mark.parametrize("letters", ["KRRkb", "KKKkk", "KBBBk"])
def test_five_pieces(letters, require_large_option):
    tables = open_tables("default")
    texts = make_random_positions(tables, letters, 100) + make_random_positions(tables, letters, 100, range(2))
    assert_values_are_minimax(tables, texts)
    assert tables.verify({tables.slice_of(tables.game.position(text)) for text in texts}, sample=1_000_000, seed=1)


@pytest.mark.parametrize(
    ("cross", "slice"),
    [
        ("default", "KKvK"),
        ("default", "KvKK"),
        ("diagonal", "KvKB"),
        ("half turn", "KvKP:b"),
        ("on the end ranks", "KPvK:b"),
    ],
)
def test_statistics_match_probes(cross, slice):
    tables = open_tables(cross)
    records = tables.positions(slice)
    stats = tables.stats(slice)
    assert set(records["turn"]) == {slice.endswith(":b")}
    assert Counter(tables.probe_batch(records).depths.tolist()) == Counter({-1: stats.draws, **stats.histogram})
    longest = tables.game.position(stats.longest_win_position or stats.longest_loss_position)
    assert longest.turn == ("black" if slice.endswith(":b") else "white")
    assert tables.verify(slice, sample=10_000, seed=1)


@pytest.mark.parametrize(("slice", "has_rook"), [("KKvK", 0), ("KvKR", 1)])
def test_symmetry_classes_follow_burnside(slice, has_rook):
    """Only the two diagonal reflections fix a square, but every reflection and the half turn can swap two kings."""
    fixed_position_count = 10 * 9 * 8 if has_rook else 10 * 9 * 8 // 2 + 45 * 10
    stats = open_tables("default").stats(slice)
    assert sum(stats.classes) * 8 == stats.wins + stats.draws + stats.losses + 2 * fixed_position_count


def test_colours_are_swapped_only_where_the_cross_allows():
    assert "KPvK:b" not in open_tables("default").endings(3) + open_tables("half turn").endings(3)
    assert {"KPvK", "KPvK:b", "KvKP", "KvKP:b"} <= set(open_tables("files mirrored").endings(3))
    asymmetric = open_tables("asymmetric")
    assert asymmetric.stats("KPvK").wins != asymmetric.stats("KPvK:b").wins
    assert asymmetric.stats("KRvK").histogram == asymmetric.stats("krvk:B").histogram


def test_the_digest_follows_the_documented_order():
    tables = open_tables("default")
    anchors = [(file, rank) for rank in range(1, 6) for file in range(rank - 1, 5)]
    squares = [(file, rank) for rank in range(1, 11) for file in range(10)]
    digest = hashlib.sha256()
    for white, black in product(anchors, squares):
        depth = (
            white != black
            and tables.probe(tables.game.position(naive.format_position({white: "K", black: "k"}, "w"))).depth
        )
        digest.update(struct.pack("<H", depth + 1 if depth else 0))
    assert tables.digests("KvK") == {"KvK": digest.hexdigest()}


@pytest.mark.parametrize("extra_plies", [170, 1000])
def test_depths_past_255_do_not_wrap(extra_plies, tmp_path):
    """No small ending is that deep, so plies are added to the two that a promotion leads to."""
    tables = open_tables("default", tmp_path)
    tables.build(["KvKR", "KvKB"])
    for name in ("KvKR", "KvKB"):
        rewrite_table(tables, name, lambda codes: np.where(codes & 1, codes + extra_plies, codes))
    tables = open_tables("default", tmp_path)
    assert tables.stats("KPvK").longest_win > 255
    assert tables.verify(["KPvK", "KvKP"])


def test_verification_detects_one_wrong_cell(tmp_path):
    tables = open_tables("default", tmp_path)
    tables.build("KPvK")
    rewrite_table(
        tables, "KPvK", lambda codes: codes + 2 * (np.arange(len(codes)) == np.argmax(codes == 50)).astype("u2")
    )
    with pytest.raises(DamagedTableError, match="win in 51, and the moves give win in 49"):
        tables.verify("KPvK")


@pytest.mark.parametrize("cell_bytes", [1, 2])
def test_files_are_independent_of_blocks_cell_size_and_threads(cell_bytes, tmp_path, monkeypatch):
    """By default only slices of five pieces have leads and mirror blocks, so this forces them in smaller ones."""
    default_tables = open_tables("default")
    slices = ["KPvKP" if cell_bytes == 1 else "KPvK", "KKvKK", "KRvKB"]
    default_tables.build(slices)
    monkeypatch.setattr(solver, "_MIN_BLOCK_ROWS", 1)
    force_cell_bytes(monkeypatch, solver, cell_bytes)
    forced_tables = Tablebase(default_tables.game, tmp_path, threads=5)
    forced_tables.build(slices)
    assert (
        read_table_files(forced_tables.path)
        == {name: (default_tables.path / name).read_bytes() for name in read_table_files(forced_tables.path)}
        != {}
    )


@pytest.mark.parametrize("name", ["malnirala", "malnirala-no-cross"])
def test_published_digests_are_current(name):
    published = json.loads((ROOT / "tables" / f"{name}.json").read_text())
    tables = Tablebase(load_game("malnirala", **published["rules"]))
    digests = {entry["slice"]: entry["sha256"] for entry in published["slices"]}
    assert list(digests) == tables.endings(4)
    assert tables.digests([*tables.endings(3), "KRvKB"]).items() <= digests.items()


def test_a_side_with_no_king_needs_no_table(tmp_path):
    tables = open_tables("default", tmp_path)
    kingless_board = "10/10/10/10/10/10/10/10/rrrrrrrrrr/k9"
    assert [tables.solve(tables.game.position(f"{kingless_board} {side}"))[:2] for side in "wb"] == [
        ("loss", 0),
        ("win", 1),
    ]
    assert tables.built() == []


@pytest.mark.parametrize(
    "command",
    [
        "solve malnirala",
        "probe malnirala --moves d2d4",
        "tables build malnirala --all",
        "tables build malnirala --up-to 1000000",
        "tables build malnirala KRRBBvKRB",
        "tables export malnirala KRBPvKRB --sample 1",
        "tables stats malnirala " + "K" * 50 + "v" + "K" * 50,
    ],
    ids=lambda command: command[:50],
)
def test_slice_too_large_to_index_is_rejected_with_its_size(command, cli, tmp_path):
    run = cli(*command.split(), "--tables", tmp_path)
    assert (run.status, run.out, list(tmp_path.iterdir())) == (1, "", [])
    assert "too large to build: it has about" in run.err


def test_slice_over_the_memory_limit_is_rejected_before_building(tmp_path):
    tables = Tablebase(load_game("malnirala"), tmp_path, memory=10**10)
    with pytest.raises(ResourceError, match="GB of memory"):
        tables.build("KRBvKRB")
    with pytest.raises(MissingTableError, match="too large"):
        tables.probe_batch(tables.game.to_array([tables.game.position(f"{'10/' * 9}KKRBkkrb2 w")]))
    assert tables.built() == []


@pytest.mark.parametrize("name", ["KQvK", "RvK", "5v4", "KRvK:r", "KR"])
def test_invalid_slice_name_is_rejected(name):
    with pytest.raises(InputError, match="slice"):
        open_tables("default").plan(name)
