"""Canonical keys, which are equal exactly for positions that are equivalent by symmetry.

Two positions are equivalent if a symmetry of the board, a swap of colours, or both map one onto the other and preserve
the rules. They then have the same value, and their moves correspond.
"""

from tavern_solve.core.symmetry import Cells, Records, compute_canonical_key, compute_canonical_keys
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition


def canonical(position: TwoPlayerPosition) -> bytes:
    """Compute the canonical key of a position.

    Args:
        position: A position of a board game or a race.

    Returns:
        Bytes that are equal for two positions of one game exactly if they are equivalent by symmetry.
    """
    return compute_canonical_key(position)


def canonical_batch(game: TwoPlayerGame, records: Records) -> Cells:
    """Compute the canonical keys of many positions.

    Args:
        game: The game and rules of the positions.
        records: A flat array of valid records of `game.dtype`.

    Returns:
        A uint8 array with one row for each record, holding the bytes that `canonical` returns.
    """
    return compute_canonical_keys(game, records)
