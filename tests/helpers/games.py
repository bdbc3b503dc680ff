"""The names of the two-player games, and their tablebases."""

from tavern_solve import RaceTablebase, Tablebase

BOARD_GAMES = ["merrils", "nine-mens-morris", "halatafl", "malnirala"]
RACES = ["ad-elta-stelpur", "ahnu-and-dhivu"]


def open_tables(game, directory, **options):
    """Open a single-threaded tablebase of the kind that `game` needs."""
    return (RaceTablebase if game.has_dice else Tablebase)(game, directory, threads=1, **options)
