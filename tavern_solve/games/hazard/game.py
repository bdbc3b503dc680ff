"""The rules of Hazard: the result of each throw, and the payments."""

from collections.abc import Sequence
from fractions import Fraction

from tavern_solve._util.text import format_value
from tavern_solve.core.game import Rulebook
from tavern_solve.core.options import ChoiceOption, SubsetOption
from tavern_solve.dice.dice_set import DiceSet, DiceWeights, Numbers, create_fair_dice, parse_numbers
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import InputError, InvalidRulesError

TOTALS = tuple(range(2, 13))
PAYOUTS = ("matched", "shared")
CRAPS_RULES = {"first_loses": (2, 3, 12), "later_wins": (), "later_loses": (7,)}  # the pass line bet

# The state of a game is one of these, or else the mark.
NO_MARK = 0
WON = 13
LOST = 14

_RULEBOOK = Rulebook(
    source="the HârnWorld article Tavern Games (Columbia Games, 2008)",
    rules=(
        "Everyone puts up a stake, and one player, the caster, throws a pair of six-sided dice.",
        "An opening 7 or 11 wins outright, and an opening 2 or 12 loses. Any other total, even 3, is the mark.",
        "With a mark set, the caster keeps throwing. The mark or an 11 wins. Otherwise a 2, 3, 7 or 12 loses.",
        "A caster who wins collects all the stakes.",
        "When the caster loses, each other player takes back their stake and an equal amount of the caster's "
        "money, and the dice pass on.",
    ),
    readings=(
        "The mark is looked for first, so a 3 wins when it is the mark.",
        "A caster who wins throws again, since only a loss is said to move the dice.",
        "With bankrolls, the stake is one coin each and the first seat begins. Whoever runs out leaves the table, "
        "and the dice skip that seat.",
        "A caster with too few coins to pay everyone plays against one player for each coin, beginning with the "
        "next seat. Bankrolls need payout = matched, because a coin cannot be shared.",
    ),
    notation=(
        "A loaded die is a weight for each face from 1 to 6: --dice 1,1,1,1,1,2",
        "Dice that differ have + between them, and a seat's own dice follow its number: --dice 2=1,1,1,1,1,2+fair",
    ),
)


class Hazard(StakeGame):
    """Hazard. In a session, one round is one game."""

    package = "tavern_solve.games.hazard"
    name = "hazard"
    title = "Hazard"
    summary = "Two dice, thrown by one caster against the table."
    options = (
        SubsetOption("first_wins", (7, 11), "Totals that win on the first throw.", TOTALS),
        SubsetOption("first_loses", (2, 12), "Totals that lose on the first throw.", TOTALS),
        SubsetOption("later_wins", (11,), "Totals that win on a later throw, as the mark does.", TOTALS),
        SubsetOption(
            "later_loses", (2, 3, 7, 12), "Totals that lose on a later throw, unless they are the mark.", TOTALS
        ),
        ChoiceOption(
            "payout",
            "matched",
            "With matched, the source's rule, a losing caster pays each player the amount of that player's stake. "
            "With shared, a house rule, the others split the caster's stake equally.",
            PAYOUTS,
        ),
    )
    fair_dice = create_fair_dice(die_count=2, face_count=6)

    def __init__(self, /, **rules: object) -> None:
        super().__init__(**rules)
        for phase in ("first", "later"):
            if conflicts := set(self.rules[f"{phase}_wins"]) & set(self.rules[f"{phase}_loses"]):
                raise InvalidRulesError(
                    f"{min(conflicts)} is in both {phase}_wins and {phase}_loses. Remove it from one of them."
                )

    @property
    def rulebook(self) -> Rulebook:
        return _RULEBOOK

    def get_next_state(self, mark: int, total: int) -> int:
        """Return the state after throwing `total`: WON, LOST or the mark. `mark` is NO_MARK for the first throw."""
        phase = "later" if mark else "first"
        if total == mark or total in self.rules[f"{phase}_wins"]:
            return WON
        return LOST if total in self.rules[f"{phase}_loses"] else mark or total

    def parse_seats(
        self, dice: DiceWeights, players: int | None, stakes: Numbers | None
    ) -> tuple[tuple[DiceSet, ...], list[Fraction]]:
        """Return the dice and the stake of each seat, for single games without bankrolls."""
        if stakes is None:
            dice_sets = self.parse_dice(dice, players)
            return dice_sets, [Fraction(1)] * len(dice_sets)
        amounts = parse_numbers(stakes, "stakes")
        if players not in (None, len(amounts)):
            raise InputError(f"players is {players}, so give {players} stakes, got {len(amounts)}.")
        if len(amounts) < 2 or min(amounts) <= 0:
            raise InputError(
                f"stakes must be at least two amounts above zero, such as 1,2,5, got {format_value(stakes)}."
            )
        return self.parse_dice(dice, len(amounts)), amounts

    def compute_gains(self, stakes: Sequence[Fraction], caster: int, caster_wins: bool, payout: str) -> list[Fraction]:
        """Return each seat's gain from a single game without bankrolls."""
        if caster_wins:
            gains = [-stake for stake in stakes]
        else:
            gains = list(stakes) if payout == "matched" else [stakes[caster] / (len(stakes) - 1)] * len(stakes)
        gains[caster] -= sum(gains)
        return gains

    def parse_bankrolls(self, bankrolls: Numbers) -> tuple[int, ...]:
        if self.rules["payout"] != "matched":
            raise InputError(
                f"bankrolls need payout=matched, got payout={self.rules['payout']}, because a coin cannot be divided. "
                "`odds` supports both payouts."
            )
        return super().parse_bankrolls(bankrolls)

    def settle_round(self, coins: Sequence[int], caster: int, caster_wins: bool) -> tuple[list[int], int]:
        """Return each seat's gain from one round of a session, and the next caster."""
        opponents = [seat for seat in [*range(caster + 1, len(coins)), *range(caster)] if coins[seat]]
        gains = [0] * len(coins)
        for seat in opponents[: coins[caster]]:
            gains[seat] = -1 if caster_wins else 1
        gains[caster] = -sum(gains)
        return gains, caster if caster_wins else opponents[0]
