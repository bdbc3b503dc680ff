"""Naive rules of Malnirala."""

import re
from itertools import product

START = "rrbbkkbbrr/bppppppppb/10/10/10/10/10/10/BPPPPPPPPB/RRBBKKBBRR w - -"
CROSS = [f"{file}{rank}" for file, rank in [*product("ef", range(3, 9)), *product("cdgh", (5, 6))]]
IRREGULAR_CROSS = "a5 b4 b5 c4 c5 c6 d3 d6 e6 f7 g6 g7 h8 i4".split()  # noqa: SIM905
CROSS_ON_END_RANKS = "a9 b9 b10 c10 d1 d2 e1 e2 j5".split()  # noqa: SIM905

VARIANTS = [
    ("malnirala", {}),
    ("malnirala", {"cross": []}),
    ("malnirala", {"cross": IRREGULAR_CROSS}),
    ("malnirala", {"cross": CROSS_ON_END_RANKS}),
    ("malnirala", {"cross": [f"{file}{rank}" for file, rank in product("abcdefghij", (2, 4, 7, 10))]}),
    ("malnirala", {"start": "4k5/pppppppppp/10/1P1P1P1P2/10/10/p1p1p1p3/10/PPPPPPPPPP/4K5 b - -"}),
]

STRAIGHT = [(0, 1), (0, -1), (1, 0), (-1, 0)]
DIAGONAL = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
BOARD = set(product(range(10), range(1, 11)))
FORWARD = {"w": 1, "b": -1}
FIRST_RANK = {"w": 1, "b": 10}
OPPONENT = {"w": "b", "b": "w"}


def format_square(square):
    return f"{'abcdefghij'[square[0]]}{square[1]}"


def parse_square(text):
    return "abcdefghij".index(text[0]), int(text[1:])


def get_side(letter):
    return "w" if letter.isupper() else "b"


def get_piece_letter(letter, side):
    return letter.upper() if side == "w" else letter.lower()


def parse_position(text):
    ranks, turn, _, en_passant_square = text.split()[:4]
    board = {}
    for rank, row in zip(range(10, 0, -1), ranks.split("/"), strict=True):
        row = re.sub(r"\d+", lambda run: "." * int(run[0]), row)
        board |= {(file, rank): letter for file, letter in enumerate(row) if letter != "."}
    return board, turn, None if en_passant_square == "-" else parse_square(en_passant_square)


def format_position(board, turn, en_passant_square=None):
    rows = "/".join("".join(board.get((file, rank), ".") for file in range(10)) for rank in range(10, 0, -1))
    ranks = re.sub(r"[.]+", lambda run: str(len(run[0])), rows)
    return f"{ranks} {turn} - {format_square(en_passant_square) if en_passant_square else '-'}"


class Rules:
    def __init__(self, game, **rules):
        self.start_text = rules.get("start", START)
        self.cross = set(map(parse_square, rules.get("cross", CROSS)))

    def get_start_position(self):
        return self.start_text

    def list_pawn_ranks(self, side):
        first = FIRST_RANK[side]
        second = first + FORWARD[side]
        return [*range(2, 10), *([first] if any(rank in (first, second) for _, rank in self.cross) else [])]

    def make_random_board(self, letters, rng, files=range(10)):
        board = {}
        for letter in letters:
            ranks = self.list_pawn_ranks(get_side(letter)) if letter in "Pp" else range(1, 11)
            board[rng.choice([square for square in product(files, ranks) if square not in board])] = letter
        return board

    def make_random_position(self, rng):
        letters = rng.choices("KRBPPkrbpp", k=rng.choice([2, 6, 20, 50]))
        text = format_position(self.make_random_board(letters, rng), rng.choice("wb"))
        return next((child for child in self.list_successors(text).values() if not child.endswith("-")), text)

    def generate_slides(self, board, origin, directions, max_distance):
        for dx, dy in directions:
            square = origin
            for _ in range(max_distance):
                previous, square = square, (square[0] + dx, square[1] + dy)
                if square not in BOARD or (square in board and get_side(board[square]) == get_side(board[origin])):
                    break
                yield square
                if square in board or (square in self.cross and previous not in self.cross):
                    break

    def list_targets(self, board, origin, en_passant_square):
        kind = board[origin].upper()
        side = get_side(board[origin])
        is_in_cross = origin in self.cross
        if kind == "K" or (kind == "P" and is_in_cross):
            return list(self.generate_slides(board, origin, STRAIGHT + DIAGONAL, 1))
        if kind != "P":
            return list(self.generate_slides(board, origin, STRAIGHT if (kind == "R") != is_in_cross else DIAGONAL, 9))
        max_distance = 2 if origin[1] == FIRST_RANK[side] + FORWARD[side] else 1
        steps = [
            square
            for square in self.generate_slides(board, origin, [(0, FORWARD[side])], max_distance)
            if square not in board
        ]
        diagonal_steps = self.generate_slides(board, origin, [(1, FORWARD[side]), (-1, FORWARD[side])], 1)
        return steps + [square for square in diagonal_steps if square in board or square == en_passant_square]

    def is_en_passant(self, board, origin, target):
        return board[origin] in "Pp" and origin not in self.cross and origin[0] != target[0] and target not in board

    def list_moves(self, board, turn, en_passant_square):
        if get_piece_letter("K", turn) not in board.values():
            return []
        own = [square for square in board if get_side(board[square]) == turn]
        return [(origin, target) for origin in own for target in self.list_targets(board, origin, en_passant_square)]

    def list_successors(self, text):
        board, turn, en_passant_square = parse_position(text)
        successors = {}
        for origin, target in self.list_moves(board, turn, en_passant_square):
            child = board | {target: board[origin]}
            is_pawn = board[origin] in "Pp"
            next_en_passant_square = None
            del child[origin]
            if self.is_en_passant(board, origin, target):
                del child[target[0], origin[1]]
            if is_pawn and abs(target[1] - origin[1]) == 2:
                middle = origin[0], origin[1] + FORWARD[turn]
                if any(self.is_en_passant(child, *move) for move in self.list_moves(child, OPPONENT[turn], middle)):
                    next_en_passant_square = middle
            if is_pawn and target[1] == FIRST_RANK[OPPONENT[turn]]:
                for kind in "rb":
                    promoted = child | {target: get_piece_letter(kind, turn)}
                    successors[format_square(origin) + format_square(target) + kind] = format_position(
                        promoted, OPPONENT[turn]
                    )
            else:
                successors[format_square(origin) + format_square(target)] = format_position(
                    child, OPPONENT[turn], next_en_passant_square
                )
        return successors

    def get_winner(self, text):
        board, turn, _ = parse_position(text)
        return None if get_piece_letter("K", turn) in board.values() else "black" if turn == "w" else "white"
