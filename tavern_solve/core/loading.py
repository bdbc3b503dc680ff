"""Creates a game from its name, or from a file of house rules."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.core.game import Game
from tavern_solve.core.house_rules import read_house_rules
from tavern_solve.core.options import normalize_option_name, parse_assignment
from tavern_solve.core.registry import game_names, get_game_class
from tavern_solve.errors import InvalidRulesError


def load_game(game: str | os.PathLike[str], /, **rules: object) -> Game:
    """Create the game with this name, or the one in this TOML file. `rules` override the file's options."""
    if isinstance(game, str) and _is_game_name(game):
        return _create_game(game, rules)
    name, house_rules = read_house_rules(Path(game))
    try:
        _create_game(name, house_rules)
    except InvalidRulesError as error:
        raise InvalidRulesError(f"{game}: {error}") from None
    return _create_game(name, house_rules | {normalize_option_name(option): value for option, value in rules.items()})


def list_explicit_options(game: str, assignments: Iterable[str]) -> list[str]:
    """List the options that a TOML file `game` or a NAME=VALUE assignment sets, even to their defaults."""
    file_options = {} if _is_game_name(game) else read_house_rules(Path(game))[1]
    return [*file_options, *(parse_assignment(assignment)[0] for assignment in assignments)]


def _is_game_name(text: str) -> bool:
    return _normalize_game_name(text) in game_names() or not _looks_like_file(text)


def _normalize_game_name(text: str) -> str:
    return re.sub(r"[\s_]+", "-", re.sub("['\"]", "", normalize_input(text).lower()))


def _looks_like_file(text: str) -> bool:
    return "." in text or os.sep in text or os.path.isfile(text)  # noqa: PTH113 (Path raises on long text)


def _create_game(name: str, rules: Mapping[str, object]) -> Game:
    normalized_name = _normalize_game_name(name)
    if normalized_name not in game_names():
        raise InvalidRulesError(
            f"There is no game {format_value(name)}.{format_suggestion(normalized_name, game_names())} The "
            f"games are {', '.join(game_names())}."
        )
    return get_game_class(normalized_name)(**rules)
