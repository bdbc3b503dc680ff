"""Expectimax search of the races, with no tables."""

import time
from collections.abc import Callable, Mapping

from tavern_solve._util.forking import ForkSafe
from tavern_solve.core.race_game import RaceGame, RacePosition
from tavern_solve.search.limits import MAX_DEPTH, Limits
from tavern_solve.search.race_evaluation import compute_kernel_weights

DEFAULT_RACE_LIMITS = Limits(depth=3)


class RaceSearcher(ForkSafe):
    """Estimates win probabilities. Depth counts rolls, starting with the one that is being played."""

    _guarded_attributes = ("_kernel",)  # it has one scratch buffer

    def __init__(self, game: RaceGame) -> None:
        self.game = game
        super().__init__()

    def _create_guarded_state(self) -> None:
        self._kernel = self.game.kernel_module.Expectimax(self.game.engine, compute_kernel_weights(self.game))

    def rank_moves(
        self, position: RacePosition, moves_by_state: Mapping[bytes, str], limits: Limits | None = None
    ) -> list[tuple[str, float]]:
        """Return each move with the estimated win probability of its player, best first, by iterative deepening.

        A pass is last in `moves_by_state`, and so loses ties. Two such players might otherwise pass forever.
        """
        limits = limits or DEFAULT_RACE_LIMITS
        max_depth = max(MAX_DEPTH if limits.depth is None else limits.depth, 1)
        min_depth = max_depth if limits.time is None and limits.nodes is None else 1
        sign = 1 if position.turn == "white" else -1
        probabilities: dict[str, float] = {}
        with self._lock:
            should_continue = self._start_limits(limits)
            for depth in range(min_depth, max_depth + 1):
                values = {
                    move: self._kernel.compute_value(state, depth - 1, should_continue)
                    for state, move in moves_by_state.items()
                }
                completed = {move: (1 + sign * value) / 2 for move, value in values.items() if value is not None}
                if len(completed) == len(moves_by_state):
                    probabilities = completed
                if max(probabilities.values()) in (0, 1) or not should_continue():
                    break
        return sorted(probabilities.items(), key=lambda item: -item[1])

    def estimate_white_wins(self, position: RacePosition, depth: int) -> float:
        """Return white's estimated win probability, `depth` rolls ahead. It has no error bound."""
        with self._lock:
            return (
                1 + (self._kernel.compute_value(self.game.get_packed_state(position), depth, lambda: True) or 0)
            ) / 2

    def _start_limits(self, limits: Limits) -> Callable[[], bool]:
        """Return the callback that checks `limits`. The kernel calls it often, which also lets Ctrl-C through."""
        deadline = None if limits.time is None else time.perf_counter() + limits.time
        self._kernel.reset_node_count()
        return lambda: (
            (limits.nodes is None or self._kernel.node_count < limits.nodes)
            and (deadline is None or time.perf_counter() < deadline)
        )
