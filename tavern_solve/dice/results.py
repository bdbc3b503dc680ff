"""The base class of the results about a stake game."""

from dataclasses import dataclass

from tavern_solve.dice.dice_set import DiceSet, format_dice_set
from tavern_solve.dice.sample_size import LoadedDiceTest, throws_to_catch
from tavern_solve.dice.stake_game import StakeGame, check_confidence
from tavern_solve.markov.rationals import to_json_value


@dataclass(frozen=True)
class StakeResult:
    """A result for one game and one set of dice at each seat. The fields of a subclass are its JSON keys."""

    game: StakeGame
    dice: tuple[DiceSet, ...]  # by seat

    @property
    def has_loaded_dice(self) -> bool:
        return set(self.dice) != {self.game.fair_dice}

    def catches(self, confidence: float = 0.95) -> list[LoadedDiceTest | None]:
        """Design a test that detects each seat's loaded dice.

        Args:
            confidence: The minimum probability of a correct decision, for fair and for loaded dice.

        Returns:
            For each seat, the result of `throws_to_catch`: None if its throws are distributed like fair ones.

        Raises:
            InputError: `confidence` is not from 0.6 to 0.9999.
        """
        check_confidence(confidence)
        if not self.has_loaded_dice:
            return [None] * len(self.dice)
        tests = {dice_set: throws_to_catch(dice_set, confidence) for dice_set in set(self.dice)}
        return [tests[dice_set] for dice_set in self.dice]

    def as_json(self) -> dict[str, object]:
        """Return the result as `--json` prints it, with fractions as text."""
        header = {"game": self.game.name, "rules": dict(self.game.rules), "dice": list(map(format_dice_set, self.dice))}
        return header | {key: to_json_value(value) for key, value in vars(self).items() if key not in header}
