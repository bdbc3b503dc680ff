"""The board games and the races as OpenSpiel games. Importing this module registers them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tavern_solve._util.extras import import_extra
from tavern_solve.arena.encoding import Encoding, get_encoding
from tavern_solve.arena.encoding_component import EncodingComponent
from tavern_solve.arena.stage import EnvironmentState
from tavern_solve.core.loading import load_game
from tavern_solve.core.race_game import RaceGame, Roll
from tavern_solve.core.registry import find_component, game_names
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    import pyspiel
else:
    pyspiel = import_extra("pyspiel", "openspiel")

_CHANCE = int(pyspiel.PlayerId.CHANCE)
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)


def spiel_game(game: TwoPlayerGame, max_plies: int | None = None) -> Any:
    """Convert a game to OpenSpiel's interface.

    Args:
        game: A board game or a race, under any rules.
        max_plies: The number of moves after which a game is drawn, or None for the game's default.

    Returns:
        A `pyspiel.Game`.

    Raises:
        InputError: `max_plies` is out of range.
    """
    return pyspiel.load_game(_get_short_name(game), _get_parameters(game, max_plies))


def _get_short_name(game: TwoPlayerGame) -> str:
    return f"tavern_{game.name.replace('-', '_')}"


def _get_parameters(game: TwoPlayerGame, max_plies: int | None = None) -> dict[str, object]:
    """Return the game's OpenSpiel parameters. OpenSpiel has no list type, so a list option becomes text."""
    rules = {name: (" ".join(rule) or "none") if isinstance(rule, tuple) else rule for name, rule in game.rules.items()}
    return {**rules, "max_plies": game.resolve_max_plies(max_plies)}


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """An OpenSpiel game whose parameters are the rule options and `max_plies`, after which a game is drawn."""

    default_game: TwoPlayerGame
    game_type: Any

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        rules = _get_parameters(self.default_game) | (parameters or {})
        max_plies: Any = rules.pop("max_plies")
        self.encoding = get_encoding(load_game(self.default_game.name, **rules))
        game = self.encoding.game
        self.max_plies = game.resolve_max_plies(max_plies)
        info = pyspiel.GameInfo(
            num_distinct_actions=self.encoding.action_count,
            max_chance_outcomes=len(game.roll_names) if game.has_dice else 0,
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=self.encoding.component.get_max_game_length(self.max_plies),
        )
        super().__init__(self.game_type, info, parameters or {})

    def new_initial_state(self, position: str | None = None) -> SpielState:
        return self.create_state(self.encoding.game.position(position))

    def create_state(self, position: TwoPlayerPosition, roll: str | None = None) -> SpielState:
        """Return a state that has no history, from which `max_plies` may be played."""
        return SpielState(self, EnvironmentState(position, self.max_plies, roll, (), self.encoding))

    def __reduce__(self) -> tuple[object, ...]:
        return spiel_game, (self.encoding.game, self.max_plies)

    def max_chance_nodes_in_history(self) -> int:
        return self.max_plies if self.encoding.game.has_dice else 0

    def make_py_observer(self, observation_type: Any = None, parameters: dict[str, Any] | None = None) -> Any:
        if isinstance(
            observation_type, dict
        ):  # `Game.make_observer(params)` passes its parameters as the only argument
            return self.make_py_observer(None, observation_type)
        if parameters:
            raise InputError(f"These games' observations take no parameters, got {parameters!r}.")
        if observation_type is None or (observation_type.public_info and not observation_type.perfect_recall):
            return _Observer(self.encoding)
        if observation_type.public_info:
            return _InformationStateObserver()
        observation_module = import_extra("open_spiel.python.observation", "openspiel")
        return observation_module.IIGObserverForPublicInfoGame(observation_type, parameters)


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame, env_state: EnvironmentState) -> None:
        super().__init__(game)
        self.env_state = env_state

    def current_player(self) -> int:
        env_state = self.env_state
        return _TERMINAL if env_state.is_over else _CHANCE if env_state.is_chance_node else env_state.player

    def is_terminal(self) -> bool:
        return self.env_state.is_over

    def returns(self) -> list[float]:
        return self.env_state.returns

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(index, float(roll.chance)) for index, roll in enumerate(self._get_rolls())]

    def _legal_actions(self, player: int) -> list[int]:
        return self.env_state.list_legal_actions()

    def _apply_action(self, action: int) -> None:
        env_state = self.env_state
        self.env_state = (
            env_state.apply_roll(self._get_rolls()[action].name)
            if env_state.is_chance_node
            else env_state.apply_action(action)
        )

    def _action_to_string(self, player: int, action: int) -> str:
        return (
            f"roll {self._get_rolls()[action]}" if player == _CHANCE else self.env_state.encoding.format_action(action)
        )

    def _get_rolls(self) -> tuple[Roll, ...]:
        game = self.env_state.position.game
        return game.rolls if isinstance(game, RaceGame) else ()

    def __str__(self) -> str:
        return str(self.env_state)


class _Observer:
    def __init__(self, encoding: Encoding) -> None:
        self.tensor = np.zeros(np.prod(encoding.shape), np.float32)
        self.dict = {"observation": self.tensor.reshape(encoding.shape)}

    def set_from(self, state: SpielState, player: int) -> None:
        self.dict["observation"][:] = state.env_state.create_observation()

    def string_from(self, state: SpielState, player: int) -> str:
        return str(state)


class _InformationStateObserver:
    """The perfect-recall observer, which has no tensor. The action history alone does not identify the position."""

    def __init__(self) -> None:
        self.tensor = None
        self.dict: dict[str, object] = {}

    def set_from(self, state: SpielState, player: int) -> None:
        """Do nothing, because there is no tensor to fill."""

    def string_from(self, state: SpielState, player: int) -> str:
        return f"{state}; history [{state.history_str()}]"


def _register_game(game: TwoPlayerGame) -> type[SpielGame]:
    types = pyspiel.GameType
    game_type = types(
        short_name=_get_short_name(game),
        long_name=game.title,
        dynamics=types.Dynamics.SEQUENTIAL,
        chance_mode=types.ChanceMode.EXPLICIT_STOCHASTIC if game.has_dice else types.ChanceMode.DETERMINISTIC,
        information=types.Information.PERFECT_INFORMATION,
        utility=types.Utility.ZERO_SUM,
        reward_model=types.RewardModel.TERMINAL,
        max_num_players=2,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_get_parameters(game),
    )
    game_class = type(
        type(game).__name__, (SpielGame,), {"default_game": game, "game_type": game_type, "__module__": __name__}
    )
    pyspiel.register_game(game_type, game_class)
    return game_class


_GAME_CLASSES = [
    _register_game(game)
    for game in map(load_game, game_names())
    if isinstance(game, TwoPlayerGame) and find_component(game, EncodingComponent)
]
