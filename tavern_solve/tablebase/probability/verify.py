"""Verifies a race's table by playing every roll in every way, which shares no solving code with the builders.

A true win probability is the mean, over the rolls, of the best successor's. So a stored one may differ from that mean
by at most the sum of its own error bound and its successors'.
"""

from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.race_game import RaceGame
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.probability.batch import BatchProber, decode_cells
from tavern_solve.tablebase.probability.partition import RacePartition
from tavern_solve.tablebase.sampling import IndexSample
from tavern_solve.tablebase.store import TableStore

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHECK_CHUNK_CELLS = 1 << 12
_READ_CHUNK_CELLS = 1 << 20


def verify_probability_slice(
    store: TableStore[RacePartition],
    prober: BatchProber,
    slice: Slice,
    cells: IndexSample,
    thread_pool: ThreadPool,
    on_progress: ProgressCallback,
) -> None:
    """Read every block of `slice`, and check `cells`. Raises DamagedTableError."""
    game = store.partition.game
    table = store.open_uncached(slice)
    for successor in store.partition.list_successors(slice):
        store.open_table(successor.key)  # a missing table is reported, not built

    def read_chunk(_: int, chunk_index: int) -> None:
        start = chunk_index * _READ_CHUNK_CELLS
        table.read(start, min(start + _READ_CHUNK_CELLS, table.cell_count))

    def verify_chunk(_: int, chunk_index: int) -> None:
        states = decode_cells(game, slice.key, cells.get_chunk(chunk_index, _CHECK_CHUNK_CELLS))
        stored, tolerance = prober.probe_states(states)
        expected = np.zeros(len(states))
        for throw_index, probability in enumerate(_get_throw_probabilities(game)):
            best, error = prober.find_best_children(states, np.full(len(states), throw_index, np.uint8))[1]
            expected += probability * best
            tolerance += probability * error
        if len(mismatches := np.flatnonzero(abs(stored - expected) > tolerance)):
            index = mismatches[0]
            raise table.make_damage_error(
                f"is wrong: it gives '{game.engine.format_positions(states)[index]}' the chance {stored[index]:.7f}, "
                f"and the moves give {expected[index]:.7f}"
            )

    thread_pool.map_indices(read_chunk, -(-table.cell_count // _READ_CHUNK_CELLS))
    thread_pool.map_indices(verify_chunk, cells.count_chunks(_CHECK_CHUNK_CELLS), on_progress)


def _get_throw_probabilities(game: RaceGame) -> NDArray[np.float64]:
    return np.array([float(sum(roll.chance for roll in game.rolls if roll.throw == throw)) for throw in game.throws])
