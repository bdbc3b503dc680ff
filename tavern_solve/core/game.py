"""The base class of all games: a name, rule options and the rules in words."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

from tavern_solve.core.options import Option, format_toml_value, resolve_rules
from tavern_solve.errors import InputError


@dataclass(frozen=True)
class Rulebook:
    """A game's rules in words.

    Attributes:
        source: Where the rules come from.
        rules: The rules that the source states.
        readings: This project's interpretations of what the source leaves open.
        notation: How positions, moves and slices are written.
    """

    source: str
    rules: tuple[str, ...]
    readings: tuple[str, ...]
    notation: tuple[str, ...]


class Game(ABC):
    """A game under one setting of its rule options. Create one with `load_game`.

    Attributes:
        name: The name that `load_game` and the command line accept.
        title: The name for display.
        summary: A one-sentence description.
        options: The rule options, with their defaults and valid values.
        rules: The value of every option, by name.
    """

    package: ClassVar[str]  # the Python package that holds the game's components; see core/registry.py
    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    options: ClassVar[tuple[Option, ...]]
    commands: ClassVar[tuple[str, ...]]  # those that support the game, listed in the error that any other raises

    def __init__(self, /, **rules: object) -> None:
        self.rules: Mapping[str, Any] = MappingProxyType(resolve_rules(self.name, self.options, rules))

    @property
    @abstractmethod
    def rulebook(self) -> Rulebook:
        """The rules at their defaults. `house_rules` lists this game's differences from them."""

    @property
    def house_rules(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            option.name: self.rules[option.name] for option in self.options if self.rules[option.name] != option.default
        }

    @property
    def cli_arguments(self) -> str:
        """The command-line arguments that select this game and these rules."""
        arguments = [self.name]
        for name, value in self.house_rules.items():
            arguments += ["--rule", f"{name}={format_toml_value(value)}"]
        return shlex.join(arguments)

    def make_unsupported_error(self, command: str) -> InputError:
        """Create the error for a command that does not support this game."""
        return InputError(f"`{command}` does not apply to {self.name}. Its commands are {', '.join(self.commands)}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.name, self.rules) == (other.name, other.rules)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle_game, (type(self), dict(self.rules))

    def __repr__(self) -> str:
        keywords = "".join(f", {name}={value!r}" for name, value in self.house_rules.items())
        return f"load_game({self.name!r}{keywords})"


def _unpickle_game(game_class: type[Game], rules: dict[str, object]) -> Game:
    return game_class(**rules)
