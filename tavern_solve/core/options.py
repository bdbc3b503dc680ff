"""Rule options: their types, and the parsing of their values."""

import json
import operator
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, SupportsIndex

from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.errors import InvalidRulesError

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Option(ABC):
    """A rule option of a game: its name, its default value and a one-sentence description."""

    name: str
    default: Any
    meaning: str

    @property
    @abstractmethod
    def allowed(self) -> str:
        """A description of the valid values."""

    @abstractmethod
    def parse_value(self, value: object) -> Any:
        """Convert `value` to its canonical form, or return None if it is invalid."""


@dataclass(frozen=True)
class BooleanOption(Option):
    """An option that is true or false."""

    @property
    def allowed(self) -> str:
        return "true or false"

    def parse_value(self, value: object) -> bool | None:
        return _BOOLEANS.get(normalize_input(str(value)).lower())


@dataclass(frozen=True)
class IntegerOption(Option):
    """An option that is an integer from `minimum` to `maximum`."""

    minimum: int
    maximum: int

    @property
    def allowed(self) -> str:
        return f"a whole number from {self.minimum} to {self.maximum}"

    def parse_value(self, value: object) -> int | None:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", digits := normalize_input(value)):
            value = int(digits)
        if isinstance(value, bool) or not isinstance(value, SupportsIndex):
            return None
        return integer if self.minimum <= (integer := operator.index(value)) <= self.maximum else None


@dataclass(frozen=True)
class ChoiceOption(Option):
    """An option that is one of several strings."""

    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"

    def parse_value(self, value: object) -> str | None:
        return word if (word := normalize_input(str(value)).lower()) in self.choices else None


@dataclass(frozen=True)
class SubsetOption(Option):
    """An option that is any subset of `members`, stored in their order."""

    members: tuple[object, ...]

    @property
    def allowed(self) -> str:
        return f"a list, which may be empty, of any of {', '.join(map(str, self.members))}"

    def parse_value(self, value: object) -> tuple[object, ...] | None:
        members = self._parse_members(value)
        return None if members is None else tuple(member for member in self.members if member in members)

    def _parse_members(self, value: object) -> list[object] | None:
        if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
            value = ",".join(map(str, value))
        tokens = re.findall(r"""[^\s,;>()\[\]"']+""", normalize_input(str(value)).lower())
        members_by_token = {str(member).lower(): member for member in self.members}
        members = [members_by_token.get(token) for token in tokens if token not in ("and", "or", "none")]
        return None if None in members else members


@dataclass(frozen=True)
class PermutationOption(SubsetOption):
    """An option that is a permutation of `members`."""

    @property
    def allowed(self) -> str:
        return f"a list that has each of {', '.join(map(str, self.members))} once"

    def parse_value(self, value: object) -> tuple[object, ...] | None:
        members = self._parse_members(value) or []
        return tuple(members) if len(members) == len(set(members)) == len(self.members) else None


def normalize_option_name(text: str) -> str:
    """Convert an option's name as a user typed it to lower case with underscores."""
    return re.sub(r"[\s-]+", "_", normalize_input(text).lower())


def resolve_rules(game_name: str, options: Iterable[Option], values: Mapping[str, object]) -> dict[str, Any]:
    """Return the value of every option: the validated one from `values`, or else its default."""
    options_by_name = {option.name: option for option in options}
    rules = {name: option.default for name, option in options_by_name.items()}
    for given_name, value in values.items():
        name = normalize_option_name(given_name)
        if name not in options_by_name:
            raise InvalidRulesError(
                f"{game_name} has no option {format_value(given_name)}.{format_suggestion(name, options_by_name)} "
                f"Its options are {', '.join(options_by_name)}."
            )
        try:
            value_text = format_value(value)
        except ValueError:  # `repr` rejects an integer of thousands of digits, which TOML can give in hex
            raise InvalidRulesError(f"{name} must be {options_by_name[name].allowed}, not so large a number.") from None
        rules[name] = options_by_name[name].parse_value(value)
        if rules[name] is None:
            raise InvalidRulesError(f"{name} must be {options_by_name[name].allowed}, not {value_text}.")
    return rules


def parse_assignment(text: str) -> tuple[str, object]:
    """Parse NAME=VALUE, where VALUE is a TOML value or a bare word."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise InvalidRulesError(f"{format_value(text)} is not a rule. Write NAME=VALUE, such as pieces=6.")
    try:
        (parsed,) = tomllib.loads(f"value = {value}").values()
    except ValueError, RecursionError:
        parsed = value
    return normalize_option_name(name), parsed


def format_toml_value(value: object) -> str:
    """Format an option's value as TOML."""
    return json.dumps(value, separators=(",", ":"))
