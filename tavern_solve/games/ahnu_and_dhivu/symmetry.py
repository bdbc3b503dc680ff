"""The symmetry of Ahnu and Dhivu, which is only the swap of colours."""

import numpy as np

from tavern_solve.core.symmetry import Cells, Permutations, Records, Symmetry, order_by_turn, unpack_bitboards
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu


class DragonSymmetry(Symmetry[AhnuAndDhivu]):
    """A cell is 1 for an occupied hole. The mover's holes come first, then the opponent's."""

    def encode_cells(self, records: Records) -> Cells:
        return np.hstack([unpack_bitboards(side, self.game.holes) for side in order_by_turn(records, "white", "red")])

    def compute_permutations(self) -> Permutations:
        return np.arange(2 * self.game.holes)[None]
