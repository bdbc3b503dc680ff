"""The base class of all tablebases. A subclass defines what the cells hold.

Probing one position must not load NumPy, so the methods that work on arrays import their modules on first use.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from tavern_solve._util.files import delete_partial_files
from tavern_solve._util.lazy import np, nx
from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.tablebase.builder import BuildablePartition
from tavern_solve.tablebase.listing import Listing, list_files
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import TERMINAL_KEY, Slice
from tavern_solve.tablebase.plan import Plan, build_dependency_graph, compute_solving_order
from tavern_solve.tablebase.ranking import Ranking
from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.store import ReadOnlyTablesError, TableStore
from tavern_solve.tablebase.verify import SliceVerifier, VerificationResult, verify_slices

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.export import SliceExporter

type SliceNames = str | Iterable[str]
type States = NDArray[np.void]
type TablesLocation = str | os.PathLike[str] | None  # the directory of all tables, a tablebase in it, or the default

MAX_UNBATCHED_PROBES = 40  # up to this many positions are faster to probe one by one


class BaseTablebase[PositionType = Any, ResultType = Any, PartitionType: BuildablePartition = Any](ABC):
    """The tables of one game under its rules. Slices are given by name, such as "5v4".

    Args:
        game: The game.
        directory: The directory of all tables. The default is $TAVERN_SOLVE_TABLES, else the user's data directory.
        threads: The number of threads. The default is one for each core.
        memory: The memory limit in bytes. The default is the free memory.
        progress: The receiver of progress reports. The default is silent.
        build_seconds: A method that reads a missing table builds it if its estimated build time is at most this,
            and otherwise raises MissingTableError.

    Raises:
        InputError: This class does not serve `game`, or `directory` is not a directory.
    """

    game: TwoPlayerGame[Any]

    def __init__(
        self,
        game: TwoPlayerGame,
        directory: TablesLocation = None,
        *,
        threads: int | None = None,
        memory: int | None = None,
        progress: Progress | None = None,
        build_seconds: float = 5,
    ) -> None:
        self.game = game
        self.partition = self._create_partition(game)
        self.store = TableStore(self.partition, directory)
        self.memory = memory
        self.progress = progress or Progress()
        self._requested_threads = threads
        self._loader = TableLoader(self.store, threads, memory, self.progress, build_seconds)
        self._built_keys = {TERMINAL_KEY}  # a cache of `_is_built`

    @classmethod
    def reuse_or_create(cls, game: TwoPlayerGame, tables: TablesLocation, **options: Any) -> Self:
        """Return `tables` itself, with its limits and open files, if it is a tablebase of `game`. Else create one."""
        return tables if isinstance(tables, cls) and tables.game == game else cls(game, tables, **options)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the game, the absolute directory and the limits. Open files and `progress` stay in this process."""
        build_seconds = self._loader.max_build_seconds
        constructor = partial(
            type(self), threads=self._requested_threads, memory=self.memory, build_seconds=build_seconds
        )
        return constructor, (self.game, self.path.parent)

    def __fspath__(self) -> str:
        """Return the directory of all tables, so that any parameter for that directory also accepts a tablebase."""
        return str(self.store.root)

    # What each kind of table implements

    @abstractmethod
    def probe(self, position: PositionType) -> ResultType:
        """Return the value of `position`. Raises MissingTableError if its table is missing and slow to build."""

    @abstractmethod
    def probe_batch(self, records: States) -> tuple[NDArray[Any], NDArray[Any]]:
        """Probe an array with the fields of `game.dtype`. Each result array has its shape."""

    @abstractmethod
    def rank_turns(self, turns: Sequence[tuple[PositionType, str | None]]) -> Sequence[Ranking]:
        """Rank the moves of each (position, roll), from built tables only. Other moves are UNKNOWN."""

    @abstractmethod
    def require_ranking(self, position: PositionType, roll: str | None) -> Ranking:
        """Rank the moves of one turn, building tables that are quick. Raises MissingTableError."""

    @abstractmethod
    def get_slice_keys(self, records: States) -> NDArray[np.int64]:
        """Return the slice key of each record."""

    @abstractmethod
    def _get_slice_key(self, position: PositionType) -> int: ...

    @abstractmethod
    def _create_partition(self, game: Game) -> PartitionType:
        """Return the game's partition, or raise InputError if this class does not serve the game."""

    @abstractmethod
    def _create_exporter(self, slice: Slice) -> SliceExporter: ...

    @abstractmethod
    def _create_verifier(self) -> SliceVerifier: ...

    # Files and builds

    @property
    def threads(self) -> int:
        """The number of threads in use."""
        return self._loader.threads

    @property
    def path(self) -> Path:
        """The directory of this game's files."""
        return self.store.path

    def is_writable(self) -> bool:
        """Return False if the table directory is read-only, so that no table can be built."""
        return self.store.is_writable()

    def plan(self, slices: SliceNames) -> Plan:
        """Return what `build` would do for `slices`, with its estimated time, memory and disk."""
        return self._loader.plan_build(self.parse_slices(slices))

    def build(self, slices: SliceNames, *, scheduler: object = None) -> Plan:
        """Build the missing tables among `slices` and their dependencies.

        Args:
            slices: One slice name, or several.
            scheduler: A Dask scheduler's address, client or cluster, whose workers share the table directory.

        Returns:
            The plan that was run.

        Raises:
            ResourceError: There is not enough memory or disk, or the directory is read-only.
        """
        plan = self.plan(slices)
        if scheduler is None:
            self._loader.run_build(plan)
        elif plan.groups:
            from tavern_solve.tablebase.cluster_build import build_on_cluster  # noqa: PLC0415 (optional extra)

            build_on_cluster(self.store, plan, scheduler, self._requested_threads, self.memory, self.progress)
        return plan

    def solve(self, position: PositionType | None = None) -> ResultType:
        """Build all that `position` (by default the start) depends on, however long that takes, and probe it."""
        position = position or self.game.start()
        self._build_for_position(position)
        return self.probe(position)

    def build_small_tables(self) -> None:
        """Build the game's small endings, and the whole game if that fits within `build_seconds`."""
        start = self.game.start()
        if self.has_table(start):
            return
        try:
            with suppress(InputError):  # the rules allow no ending of this size
                self.build(self.endings(self.partition.small_ending_size))
        except ReadOnlyTablesError as error:
            self.progress.note(f"Continuing without the missing tables. {error}")
        with suppress(MissingTableError):
            self.probe(start)

    def require_slice(self, name: str) -> str:
        """Open a slice, building it if that is quick, and return its canonical name. Raises MissingTableError."""
        slice = self.partition.parse_slice(name)
        self._loader.load_table(slice.key)
        return slice.name

    def list_files(self) -> Listing:
        """Describe this game's table files."""
        return list_files(self.store.root, list(map(self.store.get_table_path, self.store.list_slices())))

    def remove(self, slices: SliceNames) -> dict[str, int]:
        """Delete the files of `slices`, and return the size in bytes of each that existed."""
        delete_partial_files(self.path)
        self._built_keys = {TERMINAL_KEY}
        return {
            slice.name: self.store.remove(slice) for slice in filter(self.store.has_table, self.parse_slices(slices))
        }

    # Slices

    def parse_slices(self, names: SliceNames) -> list[Slice]:
        """Return the distinct slices that `names` denote. Raises InputError for an invalid name."""
        return list(dict.fromkeys(map(self.partition.parse_slice, [names] if isinstance(names, str) else names)))

    def slice_of(self, position: PositionType) -> str | None:
        """Return the name of the position's slice, or None if the game is over."""
        key = self._get_slice_key(position)
        return None if key == TERMINAL_KEY else self.partition.get_slice(key).name

    def endings(self, up_to: int) -> list[str]:
        """Return the slices that `--up-to` selects. Raises InputError if the rules allow no such ending."""
        return [slice.name for slice in self.partition.list_endings(up_to)]

    def reachable(self, position: PositionType | None = None) -> list[str]:
        """Return the slices that play can reach from `position` (by default the start), in build order."""
        slices = self.parse_slices(self.slice_of(position or self.game.start()) or [])
        graph = build_dependency_graph(self.partition, slices)
        return [slice.name for group in compute_solving_order(graph) for slice in group]

    def dependencies(self, slices: SliceNames) -> nx.DiGraph[str]:
        """Return the graph of `slices` and their dependencies, with an edge from each to those that its moves reach."""
        graph = build_dependency_graph(self.partition, self.parse_slices(slices))
        named_graph: nx.DiGraph[str] = nx.DiGraph()
        named_graph.add_nodes_from(map(str, graph))
        named_graph.add_edges_from((slice.name, successor.name) for slice, successor in graph.edges)
        return named_graph

    def built(self) -> list[str]:
        """Return the slices that have a file, smallest first."""
        return [slice.name for slice in self.store.list_slices()]

    def get_built_sizes(self) -> dict[Slice, int]:
        """Return the cell count of each built slice. In a solved game, only those reachable from the start count."""
        slices = self.store.list_slices()
        start_key = self._get_slice_key(self.game.start())
        if start_key != TERMINAL_KEY and self._is_built(start_key):
            reachable = build_dependency_graph(self.partition, [self.partition.get_slice(start_key)])
            slices = [slice for slice in slices if slice in reachable]
        return {slice: self.partition.count_cells(slice) for slice in slices}

    # Positions

    def has_table(self, position: PositionType) -> bool:
        """Return True if the table of `position` is built, or the game is over."""
        return self._is_built(self._get_slice_key(position))

    def rank_turn(self, position: PositionType, roll: str | None = None) -> Ranking:
        """Rank the moves of one turn, as `rank_turns` does."""
        return self.rank_turns([(position, roll)])[0]

    def pack_records(self, states: Iterable[bytes]) -> States:
        """Join packed states into a writable array of `game.dtype`."""
        return np.frombuffer(bytearray().join(states), self.game.dtype)

    def are_built(self, keys: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Return, for each slice key, whether its table is built or the game is over."""
        unique_keys = np.unique(keys)
        is_built = np.fromiter(map(self._is_built, unique_keys.tolist()), bool, len(unique_keys))
        return is_built[np.searchsorted(unique_keys, keys)]

    def count_unknown(self, states: Sequence[bytes]) -> int:
        """Return how many of `states` have no known value without a build."""
        return len(states) - int(self.are_built(self.get_slice_keys(self.pack_records(states))).sum())

    def positions(self, slice: str, *, sample: int | None = None, seed: int | None = None) -> States:
        """Enumerate the positions of a slice. It needs no table.

        Args:
            slice: The slice's name.
            sample: The size of a uniform sample without replacement, or None for all positions.
            seed: The seed of the sample.

        Returns:
            An array of `game.dtype`: every arrangement in a board game, and one position for each cell in a race.

        Raises:
            ResourceError: The array would exceed the memory limit.
        """
        return self._create_exporter(self.partition.parse_slice(slice)).sample_positions(sample, seed)

    def sample_states(self, sizes: Mapping[Slice, int], count: int, rng: np.random.Generator) -> list[bytes]:
        """Sample up to `count` states in random order, from each slice in proportion to its entry in `sizes`."""
        total_size = float(sum(sizes.values()))
        sample_sizes = rng.multinomial(count, [size / total_size for size in sizes.values()]).tolist()
        states: list[bytes] = []
        for slice, sample_size in zip(sizes, sample_sizes, strict=True):
            if sample_size:
                records = self.positions(slice.name, sample=sample_size, seed=int(rng.integers(1 << 62)))
                self.partition.randomize_side_to_move(records, rng)
                states += records.view(f"V{records.itemsize}").tolist()
        return [states[index] for index in rng.permutation(len(states)).tolist()]

    def export(
        self,
        slice: str,
        out: str | os.PathLike[str] | BinaryIO,
        *,
        format: str | None = None,
        sample: int | None = None,
        seed: int | None = None,
    ) -> int:
        """Write the result of `positions`, with the value of each position.

        Args:
            slice: The slice's name.
            out: A path, or a binary file.
            format: "csv" or "npy". The default is the suffix of `out`, else "csv".
            sample: The size of a uniform sample without replacement, or None for all positions.
            seed: The seed of the sample.

        Returns:
            The number of positions written.

        Raises:
            MissingTableError: The table is missing and slow to build.
            ResourceError: There is not enough disk space.
        """
        return self._create_exporter(self.partition.parse_slice(slice)).write(out, format, sample, seed)

    def verify(
        self, slices: SliceNames | None = None, *, sample: int | None = None, seed: int | None = None
    ) -> list[VerificationResult]:
        """Verify every checksum, and check values against those of their successors.

        Args:
            slices: The slices to verify. The default is all that are built.
            sample: The number of cells to check in each slice, or None for all.
            seed: The seed of the sample.

        Returns:
            A result for each slice.

        Raises:
            DamagedTableError: A checksum or a value is wrong.
            MissingTableError: A table is missing.
        """
        selected_slices = self.store.list_slices() if slices is None else self.parse_slices(slices)
        if not selected_slices:
            raise MissingTableError(f"There is no table of {self.game.cli_arguments} in {self.store.root}.")
        return verify_slices(self._loader, selected_slices, sample, seed, self._create_verifier())

    def _build_for_position(self, position: PositionType) -> None:
        self.build(self.slice_of(position) or [])

    def _is_built(self, key: int) -> bool:
        if key not in self._built_keys and self.store.has_table(self.partition.get_slice(key)):
            self._built_keys.add(key)
        return key in self._built_keys

    def _scan_tables[Result](
        self, slices: Sequence[Slice], label: str, scan: Callable[[Slice, TableFile, bytearray], Result]
    ) -> list[Result]:
        """Call `scan(slice, table, stop_flag)` for each slice in parallel, after building any that is quick."""
        for slice in slices:
            self._loader.load_table(slice.key)
        try:
            with ThreadPool(self.threads) as thread_pool:
                return thread_pool.map_indices(
                    lambda _, index: scan(
                        slices[index], self.store.open_uncached(slices[index]), thread_pool.stop_flag
                    ),
                    len(slices),
                    self.progress.create_callback(label),
                )
        finally:
            self.progress.finish()
