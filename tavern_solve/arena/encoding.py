"""Encodes positions as arrays and moves as integers, for machine learning."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.validation import check_range
from tavern_solve.arena.encoding_component import Actions, EncodingComponent, Observation
from tavern_solve.core.game import Game
from tavern_solve.core.registry import get_component
from tavern_solve.core.symmetry import get_symmetry
from tavern_solve.core.two_player import TwoPlayerPosition, require_two_player_game

VERSION = 1


class Encoding:
    """The observations and actions of a game under its rules.

    A move is one or more *actions* by the same player. Action `len(points) * a + b` moves a piece from the point
    with index a to the point with index b, or places a new piece if they are equal. `other_actions` follow those.

    Args:
        game: A board game or a race.

    Attributes:
        points: The name of each row of an observation.
        planes: The name of each column of an observation.
        shape: The shape of an observation.
        other_actions: The names of the actions that are not steps or placements. The last is "pass".
        action_count: The number of distinct actions.

    Raises:
        InputError: `game` is not a two-player game, or has no encoding.
    """

    def __init__(self, game: Game) -> None:
        self.game = require_two_player_game(game, "dataset")
        self.component: EncodingComponent = get_component(self.game, EncodingComponent)(self.game)
        self.points = self.component.points
        self.other_actions = self.component.other_actions
        self.action_count = len(self.points) ** 2 + len(self.other_actions)
        roll_planes = self.component.get_roll_planes()
        self.planes = [
            *self.component.position_planes,
            "second side",
            *dict.fromkeys(roll_planes.values()),
            "left",
            "reached",
        ]
        self.shape = len(self.points), len(self.planes)
        self._turn_plane = len(self.component.position_planes)
        self._roll_planes = {roll: self.planes.index(plane) for roll, plane in roll_planes.items()}
        self._symmetry = get_symmetry(self.game)

    def __reduce__(self) -> tuple[object, ...]:
        return get_encoding, (self.game,)

    def list_action_sequences(self, position: TwoPlayerPosition, roll: str | None = None) -> dict[Actions, bytes]:
        """Map the actions of every way to make a move to the resulting state. No sequence is a prefix of another."""
        return self.component.list_action_sequences(position, roll)

    def format_action(self, action: int) -> str:
        """Return the name of `action`, such as "a1-a4". Raises InputError if it is out of range."""
        check_range("action", action, 0, self.action_count - 1)
        origin, target = divmod(action, len(self.points))
        if origin >= len(self.points):
            return self.other_actions[action - len(self.points) ** 2]
        return self.points[target] if origin == target else f"{self.points[origin]}-{self.points[target]}"

    def observe(self, position: TwoPlayerPosition, roll: str | None = None, taken: Actions = ()) -> Observation:
        """Encode one turn.

        Args:
            position: The position before the move.
            roll: The roll to play, in a race. A board game ignores it.
            taken: The actions of the move so far.

        Returns:
            An int8 array of `shape`.
        """
        roll = self.game.normalize_roll(roll) if self.game.has_dice else None
        observation: Observation = self.observe_batch(self.game.to_array([position]), [roll], [taken])[0]
        return observation

    def observe_batch(
        self, records: NDArray[np.void], rolls: Sequence[str | None] = (), taken: Sequence[Actions] = ()
    ) -> Observation:
        """Encode many turns.

        Args:
            records: A flat array of positions.
            rolls: The canonical name of each position's roll, or None.
            taken: The actions of each position's move so far.

        Returns:
            An int8 array with one observation for each record.
        """
        observations = np.zeros((len(records), *self.shape), np.int8)
        self.component.fill_position_planes(
            observations[:, :, : self._turn_plane], self._symmetry.encode_cells(records)
        )
        observations[:, :, self._turn_plane] = records["turn"][:, None]
        for row, roll in enumerate(rolls):
            if roll is not None:
                observations[row, :, self._roll_planes[roll]] = 1
        for row, actions in enumerate(taken):
            for action in actions:
                self.component.mark_step(observations[row], *divmod(action, len(self.points)))
        return observations


@lru_cache(maxsize=64)
def get_encoding(game: Game) -> Encoding:
    """Return a shared `Encoding` of `game`."""
    return Encoding(game)
