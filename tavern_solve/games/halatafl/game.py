"""Halatafl: one fox against eighteen geese."""

import re
import struct
from itertools import pairwise
from typing import ClassVar

import networkx as nx

from _tavern_ext.halatafl import Engine, PathEngine
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import BooleanOption, ChoiceOption, IntegerOption
from tavern_solve.core.rank_notation import (
    compute_text_offsets,
    format_empty_board,
    make_position_error,
    normalize_fields,
    parse_ranks,
)
from tavern_solve.core.two_player import Outcome
from tavern_solve.drawing.diagram import Piece
from tavern_solve.drawing.figures import EBONY, IVORY
from tavern_solve.errors import InvalidMoveError
from tavern_solve.games.halatafl import board as halatafl_board
from tavern_solve.games.halatafl.board import BITS, COMPASS, POINTS, RANKS, get_offset_point

MAX_GEESE = 18
START_FLOCK = (1 << MAX_GEESE) - 1
NO_POINT = len(POINTS)
FOX, GEESE = range(2)
STATE = struct.Struct("<QBB6x")  # the flock, the fox's point, the side to move

_FOX_PIECE = Piece(
    "F",
    "fox",
    is_dark=True,
    emblem='<path d="M-12-14L-4-7H4L12-14L14 2L0 16L-14 2z" fill="#f0923a"/>'
    f'<path d="M-14 2Q-4 2 0 14Q4 2 14 2L0 16z" fill="{IVORY}"/>'
    f'<path d="M-8-2l4 2M8-2l-4 2M-1 13h2" stroke="{EBONY}" stroke-width="2.6" stroke-linecap="round"/>',
)
_GOOSE_PIECE = Piece(
    "G",
    "goose",
    is_dark=False,
    emblem='<path d="M-15 0Q-8 4-2 1Q3-1 2-7Q1-14 6-14Q9-14 10-11L14-9L7-8Q6-4 9 1Q12 12-1 12Q-12 12-15 0z" '
    'fill="#8c8273"/>',
)

# The engine's termination codes.
_TOO_FEW_GEESE = 1
_FOX_TRAPPED = 2

# A move code has its origin in bits 0 to 5, and then its target or, for a jump, three bits for each direction.
_PASS_CODE = NO_POINT | NO_POINT << 6
_JUMP_FLAG = 1 << 63

_TEXT_RANKS = RANKS[::-1]
_TEXT_POINTS = [point for rank in _TEXT_RANKS for point in rank]
_TEXT_BITS = [BITS[point] for point in _TEXT_POINTS]
_POSITION = re.compile(r"(.*) (f|g|fox|geese|goose)")
_MOVE = re.compile(r"(?:[a-z]\d-?)?[a-z]\d|[a-z]\d(?:x[a-z]\d)+")

_RULEBOOK = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        "Eighteen geese fill ranks 1 to 4 of a cross of 45 points. The fox's first turn sets it on a free point, "
        "and then the sides take turns.",
        "One goose goes along a line to the next point, which must be free. It may go sideways or toward rank 9, "
        "but never back.",
        "The fox goes along a line to the next free point in any direction. Or it leaps a neighbouring goose, "
        "following a straight line to a free point just behind, and takes that goose.",
        "The fox wins by taking every goose. The geese win when the fox has its turn and no move.",
    ),
    readings=(
        "Lines run along ranks and files, and diagonally through every second point, e5 among them.",
        "A goose may use a diagonal line to go forward.",
        "The fox need never jump, and jumps only once in a turn.",
        "Geese that cannot move pass, and only then. The source names no ending for them but capture.",
        "A game that can go on for ever is a draw. Repetition and move counts do not end it.",
    ),
    notation=(
        "A position is ranks 9 to 1 (f, g and . from the left) and the side to move: "
        ".../.../.../........./........./ggggggggg/ggg/ggg/ggg f",
        "A move is e7 (place the fox), e4-e5 (step), e5xe3 (jump, with the landing point), e5xe3xc5 or pass.",
        "A slice is 5vF (five geese, to move), Fv5 (the fox to move) or +Fv5 (the fox yet to be placed).",
    ),
)


class Halatafl(BoardGame):
    """An asymmetric game in which the geese try to trap the fox before it captures them."""

    package = "tavern_solve.games.halatafl"
    name = "halatafl"
    title = "Halatafl"
    summary = "Eighteen geese try to hem in a fox, which jumps and takes them."
    sides = ("fox", "geese")
    commands = (*BoardGame.commands, "proof")
    options = (
        ChoiceOption(
            "diagonals",
            "alternating",
            "Which points have diagonal lines: those of the colour of e5, the corners of every square, or none.",
            ("alternating", "all", "none"),
        ),
        BooleanOption("geese_diagonal", True, "A goose may go forward along a diagonal line."),
        BooleanOption(
            "multi_jump", False, "After a jump the fox may jump on, in any direction, and stop when it likes."
        ),
        ChoiceOption("stalled_geese", "pass", "What geese do that have no move.", ("pass", "lose")),
        IntegerOption("min_geese", 1, "Geese whose turn finds them fewer than this have lost.", 1, MAX_GEESE),
    )
    record_fields: ClassVar = [("geese", "<u8"), ("fox", "u1"), ("turn", "u1")]

    @property
    def rulebook(self) -> Rulebook:
        return _RULEBOOK

    @property
    def board(self) -> nx.Graph[str]:
        return halatafl_board.get_board(self.rules["diagonals"])

    def make_engine(self) -> Engine:
        offsets = compute_text_offsets(_TEXT_RANKS)
        neighbours = [neighbour for point in POINTS for neighbour in halatafl_board.list_neighbours(self.board, point)]
        steps = [halatafl_board.list_goose_steps(self.board, point, self.rules["geese_diagonal"]) for point in POINTS]
        return (PathEngine if self.rules["multi_jump"] else Engine)(
            **self.rules,
            adjacent=bytes(BITS[neighbour] if neighbour else NO_POINT for neighbour in neighbours),
            goose_steps=[sum(1 << BITS[target] for target in targets) for targets in steps],
            blank_text=format_empty_board(_TEXT_RANKS),
            text_offsets=[offsets[point] for point in POINTS],
        )

    def get_start_state(self) -> bytes:
        return STATE.pack(START_FLOCK, NO_POINT, FOX)

    def parse_state(self, text: str) -> bytes:
        match = _POSITION.fullmatch(normalize_fields(text))
        if not match:
            raise make_position_error(text, f"write the board, a space and the side to move, as in '{self.start()}'")
        letters = parse_ranks(text, match[1], _TEXT_RANKS, "fg")
        turn = FOX if match[2][0] == "f" else GEESE
        if letters.count("f") > 1:
            raise make_position_error(text, f"it has {letters.count('f')} foxes, and the game has one")
        if letters.count("g") > MAX_GEESE:
            raise make_position_error(text, f"it has {letters.count('g')} geese, and the game has {MAX_GEESE}")
        if "f" not in letters and turn == GEESE:
            raise make_position_error(
                text, "the geese cannot move before the fox is placed. Add an 'f' to the board, or end with 'f'"
            )
        flock = sum(1 << bit for letter, bit in zip(letters, _TEXT_BITS, strict=True) if letter == "g")
        return STATE.pack(flock, _TEXT_BITS[letters.index("f")] if "f" in letters else NO_POINT, turn)

    def parse_move(self, text: str) -> int:
        def make_error(cause: str) -> InvalidMoveError:
            return InvalidMoveError(f"{format_value(text)} is not a move{cause}.")

        normalized = "".join(normalize_input(text).lower().split())
        if normalized == "pass":
            return _PASS_CODE
        if not _MOVE.fullmatch(normalized):
            raise make_error(". Write e7, e4-e5, e5xe3, e5xe3xc5 or pass")
        points = re.findall(r"[a-z]\d", normalized)
        for point in points:
            if point not in BITS:
                raise make_error(f": the board has no point {point}")
        if "x" not in normalized:
            return (BITS[points[0]] if len(points) > 1 else NO_POINT) | BITS[points[-1]] << 6
        if len(points) > MAX_GEESE + 1:
            raise make_error(f": it has more than {MAX_GEESE} jumps")
        path = 1
        for origin, landing in reversed(list(pairwise(points))):
            landings = [get_offset_point(origin, offset, 2) for offset in COMPASS]
            if landing not in landings:
                raise make_error(f": no jump leads from {origin} to {landing}. After x, write where the fox lands")
            path = path << 3 | landings.index(landing)
        return _JUMP_FLAG | path << 6 | BITS[points[0]]

    def format_move(self, code: int) -> str:
        origin = code & 63
        path = (code & ~_JUMP_FLAG) >> 6
        if code == _PASS_CODE:
            return "pass"
        if not code & _JUMP_FLAG:
            return POINTS[path] if origin == NO_POINT else f"{POINTS[origin]}-{POINTS[path]}"
        points = [POINTS[origin]]
        while path > 1:
            points.append(str(get_offset_point(points[-1], COMPASS[path & 7], 2)))
            path >>= 3
        return "x".join(points)

    def get_side_to_move(self, state: bytes) -> str:
        turn: int = STATE.unpack(state)[-1]
        return self.sides[turn]

    def get_pieces(self, state: bytes) -> dict[str, Piece]:
        flock, fox, _ = STATE.unpack(state)
        geese = {point: _GOOSE_PIECE for point in _TEXT_POINTS if flock >> BITS[point] & 1}
        return geese if fox == NO_POINT else {POINTS[fox]: _FOX_PIECE, **geese}

    def describe_termination(self, state: bytes, termination: int) -> Outcome:
        if termination == _FOX_TRAPPED:
            return Outcome("geese", "the fox cannot move")
        min_geese = self.rules["min_geese"]
        too_few_reason = "no goose is left" if min_geese == 1 else f"fewer than {min_geese} geese are left"
        return Outcome("fox", too_few_reason if termination == _TOO_FEW_GEESE else "the geese cannot move")

    def describe_reserves(self, state: bytes) -> str:
        return "The fox is yet to be placed." if STATE.unpack(state)[1] == NO_POINT else ""
