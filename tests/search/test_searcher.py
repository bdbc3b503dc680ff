"""Alpha-beta analysis: it always has a legal move, proves only what is true, and wins what is won."""

import random
import threading
from itertools import accumulate

import numpy as np
import pytest

from tavern_solve import IllegalMoveError, InputError, Limits, Searcher, Tablebase, analyse, load_game
from tests.helpers.support import list_naive_variants

ENDINGS = [
    ("merrils", {}, "4v2"),
    ("nine-mens-morris", {}, "3v3"),
    ("merrils", {"min_pieces": 3}, "4v3"),
    ("halatafl", {}, "Fv2"),
    ("malnirala", {}, "KRvK"),
    ("malnirala", {}, "KBvK"),
    ("malnirala", {"cross": []}, "KPvK"),
]
parametrize_endings = pytest.mark.parametrize(("name", "rules", "slice"), ENDINGS, ids=str)


def sample_positions_by_depth(tables, slice, depths, count_per_depth):
    """Return `count_per_depth` positions of each of `depths`, where -1 is a draw."""
    records = tables.positions(slice, sample=30_000, seed=5)
    record_depths = tables.probe_batch(records).depths
    return tables.game.from_array(
        np.concatenate([records[record_depths == depth][:count_per_depth] for depth in depths])
    )


def assert_line_is_complete(tables, root, line):
    """The line ends the game with the proven result, and is optimal at every ply if the depth is exact."""
    positions = list(accumulate(line.line, type(root).play, initial=root))
    assert (positions[-1].outcome().winner == root.turn) == (line.proven.value == "win"), root
    assert len(line.line) <= line.proven.depth, root
    if line.proven.depth_exact:
        depths = [tables.probe(position).depth for position in positions[1:]]
        assert depths == list(reversed(range(line.proven.depth))), root


def play_random_positions(game, seed, plies):
    rng = random.Random(seed)
    line = [game.start()]
    while len(line) < plies and (moves := line[-1].legal_moves()):
        line.append(line[-1].play(rng.choice(moves)))
    return line


@pytest.mark.parametrize(("name", "rules", "naive"), list_naive_variants())
def test_any_limit_gives_legal_lines(name, rules, naive):
    game = load_game(name, **rules)
    searcher = Searcher(game, threads=2, hash_mb=1)
    positions = play_random_positions(game, 1, 400)
    limits = [Limits(time=0), Limits(depth=0), Limits(nodes=0), Limits(nodes=1), Limits(depth=2), Limits(nodes=3000)]
    for position in (position for position in positions[::60] + positions[-3:] if not position.outcome()):
        for limit in limits:
            assert searcher.choose(position, limit) in position.legal_moves()
            analysis = searcher.analyse(position, limit, lines=3)
            assert len({line.move for line in analysis.lines}) == min(3, len(position.legal_moves()))
            for line in analysis.lines:
                game.position(str(position), line.line)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("merrils", ".../.../.../....../.../.../bbb w 0 0", "loss"),
        ("malnirala", "10/10/10/10/10/10/10/10/10/KR8 b - -", "loss"),
    ],
)
def test_finished_game_gets_its_outcome(name, text, value):
    position = load_game(name).position(text)
    analysis = analyse(position)
    assert (analysis.best, analysis.proven.value, analysis.nodes) == (None, value, 0)
    assert analysis.as_json()["outcome"] == str(position.outcome())
    with pytest.raises(IllegalMoveError, match="no move"):
        Searcher(position.game).choose(position)


@parametrize_endings
def test_proven_values_match_the_tables(build_tables, name, rules, slice):
    """Use one searcher with the smallest hash table, so that many entries are stale or collide."""
    tables = build_tables(name, rules, slice)
    searcher = Searcher(tables.game, threads=1, hash_mb=1)
    proof_count = 0
    for position in sample_positions_by_depth(tables, slice, range(-1, 26), 2):
        analysis = searcher.analyse(position, Limits(nodes=40_000), lines=1 + proof_count % 2)
        table_verdicts = dict(tables.rank_moves(position))
        claims = [
            (analysis.proven, tables.probe(position)),
            *((line.proven, table_verdicts[line.move]) for line in analysis.lines),
        ]
        for claim, expected in claims:
            if claim:
                assert claim.value == expected.value, position
                assert claim.depth == expected.depth if claim.depth_exact else claim.depth >= expected.depth, position
        for line in analysis.lines:
            if line.proven:
                assert_line_is_complete(tables, position, line)
        if analysis.proven and analysis.proven.depth_exact:
            assert len(analysis.line) == analysis.proven.depth, position
        if analysis.proven and analysis.proven.value == "win":
            assert table_verdicts[analysis.best].value == "win"
            assert table_verdicts[analysis.best].depth <= analysis.proven.depth
        proof_count += bool(analysis.proven)
    assert proof_count >= 4


@parametrize_endings
def test_wins_in_eleven_are_proven_without_tables(build_tables, name, rules, slice):
    tables = build_tables(name, rules, slice)
    positions = sample_positions_by_depth(tables, slice, [9, 11], 2)
    assert positions
    for position in positions:
        searcher = Searcher(tables.game, threads=1)
        analysis = searcher.analyse(
            position, Limits(nodes=5_000_000), report=lambda analysis, stop=searcher.stop: analysis.proven and stop()
        )
        assert analysis.proven, position
        assert (analysis.proven.value, analysis.proven.source) == ("win", "search")


@pytest.mark.parametrize(
    ("name", "rules", "slice", "depth", "nodes"),
    [
        ("merrils", {}, "4v2", 13, 100_000),
        ("nine-mens-morris", {}, "3v3", 15, 2_000_000),
        ("halatafl", {}, "Fv1", 15, 100_000),
        ("malnirala", {}, "KRvK", 61, 100_000),
        ("malnirala", {}, "KBvK", 49, 100_000),
        ("malnirala", {"cross": []}, "KKvK", 47, 100_000),
    ],
    ids=str,
)
def test_won_endings_are_converted_against_the_longest_defence(build_tables, name, rules, slice, depth, nodes):
    tables = build_tables(name, rules, slice)
    (start,) = sample_positions_by_depth(tables, slice, [depth], 1)
    searcher = Searcher(tables.game, threads=1)
    line = [start]
    while not (position := line[-1]).outcome():
        assert len(line) < 2 * depth
        assert line.count(position) < 3
        if position.turn == start.turn:
            line.append(position.play(searcher.choose(position, Limits(nodes=nodes), line[:-1])))
        else:
            line.append(position.play(tables.rank_moves(position)[0].move))
    assert position.outcome().winner == start.turn


def test_tables_answer_at_the_root(build_tables):
    tables = build_tables("nine-mens-morris", {}, "4v3")
    for position in sample_positions_by_depth(tables, "4v3", [-1, 9, 20], 2):
        analysis = analyse(position, nodes=2000, lines=2, tables=tables)
        table_verdicts = dict(tables.rank_moves(position))
        assert analysis.proven == tables.probe(position) == table_verdicts[analysis.best]
        assert [line.proven for line in analysis.lines] == list(table_verdicts.values())[:2]


def test_table_line_is_complete_unless_truncation_is_requested(build_tables):
    tables = build_tables("malnirala", {}, "KRvK")
    (position,) = sample_positions_by_depth(tables, "KRvK", [41], 1)
    for line in analyse(position, time=0, lines=2, tables=tables).lines:
        assert_line_is_complete(tables, position, line)
    truncated = Searcher(tables.game, tables).analyse(position, Limits(time=0), full_table_lines=False)
    assert (truncated.proven.depth, len(truncated.line)) == (41, 1)


def test_moves_that_leave_the_proof_get_estimates():
    tables = Tablebase(load_game("halatafl"))
    position = tables.game.position(moves="e6")
    verdict = tables.solve(position)
    analysis = analyse(position, depth=3, lines=99, tables=tables)
    assert analysis.proven == verdict == analysis.lines[0].proven
    assert sorted(line.move for line in analysis.lines) == sorted(position.legal_moves())
    assert analysis.lines[-1].proven is None
    assert_line_is_complete(tables, position, analysis.lines[0])


def test_tables_answer_in_the_tree(tmp_path):
    """The rook takes the bishop, and the win from there is far beyond the search's horizon."""
    tables = Tablebase(load_game("malnirala"), tmp_path)
    position = tables.game.position("b9/10/10/10/7k2/10/10/10/10/R8K w - -")
    searcher = Searcher(tables.game, tables, threads=1)
    assert searcher.analyse(position, Limits(nodes=5000)).proven is None
    tables.build(["KRvK"])
    analysis = searcher.analyse(position, Limits(nodes=5000))
    assert (analysis.best, analysis.proven.value) == ("a1a10", "win")
    assert analysis.proven.depth == 1 + tables.probe(position.play("a1a10")).depth > 20
    assert_line_is_complete(tables, position, analysis.lines[0])
    assert len(list(tmp_path.rglob("*.tvt"))) == len(tables.list_built_keys()) < 6  # it built none


def test_lost_game_is_steered_into_repetition():
    game = load_game("malnirala")
    start = game.position("k9/10/10/10/10/10/10/10/10/1RRR5K b - -")
    moves = ["a10a9", "j1j2", "a9a10", "j2j1"]
    history = [game.position(str(start), moves[:count]) for count in range(4)]
    assert Searcher(game, threads=1).analyse(start, Limits(depth=4)).score < -500
    analysis = Searcher(game, threads=1).analyse(start, Limits(depth=4), earlier=history)
    assert (analysis.best, analysis.score, analysis.proven) == ("a10a9", 0, None)
    assert analyse(start, depth=4, earlier=history, threads=1).lines == analysis.lines


def test_node_limit_is_exact_and_repeatable():
    game = load_game("malnirala")
    searcher = Searcher(game, threads=1)
    first = searcher.analyse(game.start(), Limits(nodes=50_000))
    searcher.clear()
    second = searcher.analyse(game.start(), Limits(nodes=50_000))
    assert (first.lines, first.nodes, first.depth) == (second.lines, 50_000, second.depth)


@pytest.mark.parametrize("threads", [1, 3])
def test_another_thread_stops_a_search(threads):
    game = load_game("halatafl")
    depth_reached = threading.Event()
    searcher = Searcher(game, threads=threads)
    stopper = threading.Thread(target=lambda: depth_reached.wait() and searcher.stop())
    stopper.start()
    analysis = searcher.analyse(
        game.start(), Limits(depth=100), report=lambda partial: partial.depth > 4 and depth_reached.set()
    )
    stopper.join()
    assert 4 < analysis.depth < 100


def test_error_in_report_callback_ends_the_search_and_leaves_it_usable():
    game = load_game("merrils")
    searcher = Searcher(game, threads=2)
    with pytest.raises(ZeroDivisionError):
        searcher.analyse(game.start(), Limits(depth=100), report=lambda _: 1 / 0)
    assert searcher.analyse(game.start(), Limits(depth=3), among=["a1", "g7"]).best in ("a1", "g7")


@pytest.mark.parametrize(
    "arguments",
    [{"time": -1}, {"time": float("nan")}, {"depth": 101}, {"nodes": -1}, {"lines": 0}, {"hash_mb": 0}, {"threads": 0}],
    ids=str,
)
def test_invalid_arguments_are_rejected(arguments):
    with pytest.raises(InputError):
        analyse(load_game("merrils").start(), **arguments)


def test_tables_argument_is_a_directory_or_a_tablebase(tmp_path):
    tables = Tablebase(load_game("malnirala"), tmp_path)
    tables.build(["KRvK"])
    (position,) = sample_positions_by_depth(tables, "KRvK", [41], 1)
    for location in tmp_path, str(tmp_path), tables:
        assert analyse(position, nodes=1, tables=location).proven.depth == 41
    assert Tablebase(tables.game, tables).built() == tables.built()
