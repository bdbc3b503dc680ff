"""Ad Elta Stelpur: a chase round a ring of 24 points."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import permutations

from _tavern_ext.ad_elta_stelpur import RingEngine
from tavern_solve._util.text import format_value
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import IntegerOption
from tavern_solve.core.race_game import SIDES, RaceGame, Roll, Throw
from tavern_solve.drawing.tracks import Tracks
from tavern_solve.errors import InvalidMoveError
from tavern_solve.games.ad_elta_stelpur.drawing import create_ring_tracks

POINT_COUNT = 24
MAX_COUNTERS = 6

_RULEBOOK = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        "Two players chase each other round a ring of 24 points, with six counters each, throwing two dice in turn.",
        "Only ones, sixes and doubles count. For each 1 or 6, a counter may move a step of that length. A double "
        "moves two counters a step of its number, and a double six moves four.",
        "A step carries one counter. An enemy on the point that it reaches is taken off. A friend there sends the "
        "counter on, to the first empty point beyond.",
        "Whoever takes the last enemy counter wins on the spot.",
    ),
    readings=(
        "The source puts the sides in opposite corners. We line white up from point 1 and red from point 13. "
        "White throws first, and both travel towards higher numbers, with 1 following 24.",
        'The source says that counters "may" move. We make every step compulsory, or both sides could stand still '
        "for ever. A 1 and a 6 are played in either order, by any counters.",
        "The source has a double move two counters, and a double six four. We let one counter take several of "
        "those steps, as in backgammon.",
        "A counter that is sent on skips enemies as well as friends, and takes none of them.",
    ),
    notation=(
        "A position is points 1 to 24 (w, r and .), and the side about to throw: wwwwww......rrrrrr...... w",
        "A roll is the two dice: 61, 6,1 or 1-6.",
        "A move is the roll and its steps, each to the point where it ends: 61:6-12,12x13 or 42:pass.",
        "A slice is the counters of the side to throw against the other's: 5v4.",
    ),
)


def _create_roll(high: int, low: int) -> Roll:
    steps = [die for die in (high, low) if die in (1, 6) or high == low] * (2 if low == 6 else 1)
    orders = tuple(dict.fromkeys(permutations(steps)))
    return Roll(f"{high}{low}", Fraction(1 if high == low else 2, 36), Throw(orders))


class AdEltaStelpur(RaceGame):
    """A race in which each side tries to capture all the other's counters."""

    package = "tavern_solve.games.ad_elta_stelpur"
    name = "ad-elta-stelpur"
    title = "Ad Elta Stelpur"
    summary = "A chase round a ring with two dice, to the last counter."
    options = (IntegerOption("counters", MAX_COUNTERS, "Counters on each side at the start.", 1, MAX_COUNTERS),)
    rolls = tuple(_create_roll(high, low) for high in range(1, 7) for low in range(1, high + 1))
    example_move = "61:6-12,12x13"
    position_pattern = re.compile(r"(?:[wr.] ?){8}", re.IGNORECASE)
    winning_reason = "the other side has no counter left"

    @property
    def rulebook(self) -> Rulebook:
        return _RULEBOOK

    @cached_property
    def engine(self) -> RingEngine:
        return RingEngine(self.throws, piece_count=self.rules["counters"])

    def get_start_bitboards(self) -> tuple[int, int]:
        mask = (1 << self.rules["counters"]) - 1
        return mask, mask << POINT_COUNT // 2

    def parse_bitboards(self, text: str) -> tuple[int, int]:
        letters = re.sub(r"[ /|]", "", text)
        if invalid_letters := letters.strip("wr."):
            raise ValueError(f"a point is 'w', 'r' or '.', not {format_value(invalid_letters[0])}")
        if len(letters) != POINT_COUNT:
            raise ValueError(f"it has {len(letters)} points, and needs {POINT_COUNT}")
        for side in SIDES:
            if (count := letters.count(side[0])) > self.rules["counters"]:
                raise ValueError(f"{side} has {count} counters, and the rules give {self.rules['counters']}")
        white, red = (sum(1 << bit for bit, letter in enumerate(letters) if letter == side[0]) for side in SIDES)
        if not white | red:
            raise ValueError("neither side has a counter")
        return white, red

    def parse_roll_name(self, text: str) -> str:
        if not (match := re.fullmatch(r"[(\[]?([1-6]) ?(?:[-,;+/&x]|and)? ?([1-6])[)\]]?", text)):
            raise InvalidMoveError(f"{format_value(text)} is not a roll. Give both dice, each from 1 to 6, as in 6,1.")
        return "".join(sorted(match.groups(), reverse=True))

    def describe_roll(self, name: str) -> str:
        return f"double {name[0]}" if name[0] == name[1] else "-".join(name)

    def create_tracks(self, sides: Sequence[Sequence[int]], status: str) -> Tracks:
        return create_ring_tracks(POINT_COUNT, sides, status)
