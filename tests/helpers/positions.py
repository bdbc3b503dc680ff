"""Sample games and positions for the tests of playouts and of the players that use no tables."""

from tavern_solve import load_game, playouts

KERNEL_GAME_NAMES = ["nine-mens-morris", "halatafl", "malnirala", "ad-elta-stelpur", "ahnu-and-dhivu"]
SMALL_RING = load_game("ad-elta-stelpur", counters=3)
SMALL_DRAGON = load_game("ahnu-and-dhivu", holes=12, pieces=3)


def list_playout_positions(game, game_count, **options):
    """Return every position of `game_count` seeded random games."""
    return game.from_array(playouts(game.start(), game_count, seed=1, keep_positions=True, **options).visited)


def list_unfinished_positions(game, game_count):
    return [position for position in list_playout_positions(game, game_count) if not position.outcome()]
