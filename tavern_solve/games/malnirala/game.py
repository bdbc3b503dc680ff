"""Malnirala: chess on 100 squares, with a cross in which the pieces move in other ways."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import ClassVar

import networkx as nx

from _tavern_ext.malnirala import Engine
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Rulebook
from tavern_solve.core.rank_notation import make_position_error
from tavern_solve.core.two_player import Outcome
from tavern_solve.drawing.diagram import Piece
from tavern_solve.errors import InvalidPositionError, InvalidRulesError
from tavern_solve.games.malnirala import board as malnirala_board
from tavern_solve.games.malnirala import notation as malnirala_notation
from tavern_solve.games.malnirala.board import BITS, SQUARES, Movement
from tavern_solve.games.malnirala.notation import (
    PIECE_LETTERS,
    START,
    Fen,
    PositionOption,
    SquaresOption,
    parse_squares,
)
from tavern_solve.games.malnirala.rulebook import MALNIRALA

_SIDES = BoardGame.sides
_FIGURES = ("king", "rook", "bishop", "pawn")
_PIECES = [
    [
        Piece(letter.lower() if dark else letter, f"{side} {figure}", dark, figure)
        for letter, figure in zip(PIECE_LETTERS, _FIGURES, strict=True)
    ]
    for side, dark in zip(_SIDES, (False, True), strict=True)
]
_BITBOARD_FIELDS = [*_SIDES, *(f"{figure}s" for figure in _FIGURES)]
_BITBOARD_BYTES = 16
_TURN_OFFSET = len(_BITBOARD_FIELDS) * _BITBOARD_BYTES
_NO_KING = 1  # a termination code of the engine


class Malnirala(BoardGame):
    """A chess variant on ten files and ranks, which is won by capturing both enemy kings."""

    package = "tavern_solve.games.malnirala"
    name = "malnirala"
    title = "Malnirala"
    summary = "Chess on 100 squares with two kings a side, and a cross that changes how pieces move."
    options = (
        PositionOption("start", START, "The position in which a game begins."),
        SquaresOption("cross", parse_squares("e3-f8 c5-h6"), "The squares of the cross."),
    )
    record_fields: ClassVar = [*((name, "(2,)<u8") for name in _BITBOARD_FIELDS), ("turn", "u1"), ("en_passant", "u1")]
    fen_suffix = " 0 1"  # chess engines require the halfmove clock and the move number

    def __init__(self, /, **rules: object) -> None:
        super().__init__(**rules)
        if self.rules["start"] != START:
            try:
                self.rules = MappingProxyType({**self.rules, "start": str(self.start())})
            except InvalidPositionError as error:
                raise InvalidRulesError(f"The start {error}") from None

    @property
    def rulebook(self) -> Rulebook:
        return MALNIRALA

    @cached_property
    def board(self) -> nx.Graph[str]:
        return malnirala_board.create_board(self.rules["cross"])

    @cached_property
    def _movement(self) -> Movement:
        return Movement(self.board)

    @cached_property
    def _pawn_squares(self) -> dict[str, set[str]]:
        return {letter: set(self._movement.list_pawn_squares(side)) for side, letter in enumerate("Pp")}

    def make_engine(self) -> Engine:
        tables = self._movement.build_engine_tables()
        return Engine(**{name: [[BITS[square] for square in squares] for squares in tables[name]] for name in tables})

    def get_start_state(self) -> bytes:
        return self.parse_state(self.rules["start"])

    def parse_state(self, text: str) -> bytes:
        fen = malnirala_notation.parse_fen(text)
        bitboards = [0] * len(_BITBOARD_FIELDS)
        for square, letter in fen.letters.items():
            if letter in "Pp" and square not in self._pawn_squares[letter]:
                raise make_position_error(text, f"a {_SIDES[letter == 'p']} pawn cannot stand on {square}")
            bitboards[letter.islower()] |= 1 << BITS[square]
            bitboards[len(_SIDES) + PIECE_LETTERS.index(letter.upper())] |= 1 << BITS[square]
        board = b"".join(bitboard.to_bytes(_BITBOARD_BYTES, "little") for bitboard in bitboards)
        if fen.en_passant_square is None:
            return board + fen.turn.to_bytes(8, "little")
        return self._pack_with_en_passant(text, fen, fen.en_passant_square, board)

    def find_en_passant_squares(self, letters: Mapping[str, str], turn: str) -> list[str]:
        """Return the squares that a pawn of `turn`'s opponent could have passed by a double step on the last move.

        `letters` maps each occupied square to its FEN letter, and need not be a legal position.
        """
        return [square for square in SQUARES if self._is_en_passant_square(letters, _SIDES.index(turn), square)]

    def _is_en_passant_square(self, letters: Mapping[str, str], turn: int, square: str) -> bool:
        origin, target = self._movement.find_double_step(1 - turn, square) or (None, "")
        return letters.get(target) == "pP"[turn] and origin not in letters and square not in letters

    def _pack_with_en_passant(self, text: str, fen: Fen, en_passant_square: str, board: bytes) -> bytes:
        if not self._is_en_passant_square(fen.letters, fen.turn, en_passant_square):
            raise make_position_error(
                text, f"no {_SIDES[1 - fen.turn]} pawn has just passed {en_passant_square}, so write - for it"
            )
        state = board + (fen.turn | BITS[en_passant_square] << 8).to_bytes(8, "little")
        try:
            self.engine.get_termination(state)
        except ValueError:  # the engine accepts an en passant square only if the capture is legal
            return board + fen.turn.to_bytes(8, "little")
        return state

    def parse_move(self, text: str) -> int:
        return malnirala_notation.parse_move(text)

    def format_move(self, code: int) -> str:
        return malnirala_notation.format_move(code)

    def get_side_to_move(self, state: bytes) -> str:
        return _SIDES[state[_TURN_OFFSET]]

    def get_pieces(self, state: bytes) -> dict[str, Piece]:
        _, black, *kinds = (
            int.from_bytes(state[start : start + _BITBOARD_BYTES], "little")
            for start in range(0, _TURN_OFFSET, _BITBOARD_BYTES)
        )
        return {
            square: _PIECES[black >> bit & 1][kind]
            for bit, square in enumerate(SQUARES)
            for kind, bitboard in enumerate(kinds)
            if bitboard >> bit & 1
        }

    def describe_termination(self, state: bytes, termination: int) -> Outcome:
        if termination == _NO_KING:
            return Outcome(_SIDES[1 - state[_TURN_OFFSET]], f"{self.get_side_to_move(state)} has no king left")
        return Outcome(None, f"{self.get_side_to_move(state)} cannot move")

    def describe_reserves(self, state: bytes) -> str:
        square_index = state[_TURN_OFFSET + 1]
        return f"A pawn can be taken en passant on {SQUARES[square_index]}." if square_index else ""
