"""Reproduces the fingerprints in a version 1 `match.json`.

Version 1 identifies a player object by a hash of its pickle, which contains the module paths and private names of
release 0.2.0. The strings in this file are therefore part of that format, and must not follow a renaming.
"""

import io
import pickle
import sys
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import cloudpickle

from tavern_solve.arena.players.dependencies import PACKAGE_DIRECTORY
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.factory import pickle_module_by_value
from tavern_solve.arena.players.fingerprint import compute_fingerprint, fingerprint_engine_object, format_fingerprint
from tavern_solve.arena.players.perfect import PerfectPlayer
from tavern_solve.arena.players.python import PythonPlayer, get_player_name, list_turn_moves

# The current name of each class or function, and its version 1 module and name.
_V1_GLOBALS = {
    "Player": "arena.player:Player",
    "PlayerError": "arena.player:PlayerError",
    "Turn": "arena.player:Turn",
    "RandomPlayer": "arena.players:RandomPlayer",
    "PythonPlayer": "arena.python_player:PythonPlayer",
    "MctsPlayer": "arena.mcts:MctsPlayer",
    "ExpectimaxPlayer": "arena.expectimax:ExpectimaxPlayer",
    "BotPlayer": "arena.openspiel:BotPlayer",
    "_make_mcts_bot": "arena.openspiel:_mcts_bot",
    "_make_random_bot": "arena.openspiel:_random_bot",
    "list_turn_moves": "arena.moves:legal_moves",
    "Limits": "search.limits:Limits",
    "_unpickle_game": "games.game:_revive",
    "load_game": "games.catalogue:load_game",
    "Position": "games.board_game:Position",
    "Merrils": "games.merrils:Merrils",
    "NineMensMorris": "games.merrils:NineMensMorris",
    "Halatafl": "games.halatafl:Halatafl",
    "Malnirala": "games.malnirala:Malnirala",
    "AdEltaStelpur": "games.ad_elta_stelpur:AdEltaStelpur",
    "AhnuAndDhivu": "games.ahnu_and_dhivu:AhnuAndDhivu",
}
# A `PythonPlayer` held these functions, whose pickles include their file name, line numbers and columns.
_V1_GETTERS_SOURCE = (
    "import random"
    + "\n" * 26
    + """getters = {
    "roll": lambda turn: turn.roll,
    "moves": lambda turn: legal_moves(turn.position, turn.roll),
    "rng": lambda turn: random.Random(turn.seed),
    "turn": lambda turn: turn,
}"""
)


def matches_v1_fingerprint(source: object, stored_text: object) -> bool:
    """Return whether `source` is the player that a version 1 match identified by `stored_text`."""
    if isinstance(source, str):
        return compute_fingerprint(source).text == stored_text
    if isinstance(source, EnginePlayer):
        return fingerprint_engine_object(source).text == stored_text
    name = get_player_name(source)
    if format_fingerprint(name) == stored_text:  # it could not be pickled, so only its name was stored
        return True
    if isinstance(source, PerfectPlayer) and name.startswith("perfect") and isinstance(stored_text, str):
        return stored_text.rpartition(" #")[0] == name  # the name has its settings; the pickle held its open tables
    # The two picklers split long lists and dictionaries differently, so an object that refers to nothing in
    # tavern-solve is reproduced exactly only by the one that version 1 used.
    for make_pickler in (cloudpickle.Pickler, _V1Pickler, partial(_V1Pickler, had_bytecode_cache=False)):
        buffer = io.BytesIO()
        with pickle_module_by_value(source, unwrap=False), suppress(Exception):  # each unpicklable type has its own
            make_pickler(buffer).dump(source)
        if format_fingerprint(name, buffer.getvalue()) == stored_text:
            return True
    return False


class _V1Pickler(pickle._Pickler):
    """Does what cloudpickle does, on the pure-Python pickler, which lets a subclass choose the name of a global."""

    def __init__(self, buffer: io.BytesIO, had_bytecode_cache: bool = True) -> None:
        super().__init__(buffer, protocol=5)
        self._cloudpickler = cloudpickle.Pickler(io.BytesIO())
        self.dispatch_table = self._cloudpickler.dispatch_table
        self._getters = _compile_v1_getters(had_bytecode_cache)

    def reducer_override(self, value: Any) -> Any:
        if type(value) is PythonPlayer:
            function, arguments = value.__reduce_ex__(5)[:2]  # type: ignore[str-unpack]
            getters = {name: self._getters.get(name) or self._getters[name[:-1]] for name in value._getters}
            state = {"source": value.source, "name": value.name, "batches": value.batches}
            return function, arguments, state | {"_function": value._function, "_extras": getters}
        return self._cloudpickler.reducer_override(value)

    def save_global(self, value: Any, name: str | None = None) -> None:
        if not (v1_global := _find_v1_global(value)):
            super().save_global(value, name)  # type: ignore[misc]
            return
        for text in f"tavern_solve.{v1_global}".split(":"):
            self.save(sys.intern(text))  # type: ignore[attr-defined]
        self.write(pickle.STACK_GLOBAL)  # type: ignore[attr-defined]
        self.memoize(value)  # type: ignore[attr-defined]

    # The inherited table would save functions with the base class's `save_global`.
    dispatch = pickle._Pickler.dispatch | {FunctionType: save_global}  # type: ignore[assignment]


def _find_v1_global(value: Any) -> str | None:
    if callable(value) and str(getattr(value, "__module__", "")).startswith("tavern_solve."):
        return _V1_GLOBALS.get(getattr(value, "__qualname__", ""))
    return None


def _compile_v1_getters(had_bytecode_cache: bool) -> dict[str, object]:
    """Compile the functions. Without a bytecode cache, `__file__` and `co_filename` were one object in the pickle."""
    path = sys.intern(f"{PACKAGE_DIRECTORY}arena/python_player.py")
    namespace: dict[str, Any] = {
        "__package__": "tavern_solve.arena",
        "__name__": sys.intern("tavern_solve.arena.python_player"),
        "__file__": "".join(path) if had_bytecode_cache else path,
        "legal_moves": list_turn_moves,  # only its version 1 name is pickled
    }
    exec(compile(_V1_GETTERS_SOURCE, path, "exec", dont_inherit=True), namespace)
    return dict(namespace["getters"])
