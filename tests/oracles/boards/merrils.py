"""Naive rules of Merrils and Nine Men's Morris."""

from itertools import product

VARIANTS = [
    ("merrils", {}),
    ("nine-mens-morris", {}),
    ("merrils", {"pieces": 4, "min_pieces": 4}),
    *(
        ("merrils", {"pieces": pieces, "min_pieces": min_pieces, "flying": flying, "mills_safe": safe})
        for (pieces, min_pieces), flying, safe in product([(3, 1), (5, 2), (7, 3)], [False, True], [False, True])
    ),
]

RANKS = [
    line.split()
    for line in ["a7 d7 g7", "b6 d6 f6", "c5 d5 e5", "a4 b4 c4 e4 f4 g4", "c3 d3 e3", "b2 d2 f2", "a1 d1 g1"]
]
POINTS = [point for rank in RANKS for point in rank]
_BY_FILE = sorted(POINTS)
LINES = [points[start : start + 3] for points in (POINTS, _BY_FILE) for start in range(0, 24, 3)]
EDGES = {frozenset(line[start : start + 2]) for line in LINES for start in (0, 1)}
OPPONENT = {"w": "b", "b": "w"}


def is_in_mill(board, point):
    return any(point in line and all(board[other] == board[point] for other in line) for line in LINES)


def parse_position(text):
    board, turn, white, black = text.split()
    return dict(zip(POINTS, board.replace("/", ""), strict=True)), turn, {"w": int(white), "b": int(black)}


def format_position(board, turn, hands):
    ranks = "/".join("".join(board[point] for point in rank) for rank in RANKS)
    return f"{ranks} {turn} {hands['w']} {hands['b']}"


class Rules:
    def __init__(self, game, **rules):
        is_traditional = game == "nine-mens-morris"
        self.pieces = rules.get("pieces", 9)
        self.min_pieces = rules.get("min_pieces", 3 if is_traditional else 1)
        self.flying = rules.get("flying", is_traditional)
        self.mills_safe = rules.get("mills_safe", not is_traditional)

    def get_start_position(self):
        return format_position(dict.fromkeys(POINTS, "."), "w", {"w": self.pieces, "b": self.pieces})

    def make_random_position(self, rng):
        board = dict.fromkeys(POINTS, ".")
        hands = {}
        for side in "wb":
            on_board = rng.randint(0, self.pieces)
            hands[side] = rng.choice([0, rng.randint(0, self.pieces - on_board)])
            # Half of the sides favour whole lines, since mills are rare in random positions.
            order = [point for line in rng.sample(LINES, 16) for point in line] if rng.random() < 0.5 else []
            free = [point for point in dict.fromkeys(order + rng.sample(POINTS, 24)) if board[point] == "."]
            board.update(dict.fromkeys(free[:on_board], side))
        return format_position(board, rng.choice("wb"), hands)

    def list_successors(self, text):
        board, turn, hands = parse_position(text)
        own, enemy, empty = (
            [point for point in POINTS if board[point] == kind] for kind in (turn, OPPONENT[turn], ".")
        )
        total = len(own) + hands[turn]
        if total < self.min_pieces:
            return {}
        if hands[turn]:
            steps = [(None, target) for target in empty]
            hands[turn] -= 1
        else:
            can_fly = self.flying and total == 3
            steps = [step for step in product(own, empty) if can_fly or frozenset(step) in EDGES]
        victims = [point for point in enemy if not is_in_mill(board, point)] or ([] if self.mills_safe else enemy)
        successors = {}
        for origin, target in steps:
            child = board | {origin: ".", target: turn}
            move = f"{origin}-{target}" if origin else target
            if victims and is_in_mill(child, target):
                for victim in victims:
                    successors[f"{move}x{victim}"] = format_position(child | {victim: "."}, OPPONENT[turn], hands)
            else:
                successors[move] = format_position(child, OPPONENT[turn], hands)
        return successors

    def get_winner(self, text):
        return "black" if parse_position(text)[1] == "w" else "white"
