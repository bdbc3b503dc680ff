"""The state of an environment between two actions, and the conversion of a policy's actions to a move."""

import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tavern_solve.arena.encoding import Encoding, get_encoding
from tavern_solve.arena.encoding_component import Actions, Observation
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import IllegalMoveError


class EnvironmentState:
    """An immutable position, with its roll once that is thrown, and the actions of the current move so far.

    `player` is 0 or 1, an index of `game.sides`.
    """

    __slots__ = (
        "_action_sequences",
        "encoding",
        "is_over",
        "outcome",
        "player",
        "position",
        "remaining_plies",
        "roll",
        "taken_actions",
    )

    def __init__(
        self,
        position: TwoPlayerPosition,
        remaining_plies: int,
        roll: str | None = None,
        taken_actions: Actions = (),
        encoding: Encoding | None = None,
    ) -> None:
        self.position = position
        self.remaining_plies = remaining_plies
        self.roll = roll
        self.taken_actions = taken_actions
        self.encoding = encoding or get_encoding(position.game)
        self.outcome = position.outcome()
        self.is_over = self.outcome is not None or not remaining_plies
        self.player = position.game.sides.index(position.turn)
        self._action_sequences: dict[Actions, bytes] | None = None

    @property
    def is_chance_node(self) -> bool:
        """Whether a roll must be thrown before the next action."""
        return self.roll is None and not self.is_over and self.position.game.has_dice

    @property
    def returns(self) -> list[float]:
        """For each player, 1 for a win, -1 for a loss, and otherwise 0."""
        winner = self.outcome and self.outcome.winner
        return [1.0 if side == winner else -1.0 for side in self.position.game.sides] if winner else [0.0, 0.0]

    @property
    def action_sequences(self) -> dict[Actions, bytes]:
        """The moves that start with `taken_actions`, each with its resulting state."""
        if self._action_sequences is None:
            has_moves = not (self.is_over or self.is_chance_node)
            sequences = self.encoding.list_action_sequences(self.position, self.roll) if has_moves else {}
            self._action_sequences = (
                _filter_by_prefix(sequences, self.taken_actions) if self.taken_actions else sequences
            )
        return self._action_sequences

    def list_legal_actions(self) -> list[int]:
        action_index = len(self.taken_actions)
        return sorted({actions[action_index] for actions in self.action_sequences})

    def create_legal_mask(self) -> NDArray[np.int8]:
        mask = np.zeros(self.encoding.action_count, np.int8)
        mask[self.list_legal_actions()] = 1
        return mask

    def create_observation(self) -> Observation:
        return self.encoding.observe(self.position, self.roll, self.taken_actions)

    def apply_roll(self, roll: str) -> EnvironmentState:
        """Return the state after `roll` is thrown."""
        return EnvironmentState(self.position, self.remaining_plies, roll, (), self.encoding)

    def apply_action(self, action: int) -> EnvironmentState:
        """Return the state after `action`. Raises IllegalMoveError."""
        actions = (*self.taken_actions, action)
        if packed_state := self.action_sequences.get(actions):
            position = self.position.game.create_position(packed_state)
            return EnvironmentState(position, self.remaining_plies - 1, None, (), self.encoding)
        child = EnvironmentState(self.position, self.remaining_plies, self.roll, actions, self.encoding)
        child._action_sequences = _filter_by_prefix(self.action_sequences, actions)
        if not child._action_sequences:
            raise IllegalMoveError(
                f"Action {action} is not legal in {self}. The legal ones are {self.list_legal_actions()}."
            )
        return child

    def __str__(self) -> str:
        roll_text = "" if self.roll is None else f", rolled {self.roll}"
        action_names = " ".join(map(self.encoding.format_action, self.taken_actions))
        return f"{self.position}{roll_text}{action_names and f', after {action_names}'}"

    def __reduce__(self) -> tuple[object, ...]:
        return EnvironmentState, (self.position, self.remaining_plies, self.roll, self.taken_actions)

    def __deepcopy__(self, _: object) -> EnvironmentState:
        return self


def move_by(
    policy: Callable[[Observation, NDArray[np.int8]], int], position: TwoPlayerPosition, roll: str | None = None
) -> str:
    """Make a move with a policy over actions.

    Args:
        policy: Called as `policy(observation, legal_mask)` for each action of the move. It returns the action.
        position: The position to move in.
        roll: The roll to play, in a race.

    Returns:
        The move, in the game's notation.

    Raises:
        InputError: The game is over, or a race's `roll` is None.
        IllegalMoveError: `policy` returned an illegal action.
    """
    moves = position.game.get_moves_by_state(position, roll)
    state = EnvironmentState(position, 1, roll)
    while state.remaining_plies:
        state = state.apply_action(operator.index(policy(state.create_observation(), state.create_legal_mask())))
    return moves[state.position.state]


def _filter_by_prefix(sequences: dict[Actions, bytes], prefix: Actions) -> dict[Actions, bytes]:
    return {actions: state for actions, state in sequences.items() if actions[: len(prefix)] == prefix}
