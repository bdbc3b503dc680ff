"""Exact depths to the end of the game, from a tablebase or from proof search. The two never disagree."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, override

from tavern_solve._util.lazy import np
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.search.prover import NOT_WITHIN, OUT_OF_NODES, OutOfNodesError, Prover
from tavern_solve.tablebase.depth.tablebase import Tablebase

if TYPE_CHECKING:
    from numpy.typing import NDArray

_STAGED_NODE_LIMITS = (1000, 3000, 30_000)  # for each move


class DepthOracle(ABC):
    """A depth is odd if the side to move wins, even if it loses, and None if neither happens within `plies`."""

    @abstractmethod
    def probe_depths(self, positions: Sequence[Position], plies: int) -> list[int | None]:
        """Return the depth of each position."""

    @abstractmethod
    def probe_with_node_limit(self, positions: Sequence[Position], plies: int, nodes: int) -> list[int | None]:
        """Return the depths of wins if `plies` is odd, or else of losses. None may mean that `nodes` ran out."""

    def probe_depth(self, position: Position, plies: int) -> int | None:
        return self.probe_depths([position], plies)[0]

    def probe_move_depths(self, position: Position, plies: int) -> dict[str, int | None]:
        """Return the depth of each legal move for the side that makes it, counting the move."""
        children = dict(position.successors())
        depths = self.probe_depths(list(children.values()), plies - 1)
        return {move: None if depth is None else depth + 1 for move, depth in zip(children, depths, strict=True)}

    def is_decided_within(self, position: Position, plies: int) -> bool:
        """Return whether the side to move wins within an odd number of plies, or loses within an even one."""
        depth = self.probe_depth(position, plies)
        return depth is not None and depth % 2 == plies % 2

    def find_winning_moves(self, position: Position, plies: int, limit: int | None = None) -> list[str]:
        """Return the moves that win within an odd number of plies, or any `limit` of them."""
        return self._filter_moves(position, plies - 1, limit, decided=True)

    def find_non_losing_moves(self, position: Position, plies: int, limit: int | None = None) -> list[str]:
        """Return the moves that do not lose within an even number of plies, or any `limit` of them."""
        return self._filter_moves(position, plies - 1, limit, decided=False)

    def _filter_moves(self, position: Position, plies: int, limit: int | None, *, decided: bool) -> list[str]:
        """Return up to `limit` moves after which `is_decided_within` equals `decided`."""
        moves = (move for move, child in position.successors() if self.is_decided_within(child, plies) == decided)
        return list(islice(moves, limit))


class TableOracle(DepthOracle):
    """Probes a tablebase. Its methods raise MissingTableError for a position that no table holds."""

    def __init__(self, tablebase: Tablebase) -> None:
        self.tablebase = tablebase

    @override
    def probe_depths(self, positions: Sequence[Position], plies: int) -> list[int | None]:
        depths = (self.tablebase.probe(position).depth for position in positions)
        return [None if depth is None or depth > plies else depth for depth in depths]

    @override
    def probe_with_node_limit(self, positions: Sequence[Position], plies: int, nodes: int) -> list[int | None]:
        depths = self.probe_depths(positions, plies)
        return [depth if depth is not None and depth % 2 == plies % 2 else None for depth in depths]

    @override
    def is_decided_within(self, position: Position, plies: int) -> bool:
        """Find a win in one ply by move generation, without a probe.

        Threat detection tests for one after a null move. With pieces in hand, a null move leads to a slice that is
        unreachable in play, and so is missing even from a complete tablebase.
        """
        if plies != 1:
            return super().is_decided_within(position, plies)
        outcomes = (child.outcome() for _, child in position.successors())
        return any(outcome and outcome.winner == position.turn for outcome in outcomes)


class SearchOracle(DepthOracle):
    """Runs proof search. An exact query raises OutOfNodesError if one position takes more than `node_limit` nodes."""

    def __init__(self, game: BoardGame, node_limit: int, hash_mb: int) -> None:
        self._game = game
        self._node_limit = node_limit
        self._prover = Prover(game, hash_mb=hash_mb)

    @override
    def probe_depths(self, positions: Sequence[Position], plies: int) -> list[int | None]:
        return self._search(positions, plies, self._node_limit, None, exact=True)

    @override
    def probe_with_node_limit(self, positions: Sequence[Position], plies: int, nodes: int) -> list[int | None]:
        return self._search(positions, plies, nodes, plies % 2, exact=False)

    @override
    def is_decided_within(self, position: Position, plies: int) -> bool:
        return self._search([position], plies, self._node_limit, plies % 2, exact=True) != [None]

    def probe_records(self, records: NDArray[np.void], plies: int, nodes: int) -> NDArray[np.int16]:
        """Run `probe_with_node_limit` on a batch. NOT_WITHIN or OUT_OF_NODES stands for None."""
        return self._prover.depths(records, plies, nodes=nodes, parity=plies % 2)

    @override
    def _filter_moves(self, position: Position, plies: int, limit: int | None, *, decided: bool) -> list[str]:
        """Raise the node limit in stages, since the moves that are cheap to resolve often reach `limit`."""
        moves = position.legal_moves()
        children = np.frombuffer(self._game.engine.list_children(position.state), f"V{len(position.state)}")
        matches: list[int] = []
        unresolved = np.arange(len(moves))
        for nodes in _STAGED_NODE_LIMITS:
            depths = self.probe_records(children[unresolved].view(self._game.dtype), plies, nodes)
            matches += unresolved[depths >= 0 if decided else depths == NOT_WITHIN].tolist()
            unresolved = unresolved[depths == OUT_OF_NODES]
            if not len(unresolved) or (limit and len(matches) >= limit):
                break
        expensive_matches = (
            index
            for index in unresolved.tolist()
            if self.is_decided_within(position.play(moves[index]), plies) == decided
        )
        return [moves[index] for index in sorted(islice(chain(matches, expensive_matches), limit))]

    def _search(
        self, positions: Sequence[Position], plies: int, nodes: int, parity: int | None, *, exact: bool
    ) -> list[int | None]:
        depths = self._prover.depths(self._game.to_array(positions), plies, nodes=nodes, parity=parity).tolist()
        if exact and OUT_OF_NODES in depths:
            raise OutOfNodesError(f"The proof search to {plies} plies exceeded its limit of {nodes:,} nodes.")
        return [None if depth < 0 else depth for depth in depths]
