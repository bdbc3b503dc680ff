"""The component that gives expectimax a race's static evaluation.

Each race computes a *lead* for the side to move, whose win probability is estimated as
(1 + lead / √(lead² + spread)) / 2. Its constants are least-squares fits to the tables of the default rules.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.registry import Component, get_component

if TYPE_CHECKING:
    from numpy.typing import NDArray


class RaceEvaluation(Component, ABC):
    """What expectimax needs from a race."""

    module_name = "evaluation"

    def __init__(self, game: RaceGame) -> None:
        self.game = game

    @abstractmethod
    def compute_weights(self) -> NDArray[np.float64]:
        """Return the weights in the layout and fixed-point scale of the game's kernel."""


def compute_kernel_weights(game: RaceGame) -> bytes:
    """Return the game's weights, rounded to the 32-bit integers that its kernel takes."""
    return np.rint(get_component(game, RaceEvaluation)(game).compute_weights()).astype("<i4").tobytes()
