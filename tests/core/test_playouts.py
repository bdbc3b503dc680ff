"""Random playouts."""

from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from scipy.stats import chisquare

from tavern_solve import InputError, load_game, playouts
from tests.helpers.positions import (
    KERNEL_GAME_NAMES,
    SMALL_DRAGON,
    SMALL_RING,
    list_playout_positions,
    list_unfinished_positions,
)
from tests.helpers.support import list_naive_variants


def assert_move_distribution(position, probabilities):
    count = int(40 / min(probabilities.values()))
    ends = playouts(position, count, max_plies=1, seed=3).ends
    observed_counts = Counter(ends.view(f"V{ends.itemsize}").tolist())
    assert set(observed_counts) == set(probabilities), position
    if len(probabilities) > 1:
        assert (
            chisquare(
                [observed_counts[state] for state in probabilities],
                [count * probability for probability in probabilities.values()],
            ).pvalue
            > 1e-6
        )


@pytest.mark.parametrize(("name", "rules", "naive"), list_naive_variants())
def test_moves_are_uniformly_distributed(name, rules, naive):
    game = load_game(name, **rules)
    rng = Random(1)
    texts = [naive.make_random_position(rng) for _ in range(20)]
    for text in texts + list(map(str, rng.choices(list_playout_positions(game, 5, max_plies=150), k=20))):
        children = {game.position(child).state for child in naive.list_successors(text).values()}
        children = children or {game.position(text).state}
        assert_move_distribution(game.position(text), dict.fromkeys(children, 1 / len(children)))


@pytest.mark.parametrize("game", [SMALL_RING, SMALL_DRAGON, load_game("ahnu-and-dhivu", must_move=False)], ids=repr)
def test_race_rolls_follow_their_probabilities_and_moves_are_uniform(game):
    for position in Random(1).sample(list_unfinished_positions(game, 2), 15):
        probabilities = Counter()
        for roll in game.rolls:
            children = list(position.successors(roll))
            probabilities.update({child.state: float(roll.chance) / len(children) for _, child in children})
        assert_move_distribution(position, probabilities)


@pytest.mark.parametrize("name", KERNEL_GAME_NAMES)
def test_games_are_legal_and_do_not_depend_on_threads(name):
    game = load_game(name)
    starts = list_playout_positions(game, 1, max_plies=1)
    serial, parallel = (playouts(starts, 1500, max_plies=300, seed=7, threads=threads) for threads in (1, 3))
    assert all(
        getattr(serial, field).tobytes() == getattr(parallel, field).tobytes() for field in ("results", "plies", "ends")
    )
    assert serial.ends.tobytes() != playouts(starts, 1500, max_plies=300, seed=8).ends.tobytes()
    result = playouts(starts, 3, max_plies=300, seed=7, keep_positions=True)
    for index, records in enumerate(np.split(result.visited, np.cumsum(result.plies + 1)[:-1])):
        positions = game.from_array(records)
        assert (positions[0], positions[-1].state) == (starts[index // 3], result.ends[index].tobytes())
        assert all(child in dict(parent.successors()).values() for parent, child in pairwise(positions[:12]))
        winner = positions[-1].outcome() and positions[-1].outcome().winner
        assert result.results[index] == (0 if not winner else 1 if winner == positions[0].turn else -1)
        assert positions[-1].outcome() or len(positions) == 301


@pytest.mark.parametrize(
    ("start", "options"),
    [([], {}), ("a1", {}), (SMALL_RING.start(), {"count": 0}), (SMALL_RING.start(), {"max_plies": -1}),
     ([SMALL_RING.start(), SMALL_DRAGON.start()], {})],
)  # fmt: skip
def test_invalid_arguments_are_rejected(start, options):
    with pytest.raises(InputError):
        playouts(start, **options)
