"""Expectimax, and the strength of the race players that use no tables."""

from functools import cache
from random import Random

import numpy as np
import pytest

from tavern_solve import Limits, RaceTablebase, Turn, load_game
from tavern_solve.arena.expectimax import ExpectimaxPlayer
from tavern_solve.arena.mcts import MctsPlayer
from tests.helpers.positions import (
    SMALL_DRAGON,
    SMALL_RING,
    list_playout_positions,
    list_unfinished_positions,
)


def compute_mean_regrets(player, positions):
    tables = RaceTablebase(player.game)
    regrets = []
    roll = "61" if player.game == SMALL_RING else "5"
    for position in positions:
        wins = {play.move: play.wins for play in tables.rank_moves(position, roll)}
        regrets.append(
            np.subtract(max(wins.values()), [wins[player.choose(Turn(position, roll))], np.mean([*wins.values()])])
        )
    return np.mean(regrets, axis=0)


@pytest.mark.parametrize("game", [SMALL_RING, SMALL_DRAGON], ids=repr)
def test_race_players_have_far_less_regret_than_random_moves(game):
    positions = Random(1).sample(list_unfinished_positions(game, 40), 150)
    player_regret, random_regret = compute_mean_regrets(ExpectimaxPlayer(game, Limits(depth=3)), positions)
    assert player_regret < random_regret / 10
    assert compute_mean_regrets(MctsPlayer(game, 1000), positions)[0] < random_regret / 2


@pytest.mark.parametrize(
    ("game", "depth"), [(SMALL_RING, 1), (load_game("ahnu-and-dhivu", holes=8, pieces=2), 5)], ids=repr
)
def test_expectimax_agrees_with_a_naive_implementation(game, depth):
    """The search follows only two moves for each roll, so it is exhaustive with two pieces, or at depth 1."""
    player = ExpectimaxPlayer(game)

    @cache
    def compute_naive_value(position, depth):
        if not depth or position.outcome():
            return player.estimate(position)
        best = max if position.turn == "white" else min
        return sum(
            roll.chance * best(compute_naive_value(child, depth - 1) for _, child in position.successors(roll))
            for roll in game.rolls
        )

    for position in list_playout_positions(game, 3)[::4]:
        assert player.estimate(position, depth) == pytest.approx(compute_naive_value(position, depth), abs=1e-6)


@pytest.mark.parametrize("limits", [Limits(time=0), Limits(nodes=0), Limits(depth=0), Limits(time=0.02, depth=100)])
def test_expectimax_ranks_every_move_under_any_limit(limits):
    game = load_game("ad-elta-stelpur")
    ranking = ExpectimaxPlayer(game, limits).rank_moves(game.start(), "61")
    assert sorted(dict(ranking)) == sorted(game.start().legal_moves("61"))
    assert 1 > ranking[0][1] > ranking[-1][1] > 0
