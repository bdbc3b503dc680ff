"""Conversion from other programs' notations for the mill games: Sanmill's FEN and PlayOK's moves."""

import re
from collections.abc import Sequence

from tavern_solve._util.text import format_value
from tavern_solve.core.rank_notation import make_position_error
from tavern_solve.errors import InvalidMoveError

SANMILL_BOARD = re.compile(r"[*@OX]{3}/|/[*@OX]{3}")

# The inner, middle and outer rings, each clockwise from its top midpoint.
_SANMILL_POINTS = "d5 e5 e4 e3 d3 c3 c4 c5 d6 f6 f4 f2 d2 b2 b4 b6 d7 g7 g4 g1 d1 a1 a4 a7".split()  # noqa: SIM905
_SANMILL_PIECES = {"O": "w", "@": "b", "*": "."}
_SANMILL_FEN = re.compile(
    r"(?P<board>[*@ox]{8}/[*@ox]{8}/[*@ox]{8}) (?P<side>[wb]) (?P<phase>[rpnmo]) (?P<action>[psr?])"
    r" (?P<white_count>\d\d?) (?P<white_hand>\d\d?) (?P<black_count>\d\d?) (?P<black_hand>\d\d?)"
    r"(?: (?P<removal_count>-?\d+))?(?: -?\d+| [a-z]+:\S*)*",
    re.ASCII,
)
_PLAYOK_MOVE = re.compile(r"[0-9]{1,9}(?:-[0-9]{1,9})?(?:x[0-9]{1,9})?")


def convert_sanmill_fen(text: str, fields: str, ranks: Sequence[Sequence[str]]) -> str:
    """Convert a Sanmill FEN to our position text.

    `fields` is `text` in lower case with single spaces. `ranks` names the points in the order of our text.
    """
    fen = _SANMILL_FEN.fullmatch(fields)
    if not fen:
        raise make_position_error(
            text,
            "a Sanmill FEN needs three groups of eight points, the side, the phase, the action, "
            "and each side's counts on the board and in hand",
        )
    board = fen["board"].upper().replace("/", "")
    if "X" in board:
        raise make_position_error(text, "X is a blocked point, which these rules do not have")
    if fen["action"] == "r" or (fen["removal_count"] or "0") != "0":
        raise make_position_error(
            text, "a removal is pending, which is half a move. Give the position before or after it"
        )
    for side, symbol in ("white", "O"), ("black", "@"):
        if board.count(symbol) != (stated_count := int(fen[f"{side}_count"])):
            raise make_position_error(
                text, f"{side}'s count is {stated_count}, and the board has {board.count(symbol)}"
            )
    if fen["phase"] == "m" and int(fen["white_hand" if fen["side"] == "w" else "black_hand"]):
        raise make_position_error(text, "the phase is m (moving), and the side to move has pieces in hand")
    letters = {point: _SANMILL_PIECES[symbol] for point, symbol in zip(_SANMILL_POINTS, board, strict=True)}
    board_text = "/".join("".join(letters[point] for point in rank) for rank in ranks)
    return f"{board_text} {fen['side']} {fen['white_hand']} {fen['black_hand']}"


def convert_playok_move(move: str, points: Sequence[str]) -> str:
    """Convert a move such as 15-24x10, whose numbers count `points` from 1. Any other text is returned unchanged."""

    def get_point_name(number: re.Match[str]) -> str:
        if not 1 <= int(number[0]) <= len(points):
            raise InvalidMoveError(f"{format_value(move)} is not a move: PlayOK's points are 1 to {len(points)}.")
        return points[int(number[0]) - 1]

    return re.sub(r"\d+", get_point_name, move) if _PLAYOK_MOVE.fullmatch(move.lower()) else move
