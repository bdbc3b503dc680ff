"""Records of games, in a format like PGN. docs/reference/formats.md describes it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from tavern_solve._util.outputs import open_output
from tavern_solve._util.text import format_value, normalize_input, read_lines, sanitize_line
from tavern_solve.arena.records.pgn import (
    MAX_NUMBER_DIGITS,
    MOVE_NUMBER,
    RESULT,
    MoveNumbering,
    RawGame,
    Token,
    split_games,
    tokenize,
)
from tavern_solve.core.loading import load_game
from tavern_solve.core.options import format_toml_value, parse_assignment
from tavern_solve.core.position_list import parse_position
from tavern_solve.core.two_player import (
    Outcome,
    TwoPlayerGame,
    TwoPlayerPosition,
    require_two_player_game,
)
from tavern_solve.errors import InputError, InvalidRulesError

VERSION = 1
MAX_LINE_LENGTH = 1_000_000

_MOVES_PER_LINE = 12
_DRAW = "1/2-1/2"
_UNFINISHED = "*"
_WINS = ("1-0", "0-1")
_PGN_SIDES = ("White", "Black")
_UNSPECIFIED_VARIANTS = ("", "?", "custom", "standard", "from position")
_ELLIPSIS = re.compile(r"\.\.+")
_MOVE_JOINERS = "-xX"
_MAX_MOVE_LENGTH = 200  # longer than any move; it bounds the cost of joining words


@dataclass(frozen=True)
class Record:
    """One game. `str()` gives its PGN.

    Attributes:
        start: The first position.
        moves: The moves, in canonical notation.
        players: The players' names, in the order of `sides`.
        outcome: The outcome, or None if the game is unfinished.
        tags: Any other tags, such as Date.
    """

    start: TwoPlayerPosition
    moves: Sequence[str] = ()
    players: tuple[str, str] = ("?", "?")
    outcome: Outcome | None = None
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def game(self) -> TwoPlayerGame:
        """The game, with its rules."""
        return self.start.game

    @property
    def sides(self) -> tuple[str, str]:
        """The names of the sides, starting with the one that moves first."""
        return self.game.sides

    @property
    def result(self) -> str:
        """1-0 if the first of `sides` won, 0-1, 1/2-1/2, or * for an unfinished game."""
        if self.outcome is None:
            return _UNFINISHED
        return _DRAW if self.outcome.winner is None else _WINS[self.sides.index(self.outcome.winner)]

    def positions(self) -> list[TwoPlayerPosition]:
        """Return the start position, and the position after each move."""
        positions = [self.start]
        for move in self.moves:
            positions.append(positions[-1].play(move))
        return positions

    def __str__(self) -> str:
        """Format the record as PGN, with the blank line that ends it."""
        tags = {"Version": str(VERSION), "Game": self.game.name, "Rules": format_rules_tag(self.game)}
        tags |= {side.capitalize(): name for side, name in zip(self.sides, self.players, strict=True)}
        tags |= {"Position": str(self.start), "Result": self.result}
        if self.outcome:
            tags["Reason"] = self.outcome.reason
        tags |= {name: value for name, value in self.tags.items() if name not in tags}
        words = [move if ply % 2 else f"{ply // 2 + 1}. {move}" for ply, move in enumerate(self.moves)]
        words.append(self.result)
        lines = [" ".join(words[start : start + _MOVES_PER_LINE]) for start in range(0, len(words), _MOVES_PER_LINE)]
        return "\n".join(
            [*(f'[{name} "{_escape_tag_value(value)}"]' for name, value in tags.items()), "", *lines, "", ""]
        )


def format_rules_tag(game: TwoPlayerGame) -> str:
    """Format every option, so that a record does not depend on the defaults."""

    def format_option(value: object) -> str:
        if isinstance(value, tuple) and value:
            return " ".join(map(str, value))
        return value if isinstance(value, str) else format_toml_value(value)

    return "; ".join(f"{name}={format_option(value)}" for name, value in game.rules.items())


def _escape_tag_value(value: str) -> str:
    return sanitize_line(value).replace("\\", "\\\\").replace('"', '\\"')


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write games to a PGN file.

    Args:
        path: The file, which is replaced if it exists.
        records: The games.

    Raises:
        InputError: `path` cannot be written.
    """
    with open_output(path, "pgn") as file:
        file.writelines(str(record).encode() for record in records)


def read_records(
    source: str | os.PathLike[str] | TextIO, game: TwoPlayerGame | None = None, *, required_options: Iterable[str] = ()
) -> list[Record]:
    """Read the games of a PGN file, and check every move.

    Args:
        source: A path or an open text file.
        game: The game of every record, or None if the records name theirs. It supplies each option that a record's
            Rules tag omits. A record must agree with its name and with its `house_rules`.
        required_options: The names of further options on which a record must agree with `game`.

    Returns:
        The games, in the file's order.

    Raises:
        InputError: The file holds no game, or a record is invalid or contradicts `game`. The message names the line.
    """
    if isinstance(source, str | os.PathLike):
        if not (path := Path(source).expanduser()).exists() or path.is_dir():
            raise InputError(f"There is no file {source}.")
        with path.open(encoding="utf-8-sig") as file:
            return read_records(file, game, required_options=required_options)
    parser = _RecordParser(game, required_options)
    lines = read_lines(source, MAX_LINE_LENGTH, "The record", "Break it between moves.")
    for raw_game in split_games(tokenize(lines)):
        parser.parse_game(raw_game)
    if not parser.records:
        raise InputError('The file holds no game. Write a line such as [Game "merrils"], and then the moves.')
    return parser.records


class _RecordParser:
    """Interprets the tags and movetext of each game of a file, and appends to `records`."""

    def __init__(self, given_game: TwoPlayerGame | None, required_options: Iterable[str]) -> None:
        self.records: list[Record] = []
        self._given_game = given_game
        self._required_options = (*given_game.house_rules, *required_options) if given_game else ()
        self._convert_move: Callable[[str], str] | None = None
        self._line_number = 0  # for error messages

    def parse_game(self, raw_game: RawGame) -> None:
        self._line_number = raw_game.line_number
        try:
            self._parse_game(raw_game)
        except InputError as error:
            raise type(error)(f"Line {self._line_number}: {error}") from None

    def _parse_game(self, raw_game: RawGame) -> None:
        tags = raw_game.tags
        if tags or not self.records:
            game = self._resolve_game(tags)
            self._convert_move = game.get_move_converter({name.lower(): value for name, value in tags.items()})
            start = _parse_start(game, tags)
        else:
            start = self._get_inherited_start()

        items = _split_movetext(start.game, raw_game.movetext, self._convert_move is not None)
        index = 0
        while True:
            moves, end, index = self._play_moves(start, items, index)
            self._line_number = raw_game.line_number
            if index == len(items):
                self._add_record(start, moves, end, tags, [raw_game.termination, raw_game.trailing_result])
                return
            self._add_record(start, moves, end, tags, [])
            self._line_number = items[index][0]
            start = self._get_inherited_start()
            tags = {}

    def _get_inherited_start(self) -> TwoPlayerPosition:
        """Return the start of a game that has no tags, which is played under the rules of the game above it."""
        start = self.records[-1].start
        if start != start.game.start():
            raise InputError(
                "A game without tags follows a game that has a Position tag, so its start is ambiguous. "
                "Give it its own Game and Position tags."
            )
        return start

    def _play_moves(
        self, start: TwoPlayerPosition, items: Sequence[_MovetextItem], first_index: int
    ) -> tuple[list[str], TwoPlayerPosition, int]:
        """Play until the items end or the numbering restarts. Return the moves, the position and the next index."""
        game = start.game
        numbering = None
        if not game.has_dice:  # a turn of a race may have several moves
            second_side_starts = start.turn != game.sides[0]
            numbering = MoveNumbering(second_side_starts=second_side_starts, starts_at_one=start == game.start())
        position = start
        moves: list[str] = []
        end_index = len(items)
        for index in range(first_index, end_index):
            line_number, text, punctuation = items[index]
            if punctuation is None:
                self._line_number = line_number
                move, position = game.make_move(position, self._convert_move(text) if self._convert_move else text)
                moves.append(move)
            elif text == "1" and moves and _is_restart(items, first_index, index, len(moves)):
                end_index = index
                break
            elif numbering:
                self._line_number = line_number
                numbering.check_number(int(text), punctuation, len(moves))
        if numbering:
            numbering.check_end(len(moves))
        return moves, position, end_index

    def _add_record(
        self,
        start: TwoPlayerPosition,
        moves: list[str],
        end: TwoPlayerPosition,
        tags: dict[str, str],
        results: list[str | None],
    ) -> None:
        sides = start.game.sides
        first, second = (
            _pop_tag(tags, side) or _pop_tag(tags, pgn_side) or "?"
            for side, pgn_side in zip(sides, _PGN_SIDES, strict=True)
        )
        reason = _pop_tag(tags, "Reason") or _pop_tag(tags, "Adjudicated") or "as recorded"
        result = _parse_result([_pop_tag(tags, "Result"), *results])
        stated_outcome = None if result is None else Outcome(dict(zip(_WINS, sides, strict=True)).get(result), reason)
        actual_outcome = end.outcome()
        if actual_outcome and stated_outcome and actual_outcome.winner != stated_outcome.winner:
            raise InputError(
                f"The result is {result}, but the moves end the game otherwise. {actual_outcome}. "
                "Correct the result or the rules."
            )
        self.records.append(Record(start, tuple(moves), (first, second), actual_outcome or stated_outcome, tags))

    def _resolve_game(self, tags: dict[str, str]) -> TwoPlayerGame:
        if (version := _pop_tag(tags, "Version")) not in ("", str(VERSION)):
            raise InputError(
                f"The record has version {format_value(version)}, and this program reads {VERSION}. Upgrade it."
            )
        name = _pop_tag(tags, "Game") or _pop_tag(tags, "Variant")
        rules = _pop_tag(tags, "Rules")
        is_named = name.lower() not in _UNSPECIFIED_VARIANTS
        given_game = self._given_game
        if given_game is None:
            if is_named:
                return _load_game(name, rules)
            raise InputError(
                "The record does not name its game. Give the game before the file, as in `review nine-mens-morris "
                'FILE`, or put a line such as [Game "merrils"] above the moves.'
            )
        if is_named and (recorded_name := _load_game(name, "").name) != given_game.name:
            raise InvalidRulesError(
                f"The record is a game of {recorded_name}, not {given_game.name}. Give the same rules."
            )
        game = _load_game(given_game.name, rules, given_game) if rules else given_game
        for option in self._required_options:
            if game.rules[option] != given_game.rules[option]:
                raise InvalidRulesError(
                    f"The record has {option}={format_toml_value(game.rules[option])}, and the given rules have "
                    f"{option}={format_toml_value(given_game.rules[option])}. Give the same rules."
                )
        return game


def _pop_tag(tags: dict[str, str], name: str) -> str:
    name = name.lower()
    for tag in tags:
        if tag.lower() == name:
            return sanitize_line(tags.pop(tag))
    return ""


@lru_cache(maxsize=16)
def _load_game(name: str, rules: str, base_game: TwoPlayerGame | None = None) -> TwoPlayerGame:
    """Load the game with the options of a Rules tag, on top of the house rules of `base_game`."""
    if "." in name or os.sep in name:
        raise InvalidRulesError(f"{format_value(name)} is not the name of a game. Put house rules in the Rules tag.")
    options: dict[str, object] = {}
    for assignment in filter(str.strip, re.split(r";|[,\s](?=\s*[\w-]+\s*=)", rules)):
        option, value = parse_assignment(assignment)
        if options.setdefault(option, value) != value:
            raise InvalidRulesError(f"The Rules tag sets {option} twice. Remove one of them.")
    return require_two_player_game(load_game(name, **(base_game.house_rules if base_game else {}) | options), "review")


def _parse_start(game: TwoPlayerGame, tags: dict[str, str]) -> TwoPlayerPosition:
    texts = filter(None, [_pop_tag(tags, "Position"), _pop_tag(tags, "FEN")])
    starts = [parse_position(game, text) for text in texts]
    if len(starts) > 1 and starts[0] != starts[1]:
        raise InputError("The Position and FEN tags give different positions. Remove one.")
    return starts[0] if starts else game.start()


def _parse_result(texts: Iterable[str | None]) -> str | None:
    """Return the result on which all of `texts` agree, or None if they state none."""
    results = set()
    for text in map(normalize_input, filter(None, texts)):
        if text not in ("", "?", _UNFINISHED):
            if not RESULT.fullmatch(text):
                raise InputError(f"{format_value(text)} is not a result. Write 1-0, 0-1, {_DRAW} or {_UNFINISHED}.")
            results.add(text.replace(" ", "").replace("\u2044", "/"))
    if len(results) > 1:
        raise InputError(f"The game has two results, {' and '.join(sorted(results))}. Remove one.")
    return results.pop() if results else None


# The line number, the text of a move or a move number, and the number's punctuation (None for a move).
type _MovetextItem = tuple[int, str, str | None]


def _split_movetext(game: TwoPlayerGame, movetext: Iterable[Token], has_numeric_moves: bool) -> list[_MovetextItem]:
    """Split movetext into moves and move numbers. A line break or a comment may stand inside a move."""
    is_race = game.has_dice
    has_bare_numbers = not is_race and not has_numeric_moves
    items: list[_MovetextItem] = []
    previous = ""  # the last item, if it is a move
    for token in movetext:
        line_number = token.line_number
        parts = MOVE_NUMBER.split(token.text)
        for index in range(0, len(parts), 3):
            if index:
                items.append((line_number, parts[index - 2], parts[index - 1]))
                previous = ""
            text = _ELLIPSIS.sub(" ", parts[index]) if ".." in parts[index] else parts[index]
            for word in game.split_movetext(text):
                continues_move = previous and (
                    ":" not in word if is_race else word[0] in _MOVE_JOINERS or previous[-1] in _MOVE_JOINERS
                )
                if continues_move and len(previous) < _MAX_MOVE_LENGTH:
                    previous = f"{previous} {word}" if is_race else previous + word
                    items[-1] = (items[-1][0], previous, None)
                elif has_bare_numbers and word.isdecimal() and len(word) <= MAX_NUMBER_DIGITS:
                    items.append((line_number, word, ""))
                    previous = ""
                else:
                    items.append((line_number, word, None))
                    previous = word
    return items


def _is_restart(items: Sequence[_MovetextItem], first_index: int, index: int, ply_count: int) -> bool:
    """Decide whether the move number 1 at `index` starts another game, after `ply_count` moves of this one."""
    line_number, _, punctuation = items[index]
    if not punctuation and items[first_index][2] != "":
        return False  # a stray digit, in a game whose move numbers have periods
    if len(punctuation or "") > 2:
        return False  # `1...` numbers a move of the second side
    return ply_count > 1 or line_number > items[index - 1][0]
