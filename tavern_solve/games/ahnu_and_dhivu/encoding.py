"""The encoding of Ahnu and Dhivu. Each side has its own track, so a row can hold a piece of both."""

from typing import override

from tavern_solve.arena.encoding_component import Observation, RaceEncoding
from tavern_solve.core.symmetry import Cells
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu


class AhnuAndDhivuEncoding(RaceEncoding[AhnuAndDhivu]):
    @override
    def count_points(self) -> int:
        return self.game.holes

    @override
    def fill_position_planes(self, planes: Observation, cells: Cells) -> None:
        planes[:, :, 0] = cells[:, : self.game.holes]
        planes[:, :, 1] = cells[:, self.game.holes :]
