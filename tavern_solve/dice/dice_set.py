"""Fair and loaded dice, and the parsing of their weights and of other lists of numbers."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InputError

MAX_TOTAL_WEIGHT = 10**18

Die = tuple[int, ...]  # the weight of each face from 1, in lowest terms
DiceSet = tuple[Die, ...]  # the dice that one seat throws
Numbers = str | Iterable[int | float | Fraction | str]
DiceWeights = str | Iterable[Any] | Mapping[int, Any] | None

_NUMBER = re.compile(r"[-+]?(\d{1,30}/0*[1-9]\d{0,29}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})(e[-+]?\d{1,2})?)%?", re.ASCII)
_SEAT_ASSIGNMENT = re.compile(r"(?:seat)?\s*(\d{1,9})\s*=(.*)", re.DOTALL)


def parse_numbers(numbers: Numbers, name: str) -> list[Fraction]:
    """Parse an iterable of numbers, or text such as "1, 2.5, 1/6, 20%". Errors refer to the parameter `name`."""
    if isinstance(numbers, str):
        text = normalize_input(numbers).replace("\u2044", "/").strip("()[],; ")
        if re.search(r"[,;:]\s*[,;:]", text):
            raise InputError(f"A number is missing from the {name} {format_value(numbers)}.")
        # A comma may be a thousands or decimal separator if a zero follows it, or if another separator is also used.
        if re.search(r"\d,0\d", text) or (re.search(r"\d,\d", text) and re.search(r"\d(\s+|\s*[;:]\s*)\d", text)):
            raise InputError(
                f"The commas in the {name} {format_value(numbers)} are ambiguous. "
                "Use commas only between numbers: a thousand is 1000, and a half is 0.5."
            )
        numbers = re.findall(r"[^\s,;:]+", text)
    return [_parse_number(item, name) for item in (numbers if isinstance(numbers, Iterable) else [numbers])]


def _parse_number(value: object, name: str) -> Fraction:
    if isinstance(value, float) and math.isfinite(value):
        # The float 1 / 6 stands for exactly one sixth.
        simplest = Fraction(value).limit_denominator(10**9)
        return simplest if float(simplest) == value else Fraction(str(value))
    text = str(value).strip().lower()
    if not _NUMBER.fullmatch(text):
        raise InputError(f"The {name} must be numbers separated by commas, got {format_value(value)}.")
    return Fraction(text.rstrip("%")) / (100 if text.endswith("%") else 1)


def create_fair_dice(die_count: int, face_count: int) -> DiceSet:
    return ((1,) * face_count,) * die_count


def parse_dice_sets(dice: DiceWeights, fair_dice: DiceSet, seat_count: int | None) -> tuple[DiceSet, ...]:
    """Return the dice of each seat. If `seat_count` is None, there are as many seats as `dice` mentions, or two.

    `dice` is one dice set for all seats, a mapping from seats (from 1) to dice sets, or the values of --dice.
    A dice set is the weights that all of its dice share, or a list of weights for each die. In text, + separates dice.
    """
    by_seat, positional = _split_by_seat(dice)
    if seat_count is None:
        seat_count = max(2, len(positional), *(seat for seat in by_seat if isinstance(seat, int) and seat < 100))
    if len(positional) > 1 and (by_seat or len(positional) != seat_count):
        raise InputError(
            f"Got {len(positional)} dice sets without a seat. Give one for everyone, one for each of the {seat_count} "
            f"seats, or name the seats, as in 2={_format_example_die(fair_dice)}."
        )
    for seat in by_seat:
        if seat not in range(1, seat_count + 1):
            raise InputError(f"There is no seat {format_value(seat)} to give dice to. The seats are 1 to {seat_count}.")
    defaults = [_parse_dice_set(weights, fair_dice) for weights in positional] or [fair_dice]
    return tuple(
        _parse_dice_set(by_seat[seat + 1], fair_dice) if seat + 1 in by_seat else defaults[seat % len(defaults)]
        for seat in range(seat_count)
    )


def _split_by_seat(dice: DiceWeights) -> tuple[dict[int, Any], list[Any]]:
    """Separate the unparsed dice sets that name a seat from those that do not."""
    if dice is None or isinstance(dice, Mapping):
        return dict(dice or {}), []
    items: list[Any] = list(dice) if isinstance(dice, Iterable) and not isinstance(dice, str) else [dice]
    if not all(isinstance(item, str) for item in items) or all(map(_NUMBER.fullmatch, items)):
        return {}, [items]
    by_seat: dict[int, Any] = {}
    positional = []
    for item in items:
        if (match := _SEAT_ASSIGNMENT.fullmatch(normalize_input(str(item)).lower())) is None:
            positional.append(item)
        elif by_seat.setdefault(int(match[1]), match[2]) != match[2]:
            raise InputError(f"Seat {match[1]} is given dice twice.")
    return by_seat, positional


def _parse_dice_set(weights: Any, fair_dice: DiceSet) -> DiceSet:
    if isinstance(weights, str):
        dice = re.split(r"(?<![eE])\+", weights)
    else:
        dice = list(weights) if isinstance(weights, Iterable) else [weights]
        if not any(isinstance(die, Iterable) and not _NUMBER.fullmatch(str(die)) for die in dice):
            dice = [dice]
    if len(dice) not in (1, len(fair_dice)):
        raise InputError(
            f"Got weights for {len(dice)} dice. Give them once for all dice, or for each of the {len(fair_dice)}."
        )
    return tuple(_parse_die(die, fair_dice) for die in dice) * (len(fair_dice) // len(dice))


def _parse_die(die: Any, fair_dice: DiceSet) -> Die:
    if isinstance(die, str) and normalize_input(die).lower() == "fair":
        return fair_dice[0]
    weights = parse_numbers(die, "weights")
    if len(weights) != len(fair_dice[0]):
        raise InputError(
            f"A die needs {len(fair_dice[0])} weights, one for each face, got {len(weights)}. "
            f"Write {_format_example_die(fair_dice)}, with + between dice that differ."
        )
    if min(weights) < 0:
        raise InputError(f"A weight cannot be negative, got {min(weights)}.")
    if not any(weights):
        raise InputError("A die's weights cannot all be zero.")
    total = sum(weights)
    scale = math.lcm(*((weight / total).denominator for weight in weights))
    if scale > MAX_TOTAL_WEIGHT:
        raise InputError("The weights are too precise: as integers they must add up to at most 10^18. Round them.")
    return tuple(int(weight / total * scale) for weight in weights)


def _format_example_die(fair_dice: DiceSet) -> str:
    return "1," * (len(fair_dice[0]) - 1) + "2"


def format_dice_set(dice_set: DiceSet) -> str:
    """Format a dice set as a value of --dice."""
    dice = dice_set[:1] if len(set(dice_set)) == 1 else dice_set
    return "+".join("fair" if set(die) == {1} else ",".join(map(str, die)) for die in dice)


@lru_cache(maxsize=64)
def compute_throw_probabilities(dice_set: DiceSet) -> Mapping[tuple[int, ...], Fraction]:
    """Return the probability of each possible throw, keyed by its faces in descending order."""
    weights: Counter[tuple[int, ...]] = Counter()
    for faces in itertools.product(range(1, len(dice_set[0]) + 1), repeat=len(dice_set)):
        weight = math.prod(die[face - 1] for die, face in zip(dice_set, faces, strict=True))
        weights[tuple(sorted(faces, reverse=True))] += weight
    total = weights.total()
    return {throw: Fraction(weight, total) for throw, weight in weights.items() if weight}
