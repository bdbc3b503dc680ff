"""The rules of Feathers: the hands, their ranking, and the division of the pot."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tavern_solve._util.text import format_suggestion, format_value, normalize_input
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import ChoiceOption, PermutationOption, SubsetOption
from tavern_solve.dice.dice_set import Numbers, create_fair_dice
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import InputError

HANDS = ("Eagle", "Falcon", "Buzzard", "Crow", "Chicken", "Pigeon")
# A variant in which, with fair dice, no hand beats a rarer one, and totals break every tie that they can.
FAIRER_RULES = {
    "order": ("Falcon", "Chicken", "Crow", "Eagle", "Pigeon", "Buzzard"),
    "by_total": ("Buzzard", "Crow", "Pigeon"),
}

_FOUR_OF_A_KIND = {4: "Falcon", 3: "Crow", 2: "Crow", 1: "Chicken"}
_RULEBOOK = Rulebook(
    source="the blog Stories From The First Watch",
    rules=(
        "In a round everybody throws four dice of four sides, and the hands are compared.",
        "From the top, the hands are: Eagle (one of each face), Falcon (all 4s), Buzzard (anything else that shows "
        "a 4), Crow (all 3s or all 2s), Chicken (all 1s) and Pigeon (the rest).",
        "Of two Buzzards, the one with the greater total is better.",
        "Play stops after as many rounds as were agreed, or when one player has all the coins.",
    ),
    readings=(
        "A Crow needs all four dice alike. Two 3s with two 2s are only a Pigeon.",
        "Only Buzzards are told apart by total. Any two Crows tie, and so do any two Pigeons.",
        "A round costs a coin from everyone who still has one, and the pot goes to the best hand.",
        "Players who tie for the lead throw again at no cost, within the same round (ties = reroll). Or else they "
        "divide the pot (ties = split), and throw for any odd coins until one of them gets them all.",
    ),
    notation=(
        "A hand is its faces or its name: --hand 4,4,3,1 or --hand crow",
        "A loaded die is a weight for each face from 1 to 4: --dice 1,1,1,2",
        "Dice that differ have + between them, and a seat's own dice follow its number: --dice 2=1,1,1,2",
    ),
)


class Rank(NamedTuple):
    """A class of throws that tie with each other. `total` is None unless totals break the ties of this hand."""

    hand: str
    total: int | None

    def __str__(self) -> str:
        return self.hand if self.total is None else f"{self.hand} {self.total}"


def classify_hand(faces: Iterable[int]) -> str:
    """Return the name of the hand that four faces form."""
    distinct_faces = set(faces)
    if len(distinct_faces) == 1:
        return _FOUR_OF_A_KIND[distinct_faces.pop()]
    return "Eagle" if len(distinct_faces) == 4 else "Buzzard" if 4 in distinct_faces else "Pigeon"


class Feathers(StakeGame):
    """Feathers. All seats throw in each round, so there is no caster."""

    package = "tavern_solve.games.feathers"
    name = "feathers"
    title = "Feathers"
    summary = "Four four-sided dice each, and the best bird takes the pot."
    options = (
        ChoiceOption("ties", "reroll", "Tied leaders throw again, or divide the pot.", ("reroll", "split")),
        PermutationOption("order", HANDS, "The hands, best first.", HANDS),
        SubsetOption("by_total", ("Buzzard",), "The hands in which a higher total breaks a tie.", HANDS),
    )
    fair_dice = create_fair_dice(die_count=4, face_count=4)

    @property
    def rulebook(self) -> Rulebook:
        return _RULEBOOK

    @cached_property
    def _rank_by_throw(self) -> Mapping[tuple[int, ...], Rank]:
        hands = {faces: classify_hand(faces) for faces in itertools.combinations_with_replacement(range(1, 5), 4)}
        return {
            faces: Rank(hand, sum(faces) if hand in self.rules["by_total"] else None) for faces, hand in hands.items()
        }

    @cached_property
    def ranks(self) -> list[Rank]:
        """All ranks, best first."""
        order = self.rules["order"]
        return sorted(set(self._rank_by_throw.values()), key=lambda rank: (order.index(rank.hand), -(rank.total or 0)))

    def get_rank_index(self, faces: Iterable[int]) -> int:
        """Return the index of a throw's rank in `ranks`."""
        return self.ranks.index(self._rank_by_throw[tuple(sorted(faces))])

    def parse_hand(self, hand: Numbers) -> list[int]:
        """Return the indices in `ranks` that match a hand such as "4,4,3,1", "4431", "Buzzard 12" or "Buzzard"."""
        text = normalize_input(hand if isinstance(hand, str) else " ".join(map(str, hand)))
        faces = [character for character in text if character not in " ,;-()[]"]
        if len(faces) == 4 and set(faces) <= set("1234"):
            return [self.get_rank_index(map(int, faces))]
        name = " ".join(text.split()).capitalize()
        if rank_indices := [index for index, rank in enumerate(self.ranks) if name in (rank.hand, str(rank))]:
            return rank_indices
        raise InputError(
            f"{format_value(hand)} is not a hand.{format_suggestion(name, HANDS)} "
            "Give four faces from 1 to 4, such as 4,4,3,1, or a name, such as Crow or Buzzard 12."
        )

    def settle_round(self, coins: Sequence[int], leaders: Collection[int]) -> tuple[list[int], int]:
        """Return each seat's gain from one round of a session, and the coins that the leaders must still throw for."""
        pot = sum(map(bool, coins))
        share = pot // len(leaders) if self.rules["ties"] == "split" or len(leaders) == 1 else 0
        gains = [share * (seat in leaders) - bool(bankroll) for seat, bankroll in enumerate(coins)]
        return gains, pot - share * len(leaders)
