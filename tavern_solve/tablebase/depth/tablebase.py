"""The tablebase of a board game, whose cells hold the depth to the end of the game."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.game import Game
from tavern_solve.core.registry import find_component
from tavern_solve.errors import InputError
from tavern_solve.tablebase.base import MAX_UNBATCHED_PROBES, BaseTablebase, SliceNames, States
from tavern_solve.tablebase.depth import batch, verify
from tavern_solve.tablebase.depth.export import DepthExporter
from tavern_solve.tablebase.depth.lines import LineStep, find_best_line, find_top_ranked_line
from tavern_solve.tablebase.depth.lookup import probe_position, probe_position_if_built
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.depth.stats import SliceStats, compute_digest, read_stats
from tavern_solve.tablebase.depth.strategy import Strategy
from tavern_solve.tablebase.partition import Slice, create_partition
from tavern_solve.tablebase.ranking import RankedMove, rank_by_child_verdicts, rank_moves
from tavern_solve.tablebase.verdict import NO_CODE, UNKNOWN, Verdict, decode_verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.depth.batch import Verdicts
    from tavern_solve.tablebase.export import SliceExporter
    from tavern_solve.tablebase.verify import SliceVerifier


class Tablebase(BaseTablebase[Position, Verdict, BoardPartition]):
    """The tables of a board game under its rules. See `BaseTablebase` for the arguments.

    If the game has a `Strategy`, that answers for the positions that no table could hold. It is built like a table.
    """

    game: BoardGame

    def probe(self, position: Position) -> Verdict:
        """Return the value of `position` for the side to move.

        Raises:
            MissingTableError: Its table is missing and slow to build, or it lies outside the proven strategy.
        """
        if self._strategy and self._strategy.covers(position):
            return self._strategy.require_verdict(position)
        return probe_position(self._loader, position)

    def probe_if_built(self, position: Position) -> Verdict:
        """Return the value of `position` without building anything: UNKNOWN if there is no table or proof."""
        if self._strategy and self._strategy.covers(position):
            return self._strategy.probe(position) if self._strategy.is_built else UNKNOWN
        return probe_position_if_built(self.store, position)

    def rank_moves(self, position: Position) -> list[RankedMove]:
        """Return every legal move with its verdict, best first.

        Within a proven strategy, the first move keeps the win and lowers its depth bound.

        Raises:
            MissingTableError: As for `probe`.
        """
        strategy = self._find_strategy(position)
        return rank_moves(strategy.probe if strategy else self.probe, position)

    def best_move(self, position: Position) -> str | None:
        """Return the first move of `rank_moves` with fewer probes, or None if the game is over."""
        if self._find_strategy(position):
            return next((ranked_move.move for ranked_move in self.rank_moves(position)), None)
        return next(iter(find_best_line(self.probe, position, max_plies=1)), None)

    def find_missing_strategy(self, position: Position) -> Strategy | None:
        """Return the game's strategy if it covers `position` and has not been built."""
        strategy = self._strategy
        return strategy if strategy and strategy.covers(position) and not strategy.is_built else None

    def best_line(self, position: Position) -> list[str]:
        """Return best play to the end of the game. A drawn line stops at a repetition, or after 60 plies."""
        if strategy := self._find_strategy(position):
            return find_top_ranked_line(strategy.probe, position)
        return find_best_line(self.probe, position)

    def best_steps(self, position: Position) -> list[LineStep]:
        """Return `best_line` with each move's position, its verdict and the other moves with that verdict."""
        steps = []
        for move in self.best_line(position):
            verdicts = dict(self.rank_moves(position))
            alternatives = [other for other, verdict in verdicts.items() if verdict == verdicts[move] and other != move]
            steps.append(LineStep(position, move, verdicts[move], alternatives, position.play(move)))
            position = steps[-1].after
        return steps

    def stats(self, slice: str) -> SliceStats:
        """Return the counts of wins, draws and losses in `slice`, and its longest win and loss."""
        return read_stats(self._loader.load_table(self.partition.parse_slice(slice).key))

    def digests(self, slices: SliceNames) -> dict[str, str]:
        """Return the SHA-256 of each slice's codes, in cell order."""
        parsed_slices = self.parse_slices(slices)
        digests = self._scan_tables(
            parsed_slices, "digests", lambda _, table, stop_flag: compute_digest(table, stop_flag)
        )
        return {slice.name: digest for slice, digest in zip(parsed_slices, digests, strict=True)}

    def list_built_keys(self) -> list[int]:
        """Return the keys of the slices that have a file, in ascending order."""
        return sorted(slice.key for slice in self.store.list_slices())

    # Batches

    def probe_batch(self, records: States, *, bounds: bool = False) -> Verdicts:
        """Probe many positions at once.

        Args:
            records: An array with the fields of `game.dtype`.
            bounds: Let a proven strategy answer too. Its depths are upper bounds; all others are exact.

        Returns:
            The values (1, 0 or -1) and depths (-1 for a draw), each with the shape of `records`.

        Raises:
            InvalidPositionError: A record is not a position of the game.
            MissingTableError: As for `probe`.
        """
        flat_records = self.game.as_records(records).ravel()
        with ThreadPool(self.threads) as thread_pool:
            probe_tables = partial(batch.probe_codes, self._loader, thread_pool=thread_pool)
            if self._strategy:
                codes = self._strategy.probe_codes(flat_records, probe_tables, bounds)
            else:
                codes = probe_tables(flat_records)
        return batch.decode_verdicts(codes.reshape(records.shape))

    def probe_built_codes(self, records: States) -> NDArray[np.int32]:
        """Return each record's cell code, or NO_CODE if its table is not built."""
        return batch.probe_masked_codes(self._loader, records, self.are_built(self.get_slice_keys(records)))

    def probe_child_codes(self, states: Sequence[bytes]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return `probe_built_codes` for the children of all `states`, in order, and each state's number of moves."""
        children = list(map(self.game.engine.list_children, states))
        move_counts = np.fromiter(map(len, children), np.int64, len(states)) // self.game.dtype.itemsize
        return self.probe_built_codes(self.pack_records(children)), move_counts

    def probe_states_if_built(self, states: Sequence[bytes]) -> list[Verdict]:
        """Return `probe_if_built` for each packed state."""
        if len(states) <= MAX_UNBATCHED_PROBES:
            return [self.probe_if_built(Position(self.game, state)) for state in states]
        codes = self.probe_built_codes(self.pack_records(states))
        verdicts = list(map(decode_verdict, codes.tolist()))
        if self._strategy:
            for index in (codes == NO_CODE).nonzero()[0].tolist():
                verdicts[index] = self.probe_if_built(Position(self.game, states[index]))
        return verdicts

    def list_child_states(self, state: bytes) -> list[bytes]:
        """Return the packed state after each legal move."""
        children = self.game.engine.list_children(state)
        size = len(state)
        return [children[start : start + size] for start in range(0, len(children), size)]

    def rank_turns(self, turns: Sequence[tuple[Position, str | None]]) -> list[dict[str, Verdict]]:
        states = [self.game.get_packed_state(position) for position, _ in turns]
        children = [child for state in states for child in self.list_child_states(state)]
        verdicts = iter(self.probe_states_if_built(children))
        return [rank_by_child_verdicts(position, verdicts) for position, _ in turns]

    def require_ranking(self, position: Position, roll: str | None) -> dict[str, Verdict]:
        self.probe(position)
        return dict(self.rank_moves(position))

    def count_unknown(self, states: Sequence[bytes]) -> int:
        return self.probe_states_if_built(states).count(UNKNOWN)

    def get_slice_keys(self, records: States) -> NDArray[np.int64]:
        keys, cells = np.empty((2, len(records)), np.int64)
        self.partition.index.locate_states(records, keys, cells)
        return keys

    def _get_slice_key(self, position: Position) -> int:
        return self.partition.index.locate_state(self.game.get_packed_state(position))[0]

    def _create_partition(self, game: Game) -> BoardPartition:
        if not isinstance(game, BoardGame):
            raise InputError(f"{game.name} is not a board game. A race's tables are a RaceTablebase.")
        return create_partition(game, BoardPartition)

    def _create_exporter(self, slice: Slice) -> SliceExporter:
        return DepthExporter(self.game, self._loader, slice)

    def _create_verifier(self) -> SliceVerifier:
        return partial(verify.verify_depth_slice, self._loader)

    def _build_for_position(self, position: Position) -> None:
        if self._strategy and self._strategy.covers(position):
            self._strategy.build()
        else:
            super()._build_for_position(position)

    @cached_property
    def _strategy(self) -> Strategy | None:
        strategy_class = find_component(self.game, Strategy)
        return strategy_class(self._loader, self._loader.max_build_seconds) if strategy_class else None

    def _find_strategy(self, position: Position) -> Strategy | None:
        """Return the strategy if it covers `position`. Raises MissingTableError if it then has no value for it."""
        if not (self._strategy and self._strategy.covers(position)):
            return None
        self._strategy.require_verdict(position)
        return self._strategy
