"""The eight symmetries of the board."""

import networkx as nx
import numpy as np

from tavern_solve.core.symmetry import Symmetry, build_permutations

CORNERS = ("a1", "a3", "c1", "c3")


class TicTacToeSymmetry(Symmetry):
    """A cell is 1 for the mover's mark and 2 for the opponent's."""

    def encode_cells(self, records):
        cells = records["cells"]
        return np.where(records["turn"][:, None] & (cells > 0), 3 - cells, cells)

    def compute_permutations(self):
        board = self.game.board
        automorphisms = nx.vf2pp_all_isomorphisms(board, board)
        # The graph is a wheel, whose other eight automorphisms exchange corners with midpoints and so break lines.
        return build_permutations(board, [mapping for mapping in automorphisms if mapping["a1"] in CORNERS])
