"""The encoding component: a game's points, observation planes and actions. `Encoding` is its public interface."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar, override

import numpy as np
from numpy.typing import NDArray

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.race_game import PASS, RaceGame, RacePosition
from tavern_solve.core.registry import Component
from tavern_solve.core.symmetry import Cells
from tavern_solve.core.two_player import TwoPlayerGame

type Actions = tuple[int, ...]
type Observation = NDArray[np.int8]

# The last two planes count how often the actions of the current move have left and reached each point.
LEFT_PLANE = -2
REACHED_PLANE = -1

_POINT_PATTERN = re.compile(r"[a-z]\d+")


class EncodingComponent[GameT: TwoPlayerGame = Any](Component, ABC):
    """A game subclasses `BoardEncoding` or `RaceEncoding`, and also needs a `Symmetry` component for its cells."""

    module_name = "encoding"

    position_planes: ClassVar[tuple[str, ...]] = ("own", "other")
    """The names of the planes that `fill_position_planes` writes."""
    max_actions_per_move: ClassVar[int] = 4
    spare_action_count: ClassVar[int] = 18
    """An allowance for the actions, in a whole game, of moves that exceed `max_actions_per_move`."""
    max_observation_value: ClassVar[int] = 9

    def __init__(self, game: GameT) -> None:
        self.game = game
        self.points = self.list_points()
        self.point_indices = {point: index for index, point in enumerate(self.points)}
        self.other_actions = [*self.list_extra_actions(), PASS]
        self.named_actions = {name: action for action, name in enumerate(self.other_actions, len(self.points) ** 2)}

    @abstractmethod
    def list_points(self) -> list[str]:
        """Return the name of each row of an observation."""

    @abstractmethod
    def list_action_sequences(self, position: Any, roll: str | None) -> dict[Actions, bytes]:
        """Map the actions of every way to make a move to the resulting state. No sequence is a prefix of another."""

    def list_extra_actions(self) -> list[str]:
        """Return the names of the actions other than steps, placements and the pass."""
        return []

    def get_roll_planes(self) -> dict[str, str]:
        """Map the name of each roll to the name of its plane."""
        return {}

    def fill_position_planes(self, planes: Observation, cells: Cells) -> None:
        """Write `planes` (positions, points, `position_planes`) from the cells of the game's `Symmetry`.

        By default, the cell value N sets the plane with index N - 1.
        """
        planes[:] = cells[:, : len(self.points), None] == np.arange(1, planes.shape[2] + 1, dtype=np.uint8)

    def mark_step(self, observation: Observation, origin: int, target: int) -> None:
        """Record a step of an unfinished move. `origin` and `target` are indices of `points`."""
        observation[target, REACHED_PLANE] += 1
        observation[origin, LEFT_PLANE] += origin != target

    def get_max_game_length(self, max_plies: int) -> int:
        """Return an upper bound on the number of actions in `max_plies` moves."""
        return self.max_actions_per_move * max_plies + self.spare_action_count


class BoardEncoding(EncodingComponent[BoardGame]):
    """By default, a move has one action for each step between the points in its name, or one placement."""

    def __init__(self, game: BoardGame) -> None:
        super().__init__(game)
        self._get_actions = lru_cache(maxsize=1 << 16)(self.encode_move)

    @override
    def list_points(self) -> list[str]:
        return list(self.game.board)

    @override
    def list_action_sequences(self, position: Position, roll: str | None) -> dict[Actions, bytes]:
        return {self._get_actions(move): child.state for move, child in position.successors()}

    def encode_move(self, move: str) -> Actions:
        """Return the actions of a move in canonical notation."""
        if move == PASS:
            return (self.named_actions[PASS],)
        indices = [self.point_indices[point] for point in _POINT_PATTERN.findall(move)]
        steps = pairwise(indices * 2 if len(indices) == 1 else indices)
        return tuple(origin * len(self.points) + target for origin, target in steps)


class RaceEncoding[GameT: RaceGame](EncodingComponent[GameT]):
    """A move has one action for each step. Every order of the steps counts, although `legal_moves` lists only one."""

    @abstractmethod
    def count_points(self) -> int:
        """Return the length of the track."""

    @override
    def list_points(self) -> list[str]:
        return [str(index + 1) for index in range(self.count_points())]

    @override
    def list_action_sequences(self, position: RacePosition, roll: str | None) -> dict[Actions, bytes]:
        return {self._encode_steps(steps): state for steps, state in position.list_step_sequences(str(roll))}

    @override
    def get_roll_planes(self) -> dict[str, str]:
        """Rolls that allow the same steps share a plane, which is named after the first of them."""
        planes: dict[object, str] = {}
        return {roll.name: planes.setdefault(roll.throw, f"throw {roll}") for roll in self.game.rolls}

    def _encode_steps(self, steps: Sequence[tuple[int, int]]) -> Actions:
        actions = [((origin or target) - 1) * len(self.points) + target - 1 for origin, target in steps]
        return tuple(actions) or (self.named_actions[PASS],)
