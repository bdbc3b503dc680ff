"""The static evaluation of Ahnu and Dhivu, from the turns that each side would need to finish alone."""

import numpy as np
from numpy.typing import NDArray

from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.solver import create_state_graph
from tavern_solve.search.race_evaluation import RaceEvaluation

_TEMPO_TURNS = 0.5  # the advantage of being the side to move
_SPREAD_PER_TURN = 2.18
_LEAD_SCALE = 1 << 12
_SPREAD_SCALE = 1 << 8


class DragonEvaluation(RaceEvaluation):
    game: AhnuAndDhivu

    def compute_weights(self) -> NDArray[np.float64]:
        """Return the lead and spread terms of each state of one player, followed by the tempo."""
        expected_turns, _ = create_state_graph(self.game).solve_solitaire()
        state_weights = np.outer(expected_turns, [_LEAD_SCALE, _SPREAD_PER_TURN * _SPREAD_SCALE])
        return np.append(state_weights, _TEMPO_TURNS * _LEAD_SCALE)
