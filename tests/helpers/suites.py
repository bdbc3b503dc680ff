"""Cached grading suites of small games."""

from functools import cache

from tavern_solve import (
    load_game,
)
from tavern_solve.arena.grading.sampling import draw_suite

GAME = load_game("merrils", pieces=4)
RACE = load_game("ad-elta-stelpur", counters=3)


@cache
def get_suite(game=GAME):
    return draw_suite(game, 300, seed=1)
