"""Parses player specs such as "search:depth=4", and creates the players. docs/reference/players.md lists the kinds."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from tavern_solve._util.outputs import StrPath
from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.arena.expectimax import ExpectimaxPlayer
from tavern_solve.arena.mcts import MctsPlayer
from tavern_solve.arena.players.base import DEFAULT_TIMEOUT, Player
from tavern_solve.arena.players.builtin import SEARCH_HASH_MB, RandomPlayer, SearchPlayer
from tavern_solve.arena.players.engine import EnginePlayer, split_command
from tavern_solve.arena.players.python import PythonPlayer, get_player_name, instantiate_class, load_player_object
from tavern_solve.core.game import Game
from tavern_solve.core.options import BooleanOption
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import TwoPlayerGame, require_two_player_game
from tavern_solve.errors import InputError
from tavern_solve.search.limits import Limits

if TYPE_CHECKING:
    from tavern_solve.core.board_game import BoardGame

_LIMIT_NAMES = ("time", "depth", "nodes")
# The settings that each kind takes, besides `name`.
_SETTING_NAMES = {
    "random": (),
    "search": (*_LIMIT_NAMES, "tables", "hash", "threads"),
    "mcts": ("playouts",),
    "perfect": ("errors", "draws", "fallback", *_LIMIT_NAMES),
    "python": (),
    "engine": ("protocol", *_LIMIT_NAMES),
    "openspiel": (),
}
_OPTION_PREFIX = "option."


@dataclass(frozen=True)
class PlayerSpec:
    """A parsed spec. `target` is the module and attribute, the engine's command, or the OpenSpiel bot."""

    text: str
    kind: str
    target: tuple[str, ...] = ()
    settings: dict[str, str] = field(default_factory=dict)

    def get_number[Number: (int, float)](
        self, name: str, number_type: Callable[[str], Number], default: Number | None = None
    ) -> Any:
        """Return the setting `name` as a number, or `default` if the spec omits it."""
        if name not in self.settings:
            return default
        try:
            return number_type(self.settings[name])
        except ValueError:
            expected = "an integer" if number_type is int else "a number"
            raise InputError(
                f"A player's {name} must be {expected}, got {format_value(self.settings[name])}."
            ) from None

    @property
    def limits(self) -> Limits:
        return Limits(self.get_number("time", float), self.get_number("depth", int), self.get_number("nodes", int))

    @property
    def engine_options(self) -> dict[str, str]:
        return {
            name.removeprefix(_OPTION_PREFIX): value
            for name, value in self.settings.items()
            if name.startswith(_OPTION_PREFIX)
        }


def parse_spec(text: str) -> PlayerSpec:
    """Parse a player spec. Raises InputError for an unknown kind or setting."""
    # An engine's command is not normalised, since its quotes matter.
    kind_text, _, arguments = text.strip().partition(":")
    kind = normalize_input(kind_text).lower()
    if kind not in _SETTING_NAMES:
        raise InputError(
            f"There is no player {format_value(kind_text)}.{format_suggestion(kind, _SETTING_NAMES)} "
            "Write random, search:depth=4, "
            "mcts:playouts=1000, perfect, python:MODULE:FUNCTION, engine:COMMAND or openspiel:BOT."
        )
    target: list[str] = []
    if kind == "engine":
        words = split_command(arguments)
        command_index = next((i for i, word in enumerate(words) if not re.match(r"\w[^=/]*=", word)), len(words))
        assignments = words[:command_index]
        target = words[command_index:]
    elif kind == "python":
        reference, *assignments = re.split(r",(?=\s*\w+\s*=)", arguments)
        target = [part.strip() for part in reference.rsplit(":", 1)]
        if len(target) != 2 or not all(target):
            raise InputError(f"{format_value(text)} must name a module and an attribute, as in python:my_bot:choose.")
    elif kind == "openspiel":
        bot, *assignments = re.split(r",(?=\s*name\s*=)", arguments)
        target = [bot]
    else:
        assignments = re.split(r"[,;:]| (?=\w+ ?=)", " ".join(normalize_input(arguments).split()))
    settings = dict(_parse_setting(kind, assignment) for assignment in assignments if assignment.strip())
    settings_text = ",".join(f"{name}={value}" for name, value in settings.items())
    return PlayerSpec(text.strip() if target else f"{kind}:{settings_text}".rstrip(":"), kind, tuple(target), settings)


def _parse_setting(kind: str, assignment: str) -> tuple[str, str]:
    name, separator, value = (part.strip() for part in assignment.partition("="))
    known_names = [*_SETTING_NAMES[kind], "name"]
    if kind == "engine":
        if name.lower().startswith(_OPTION_PREFIX):
            return _OPTION_PREFIX + name[len(_OPTION_PREFIX) :], value
        known_names.append(f"{_OPTION_PREFIX}NAME")
    name = name.lower()
    if not separator or name not in known_names:
        raise InputError(
            f"{kind} has no setting {format_value(assignment.strip())}.{format_suggestion(name, known_names)} "
            f"Write NAME=VALUE, with any of {', '.join(known_names)}."
        )
    return name, value if name == "name" else value.lower()


def make_player(
    spec: object,
    game: Game | str,
    tables: StrPath | None = None,
    *,
    timeout: float = DEFAULT_TIMEOUT,
    reload: bool = False,
) -> Player:
    """Create a player of `game`.

    Args:
        spec: A string such as "search:depth=4", a function, a class, an object or a `Player`.
        game: A two-player game, or its name.
        tables: The table directory, for a player that uses tables.
        timeout: Seconds past a move's time limit after which an engine counts as hung.
        reload: Whether to run a Python player's module again if it is already imported.

    Returns:
        The player. Close it, or use it as a context manager.

    Raises:
        InputError: `spec` is invalid or does not load, or `game` is not a two-player game.
    """
    game = require_two_player_game(game, "match")
    if isinstance(spec, type):
        spec = instantiate_class(spec, game)
    if isinstance(spec, Player):
        spec.name = get_player_name(spec)
        return spec
    if not isinstance(spec, str):
        return PythonPlayer(game, spec)
    parsed_spec = parse_spec(spec)
    player = _create_player(parsed_spec, game, tables, timeout, reload=reload)
    default_name = player.name if parsed_spec.kind == "engine" else parsed_spec.text
    player.name = parsed_spec.settings.get("name") or default_name
    return player


def _create_player(
    spec: PlayerSpec, game: TwoPlayerGame, tables: StrPath | None, timeout: float, *, reload: bool
) -> Player:
    match spec.kind:
        case "random":
            return RandomPlayer()
        case "search":
            return _create_search_player(spec, game, tables)
        case "mcts":
            return MctsPlayer(game, spec.get_number("playouts", int))
        case "perfect":
            return _create_perfect_player(spec, game, tables)
        case "python":
            source = load_player_object(spec.target[0], spec.target[1], reload)
            if isinstance(source, str):
                raise InputError(f"{spec.text} is a string. Name a function, a class or an object.")
            return make_player(source, game, tables)
        case "openspiel":
            from tavern_solve.arena.openspiel import make_bot_player  # noqa: PLC0415 (optional extra)

            return make_bot_player(spec.target[0], game)
    return EnginePlayer(
        game,
        spec.target,
        options=spec.engine_options,
        protocol=spec.settings.get("protocol"),
        limits=spec.limits,
        timeout=timeout,
    )


def _create_search_player(spec: PlayerSpec, game: TwoPlayerGame, tables: StrPath | None) -> Player:
    if isinstance(game, RaceGame):
        if unsupported_names := spec.settings.keys() & {"tables", "hash", "threads"}:
            raise InputError(f"In a race, search takes time, depth and nodes, and no {min(unsupported_names)}.")
        return ExpectimaxPlayer(game, spec.limits)
    use_tables = BooleanOption("tables", False, "").parse_value(spec.settings.get("tables", False))
    if use_tables is None:
        raise InputError(
            f"A player's tables must be true or false, got {format_value(spec.settings['tables'])}. "
            "Give the directory with --tables."
        )
    return SearchPlayer(
        cast("BoardGame", game),
        spec.limits,
        use_tables=use_tables,
        tables=tables,
        hash_mb=spec.get_number("hash", int, SEARCH_HASH_MB),
        threads=spec.get_number("threads", int, 1),
    )


def _create_perfect_player(spec: PlayerSpec, game: TwoPlayerGame, tables: StrPath | None) -> Player:
    from tavern_solve.arena.players.perfect import PerfectPlayer  # noqa: PLC0415 (start-up time of a worker)

    fallback = None
    if spec.settings.get("fallback") in ("search", "true"):
        search_settings = {name: value for name, value in spec.settings.items() if name in _LIMIT_NAMES}
        if not game.has_dice:
            search_settings["tables"] = "true"
        fallback = _create_search_player(PlayerSpec("search", "search", (), search_settings), game, tables)
    elif "fallback" in spec.settings or spec.limits:
        raise InputError(
            f"The perfect player's fallback must be search, got {format_value(spec.settings.get('fallback'))}. "
            "Limits apply only to it, as in perfect:fallback=search,depth=8."
        )
    errors = spec.get_number("errors", float, 0.0)
    return PerfectPlayer(game, tables, errors, fallback, spec.settings.get("draws", "traps"), threads=1)
