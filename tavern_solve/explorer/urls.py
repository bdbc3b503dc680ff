"""Builds the explorer's URLs, which hold all of a page's state, and parses their query parameters."""

import re
import secrets
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode

from flask import request
from werkzeug.routing import BaseConverter

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.game import Game
from tavern_solve.core.loading import load_game
from tavern_solve.core.registry import game_names, get_game_class
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import InputError

MAX_SEED = 999_999_999

_RULE_PREFIX = "rule."
_MAX_RULE_LENGTH = 500


def create_converters() -> dict[str, type[BaseConverter]]:
    """Return route converters that match only registered games. `load_game` would read any other name as a path."""

    def create_converter(base_class: type) -> type[BaseConverter]:
        names = [re.escape(name) for name in game_names() if issubclass(get_game_class(name), base_class)]
        return type("GameConverter", (BaseConverter,), {"regex": f"(?:{'|'.join(names)})"})

    return {
        "game": create_converter(Game),
        "two_player_game": create_converter(TwoPlayerGame),
        "stake_game": create_converter(StakeGame),
    }


def load_requested_game(name: str) -> Any:
    """Load the game `name` with the request's house rules. The route's converter determines the game's class."""
    rules = {
        key.removeprefix(_RULE_PREFIX): value for key, value in request.args.items() if key.startswith(_RULE_PREFIX)
    }
    for rule, value in rules.items():
        if len(value) > _MAX_RULE_LENGTH:
            raise InputError(
                f"The value of rule {format_value(rule)} may have at most {_MAX_RULE_LENGTH} characters, "
                f"got {len(value):,}."
            )
    return load_game(name, **rules)


def get_text_param(name: str) -> str | None:
    """Return the normalized query parameter `name`, or None if it is missing or blank."""
    return normalize_input(request.args.get(name, "")) or None


def get_int_param(name: str, minimum: int, maximum: int) -> int | None:
    """Return the query parameter `name` as an integer within the inclusive bounds, or None if it is missing."""
    if (text := get_text_param(name)) is None:
        return None
    if not re.fullmatch("[0-9]{1,10}", text) or not minimum <= int(text) <= maximum:
        raise InputError(f"{name} must be an integer from {minimum:,} to {maximum:,}, got {format_value(text)}.")
    return int(text)


def get_choice_param(name: str, choices: Collection[str]) -> str | None:
    """Return the query parameter `name`, which must be one of the lower-case `choices`, or None if it is missing."""
    choice = (get_text_param(name) or "").lower()
    if choice and choice not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {format_value(choice)}.")
    return choice or None


def generate_seed() -> int:
    """Return a random value for the `seed` parameter."""
    return secrets.randbelow(MAX_SEED)


def format_rule_value(value: object) -> str:
    """Format a rule's value as a user would type it."""
    if isinstance(value, tuple | list):
        return " ".join(map(str, value)) or "none"
    return str(value).lower() if isinstance(value, bool) else str(value)


def build_query(game: Game, params: Mapping[str, object]) -> dict[str, str]:
    """Return the game's house rules and `params` as query parameters, omitting values that are None or empty."""
    rules = {_RULE_PREFIX + name: format_rule_value(value) for name, value in game.house_rules.items()}
    return rules | {name: str(value) for name, value in params.items() if value not in (None, "")}


def encode_url(path: str, query: Mapping[str, str]) -> str:
    """Join `path` and `query`. The separators within positions and moves stay readable."""
    return f"{path}?{urlencode(query, safe='/:,')}".rstrip("?")


def build_path(game: Game, section: str = "") -> str:
    """Return the path of one of the game's pages, without a query."""
    return f"/{game.name}/{section}".rstrip("/")


def build_url(game: Game, section: str = "", /, **params: object) -> str:
    """Return the path and query of one of the game's pages."""
    return encode_url(build_path(game, section), build_query(game, params))
