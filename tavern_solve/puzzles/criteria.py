"""The criteria that generated puzzles must meet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError
from tavern_solve.puzzles.puzzle import MAX_DEPTH, MAX_DIFFICULTY, Goal, Puzzle, get_difficulty_levels, parse_goal
from tavern_solve.puzzles.themes import Theme, parse_theme

MAX_SEARCH_DEPTH = 15

# An integer, a pair of inclusive bounds, a range, or text such as "5", "3-9" or "3,7".
type IntegerRange = int | tuple[int, int] | range | str

_DEFAULT_DEPTHS = {"win": (3, 9), "save": (4, 30), "survive": (4, 8), "best": (1, 1)}
_EVEN_DEPTHS = (range(2, MAX_DEPTH + 1, 2), "an even number of plies, such as 6")
_VALID_DEPTHS = {
    "win": (range(1, MAX_DEPTH + 1, 2), "an odd number of plies, such as 5"),
    "save": _EVEN_DEPTHS,
    "survive": _EVEN_DEPTHS,
    "best": (range(1, 2), "1, since a race puzzle is one throw"),
}


@dataclass(frozen=True)
class PuzzleCriteria:
    """A puzzle must have all of `themes`, one of `depths` and one of `difficulties`."""

    goal: Goal
    depths: tuple[int, ...]
    themes: frozenset[Theme]
    difficulties: frozenset[int]
    requires_interest: bool = True

    @property
    def is_selective(self) -> bool:
        """Whether themes or difficulties are restricted."""
        return bool(self.themes) or len(self.difficulties) < MAX_DIFFICULTY

    def accepts_puzzle(self, puzzle: Puzzle) -> bool:
        has_themes = all(theme.name in puzzle.themes for theme in self.themes)
        return has_themes and puzzle.depth in self.depths and puzzle.difficulty in self.difficulties


def parse_criteria(
    game: TwoPlayerGame,
    goal: str | None,
    depth: IntegerRange | None,
    themes: Iterable[str],
    difficulty: IntegerRange | None,
) -> PuzzleCriteria:
    """Validate the arguments of `make_puzzles`, and fill in their defaults. Raises InputError."""
    theme_lists = [themes] if isinstance(themes, str) else themes
    required_themes = frozenset(
        parse_theme(game, name) for theme_list in theme_lists for name in theme_list.split(",") if name.strip()
    )
    prefers_save = any(theme.prefers_save for theme in required_themes)
    parsed_goal = parse_goal(game, "save" if goal is None and prefers_save else goal)

    if depth is None:
        min_depth, max_depth = _DEFAULT_DEPTHS[parsed_goal]
        depth = (min_depth, MAX_DEPTH if prefers_save and parsed_goal == "save" else max_depth)
    requested_depths = _parse_range("depth", depth, MAX_DEPTH, {})
    valid_depths, requirement = _VALID_DEPTHS[parsed_goal]
    if not (depths := tuple(plies for plies in valid_depths if plies in requested_depths)):
        raise InputError(f"For the goal {parsed_goal}, depth must be {requirement}, got {depth}.")

    for theme in sorted(required_themes, key=lambda theme: theme.name):
        if theme.requires_win and parsed_goal in ("save", "survive"):
            raise InputError(f"The theme {theme.name} belongs to the goal win, and not to {parsed_goal}.")
        if not (depths := tuple(plies for plies in depths if plies >= theme.min_depth)):
            raise InputError(f"For the theme {theme.name}, depth must be at least {theme.min_depth}, got {depth}.")

    difficulty = (1, MAX_DIFFICULTY) if difficulty is None else difficulty
    difficulties = _parse_range("difficulty", difficulty, MAX_DIFFICULTY, get_difficulty_levels(parsed_goal))
    return PuzzleCriteria(parsed_goal, depths, required_themes, difficulties)


def _parse_range(parameter: str, value: IntegerRange, maximum: int, named_ranges: dict[str, range]) -> frozenset[int]:
    if isinstance(value, range):
        if value and min(value[0], value[-1]) >= 1 and max(value[0], value[-1]) <= maximum:
            return frozenset(value)
        value = str(value)
    text = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
    integers: set[int] = set()
    for part in map(str.strip, normalize_input(text).lower().split(",")):
        match = re.fullmatch(r"([0-9]{1,9})(?: *(?:-|\.\.|to) *([0-9]{1,9}))?", part)
        if part in named_ranges:
            integers.update(named_ranges[part])
        elif match and 1 <= int(match[1]) <= int(match[2] or match[1]) <= maximum:
            integers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
        else:
            names = "".join(f"{name}, " for name in named_ranges)
            raise InputError(
                f"{parameter} must be {names}a number from 1 to {maximum} or a range such as 3-9, "
                f"got {format_value(text)}."
            )
    return frozenset(integers)
