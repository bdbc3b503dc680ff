"""Probes NumPy arrays of board positions."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from tavern_solve._util.lazy import np
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import Position
from tavern_solve.tablebase.depth.lookup import CELL_INDEX_BITS, NOT_STORED, probe_position
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import TERMINAL_KEY
from tavern_solve.tablebase.verdict import DRAW, NO_CODE, encode_verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Class fields are evaluated on import, and `type` aliases are not, so these keep NumPy unloaded.
type Int8Array = NDArray[np.int8]
type Int32Array = NDArray[np.int32]


class Verdicts(NamedTuple):
    """`values` is 1, 0 or -1 for a win, draw or loss of the side to move. `depths` is -1 for a draw."""

    values: Int8Array
    depths: Int32Array


def decode_verdicts(codes: NDArray[np.uint16]) -> Verdicts:
    """Split cell codes into values and depths."""
    values = np.where(codes & 1, np.int8(-1), (codes != DRAW).astype(np.int8))
    return Verdicts(values, codes.astype(np.int32) - 1)


def get_move_outcomes(child_codes: NDArray[np.int32]) -> NDArray[np.int64]:
    """Return 1, 0 or -1 for each move that wins, draws or loses, given its child's code. NO_CODE counts as a draw."""
    return np.where(child_codes > 0, 2 * (child_codes & 1) - 1, 0)


def probe_codes(
    loader: TableLoader[BoardPartition], records: NDArray[np.void], thread_pool: ThreadPool
) -> NDArray[np.uint16]:
    """Return the cell code of each of a flat array of records. The cells are read in file order."""
    partition = loader.store.partition
    keys, cells = np.empty((2, len(records)), np.int64)
    if (invalid_index := partition.index.locate_states(records, keys, cells)) >= 0:
        raise partition.game.make_invalid_record_error(invalid_index)
    # With TERMINAL_KEY, the entry in `cells` is the code itself.
    for index in np.flatnonzero(cells == NOT_STORED):
        keys[index] = TERMINAL_KEY
        cells[index] = encode_verdict(probe_position(loader, Position(partition.game, records[index].tobytes())))
    unique_keys = np.unique(keys)
    key_indices = np.searchsorted(unique_keys, keys)
    order = np.argsort(key_indices << CELL_INDEX_BITS | cells)
    offsets = np.cumsum([0, *np.bincount(key_indices)])
    codes = np.empty(len(records), np.uint16)
    for key, (start, stop) in zip(unique_keys.tolist(), pairwise(offsets), strict=True):
        indices = order[start:stop]
        if key == TERMINAL_KEY:
            codes[indices] = cells[indices]
        else:
            codes[indices] = loader.load_table(key).take(cells[indices], thread_pool)
    return codes


def probe_masked_codes(
    loader: TableLoader[BoardPartition], records: NDArray[np.void], mask: NDArray[np.bool_]
) -> NDArray[np.int32]:
    """Return the cell code of each record where `mask` is true, and NO_CODE elsewhere."""
    codes = np.full(len(records), NO_CODE, np.int32)
    if mask.any():
        with ThreadPool(loader.threads) as thread_pool:
            codes[mask] = probe_codes(loader, records[mask], thread_pool)
    return codes
