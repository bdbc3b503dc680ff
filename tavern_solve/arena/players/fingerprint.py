"""Fingerprints: the text by which `match.json` identifies each player.

A fingerprint does not depend on tavern-solve's module paths or private names, so it is stable across releases.
"""

import importlib.util
import io
import os
import pickle
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
from xxhash import xxh3_64

import tavern_solve
from tavern_solve.arena.players.base import Player
from tavern_solve.arena.players.dependencies import (
    MODEL_SUFFIXES,
    SCRIPT_SUFFIXES,
    find_program,
    list_module_files,
    list_named_paths,
    read_chunks,
)
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.factory import pickle_module_by_value
from tavern_solve.arena.players.python import get_player_name, prepare_import
from tavern_solve.arena.players.specs import parse_spec
from tavern_solve.core.game import Game

_PACKAGES = ("tavern_solve", "_tavern_ext")
_PUBLIC_NAMES = frozenset(vars(tavern_solve)["__all__"])
_CLASS_TRACKING_ID = re.compile(rb"\x8c [0-9a-f]{32}")  # cloudpickle gives each class a random one


class Fingerprint(NamedTuple):
    text: str
    input_paths: Sequence[str] = ()  # modules and models that may have been loaded before the match
    named_paths: Sequence[str] = ()  # what an engine's command and option values may name


def compute_fingerprint(source: object) -> Fingerprint:
    """Identify a player by its spec and main file, or by an object's code and state."""
    if isinstance(source, str):
        spec = parse_spec(source)
        if spec.kind == "engine":
            return _fingerprint_engine(spec.text, spec.target, spec.engine_options)
        if spec.kind == "python":
            paths = _find_module_files(spec.target[0])
            return Fingerprint(format_fingerprint(spec.text, paths=paths), paths)
        return Fingerprint(spec.text)
    if type(source) is EnginePlayer:
        return fingerprint_engine_object(source)

    buffer = io.BytesIO()
    pickler = _FingerprintPickler(buffer)
    with pickle_module_by_value(source), suppress(RecursionError, pickle.PicklingError):
        pickler.dump(source)
    text = format_fingerprint(get_player_name(source), buffer.getvalue())
    input_paths = [*list_module_files(sorted(pickler.module_names)), *sorted(pickler.model_paths)]
    return Fingerprint(text, input_paths, pickler.named_paths)


def fingerprint_engine_object(engine: EnginePlayer) -> Fingerprint:
    text = f"{engine.name} {engine.command} {engine.options} {engine.protocol} {engine.limits}"
    return _fingerprint_engine(text, engine.command, engine.options)


def format_fingerprint(text: str, pickled: bytes = b"", paths: Sequence[str] = ()) -> str:
    """Append to `text` a digest of a pickle and of the files at `paths`."""
    digest = xxh3_64(_CLASS_TRACKING_ID.sub(b"", pickled))
    for path in paths:
        with suppress(OSError):
            for chunk in read_chunks(os.path.expanduser(path)):  # noqa: PTH111
                digest.update(chunk)
    return f"{text} #{digest.hexdigest()[:8]}"


def _fingerprint_engine(text: str, command: Sequence[str], options: dict[str, Any]) -> Fingerprint:
    program = find_program(command)
    arguments = command[1:]
    scripts = [argument for argument in arguments if argument.endswith(SCRIPT_SUFFIXES)]
    named_paths = list_named_paths([program, *arguments, *map(str, options.values())])
    return Fingerprint(format_fingerprint(text, paths=[program, *scripts]), (), named_paths)


def _find_module_files(module: str) -> list[str]:
    if module.endswith(".py"):
        return [os.path.expanduser(module)]  # noqa: PTH111
    with suppress(ImportError, ValueError):
        if (module_spec := importlib.util.find_spec(prepare_import(module))) and module_spec.origin:
            return [module_spec.origin]
    return []


def _is_own_module(module_name: object) -> bool:
    return isinstance(module_name, str) and module_name.partition(".")[0] in _PACKAGES


class _FingerprintPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Serialises an object for hashing. The output cannot be unpickled.

    tavern-solve's own objects are replaced by their settings, and an unpicklable object by the name of its type.
    """

    def __init__(self, buffer: io.BytesIO) -> None:
        super().__init__(buffer, protocol=5)
        self.module_names: set[str] = set()  # of the modules that are pickled by reference
        self.model_paths: set[str] = set()
        self.named_paths: list[str] = []

    def persistent_id(self, value: object) -> object:
        """Remove the dependence on string interning, and on the hash seed that orders a set of strings."""
        if type(value) is str:
            if value.endswith(MODEL_SUFFIXES):
                self.model_paths.add(value)
            return sys.intern(value)
        if isinstance(value, set | frozenset) and all(type(item) is str for item in value):
            return sorted(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            if _is_own_module(value.__name__):
                return str, ("module",)
            self.module_names.add(value.__name__)
            return NotImplemented
        if isinstance(value, type | FunctionType):
            return self._reduce_definition(value)
        if isinstance(value, Game):
            return str, (value.name,), sorted(value.rules.items())
        if isinstance(value, Player) and (fields := value.get_identity_fields()):
            return self._reduce_player(value, fields)
        return self._reduce_instance(value)

    def _reduce_definition(self, definition: type | FunctionType) -> Any:
        if _is_own_module(definition.__module__):
            return str, (definition.__name__ if definition.__name__ in _PUBLIC_NAMES else "internal",)
        reduced = super().reducer_override(definition)
        if reduced is NotImplemented:
            self.module_names.add(definition.__module__)
        return reduced

    def _reduce_player(self, player: Player, fields: Sequence[object]) -> Any:
        """Reduce a built-in player to its settings, followed by the code and attributes that a subclass adds."""
        if isinstance(player, EnginePlayer):
            self.named_paths += fingerprint_engine_object(player).named_paths
        if _is_own_module(type(player).__module__):
            return str, ("player",), fields
        own_classes = [base for base in type(player).__mro__ if _is_own_module(base.__module__)]
        own_names = {name for base in own_classes for name in vars(base)["__static_attributes__"]}
        added_attributes = {name: value for name, value in vars(player).items() if name not in own_names}
        return str, ("player",), (fields, type(player), added_attributes)

    def _reduce_instance(self, instance: Any) -> Any:
        reducer = self.dispatch_table.get(type(instance))
        try:
            reduced = reducer(instance) if reducer else instance.__reduce_ex__(5)
        except Exception:  # each unpicklable type raises an error of its own
            return str, (type(instance).__name__,)
        if isinstance(reduced, str):  # a global, such as a compiled function
            return str, (reduced,)
        function, arguments, *extra = reduced
        if _is_own_module(type(instance).__module__) and extra and isinstance(extra[0], dict):
            extra[0] = list(extra[0].values())
        # `str` stands in as the callable, because the pickler requires the class in `arguments` to be the object's.
        return str, (function, *arguments), *extra
