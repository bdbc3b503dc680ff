"""The state that a worker process inherits from its parent."""

from tavern_solve import Turn, game_names, load_game
from tavern_solve.arena.isolated import IsolatedPlayer
from tavern_solve.core.registry import register_game, unregister_game


def test_worker_has_the_games_that_the_parent_registered():
    def list_games(position):
        return " ".join(game_names())

    game = load_game("merrils")
    register_game("extra-game", "tests.no_such_module:ExtraGame")
    try:
        with IsolatedPlayer(list_games, game) as player:
            assert player.choose(Turn(game.start())).split() == game_names()
    finally:
        unregister_game("extra-game")
