"""A player that searches the races by expectimax, without tables."""

from collections.abc import Sequence
from typing import cast

from tavern_solve._util.validation import check_range
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.core.race_game import RaceGame, RacePosition, Roll
from tavern_solve.errors import InputError
from tavern_solve.search.expectimax import RaceSearcher
from tavern_solve.search.limits import MAX_DEPTH, Limits


class ExpectimaxPlayer(Player):
    """Plays a race by expectimax search with iterative deepening.

    Args:
        game: The race to play.
        limits: The search limits. Depth counts rolls, starting with the one to be played. Without limits, each
            turn's limits apply, or else depth 3.

    Raises:
        InputError: `game` is not a race.
    """

    def __init__(self, game: RaceGame, limits: Limits | None = None) -> None:
        if not isinstance(game, RaceGame):
            raise InputError(f"{game.name} is not a race, so expectimax cannot play it.")
        self.game = game
        self.limits = limits
        settings = [f"{name}={limit}" for name, limit in vars(limits or Limits()).items() if limit is not None]
        self.name = f"search:{','.join(settings)}" if settings else "search"
        self._searcher = RaceSearcher(game)

    def choose(self, turn: Turn) -> str:
        moves_by_state = self.game.get_moves_by_state(turn.position, turn.roll)
        if len(moves_by_state) == 1:
            return next(iter(moves_by_state.values()))
        position = cast("RacePosition", turn.position)
        return self._searcher.rank_moves(position, moves_by_state, self.limits or turn.limits)[0][0]

    def rank_moves(self, position: RacePosition, roll: Roll | str | int | Sequence[int]) -> list[tuple[str, float]]:
        """Rank the ways to play a roll.

        Args:
            position: The position to move in.
            roll: The roll, in any form that `game.roll` accepts.

        Returns:
            Each move, best first, with an estimate of its player's win probability. It is empty if the game is over.

        Raises:
            InputError: `roll` is invalid, or `position` belongs to another game.
        """
        roll_name = self.game.roll(roll).name
        if position.outcome():
            return []
        return self._searcher.rank_moves(position, self.game.get_moves_by_state(position, roll_name), self.limits)

    def estimate(self, position: RacePosition, depth: int = 0) -> float:
        """Estimate white's win probability.

        Args:
            position: The position, before its roll.
            depth: The number of rolls to search, from 0 to 100.

        Returns:
            A heuristic probability, which has no error bound.

        Raises:
            InputError: `depth` is out of range, or `position` belongs to another game.
        """
        check_range("depth", depth, 0, MAX_DEPTH)
        return self._searcher.estimate_white_wins(position, depth)

    def get_time_limit(self, turn: Turn) -> float | None:
        return self.limits.time if self.limits else super().get_time_limit(turn)

    def get_identity_fields(self) -> Sequence[object]:
        return "expectimax", self.game, self.limits or Limits()

    def __reduce__(self) -> tuple[object, ...]:
        return ExpectimaxPlayer, (self.game, self.limits), {"name": self.name}
