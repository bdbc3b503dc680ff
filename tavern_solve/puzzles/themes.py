"""Themes, and the base class of the puzzle component, through which a game lists its own."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass

from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component, find_component
from tavern_solve.errors import InputError


@dataclass(frozen=True)
class Theme:
    """A tactical motif that a puzzle can show."""

    name: str
    _: KW_ONLY
    description: str
    hint: str
    interest_bonus: int
    """What the theme adds to a puzzle's interest score."""
    requires_win: bool = False
    """Whether it takes a line of several moves, which only the goal "win" has."""
    min_depth: int = 1
    prefers_save: bool = False
    """Whether asking for it makes "save" the default goal, with no upper bound on the default depth."""


class PuzzleComponent[Subject](Component):
    """What a game adds to puzzle generation. A game subclasses `BoardPuzzles` or `RacePuzzles`."""

    module_name = "puzzles"

    themes: Mapping[Theme, Callable[[Subject], bool]]
    """Each theme with its predicate. The most specific come first, since a puzzle's hint is its first theme's."""

    def detect_themes(self, subject: Subject) -> list[Theme]:
        return [theme for theme, predicate in self.themes.items() if predicate(subject)]


def get_themes(game: Game) -> Mapping[str, Theme]:
    """Return the game's themes by name. Raises InputError if the game has no puzzles."""
    if (component := find_component(game, PuzzleComponent)) is None:
        raise game.make_unsupported_error("puzzles themes")
    return {theme.name: theme for theme in component().themes}


def puzzle_themes(game: Game) -> dict[str, str]:
    """List the puzzle themes of a game.

    Args:
        game: A board game or a race.

    Returns:
        Each theme's name with its definition.

    Raises:
        InputError: The game has no puzzles.
    """
    return {name: theme.description for name, theme in get_themes(game).items()}


def parse_theme(game: Game, text: str) -> Theme:
    """Return the game's theme that `text` names, in any case and with spaces or hyphens. Raises InputError."""
    themes = get_themes(game)
    name = "-".join(normalize_input(text).lower().replace("_", " ").split())
    if name not in themes:
        raise InputError(
            f"{game.name} has no theme {format_value(text)}.{format_suggestion(name, list(themes))} Its themes "
            f"are {', '.join(themes)}."
        )
    return themes[name]
