"""The model of a board drawing: a laid-out graph and the pieces on it."""

from collections.abc import Mapping
from dataclasses import dataclass

from tavern_solve._util.lazy import nx

type BoardGraph = nx.Graph[str]  # an alias is not evaluated on import, so a race does not load NetworkX


type Coordinate = tuple[int, int]


@dataclass(frozen=True)
class Piece:
    """A kind of piece, and its appearance."""

    letter: str
    name: str
    is_dark: bool
    figure: str = ""  # the name of a chess piece, or empty for a disc
    emblem: str = ""  # SVG centred on the origin, drawn on the disc


@dataclass(frozen=True)
class Diagram:
    """A graph whose nodes have an `xy` of (file, rank), both from 0, and the pieces on its nodes.

    A graph with the attribute `chequered` is drawn as squares instead of lines, and its nodes may be `marked`.
    """

    graph: BoardGraph
    pieces: Mapping[str, Piece]
    caption: str = ""

    @property
    def coordinates(self) -> dict[str, Coordinate]:
        """The (file, rank) of each node."""
        return nx.get_node_attributes(self.graph, "xy")

    @property
    def is_chequered(self) -> bool:
        """Whether the board is drawn as squares."""
        return bool(self.graph.graph.get("chequered"))

    @property
    def marked_coordinates(self) -> set[Coordinate]:
        """The coordinates of the highlighted squares."""
        return {node["xy"] for node in self.graph.nodes.values() if node.get("marked")}

    @property
    def size(self) -> Coordinate:
        """The number of files and of ranks."""
        files, ranks = zip(*self.coordinates.values(), strict=True)
        return max(files) + 1, max(ranks) + 1


def format_file(file: int) -> str:
    """Return the letter of a zero-based file."""
    return chr(ord("a") + file)


def format_coordinate(coordinate: Coordinate) -> str:
    """Return the algebraic name, such as a1, of a zero-based (file, rank)."""
    return f"{format_file(coordinate[0])}{coordinate[1] + 1}"
