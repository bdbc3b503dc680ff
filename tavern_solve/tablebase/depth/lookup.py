"""Probes one board position."""

from collections.abc import Callable
from functools import partial

from tavern_solve.core.board_game import Position
from tavern_solve.errors import MissingTableError
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import TERMINAL_KEY
from tavern_solve.tablebase.ranking import rank_moves
from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.store import TableStore
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict, decode_verdict

CELL_INDEX_BITS = 44

# The cell index of a position that no table stores, such as one with an en passant right. It has its best move's value.
NOT_STORED = (1 << CELL_INDEX_BITS) - 1


def probe_position(loader: TableLoader[BoardPartition], position: Position) -> Verdict:
    """Return the verdict of `position`, building its table if that is quick."""
    return _probe(loader.store.partition, loader.load_table, position)


def probe_position_if_built(store: TableStore[BoardPartition], position: Position) -> Verdict:
    """Return the verdict of `position`, or UNKNOWN if a table that it needs is not built."""
    try:
        return _probe(store.partition, store.open_table, position)
    except MissingTableError:
        return UNKNOWN


def _probe(partition: BoardPartition, open_table: Callable[[int], TableFile], position: Position) -> Verdict:
    key, cell = partition.index.locate_state(partition.game.get_packed_state(position))
    if cell == NOT_STORED:
        return rank_moves(partial(_probe, partition, open_table), position)[0].verdict
    return decode_verdict(cell if key == TERMINAL_KEY else open_table(key).read_cell(cell))
