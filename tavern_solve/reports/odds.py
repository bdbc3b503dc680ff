"""The output of the `odds` command, and the formatting that the reports of stake games share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar

from tavern_solve._util.formatting import format_count
from tavern_solve.core.registry import Component
from tavern_solve.dice.dice_set import DiceWeights, format_dice_set
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.markov.rationals import to_json_value
from tavern_solve.reports.text import format_bullets, format_table, join_sections

if TYPE_CHECKING:
    from tavern_solve.dice.sample_size import LoadedDiceTest

_MAX_PRINTED_DENOMINATOR = 10**9


class OddsReport[GameType: StakeGame](Component, ABC):
    """The odds of one round, as JSON and as text. Neither importing nor creating it may load NumPy."""

    module_name = "odds_report"

    extra_options: ClassVar[Sequence[str]] = ()
    """The game's own options of the `odds` command. The constructor takes them as keyword arguments."""

    odds: StakeResult

    @abstractmethod
    def __init__(self, game: GameType, dice: DiceWeights, players: int | None) -> None:
        """Compute `odds`."""

    @abstractmethod
    def format_odds(self) -> str:
        """Return the text that precedes the loaded-dice tests."""

    def get_extra_json(self) -> dict[str, object]:
        """Return the JSON fields that `extra_options` add."""
        return {}

    def as_json(self, tests: Sequence[LoadedDiceTest | None]) -> dict[str, object]:
        """Return the command's JSON. `tests` is the result of `odds.catches`."""
        return self.odds.as_json() | {"catch": to_json_value(tests)} | self.get_extra_json()

    def format_text(self, tests: Sequence[LoadedDiceTest | None]) -> str:
        """Return the command's text. `tests` is the result of `odds.catches`."""
        items = [
            f"{format_dice_set(dice_set)}: {_format_test(test)}"
            for dice_set, test in dict(zip(self.odds.dice, tests, strict=True)).items()
            if dice_set != self.odds.game.fair_dice
        ]
        title = "To catch the loaded dice, a watcher who knows what to suspect needs:"
        return join_sections(self.format_odds(), format_bullets(title, items) if items else "")


def format_probability(probability: Fraction | float) -> str:
    """Format as a percentage. Only an impossible event shows as 0%, and only a certain one as 100%."""
    if probability in (0, 1):
        return f"{int(probability):.0%}"
    return "<0.001%" if probability < 5e-6 else ">99.999%" if probability > 1 - 5e-6 else f"{float(probability):.3%}"


def format_short_fraction(value: Fraction) -> str:
    """Format `value` as a fraction, or return "" if it is long. --json always has it."""
    return str(value) if value.denominator < _MAX_PRINTED_DENOMINATOR else ""


def format_with_fraction(value: Fraction, decimal_text: str | None = None) -> str:
    """Return `decimal_text`, by default `value` as a percentage, followed by the fraction if that is short."""
    decimal_text = decimal_text or format_probability(value)
    return f"{decimal_text} ({value})" if value.denominator > 1 and format_short_fraction(value) else decimal_text


def format_numeric_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Format a table with its first column aligned left, and the others right."""
    return format_table(headings, rows, right_aligned=headings[1:])


def format_dice(result: StakeResult) -> str:
    """Describe the dice of all seats in a phrase, such as "fair dice"."""
    descriptions = list(map(format_dice_set, result.dice))
    if len(set(descriptions)) == 1:
        return f"dice loaded {descriptions[0]}" if result.has_loaded_dice else "fair dice"
    return "dice " + "; ".join(f"{description} at seat {seat}" for seat, description in enumerate(descriptions, 1))


def format_sample_size(test: LoadedDiceTest) -> str:
    """Format the test's number of throws, to two significant digits if it is an approximation."""
    return format_count(test.throws, "throw") if test.checked else f"about {float(f'{test.throws:.2g}'):,.0f} throws"


def _format_test(test: LoadedDiceTest | None) -> str:
    if test is None:
        return "to tell the dice apart, since together they fall as fair ones do."
    if test.caught is None or test.false_alarm is None:
        return f"{format_sample_size(test)}. This is an estimate, too large to check."
    return (
        f"{format_sample_size(test)}. That catches them {format_probability(test.caught)} of the time, "
        f"and accuses fair dice {format_probability(test.false_alarm)}."
    )
