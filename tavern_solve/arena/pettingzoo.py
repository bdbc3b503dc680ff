"""The board games and the races as PettingZoo environments."""

import operator
import random
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.extras import import_extra
from tavern_solve.arena.encoding import VERSION, get_encoding
from tavern_solve.arena.stage import EnvironmentState
from tavern_solve.core.game import Game
from tavern_solve.core.loading import load_game
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    AECEnv = Any
else:
    AECEnv = import_extra("pettingzoo", "pettingzoo").AECEnv
spaces = import_extra("gymnasium.spaces", "pettingzoo")

_RENDER_MODES = ("ansi", "human")


def env(game: Game | str, *, max_plies: int | None = None, render_mode: str | None = None, **rules: object) -> Any:
    """Create a PettingZoo AEC environment.

    Args:
        game: A board game or a race, its name, or the path of a house-rules file.
        max_plies: The number of moves after which a game is truncated, or None for the game's default.
        render_mode: None, "ansi" or "human".
        **rules: Rule options, if `game` is a name or a path.

    Returns:
        The environment, in PettingZoo's `OrderEnforcingWrapper`.

    Raises:
        InputError: An argument is invalid, or the game has no encoding.
    """
    if isinstance(game, Game) and rules:
        raise InputError(f"Rule options need game to be a name or a path, got {game!r}, which has its own rules.")
    loaded_game = game if isinstance(game, Game) else load_game(game, **rules)
    wrappers = import_extra("pettingzoo.utils.wrappers", "pettingzoo")
    return wrappers.OrderEnforcingWrapper(Environment(loaded_game, max_plies, render_mode))


class Environment(AECEnv):  # type: ignore[misc]
    """An AEC environment that throws the dice itself. An illegal action raises IllegalMoveError."""

    env_state: EnvironmentState

    def __init__(self, game: Game, max_plies: int | None = None, render_mode: str | None = None) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise InputError(f"render_mode must be None, 'ansi' or 'human', got {render_mode!r}.")
        self.encoding = get_encoding(game)
        self.game = self.encoding.game
        self.render_mode = render_mode
        self.max_plies = self.game.resolve_max_plies(max_plies)
        name = f"{game.name.replace('-', '_')}_v{VERSION}"
        self.metadata = {"name": name, "render_modes": list(_RENDER_MODES), "is_parallelizable": False}
        self.possible_agents = ["player_0", "player_1"]
        action_count = self.encoding.action_count
        max_value = self.encoding.component.max_observation_value
        self.action_spaces = {agent: spaces.Discrete(action_count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, max_value, self.encoding.shape, np.int8),
                action_mask=spaces.Box(0, 1, (action_count,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._rng = random.Random()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game. `options` may give a "position" to start from, as text."""
        position = self.game.position(None if not options or "position" not in options else str(options["position"]))
        if outcome := position.outcome():
            raise InputError(f"A game cannot start from {position}. {outcome}.")
        if seed is not None:
            self._rng.seed(operator.index(seed))
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._set_state(EnvironmentState(position, self.max_plies))

    def step(self, action: int | None) -> None:
        if self.env_state.is_over:
            self._was_dead_step(action)
            return
        if action is None:
            raise InputError("action must be an integer while the game is not over, got None.")
        self._set_state(self.env_state.apply_action(operator.index(action)))
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, NDArray[np.int8]]:
        """Return the position as the side to move sees it, for both agents. The other agent's mask is all zeros."""
        mask = self.env_state.create_legal_mask()
        mask *= agent == self.possible_agents[self.env_state.player]
        return {"observation": self.env_state.create_observation(), "action_mask": mask}

    def render(self) -> str | None:
        text = f"{self.env_state.position.ascii()}\n{self.env_state}"
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def close(self) -> None:
        """Do nothing, because the environment holds no resources."""

    def _set_state(self, env_state: EnvironmentState) -> None:
        if env_state.is_chance_node and (roll := self.game.draw_roll(self._rng)):
            env_state = env_state.apply_roll(roll)
        self.env_state = env_state
        self.agent_selection = self.possible_agents[env_state.player]
        self.rewards = dict(zip(self.agents, env_state.returns, strict=True))
        self.terminations = dict.fromkeys(self.agents, env_state.outcome is not None)
        self.truncations = dict.fromkeys(self.agents, env_state.is_over and env_state.outcome is None)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
