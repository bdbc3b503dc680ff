"""The Malnirala board as a graph, and the moves and symmetries that follow from it and its cross."""

from collections.abc import Collection, Iterator
from itertools import product

import networkx as nx

from tavern_solve.drawing.diagram import Coordinate, format_coordinate

SIZE = 10
COORDINATES = {format_coordinate((file, rank)): (file, rank) for rank in range(SIZE) for file in range(SIZE)}
SQUARES = list(COORDINATES)
BITS = {square: bit for bit, square in enumerate(SQUARES)}

# The engine expects the two directions that increase a square's index first.
_STRAIGHT = [(1, 0), (0, 1), (-1, 0), (0, -1)]
_DIAGONAL = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
_FORWARD = (1, -1)
_FIRST_RANK = (0, SIZE - 1)


def create_board(cross: Collection[str]) -> nx.Graph[str]:
    """Return the graph that joins adjacent squares, including diagonally. The squares of `cross` are `marked`."""
    graph: nx.Graph[str] = nx.Graph(chequered=True)
    graph.add_nodes_from(
        (square, {"xy": coordinate, "marked": square in cross}) for square, coordinate in COORDINATES.items()
    )
    for (square, (file, rank)), (dx, dy) in product(COORDINATES.items(), _STRAIGHT[:2] + _DIAGONAL[:2]):
        if (neighbour := format_coordinate((file + dx, rank + dy))) in COORDINATES:
            graph.add_edge(square, neighbour)
    nx.freeze(graph)
    return graph


def compute_symmetries(graph: nx.Graph[str]) -> list[dict[str, str]]:
    """Return the rotations and reflections of the board that preserve the cross. It has no other automorphisms."""
    cross = nx.get_node_attributes(graph, "marked")
    last_index = SIZE - 1
    mappings = [
        {
            square: format_coordinate(
                (abs(file_origin - coordinate[transposes]), abs(rank_origin - coordinate[1 - transposes]))
            )
            for square, coordinate in COORDINATES.items()
        }
        for transposes, file_origin, rank_origin in product((0, 1), (0, last_index), (0, last_index))
    ]
    return [mapping for mapping in mappings if all(cross[square] == cross[mapping[square]] for square in graph)]


class Movement:
    """The moves of each piece on an empty board. A side is 0 for white and 1 for black."""

    def __init__(self, graph: nx.Graph[str]) -> None:
        self._graph = graph
        self._cross = {square for square in graph if graph.nodes[square]["marked"]}
        self._neighbours = {
            (square, (COORDINATES[neighbour][0] - file, COORDINATES[neighbour][1] - rank)): neighbour
            for square, (file, rank) in COORDINATES.items()
            for neighbour in graph[square]
        }

    def build_engine_tables(self) -> dict[str, list[list[str]]]:
        """Return the engine's constructor arguments, as lists of squares."""
        lines = [(_STRAIGHT, _DIAGONAL), (_DIAGONAL, _STRAIGHT)]  # a rook's and a bishop's, outside and inside
        return {
            "king_attacks": [list(self._graph[square]) for square in SQUARES],
            "rays": [
                list(self._trace_ray(square, direction))
                for directions, square in product(lines, SQUARES)
                for direction in directions[square in self._cross]
            ],
            "pawn_moves": [
                moves for side, square in product((0, 1), SQUARES) for moves in self._list_pawn_moves(side, square)
            ],
            "en_passant_origins": list(map(self._list_en_passant_origins, SQUARES)),
            "pawn_squares": [self.list_pawn_squares(side) for side in (0, 1)],
            "cross": [sorted(self._cross)],
            "last_rank": [_list_rank_squares(side, SIZE - 1) for side in (0, 1)],
        }

    def list_pawn_squares(self, side: int) -> list[str]:
        """List the squares on which a pawn can stand. The first rank counts only if the cross lets it step back."""
        first_rank = 1 if self._cross.isdisjoint(_list_rank_squares(side, 0) + _list_rank_squares(side, 1)) else 0
        return [
            square
            for relative_rank in range(first_rank, SIZE - 1)
            for square in _list_rank_squares(side, relative_rank)
        ]

    def find_double_step(self, side: int, en_passant_square: str) -> tuple[str, str] | None:
        """Return the origin and target of the double step over `en_passant_square`, or None if there is none."""
        origin = self._neighbours.get((en_passant_square, (0, -_FORWARD[side])))
        targets = self._list_pawn_moves(side, origin)[2] if origin else []
        return (origin, targets[0]) if origin and targets else None

    def _trace_ray(self, square: str, direction: Coordinate) -> Iterator[str]:
        while next_square := self._neighbours.get((square, direction)):
            yield next_square
            if next_square in self._cross and square not in self._cross:
                return
            square = next_square

    def _list_steps(self, square: str, *directions: Coordinate) -> list[str]:
        return [
            self._neighbours[square, direction] for direction in directions if (square, direction) in self._neighbours
        ]

    def _list_pawn_moves(self, side: int, square: str) -> tuple[list[str], list[str], list[str]]:
        """Return the targets of a pawn's steps, of its captures and of its double step."""
        dy = _FORWARD[side]
        relative_rank = abs(COORDINATES[square][1] - _FIRST_RANK[side])
        if square not in self._cross:
            double_step = list(self._trace_ray(square, (0, dy)))[1:2] if relative_rank == 1 else []
            return self._list_steps(square, (0, dy)), self._list_steps(square, (-1, dy), (1, dy)), double_step
        return list(self._graph[square]), list(self._graph[square]), []

    def _list_en_passant_origins(self, en_passant_square: str) -> list[str]:
        return [
            square
            for side in (0, 1)
            if self.find_double_step(side, en_passant_square)
            for square in self._list_steps(en_passant_square, (-1, _FORWARD[side]), (1, _FORWARD[side]))
            if square not in self._cross
        ]


def _list_rank_squares(side: int, relative_rank: int) -> list[str]:
    """List the squares of a rank, counted from the first rank of `side`."""
    rank = abs(_FIRST_RANK[side] - relative_rank)
    return SQUARES[rank * SIZE : (rank + 1) * SIZE]
