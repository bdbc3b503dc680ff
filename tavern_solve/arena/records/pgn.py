"""The syntax of game records: the PGN import format, and the looser forms that people type.

`tokenize` removes comments, variations and annotations. `split_games` groups the tokens into games, and
`MoveNumbering` checks their move numbers. The module knows no rules: `record.py` interprets tags and moves.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.registry import game_names, get_game_class
from tavern_solve.errors import InputError

MAX_NUMBER_DIGITS = 9

RESULT = re.compile(r"(?=[01*])(?<![\w:-])(1 ?- ?0|0 ?- ?1|1[/\u2044]2 ?- ?1[/\u2044]2|\*)(?![\w:-])")
# Groups: the number, and its punctuation. Three periods mark a move of the second side.
MOVE_NUMBER = re.compile(rf"(?<![\w:/-])([0-9]{{1,{MAX_NUMBER_DIGITS}}}+) ?(\)|\.++(?: ?\.\.++)?)")

_QUOTED_TAG = re.compile(r'\[\s*(\w+)[\s:=]*+"((?:[^"\\]|\\.)*+)"\s*\][\s,]*')
_UNQUOTED_TAG = re.compile(r"\[\s*(\w++)[\s:=]++([^\]]*+)\][\s,]*")
_BARE_TAG = re.compile(r"([^\W\d]\w*) ?[:=](.*)")
# These tags may be written without brackets, as may the name of a side. White and Black are PGN's own tags.
_BARE_TAG_NAMES = {"game", "variant", "rules", "position", "fen", "site", "result", "white", "black"}
_ESCAPE = re.compile(r"\\(.)")
_DELIMITER = re.compile(r"[\[{();#]|//")
_PARENTHESIZED_ROLL = re.compile(r"\(\d\W{0,3}\d\) ?:")
_ANNOTATION_CHARACTER = re.compile(r'[$!?"+=~#]|[^ -~]')
_ANNOTATION = re.compile(
    r"""
    \$[0-9]+ | [!?"]+                                       # NAGs, move suffixes, and a spreadsheet's quotes
    | (?: -{1,2}/?\+ | \+/?-{1,2} | [+=]/?[+=] | =/?[~∞]    # evaluation signs
        | [+=~\#±∓⩲⩱∞□] ) (?![A-Za-z])                      # a letter after = is a promotion
    """,
    re.VERBOSE,
)

_MOVE = r"(?<![a-z])[a-j]\d|\d ?: ?(?:\d+ ?[-x/]|pass|enter)"
_RESEMBLES_MOVE = re.compile(_MOVE, re.IGNORECASE)
_STARTS_WITH_MOVE = re.compile(r"[\W\d]*(?:[a-j]\d|:|pass\b)", re.IGNORECASE)
_RESEMBLES_DATA = re.compile(
    rf"""
    {_MOVE.replace(" ", r"\ ")} | ^[\W\d]*pass\W*$
    | ^\d+\.\ \d+(?:[-x]\d+)*(?:\ [\d\ .x-]*)?$             # numeric moves
    | /[^\s/]*\ [wbfgr]\b | [wr.]{{12}}\ [wr]\b               # a position
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DAMAGED_TAG = re.compile(r'"\s*\]|\[\s*\w+\s*"')
_SEMICOLON_SEPARATED = re.compile(r'(?:[\s;,".)]|\d|[-x:]|[a-j](?=\d)|pass|enter)*+', re.IGNORECASE)
_FIRST_MOVE_NUMBER = re.compile(r"\s*1 ?[.)]")
_HEADER_TAGS = {"game", "variant", "position", "fen", "event"}


class TokenKind(Enum):
    TAG = auto()
    MOVETEXT = auto()  # the main line's moves and move numbers within one line, or a title
    RESULT = auto()
    END = auto()


class Token(NamedTuple):
    kind: TokenKind
    line_number: int
    text: str
    tag_name: str = ""
    follows_blank_line: bool = False


@dataclass
class RawGame:
    """The tags and movetext of a game, or of several games if its move numbers restart."""

    line_number: int
    tags: dict[str, str] = field(default_factory=dict)
    movetext: list[Token] = field(default_factory=list)
    termination: str | None = None  # the result that ends the movetext
    trailing_result: str | None = None  # the value of a Result tag below the movetext
    _lowercase_tag_names: set[str] = field(default_factory=set, init=False)

    def add_tag(self, name: str, value: str) -> None:
        self.tags[name] = value
        self._lowercase_tag_names.add(name.lower())

    def has_tag(self, name: str) -> bool:
        return name.lower() in self._lowercase_tag_names


def is_tag_line(line: str) -> bool:
    return bool(_QUOTED_TAG.match(line))


def is_bare_tag(line: str) -> bool:
    return bool(_match_bare_tag(line))


def _match_bare_tag(line: str) -> re.Match[str] | None:
    """Match a tag without brackets, such as `Result: 1-0`."""
    if tag := _BARE_TAG.fullmatch(line):
        name = tag[1].lower()
        if name in _BARE_TAG_NAMES or any(name in getattr(get_game_class(game), "sides", ()) for game in game_names()):
            return tag
    return None


def starts_numbered_game(line: str) -> bool:
    return bool(_FIRST_MOVE_NUMBER.match(line) and _STARTS_WITH_MOVE.match(line))


def tokenize(lines: Iterable[str]) -> Iterator[Token]:
    """Yield the tags, main-line movetext and results of `lines`, and then an END token."""
    scanner = _LineScanner()
    follows_blank_line = False
    line_number = 0
    for line_number, raw_line in enumerate(lines, 1):
        line = raw_line.strip().lstrip("\ufeff")
        if not line.strip(",;\t"):
            follows_blank_line = True
            continue
        for tag_name, text in scanner.scan_line(line_number, line):
            if tag_name:
                yield Token(TokenKind.TAG, line_number, text, tag_name, follows_blank_line)
                follows_blank_line = False
                continue
            for index, part in enumerate(RESULT.split(_remove_annotations(line_number, text))):
                if part := part.strip(" ,\t"):
                    kind = TokenKind.RESULT if index % 2 else TokenKind.MOVETEXT
                    yield Token(kind, line_number, part, "", follows_blank_line)
                    follows_blank_line = False
    scanner.check_closed()
    yield Token(TokenKind.END, line_number, "")


def _remove_annotations(line_number: int, text: str) -> str:
    if _DAMAGED_TAG.search(text):
        raise _make_tag_error(line_number, text.strip())
    text = normalize_input(text)
    return _ANNOTATION.sub(" ", text) if _ANNOTATION_CHARACTER.search(text) else text


def _make_tag_error(line_number: int, text: str) -> InputError:
    return InputError(f'Line {line_number}: {format_value(text)} is not a tag. Write it like [Game "merrils"].')


class _LineScanner:
    """Separates tags and main-line text from comments and variations, both of which may span lines."""

    def __init__(self) -> None:
        self._comment_line_number: int | None = None
        self._variation_line_numbers: list[int] = []

    def check_closed(self) -> None:
        if self._comment_line_number is not None:
            raise InputError(
                f"Line {self._comment_line_number}: a comment starts with {{ and does not end in its game. "
                "Close it with }."
            )
        if self._variation_line_numbers:
            raise InputError(
                f"Line {self._variation_line_numbers[0]}: a variation starts with ( and does not end in its game. "
                "Close it with )."
            )

    def scan_line(self, line_number: int, line: str) -> Iterator[tuple[str, str]]:
        """Yield (name, value) for each tag of `line`, and ("", text) for the main-line text between tags."""
        index = 0
        if self._comment_line_number is not None:
            # An unclosed comment would otherwise end at a brace of a later game, and merge the two games.
            if _QUOTED_TAG.fullmatch(line):
                self.check_closed()
            index = self._skip_comment(line, 0)
        elif line.startswith("%"):
            return
        elif bare_tag := _match_bare_tag(line):
            self.check_closed()
            yield bare_tag[1], normalize_input(bare_tag[2].rstrip(",;\t"))
            return

        parts: list[str] = []
        tag_end = 0
        while delimiter := _DELIMITER.search(line, index):
            start = delimiter.start()
            character = delimiter[0]
            if start > index and not self._variation_line_numbers:
                parts.append(line[index:start])
            index = delimiter.end()
            if character == "[" and (tag := _match_tag(line_number, line, start, is_required=start == tag_end)):
                self.check_closed()
                if parts:
                    yield "", "".join(parts)
                    parts.clear()
                name, value, tag_end = tag
                yield name, value
                index = tag_end
            elif character == "{":
                self._comment_line_number = line_number
                index = self._skip_comment(line, index)
                parts.append(" ")
            elif character == "(" and not _PARENTHESIZED_ROLL.match(line, start):
                self._variation_line_numbers.append(line_number)
                parts.append(" ")
            elif character == ")" and self._variation_line_numbers:
                self._variation_line_numbers.pop()
            elif character in (";", "//") or (character == "#" and not line[start - 1 : start].isalnum()):
                if character == ";":
                    _check_semicolon_comment(line_number, line, start)
                index = len(line)
            elif not self._variation_line_numbers:
                parts.append(character)
        if index < len(line) and not self._variation_line_numbers:
            parts.append(line[index:])
        if parts:
            yield "", "".join(parts)

    def _skip_comment(self, line: str, index: int) -> int:
        """Return the index after the closing brace, or the length of `line` if the comment continues."""
        closing_index = line.find("}", index)
        if closing_index < 0:
            return len(line)
        self._comment_line_number = None
        return closing_index + 1


def _match_tag(line_number: int, line: str, start: int, *, is_required: bool) -> tuple[str, str, int] | None:
    """Return the name, value and end index of a tag. Only a tag that starts a line may omit its quotes."""
    if tag := _QUOTED_TAG.match(line, start):
        return tag[1], _ESCAPE.sub(r"\1", tag[2]) if "\\" in tag[2] else tag[2], tag.end()
    if not is_required:
        return None
    if (tag := _UNQUOTED_TAG.match(line, start)) and "[" not in tag[2]:
        return tag[1], normalize_input(tag[2]), tag.end()
    raise _make_tag_error(line_number, line[start:])


def _check_semicolon_comment(line_number: int, line: str, start: int) -> None:
    """Reject a line such as `1;d2;d6` or `d2; d6; f4`, in which the semicolons may be separators."""
    comment = line[start + 1 :]
    if start == 0:
        return
    if _RESEMBLES_MOVE.search(comment) and _SEMICOLON_SEPARATED.fullmatch(comment):
        is_separator = ";" in comment or not (line[start - 1].isspace() or comment[0].isspace())
    else:
        is_separator = line[start - 1] == "]" and is_tag_line(comment.lstrip())
    if is_separator:
        raise InputError(
            f"Line {line_number}: ; starts a comment in PGN, which would hide {format_value(comment.strip())}. "
            "Separate moves and tags with spaces or commas, or put a comment in braces."
        )


def split_games(tokens: Iterable[Token]) -> Iterator[RawGame]:
    """Group tokens into games. A game ends at its result, or at the tags of the next game."""
    game: RawGame | None = None
    is_first_game = True
    title_line_number = None
    for token, next_token in pairwise(tokens):
        if token.kind is TokenKind.TAG:
            if game and _is_trailing_result(game, token, next_token):
                game.trailing_result = token.text
                continue
            if game is None or _starts_next_game(game, token):
                if game and not _is_title_with_move(game):
                    yield game
                    is_first_game = False
                game = RawGame(token.line_number)
            game.add_tag(token.tag_name, token.text)
            continue

        if game and game.termination is None and game.trailing_result is None:
            if token.kind is TokenKind.RESULT:
                game.termination = token.text
            elif not _is_title_of_next_game(token, next_token):
                game.movetext.append(token)
        elif token.kind is TokenKind.MOVETEXT:
            if _RESEMBLES_DATA.search(token.text):
                if game:
                    yield game
                    is_first_game = False
                game = RawGame(token.line_number, movetext=[token])
            else:
                title_line_number = token.line_number
        elif token.text != "*" and token.line_number != title_line_number:  # a title may be "Ann 1-0 Bob"
            raise InputError(f"Line {token.line_number}: the result {token.text} belongs to no game. Remove it.")

    if game:
        is_empty = not game.movetext and game.termination is None
        if is_empty and not is_first_game and not any(map(game.has_tag, _HEADER_TAGS)):
            raise InputError(f"Line {game.line_number}: no moves follow these tags. Put tags above their game's moves.")
        yield game


def _starts_next_game(game: RawGame, tag: Token) -> bool:
    if game.movetext or game.termination:
        return True
    if not game.has_tag(tag.tag_name):
        return False
    if not tag.follows_blank_line:
        raise InputError(f"Line {tag.line_number}: the game has two {tag.tag_name} tags. Remove one.")
    return True


def _is_trailing_result(game: RawGame, tag: Token, next_token: Token) -> bool:
    """Decide whether a Result tag below the moves of `game` is its result, or the first tag of the next game."""
    if not game.movetext or game.trailing_result is not None or tag.tag_name.lower() != "result":
        return False
    if next_token.kind is TokenKind.END or next_token.tag_name.lower() == "result":
        return True
    if tag.follows_blank_line != next_token.follows_blank_line:
        return next_token.follows_blank_line and not (game.has_tag("Result") and game.termination)
    if game.has_tag("Result") or game.termination:
        return False
    if tag.follows_blank_line and next_token.kind is TokenKind.TAG:
        return True
    raise InputError(
        f"Line {tag.line_number}: the result may belong to the game above it or below it. "
        "Put a blank line between the games, and none between a game and its result."
    )


def _is_title_of_next_game(token: Token, next_token: Token) -> bool:
    """Recognize a title below a game that has no result: words between a blank line and the start of a game."""
    return (
        token.follows_blank_line
        and next_token.line_number > token.line_number
        and (next_token.kind is TokenKind.TAG or starts_numbered_game(next_token.text))
        and token.text[0].isalpha()
        and not _RESEMBLES_DATA.search(token.text)
    )


def _is_title_with_move(game: RawGame) -> bool:
    """Recognize a line above a game's tags that mentions one move, such as "Opening with d2"."""
    if game.tags or game.termination or len(game.movetext) != 1:
        return False
    text = game.movetext[0].text
    return not _STARTS_WITH_MOVE.match(text) and len(_RESEMBLES_MOVE.findall(text)) == 1


class MoveNumbering:
    """Checks the move numbers of one game, since a missing or extra move would swap the sides of all later moves.

    Numbers are optional, and must follow one scheme throughout: one for each pair of plies, or one before every ply.
    If the second side moves first, PGN starts with `1...`, and this program's own records start with a whole pair.
    """

    def __init__(self, *, second_side_starts: bool, starts_at_one: bool) -> None:
        self._second_side_starts = second_side_starts
        self._first_number = 1 if starts_at_one else None
        # A scheme is (plies for each number, plies of the first number that precede the record).
        self._schemes = [(2, 0), (2, 1), (1, 0)] if second_side_starts else [(2, 0), (1, 0)]
        self._number_count = 0
        self._last_number: int | None = None
        self._last_ply: int | None = None

    def check_number(self, number: int, punctuation: str, ply: int) -> None:
        """Check a move number that follows `ply` moves. `punctuation` is empty for a bare integer."""
        has_ellipsis = len(punctuation) > 2
        is_repeated = number == self._last_number
        if self._first_number is None:
            self._first_number = number - ply // 2 if punctuation else 1
        schemes = [
            (length, offset)
            for length, offset in self._schemes
            if number == self._first_number + (ply + offset) // length
            and (ply == self._number_count if length == 1 else has_ellipsis or is_repeated or (ply + offset) % 2 == 0)
        ]
        if not punctuation and (not schemes or is_repeated or ply == self._last_ply):
            raise InputError(f"{number} is neither a move nor the next move number.")
        if not schemes:
            length, offset = self._schemes[0]
            expected = self._first_number + (ply + offset) // length
            half = "the second half of " if (ply + offset) % length else ""
            raise InputError(
                f"Move number {number} stands at {half}move {expected}. A move or a number is missing or extra."
            )
        if has_ellipsis and ply % 2 == self._second_side_starts:
            raise InputError(f"{number}... marks a move of the second side, and the first side is to move.")
        self._schemes = schemes
        self._number_count += 1
        self._last_number = number
        self._last_ply = ply

    def check_end(self, ply_count: int) -> None:
        """Reject `1. a 2. b c`, which numbers neither pairs of plies nor every ply."""
        if self._schemes == [(1, 0)] and ply_count > self._number_count:
            raise InputError("The move numbers count neither pairs of moves nor single moves. A move may be missing.")
