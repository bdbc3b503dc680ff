"""Builds the solution of a board-game puzzle, if it is unique, and finds a trap."""

from typing import NamedTuple

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.depths import is_loss, is_win
from tavern_solve.puzzles.oracle import DepthOracle
from tavern_solve.puzzles.tactics import get_tactics

_MAX_DEFENCES_TRIED = 4  # among those of equal length, in search of a line with one key at each turn


class Solution(NamedTuple):
    position: Position
    moves: list[str]
    depth: int


def solve_attack(oracle: DepthOracle, position: Position, depth: int) -> Solution | None:
    """Return the solution of a position that is won in exactly `depth` plies, or None if it is not unique."""
    moves = _find_winning_line(oracle, position, depth)
    return Solution(position, moves, depth) if moves else None


def solve_defence(oracle: DepthOracle, position: Position, plies: int) -> Solution | None:
    """Return the only move that does not lose within `plies`, or None unless there is exactly one."""
    moves = oracle.find_non_losing_moves(position, plies, limit=2)
    return Solution(position, moves, find_max_loss_depth(oracle, position, plies)) if len(moves) == 1 else None


def _find_winning_line(oracle: DepthOracle, position: Position, depth: int) -> list[str] | None:
    """Return a line of longest defence in which each move of the winner but the last is the only one in time."""
    if depth == 1:
        return oracle.find_winning_moves(position, 1, limit=1)
    key, *alternatives = oracle.find_winning_moves(position, depth, limit=2)
    if alternatives:
        return None
    child = position.play(key)
    longest_defences = child.legal_moves() if depth == 3 else oracle.find_non_losing_moves(child, depth - 3)
    for reply in _sort_captures_first(child, longest_defences)[:_MAX_DEFENCES_TRIED]:
        if continuation := _find_winning_line(oracle, child.play(reply), depth - 2):
            return [key, reply, *continuation]
    return None


def _sort_captures_first(position: Position, moves: list[str]) -> list[str]:
    captures = get_tactics(position.game).list_captures(position)
    return sorted(moves, key=lambda move: move not in captures)


def find_attack_trap(oracle: DepthOracle, position: Position, key: str, depth: int) -> tuple[str, ...]:
    """Return a capture, or else a threat to win at once, that is not `key`, and a reply that refutes it."""
    tactics = get_tactics(position.game)
    traps = [move for move in tactics.list_captures(position) if move != key]
    if not traps:
        after_null_move = {move: tactics.make_null_move(child) for move, child in position.successors() if move != key}
        traps = [move for move, child in after_null_move.items() if child and oracle.is_decided_within(child, 1)]
    if not traps:
        return ()
    child = position.play(traps[0])
    for reply in _sort_captures_first(child, child.legal_moves()):
        if not oracle.is_decided_within(child.play(reply), depth - 2):
            return traps[0], reply
    return (traps[0],)


def find_defence_trap(oracle: DepthOracle, position: Position, key: str, depth: int) -> tuple[str, ...]:
    """Return a capture that is not `key`, or else the move that loses most slowly, and the fastest win against it."""
    move_depths = oracle.probe_move_depths(position, depth)
    captures = get_tactics(position.game).list_captures(position)
    trap = max(
        (move for move in move_depths if move != key), key=lambda move: (move in captures, move_depths[move] or 0)
    )
    reply_depths = oracle.probe_move_depths(position.play(trap), (move_depths[trap] or 0) - 1)
    return trap, next(reply for reply, reply_depth in reply_depths.items() if is_win(reply_depth))


def find_max_loss_depth(oracle: DepthOracle, position: Position, plies: int) -> int:
    """Return the greatest depth among the moves that lose within `plies`, or 0 if none does."""
    depths = oracle.probe_move_depths(position, plies).values()
    return max((depth or 0 for depth in depths if is_loss(depth)), default=0)
