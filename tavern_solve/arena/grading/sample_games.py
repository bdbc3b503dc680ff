"""Fast games between weak players, as a source of positions that arise in play."""

import random
from collections.abc import Sequence

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.search.searcher import Searcher

_MAX_BOARD_PLIES = 200
_MAX_RACE_PLIES = 1000
_RANDOM_MOVE_PROBABILITY = 0.25
_NODES_PER_MOVE = 50


def play_sample_games(
    game: TwoPlayerGame, start_states: Sequence[bytes], max_plies: int | None, seed: int
) -> list[list[bytes]]:
    """Play one game from each of `start_states`, and return the states before its moves."""
    rng = random.Random(seed)
    if isinstance(game, RaceGame):
        return _play_races(game, start_states, max_plies or _MAX_RACE_PLIES, rng)
    assert isinstance(game, BoardGame)
    return _play_board_games(game, start_states, max_plies or _MAX_BOARD_PLIES, rng)


def _play_board_games(
    game: BoardGame, start_states: Sequence[bytes], max_plies: int, rng: random.Random
) -> list[list[bytes]]:
    """Play a mixture of random moves and a shallow search's."""
    searcher = Searcher(game, threads=1, hash_mb=1)
    histories = []
    for state in start_states:
        records = searcher.play_out(
            game.create_position(state),
            nodes=_NODES_PER_MOVE,
            plies=max_plies,
            seed=rng.getrandbits(63),
            randomness=_RANDOM_MOVE_PROBABILITY,
        )
        histories.append(records.view(f"V{records.itemsize}").tolist()[:-1])
    return histories


def _play_races(game: RaceGame, start_states: Sequence[bytes], max_plies: int, rng: random.Random) -> list[list[bytes]]:
    """Play every roll at random."""
    engine = game.engine
    throw_indices = [game.throws.index(roll.throw) for roll in game.rolls]
    probabilities = [float(roll.chance) for roll in game.rolls]
    histories = []
    for state in start_states:
        history: list[bytes] = []
        while len(history) < max_plies and engine.get_winner(state) is None:
            history.append(state)
            state = rng.choice(engine.list_moves(state, rng.choices(throw_indices, probabilities)[0]))[1]
        histories.append(history)
    return histories
