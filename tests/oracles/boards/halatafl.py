"""Naive rules of Halatafl."""

from itertools import product

VARIANTS = [
    *(
        ("halatafl", {"diagonals": diagonals, "geese_diagonal": is_diagonal, "multi_jump": multi_jump})
        for diagonals, is_diagonal, multi_jump in product(["alternating", "all", "none"], [True, False], [False, True])
    ),
    ("halatafl", {"stalled_geese": "lose"}),
    ("halatafl", {"min_geese": 6}),
    ("halatafl", {"stalled_geese": "lose", "min_geese": 3, "multi_jump": True, "diagonals": "all"}),
]

RANKS = [[(file, rank) for file in (range(1, 10) if rank in (4, 5, 6) else (4, 5, 6))] for rank in range(9, 0, -1)]
POINTS = [point for rank in RANKS for point in rank]
ON_BOARD = set(POINTS)


def format_point(point):
    return " abcdefghi"[point[0]] + str(point[1])


def parse_position(text):
    board, turn = text.split()
    letters = dict(zip(POINTS, board.replace("/", ""), strict=True))
    foxes = [point for point in POINTS if letters[point] == "f"]
    return {point for point in POINTS if letters[point] == "g"}, foxes[0] if foxes else None, turn


def format_position(geese, fox, turn):
    ranks = ("".join("f" if point == fox else "g" if point in geese else "." for point in rank) for rank in RANKS)
    return f"{'/'.join(ranks)} {turn}"


class Rules:
    def __init__(self, game, **rules):
        self.diagonals = rules.get("diagonals", "alternating")
        self.geese_diagonal = rules.get("geese_diagonal", True)
        self.multi_jump = rules.get("multi_jump", False)
        self.stalled_geese = rules.get("stalled_geese", "pass")
        self.min_geese = rules.get("min_geese", 1)
        self.lines = {point: [other for other in POINTS if self.are_adjacent(point, other)] for point in POINTS}

    def are_adjacent(self, point, other):
        distances = sorted(abs(a - b) for a, b in zip(point, other, strict=True))
        if distances != [1, 1]:
            return distances == [0, 1]
        if self.diagonals == "all":
            return {(point[0], other[1]), (other[0], point[1])} <= ON_BOARD
        return self.diagonals == "alternating" and sum(point) % 2 == 0

    def get_start_position(self):
        return format_position({point for point in POINTS if point[1] <= 4}, None, "f")

    def make_random_position(self, rng, geese=None):
        count = rng.choice([rng.randint(0, 4), rng.randint(0, 18)]) if geese is None else geese
        # Stalled geese and a trapped fox are rare in uniform positions, so most are clustered around one point.
        centre = rng.choice([(5, 9), (4, 9), rng.choice(POINTS)])
        noise = rng.choice([0.5, 3, 100])
        fox, *flock = sorted(
            POINTS, key=lambda point: abs(point[0] - centre[0]) + abs(point[1] - centre[1]) + noise * rng.random()
        )[: count + 1]
        if flock and rng.random() < 0.4:
            fox, flock[-1] = flock[-1], fox
        return (
            format_position(flock, None, "f") if rng.random() < 0.1 else format_position(flock, fox, rng.choice("fg"))
        )

    def generate_jumps(self, geese, fox, path):
        for goose in geese.intersection(self.lines[fox]):
            landing = 2 * goose[0] - fox[0], 2 * goose[1] - fox[1]
            if landing in self.lines[goose] and landing not in geese:
                yield f"{path}x{format_point(landing)}", format_position(geese - {goose}, landing, "g")
                if self.multi_jump:
                    yield from self.generate_jumps(geese - {goose}, landing, f"{path}x{format_point(landing)}")

    def list_successors(self, text):
        geese, fox, turn = parse_position(text)
        if fox is None:
            return {format_point(point): format_position(geese, point, "g") for point in POINTS if point not in geese}
        if turn == "f":
            steps = {
                f"{format_point(fox)}-{format_point(target)}": format_position(geese, target, "g")
                for target in self.lines[fox]
                if target not in geese
            }
            return steps | dict(self.generate_jumps(geese, fox, format_point(fox)))
        if len(geese) < self.min_geese:
            return {}
        moves = {}
        for goose in geese:
            for target in self.lines[goose]:
                is_diagonal = target[0] != goose[0] and target[1] != goose[1]
                if (
                    target not in geese
                    and target != fox
                    and target[1] >= goose[1]
                    and (self.geese_diagonal or not is_diagonal)
                ):
                    moves[f"{format_point(goose)}-{format_point(target)}"] = format_position(
                        geese - {goose} | {target}, fox, "f"
                    )
        return moves if moves or self.stalled_geese == "lose" else {"pass": format_position(geese, fox, "f")}

    def get_winner(self, text):
        return "geese" if text.endswith("f") else "fox"
