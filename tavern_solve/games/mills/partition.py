"""The slices of Merrils and Nine Men's Morris. ext/mills/index.pxd describes their keys and cells."""

import re
from typing import TYPE_CHECKING, NamedTuple

from _tavern_ext.mills import Index
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import BoardGame
from tavern_solve.errors import InputError
from tavern_solve.games.mills import board
from tavern_solve.games.mills.game import BITS, POINTS
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.partition import Phase, Slice

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SLICE_NAME_PATTERN = re.compile(r"(\d{1,3})(?:\+(\d{1,3}))?vs?\.?(\d{1,3})(?:\+(\d{1,3}))?")
_MAX_ENDING_PIECES = 3  # a side with no more than this is in the ending


class Material(NamedTuple):
    """The pieces on the board and in hand, of the side to move and of its opponent."""

    mover_count: int
    mover_hand: int
    opponent_count: int
    opponent_hand: int

    @classmethod
    def from_key(cls, key: int) -> Material:
        return cls(key & 15, key >> 4 & 15, key >> 8 & 15, key >> 12 & 15)

    @property
    def has_pieces_in_hand(self) -> bool:
        return bool(self.mover_hand or self.opponent_hand)

    @property
    def slice(self) -> Slice:
        name = ("{}+{}v{}+{}" if self.has_pieces_in_hand else "{0}v{2}").format(*self)
        return Slice(name, 1 << 16 | sum(count << 4 * index for index, count in enumerate(self)))

    def apply_quiet_move(self) -> Material:
        """Return the material after a move that captures nothing."""
        is_placing = self.mover_hand > 0
        return Material(
            self.opponent_count, self.opponent_hand, self.mover_count + is_placing, self.mover_hand - is_placing
        )

    def apply_capture(self) -> Material | None:
        """Return the material after a capture, or None if the mover has too few pieces for a mill or no victim."""
        successor = self.apply_quiet_move()
        if successor.opponent_count < 3 or not successor.mover_count:
            return None
        return successor._replace(mover_count=successor.mover_count - 1)


class MillPartition(BoardPartition):
    """One slice for each material, with no distinction between the colours."""

    index_version = 1
    small_ending_size = 4
    puzzle_ending_size = 5
    ignored_options = ("pieces",)

    def __init__(self, game: BoardGame) -> None:
        permutations = [[BITS[mapping[point]] for point in POINTS] for mapping in board.get_symmetries()]
        super().__init__(game, Index(game.engine, permutations))

    def is_lost(self, material: Material) -> bool:
        """Return True if the side to move has too few pieces."""
        return bool(material.mover_count + material.mover_hand < self.rules["min_pieces"])

    def get_slice(self, key: int) -> Slice:
        return Material.from_key(key).slice

    def get_phase(self, slice: Slice) -> Phase:
        material = Material.from_key(slice.key)
        if material.has_pieces_in_hand:
            return Phase(0, "placing")
        if min(material.mover_count, material.opponent_count) > _MAX_ENDING_PIECES:
            return Phase(1, "moving")
        return Phase(2, "ending")

    def randomize_side_to_move(self, records: NDArray[np.void], rng: np.random.Generator) -> None:
        """Swap colours where black must be the mover (it has the larger hand), and at random once placing is over."""
        coin_flips = rng.random(len(records)) < 0.5
        are_hands_empty = records["white_hand"] + records["black_hand"] == 0
        should_swap = (records["white_hand"] > records["black_hand"]) | (coin_flips & are_hands_empty)
        for white, black in ("white", "black"), ("white_hand", "black_hand"):
            records[white][should_swap], records[black][should_swap] = (
                records[black][should_swap],
                records[white][should_swap],
            )
        records["turn"][should_swap] = 1

    def parse_slice(self, name: str) -> Slice:
        match = _SLICE_NAME_PATTERN.fullmatch("".join(normalize_input(name).lower().split()))
        if not match:
            raise InputError(f"{format_value(name)} is not a slice. Write 5v4, or 5+2v4+3 with pieces in hand.")
        material = Material(*(int(count or 0) for count in match.groups()))
        if max(sum(material[:2]), sum(material[2:])) > (max_pieces := self.game.rules["pieces"]):
            raise InputError(f"There is no slice {name}: a side has at most {max_pieces} pieces under these rules.")
        return material.slice

    def list_successors(self, slice: Slice) -> list[Slice]:
        material = Material.from_key(slice.key)
        if self.is_lost(material):
            return []
        successors = [material.apply_quiet_move(), material.apply_capture()]
        return [successor.slice for successor in successors if successor and not self.is_lost(successor)]

    def list_endings(self, count: int) -> list[Slice]:
        min_pieces = self.rules["min_pieces"]
        max_pieces = self.game.rules["pieces"]
        if count < min_pieces:
            raise InputError(f"No ending has so few pieces: under these rules a side needs {min_pieces}.")
        piece_counts = range(min_pieces, min(count, max_pieces) + 1)
        return [
            Material(mover_count, 0, opponent_count, 0).slice
            for mover_count in piece_counts
            for opponent_count in piece_counts
        ]
