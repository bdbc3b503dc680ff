"""OpenSpiel's bots as players. Importing this module also registers the games with `pyspiel`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from tavern_solve._util.extras import import_extra
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.arena.openspiel_games import spiel_game
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.arena.players.python import load_player_object
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import require_two_player_game
from tavern_solve.errors import InputError

__all__ = ["BotPlayer", "make_bot_player", "spiel_game"]

pyspiel = import_extra("pyspiel", "openspiel")

# Each setting's default, minimum and maximum.
_MCTS_SETTINGS: dict[str, tuple[float, float, float]] = {
    "simulations": (1000, 2, 10_000_000),
    "rollouts": (1, 1, 10_000),
    "uct": (2.0, 0, 1000),
}
_MCTS_MEMORY_MB = 1000


class BotPlayer(Player):
    """An OpenSpiel bot as a player. Before each move, the bot's `restart_at` gets a state that has no history.

    Args:
        game: A board game or a race.
        make_bot: Called once for player 0 and once for player 1, as `make_bot(spiel_game, player)`. It returns the bot.
        seeded: Call `make_bot` for every turn, with a seed as a third argument, which makes the player repeatable.
    """

    def __init__(self, game: Game, make_bot: Callable[..., Any], *, seeded: bool = False) -> None:
        self.game = require_two_player_game(game, "match")
        self.name = "openspiel"
        self._make_bot = make_bot
        self._seeded = seeded
        self._spiel_game = spiel_game(self.game)
        self._bots: dict[int, Any] = {}
        self._can_restart = not seeded

    def choose(self, turn: Turn) -> str:
        moves = self.game.get_moves_by_state(turn.position, turn.roll)
        if len(moves) == 1:
            return next(iter(moves.values()))
        state = self._spiel_game.create_state(turn.position, turn.roll)
        bot = self._get_bot(state, turn.seed)
        # MCTSBot.step releases the GIL, and then crashes on any game written in Python. Bot.step runs the same code.
        step = partial(pyspiel.Bot.step, bot) if type(bot) is pyspiel.MCTSBot else bot.step
        while state.env_state.remaining_plies == self._spiel_game.max_plies:
            state.apply_action(step(state))
        return moves[state.env_state.position.state]

    def get_identity_fields(self) -> Sequence[object]:
        return "openspiel", self.game, self._make_bot, self._seeded

    def _get_bot(self, state: Any, seed: int) -> Any:
        player = state.current_player()
        if self._seeded:
            return self._make_bot(self._spiel_game, player, seed % (1 << 31))
        if player not in self._bots:
            self._bots[player] = self._make_bot(self._spiel_game, player)
        if self._can_restart:
            self._can_restart = False
            with suppress(pyspiel.SpielError, NotImplementedError):
                self._bots[player].restart_at(state)
                self._can_restart = True
        return self._bots[player]

    def __reduce__(self) -> tuple[object, ...]:
        return partial(BotPlayer, seeded=self._seeded), (self.game, self._make_bot), {"name": self.name}


def make_bot_player(text: str, game: Game) -> BotPlayer:
    """Create a player from the text after "openspiel:" in a player specification. Raises InputError."""
    kind, _, arguments = (part.strip() for part in normalize_input(text).partition(":"))
    if kind.lower() == "mcts":
        return BotPlayer(game, partial(_make_mcts_bot, _parse_mcts_settings(arguments)), seeded=True)
    if kind.lower() == "random" and not arguments:
        return BotPlayer(game, _make_random_bot, seeded=True)
    if kind.lower() == "random" or not arguments:
        raise InputError(
            f"There is no OpenSpiel bot {format_value(text)}. Write openspiel:random, openspiel:mcts:simulations=1000, "
            "or openspiel:MODULE:FUNCTION for a function that makes a bot from a game and a player."
        )
    module, function = (part.strip() for part in text.rsplit(":", 1))
    make_bot = load_player_object(module, function, False)
    if not callable(make_bot):
        raise InputError(f"{module}:{function} must be a function that makes a bot from a game and a player.")
    return BotPlayer(game, make_bot)


def _parse_mcts_settings(text: str) -> dict[str, float]:
    settings = {name: default for name, (default, _, _) in _MCTS_SETTINGS.items()}
    for assignment in filter(str.strip, re.split(r"[,;:]", text.lower())):
        name, _, value = (part.strip() for part in assignment.partition("="))
        if name not in settings:
            raise InputError(f"OpenSpiel's mcts has no setting {format_value(name)}. It has {', '.join(settings)}.")
        default, minimum, maximum = _MCTS_SETTINGS[name]
        try:
            settings[name] = type(default)(value)
            if not minimum <= settings[name] <= maximum:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{name} must be a number from {minimum} to {maximum:,}, got {format_value(value)}."
            ) from None
    return settings


def _make_mcts_bot(settings: dict[str, float], game: Any, player: int, seed: int) -> Any:
    evaluator = pyspiel.RandomRolloutEvaluator(settings["rollouts"], seed)
    return pyspiel.MCTSBot(
        game, evaluator, settings["uct"], settings["simulations"], _MCTS_MEMORY_MB, True, seed, False
    )


def _make_random_bot(game: Any, player: int, seed: int) -> Any:
    return pyspiel.make_uniform_random_bot(player, seed)
