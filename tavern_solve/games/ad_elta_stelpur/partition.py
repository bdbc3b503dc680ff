"""The slices of Ad Elta Stelpur: one for each pair of counter counts. A key is 8 * the mover's + the opponent's."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any, ClassVar

from _tavern_ext.ad_elta_stelpur import CODE_SCALE
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InputError
from tavern_solve.games.ad_elta_stelpur import solver
from tavern_solve.games.ad_elta_stelpur.game import AdEltaStelpur
from tavern_solve.tablebase.builder import Builder
from tavern_solve.tablebase.partition import BuildCost, Slice, SliceGroup
from tavern_solve.tablebase.probability.partition import RacePartition

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve.tablebase.build_context import BuildContext

_MAX_CAPTURES_PER_THROW = 4
_DISK_BYTES_PER_CELL = 3.6


def _make_slice(mover_count: int, opponent_count: int) -> Slice:
    return Slice(f"{mover_count}v{opponent_count}", 8 * mover_count + opponent_count)


class RingPartition(RacePartition):
    """The partition of Ad Elta Stelpur."""

    index_version = 1
    small_ending_size = 3
    puzzle_ending_size = 3
    scales: ClassVar = {4: CODE_SCALE}
    ignored_options = ("counters",)
    game: AdEltaStelpur

    def get_slice(self, key: int) -> Slice:
        return _make_slice(*divmod(key, 8))

    def parse_slice(self, name: str) -> Slice:
        if not (match := re.fullmatch(r"([0-9]{1,3}) ?vs?\.? ?([0-9]{1,3})", normalize_input(name).lower())):
            raise InputError(f"{format_value(name)} is not a slice. Write the counters of both sides, such as 3v2.")
        counts = list(map(int, match.groups()))
        for count in counts:
            self._check_counter_count(count)
        return _make_slice(*counts)

    def _check_counter_count(self, count: int) -> None:
        if not 1 <= count <= self.game.rules["counters"]:
            raise InputError(f"A side has from 1 to {self.game.rules['counters']} counters, not {count}.")

    def list_successors(self, slice: Slice) -> list[Slice]:
        mover_count, opponent_count = divmod(slice.key, 8)
        min_survivors = max(opponent_count - _MAX_CAPTURES_PER_THROW, 1)
        return [_make_slice(survivors, mover_count) for survivors in range(min_survivors, opponent_count + 1)]

    def list_endings(self, count: int) -> list[Slice]:
        self._check_counter_count(count)
        return [_make_slice(*counts) for counts in product(range(1, count + 1), repeat=2)]

    def get_progress_levels(self, keys: NDArray[Any]) -> NDArray[Any]:
        counter_totals: NDArray[Any] = keys // 8 + keys % 8
        return counter_totals

    def get_cell_runs(self, slice: Slice) -> list[tuple[int, int]]:
        rotation_counts = self.game.engine.count_rotations(slice.key % 8)
        column_count = self.count_cells(slice) // len(rotation_counts)
        return [(column_count * len(list(rows)), rotation_count) for rotation_count, rows in groupby(rotation_counts)]

    def estimate_cost(self, group: SliceGroup, threads: int) -> BuildCost:
        cell_count = sum(map(self.count_cells, group))
        # Fewer counters make fewer captures, so the bounds converge more slowly and fewer cells are resolved.
        nanoseconds_per_cell = 12_000 / sum(divmod(group[0].key, 8)) ** 1.2
        return BuildCost(
            0.01 + cell_count * nanoseconds_per_cell * 1e-9,
            solver.estimate_memory(self.game.engine, group, threads),
            int(cell_count * _DISK_BYTES_PER_CELL),
        )

    def create_builder(self, groups: Sequence[SliceGroup], context: BuildContext, memory: int | None) -> Builder:
        return partial(solver.solve_group, self.game.engine, self, context)
