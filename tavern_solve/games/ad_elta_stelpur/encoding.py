"""The encoding of Ad Elta Stelpur, whose sides share one ring."""

from typing import override

from tavern_solve.arena.encoding_component import RaceEncoding
from tavern_solve.games.ad_elta_stelpur.game import POINT_COUNT, AdEltaStelpur


class AdEltaStelpurEncoding(RaceEncoding[AdEltaStelpur]):
    @override
    def count_points(self) -> int:
        return POINT_COUNT
