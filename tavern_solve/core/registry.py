"""The registry through which generic code reaches the games, their components and their commands.

`tavern_solve.games` fills it. Entries are "module:attribute" references, so nothing is imported before its first use.

A *component* is what a generic package needs from a game, such as the partition of its tables. The generic package
defines an abstract subclass of `Component`, which names a module. The game's package has a module of that name, which
defines one subclass of the interface.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from tavern_solve.errors import InputError

if TYPE_CHECKING:
    from tavern_solve.core.game import Game


class CommandEntry(NamedTuple):
    """What the command line knows about a command before it imports it."""

    reference: str
    """The Click command, as "module:attribute"."""
    summary: str
    """The first line of the command's help."""


_game_references: dict[str, str] = {}
_command_entries: dict[str, CommandEntry] = {}


class Component:
    """The base class of the interfaces that a game's package implements."""

    module_name: ClassVar[str]
    """The module of the game's package that holds the implementation."""


def register_game(name: str, reference: str) -> None:
    """Make a game available to `load_game`.

    Args:
        name: The game's name, equal to the `name` of its class.
        reference: The game's class, as "module:attribute".

    Raises:
        ValueError: `name` is already registered.
    """
    if name in _game_references:
        raise ValueError(f"name {name!r} is already registered as {_game_references[name]}.")
    _game_references[name] = reference


def unregister_game(name: str) -> None:
    """Remove a game that `register_game` added."""
    del _game_references[name]


def register_command(name: str, reference: str, summary: str) -> None:
    """Add a game's own command to the command line. Call it before `tavern_solve.cli` is imported.

    Args:
        name: The command's name.
        reference: The Click command or group, as "module:attribute".
        summary: The first line of the command's help, which `tavern-solve --help` shows without importing it.

    Raises:
        ValueError: `name` is already registered.
    """
    if name in _command_entries:
        raise ValueError(f"name {name!r} is already registered as {_command_entries[name].reference}.")
    _command_entries[name] = CommandEntry(reference, summary)


def get_command_entries() -> dict[str, CommandEntry]:
    """Return the commands that `register_command` added, by name."""
    return dict(_command_entries)


def get_game_references() -> dict[str, str]:
    """Return the class reference of each registered game, for `set_game_references` in a worker process."""
    return dict(_game_references)


def set_game_references(references: dict[str, str]) -> None:
    """Replace the registered games by those of another process."""
    _game_references.clear()
    _game_references.update(references)


def game_names() -> list[str]:
    """Return the names that `load_game` accepts, in the order of registration."""
    return list(_game_references)


def get_game_class(name: str) -> type[Game]:
    """Import and return the class of a registered game."""
    game_class: type[Game] = resolve_name(_game_references[name])
    return game_class


def find_component[Interface: Component](game: Game, interface: type[Interface]) -> type[Interface] | None:
    """Return the game's subclass of `interface`, or None if its package has none. Use it for optional components."""
    return _import_implementation(f"{game.package}.{interface.module_name}", cast("type", interface))


def get_component[Interface: Component](game: Game, interface: type[Interface]) -> type[Interface]:
    """Return the game's subclass of `interface`.

    Raises:
        InputError: The game's package does not implement `interface`.
    """
    if (implementation := find_component(game, interface)) is None:
        raise InputError(
            f"{game.name} does not support this operation: it has no {interface.module_name!r} component "
            f"(a subclass of {interface.__name__} in {game.package}.{interface.module_name})."
        )
    return implementation


@cache
def _import_implementation(module_name: str, interface: type) -> type | None:
    if find_spec(module_name) is None:
        return None
    implementations = [
        member
        for member in vars(import_module(module_name)).values()
        if isinstance(member, type) and issubclass(member, interface) and member.__module__ == module_name
    ]
    if len(implementations) > 1:
        raise TypeError(f"{module_name} must define one subclass of {interface.__name__}, got {len(implementations)}.")
    return implementations[0] if implementations else None
