"""Writes the standard results of a stake game as one small, reproducible JSON file."""

import os
import shlex
from abc import ABC, abstractmethod
from pathlib import Path

from tavern_solve._util.outputs import open_output
from tavern_solve.core.registry import Component, get_component
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.ruin import ruin
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import TavernError
from tavern_solve.tablebase.results import FORMAT, VERSION, serialize_results

DECIMAL_PLACES = 8  # few enough to be equal on every machine

_BANKROLLS = ((5, 5), (10, 10), (5, 15), (50, 50), (5, 5, 5), (10, 10, 10), (5, 10, 15), (5,) * 4, (3,) * 5, (2,) * 6)
_LOADED_BANKROLLS = ((10, 10), (10, 10, 10))


class OddsPublisher[GameType: StakeGame](Component, ABC):
    """Selects the results that `publish_odds` writes for a game."""

    module_name = "publish"

    @abstractmethod
    def compute_results(self, game: GameType) -> dict[str, object]:
        """Return the JSON fields that follow the file's header."""


def publish_odds(game: StakeGame, out: str | os.PathLike[str]) -> None:
    """Write the odds, loaded-dice tests and ruin probabilities of a game and of its documented variants.

    Args:
        game: A game that is played for coins.
        out: The path of the JSON file.

    Raises:
        InputError: `game` is not played for coins, or `out` cannot be written.
        TavernError: Under these rules, a ruin probability cannot be computed to 8 decimal places.
    """
    if not isinstance(game, StakeGame):
        raise game.make_unsupported_error("odds")
    header = {
        "format": FORMAT,
        "version": VERSION,
        "game": game.name,
        "rules": dict(game.rules),
        "command": f"tavern-solve odds {game.cli_arguments} --publish {shlex.quote(Path(out).name)}",
    }
    with open_output(out, "json") as file:
        results = get_component(game, OddsPublisher)().compute_results(game)
        file.write(serialize_results(header | results).encode())


def list_loaded_dice(game: StakeGame) -> list[list[int]]:
    """Return dice on which each face in turn is 1.2 times as likely as the others, then twice as likely."""
    faces = range(len(game.fair_dice[0]))
    return [[weight if face == loaded_face else 5 for face in faces] for weight in (6, 10) for loaded_face in faces]


def select_fields(result: StakeResult, *keys: str) -> dict[str, object]:
    """Return the given keys of the result's JSON."""
    fields = result.as_json()
    return {key: fields[key] for key in keys}


def summarize_loaded_result(result: StakeResult, *keys: str) -> dict[str, object]:
    """Return the dice, the given keys, and the number of throws that detect the first seat's dice."""
    test = result.catches()[0]
    return select_fields(result, "dice", *keys) | {"throws_to_catch": test and test.throws}


def compute_ruin_rows(game: StakeGame) -> list[dict[str, object]]:
    """Solve the standard bankrolls with fair dice, then some of them with loaded dice at the first seat."""
    loaded_dice = {1: list_loaded_dice(game)[-1]}
    return [
        *(_compute_ruin_row(game, bankrolls, None) for bankrolls in _BANKROLLS),
        *(_compute_ruin_row(game, bankrolls, loaded_dice) for bankrolls in _LOADED_BANKROLLS),
    ]


def _compute_ruin_row(
    game: StakeGame, bankrolls: tuple[int, ...], dice: dict[int, list[int]] | None
) -> dict[str, object]:
    result = ruin(game, bankrolls, dice=dice, lengths=True)
    if result.error > 10.0**-DECIMAL_PLACES / 2:
        raise TavernError(f"The bankrolls {bankrolls} cannot be solved to {DECIMAL_PLACES} decimals under these rules.")
    return select_fields(result, "bankrolls", *["dice"] * bool(dice)) | {
        "ends_with_everything": [round(probability, DECIMAL_PLACES) for probability in result.ends_with_everything],
        "first_broke": [round(probability, DECIMAL_PLACES) for probability in result.first_broke or ()],
        "expected_rounds": result.expected_rounds and round(result.expected_rounds, DECIMAL_PLACES),
        "error": 10.0**-DECIMAL_PLACES,
        "quantiles": result.lengths and result.lengths.quantiles,
    }
