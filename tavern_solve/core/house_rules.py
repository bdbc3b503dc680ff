"""TOML files of house rules."""

import tomllib
from pathlib import Path

from tavern_solve.core.options import normalize_option_name
from tavern_solve.errors import InvalidRulesError

FORMAT_VERSION = 1
MAX_CHARACTERS = 1_000_000


def read_house_rules(path: Path) -> tuple[str, dict[str, object]]:
    """Return the name of the game in a house-rules file, and the options that the file sets."""
    settings: dict[str, object] = {}
    for key, value in _read_toml(path).items():
        is_section = isinstance(value, dict) and normalize_option_name(key) in ("rules", "options")
        for name, setting in value.items() if isinstance(value, dict) and is_section else [(key, value)]:
            if normalize_option_name(name) in settings:
                raise InvalidRulesError(f"{path} sets {normalize_option_name(name)} twice. Remove one of them.")
            settings[normalize_option_name(name)] = setting
    settings.pop("title", None)
    if settings.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InvalidRulesError(f"{path} is not in version {FORMAT_VERSION} of the format. Upgrade tavern-solve.")
    game = settings.pop("game", None)
    if not isinstance(game, str):
        raise InvalidRulesError(f'{path} names no game. Begin it with a line such as: game = "merrils"')
    return game, settings


def _read_toml(path: Path) -> dict[str, object]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InvalidRulesError(f"The rules file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidRulesError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise InvalidRulesError(f"{path} is too long for a rules file: over {MAX_CHARACTERS:,} characters.")
    try:
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))
    except (ValueError, RecursionError) as error:
        raise InvalidRulesError(
            f"{path} is not valid TOML: {error}. Each line is name = value, with words in straight quotes, "
            "true and false in lower case, and # before a comment."
        ) from None
