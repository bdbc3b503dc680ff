"""The parsing of dice weights."""

import numpy as np
import pytest

from tavern_solve import load_game
from tests.helpers.stakes import FAIR_DIE, LOADED_DIE


@pytest.mark.parametrize(
    "dice",
    [
        " 1, 1, 1, 1, 1, 2, ",
        "1 1 1 1 1 2",
        "1:1:1:1:1:2",
        "[1;1;1;1;1;2]",
        "\u201c.5,.5,0.5,0.50,5e-1,1\u201d",
        "1/7,1/7,1/7,1/7,1/7,2/7",
        "10%,10%,10%,10%,10%,20%",
        "1,1,1,1,1,2 + 3,3,3,3,3,6",
        ["Seat 1 = 1,1,1,1,1,2", "2=1,1,1,1,1,2"],
        ["1,1,1,1,1,2"] * 2,
        ["1", "1", "1", "1", "1", "2"],
        [1 / 7] * 5 + [2 / 7],
        [LOADED_DIE, LOADED_DIE],
        np.array([LOADED_DIE, LOADED_DIE]) / 7,
        {1: LOADED_DIE, 2: ["1,1,1,1,1,2", LOADED_DIE]},
    ],
    ids=str,
)
def test_weights_are_accepted_in_any_spelling(dice):
    assert load_game("hazard").parse_dice(dice) == ((LOADED_DIE, LOADED_DIE),) * 2


def test_dice_by_die_and_by_seat():
    dice_sets = load_game("hazard").parse_dice(["1,1,1,1,1,2", "3=Fair+1,1,1,1,1,2", "2=fair"])
    assert dice_sets == ((LOADED_DIE, LOADED_DIE), (FAIR_DIE, FAIR_DIE), (FAIR_DIE, LOADED_DIE))
