"""The page of a stake game: the odds of one round and the ruin probabilities, with dice that can be loaded."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import accumulate

from flask import Blueprint
from markupsafe import Markup

from tavern_solve._util.text import format_value
from tavern_solve.core.registry import Component, get_component
from tavern_solve.dice.dice_set import DiceWeights, parse_numbers
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.ruin import Ruin, format_session_arguments, ruin
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.state import Deadline, DeadlineExceededError, get_app_state
from tavern_solve.explorer.urls import get_choice_param, get_int_param, get_text_param, load_requested_game
from tavern_solve.reports.charts import Bar, format_short_percent, render_bar_chart, render_line_chart
from tavern_solve.reports.html import format_percent
from tavern_solve.reports.odds import format_dice, format_sample_size

MAX_SEATS = 6
MAX_STATES = 100_000
MAX_ROUNDS = 10_000
RUIN_TIMEOUT_SECONDS = 2

_MAX_CURVE_POINTS = 120
_MAX_PRINTED_DENOMINATOR = 10**6

blueprint = Blueprint("dice", __name__)


class OddsCharts[GameType: StakeGame](Component, ABC):
    """The section of the page that shows the odds of one round."""

    module_name = "odds_charts"

    odds: StakeResult

    @abstractmethod
    def __init__(self, game: GameType, dice: DiceWeights, players: int) -> None:
        """Compute `odds`."""

    @abstractmethod
    def format_statistics(self) -> dict[str, str]:
        """Return the main numbers, by label."""

    @abstractmethod
    def render_charts(self) -> list[Markup]:
        """Return the charts, in page order."""


def format_exact_percent(probability: Fraction) -> str:
    """Format as a percentage, followed by the fraction if that is short."""
    fraction = f" ({probability})" if 1 < probability.denominator < _MAX_PRINTED_DENOMINATOR else ""
    return format_percent(probability, 2) + fraction


def render_probability_chart(title: str, probabilities: Mapping[str, Fraction | float]) -> Markup:
    bars = [Bar(label, float(probability)) for label, probability in probabilities.items()]
    return render_bar_chart(title, bars, formatter=format_short_percent)


def label_by_seat(values: Iterable[Fraction | float]) -> dict[str, float]:
    return {f"seat {seat}": float(value) for seat, value in enumerate(values, 1)}


@blueprint.get("/<stake_game:name>")
def show_odds(name: str) -> str:
    game = load_requested_game(name)
    # A game's override may reject bankrolls under its rules. The page then still shows the odds of one round.
    bankrolls = StakeGame.parse_bankrolls(game, get_text_param("bankrolls") or "10,10,10")
    if len(bankrolls) > MAX_SEATS:
        raise InputError(
            f"The explorer seats at most {MAX_SEATS}, got {len(bankrolls)} bankrolls. `tavern-solve ruin` takes more."
        )
    weights = [_read_weight(face) for face in range(1, len(game.fair_dice[0]) + 1)]
    differing_dice = get_text_param("dice")
    if differing_dice and set(weights) != {"1"}:
        raise InputError("Give either a weight for each face or dice that differ, not both. Clear one of them.")
    seat_choices = ["all", *map(str, range(1, MAX_SEATS + 1))]
    selected_seat = get_choice_param("seat", seat_choices) or "1"
    loaded_seats = range(1, len(bankrolls) + 1) if selected_seat == "all" else [int(selected_seat)]
    rounds = get_int_param("rounds", 1, MAX_ROUNDS)

    dice = dict.fromkeys(loaded_seats, differing_dice or weights)
    section = get_component(game, OddsCharts)(game, dice, len(bankrolls))
    statistics = section.format_statistics()
    if test := next(filter(None, section.odds.catches()), None):
        statistics["To catch the dice, 95% sure"] = format_sample_size(test)
    ruin_result, ruin_note = _solve_ruin(section.odds, bankrolls, rounds)
    return render_explorer_page(
        "dice",
        game,
        weights=weights,
        selected_seat=selected_seat,
        seat_choices=seat_choices,
        differing_dice=differing_dice or "",
        bankrolls=bankrolls,
        rounds=rounds,
        dice_description=format_dice(section.odds),
        round_statistics=statistics,
        round_charts=section.render_charts(),
        ruin_note=ruin_note,
        ruin_statistics=_format_ruin_statistics(ruin_result) if ruin_result else {},
        ruin_charts=_render_ruin_charts(ruin_result) if ruin_result else [],
        ruin_error=ruin_result.error if ruin_result else None,
    )


def _read_weight(face: int) -> str:
    """Return the request's weight for `face`. The field holds one number, so a comma is a decimal separator."""
    text = get_text_param(f"face{face}") or "1"
    weight = text.lower().replace(",", ".")
    if re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", text):
        raise InputError(
            f"The weight of face {face} is ambiguous: {format_value(text)} could be "
            f"{text.replace(',', '')} or {weight}. Write it without a comma."
        )
    try:
        parse_numbers([weight], "weight")
    except InputError:
        raise InputError(
            f"The weight of face {face} must be one number, such as 2, 1.5 or 1/6, not {format_value(text)}."
        ) from None
    return weight


def _solve_ruin(odds: StakeResult, bankrolls: tuple[int, ...], rounds: int | None) -> tuple[Ruin | None, str]:
    """Solve as much of the session as the page's limits allow. Return the result, and a note on what is missing."""
    result = None
    try:
        for lengths in (False, True):
            result = ruin(
                odds.game,
                bankrolls,
                dice=dict(enumerate(odds.dice, 1)),
                rounds=rounds,
                lengths=lengths,
                max_states=MAX_STATES,
                progress=Deadline(RUIN_TIMEOUT_SECONDS, get_app_state().closed),
            )
    except ChainTooLargeError, DeadlineExceededError:
        subject = "The spread of lengths" if result else "This sitting"
        arguments = format_session_arguments(odds.game, bankrolls, odds.dice, rounds) + ("" if rounds else " --lengths")
        return result, f"{subject} is more than the explorer works out. Run `tavern-solve ruin {arguments}`."
    except InputError as error:
        return result, str(error)
    return result, ""


def _format_ruin_statistics(result: Ruin) -> dict[str, str]:
    mean_length = result.expected_rounds
    statistics = {"Rounds, on average": "may never end" if mean_length is None else f"{float(mean_length):,.1f}"}
    if result.unfinished is not None:
        statistics["Unfinished at the end"] = format_percent(result.unfinished, 2)
    quantiles = result.lengths.quantiles if result.lengths else {}
    return statistics | {
        f"{level:.0%} are over by": f"round {quantiles[level]:,}" for level in (0.5, 0.9) if level in quantiles
    }


def _render_ruin_charts(result: Ruin) -> list[Markup]:
    probabilities = {
        "Ends with every coin": result.ends_with_everything,
        "Is the first to go broke": result.first_broke,
        "Is broke at the end": result.broke,
        "Has the most coins at the end": result.most_coins,
    }
    charts = [
        render_probability_chart(title, label_by_seat(values)) for title, values in probabilities.items() if values
    ]
    if result.lengths:
        points = list(enumerate(accumulate(map(float, result.lengths.ends_in_round), initial=0.0)))
        stride = -(-len(points) // _MAX_CURVE_POINTS)
        curves = {"over": [*points[:-1:stride], points[-1]]}
        charts.append(
            render_line_chart(
                "Sittings that are over", curves, x_label="round", formatter=format_short_percent, y_range=(0, 1)
            )
        )
    return charts
