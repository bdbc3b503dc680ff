"""Unmoves mirror moves."""

import pytest

from tavern_solve.core.registry import get_component
from tavern_solve.puzzles.board_component import BoardPuzzles
from tavern_solve.puzzles.mutations import list_predecessors
from tests.helpers.puzzles import WINNING_LINES, make_line


@pytest.mark.parametrize(("name", "position", "moves", "_"), WINNING_LINES)
def test_every_quiet_move_has_unmove(name, position, moves, _):
    for ply in make_line(name, position, moves).plies:
        predecessors = list_predecessors(ply.after)
        assert all(
            ply.after in dict(parent.successors()).values()
            for parent in predecessors
            + get_component(ply.after.game, BoardPuzzles)().list_capture_predecessors(ply.after)
        )
        if len(ply.before.pieces()) == len(ply.after.pieces()) and ply.move[-1].isdigit():
            assert ply.before in predecessors
