"""Generated puzzles, against naive rules and against tables."""

from collections import Counter
from functools import partial

import pytest

from tavern_solve import RaceTablebase, Tablebase, check_puzzles, load_game, make_puzzles
from tavern_solve.errors import MissingTableError
from tavern_solve.games.symmetry import canonical
from tests.helpers.games import BOARD_GAMES
from tests.helpers.support import format_test_id
from tests.oracles.minimax import MinimaxSolver

HOUSE_RULES = [
    ("merrils", {"pieces": 6, "min_pieces": 4, "mills_safe": False}),
    ("halatafl", {"diagonals": "none", "multi_jump": True, "min_geese": 12}),
    ("malnirala", {"cross": ["a5", "b4", "c4", "c5", "e6", "f7", "g6"]}),
]


def make_variant_parameters(pairs):
    return [pytest.param(name, rules, id=format_test_id(name, rules)) for name, rules in pairs]


@pytest.mark.parametrize(
    ("name", "rules"), make_variant_parameters([*((name, {}) for name in BOARD_GAMES), *HOUSE_RULES])
)
def test_wins_hold_under_naive_rules(name, rules):
    naive = MinimaxSolver(name, rules)
    puzzles = make_puzzles(load_game(name, **rules), 2, depth="3-5" if name == "merrils" else 3, seed=1)
    assert len(puzzles) == 2
    for puzzle in puzzles:
        text = str(puzzle.position)
        assert len(puzzle.solution) == puzzle.depth
        for remaining_plies, move in zip(range(puzzle.depth, 0, -1), puzzle.solution, strict=True):
            if remaining_plies % 2:
                assert naive.find_winning_moves(text, remaining_plies) == (
                    {move} if remaining_plies > 1 else set(puzzle.accepted)
                )
                assert not naive.is_win(text, remaining_plies - 2)
            text = naive.list_successors(text)[move]
        assert naive.is_loss(text, 0)


@pytest.mark.parametrize("name", ["merrils", "halatafl"])
def test_survivals_hold_under_naive_rules(name):
    naive = MinimaxSolver(name, {})
    puzzles = make_puzzles(load_game(name), 2, goal="survive", depth=4, seed=1)
    assert len(puzzles) == 2
    for puzzle in puzzles:
        assert naive.find_non_losing_moves(str(puzzle.position), 4) == set(puzzle.solution)
        assert len(naive.find_non_losing_moves(str(puzzle.position), 2)) > 1


def assert_tables_agree(tablebase, puzzle):
    for ply, (position, move) in enumerate(zip(puzzle.positions(), puzzle.solution, strict=False)):
        ranked = dict(tablebase.rank_moves(position))
        remaining_plies = puzzle.depth - ply
        assert tablebase.probe(position).depth == ranked[move].depth == remaining_plies
        fastest = {other_move for other_move, verdict in ranked.items() if verdict[:2] == ("win", remaining_plies)}
        assert ply % 2 or fastest == ({move} if remaining_plies > 1 else set(puzzle.accepted))


@pytest.mark.parametrize("name", ["merrils", "nine-mens-morris"])
def test_wins_from_search_agree_with_tables(name):
    tablebase = Tablebase(load_game(name, pieces=5))
    tablebase.build(tablebase.reachable())
    puzzles = make_puzzles(tablebase.game, 4, depth="3,7", seed=2)
    assert len(puzzles) == 4
    for puzzle in puzzles:
        assert_tables_agree(tablebase, puzzle)
    assert {result[2:4] for result in check_puzzles(puzzles)} == {("proven", "table")}


@pytest.mark.parametrize("name", ["merrils", "nine-mens-morris"])
def test_wins_from_search_agree_with_full_tablebase(name, build_tables):
    tablebase = build_tables(name, {}, "0+9v0+9")
    for puzzle in make_puzzles(tablebase.game, 100, seed=3):
        assert_tables_agree(tablebase, puzzle)


@pytest.mark.parametrize(("name", "slice"), [("nine-mens-morris", "3v3"), ("malnirala", "KRvK")])
def test_wins_from_tables_agree_with_search(name, slice, tmp_path):
    puzzles = make_puzzles(load_game(name), 4, depth="5-7", slices=[slice], seed=1)
    assert [result[2:4] for result in check_puzzles(puzzles, tmp_path)] == [("proven", "search")] * 4


def test_tables_give_wins_too_deep_for_search():
    tablebase = Tablebase(load_game("nine-mens-morris"))
    (puzzle,) = make_puzzles(tablebase.game, 1, depth=17, slices=["3v3"], seed=1)
    assert puzzle.depth == 17
    assert_tables_agree(tablebase, puzzle)


@pytest.mark.parametrize(
    ("name", "slice"), [("merrils", "4v4"), ("nine-mens-morris", "4v3"), ("halatafl", "3vF"), ("malnirala", "KBvKR")]
)
def test_save_is_only_drawing_move(name, slice):
    tablebase = Tablebase(load_game(name))
    puzzles = make_puzzles(tablebase.game, 3, goal="save", slices=[slice], seed=1)
    assert len(puzzles) == 3
    for puzzle in puzzles:
        (key, verdict), *other_moves = tablebase.rank_moves(puzzle.position)
        assert ((key,), verdict.value) == (puzzle.solution, "draw")
        assert {verdict.value for _, verdict in other_moves} == {"loss"}
        assert max(verdict.depth for _, verdict in other_moves) == puzzle.depth
    assert all(result.valid for result in check_puzzles(puzzles))


@pytest.mark.parametrize(
    ("name", "rules", "goal", "slices"),
    [
        ("merrils", {"pieces": 4}, "save", []),
        ("merrils", {"pieces": 4}, "save", ["2+2v2+2", "2+2v3+1", "3+1v3+1"]),
        ("nine-mens-morris", {"pieces": 4, "min_pieces": 4}, "win", []),
        ("nine-mens-morris", {"pieces": 4, "min_pieces": 4}, "survive", ["2+2v2+2", "2+2v3+1", "3+1v3+1"]),
    ],
)
def test_puzzles_from_tables_probe_only_reachable_slices(name, rules, goal, slices, tmp_path):
    """Themes and traps examine a null move, which leads to an unreachable slice while pieces are in hand."""
    tablebase = Tablebase(load_game(name, **rules), tmp_path, build_seconds=0)
    tablebase.build(tablebase.reachable())
    puzzles = make_puzzles(tablebase.game, 6, goal=goal, tables=tablebase, from_tables=True, slices=slices, seed=1)
    assert len(puzzles) == 6
    assert {result[2:4] for result in check_puzzles(puzzles, tablebase)} == {("proven", "table")}
    assert set(tablebase.built()) == set(tablebase.reachable())


def test_save_without_small_table_raises_error():
    with pytest.raises(MissingTableError, match="survive"):
        make_puzzles(load_game("halatafl", min_geese=12), goal="save")


def test_lead_within_table_error_is_not_proven(monkeypatch):
    game = load_game("ad-elta-stelpur", counters=2)
    puzzles = make_puzzles(game, 3, seed=1)
    assert [result.status for result in check_puzzles(puzzles)] == ["proven"] * 3
    probe = RaceTablebase.probe
    monkeypatch.setattr(RaceTablebase, "probe", lambda *arguments: probe(*arguments)._replace(error=0.3))
    assert all("error of the tables" in result.reason for result in check_puzzles(puzzles))
    assert make_puzzles(game, 1, seed=1, seconds=0.2) == []


@pytest.mark.parametrize(
    ("name", "goal"), [("merrils", "win"), ("nine-mens-morris", "survive"), ("ahnu-and-dhivu", "best")]
)
def test_seed_determines_set_regardless_of_threads_and_tables(name, goal, tmp_path):
    game = load_game(name)
    empty_tablebase = (RaceTablebase if goal == "best" else Tablebase)(game, tmp_path)
    make_set = partial(make_puzzles, game, 6, goal=goal, depth="1-6")
    puzzles = make_set(seed=5, threads=1, tables=empty_tablebase)
    assert len(puzzles) == 6
    assert puzzles == make_set(seed=5, threads=3) != make_set(seed=6)
    assert goal == "best" or not empty_tablebase.built()


def test_no_puzzle_is_suffix_of_another():
    puzzles = make_puzzles(load_game("nine-mens-morris"), 40, depth="3-5", seed=1)
    turns = [canonical(question.position) for puzzle in puzzles for question in puzzle.questions()[:-1]]
    assert len(set(turns)) == len(turns) > len(puzzles) == 40


def test_depths_follow_quotas():
    puzzles = make_puzzles(load_game("nine-mens-morris"), 18, seed=1)
    assert Counter(puzzle.depth for puzzle in puzzles) == {3: 6, 5: 5, 7: 4, 9: 3}


def test_depth_theme_and_difficulty_filters():
    game = load_game("nine-mens-morris")
    puzzles = make_puzzles(game, 3, depth=5, themes=["Quiet key"], difficulty="medium", seed=1)
    assert [(puzzle.depth, puzzle.level, "quiet-key" in puzzle.themes) for puzzle in puzzles] == [
        (5, "medium", True)
    ] * 3
