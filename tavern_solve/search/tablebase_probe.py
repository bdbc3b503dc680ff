"""The search's access to the tables and proofs that are already built. It never builds any."""

import os
import time
from contextlib import suppress

import numpy as np

from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.ranking import RankedMove, rank_moves
from tavern_solve.tablebase.verdict import encode_verdict

_MAX_PARTIAL_LINE_PLIES = 24


class TablebaseProbe:
    """Probes a tablebase for one searcher. `keys` holds the keys of the built slices, as of the last `refresh`."""

    def __init__(self, game: BoardGame, tables: str | os.PathLike[str]) -> None:
        self._tablebase = Tablebase.reuse_or_create(game, tables, threads=1, build_seconds=0)
        self._directory_mtime: int | None = None
        self.keys = np.empty(0, np.uint64)
        self.refresh()

    def refresh(self) -> None:
        """Update `keys` if the directory has changed, and load any proof now so that no timed search waits for it."""
        mtime = None
        with suppress(FileNotFoundError):
            mtime = self._tablebase.path.stat().st_mtime_ns
        if mtime != self._directory_mtime:
            self.keys = np.array(self._tablebase.list_built_keys(), np.uint64)
            self._directory_mtime = mtime
            self._tablebase.probe_if_built(self._tablebase.game.start())

    def probe_code(self, state: bytes) -> int:
        """Return the cell code of a packed state, or NO_CODE."""
        return encode_verdict(self._tablebase.probe_if_built(Position(self._tablebase.game, state)))

    def rank_moves(self, position: Position) -> list[RankedMove]:
        """Return the moves of known value, best first, or none unless the first keeps the position's own value."""
        if self._directory_mtime is None or not (verdict := self._tablebase.probe_if_built(position)).is_known:
            return []
        moves = [move for move in rank_moves(self._tablebase.probe_if_built, position) if move.verdict.is_known]
        return moves if moves and moves[0].verdict.get_sort_key() <= verdict.get_sort_key() else []

    def find_line(self, position: Position, move: str, plies: int, deadline: float | None) -> tuple[str, ...]:
        """Return best play from a `move` that wins or loses within `plies`. A `deadline` allows a partial line."""
        line = [move]
        max_plies = plies if deadline is None else min(plies, _MAX_PARTIAL_LINE_PLIES)
        while len(line) < max_plies and (deadline is None or time.monotonic() < deadline):
            position = position.play(line[-1])
            if not (moves := self.rank_moves(position)):
                break
            line.append(moves[0].move)
        return tuple(line)
