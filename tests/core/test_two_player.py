"""The interface that board games and races share."""

from itertools import pairwise
from random import Random

import pytest

from tavern_solve import IllegalMoveError, InputError, InvalidMoveError, load_game
from tavern_solve.core.two_player import require_two_player_game
from tests.helpers.positions import KERNEL_GAME_NAMES, SMALL_RING, list_playout_positions


def test_move_list_cache_is_not_shared_between_positions():
    game = load_game("nine-mens-morris")
    for position, next_position in pairwise(list_playout_positions(game, 3)):
        moves = position.legal_moves()
        assert moves == list(map(game.format_move, game.engine.list_moves(position.state)))
        for move in set(moves) - set(map(game.format_move, game.engine.list_moves(next_position.state))):
            with pytest.raises(InputError):
                next_position.play(move)
            break


@pytest.mark.parametrize("name", KERNEL_GAME_NAMES)
def test_one_loop_plays_boards_and_races(name):
    game = require_two_player_game(name, "match")
    rng = Random(1)
    position = game.start()
    moves = []
    for _ in range(12):
        roll = game.draw_roll(rng)
        assert roll in game.roll_names
        assert position.turn in game.sides
        state, move = rng.choice(list(game.get_moves_by_state(position, roll).items()))
        assert move in position.legal_moves(roll)
        assert game.get_move_roll(move) == game.normalize_roll(roll) == roll
        canonical_move, position = game.make_move(position, move.rpartition(":")[2].upper(), roll)
        assert (canonical_move, position) == (move, game.create_position(state))
        moves.append(move)
    assert game.split_moves(f"1. {' '.join(moves)}") == game.split_movetext(" ".join(moves)) == moves
    assert game.position(moves=moves) == position


def test_board_game_draws_no_random_number_and_rejects_a_roll():
    game = load_game("merrils")
    rng = Random(1)
    assert game.draw_roll(rng) is None
    assert rng.getstate() == Random(1).getstate()
    for list_moves in (game.start().legal_moves, game.start().successors):
        with pytest.raises(InputError, match="merrils has no dice, so roll must be None, got '61'"):
            list_moves("61")


def test_move_must_be_a_string_that_plays_the_roll():
    with pytest.raises(InvalidMoveError, match="is a string"):
        SMALL_RING.make_move(SMALL_RING.start(), 3, "61")
    with pytest.raises(IllegalMoveError, match="does not play the roll, which is 61"):
        SMALL_RING.make_move(SMALL_RING.start(), "42:pass", "61")


def test_stake_game_is_not_a_two_player_game():
    with pytest.raises(InputError, match="`match` does not apply to hazard"):
        require_two_player_game("hazard", "match")
