"""Reference data and random variants for the tests of Hazard and Feathers."""

import json
import random

from tests.helpers.support import TESTS_DIRECTORY
from tests.oracles.stakes import FEATHERS_RULES

REFERENCE = json.loads((TESTS_DIRECTORY / "data/reference/stakes.json").read_text())
FAIR_DIE = (1,) * 6
LOADED_DIE = (1, 1, 1, 1, 1, 2)


def index_by_seat(dice_sets):
    return dict(enumerate(dice_sets, 1))


def make_random_variant(game_name, seed, seat_count):
    """Return random rules, and for each seat one of two random dice sets."""
    rng = random.Random(seed)
    die_count, face_count = (2, 6) if game_name == "hazard" else (4, 4)
    dice_sets = [
        tuple(tuple(rng.sample(range(face_count + 1), face_count)) for _ in range(die_count)) for _ in range(2)
    ]
    if game_name == "hazard":
        first = rng.sample(range(2, 13), 4)
        later = rng.sample(range(2, 13), 5)
        rules = {"first_wins": first[:2], "first_loses": first[2:], "later_wins": later[:1], "later_loses": later[1:]}
    else:
        hands = FEATHERS_RULES["order"]
        rules = {"ties": ("reroll", "split")[seed % 2], "order": rng.sample(hands, 6), "by_total": rng.sample(hands, 3)}
    return rules, [rng.choice(dice_sets) for _ in range(seat_count)]
