"""Ahnu and Dhivu: a race up two dragons, thrown with three coins."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import comb

from _tavern_ext.ahnu_and_dhivu import DragonEngine
from tavern_solve._util.formatting import format_count
from tavern_solve._util.text import format_value
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import BooleanOption, IntegerOption
from tavern_solve.core.race_game import SIDES, RaceGame, Roll, Throw
from tavern_solve.drawing.tracks import Tracks
from tavern_solve.errors import InvalidMoveError, InvalidRulesError
from tavern_solve.games.ahnu_and_dhivu.drawing import create_dragon_tracks

SCORES = (0, 1, 3, 5)  # by the number of heads

_RULEBOOK = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        "Each of two players has a dragon of 25 holes, and five pieces that begin beside it.",
        "A throw is three coins. No heads scores nothing, one scores 1, two score 3 and three score 5.",
        "The score takes one piece that many holes forward, to an empty hole. A 5 may be spent on bringing a new "
        "piece into hole 1 instead, and it always brings another throw.",
        "The last five holes are the dragon's head, and filling them wins on the spot.",
    ),
    readings=(
        "White throws first. The dragons are separate, so neither player can hinder the other.",
        "A piece may jump others and may move on inside the head, but never beyond the last hole.",
        "A score that can be used must be. A 5 brings its extra throw whether it was used or not.",
        "In counting turns, extra throws belong to the turn that earned them, and the last turn counts in full.",
    ),
    notation=(
        "A position is white's holes, red's holes (- for none), and the side about to throw: 1,6,21/- r",
        "A roll is the score (0, 1, 3 or 5), or the three coins: HHT.",
        "A move is the score and its use: 5:enter, 3:1-4 or 0:pass.",
        "A slice is the holes that both sides' pieces have to go in all, entering counted as one: 40-to-go.",
    ),
)


class AhnuAndDhivu(RaceGame):
    """A race on two separate tracks, each ending in a head that its side must fill."""

    package = "tavern_solve.games.ahnu_and_dhivu"
    name = "ahnu-and-dhivu"
    title = "Ahnu and Dhivu"
    summary = "A race with three coins to fill the head of a dragon."
    options = (
        IntegerOption("holes", 25, "Holes in each dragon.", 2, 30),
        IntegerOption("pieces", 5, "Pieces on each side, and so holes in the head.", 1, 6),
        BooleanOption("must_move", True, "A player who can use a score has to."),
    )
    commands = (*RaceGame.commands, "alone")
    rolls = tuple(
        Roll(str(score), Fraction(comb(3, heads), 8), Throw(((score,) if score else (),), rolls_again=score == 5))
        for heads, score in enumerate(SCORES)
    )
    example_move = "3:1-4"
    position_pattern = re.compile(r"^[\W\d]*/|[\d-] ?/ ?[\d-].*\b(?:w|r|white|red)\b", re.IGNORECASE)
    winning_reason = "the dragon's head is full"

    def __init__(self, /, **rules: object) -> None:
        super().__init__(**rules)
        self.holes: int = self.rules["holes"]
        self.pieces: int = self.rules["pieces"]
        if self.pieces > self.holes:
            raise InvalidRulesError(f"{self.pieces} pieces do not fit in {self.holes} holes. Give fewer pieces.")

    @property
    def rulebook(self) -> Rulebook:
        return _RULEBOOK

    @cached_property
    def engine(self) -> DragonEngine:
        return DragonEngine(
            self.throws, point_count=self.holes, piece_count=self.pieces, must_move=self.rules["must_move"]
        )

    def get_start_bitboards(self) -> tuple[int, int]:
        return 0, 0

    def parse_bitboards(self, text: str) -> tuple[int, int]:
        parts = re.split(r"[/|\\]", text)
        if len(parts) != len(SIDES):
            raise ValueError("it needs one '/', between white's holes and red's")
        white, red = map(self._parse_holes, SIDES, parts, strict=False)
        if white == red == (1 << self.holes) - (1 << self.holes - self.pieces):
            raise ValueError("both heads are full, and the game ends with the first")
        return white, red

    def _parse_holes(self, side: str, text: str) -> int:
        tokens = [] if text.strip() == "-" else re.findall(r"[^ ,;]+", text)
        for token in tokens:
            if not (token.isdecimal() and 1 <= int(token) <= self.holes):
                raise ValueError(f"{side}'s holes must be numbers from 1 to {self.holes}, not {format_value(token)}")
        holes = set(map(int, tokens))
        if len(holes) < len(tokens):
            raise ValueError(f"{side} has two pieces in one hole")
        if len(holes) > self.pieces:
            raise ValueError(f"{side} has {len(holes)} pieces, and the rules give {self.pieces}")
        return sum(1 << hole - 1 for hole in holes)

    def parse_roll_name(self, text: str) -> str:
        if re.fullmatch(r"[ht](?:[ ,-]*[ht]){2}", text):
            return str(SCORES[text.count("h")])
        if text not in map(str, SCORES):
            raise InvalidMoveError(
                f"{format_value(text)} is not a roll. Give the score (0, 1, 3 or 5), or coins such as HHT."
            )
        return text

    def describe_roll(self, name: str) -> str:
        return f"{format_count(SCORES.index(int(name)), 'head')}, worth {name},"

    def create_tracks(self, sides: Sequence[Sequence[int]], status: str) -> Tracks:
        white, red = (self.pieces - len(side) for side in sides)
        return create_dragon_tracks(self.holes, self.pieces, sides, f"{status} To enter: white {white}, red {red}.")
