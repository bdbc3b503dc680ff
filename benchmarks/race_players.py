"""Measures the races' players against the tables, which it builds if they are missing.

python benchmarks/race_players.py [--tables DIR] [--turns 1000]

The turns come from random games, and each has a choice. A move's loss is the win probability that it loses.
"""

import argparse
import random
import time

import numpy as np
from timing import report, report_machine

from tavern_solve import RaceTablebase, Turn, load_game, make_player, playouts

PLAYERS = ["random", "mcts:playouts=1000", *(f"search:depth={depth}" for depth in (1, 2, 3, 4))]


def sample_turns(game, count: int) -> list[Turn]:
    rng = random.Random(2)
    positions = game.from_array(playouts(game.start(), count // 5 + 1, seed=2, keep_positions=True).visited)
    turns: list[Turn] = []
    while len(turns) < count:
        turn = Turn(rng.choice(positions), game.draw_roll(rng), seed=len(turns))
        if len(turn.position.legal_moves(turn.roll)) > 1:
            turns.append(turn)
    return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tables")
    parser.add_argument("--turns", type=int, default=1000)
    arguments = parser.parse_args()
    report_machine()
    for game in map(load_game, ("ad-elta-stelpur", "ahnu-and-dhivu")):
        tables = RaceTablebase(game, arguments.tables)
        turns = sample_turns(game, arguments.turns)
        tables.solve()
        move_probabilities = [
            {play.move: play.wins for play in tables.rank_moves(turn.position, turn.roll)} for turn in turns
        ]
        for name in PLAYERS:
            player = make_player(name, game)
            started = time.perf_counter()
            moves = player.choose_all(turns)
            seconds_per_move = (time.perf_counter() - started) / len(turns)
            losses = 100 * np.array(
                [
                    max(probabilities.values()) - probabilities[move]
                    for probabilities, move in zip(move_probabilities, moves, strict=True)
                ]
            )
            error = 2 * losses.std() / len(losses) ** 0.5
            report(
                f"{game.name}, {name}", f"loses {losses.mean():.4f}% ± {error:.4f}, in {seconds_per_move * 1000:.2f} ms"
            )


if __name__ == "__main__":
    main()
