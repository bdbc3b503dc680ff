"""The slices of Halatafl. ext/halatafl/index.pxd describes their keys and cells."""

import re
from typing import NamedTuple

from _tavern_ext.halatafl import Index
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.core.board_game import BoardGame
from tavern_solve.errors import InputError
from tavern_solve.games.halatafl import board
from tavern_solve.games.halatafl.board import BITS, POINTS
from tavern_solve.games.halatafl.game import FOX, GEESE, MAX_GEESE
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.partition import Phase, Slice

UNPLACED = 2

_NAME_FORMATS = {FOX: "Fv{}", GEESE: "{}vF", UNPLACED: "+Fv{}"}


class Material(NamedTuple):
    """The number of geese, and the side to move: FOX, GEESE, or UNPLACED if the fox is still to be placed."""

    goose_count: int
    mover: int

    @classmethod
    def from_key(cls, key: int) -> Material:
        return cls(key >> 2 & 63, key & 3)

    @property
    def slice(self) -> Slice:
        return Slice(_NAME_FORMATS[self.mover].format(self.goose_count), 1 << 8 | self.goose_count << 2 | self.mover)


class HalataflPartition(BoardPartition):
    """Three slices for each number of geese: with either side to move, and before the fox is placed."""

    index_version = 1
    small_ending_size = 5
    puzzle_ending_size = 6

    def __init__(self, game: BoardGame) -> None:
        permutations = [[BITS[mapping[point]] for point in POINTS] for mapping in board.get_symmetries()]
        super().__init__(game, Index(game.engine, permutations))

    def get_slice(self, key: int) -> Slice:
        return Material.from_key(key).slice

    def get_phase(self, slice: Slice) -> Phase:
        goose_count = Material.from_key(slice.key).goose_count
        return Phase(-goose_count, "1 goose" if goose_count == 1 else f"{goose_count} geese")

    def parse_slice(self, name: str) -> Slice:
        normalized_name = re.sub(r"vs\.?", "v", "".join(normalize_input(name).lower().split()))
        for mover, name_format in _NAME_FORMATS.items():
            pattern = r"(\d{1,3})".join(map(re.escape, name_format.lower().split("{}")))
            if match := re.fullmatch(pattern, normalized_name):
                if int(match[1]) > MAX_GEESE:
                    raise InputError(f"There is no slice {name}: the game has {MAX_GEESE} geese.")
                return Material(int(match[1]), mover).slice
        raise InputError(f"{format_value(name)} is not a slice. Write 5vF, Fv5, or +Fv5 before the fox is placed.")

    def list_successors(self, slice: Slice) -> list[Slice]:
        goose_count, mover = Material.from_key(slice.key)
        min_geese = self.rules["min_geese"]
        if mover == GEESE:
            return [Material(goose_count, FOX).slice] if goose_count >= min_geese else []
        max_captures = 0 if mover == UNPLACED else goose_count if self.rules["multi_jump"] else 1
        survivor_counts = range(max(goose_count - max_captures, min_geese), goose_count + 1)
        return [Material(survivor_count, GEESE).slice for survivor_count in survivor_counts]

    def list_endings(self, count: int) -> list[Slice]:
        min_geese = self.rules["min_geese"]
        if count < min_geese:
            raise InputError(f"No ending has so few geese: under these rules they need {min_geese}.")
        goose_counts = range(min_geese, min(count, MAX_GEESE) + 1)
        return [Material(goose_count, mover).slice for goose_count in goose_counts for mover in (GEESE, FOX)]
