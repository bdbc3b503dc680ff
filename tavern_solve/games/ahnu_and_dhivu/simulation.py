"""The `simulate` component of Ahnu and Dhivu."""

from tavern_solve.core.race_game import RaceGame
from tavern_solve.dice.race_simulation import RaceSimulator
from tavern_solve.dice.simulator import SimulationConfig


class AhnuAndDhivuSimulator(RaceSimulator):
    """Plays the table's best move for both sides."""

    def __init__(self, game: RaceGame, config: SimulationConfig) -> None:
        super().__init__(game, config)
        self.allows_voluntary_pass = not game.rules["must_move"]
