"""Unmoves and one-piece edits of a position."""

from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.tactics import get_tactics


def list_predecessors(position: Position) -> list[Position]:
    """Return the positions from which one quiet step or slide leads to `position`. The engine confirms each."""
    game = position.game
    tactics = get_tactics(game)
    flipped = tactics.make_null_move(position)
    if flipped is None:
        return []
    # A piece may have come from an adjacent point, or from one that it could move back to.
    steps = {tactics.get_endpoints(move) for move in flipped.legal_moves() if "x" not in move}
    steps.update((point, neighbour) for point in tactics.list_own_points(flipped) for neighbour in game.board[point])
    pieces = game.get_pieces(flipped.state)
    unmoves = sorted((point, origin) for point, origin in steps if point and origin and origin not in pieces)
    predecessors = []
    for point, group in groupby(unmoves, itemgetter(0)):
        origins = [origin for _, origin in group]
        for origin, state in zip(origins, tactics.relocate_piece(flipped, point, origins), strict=True):
            with suppress(ValueError):  # the piece cannot stand on `origin`
                if game.engine.play_move(state, tactics.parse_move(f"{origin}-{point}")) == position.state:
                    predecessors.append(Position(game, state))
    return predecessors


def list_piece_removals(position: Position) -> list[Position]:
    """Return each position that lacks one piece of the side to move."""
    tactics = get_tactics(position.game)
    return [tactics.remove_piece(position, point) for point in tactics.list_removable_points(position)]


def list_piece_shifts(position: Position) -> list[Position]:
    """Return the positions with the same side to move, and one piece of either side a quiet move ahead or back."""
    tactics = get_tactics(position.game)
    flipped = tactics.make_null_move(position)
    if flipped is None:
        return []

    def list_adjacent_positions(parent: Position) -> list[Position]:
        quiet_children = (child for _, child in parent.successors() if not tactics.is_capture(parent, child))
        return [*list_predecessors(parent), *quiet_children]

    flipped_back = filter(None, map(tactics.make_null_move, list_adjacent_positions(position)))
    return list(dict.fromkeys([*list_adjacent_positions(flipped), *flipped_back]))
