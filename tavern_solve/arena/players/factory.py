"""A picklable recipe for a player, from which each worker creates its own copy."""

import pickle
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tavern_solve._util.lazy import cloudpickle
from tavern_solve._util.outputs import StrPath
from tavern_solve._util.text import sanitize_line
from tavern_solve.arena.players.base import Player
from tavern_solve.arena.players.dependencies import PACKAGE_DIRECTORY
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.python import PythonPlayer, describe_exception, get_player_name
from tavern_solve.arena.players.specs import make_player, parse_spec
from tavern_solve.arena.process.watchdog import Watchdog
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError

_MIN_LOAD_TIMEOUT = 60


@dataclass(frozen=True)
class PlayerFactory:
    """Creates copies of one player.

    Attributes:
        name: The player's name.
        source: A spec, a pickled object, or, if `is_local`, the caller's own object.
        needs_watchdog: Whether the player is a user's Python code. An engine enforces its own timeout.
        is_local: Whether the player must stay in this process.
    """

    name: str
    source: object
    needs_watchdog: bool
    is_local: bool = False

    @property
    def is_caller_owned(self) -> bool:
        """Whether the player is the caller's own object, which must not be closed or replaced."""
        return self.is_local and not isinstance(self.source, str)

    def create_player(
        self, game: TwoPlayerGame, tables: StrPath | None, timeout: float, watchdog: Watchdog, reload: bool = False
    ) -> Player:
        """Create a player, and start it if it is an engine. `reload` runs a Python player's module again."""
        if self.needs_watchdog:
            watchdog.begin_call(max(timeout, _MIN_LOAD_TIMEOUT), f"{self.name} did not load")
        try:
            player = make_player(
                self._unpickle_source(), game, tables, timeout=timeout, reload=reload and not self.is_local
            )
        finally:
            watchdog.end_call()
        if isinstance(player, EnginePlayer):
            player.start()
        return player

    def _unpickle_source(self) -> object:
        try:
            return pickle.loads(self.source) if isinstance(self.source, bytes) else self.source
        except Exception as error:
            raise InputError(
                f"{self.name} could not be copied to another process: {describe_exception(error)}. Use in_process=True."
            ) from error


def create_player_factory(source: object, game: TwoPlayerGame, is_local: bool = False) -> PlayerFactory:
    """Create a factory from anything that `make_player` accepts. An unpicklable object is always local."""
    if not isinstance(source, str):
        pickled_source = None if is_local else _try_pickle(source)
        needs_watchdog = not isinstance(source, EnginePlayer)
        return PlayerFactory(get_player_name(source), pickled_source or source, needs_watchdog, not pickled_source)
    spec = parse_spec(source)
    name = EnginePlayer(game, spec.target).name if spec.kind == "engine" else spec.text
    return PlayerFactory(spec.settings.get("name") or name, spec.text, spec.kind in ("python", "openspiel"), is_local)


def make_names_unique(names: Sequence[str]) -> list[str]:
    """Append its ordinal to each duplicate name, or to every name if that would leave duplicates."""
    names = [sanitize_line(name) or "?" for name in names]
    numbered_names = [f"{name} ({ordinal})" for ordinal, name in enumerate(names, 1)]
    short_names = [numbered_names[index] if names.count(name) > 1 else name for index, name in enumerate(names)]
    return short_names if len(set(short_names)) == len(short_names) else numbered_names


@contextmanager
def pickle_module_by_value(source: object, unwrap: bool = True) -> Iterator[None]:
    """Make cloudpickle copy the user's module that defines `source`, or with `unwrap` what a `PythonPlayer` wraps.

    A new import of the module would lack the state that training has changed.
    """
    if unwrap and isinstance(source, PythonPlayer):
        source = source.source
    module_name = getattr(source, "__module__", None) or ""
    module = sys.modules.get(module_name)
    path = getattr(module, "__file__", None)
    library_directories = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), PACKAGE_DIRECTORY)
    is_user_module = path and not path.startswith(library_directories)
    if not is_user_module or module_name in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _try_pickle(source: object) -> bytes | None:
    with pickle_module_by_value(source):
        try:
            return bytes(cloudpickle.dumps(source))
        except Exception:  # each unpicklable type raises an error of its own
            return None
