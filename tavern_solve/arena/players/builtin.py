"""The random player and the alpha-beta player."""

from collections.abc import Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from tavern_solve._util.outputs import StrPath
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.core.board_game import BoardGame
from tavern_solve.errors import InputError
from tavern_solve.search.limits import Limits

SEARCH_LIMITS = Limits(nodes=100_000)  # a node limit, unlike a time limit, is reproducible
SEARCH_HASH_MB = 16


class RandomPlayer(Player):
    """Chooses uniformly among the legal moves."""

    name = "random"

    def choose(self, turn: Turn) -> str:
        moves = turn.position.legal_moves(turn.roll)
        if not moves:
            raise InputError(f"There is no move to choose in {turn.position}: the game is over.")
        return moves[xxh3_64_intdigest(turn.position.state, turn.seed % 2**64) % len(moves)]

    def get_identity_fields(self) -> Sequence[object]:
        return ("random",)


class SearchPlayer(Player):
    """Plays by alpha-beta search. It probes tables only if `use_tables` is set, and never builds one."""

    def __init__(
        self,
        game: BoardGame,
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        *,
        use_tables: bool = False,
        tables: StrPath | None = None,
        hash_mb: int = SEARCH_HASH_MB,
        threads: int = 1,
    ) -> None:
        from tavern_solve.search.searcher import Searcher  # noqa: PLC0415 (start-up time of a worker)
        from tavern_solve.tablebase.depth.tablebase import Tablebase  # noqa: PLC0415 (start-up time of a worker)

        self.name = "search"
        self.limits = limits
        self._settings = (game, use_tables, hash_mb, threads)
        tablebase = Tablebase(game, tables, threads=threads, build_seconds=0) if use_tables else None
        self._searcher = Searcher(game, tablebase, threads=threads, hash_mb=hash_mb)

    def choose(self, turn: Turn) -> str:
        position: Any = turn.position
        history: Any = turn.earlier
        return self._searcher.choose(position, self.limits or turn.limits or SEARCH_LIMITS, history)

    def get_time_limit(self, turn: Turn) -> float | None:
        return self.limits.time if self.limits else super().get_time_limit(turn)

    def get_identity_fields(self) -> Sequence[object]:
        return "search", self.limits, *self._settings

    def new_game(self) -> None:
        self._searcher.clear()
