"""Extracts the moves of a proven win or loss from the proof search, whose hash table answers most of the queries."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tavern_solve.core.board_game import Position

if TYPE_CHECKING:
    from _tavern_ext.search import Search

# The node limit of the first queries that search. It also bounds the choice of a defence where the depth is inexact.
_MIN_NODE_LIMIT = 256
_NODE_LIMIT_FACTOR = 8

type _Successors = dict[str, Position]


def extract_proof_line(
    kernel: Search, position: Position, plies: int, *, is_exact: bool, hint: Sequence[str], max_nodes: int
) -> list[str] | None:
    """Return the moves from `position` to the end of the game, or None if the search stops or exceeds `max_nodes`.

    The side to move must be proven to win (odd `plies`) or lose (even `plies`) within `plies`. If `is_exact`, the
    line has exactly that length and both sides play optimally. The moves of `hint` are tried first.
    """
    line: list[str] = []
    while not position.outcome():
        hinted_move = hint[len(line)] if len(line) < len(hint) else None
        successors = dict(sorted(position.successors(), key=lambda successor: successor[0] != hinted_move))
        if plies % 2:
            move = _find_winning_move(kernel, successors, plies, max_nodes)
        else:
            move = _find_longest_defence(kernel, successors, plies, is_exact, max_nodes)
        if move is None:
            return None
        line.append(move)
        position = successors[move]
        plies -= 1
    return line


def _find_winning_move(kernel: Search, successors: _Successors, plies: int, max_nodes: int) -> str | None:
    for node_limit in _generate_node_limits(max_nodes):
        for move, successor in successors.items():
            if kernel.prove_result(successor.state, plies - 1, True, node_limit):
                return move
    return None


def _find_longest_defence(
    kernel: Search, successors: _Successors, plies: int, is_exact: bool, max_nodes: int
) -> str | None:
    """Find a move that does not lose within `plies` - 2. Unless `is_exact`, accept one that is not known to."""
    candidates = list(successors)
    if plies == 2:
        return candidates[0]
    for node_limit in _generate_node_limits(max_nodes if is_exact else _MIN_NODE_LIMIT):
        for move in candidates.copy():
            loses_faster = kernel.prove_result(successors[move].state, plies - 3, False, node_limit)
            if loses_faster is False:
                return move
            if loses_faster:
                candidates.remove(move)
    if is_exact:
        return None
    return candidates[0] if candidates else _find_longest_defence(kernel, successors, plies - 2, False, max_nodes)


def _generate_node_limits(max_nodes: int) -> Iterator[int]:
    """Yield growing limits up to `max_nodes`. The first is 0, which only probes the hash table."""
    yield 0
    node_limit = _MIN_NODE_LIMIT
    while node_limit < max_nodes:
        yield node_limit
        node_limit *= _NODE_LIMIT_FACTOR
    yield max_nodes
