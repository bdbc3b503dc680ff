"""Measures the perfect player's traps, the time that grading takes, and how often its intervals hold.

python benchmarks/grading.py [traps] [speed] [intervals] [--tables DIR] [--games 300]

It needs all the tables of Nine Men's Morris and of both races.
"""

import argparse
import random
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from timing import PROGRAM, report, report_machine, run_command

from tavern_solve import Tablebase, grade, load_game, match, review
from tavern_solve._util.formatting import format_size
from tavern_solve.arena.grading.intervals import compute_mean_interval
from tavern_solve.arena.grading.results import BlunderRate
from tavern_solve.arena.grading.sampling import draw_suite
from tavern_solve.arena.matches.drawn_openings import find_drawn_openings
from tavern_solve.arena.records.record import write_records

MORRIS = load_game("nine-mens-morris")
RACES = ("ad-elta-stelpur", "ahnu-and-dhivu")
OPPONENTS = ("random", "search:depth=2", "search:depth=4", "search:depth=6")


def measure_traps(tables: str | None, games: int) -> None:
    """Play both styles against each opponent from the same drawn openings, so their pairs of games can be compared."""
    openings = find_drawn_openings(Tablebase(MORRIS, tables), games // 2, seed=1)
    for opponent in OPPONENTS:
        results = [
            match(MORRIS, style, opponent, games=games, openings=openings, seed=1, tables=tables)
            for style in ("perfect", "perfect:draws=random")
        ]
        with_traps, without_traps = (result.pairings[0] for result in results)
        assert with_traps.losses == without_traps.losses == 0
        gains = [
            (trap_score - random_score) / 2
            for trap_score, random_score in zip(with_traps.pair_scores, without_traps.pair_scores, strict=True)
        ]
        low, high = compute_mean_interval(gains, -1, 1)
        measured = (
            f"{with_traps.wins / games:.1%} to {without_traps.wins / games:.1%}, a gain of {low:+.1%} to {high:+.1%}"
        )
        report(f"wins against {opponent}", measured)
        plies = [f"{fmean(len(record.moves) for record in result.records):.1f}" for result in results]
        report("  plies a game", " to ".join(plies))


def measure_speed(tables: str | None) -> None:
    def time_command(job: str, *command_arguments: object, directory: object = tables) -> None:
        usage = run_command([*PROGRAM, *command_arguments, *(["--tables", directory] if directory else [])])
        report(job, f"{usage.wall:.2f} s, {usage.cpu:.1f} s of CPU, {format_size(usage.peak_bytes)}")

    def time_call(job: str, function, *arguments, **options):
        started = time.perf_counter()
        result = function(*arguments, **options)
        report(job, f"{time.perf_counter() - started:.3f} s")
        return result

    for name in MORRIS.name, "halatafl", "malnirala", *RACES:
        time_command(f"grade {name} random", "grade", name, "random", "--seed", 11)
    time_command(
        "the same, 10,000 of Nine Men's Morris", "grade", MORRIS.name, "random", "--seed", 12, "--positions", 10_000
    )
    suite = time_call("draw_suite, 1,000", draw_suite, MORRIS, 1000, seed=13, tables=tables)
    time_call(
        "grade a function on it, in process",
        grade,
        MORRIS,
        lambda position: position.legal_moves()[0],
        suite,
        in_process=True,
    )
    for threads in 1, None:
        time_call(
            f"grade search:depth=8 on it, threads={threads}", grade, MORRIS, "search:depth=8", suite, threads=threads
        )
    time_call("grade perfect on it", grade, MORRIS, "perfect", suite, tables=tables)
    records = match(MORRIS, "search:depth=2", "search:depth=3", games=100, seed=1).records
    time_call(f"review a game of {len(records[0].moves)} plies", review, records[0], tables=tables)
    with TemporaryDirectory() as scratch_directory:
        write_records(file := Path(scratch_directory, "games.pgn"), records)
        time_command("review 100 games", "review", file)
        time_command(
            "grade with no table built", "grade", MORRIS.name, "random", "--seed", 11, directory=scratch_directory
        )
        time_command(
            "review a game with only those endings", "review", file, "--number", 1, directory=scratch_directory
        )


def measure_intervals(tables: str | None) -> None:
    """Measure coverage, with a large suite as the population and samples of it as gradings."""
    rng = random.Random(1)
    for name in RACES:
        suite = draw_suite(game := load_game(name), 5000, seed=21, tables=tables)
        for player in "random", "search:depth=1", "perfect:errors=0.02":
            population = grade(game, player, suite, tables=tables)
            true_mean = population.win_probability_lost
            samples = [rng.choices(population.answers, k=500) for _ in range(500)]
            covered_count = sum(
                low <= true_mean <= high
                for low, high in (BlunderRate.from_answers(sample).win_probability_lost95 for sample in samples)
            )
            report(f"intervals that hold, {name}, {player}", f"{covered_count / 500:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["traps", "speed", "intervals"])
    parser.add_argument("--tables")
    parser.add_argument("--games", type=int, default=300, help="for each style against each opponent")
    arguments = parser.parse_args()
    report_machine()
    parts = {
        "traps": lambda tables: measure_traps(tables, arguments.games),
        "speed": measure_speed,
        "intervals": measure_intervals,
    }
    for part in arguments.parts:
        parts[part](arguments.tables)


if __name__ == "__main__":
    main()
