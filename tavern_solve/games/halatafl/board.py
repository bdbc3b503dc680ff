"""The Halatafl board as a graph, and the steps, jump lines and symmetries that follow from it."""

from functools import cache
from itertools import product

import networkx as nx

from tavern_solve.drawing.diagram import Coordinate, format_coordinate

_SIZE = 9
_ARM_RANGE = range(3, 6)

# In anticlockwise order, so that directions four apart are opposite.
COMPASS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]

# Rank by rank from d1. The order of points is the order of bits, and so part of every format.
COORDINATES = {
    format_coordinate((x, y)): (x, y) for y, x in product(range(_SIZE), repeat=2) if x in _ARM_RANGE or y in _ARM_RANGE
}
POINTS = list(COORDINATES)
BITS = {point: bit for bit, point in enumerate(POINTS)}
RANKS = [[point for point in POINTS if COORDINATES[point][1] == rank] for rank in range(_SIZE)]

_POINTS_BY_COORDINATE = {coordinate: point for point, coordinate in COORDINATES.items()}


def get_offset_point(point: str, offset: Coordinate, distance: int = 1) -> str | None:
    """Return the point at `distance` times `offset` from `point`, whether or not a line leads there, or None."""
    x, y = COORDINATES[point]
    return _POINTS_BY_COORDINATE.get((x + distance * offset[0], y + distance * offset[1]))


@cache
def get_board(diagonals: str) -> nx.Graph[str]:
    """Return the graph of the cross, for a value of the rule option `diagonals`."""

    def has_line(point: str, dx: int, dy: int) -> bool:
        if not dx or not dy:
            return True
        if diagonals == "all":
            return all(get_offset_point(point, side) for side in [(dx, 0), (0, dy)])
        return diagonals == "alternating" and (sum(COORDINATES[point]) - sum(COORDINATES["e5"])) % 2 == 0

    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from((point, {"xy": coordinate}) for point, coordinate in COORDINATES.items())
    for point, offset in product(POINTS, COMPASS):
        if (neighbour := get_offset_point(point, offset)) and has_line(point, *offset):
            graph.add_edge(point, neighbour)
    nx.freeze(graph)
    return graph


def list_neighbours(graph: nx.Graph[str], point: str) -> list[str | None]:
    """Return the neighbour of `point` in each direction of COMPASS, or None where no line leads."""
    return [neighbour if (neighbour := get_offset_point(point, offset)) in graph[point] else None for offset in COMPASS]


def list_goose_steps(graph: nx.Graph[str], point: str, geese_diagonal: bool) -> list[str]:
    """Return the points to which a goose on `point` may step on an empty board."""
    x, y = COORDINATES[point]
    return [
        neighbour
        for neighbour in graph[point]
        if COORDINATES[neighbour][1] == y
        or (COORDINATES[neighbour][1] > y and (geese_diagonal or COORDINATES[neighbour][0] == x))
    ]


@cache
def get_symmetries() -> list[dict[str, str]]:
    """Return the automorphisms that preserve ranks, and so the geese's direction. They hold for any `diagonals`."""
    graph = nx.Graph(get_board("none"))
    nx.set_node_attributes(graph, {point: coordinate[1] for point, coordinate in COORDINATES.items()}, "rank")
    return list(nx.vf2pp_all_isomorphisms(graph, graph, node_label="rank"))
