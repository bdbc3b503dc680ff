"""The result of `ruin` as text."""

from fractions import Fraction

from tavern_solve._util.formatting import format_count
from tavern_solve.dice.ruin import LengthDistribution, Ruin
from tavern_solve.markov.rationals import format_fraction
from tavern_solve.reports.odds import format_dice, format_numeric_table, format_probability
from tavern_solve.reports.text import format_paragraph, join_sections

_MAX_FRACTION_LENGTH = 400


def format_ruin(result: Ruin) -> str:
    probabilities = {
        "ends with everything": result.ends_with_everything,
        "is first broke": result.first_broke,
        "is broke": result.broke,
        "has most coins": result.most_coins,
    }
    columns = {heading: list(map(format_probability, column)) for heading, column in probabilities.items() if column}
    if result.expected_coins:
        columns["expected coins"] = [f"{float(coins):,.4f}" for coins in result.expected_coins]
    rows = [(str(seat), *row) for seat, row in enumerate(zip(result.bankrolls, *columns.values(), strict=True), 1)]
    duration = "to the end" if result.rounds is None else f"for at most {format_count(result.rounds, 'round')}"
    is_exact = isinstance(result.ends_with_everything[0], Fraction)
    return join_sections(
        format_paragraph(f"{result.game.title} {duration}, with {format_dice(result)}."),
        format_numeric_table(("seat", "coins", *columns), rows),
        format_paragraph(_format_length(result)),
        _format_quantiles(result.lengths) if result.lengths else "",
        _format_fractions(result)
        if is_exact
        else format_paragraph(f"Before rounding, each figure is within {result.error * 1.05:.1e} of the exact value."),
    )


def _format_length(result: Ruin) -> str:
    if result.expected_rounds is None:
        if not any(result.ends_with_everything):
            return "This sitting cannot end: nobody can ever win every coin."
        never_ends = format_probability(result.never_ends or 0)
        return f"This sitting never ends {never_ends} of the time, so it has no expected length."
    text = f"It lasts {float(result.expected_rounds):,.4f} rounds on average."
    if result.unfinished is not None:
        text += f" Two or more players still have coins at the end {format_probability(result.unfinished)} of the time."
    return text


def _format_quantiles(lengths: LengthDistribution) -> str:
    if not (quantiles := lengths.quantiles):
        return "Under 1% of sittings end in that time."
    headings = ("share ended", *(f"{level:.0%}" for level in quantiles))
    return format_numeric_table(headings, [("by round", *quantiles.values())])


def _format_fractions(result: Ruin) -> str:
    values = {f"Seat {seat} ends with everything": value for seat, value in enumerate(result.ends_with_everything, 1)}
    if result.expected_rounds is not None:
        values["Rounds on average"] = result.expected_rounds
    texts = {label: format_fraction(Fraction(value)).removesuffix("/1") for label, value in values.items()}
    max_length = max(map(len, texts.values()))
    if max_length > _MAX_FRACTION_LENGTH:
        return format_paragraph(f"The exact fractions run to {max_length:,} characters. Add --json to see them.")
    return "\n".join(f"{label}: {text}" for label, text in texts.items())
