"""Generates board-game positions by fast self-play."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.two_player import select_records
from tavern_solve.puzzles.oracle import SearchOracle
from tavern_solve.search.searcher import Searcher

if TYPE_CHECKING:
    from numpy.typing import NDArray

_RANDOM_OPENING_PLIES = 4
_MAX_GAME_PLIES = 200
_NODES_PER_MOVE = (10, 20, 40)  # Stronger play costs more, and mostly draws.
_RANDOM_MOVE_PROBABILITY = 0.04

# The end of a game that a blunder decided is replayed with these settings.
_REPLAY_TAKEBACK_PLIES = 8
_REPLAY_NODES_PER_MOVE = 100
_MAX_REPLAY_PLIES = 60

_SCREENING_NODES = 1000


class PositionGenerator:
    """Plays the games of one generation job. All its results are determined by `rng`."""

    def __init__(self, game: BoardGame, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng
        self._searcher = Searcher(game, threads=1, hash_mb=1)

    def draw_seed(self) -> int:
        return int(self.rng.integers(1 << 62))

    def shuffle_positions(self, positions: Sequence[Position]) -> list[Position]:
        """Return a shuffled copy of `positions`."""
        return [positions[index] for index in self.rng.permutation(len(positions)).tolist()]

    def play_game(self) -> list[Position]:
        """Play one game after a random opening, and return its positions."""
        position = self.game.start()
        for _ in range(_RANDOM_OPENING_PLIES):
            if moves := position.legal_moves():
                position = position.play(moves[self.rng.integers(len(moves))])
        nodes = _NODES_PER_MOVE[self.rng.integers(len(_NODES_PER_MOVE))]
        records = self._searcher.play_out(
            position, nodes=nodes, plies=_MAX_GAME_PLIES, seed=self.draw_seed(), randomness=_RANDOM_MOVE_PROBABILITY
        )
        return self._unpack_positions(records)

    def list_loser_turns(self, oracle: SearchOracle, history: list[Position]) -> list[Position]:
        """Return the positions of a decisive game in which the loser is to move, the last first."""
        if len(history) > _REPLAY_TAKEBACK_PLIES and oracle.probe_with_node_limit([history[-5]], 4, 2000) == [None]:
            # The loss was not forced four plies before the end, so a blunder decided the game.
            records = self._searcher.play_out(
                history[-_REPLAY_TAKEBACK_PLIES], nodes=_REPLAY_NODES_PER_MOVE, plies=_MAX_REPLAY_PLIES, seed=0
            )
            if is_decisive(replay := self._unpack_positions(records)):
                return replay[-3::-2]
        return history[-3::-2]

    def select_slowest_loss(self, oracle: SearchOracle, records: NDArray[np.void], plies: int) -> list[Position]:
        """Return the first of `records` that is lost in the most plies up to `plies`, or nothing if none is lost."""
        depths = oracle.probe_records(records, plies, _SCREENING_NODES)
        return self._unpack_positions(select_records(records, (depths > 0) & (depths == depths.max(initial=0)))[:1])

    def _unpack_positions(self, records: NDArray[np.void]) -> list[Position]:
        """Convert records that a kernel has validated, without the checks of `from_array`."""
        data = records.tobytes()
        size = records.itemsize
        return [Position(self.game, data[offset : offset + size]) for offset in range(0, len(data), size)]


def is_decisive(history: list[Position]) -> bool:
    outcome = history[-1].outcome()
    return len(history) > 1 and outcome is not None and outcome.winner is not None
