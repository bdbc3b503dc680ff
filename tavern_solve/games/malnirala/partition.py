"""The slices of Malnirala. ext/malnirala/index.pxd describes their keys and cells.

With pawns, the side to move matters unless a symmetry of the cross reverses the ranks. So the index returns a *position
key*, which has a flag if the position has pawns and black is to move, and `get_slice` maps that to a slice.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement, product
from typing import TYPE_CHECKING, Any, NamedTuple

from _tavern_ext.malnirala import Index, get_slice_shape
from tavern_solve._util.formatting import format_size
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import BoardGame
from tavern_solve.errors import InputError
from tavern_solve.games.malnirala import board
from tavern_solve.games.malnirala.board import BITS, SQUARES
from tavern_solve.games.malnirala.notation import PIECE_LETTERS
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.loader import SliceTooLargeError
from tavern_solve.tablebase.partition import Phase, Slice
from tavern_solve.tablebase.plan import build_dependency_graph

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SLICE_NAME_PATTERN = re.compile(r"([KRBP]{1,50})(?:VS?\.?|-)([KRBP]{1,50})(?::(W|B|WHITE|BLACK))?")
_COUNT_BITS = 7
_BLACK_POSITION_FLAG = 1 << 56  # in a position key
_BLACK_SLICE_FLAG = 1 << 57  # in the key of a slice whose name ends in :b
_FOUR_PIECE_PUZZLE_ENDINGS = ("KRvKB", "KRvKR", "KKvKR")  # quick to build only with the symmetry of the default cross


class Material(NamedTuple):
    """The piece letters of the side to move and of its opponent, each in the order of KINDS."""

    mover: str
    opponent: str
    is_black_to_move: bool = False

    @classmethod
    def from_key(cls, key: int) -> Material:
        letters = [letter * (key >> _COUNT_BITS * index & 127) for index, letter in enumerate(2 * PIECE_LETTERS)]
        return cls(
            "".join(letters[: len(PIECE_LETTERS)]), "".join(letters[len(PIECE_LETTERS) :]), key >= _BLACK_POSITION_FLAG
        )

    @property
    def slice(self) -> Slice:
        counts = [side.count(letter) for side in self[:2] for letter in PIECE_LETTERS]
        key = sum(count << _COUNT_BITS * index for index, count in enumerate(counts))
        material = Material.from_key(key)
        return Slice(
            f"{material.mover}v{material.opponent}{':b' * self.is_black_to_move}",
            key | _BLACK_SLICE_FLAG * self.is_black_to_move,
        )

    @property
    def has_pawns(self) -> bool:
        return "P" in self.mover + self.opponent

    @property
    def twin(self) -> Material:
        return Material(self.opponent, self.mover, not self.is_black_to_move)

    def generate_exits(self) -> Iterator[Material]:
        """Yield the material after each capture, promotion or both that does not end the game."""
        promotions = [self.mover.replace("P", letter, 1) for letter in "RB"]
        captures = [self.opponent.replace(letter, "", 1) for letter in PIECE_LETTERS]
        for mover, opponent in product([self.mover, *promotions], [self.opponent, *captures]):
            if "K" in opponent and (mover, opponent) != self[:2]:
                yield Material(opponent, mover, not self.is_black_to_move)


class SliceShape(NamedTuple):
    """The dimensions of a slice. ext/malnirala/index.pxd and rows.pxd define the terms."""

    anchor_count: int
    rows_per_anchor: float
    lead_count: int
    turn: int


class _Index(Index):
    """An index whose verification accepts tables by slice key."""

    can_swap_colours: bool
    """Whether a symmetry reverses the ranks, so that colours can be swapped even with pawns."""

    def add_position_keys(self, tables: Mapping[int, NDArray[Any]]) -> dict[int, NDArray[Any]]:
        """Return `tables`, with the position key for black to move added for each table that holds such positions."""
        black_keys = [
            key
            for key in tables
            if Material.from_key(key).has_pawns and (self.can_swap_colours or key & _BLACK_SLICE_FLAG)
        ]
        return {**tables, **{key & ~_BLACK_SLICE_FLAG | _BLACK_POSITION_FLAG: tables[key] for key in black_keys}}

    def verify_cells(
        self, key: int, tables: dict[int, NDArray[Any]], cells: NDArray[np.int64]
    ) -> tuple[int, int, int] | None:
        return super().verify_cells(key, self.add_position_keys(tables), cells)


class MalniralaPartition(BoardPartition):
    """One slice for each material, and a second for black to move where colours cannot be swapped."""

    index_version = 1
    small_ending_size = 3
    puzzle_ending_size = 3
    ignored_options = ("start",)
    index: _Index

    def __init__(self, game: BoardGame) -> None:
        mappings = board.compute_symmetries(game.board)
        super().__init__(game, _Index(game.engine, [[BITS[image[square]] for square in SQUARES] for image in mappings]))
        self.index.can_swap_colours = any({image["a1"], image["j1"]} == {"a10", "j10"} for image in mappings)

    def get_canonical_slice(self, material: Material) -> Slice:
        """Return the slice that is solved for `material`. It has white to move wherever colours can be swapped."""
        is_black_to_move = material.is_black_to_move and material.has_pawns and not self.index.can_swap_colours
        return material._replace(is_black_to_move=is_black_to_move).slice

    def list_exits(self, slice: Slice) -> list[Slice]:
        """Return the slices that a capture or a promotion leads to."""
        return list(dict.fromkeys(map(self.get_canonical_slice, Material.from_key(slice.key).generate_exits())))

    def get_shape(self, slice: Slice) -> SliceShape:
        return SliceShape(*get_slice_shape(self.index, slice.key))

    def get_slice(self, key: int) -> Slice:
        material = Material.from_key(key)
        return material.slice if key & _BLACK_SLICE_FLAG else self.get_canonical_slice(material)

    def get_phase(self, slice: Slice) -> Phase:
        material = Material.from_key(slice.key)
        piece_count = len(material.mover) + len(material.opponent)
        return Phase(-piece_count, f"{piece_count} pieces")

    def list_puzzle_endings(self) -> list[Slice]:
        if "cross" in self.game.house_rules:
            return super().list_puzzle_endings()
        slices = [*self.list_endings(self.puzzle_ending_size), *map(self.parse_slice, _FOUR_PIECE_PUZZLE_ENDINGS)]
        return sorted(build_dependency_graph(self, slices))

    def parse_slice(self, name: str) -> Slice:
        match = _SLICE_NAME_PATTERN.fullmatch("".join(normalize_input(name).upper().split()))
        if not match:
            raise InputError(
                f"{format_value(name)} is not a slice. Write KRvK or KPvKB:b, with the pieces K, R, B and P."
            )
        if "K" not in match[1] or "K" not in match[2]:
            raise InputError(f"There is no slice {name}: each side needs a king.")
        return self._require_indexable(Material(match[1], match[2], match[3] in ("B", "BLACK")).slice)

    def list_successors(self, slice: Slice) -> list[Slice]:
        """Return the slices that `slice` depends on.

        A position with an en passant right has no cell, so the successors of such a position are included.
        """
        material = Material.from_key(self._require_indexable(slice).key)
        twin = self.get_canonical_slice(material.twin)
        successors = [twin, *self.list_exits(slice)]
        if "P" in material.mover and "P" in material.opponent:
            successors += self.list_exits(twin)
        if (canonical_slice := self.get_canonical_slice(material)) != slice:
            successors.append(canonical_slice)
        return list(dict.fromkeys(successors))

    def list_endings(self, count: int) -> list[Slice]:
        if count < 2:
            raise InputError("No ending has so few pieces: there are at least two kings.")
        slices = []
        for piece_count in range(2, count + 1):
            for mover_count, is_black_to_move in product(range(1, piece_count), (False, True)):
                opponent_count = piece_count - mover_count
                for mover, opponent in product(_list_piece_sets(mover_count), _list_piece_sets(opponent_count)):
                    slice = self.get_canonical_slice(Material(mover, opponent, is_black_to_move))
                    slices.append(self._require_indexable(slice))
        return list(dict.fromkeys(slices))

    def _require_indexable(self, slice: Slice) -> Slice:
        """Return `slice`, or raise SliceTooLargeError if it has too many cells to index."""
        if self.count_cells(slice):
            return slice
        shape = self.get_shape(slice)
        cell_count = shape.anchor_count * shape.rows_per_anchor * len(SQUARES)
        size = format_size(cell_count) if cell_count < 1e18 else f"{cell_count:.0e} bytes"
        raise SliceTooLargeError(
            f"That needs the table {slice}, which is too large to build: it has about {cell_count:.1e} cells, and "
            f"would take over {size} of memory. Only endings can be solved: choose one of about five pieces."
        )


def _list_piece_sets(count: int) -> list[str]:
    return ["K" + "".join(others) for others in combinations_with_replacement(PIECE_LETTERS, count - 1)]
