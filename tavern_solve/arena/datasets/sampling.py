"""Samples the positions of a dataset, and splits them into a training set and a test set."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice

import numpy as np
from xxhash import xxh3_64_intdigest

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.playouts import playouts
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.symmetry import compute_canonical_keys
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.tablebase.base import BaseTablebase
from tavern_solve.tablebase.partition import Slice

_GAMES_PER_ROUND = 2000
_POSITIONS_PER_GAME = 16
_SPLIT_BATCH_SIZE = 1 << 15


def sample_uniformly(
    tablebase: BaseTablebase, slices: Sequence[Slice], count: int, rng: np.random.Generator
) -> list[bytes]:
    """Return up to `count` distinct non-terminal states, from each slice in proportion to its size."""
    if not slices:
        return []
    sizes = {slice: tablebase.partition.count_cells(slice) for slice in slices}
    terminal_allowance = count // 4 + 100
    states = tablebase.sample_states(sizes, count + terminal_allowance, rng)
    return list(islice(_filter_non_terminal(tablebase.game, states), count))


def sample_from_play(
    tablebase: BaseTablebase, slices: Sequence[Slice], count: int, rng: np.random.Generator
) -> list[bytes]:
    """Return up to `count` distinct non-terminal states of random games. Stop when a round adds almost none."""
    game = tablebase.game
    slice_keys = [slice.key for slice in slices]
    distinct_states: dict[bytes, None] = {}
    while (previous_count := len(distinct_states)) < count:
        seed = int(rng.integers(1 << 62))
        records = playouts(
            game.start(), _GAMES_PER_ROUND, seed=seed, threads=tablebase.threads, keep_positions=True
        ).visited
        assert records is not None
        indices = rng.permutation(np.flatnonzero(np.isin(tablebase.get_slice_keys(records), slice_keys)))
        sampled = records.view(f"V{records.itemsize}")[indices[: _GAMES_PER_ROUND * _POSITIONS_PER_GAME]]
        distinct_states.update(dict.fromkeys(_filter_non_terminal(game, sampled.tolist())))
        if len(distinct_states) - previous_count < _GAMES_PER_ROUND // 10:
            break
    states = list(distinct_states)
    return [states[index] for index in rng.permutation(len(states))[:count].tolist()]


def split_states(
    tablebase: BaseTablebase, states: Sequence[bytes], test_share: float
) -> tuple[list[bytes], list[bytes]]:
    """Return the training and test states. Only a hash of the symmetry class decides, so that all datasets agree."""
    splits: tuple[list[bytes], list[bytes]] = [], []
    test_threshold = int(test_share * 2**64)
    for batch in batched(states, _SPLIT_BATCH_SIZE, strict=False):
        keys = compute_canonical_keys(tablebase.game, tablebase.pack_records(batch))
        for state, key in zip(batch, keys.view(f"V{keys.shape[1]}").ravel().tolist(), strict=True):
            splits[xxh3_64_intdigest(key) < test_threshold].append(state)
    return splits


def _filter_non_terminal(game: TwoPlayerGame, states: Iterable[bytes]) -> Iterator[bytes]:
    """Ask the engine directly, which is much faster than creating a position for each state."""
    if isinstance(game, RaceGame):
        return (state for state in states if game.engine.get_winner(state) is None)
    assert isinstance(game, BoardGame)
    return (state for state in states if not game.engine.get_termination(state))
