"""Parsing and formatting of Malnirala's positions, moves and lists of squares."""

import re
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from tavern_solve._util.formatting import format_count
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.options import Option
from tavern_solve.core.rank_notation import make_position_error
from tavern_solve.drawing.diagram import format_coordinate
from tavern_solve.errors import InvalidMoveError, InvalidRulesError
from tavern_solve.games.malnirala.board import BITS, COORDINATES, SIZE, SQUARES

PIECE_LETTERS = "KRBP"
START = "rrbbkkbbrr/bppppppppb/10/10/10/10/10/10/BPPPPPPPPB/RRBBKKBBRR w - -"

_MAX_CHARACTERS = 2000
_FEN = re.compile(
    r"(?:(?:position:?|fen:?) )*(.+) (w|b|white|black)(?: (-|[kq]+))?(?: ?(-|[a-z]\d\d?))?(?: \d+){0,2}", re.IGNORECASE
)
_MOVE = re.compile(r"([a-z]\d\d?)[-x]?([a-z]\d\d?)=?([a-z]?)")
_RECTANGLE = re.compile(r"([a-z]\d\d?)(?:(?:-|:|\.\.)([a-z]\d\d?))?")


class Fen(NamedTuple):
    """A parsed position, which has not yet been validated against the rules."""

    letters: dict[str, str]
    turn: int
    en_passant_square: str | None


def parse_fen(text: str) -> Fen:
    """Parse a FEN. Ranks may also be on separate lines, with . or + for an empty square."""
    if len(text) > _MAX_CHARACTERS:
        raise make_position_error(text, f"it has over {_MAX_CHARACTERS:,} characters")
    match = _FEN.fullmatch(" ".join(re.sub(r'[,;"]', " ", normalize_input(text)).replace("\n", "/ ").split()))
    if not match:
        raise make_position_error(
            text, f"write the ranks, the side to move, - and the en passant square, as in '{START}'"
        )
    ranks = re.findall(r"[^/|\\]+", match[1].replace(" ", ""))
    if len(ranks) != SIZE:
        raise make_position_error(
            text, f"it has {format_count(len(ranks), 'rank')}, and needs {SIZE} with '/' between them"
        )
    letters: dict[str, str] = {}
    for rank, rank_text in enumerate(reversed(ranks)):
        row = re.sub(r"10|[1-9]", lambda digits: "." * int(digits[0]), rank_text.replace("+", "."))
        if invalid_character := re.search(f"[^.{PIECE_LETTERS}{PIECE_LETTERS.lower()}]", row):
            raise make_position_error(
                text, f"rank {rank + 1} has {invalid_character[0]!r}, and the pieces are K, R, B and P"
            )
        if len(row) != SIZE:
            raise make_position_error(text, f"rank {rank + 1} has {format_count(len(row), 'square')}, and needs {SIZE}")
        letters |= {format_coordinate((file, rank)): letter for file, letter in enumerate(row) if letter != "."}
    if match[3] not in (None, "-"):
        raise make_position_error(text, f"there is no castling, so write - for {match[3]}")
    en_passant_square = None if match[4] in (None, "-") else match[4].lower()
    if en_passant_square and en_passant_square not in BITS:
        raise make_position_error(text, f"the board has no square {en_passant_square}")
    return Fen(letters, int(match[2][0] in "bB"), en_passant_square)


def parse_move(text: str) -> int:
    """Return the engine's code for a move: its origin, its target from bit 7, and its promotion from bit 14."""
    match = _MOVE.fullmatch("".join(normalize_input(text).lower().split()))
    if not match:
        raise InvalidMoveError(f"{format_value(text)} is not a move. Write d2d4, or a9a10r to promote.")
    origin, target, promotion = match.groups()
    for square in (origin, target):
        if square not in BITS:
            raise InvalidMoveError(f"{format_value(text)} is not a move: the board has no square {square}.")
    if promotion not in ("", "r", "b"):
        raise InvalidMoveError(f"{format_value(text)} is not a move: a pawn becomes a rook (r) or a bishop (b).")
    return BITS[origin] | BITS[target] << 7 | PIECE_LETTERS.index(promotion.upper()) << 14


def format_move(code: int) -> str:
    """Return the UCI notation of a move code."""
    return SQUARES[code & 127] + SQUARES[code >> 7 & 127] + ("", "r", "b")[code >> 14]


def parse_squares(text: str) -> tuple[str, ...]:
    """Parse a list of squares such as "d4, e3-f8", in which two joined corners stand for their rectangle."""
    normalized = re.sub(r" ?(-|:|\.\.) ?", r"\1", " ".join(normalize_input(text).lower().split()))
    coordinates: set[tuple[int, int]] = set()
    for token in re.findall(r"""[^ ,;"'\[\]()]+""", "" if normalized == "none" else normalized):
        match = _RECTANGLE.fullmatch(token)
        if not match or not all(corner in COORDINATES for corner in match.groups() if corner):
            raise InvalidRulesError(
                f"The cross has {format_value(token)}, which is not a square from a1 to j10, nor a block such as e3-f8."
            )
        corners = COORDINATES[match[1]], COORDINATES[match[2] or match[1]]
        files, ranks = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        coordinates.update(product(files, ranks))
    return tuple(map(format_coordinate, sorted(coordinates)))


@dataclass(frozen=True)
class SquaresOption(Option):
    """An option whose value is a set of squares."""

    @property
    def allowed(self) -> str:
        return 'a list of squares and blocks, such as ["d4", "e3-f8"], or [] for none'

    def parse_value(self, value: object) -> tuple[str, ...] | None:
        if isinstance(value, list | tuple | set | frozenset) and all(isinstance(item, str) for item in value):
            return parse_squares(",".join(value))
        return parse_squares(value) if isinstance(value, str) else None


@dataclass(frozen=True)
class PositionOption(Option):
    """An option whose value is a position. The game parses it, since its validity depends on the cross."""

    @property
    def allowed(self) -> str:
        return "a position, in quotes"

    def parse_value(self, value: object) -> str | None:
        return value if isinstance(value, str) else None
