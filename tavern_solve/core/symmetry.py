"""The symmetry component: positions encoded relative to the side to move, and their canonical keys."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from tavern_solve._util.lazy import np
from tavern_solve.core.registry import Component, get_component
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Records = NDArray[np.void]
type Cells = NDArray[np.uint8]
type Permutations = NDArray[np.intp]

_CHUNK_SIZE = 1 << 12


class Symmetry[GameT: TwoPlayerGame = Any](Component, ABC):
    """A game's symmetry group, acting on rows of *cells*.

    A row determines a position up to colour: one cell for each point, then any for what is off the board.
    """

    module_name = "symmetry"

    def __init__(self, game: GameT) -> None:
        self.game = game

    @abstractmethod
    def encode_cells(self, records: Records) -> Cells:
        """Return a new array with one row of cells for each record of a flat array."""

    @abstractmethod
    def compute_permutations(self) -> Permutations:
        """Return one permutation of the cells for each symmetry, including the identity."""

    @cached_property
    def permutations(self) -> Permutations:
        """The cached result of `compute_permutations`."""
        return self.compute_permutations()


@lru_cache(maxsize=64)
def get_symmetry(game: TwoPlayerGame) -> Symmetry:
    """Return the game's symmetry component."""
    return get_component(game, Symmetry)(game)


def compute_canonical_key(position: TwoPlayerPosition) -> bytes:
    """Return the lexicographically smallest image of the position's cells."""
    symmetry = get_symmetry(position.game)
    cells = symmetry.encode_cells(np.frombuffer(position.state, position.game.dtype))[0]
    images: list[bytes] = cells.take(symmetry.permutations).view(f"V{len(cells)}").ravel().tolist()
    return min(images)


def compute_canonical_keys(game: TwoPlayerGame, records: Records) -> Cells:
    """Return the canonical key of each valid record of a flat array, as one row of bytes each."""
    symmetry = get_symmetry(game)
    keys = symmetry.encode_cells(records)
    for start in range(0, len(keys), _CHUNK_SIZE):
        images = keys[start : start + _CHUNK_SIZE].take(symmetry.permutations, axis=1)
        smallest_indices = images.view(f"S{keys.shape[1]}")[..., 0].argmin(axis=1)
        keys[start : start + _CHUNK_SIZE] = images[np.arange(len(images)), smallest_indices]
    return keys


def build_permutations(
    points: Iterable[str], mappings: Sequence[Mapping[str, str]], fixed_cell_count: int = 0
) -> Permutations:
    """Convert mappings of `points` to permutations of cells, followed by cells that no symmetry moves."""
    indices = {point: index for index, point in enumerate(points)}
    fixed_indices = range(len(indices), len(indices) + fixed_cell_count)
    return np.array([[*(indices[mapping[point]] for point in indices), *fixed_indices] for mapping in mappings])


def unpack_bitboards(bitboards: NDArray[Any], bit_count: int) -> Cells:
    """Return the lowest `bit_count` bits of each bitboard as a row of zeros and ones."""
    data = np.ascontiguousarray(bitboards).view(np.uint8).reshape(len(bitboards), bitboards[:1].nbytes)
    return np.unpackbits(data, axis=1, count=bit_count, bitorder="little")


def order_by_turn(records: Records, first_field: str, second_field: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Given the fields of the first and second sides, return the values of the side to move and of its opponent."""
    first = records[first_field].T
    second = records[second_field].T
    return np.where(records["turn"], second, first).T, np.where(records["turn"], first, second).T
