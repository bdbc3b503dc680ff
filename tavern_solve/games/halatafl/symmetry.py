"""The symmetries of Halatafl."""

import numpy as np

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.symmetry import Cells, Permutations, Records, Symmetry, build_permutations, unpack_bitboards
from tavern_solve.games.halatafl import board


class HalataflSymmetry(Symmetry[BoardGame]):
    """A point's cell is 1 for a goose and 2 for the fox. One more cell is 1 if the geese are to move."""

    def encode_cells(self, records: Records) -> Cells:
        point_count = len(self.game.board)
        fox = unpack_bitboards(np.uint64(1) << records["fox"].astype(np.uint64), point_count)
        return np.column_stack([unpack_bitboards(records["geese"], point_count) + 2 * fox, records["turn"]])

    def compute_permutations(self) -> Permutations:
        return build_permutations(self.game.board, board.get_symmetries(), fixed_cell_count=1)
