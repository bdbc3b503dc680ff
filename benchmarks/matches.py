"""The match runner's cost, and the sequential test's error rates: python benchmarks/matches.py [overhead] [sprt]"""

import json
import math
import random
import statistics
import subprocess
import sys
import time
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.optimize import brentq
from timing import PROGRAM, report, report_machine, run_command

from tavern_solve import Turn, load_game, match
from tavern_solve.arena.matches.statistics import Sprt, estimate_elo
from tavern_solve.arena.players.engine import EnginePlayer

# It looks its move up, so that nearly all of a match's time is the runner's and the pipes'.
BOOK_ENGINE = """
import json, sys
book = json.load(open(sys.argv[1]))
for line in sys.stdin:
    if line.startswith("position"):
        position = line
    elif line.startswith("go"):
        print("bestmove", book[position + line], flush=True)
    elif line.startswith(("ugi\\n", "isready")):
        print("ugiok" if line[0] == "u" else "readyok", flush=True)
    elif line.startswith("quit"):
        break
"""
GAMES = {"merrils": 400, "halatafl": 400, "malnirala": 200, "ad-elta-stelpur": 100, "ahnu-and-dhivu": 200}


def choose_by_hash(position, moves, turn):
    return moves[zlib.crc32(position.state, len(turn.moves)) % len(moves)]


def iterate_requests(record):
    """Yield the commands that an engine receives before each move of `record`, with that move."""
    formatter = EnginePlayer(record.game, "unused")
    positions = record.positions()
    for ply, move in enumerate(record.moves):
        turn = Turn(positions[ply], earlier=positions[:ply], moves=record.moves[:ply])
        roll = f" roll {move.partition(':')[0]}" if ":" in move else ""
        yield f"{formatter.position_command(turn)}\ngo{roll} movetime 100\n", move


def time_bare_loop(command, requests):
    """Time a loop that sends the same commands and does nothing else."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:
        print("isready", file=engine.stdin, flush=True)
        engine.stdout.readline()
        started = time.perf_counter()
        for commands, _ in requests:
            engine.stdin.write(commands)
            engine.stdin.flush()
            engine.stdout.readline()
        return time.perf_counter() - started


def measure_overhead(directory):
    for name, games in GAMES.items():
        game = load_game(name)
        records = match(game, choose_by_hash, choose_by_hash, games=games, seed=1, in_process=True).records
        requests = [pair for record in records for pair in iterate_requests(record)]
        (book := directory / "book.json").write_text(json.dumps(dict(requests)))
        command = [sys.executable, "-c", BOOK_ENGINE, str(book)]
        engine = EnginePlayer(game, command, name="book")
        times = []
        record_time = lambda _, times=times: times.append(time.perf_counter())  # noqa: E731
        result = match(game, engine, engine, games=games, seed=1, threads=1, out=directory / name, report=record_time)
        assert [record.moves for record in result.records] == [record.moves for record in records]
        match_microseconds = (times[-1] - times[0]) / sum(len(record.moves) for record in records[2:]) * 1e6
        loop_microseconds = time_bare_loop(command, requests) / len(requests) * 1e6
        measured = f"{match_microseconds:.0f} µs a move in all; a bare loop takes {loop_microseconds:.0f}"
        report(f"runner, pipes and engine, {name}", measured)
    for games in (2, 20_000):
        usage = run_command(
            [*PROGRAM, "match", "merrils", "random", "random", "--games", games, "--out", directory / str(games)]
        )
        report(f"match merrils random random --games {games}", f"{usage.wall:.2f} s")


def compute_pair_probabilities(elo, model, even_probabilities):
    """Return the probabilities of a pair's five scores, by exponential tilting of `even` to `elo`."""

    def compute_tilted_probabilities(tilt):
        weights = [probability * math.exp(tilt * score) for score, probability in enumerate(even_probabilities)]
        return [weight / sum(weights) for weight in weights]

    def compute_elo_error(tilt):
        return getattr(estimate_elo(compute_tilted_probabilities(tilt)), "elo" if model == "logistic" else "nelo") - elo

    return compute_tilted_probabilities(brentq(compute_elo_error, -1, 1))


def measure_sprt(_):
    rng = random.Random(1)
    decisive = (15, 15, 40, 15, 15)
    drawish = (1, 14, 70, 14, 1)
    for test, even_probabilities, runs in (
        (Sprt(0, 40), decisive, 3000),
        (Sprt(0, 20, alpha=0.02, beta=0.1), drawish, 3000),
        (Sprt(0, 50, model="normalized"), drawish, 1000),
    ):
        for hypothesis, elo, rate in (("H0", test.elo0, test.alpha), ("H1", test.elo1, test.beta)):
            probabilities = compute_pair_probabilities(elo, test.model, even_probabilities)
            error_count = 0
            lengths = []
            for _ in range(runs):
                counts = [0] * 5
                while not (accepted := test.accepted(test.llr(counts))):
                    counts[rng.choices(range(5), probabilities)[0]] += 1
                error_count += accepted != hypothesis
                lengths.append(sum(counts))
            report(
                f"{test.model} {test.elo0},{test.elo1} when {hypothesis} is true",
                f"{error_count / runs:.1%} of {runs:,} wrong (nominally {rate:.0%}), "
                f"after {statistics.mean(lengths):.0f} pairs",
            )


if __name__ == "__main__":
    report_machine()
    with TemporaryDirectory() as scratch_directory:
        for part in sys.argv[1:] or ["overhead", "sprt"]:
            {"overhead": measure_overhead, "sprt": measure_sprt}[part](Path(scratch_directory))
