"""Merrils, and Nine Men's Morris as another setting of the same options."""

import re
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from typing import ClassVar

import networkx as nx

from _tavern_ext.mills import Engine
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import BooleanOption, IntegerOption, Option
from tavern_solve.core.rank_notation import (
    compute_text_offsets,
    format_empty_board,
    make_position_error,
    normalize_fields,
    parse_ranks,
)
from tavern_solve.core.two_player import Outcome
from tavern_solve.drawing.diagram import Piece
from tavern_solve.errors import InvalidMoveError
from tavern_solve.games.mills import board as mills_board
from tavern_solve.games.mills import rulebook as mills_rulebook
from tavern_solve.games.mills.notation import SANMILL_BOARD, convert_playok_move, convert_sanmill_fen

MAX_PIECES = 9
POINTS = list(mills_board.get_board())
BITS = {point: bit for bit, point in enumerate(POINTS)}

_PIECES = (Piece("W", "white", is_dark=False), Piece("B", "black", is_dark=True))
_STATE = struct.Struct("<IIBBBx")  # the fields of Merrils.record_fields
_NO_POINT = len(POINTS)
_TOO_FEW_PIECES = 1  # a termination code of the engine

_RANKS = [
    sorted(points)
    for _, points in groupby(sorted(POINTS, key=lambda point: point[1], reverse=True), lambda point: point[1])
]
_TEXT_POINTS = [point for rank in _RANKS for point in rank]
_TEXT_BITS = [1 << BITS[point] for point in _TEXT_POINTS]
_POSITION = re.compile(r"(.*?) ?\b(w|b|white|black) ?(\d{1,3}) (\d{1,3})")
_MOVE = re.compile(r"(?:([a-z]\d)-?)?([a-z]\d)(?:x([a-z]\d))?")


def _create_options(*, min_pieces: int, flying: bool, mills_safe: bool) -> tuple[Option, ...]:
    return (
        IntegerOption("pieces", MAX_PIECES, "Pieces in each hand at the start.", 3, MAX_PIECES),
        IntegerOption(
            "min_pieces", min_pieces, "A side with fewer, on the board and in hand, has lost.", 1, MAX_PIECES
        ),
        BooleanOption("flying", flying, "A side with exactly three pieces may move one to any empty point."),
        BooleanOption("mills_safe", mills_safe, "A piece in a mill is safe even when its side has no other kind."),
    )


def _make_bitboard(points: Iterable[str]) -> int:
    return sum(1 << BITS[point] for point in points)


class Merrils(BoardGame):
    """The mill game that is played to the last piece, with no flying."""

    package = "tavern_solve.games.mills"
    name = "merrils"
    title = "Merrils"
    summary = "Mills on 24 points, played to the last piece, with no flying."
    options = _create_options(min_pieces=1, flying=False, mills_safe=True)
    position_pattern = re.compile(f"{BoardGame.position_pattern.pattern}|{SANMILL_BOARD.pattern}", re.IGNORECASE)
    record_fields: ClassVar = [
        ("white", "<u4"),
        ("black", "<u4"),
        ("white_hand", "u1"),
        ("black_hand", "u1"),
        ("turn", "u1"),
    ]

    @property
    def rulebook(self) -> Rulebook:
        return mills_rulebook.MERRILS

    @property
    def board(self) -> nx.Graph[str]:
        return mills_board.get_board()

    def make_engine(self) -> Engine:
        offsets = compute_text_offsets(_RANKS)
        return Engine(
            **self.rules,
            neighbours=[_make_bitboard(self.board[point]) for point in POINTS],
            mills=sorted(map(_make_bitboard, mills_board.get_mills())),
            blank_text=format_empty_board(_RANKS),
            text_offsets=[offsets[point] for point in POINTS],
        )

    def get_start_state(self) -> bytes:
        return _STATE.pack(0, 0, self.rules["pieces"], self.rules["pieces"], 0)

    def parse_state(self, text: str) -> bytes:
        fields = normalize_fields(text)
        if ("*" in fields or "@" in fields) and SANMILL_BOARD.search(fields.upper()):
            fields = convert_sanmill_fen(text, fields, _RANKS)
        match = _POSITION.fullmatch(fields)
        if not match:
            raise make_position_error(text, f"write the board, the side to move and both hands, as in '{self.start()}'")
        letters = list(zip(parse_ranks(text, match[1], _RANKS, "wb"), _TEXT_BITS, strict=True))
        bitboards = [sum(bit for letter, bit in letters if letter == side[0]) for side in self.sides]
        hands = int(match[3]), int(match[4])
        for side, bitboard, hand in zip(self.sides, bitboards, hands, strict=True):
            if (total := bitboard.bit_count() + hand) > self.rules["pieces"]:
                raise make_position_error(
                    text, f"{side} has {total} pieces with its hand, and the rules give {self.rules['pieces']}"
                )
        return _STATE.pack(*bitboards, *hands, match[2][0] == "b")

    def parse_move(self, text: str) -> int:
        match = _MOVE.fullmatch("".join(normalize_input(text).lower().split()))
        if not match:
            raise InvalidMoveError(f"{format_value(text)} is not a move. Write d2, d2xa1, d2-d3 or d2-d3xa1.")
        for point in match.groups():
            if point and point not in BITS:
                raise InvalidMoveError(f"{format_value(text)} is not a move: the board has no point {point}.")
        origin, target, removed = (BITS.get(point, _NO_POINT) for point in match.groups())
        return origin | target << 5 | removed << 10

    def get_move_converter(self, tags: Mapping[str, str]) -> Callable[[str], str] | None:
        is_playok = "playok" in tags.get("site", "").lower()
        return partial(convert_playok_move, points=_TEXT_POINTS) if is_playok else None

    def format_move(self, code: int) -> str:
        origin = code & 31
        target = code >> 5 & 31
        removed = code >> 10
        slide = f"{POINTS[origin]}-" if origin != _NO_POINT else ""
        capture = f"x{POINTS[removed]}" if removed != _NO_POINT else ""
        return slide + POINTS[target] + capture

    def get_side_to_move(self, state: bytes) -> str:
        turn: int = _STATE.unpack(state)[-1]
        return self.sides[turn]

    def get_pieces(self, state: bytes) -> dict[str, Piece]:
        return {
            point: piece
            for piece, bitboard in zip(_PIECES, _STATE.unpack(state), strict=False)
            for point in _TEXT_POINTS
            if bitboard >> BITS[point] & 1
        }

    def describe_termination(self, state: bytes, termination: int) -> Outcome:
        loser = self.get_side_to_move(state)
        min_pieces = self.rules["min_pieces"]
        too_few_reason = "has no piece left" if min_pieces == 1 else f"has fewer than {min_pieces} pieces"
        reason = too_few_reason if termination == _TOO_FEW_PIECES else "cannot move"
        return Outcome(self.sides[loser == "white"], f"{loser} {reason}")

    def describe_reserves(self, state: bytes) -> str:
        white, black = _STATE.unpack(state)[2:4]
        return f"In hand: white {white}, black {black}." if white or black else ""


class NineMensMorris(Merrils):
    """Merrils with the traditional defaults for its options."""

    name = "nine-mens-morris"
    title = "Nine Men's Morris"
    summary = "The traditional game on the Merrils board: three pieces fly, and two have lost."
    options = _create_options(min_pieces=3, flying=True, mills_safe=False)

    @property
    def rulebook(self) -> Rulebook:
        return mills_rulebook.NINE_MENS_MORRIS
