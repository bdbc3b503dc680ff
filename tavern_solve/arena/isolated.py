"""A player that runs in a worker process, so that its crash or hang does not affect the caller."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from tavern_solve._util.outputs import StrPath
from tavern_solve.arena.players.base import DEFAULT_TIMEOUT, Player, Turn
from tavern_solve.arena.players.factory import PlayerFactory, create_player_factory
from tavern_solve.arena.players.fingerprint import compute_fingerprint
from tavern_solve.arena.players.python import call_player, seed_global_rngs
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.arena.process.watchdog import Watchdog
from tavern_solve.arena.process.worker import ServiceSpec, create_process_pool
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError

type _Request = Literal["batches", "new_game", "choose", "choose_all"]


class IsolatedPlayer(Player):
    """Runs a player in a worker process. A fault raises PlayerError, and the next call restarts the player.

    Args:
        source: Anything that `make_player` accepts.
        game: The game to play.
        tables: The table directory, for a player that uses tables.
        timeout: Seconds past a move's time limit after which the player counts as hung.

    Raises:
        InputError: `source` cannot be pickled, or does not load.
    """

    def __init__(
        self, source: object, game: TwoPlayerGame, tables: StrPath | None = None, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        factory = create_player_factory(source, game)
        if factory.is_local:
            raise InputError(f"{factory.name} cannot be pickled, so it cannot play in another process.")
        self.name = factory.name
        self._source_fingerprint = compute_fingerprint(source).text
        create_service = partial(_PlayerService, factory, game, tables and os.fspath(tables), timeout)
        self._pool = create_process_pool(ServiceSpec.from_factory(create_service))
        try:
            (self.batches,) = self._send_request("batches")
        except BaseException:
            self.close()
            raise

    def choose(self, turn: Turn) -> str:
        (move,) = self._send_request("choose", [turn])
        return str(move)

    def choose_all(self, turns: Sequence[Turn]) -> list[str]:
        return self._send_request("choose_all", turns)

    def get_identity_fields(self) -> Sequence[object]:
        return "isolated", self._source_fingerprint

    def new_game(self) -> None:
        self._send_request("new_game")

    def close(self) -> None:
        self._pool.close_idle_workers()

    def _send_request(self, request: _Request, turns: Sequence[Turn] = ()) -> list[Any]:
        with self._pool.acquire_worker() as worker:
            return list(worker.run_task((request, turns)))


class _PlayerService:
    """The worker's end of an `IsolatedPlayer`."""

    def __init__(
        self, factory: PlayerFactory, game: TwoPlayerGame, tables: StrPath | None, timeout: float, watchdog: Watchdog
    ) -> None:
        self._create_player = partial(factory.create_player, game, tables, timeout, watchdog)
        self._timeout = timeout
        self._watchdog = watchdog
        self._player = self._create_player()

    def run_task(self, task: tuple[_Request, Sequence[Turn]]) -> list[object]:
        request, turns = task
        player = self._player
        if request == "batches":
            return [player.batches]
        if request == "new_game":
            self._call_player(player.new_game)
            return []
        if request == "choose_all" and player.batches:
            return list(self._call_player(partial(player.choose_all, turns), turns))
        moves: list[object] = []
        for turn in turns:
            if request == "choose_all":
                self._call_player(player.new_game)
            moves.append(self._call_player(partial(player.choose, turn), [turn]))
        return moves

    def close(self) -> None:
        with suppress(PlayerError):
            call_player(self._player.close)

    def _call_player[Result](self, call: Callable[[], Result], turns: Sequence[Turn] = ()) -> Result:
        if turns:
            seed_global_rngs(turns[0].seed)
        self._watchdog.begin_call(self._timeout + sum(turn.limits.time or 0 for turn in turns), None)
        try:
            return call_player(call)
        except PlayerError:
            self.close()
            self._player = self._create_player(reload=True)
            raise
        finally:
            self._watchdog.end_call()
