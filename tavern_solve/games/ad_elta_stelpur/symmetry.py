"""The symmetries of Ad Elta Stelpur: the rotations of its ring."""

import numpy as np

from tavern_solve.core.symmetry import Cells, Permutations, Records, Symmetry, order_by_turn, unpack_bitboards
from tavern_solve.games.ad_elta_stelpur.game import POINT_COUNT, AdEltaStelpur


class RingSymmetry(Symmetry[AdEltaStelpur]):
    """A point's cell is 1 for the mover's counter and 2 for the opponent's."""

    def encode_cells(self, records: Records) -> Cells:
        own, opponent = order_by_turn(records, "white", "red")
        return unpack_bitboards(own, POINT_COUNT) + 2 * unpack_bitboards(opponent, POINT_COUNT)

    def compute_permutations(self) -> Permutations:
        return np.add.outer(np.arange(POINT_COUNT), np.arange(POINT_COUNT)) % POINT_COUNT
