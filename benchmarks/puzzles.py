"""Times the making and checking of puzzles with no table built, and tests their difficulty against players.

python benchmarks/puzzles.py [speed] [rare] [difficulty] [--count 100] [--seed 11]
"""

import argparse
from itertools import chain
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from timing import PROGRAM, report, report_machine, run_command

from tavern_solve import Puzzle, grade, load_game, make_puzzles
from tavern_solve._util.formatting import format_size
from tavern_solve.arena.grading.suite import Question

BOARD_GAMES = ("merrils", "nine-mens-morris", "halatafl", "malnirala")
RACES = ("ad-elta-stelpur", "ahnu-and-dhivu")
RARE_THEMES = (("halatafl", "goose-sacrifice"), ("malnirala", "sacrifice"), ("malnirala", "fork-of-kings"))
PLAYERS = ("search:nodes=30", "search:nodes=300", "search:nodes=3000", "mcts:playouts=300")


def make_and_check(name: str, count: int, seed: int, *options: str) -> None:
    with TemporaryDirectory() as scratch_directory:
        file = Path(scratch_directory, "set.csv")
        tables = ("--tables", Path(scratch_directory, "tables"))
        usage = run_command(
            [*PROGRAM, "puzzles", "make", name, "--count", count, "--seed", seed, "--out", file, *tables, *options]
        )
        measured = f"{usage.wall:.1f} s, {usage.cpu:.1f} s of CPU, {format_size(usage.peak_bytes)}"
        report(" ".join([f"{count} of {name}", *options]), measured)
        report("  check", f"{run_command([*PROGRAM, 'puzzles', 'check', file, *tables]).wall:.1f} s")


def measure_speed(count: int, seed: int) -> None:
    for name in *BOARD_GAMES, *RACES:
        make_and_check(name, count, seed)


def measure_rare_puzzles(count: int, seed: int) -> None:
    """Time a tenth of `count` for the other goals and for the rarest themes."""
    for name in BOARD_GAMES:
        for goal in "save", "survive":
            make_and_check(name, max(count // 10, 1), seed, "--goal", goal)
    for name, theme in RARE_THEMES:
        make_and_check(name, max(count // 10, 1), seed, "--theme", theme)


def compute_solved_share(puzzles: list[Puzzle]) -> float:
    """Return the share of `puzzles` that players outside the rating model solve at every turn."""
    turns = [[Question(turn.position, turn.accepted) for turn in puzzle.questions()] for puzzle in puzzles]
    solved = []
    for player in PLAYERS:
        answers = grade(puzzles[0].game, player, list(chain(*turns)), seed=1, in_process=True).answers
        missed = {answer.question.position for answer in answers if answer.is_blunder}
        solved += [missed.isdisjoint(turn.position for turn in line) for line in turns]
    return fmean(solved)


def measure_difficulty(count: int, seed: int) -> None:
    for name in BOARD_GAMES:
        puzzles = make_puzzles(load_game(name), count, seed=seed)
        levels = [[puzzle for puzzle in puzzles if puzzle.level == level] for level in ("easy", "medium", "hard")]
        shares = [compute_solved_share(level) for level in levels if level]
        measured = ", ".join(f"{share:.0%}" for share in shares)
        report(f"solved in {name}: easy to hard", measured)


def main() -> None:
    parts = {"speed": measure_speed, "rare": measure_rare_puzzles, "difficulty": measure_difficulty}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=11)
    arguments = parser.parse_args()
    report_machine()
    for part in arguments.parts or parts:
        parts[part](arguments.count, arguments.seed)


if __name__ == "__main__":
    main()
