"""The symmetries of Malnirala."""

from collections.abc import Mapping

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
from tavern_solve.games.malnirala import board

_SQUARE_COUNT = 100
_EN_PASSANT_CODE = 9
_ORIGIN = "e5"
_NEIGHBOURS = ("e6", "f5", "e4", "d5")  # up, right, down and left of _ORIGIN


class MalniralaSymmetry(Symmetry[BoardGame]):
    """A square's cell is 1 to 4 for the mover's king, rook, bishop and pawn, and 5 to 8 for the opponent's.

    The en passant square is 9. Four more cells stand for up, right, down and left: if there are pawns, the direction
    of the mover's is 1.
    """

    def encode_cells(self, records: Records) -> Cells:
        cells = np.zeros((len(records), _SQUARE_COUNT + len(_NEIGHBOURS)), np.uint8)
        _, opponent = order_by_turn(records, "white", "black")
        cells[:, :_SQUARE_COUNT] = 4 * unpack_bitboards(opponent, _SQUARE_COUNT)
        for code, field in enumerate(("kings", "rooks", "bishops", "pawns"), 1):
            cells[:, :_SQUARE_COUNT] += code * unpack_bitboards(records[field], _SQUARE_COUNT)
        en_passant_rows = np.flatnonzero(records["en_passant"])
        cells[en_passant_rows, records["en_passant"][en_passant_rows]] = _EN_PASSANT_CODE
        cells[np.arange(len(records)), _SQUARE_COUNT + 2 * records["turn"]] = records["pawns"].any(axis=1)
        return cells

    def compute_permutations(self) -> Permutations:
        mappings = board.compute_symmetries(self.game.board)
        return np.hstack([build_permutations(self.game.board, mappings), list(map(_permute_directions, mappings))])


def _permute_directions(mapping: Mapping[str, str]) -> list[int]:
    """Return the images of the four direction cells under a symmetry."""
    coordinates = board.COORDINATES
    directions = [tuple(np.subtract(coordinates[square], coordinates[_ORIGIN])) for square in _NEIGHBOURS]
    images = [tuple(np.subtract(coordinates[mapping[square]], coordinates[mapping[_ORIGIN]])) for square in _NEIGHBOURS]
    return [_SQUARE_COUNT + directions.index(image) for image in images]
