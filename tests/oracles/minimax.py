"""Depth-limited minimax over the naive rules of the board games."""

from functools import cache
from importlib import import_module


class MinimaxSolver:
    def __init__(self, name, rules):
        self.rules = import_module(f"tests.oracles.boards.{name.replace('nine-mens-morris', 'merrils')}").Rules(
            name, **rules
        )
        self.list_successors = cache(self.rules.list_successors)
        self.is_win = cache(self._compute_is_win)
        self.is_loss = cache(self._compute_is_loss)

    def _compute_is_win(self, text, plies):
        return plies > 0 and any(self.is_loss(child, plies - 1) for child in self.list_successors(text).values())

    def _compute_is_loss(self, text, plies):
        children = self.list_successors(text).values()
        if not children:
            return self.rules.get_winner(text) is not None
        return all(self.is_win(child, plies - 1) for child in children)

    def find_winning_moves(self, text, plies):
        return {move for move, child in self.list_successors(text).items() if self.is_loss(child, plies - 1)}

    def find_non_losing_moves(self, text, plies):
        return {move for move, child in self.list_successors(text).items() if not self.is_win(child, plies - 1)}
