"""The rules and notation. A state is nine cells from a1, rank by rank, and then the side to move."""

import re
from functools import cached_property
from itertools import pairwise

import networkx as nx

from tavern_solve import BoardGame, InvalidMoveError, Outcome
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import BooleanOption
from tavern_solve.core.python_engine import PythonEngine
from tavern_solve.core.rank_notation import make_position_error, normalize_fields, parse_ranks
from tavern_solve.drawing.diagram import Piece, format_coordinate

COORDINATES = {format_coordinate((file, rank)): (file, rank) for rank in range(3) for file in range(3)}
POINTS = list(COORDINATES)
TEXT_RANKS = [POINTS[6:], POINTS[3:6], POINTS[:3]]
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
LETTERS = ".xo"  # by cell value
PIECES = {1: Piece("X", "cross", is_dark=True), 2: Piece("O", "nought", is_dark=False)}
TURN_OFFSET = 9
LINE_COMPLETED = 1
BOARD_FULL = 2


class TicTacToeEngine(PythonEngine):
    def generate_successors(self, state):
        if self.get_termination(state):
            return {}
        turn = state[TURN_OFFSET]
        return {
            index: bytes([*state[:index], turn + 1, *state[index + 1 : TURN_OFFSET], 1 - turn])
            for index in range(len(POINTS))
            if not state[index]
        }

    def get_termination(self, state):
        if any(state[first] == state[second] == state[third] != 0 for first, second, third in LINES):
            return LINE_COMPLETED
        return BOARD_FULL if all(state[:TURN_OFFSET]) else 0

    def format_position(self, state):
        ranks = ("".join(LETTERS[state[POINTS.index(point)]] for point in rank) for rank in TEXT_RANKS)
        return f"{'/'.join(ranks)} {LETTERS[state[TURN_OFFSET] + 1]}"


class TicTacToe(BoardGame):
    package = __package__
    name = "tic-tac-toe"
    title = "Tic-tac-toe"
    summary = "Three in a row on nine points."
    sides = ("crosses", "noughts")
    options = (BooleanOption("misere", False, "The side that completes a line loses."),)
    record_fields = [("cells", "(9,)u1"), ("turn", "u1")]  # noqa: RUF012 (a ClassVar of the base class)
    position_pattern = re.compile(r"[xo.]{3}/", re.IGNORECASE)
    rulebook = Rulebook(
        source="the traditional game",
        rules=("The sides take turns to mark an empty point. Three marks in a line win.",),
        readings=("Crosses start.",),
        notation=("A position is ranks 3 to 1 and the side to move: .../.x./... o", "A move is a point: b2"),
    )

    @cached_property
    def board(self):
        graph = nx.Graph()
        graph.add_nodes_from((point, {"xy": coordinate}) for point, coordinate in COORDINATES.items())
        graph.add_edges_from(edge for line in LINES for edge in pairwise(POINTS[index] for index in line))
        return graph

    def make_engine(self):
        return TicTacToeEngine()

    def get_start_state(self):
        return bytes(TURN_OFFSET + 1)

    def parse_state(self, text):
        board, _, side = normalize_fields(text).rpartition(" ")
        if side not in ("x", "o"):
            raise make_position_error(text, "it must end with the side to move, x or o")
        letters = parse_ranks(text, board, TEXT_RANKS, "xo")
        return bytes([*map(LETTERS.index, letters[6:] + letters[3:6] + letters[:3]), side == "o"])

    def parse_move(self, text):
        if (point := text.strip().lower()) not in POINTS:
            raise InvalidMoveError(f"{text!r} is not a move. Write a point from a1 to c3.")
        return POINTS.index(point)

    def format_move(self, code):
        return POINTS[code]

    def get_side_to_move(self, state):
        return self.sides[state[TURN_OFFSET]]

    def get_pieces(self, state):
        return {point: PIECES[cell] for point, cell in zip(POINTS, state, strict=False) if cell}

    def describe_termination(self, state, termination):
        if termination == BOARD_FULL:
            return Outcome(None, "the board is full")
        turn = state[TURN_OFFSET]
        return Outcome(self.sides[turn if self.rules["misere"] else 1 - turn], "a line is complete")
