"""Proof search: exact wins and losses within a given number of plies, with no tables."""

from typing import TYPE_CHECKING

from tavern_solve._util.forking import ForkSafe
from tavern_solve._util.lazy import np
from tavern_solve._util.validation import check_range
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.errors import InputError, TavernError
from tavern_solve.search.evaluation import create_search_kernel, load_model
from tavern_solve.search.limits import MAX_DEPTH, MAX_NODES
from tavern_solve.search.memory import CACHE_LINE_BYTES, allocate_hash_table, resolve_hash_bytes
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

NOT_WITHIN = -1
OUT_OF_NODES = -2


class OutOfNodesError(TavernError):
    """A proof search reached its node limit without an answer."""


class Prover(ForkSafe):
    """Proves wins and losses. It caches its proofs, so later queries about nearby positions are fast.

    In each method, `plies` is the maximum depth, from 0 to 100, and `nodes` limits the search of each position (or
    each move). A pickled copy has the same settings and an empty hash table.

    Args:
        game: A board game.
        hash_mb: The size of the hash table.
    """

    _guarded_attributes = ("_proof_buffer", "_kernel")

    def __init__(self, game: BoardGame, *, hash_mb: int = 16) -> None:
        self.game = game
        self._hash_mb = hash_mb
        super().__init__()

    def _create_guarded_state(self) -> None:
        self._proof_buffer = allocate_hash_table(resolve_hash_bytes(self._hash_mb))
        self._kernel = create_search_kernel(self.game, load_model(self.game), 1, CACHE_LINE_BYTES, self._proof_buffer)

    def clear(self) -> None:
        """Empty the hash table, so that the same queries take the same number of nodes again."""
        with self._lock:
            self._proof_buffer.fill(0)
            self._kernel.clear()

    def verdict(self, position: Position, plies: int, *, nodes: int | None = None) -> Verdict:
        """Return a win or loss with its exact depth if that is at most `plies`, and otherwise "unknown".

        Raises:
            OutOfNodesError: The search reached `nodes`.
        """
        (depth,) = self._require_depths([position], plies, nodes, None)
        return UNKNOWN if depth == NOT_WITHIN else Verdict("win" if depth & 1 else "loss", depth, "search")

    def winning_moves(self, position: Position, plies: int, *, nodes: int | None = None) -> dict[str, int]:
        """Map each move that wins within `plies`, itself included, to its exact depth, fastest first.

        Raises:
            OutOfNodesError: The search of a move reached `nodes`.
        """
        return self._find_decisive_moves(position, plies, nodes, parity=0)

    def losing_moves(self, position: Position, plies: int, *, nodes: int | None = None) -> dict[str, int]:
        """Map each move that loses within `plies`, itself included, to its exact depth, fastest first.

        Raises:
            OutOfNodesError: The search of a move reached `nodes`.
        """
        return self._find_decisive_moves(position, plies, nodes, parity=1)

    def depths(
        self, records: NDArray[np.void], plies: int, *, nodes: int | None = None, parity: int | None = None
    ) -> NDArray[np.int16]:
        """Compute the exact depth to the end of the game for each position in `records`.

        Args:
            records: Positions, as an array with the fields of `game.dtype`.
            plies: The maximum search depth, from 0 to 100.
            nodes: The node limit for each position, or None for no limit.
            parity: 1 to search only for wins, 0 only for losses, None for both.

        Returns:
            An array with the shape of `records`. An odd value is a win and an even value a loss for the side to move.
            NOT_WITHIN (-1) means no result within `plies`, and OUT_OF_NODES (-2) that the search reached `nodes`.

        Raises:
            InputError: An argument is out of range, or a record is not a position of the game.
        """
        max_nodes = MAX_NODES if nodes is None else nodes
        check_range("plies", plies, 0, MAX_DEPTH)
        check_range("nodes", max_nodes, 0, MAX_NODES)
        if parity not in (None, 0, 1):
            raise InputError(f"parity must be 0, 1 or None, got {parity!r}.")
        states = self.game.as_records(records)
        depths = np.empty(records.shape, np.int16)
        step = 1 if parity is None else 2
        with self._lock:
            try:
                self._kernel.find_proof_depths(states, parity or 0, plies, step, max_nodes, depths)
            except ValueError as error:
                raise self.game.make_invalid_record_error(error.args[0]) from None
        return depths

    def _find_decisive_moves(self, position: Position, plies: int, nodes: int | None, parity: int) -> dict[str, int]:
        check_range("plies", plies, 0, MAX_DEPTH)
        successors = dict(position.successors()) if plies else {}
        depths = self._require_depths(list(successors.values()), max(plies - 1, 0), nodes, parity)
        return {move: depth + 1 for depth, move in sorted(zip(depths, successors, strict=True)) if depth >= 0}

    def _require_depths(
        self, positions: list[Position], plies: int, nodes: int | None, parity: int | None
    ) -> list[int]:
        depths: list[int] = self.depths(self.game.to_array(positions), plies, nodes=nodes, parity=parity).tolist()
        if OUT_OF_NODES in depths:
            remedy = "Allow more nodes, or ask about fewer plies." if nodes is not None else "It has too many moves."
            raise OutOfNodesError(
                f"No proof either way was found for '{positions[depths.index(OUT_OF_NODES)]}'. {remedy}"
            )
        return depths
