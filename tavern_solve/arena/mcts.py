"""A player that uses Monte Carlo tree search."""

import time
from collections.abc import Sequence

from tavern_solve._util.forking import ForkSafe
from tavern_solve._util.validation import check_range
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.core.playouts import derive_kernel_seed
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import MAX_GAME_PLIES, TwoPlayerGame, require_two_player_game

DEFAULT_PLAYOUTS = 1000
MAX_PLAYOUTS = 1_000_000_000

_MAX_NODES = 1 << 23  # of 20 bytes each
_BATCH_SIZE = 128  # playouts between checks for Ctrl-C
_TIMED_BATCH_SIZE = 8  # playouts between checks of the time limit


class MctsPlayer(Player, ForkSafe):
    """Plays a board game or a race by UCT with random playouts. It uses no knowledge beyond the rules.

    Args:
        game: The game to play.
        playouts: The playouts for each move. With None, each turn's time and node limits apply, a node being a
            playout, and a turn without them gets 1,000.

    Raises:
        InputError: `playouts` is out of range, or `game` is not a two-player game.
    """

    _guarded_attributes = ("_tree",)

    def __init__(self, game: TwoPlayerGame, playouts: int | None = DEFAULT_PLAYOUTS) -> None:
        if playouts is not None:
            check_range("playouts", playouts, 1, MAX_PLAYOUTS)
        self.game = require_two_player_game(game, "match")
        self.playouts = playouts
        self.name = "mcts" if playouts is None else f"mcts:playouts={playouts}"
        ForkSafe.__init__(self)

    def _create_guarded_state(self) -> None:
        self._tree = self.game.kernel_module.MctsTree(self.game.engine)

    def choose(self, turn: Turn) -> str:
        start_time = time.perf_counter()
        moves_by_state = self.game.get_moves_by_state(turn.position, turn.roll)
        if len(moves_by_state) == 1:
            return next(iter(moves_by_state.values()))
        remaining_playouts, time_limit = self._get_limits(turn)
        throw_index = 0
        max_plies = self.game.default_max_plies  # a playout of this length counts as a draw
        if isinstance(self.game, RaceGame):
            throw_index = self.game.throws.index(self.game.roll(str(turn.roll)).throw)
            max_plies = MAX_GAME_PLIES
        max_nodes = min(remaining_playouts + 1, _MAX_NODES)
        batch_size = _BATCH_SIZE if time_limit is None else _TIMED_BATCH_SIZE
        with self._lock:  # a new root frees the tree that another thread may be using
            self._tree.set_root(turn.position.state, throw_index, max_nodes, derive_kernel_seed(turn.seed), max_plies)
            while remaining_playouts > 0 and self._tree.run_iterations(min(remaining_playouts, batch_size)):
                remaining_playouts -= batch_size
                if time_limit is not None and time.perf_counter() - start_time >= time_limit:
                    break
            return moves_by_state[self._tree.get_best_child()]

    def get_time_limit(self, turn: Turn) -> float | None:
        return super().get_time_limit(turn) if self.playouts is None else None

    def get_identity_fields(self) -> Sequence[object]:
        return "mcts", self.game, self.playouts

    def __reduce__(self) -> tuple[object, ...]:
        return MctsPlayer, (self.game, self.playouts), {"name": self.name}

    def _get_limits(self, turn: Turn) -> tuple[int, float | None]:
        """Return the maximum playouts and seconds for `turn`."""
        if self.playouts is not None:
            return self.playouts, None
        if turn.limits.nodes is not None:
            return max(turn.limits.nodes, 1), turn.limits.time
        return DEFAULT_PLAYOUTS if turn.limits.time is None else MAX_PLAYOUTS, turn.limits.time
