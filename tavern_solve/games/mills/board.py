"""The Merrils board as a graph, and the mills and symmetries that follow from it."""

from functools import cache
from itertools import combinations

import networkx as nx

from tavern_solve.drawing.diagram import format_coordinate

_CENTRE = 3
_RING_OFFSETS = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]

# The order of points is the order of bits, and so part of the table format. The middle ring comes first
# because every symmetry preserves it: cells that are close in a slice are then close in the opponent's slice too.
_RING_RADII = (2, 1, 3)


@cache
def get_board() -> nx.Graph[str]:
    """Return the graph of three concentric rings, joined at their midpoints."""
    graph: nx.Graph[str] = nx.Graph()
    rings = {}
    for radius in _RING_RADII:
        coordinates = [(_CENTRE + radius * x, _CENTRE + radius * y) for x, y in _RING_OFFSETS]
        rings[radius] = [format_coordinate(coordinate) for coordinate in coordinates]
        graph.add_nodes_from((format_coordinate(coordinate), {"xy": coordinate}) for coordinate in coordinates)
        nx.add_cycle(graph, rings[radius])
    for midpoint in range(0, len(_RING_OFFSETS), 2):
        nx.add_path(graph, [rings[radius][midpoint] for radius in sorted(rings)])
    nx.freeze(graph)
    return graph


@cache
def get_mills() -> frozenset[frozenset[str]]:
    """Return each straight line of three points."""
    graph = get_board()
    coordinates = nx.get_node_attributes(graph, "xy")
    return frozenset(
        frozenset([middle, first, second])
        for middle in graph
        for first, second in combinations(graph[middle], 2)
        if all(
            a + b == 2 * m for a, b, m in zip(coordinates[first], coordinates[second], coordinates[middle], strict=True)
        )
    )


@cache
def get_symmetries() -> list[dict[str, str]]:
    """Return the automorphisms of the graph that preserve the mills."""
    return [
        mapping
        for mapping in nx.vf2pp_all_isomorphisms(get_board(), get_board())
        if all(frozenset(mapping[point] for point in mill) in get_mills() for mill in get_mills())
    ]
