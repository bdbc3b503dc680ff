"""The depth oracles."""

import pytest

from tavern_solve import Tablebase, load_game, make_puzzles
from tavern_solve.puzzles.oracle import TableOracle
from tests.helpers.games import BOARD_GAMES
from tests.oracles.minimax import MinimaxSolver


@pytest.mark.parametrize("name", BOARD_GAMES)
def test_win_in_one_ply_needs_no_table(name, tmp_path):
    game = load_game(name)
    naive = MinimaxSolver(name, {})
    oracle = TableOracle(Tablebase(game, tmp_path, build_seconds=0))
    (puzzle,) = make_puzzles(game, 1, depth=3, seed=1)
    positions = [*puzzle.positions(), *dict(puzzle.position.successors()).values()]
    expected = [naive.is_win(str(position), 1) for position in positions]
    assert set(expected) == {False, True}
    assert [oracle.is_decided_within(position, 1) for position in positions] == expected
