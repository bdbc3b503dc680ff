"""Probes NumPy arrays of race positions."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from tavern_solve._util.forking import ForkSafe
from tavern_solve._util.lazy import np
from tavern_solve._util.resources import get_available_memory
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.race_game import RaceGame
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import TERMINAL_KEY
from tavern_solve.tablebase.plan import BASE_MEMORY
from tavern_solve.tablebase.ranking import penalize_passes
from tavern_solve.tablebase.reader import TableFile

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Class fields are evaluated on import, and `type` aliases are not, so these keep NumPy unloaded.
type Float64Array = NDArray[np.float64]

type States = NDArray[np.void]

_MAX_CACHE_BYTES = 1_500_000_000
_MAX_CHUNK_CHILDREN = 1 << 18


class WinProbabilities(NamedTuple):
    """White's win probability in each position of a batch, and a bound on the error of each."""

    white_wins: Float64Array
    error: Float64Array

    def reshape(self, shape: tuple[int, ...]) -> WinProbabilities:
        return WinProbabilities(self.white_wins.reshape(shape), self.error.reshape(shape))


def locate_states(game: RaceGame, states: States) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the slice key and the cell index of each state."""
    locations = np.empty((len(states), 2), np.int64)
    game.engine.locate_states(states, locations)
    return locations[:, 0], locations[:, 1]


def decode_cells(game: RaceGame, key: int, cells: NDArray[np.int64]) -> States:
    """Return the state of each of `cells` in the slice `key`, with white to move."""
    states = np.empty(len(cells), game.dtype)
    game.engine.decode_cells(key, cells, states)
    return states


class BatchProber(ForkSafe):
    """Probes batches. A table is read by blocks until that has cost as much as reading it whole, and is then cached."""

    _guarded_attributes = ("_cached_tables", "_blocks_read")

    def __init__(self, game: RaceGame, loader: TableLoader) -> None:
        self._game = game
        self._loader = loader
        self._max_cache_bytes = min(_MAX_CACHE_BYTES, ((loader.memory or get_available_memory()) - BASE_MEMORY) // 2)
        super().__init__()

    def _create_guarded_state(self) -> None:
        self._cached_tables: OrderedDict[TableFile, NDArray[Any]] = OrderedDict()
        self._blocks_read: dict[TableFile, int] = {}

    def probe_states(self, states: States) -> WinProbabilities:
        """Return white's win probability in each of `states`, which must be valid."""
        keys, cells = locate_states(self._game, states)
        chances = cells.astype(np.float64)
        errors = np.zeros(len(states))
        for key in np.flatnonzero(np.bincount(keys)).tolist()[::-1]:
            if key != TERMINAL_KEY:
                indices = np.flatnonzero(keys == key)
                with self._lock:
                    table = self._loader.load_table(key)
                chances[indices] = self._read_codes(table, cells[indices]) / table.summary["scale"]
                errors[indices] = table.summary["error"]
        return WinProbabilities(np.where(states["turn"], 1 - chances, chances), errors)

    def find_best_children(
        self, states: States, throws: NDArray[np.uint8], avoid_passes: bool = False
    ) -> tuple[States, WinProbabilities]:
        """Return the best state that each throw can lead to, and its value. No game may be over.

        With `avoid_passes`, a pass is chosen only if it is provably best.
        """
        best_states = np.empty_like(states)
        chances = WinProbabilities(np.empty(len(states)), np.empty(len(states)))
        for chunk, children, starts in self._generate_children(states, throws):
            child_chances = self.probe_states(children)
            counts = np.diff(starts, append=len(children))
            scores = np.where(
                np.repeat(states["turn"][chunk], counts), -child_chances.white_wins, child_chances.white_wins
            )
            if avoid_passes:
                parents = np.repeat(states[chunk], counts)
                is_pass = (children["white"] == parents["white"]) & (children["red"] == parents["red"])
                scores = penalize_passes(scores, child_chances.error, is_pass)
            best_indices = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, starts), counts))
            first_best = best_indices[np.searchsorted(best_indices, starts)]
            best_states[chunk] = children[first_best]
            chances.white_wins[chunk] = child_chances.white_wins[first_best]
            chances.error[chunk] = np.maximum.reduceat(child_chances.error, starts)
        return best_states, chances

    def _generate_children(
        self, states: States, throws: NDArray[np.uint8]
    ) -> Iterator[tuple[slice, States, NDArray[np.int64]]]:
        """Yield a range of `states` at a time, with all their children and the offset of each state's first."""
        children = np.empty(min(_MAX_CHUNK_CHILDREN, 2048 + 16 * len(states)), states.dtype)
        ends = np.zeros(len(states) + 1, np.int64)
        start = 0
        while start < len(states):
            stop = start + _MAX_CHUNK_CHILDREN // 4
            count = self._game.engine.expand_states(states[start:stop], throws[start:stop], children, ends[1:])
            yield slice(start, start + count), children[: ends[count]], ends[:count]
            start += count

    def _read_codes(self, table: TableFile, cells: NDArray[np.int64]) -> NDArray[Any]:
        if (all_codes := self._cached_tables.get(table)) is not None:
            return np.asarray(all_codes[cells])
        block_cells = table.header["block_cells"]
        order = np.argsort(cells)
        blocks, starts = np.unique(cells[order] // block_cells, return_index=True)
        with self._lock:
            self._blocks_read[table] = self._blocks_read.get(table, 0) + len(blocks)
            if (
                4 * self._blocks_read[table] * block_cells >= table.cell_count
                and table.cell_count * table.cell_bytes <= self._max_cache_bytes
            ):
                return np.asarray(self._cache_table(table)[cells])
        codes = np.empty(len(cells), np.uint32)
        for block, indices in zip(blocks.tolist(), np.split(order, starts[1:]), strict=True):
            codes[indices] = table.read(block * block_cells, min((block + 1) * block_cells, table.cell_count))[
                cells[indices] % block_cells
            ]
        return codes

    def _cache_table(self, table: TableFile) -> NDArray[Any]:
        if table not in self._cached_tables:
            while (
                sum(cached.cell_count * cached.cell_bytes for cached in [table, *self._cached_tables])
                > self._max_cache_bytes
            ):
                self._blocks_read[self._cached_tables.popitem(last=False)[0]] = 0
            with ThreadPool(self._loader.threads) as thread_pool:
                self._cached_tables[table] = table.read_all(thread_pool)
        return self._cached_tables[table]
