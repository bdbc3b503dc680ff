"""The options that a UGI or UCI engine declares, and the validation of values for them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tavern_solve._util.text import format_suggestion, format_value
from tavern_solve.core.options import BooleanOption
from tavern_solve.errors import InputError

_DECLARATION = re.compile(r"option name (.+?)(?: type (\S+)(.*))?")
_INTEGER = r"[-+]?[0-9]{1,20}"
_MAX_CHOICES_SHOWN = 10


class UnknownChoiceError(InputError):
    """The value of a combo option is not among those that the engine declared."""


@dataclass(frozen=True)
class EngineOption:
    """One `option` declaration."""

    name: str
    type: str
    minimum: int | None
    maximum: int | None
    choices: tuple[str, ...]

    def normalize_value(self, text: str, engine_name: str) -> str:
        """Return `text` as the protocol spells it. Raises InputError if the declared type or range excludes it."""
        prefix = f"Option {self.name} of {engine_name} must be"
        if self.type == "check":
            is_enabled = BooleanOption(self.name, False, "").parse_value({"1": True, "0": False}.get(text, text))
            if is_enabled is None:
                raise InputError(f"{prefix} true or false, got {format_value(text)}.")
            return str(is_enabled).lower()
        if self.type == "spin":
            integer = re.fullmatch(rf"({_INTEGER})(?:\.0*)?", text.strip())
            if not integer or self._is_out_of_range(int(integer[1])):
                raise InputError(f"{prefix} an integer{self._format_range()}, got {format_value(text)}.")
            return str(int(integer[1]))
        if self.type == "combo" and self.choices:
            if text in self.choices:
                return text
            if choice := next((choice for choice in self.choices if choice.lower() == text.lower()), None):
                return choice
            listing = ", ".join(self.choices[:_MAX_CHOICES_SHOWN])
            if len(self.choices) > _MAX_CHOICES_SHOWN:
                listing += f" or {len(self.choices) - _MAX_CHOICES_SHOWN:,} others"
            raise UnknownChoiceError(
                f"{prefix} one of {listing}, got {format_value(text)}.{format_suggestion(text, self.choices)}"
            )
        return text

    def _is_out_of_range(self, value: int) -> bool:
        return (self.minimum is not None and value < self.minimum) or (
            self.maximum is not None and value > self.maximum
        )

    def _format_range(self) -> str:
        bounds = {" from": self.minimum, " up to": self.maximum}
        return "".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)


def parse_declarations(lines: Iterable[str]) -> dict[str, EngineOption]:
    """Parse the `option` lines among `lines`. The keys are lowercase, since the protocols ignore a name's case."""
    options = {}
    for line in lines:
        if declaration := _DECLARATION.fullmatch(" ".join(line.split())):
            name, option_type, details = declaration.groups("")
            minimum, maximum = (re.search(rf" {word} ({_INTEGER})(?: |$)", details) for word in ("min", "max"))
            choices = tuple(re.findall(r" var (.+?)(?= var | default |$)", details))
            options[name.lower()] = EngineOption(
                name, option_type.lower(), minimum and int(minimum[1]), maximum and int(maximum[1]), choices
            )
    return options


def format_setoption(name: str, value: object, declarations: Mapping[str, EngineOption], engine_name: str) -> str:
    """Return the line that sets an option. An engine that declares no options accepts any name and value."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if option := declarations.get(name.lower()):
        if option.type == "button":
            return f"setoption name {name}\n"
        text = option.normalize_value(text, engine_name)
    elif declarations:
        known_names = [option.name for option in declarations.values()]
        raise InputError(f"{engine_name} has no option {format_value(name)}.{format_suggestion(name, known_names)}")
    return " ".join(f"setoption name {name} value {text}".splitlines()) + "\n"
