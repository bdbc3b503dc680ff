"""The symmetries of a mill board."""

import numpy as np

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.symmetry import (
    Cells,
    Permutations,
    Records,
    Symmetry,
    build_permutations,
    order_by_turn,
    unpack_bitboards,
)
from tavern_solve.games.mills import board


class MillsSymmetry(Symmetry[BoardGame]):
    """A point's cell is 1 for the mover's piece and 2 for the opponent's. Two more cells hold their hands."""

    def encode_cells(self, records: Records) -> Cells:
        own, opponent = order_by_turn(records, "white", "black")
        point_count = len(self.game.board)
        points = unpack_bitboards(own, point_count) + 2 * unpack_bitboards(opponent, point_count)
        return np.column_stack([points, *order_by_turn(records, "white_hand", "black_hand")])

    def compute_permutations(self) -> Permutations:
        return build_permutations(self.game.board, board.get_symmetries(), fixed_cell_count=2)
