"""Adapts a user's Python function or object to the `Player` interface."""

import importlib
import inspect
import random
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from tavern_solve._util.text import format_suggestion, format_value, sanitize_line
from tavern_solve.arena.players.base import Player, Turn
from tavern_solve.arena.players.dependencies import PACKAGE_DIRECTORY
from tavern_solve.arena.process.errors import PlayerError
from tavern_solve.core.two_player import TwoPlayerGame, add_roll_prefix
from tavern_solve.errors import DamagedTableError, InputError, MissingTableError, ResourceError

# These end the job, and do not count as a player's fault.
_ENVIRONMENT_ERRORS = (MissingTableError, DamagedTableError, ResourceError)
_VARIADIC_KINDS = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_MAX_MESSAGE_LENGTH = 200

type _Getter = Callable[[Turn], object]


def list_turn_moves(turn: Turn) -> list[str]:
    """Return the legal moves of `turn`."""
    return turn.position.legal_moves(turn.roll)


# The optional parameters of a player's function, which follow the position.
_ARGUMENT_GETTERS: dict[str, _Getter] = {
    "roll": lambda turn: turn.roll,
    "moves": list_turn_moves,
    "rng": lambda turn: random.Random(turn.seed),
    "turn": lambda turn: turn,
}
_BATCH_ARGUMENT_GETTERS = {name.removesuffix("s") + "s": getter for name, getter in _ARGUMENT_GETTERS.items()}


class PythonPlayer(Player):
    """Plays by a function, or by an object that has `choose` or `choose_batch`. See docs/reference/players.md."""

    def __init__(self, game: TwoPlayerGame, source: object) -> None:
        self.source = source
        self.name = get_player_name(source)
        choose_batch = getattr(source, "choose_batch", None)
        self.batches = choose_batch is not None
        function = choose_batch or getattr(source, "choose", source)
        if not callable(function):
            raise InputError(
                f"{format_value(source)} is not a player. Give a function, or an object that has `choose`."
            )
        self._function: Callable[..., Any] = function
        self._getters = self._select_getters(_BATCH_ARGUMENT_GETTERS if self.batches else _ARGUMENT_GETTERS)
        if game.has_dice and self._getters.keys() <= {"rng", "rngs"}:
            expected = "positions, rolls" if self.batches else "position, roll"
            raise InputError(f"In a race, {self.name} must know the roll. Give it the parameters ({expected}).")

    def _select_getters(self, getters: dict[str, _Getter]) -> dict[str, _Getter]:
        """Return the getters of the parameters that the function declares."""
        try:
            parameters = list(_get_parameters(self._function).values())
        except ValueError:  # a compiled function may have no signature
            return {}
        unknown_names = [
            parameter.name
            for parameter in parameters[1:]
            if parameter.name not in getters
            and parameter.default is parameter.empty
            and parameter.kind not in _VARIADIC_KINDS
        ]
        if unknown_names or not parameters:
            raise InputError(
                f"{self.name} must take the position{'s' * self.batches} first, and then any of {', '.join(getters)}"
                + (f", not {unknown_names[0]}." if unknown_names else ".")
            )
        return {parameter.name: getters[parameter.name] for parameter in parameters[1:] if parameter.name in getters}

    def choose(self, turn: Turn) -> str:
        if self.batches:
            return self.choose_all([turn])[0]
        arguments = {name: getter(turn) for name, getter in self._getters.items()}
        return _convert_move(turn, call_player(lambda: self._function(turn.position, **arguments)))

    def choose_all(self, turns: Sequence[Turn]) -> list[str]:
        if not (self.batches and turns):
            return super().choose_all(turns)
        arguments = {name: list(map(getter, turns)) for name, getter in self._getters.items()}
        result = call_player(lambda: self._function([turn.position for turn in turns], **arguments))
        is_collection = isinstance(result, Iterable) and not isinstance(result, str)
        moves = call_player(lambda: list(result)) if is_collection else []
        if len(moves) != len(turns):
            raise PlayerError(f"choose_batch must return a list of {len(turns)} moves", "illegal move")
        return list(map(_convert_move, turns, moves, strict=False))

    def get_identity_fields(self) -> Sequence[object]:
        return "python", self.source

    def new_game(self) -> None:
        if hook := getattr(self.source, "new_game", None):
            call_player(hook)

    def close(self) -> None:
        if hook := getattr(self.source, "close", None):
            call_player(hook)


def _get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Read a signature without evaluating its annotations, which may name imports for a type checker."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def _convert_move(turn: Turn, move: object) -> str:
    if not isinstance(move, str):
        raise PlayerError(f"it returned {format_value(move)}, and a move is a string", "illegal move")
    return add_roll_prefix(str(move), turn.roll)


def call_player[Result](call: Callable[[], Result]) -> Result:
    """Call a player's code, and convert its exceptions to PlayerError."""
    try:
        return call()
    except (PlayerError, *_ENVIRONMENT_ERRORS):
        raise
    except (Exception, SystemExit) as error:
        raise PlayerError(f"it raised {describe_exception(error)}") from error


def describe_exception(error: BaseException) -> str:
    """Format an exception as one line, with the innermost frame of the user's code."""
    user_frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((PACKAGE_DIRECTORY, "<frozen", importlib.__file__))
    ]
    location = f" ({Path(user_frames[-1].filename).name}, line {user_frames[-1].lineno})" if user_frames else ""
    message = sanitize_line(str(error)[:_MAX_MESSAGE_LENGTH]).rstrip(".")
    return f"{type(error).__name__}: {message}".removesuffix(": ") + location


def get_player_name(source: object) -> str:
    """Return an object's `name`, else its `__name__`, else the name of its class."""
    names = (getattr(source, "name", None), getattr(source, "__name__", None), type(source).__name__)
    return next(name for name in names if isinstance(name, str))


def instantiate_class(player_class: type, game: TwoPlayerGame) -> object:
    """Create an instance of a user's class, and pass `game` if it has a parameter of that name."""
    try:
        return player_class(game=game) if "game" in _get_parameters(player_class) else player_class()
    except Exception as error:
        raise InputError(f"{player_class.__name__} could not be instantiated: {describe_exception(error)}") from error


def prepare_import(module: str) -> str:
    """Add the directory of a .py file, or else the working directory, to `sys.path`. Return the import name."""
    directory = Path.cwd()
    if module.endswith(".py"):
        if not (path := Path(module).expanduser().absolute()).is_file():
            raise InputError(f"There is no file {module}.")
        directory = path.parent
        module = path.stem
    if str(directory) not in sys.path:
        sys.path.insert(0, str(directory))
    return module


def load_player_object(module: str, attribute: str, reload: bool = False) -> object:
    """Return the object that `python:MODULE:ATTRIBUTE` names. `reload` runs the module again, to reset its state."""
    import_name = prepare_import(module)
    try:
        if module.endswith(".py"):  # loaded by path, since two players' files may have the same name
            loaded_module = _load_module_file(Path(module).expanduser().absolute(), reload)
        else:
            if reload:
                sys.modules.pop(import_name, None)
            loaded_module = importlib.import_module(import_name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"The player's module {format_value(module)} could not be imported: {describe_exception(error)}"
        ) from error
    if not hasattr(loaded_module, attribute):
        raise InputError(
            f"{module} has no attribute {format_value(attribute)}.{format_suggestion(attribute, dir(loaded_module))}"
        )
    return getattr(loaded_module, attribute)


def _load_module_file(path: Path, reload: bool) -> ModuleType:
    name = str(path.with_suffix("")).replace(".", "_")
    if reload or name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def seed_global_rngs(seed: int) -> None:
    """Seed `random`, and `numpy.random` if it is loaded, since a user's player may draw from them."""
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed % 2**32)


@contextmanager
def preserve_global_rngs() -> Iterator[None]:
    """Restore the generators' states on exit, so that seeding a player does not affect the caller."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        if numpy_random := sys.modules.get("numpy.random"):
            stack.callback(numpy_random.set_state, numpy_random.get_state())
        yield
