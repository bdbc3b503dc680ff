"""The encoding of Halatafl. With `multi_jump`, each jump is an action, and a pass ends a chain that could go on."""

from typing import override

from tavern_solve.arena.encoding_component import LEFT_PLANE, Actions, BoardEncoding, Observation
from tavern_solve.core.board_game import Position
from tavern_solve.core.race_game import PASS
from tavern_solve.games.halatafl.board import COORDINATES
from tavern_solve.games.halatafl.game import MAX_GEESE

_POINT_INDEX_AT = {coordinate: index for index, coordinate in enumerate(COORDINATES.values())}


class HalataflEncoding(BoardEncoding):
    position_planes = ("goose", "fox")
    spare_action_count = MAX_GEESE  # Each jump of a chain captures a goose.

    @override
    def list_action_sequences(self, position: Position, roll: str | None) -> dict[Actions, bytes]:
        sequences = super().list_action_sequences(position, roll)
        if not self.game.rules["multi_jump"]:
            return sequences
        prefixes = {actions[:-1] for actions in sequences}
        pass_action = self.named_actions[PASS]
        return {
            (*actions, pass_action) if actions in prefixes else actions: state for actions, state in sequences.items()
        }

    @override
    def mark_step(self, observation: Observation, origin: int, target: int) -> None:
        """Also mark the jumped goose as having left its point. Only a jump can be followed by another action."""
        super().mark_step(observation, origin, target)
        origin_x, origin_y = COORDINATES[self.points[origin]]
        target_x, target_y = COORDINATES[self.points[target]]
        observation[_POINT_INDEX_AT[(origin_x + target_x) // 2, (origin_y + target_y) // 2], LEFT_PLANE] += 1
