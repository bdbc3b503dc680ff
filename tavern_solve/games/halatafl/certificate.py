"""Searches for a winning strategy for the geese, and converts it into the lines of a certificate.

The search (prover.py) returns the positions that a winning strategy reaches. Retrograde analysis restricted to those
positions gives each its fastest move and a bound on its depth. Those that this faster strategy does not reach are
dropped.
"""

from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from _tavern_ext.halatafl import FormationSolver
from tavern_solve._util.lazy import np
from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame
from tavern_solve.games.halatafl.board import BITS, POINTS, list_goose_steps
from tavern_solve.games.halatafl.game import FOX, NO_POINT, START_FLOCK, STATE
from tavern_solve.games.halatafl.prover import (
    FAMILIES,
    FOX_PLACEMENTS,
    MIRROR_BITS,
    PositionSet,
    StrategySearch,
    mirror_points,
)
from tavern_solve.tablebase.depth.strategy import NotProvenError
from tavern_solve.tablebase.plan import BASE_MEMORY, require_memory

if TYPE_CHECKING:
    from numpy.typing import NDArray

type IntArray = NDArray[np.int64]

_CHUNK_BITS = 9


class Certificate(NamedTuple):
    """A bound on the plies of the whole game, and the text of a certificate after its header."""

    plies: int
    body: str


class _Entries(NamedTuple):
    """The positions of one depth and their moves, as parallel arrays."""

    flock_indices: IntArray
    foxes: IntArray
    move_indices: IntArray


def find_certificate(
    game: BoardGame, quick: bool, threads: int | None, memory: int | None, progress: Progress
) -> Certificate:
    """Search the families from the smallest, skipping the largest if `quick`. Raise NotProvenError if all fail."""
    with ThreadPool(threads) as pool:
        for family in FAMILIES[:-1] if quick else FAMILIES:
            family_size = f"{sum(family.flock_counts):,} flocks"
            required_bytes = BASE_MEMORY + family.estimate_memory(pool.thread_count)
            require_memory(f"A search of {family_size}", required_bytes, memory)
            progress.note(f"Searching {family_size} for a strategy.")
            search = StrategySearch(game, family, pool)
            try:
                positions = search.run(progress.create_callback("the search"))
            finally:
                progress.finish()
            if positions:
                return _create_certificate(game, search.solver, positions)
    raise NotProvenError(
        f"Not proven: within {family_size} the geese have no win that denies the fox every jump. "
        f"The value of {game.cli_arguments} is unknown."
    )


def _create_certificate(game: BoardGame, solver: FormationSolver, positions: PositionSet) -> Certificate:
    graph = _FlockGraph(game, solver, positions)
    reached = np.where(graph.flocks == START_FLOCK, FOX_PLACEMENTS, 0)
    rows: list[tuple[int, int, int, int, int]] = []  # flock, fox, origin, target and depth
    for depth, entries in sorted(graph.solve().items(), reverse=True):
        is_reached = reached[entries.flock_indices] >> entries.foxes & 1 == 1
        flock_indices, foxes, move_indices = (column[is_reached] for column in entries)
        graph.mark_replies(graph.successors[move_indices], foxes, reached)
        columns = (
            graph.flocks[flock_indices],
            foxes,
            graph.origins[move_indices],
            graph.targets[move_indices],
            np.full_like(foxes, depth),
        )
        rows += zip(*(column.tolist() for column in columns), strict=True)
    lines = [
        game.engine.format_position(STATE.pack(flock, NO_POINT, FOX))[:-1]
        + " ".join(
            f"{POINTS[fox]}:{POINTS[origin]}-{POINTS[target]}:{depth}" for _, fox, origin, target, depth in flock_rows
        )
        for flock, flock_rows in groupby(sorted(rows), itemgetter(0))
    ]
    return Certificate(rows[0][-1] + 1, "\n".join(lines) + "\n")


class _FlockGraph:
    """The strategy's flocks and their mirror images in ascending order, and the moves between them.

    `predecessors` and `successors` hold the index of the flock before and after each move, and `origins` and `targets`
    hold the goose's points.
    """

    def __init__(self, game: BoardGame, solver: FormationSolver, positions: PositionSet) -> None:
        allowed_points = dict(positions)
        for flock, fox_points in positions.items():
            image = mirror_points(flock)
            allowed_points[image] = allowed_points.get(image, 0) | mirror_points(fox_points)
        flocks = sorted(allowed_points)
        self.flocks = np.array(flocks, np.int64)
        self._allowed_points = np.array([allowed_points[flock] for flock in flocks], np.int64)
        self._points_without_jump = np.array(list(map(solver.get_points_without_jump, flocks)), np.int64)
        self._image_indices = np.searchsorted(self.flocks, list(map(mirror_points, flocks)))
        self._neighbour_tables = {
            shift: np.array([solver.get_fox_targets(0, chunk << shift) for chunk in range(1 << _CHUNK_BITS)], np.int64)
            for shift in range(0, len(POINTS), _CHUNK_BITS)
        }
        moves_by_step = [
            self._find_moves(BITS[origin], BITS[target])
            for origin in POINTS
            for target in sorted(list_goose_steps(game.board, origin, game.rules["geese_diagonal"]))
        ]
        moves = np.concatenate(moves_by_step, axis=1)
        # Ties in depth go to the first move. Preferring successors of high in-degree keeps the certificate small.
        in_degrees = np.bincount(moves[1])[moves[1]]
        order = np.argsort(-in_degrees, kind="stable")
        self.predecessors, self.successors, self.origins, self.targets = moves[:, order]

    def _find_moves(self, origin: int, target: int) -> IntArray:
        """Return a column (predecessor, successor, origin, target) for each pair of flocks that this step joins."""
        predecessors = np.flatnonzero(self.flocks >> origin & ~self.flocks >> target & 1)
        successor_flocks = self.flocks[predecessors] ^ (1 << origin | 1 << target)
        successors = np.searchsorted(self.flocks, successor_flocks) % len(self.flocks)
        moves = np.array(np.broadcast_arrays(predecessors, successors, origin, target))
        return moves[:, self.flocks[successors] == successor_flocks]

    def _get_neighbours(self, points: IntArray) -> IntArray:
        neighbours: IntArray = np.bitwise_or.reduce(
            [table[points >> shift & len(table) - 1] for shift, table in self._neighbour_tables.items()]
        )
        return neighbours

    def solve(self) -> dict[int, _Entries]:
        """Return the positions that the geese to move win, by depth, each with its fastest move."""
        empty = self.flocks ^ (1 << len(POINTS)) - 1
        winning = np.zeros(len(self.flocks), np.int64)  # the fox's points at which the geese to move win
        trapped = np.zeros(len(self.flocks), np.int64)  # the points at which the fox to move loses
        entries_by_depth: dict[int, _Entries] = {}
        while (frontier := self._points_without_jump & ~trapped & ~self._get_neighbours(empty & ~winning)).any():
            trapped |= frontier
            moves = np.flatnonzero(frontier[self.successors] != 0)
            new_wins = frontier[self.successors[moves]] & (self._allowed_points & ~winning)[self.predecessors[moves]]
            moves = moves[new_wins != 0]
            new_wins = new_wins[new_wins != 0]
            np.bitwise_or.at(winning, self.predecessors[moves], new_wins)
            set_bits = np.flatnonzero(np.unpackbits(new_wins.view(np.uint8), bitorder="little"))
            win_indices, foxes = np.divmod(set_bits, 64)
            flock_indices = self.predecessors[moves[win_indices]]
            _, first_indices = np.unique(flock_indices * 64 + foxes, return_index=True)
            depth = 2 * len(entries_by_depth) + 1
            entries_by_depth[depth] = _Entries(
                flock_indices[first_indices], foxes[first_indices], moves[win_indices[first_indices]]
            )
        return entries_by_depth

    def mark_replies(self, flock_indices: IntArray, foxes: IntArray, reached: IntArray) -> None:
        """Add the targets of the fox's steps to `reached`, under the canonical form of each flock."""
        foxes = np.where(self._image_indices[flock_indices] < flock_indices, np.take(MIRROR_BITS, foxes), foxes)
        flock_indices = np.minimum(flock_indices, self._image_indices[flock_indices])
        np.bitwise_or.at(reached, flock_indices, self._get_neighbours(1 << foxes) & ~self.flocks[flock_indices])
