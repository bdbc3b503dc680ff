"""Converts a puzzle to and from a row of named fields, which both file formats hold."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.loading import load_game
from tavern_solve.core.registry import game_names
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.puzzles.puzzle import MAX_DEPTH, MAX_DIFFICULTY, Puzzle, parse_goal
from tavern_solve.puzzles.themes import parse_theme

FORMAT_VERSION = 1
REQUIRED_FIELDS = ("version", "game", "position", "solution", "goal", "depth")

_MAX_MOVE_COUNT = 300
_MAX_ID_LENGTH = 100

type Row = Mapping[str, object]


def convert_to_row(puzzle: Puzzle) -> dict[str, object]:
    """Return the JSON object of `puzzle`."""
    return {
        "id": puzzle.id,
        "position": str(puzzle.position),
        "solution": list(puzzle.solution),
        "difficulty": puzzle.difficulty,
        "themes": list(puzzle.themes),
        "goal": puzzle.goal,
        "depth": puzzle.depth,
        "accepted": list(puzzle.accepted),
        "trap": list(puzzle.trap),
        **({"roll": puzzle.roll, "margin": puzzle.margin} if puzzle.roll else {}),
        "game": puzzle.game.name,
        "rules": puzzle.game.house_rules,
        "version": FORMAT_VERSION,
    }


def parse_row(row: Row) -> Puzzle:
    """Create a puzzle from fields that are JSON values or the text of spreadsheet cells. Raises InputError."""
    if missing_fields := [field for field in REQUIRED_FIELDS if row.get(field) in (None, "", [])]:
        raise InputError(f"The puzzle has no {' and no '.join(missing_fields)}.")
    if (version := _read_integer(row, "version", 10**6)) != FORMAT_VERSION:
        raise InputError(
            f"The puzzle has format version {version}, and this tavern-solve reads {FORMAT_VERSION}. Upgrade it."
        )
    rules = row.get("rules") or "{}"
    game = _load_puzzle_game(_read_text(row, "game").lower(), rules if isinstance(rules, str) else json.dumps(rules))
    position = game.position(_read_text(row, "position"))
    solution, last_turn = _normalize_line(position, _read_moves(row, "solution", game))
    if len(solution) % 2 == 0:
        raise InputError("The solution must end with a move of the solver.")
    accepted = tuple(game.make_move(last_turn, move)[0] for move in _read_moves(row, "accepted", game))
    themes = tuple(parse_theme(game, word).name for word in re.findall(r"[^\s,;]+", _read_text(row, "themes")))
    if len(puzzle_id := _read_text(row, "id")) > _MAX_ID_LENGTH or not puzzle_id.isprintable():
        raise InputError(
            f"The id must be one line of up to {_MAX_ID_LENGTH} characters, not {format_value(puzzle_id)}."
        )
    puzzle = Puzzle(
        id=puzzle_id,
        position=position,
        goal=parse_goal(game, _read_text(row, "goal")),
        depth=_read_integer(row, "depth", MAX_DEPTH),
        solution=solution,
        accepted=accepted or solution[-1:],
        themes=themes,
        difficulty=_read_integer(row, "difficulty", MAX_DIFFICULTY),
        trap=_normalize_line(position, _read_moves(row, "trap", game))[0],
        margin=_read_integer(row, "margin", 1000),
    )
    if game.has_dice and (roll := _read_text(row, "roll")) and game.normalize_roll(roll) != puzzle.roll:
        raise InputError(f"The roll is {roll}, but the solution plays {puzzle.roll}.")
    return puzzle


@lru_cache(64)
def _load_puzzle_game(name: str, rules_json: str) -> TwoPlayerGame:
    try:
        rules = json.loads(normalize_input(rules_json) or "{}")
    except ValueError, RecursionError:
        rules = None
    if not isinstance(rules, dict):
        raise InputError(f'The rules must be a JSON object such as {{"pieces":6}}, not {format_value(rules_json)}.')
    # `load_game` also takes the path of a house-rules file, which a puzzle file must not be able to open.
    game = load_game(name, **rules) if name in game_names() else None
    if not isinstance(game, TwoPlayerGame):
        raise InputError(f"{format_value(name)} is not a game that has puzzles.")
    return game


def _read_text(row: Row, field: str) -> str:
    value = row.get(field)
    items = [] if value is None else value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise InputError(f"The {field} must be text, a number, or a plain list.")
    return normalize_input(" ".join(map(str, items))).removeprefix("[").removesuffix("]")


def _read_integer(row: Row, field: str, maximum: int) -> int:
    """Accept the decimals or exponent that a spreadsheet adds. Reject three decimals, which might be thousands."""
    text = _read_text(row, field) or "0"
    is_numeric = re.fullmatch(r"[0-9]+(?:[.,]0{1,2}|(?:[.,][0-9]+)?[eE]\+?[0-9]+)?", text)
    if not is_numeric or not (value := float(text.replace(",", "."))).is_integer() or value > maximum:
        raise InputError(f"The {field} must be a whole number up to {maximum:,}, not {format_value(row[field])}.")
    return int(value)


def _read_moves(row: Row, field: str, game: TwoPlayerGame) -> list[str]:
    """Split a field into moves. A race puzzle has one move, whose steps may be separated by spaces."""
    if not (text := _read_text(row, field)):
        return []
    moves = [text] if game.has_dice else game.split_moves(text)
    if len(moves) > _MAX_MOVE_COUNT:
        raise InputError(f"The {field} has over {_MAX_MOVE_COUNT} moves.")
    return moves


def _normalize_line(position: TwoPlayerPosition, moves: list[str]) -> tuple[tuple[str, ...], TwoPlayerPosition]:
    """Return `moves` in canonical notation, and the position before the last of them."""
    canonical_moves = []
    last_turn = position
    for move in moves:
        last_turn = position
        canonical_move, position = position.game.make_move(position, move)
        canonical_moves.append(canonical_move)
    return tuple(canonical_moves), last_turn
