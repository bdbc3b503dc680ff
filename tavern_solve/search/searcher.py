"""Alpha-beta analysis of the board games."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tavern_solve._util.forking import ForkSafe
from tavern_solve._util.threads import resolve_thread_count
from tavern_solve._util.validation import MAX_SECONDS, check_range
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.two_player import MAX_GAME_PLIES
from tavern_solve.errors import IllegalMoveError
from tavern_solve.search.analysis import Analysis, Line, verdict_to_score
from tavern_solve.search.evaluation import create_search_kernel, load_model
from tavern_solve.search.limits import MAX_DEPTH, MAX_NODES, Limits
from tavern_solve.search.mate_verification import MateVerifier
from tavern_solve.search.memory import allocate_hash_table, resolve_hash_bytes
from tavern_solve.search.tablebase_probe import TablebaseProbe
from tavern_solve.tablebase.verdict import Verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from _tavern_ext.search import Model
    from tavern_solve.tablebase.ranking import RankedMove

DEFAULT_HASH_MB = 16
DEFAULT_LIMITS = Limits(time=1)
MAX_LINES = 4096

_MAX_HISTORY_PLIES = 256
_NO_TABLES = np.empty(0, np.uint64)

ReportCallback = Callable[[Analysis], None]


class SelfPlay(NamedTuple):
    """Each position of a game as a record, with the search's score for its side to move."""

    records: NDArray[np.void]
    scores: NDArray[np.int16]


class Searcher(ForkSafe):
    """Searches positions of one board game, one at a time, and keeps its hash tables between searches.

    A pickled copy has the same settings and empty hash tables.

    Args:
        game: A board game.
        tables: A table directory or tablebase to probe. Nothing is built.
        threads: The number of threads. The default is one for each core.
        hash_mb: The size of the transposition table.
        model: Evaluation weights and pruning parameters to use instead of the game's.

    Raises:
        InputError: `game` is not a board game, or `threads` or `hash_mb` is out of range.
        ResourceError: `hash_mb` does not fit in the free memory.
    """

    _guarded_attributes = ("threads", "_proof_buffer", "_has_proofs", "_kernel", "_executor")

    def __init__(
        self,
        game: BoardGame,
        tables: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        hash_mb: int = DEFAULT_HASH_MB,
        model: Model | None = None,
    ) -> None:
        self.game = game
        self._requested_threads = threads
        self._hash_mb = hash_mb
        self._custom_model = model
        super().__init__()
        self._tablebase_probe = TablebaseProbe(game, tables) if tables else None

    def _create_guarded_state(self) -> None:
        self.threads = resolve_thread_count(self._requested_threads)
        hash_size = resolve_hash_bytes(self._hash_mb)
        model = self._custom_model or load_model(self.game)
        self._proof_buffer = allocate_hash_table(hash_size // 4)
        self._has_proofs = False
        self._kernel = create_search_kernel(self.game, model, self.threads, hash_size, self._proof_buffer)
        self._create_thread_pool()

    def _create_thread_pool(self) -> None:
        self._executor = ThreadPoolExecutor(max(self.threads - 1, 1))

    def _reset_after_fork(self) -> None:
        super()._reset_after_fork()
        self._create_thread_pool()  # the inherited pool would queue work for threads that only the parent has

    def clear(self) -> None:
        """Empty the hash tables. The next search is then repeatable, on one thread and without a time limit."""
        with self._lock:
            self._kernel.clear()
            if self._has_proofs:
                self._proof_buffer.fill(0)
                self._has_proofs = False

    def stop(self) -> None:
        """Make the running search return its best result so far. Call it from another thread or a signal handler."""
        self._kernel.stop()

    def choose(self, position: Position, limits: Limits = DEFAULT_LIMITS, earlier: Sequence[Position] = ()) -> str:
        """Return the best move, without trying to prove a result.

        Args:
            position: The position to search.
            limits: The limits of the search.
            earlier: The previous positions of the game, for detecting repetitions.

        Raises:
            IllegalMoveError: The game is over.
        """
        with self._lock:
            start_time = time.monotonic()
            ranking = self._rank_by_tables(position)
            if ranking and ranking[0].verdict.depth is not None:
                return ranking[0].move
            move_count = self._prepare_search(
                position, limits, earlier, 1, _list_drawing_moves(ranking), start_time, probe_tables=not ranking
            )
            if not move_count:
                raise IllegalMoveError(f"There is no move in '{position}'. {position.outcome()}.")
            if move_count > 1:
                self._run_threads(None)
            return self.game.format_move(self._kernel.get_principal_variations()[0][1][0])

    def analyse(
        self,
        position: Position,
        limits: Limits = DEFAULT_LIMITS,
        *,
        lines: int = 1,
        earlier: Sequence[Position] = (),
        among: Sequence[str] = (),
        report: ReportCallback | None = None,
        full_table_lines: bool = True,
    ) -> Analysis:
        """Search `position`, and try to prove any win or loss that the search finds.

        Args:
            position: The position to search.
            limits: The limits of the search.
            lines: The number of best moves to find.
            earlier: The previous positions of the game, for detecting repetitions.
            among: The moves to search. The default is all legal moves.
            report: Called with the analysis after each depth.
            full_table_lines: The line of a proven win or loss goes to the end of the game. Reading it from the tables
                can exceed a short `limits.time`; False truncates it instead, at the time limit or after 24 plies.

        Returns:
            The analysis. A finished game has no lines.

        Raises:
            InputError: `lines` is out of range, `position` is of another game, or a move of `among` is illegal.
        """
        check_line_count(lines)
        with self._lock:
            start_time = time.monotonic()
            self.game.get_packed_state(position)
            if outcome := position.outcome():
                verdict = Verdict("loss", 0, "search") if outcome.winner else Verdict("draw", None, "search")
                return Analysis(position, (), verdict, 0, 0, 0.0)
            if (ranking := self._rank_by_tables(position)) and not among:
                return self._analyse_with_tables(
                    position, limits, lines, earlier, report, ranking, start_time, full_table_lines
                )
            self._prepare_search(position, limits, earlier, lines, among, start_time, probe_tables=True)
            verifier = MateVerifier(self._kernel, position)
            self._has_proofs = True
            completed_lines = self._read_lines()

            def get_analysis() -> Analysis:
                # Several lines are compared at one depth, but a single one gains from a depth that was cut short.
                best_lines = verifier.merge_proofs(completed_lines if lines > 1 else self._read_lines())
                return self._create_analysis(
                    position, best_lines, verifier.verdict, start_time, verifier.extraction_nodes
                )

            def on_depth_completed() -> None:
                completed_lines[:] = self._read_lines()
                verifier.verify_lines(completed_lines)
                if lines == 1 and verifier.verdict and verifier.verdict.depth_exact:
                    self.stop()
                if report:
                    report(get_analysis())

            self._run_threads(on_depth_completed)
            return get_analysis()

    def play_out(
        self, position: Position, *, nodes: int, plies: int, seed: int | None = None, randomness: float = 0.0
    ) -> NDArray[np.void]:
        """Return only the positions of `self_play`."""
        return self.self_play(position, nodes=nodes, plies=plies, seed=seed, randomness=randomness).records

    def self_play(
        self, position: Position, *, nodes: int, plies: int, seed: int | None = None, randomness: float = 0.0
    ) -> SelfPlay:
        """Play a game on one thread without tables, until it ends, a position occurs three times or `plies` are made.

        Args:
            position: The first position.
            nodes: The node limit of each move.
            plies: The maximum number of plies.
            seed: The seed of the random moves.
            randomness: The probability that each move is random.

        Returns:
            Every position, the first and the last included, with its score.
        """
        check_range("plies", plies, 0, MAX_GAME_PLIES)
        check_range("nodes", nodes, 0, MAX_NODES)
        rng = np.random.default_rng(seed)
        move_ranks = rng.integers(1, 1 << 32, plies, np.uint32) * (rng.random(plies) < randomness)
        records = np.zeros(plies + 1, self.game.dtype)
        scores = np.empty(plies + 1, np.int16)
        with self._lock:
            self._kernel.set_tablebase(_NO_TABLES, None)
            count = self._kernel.run_self_play(self.game.get_packed_state(position), nodes, move_ranks, records, scores)
        return SelfPlay(records[:count], scores[:count])

    def _rank_by_tables(self, position: Position) -> list[RankedMove]:
        if not self._tablebase_probe:
            return []
        self._tablebase_probe.refresh()
        return self._tablebase_probe.rank_moves(position)

    def _prepare_search(
        self,
        position: Position,
        limits: Limits,
        history: Sequence[Position],
        lines: int,
        root_moves: Sequence[str],
        start_time: float,
        probe_tables: bool,
    ) -> int:
        limits = limits or DEFAULT_LIMITS
        if self._tablebase_probe:
            self._kernel.set_tablebase(
                self._tablebase_probe.keys if probe_tables else _NO_TABLES, self._tablebase_probe.probe_code
            )
        return self._kernel.prepare_search(
            self.game.get_packed_state(position),
            b"".join(map(self.game.get_packed_state, history[-_MAX_HISTORY_PLIES:])),
            b"".join(position.play(move).state for move in root_moves),
            lines,
            (MAX_SECONDS if limits.time is None else limits.time) - (time.monotonic() - start_time),
            MAX_DEPTH if limits.depth is None else limits.depth,
            MAX_NODES if limits.nodes is None else limits.nodes,
        )

    def _run_threads(self, on_depth_completed: Callable[[], None] | None) -> None:
        futures = [self._executor.submit(self._kernel.run_thread, index) for index in range(1, self.threads)]
        try:
            self._kernel.run_thread(0, on_depth_completed)
        finally:
            self.stop()
            if futures:
                wait(futures)
        for future in futures:
            future.result()

    def _analyse_with_tables(
        self,
        position: Position,
        limits: Limits,
        line_count: int,
        history: Sequence[Position],
        report: ReportCallback | None,
        ranking: list[RankedMove],
        start_time: float,
        full_lines: bool,
    ) -> Analysis:
        assert self._tablebase_probe
        verdict = ranking[0].verdict
        deadline = None if full_lines else start_time + (MAX_SECONDS if limits.time is None else limits.time)
        table_lines = [
            Line(verdict_to_score(value), value, self._tablebase_probe.find_line(position, move, value.depth, deadline))
            for move, value in ranking[:line_count]
            if value.depth is not None
        ]
        if verdict.depth is None:
            moves_to_search = _list_drawing_moves(ranking)
        else:
            table_lines += [Line(0, value, (move,)) for move, value in ranking[:line_count] if value.depth is None]
            table_lines.sort(key=lambda line: -line.score)
            # The moves that are not ranked leave a proven strategy.
            moves_to_search = sorted(set(position.legal_moves()) - {move for move, _ in ranking})
            line_count -= len(table_lines)
            if not (moves_to_search and line_count):
                return Analysis(position, tuple(table_lines), verdict, 0, 0, time.monotonic() - start_time)

        def get_analysis() -> Analysis:
            if verdict.depth is not None:
                return self._create_analysis(position, table_lines + self._read_lines(), verdict, start_time)
            drawn_lines = [Line(0, verdict, line.line) for line in self._read_lines()]
            return self._create_analysis(position, drawn_lines + table_lines, verdict, start_time)

        self._prepare_search(position, limits, history, line_count, moves_to_search, start_time, probe_tables=False)
        self._run_threads(report and (lambda: report(get_analysis())))
        return get_analysis()

    def _read_lines(self) -> list[Line]:
        return [
            Line(score, None, tuple(map(self.game.format_move, line)))
            for score, line in self._kernel.get_principal_variations()
        ]

    def _create_analysis(
        self,
        position: Position,
        lines: list[Line],
        proven: Verdict | None,
        start_time: float,
        extraction_nodes: int = 0,
    ) -> Analysis:
        depth, nodes = self._kernel.get_progress()
        return Analysis(position, tuple(lines), proven, depth, nodes - extraction_nodes, time.monotonic() - start_time)


def _list_drawing_moves(ranking: list[RankedMove]) -> list[str]:
    """Return the drawing moves. A search that ignores the tables picks the one that is hardest to defend against."""
    return [move for move, verdict in ranking if verdict.value == "draw"]


def check_line_count(lines: int) -> None:
    """Raise InputError unless `lines` is a valid number of principal variations."""
    check_range("lines", lines, 1, MAX_LINES)


def analyse(
    position: Position,
    *,
    time: float | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    lines: int = 1,
    earlier: Sequence[Position] = (),
    tables: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    hash_mb: int = DEFAULT_HASH_MB,
) -> Analysis:
    """Search one position with a new `Searcher`, for one second unless a limit is given.

    Args:
        position: A position of a board game.
        time: The time limit in seconds.
        depth: The depth limit in plies.
        nodes: The node limit.
        lines: The number of best moves to find.
        earlier: The previous positions of the game, for detecting repetitions.
        tables: A table directory or tablebase to probe. Nothing is built.
        threads: The number of threads. The default is one for each core.
        hash_mb: The size of the transposition table.

    Returns:
        The analysis.

    Raises:
        InputError: An argument is out of range.
    """
    searcher = Searcher(position.game, tables, threads=threads, hash_mb=hash_mb)
    return searcher.analyse(position, Limits(time, depth, nodes), lines=lines, earlier=earlier)
