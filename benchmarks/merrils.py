"""Times the Merrils tablebase.

    python benchmarks/merrils.py endings [--baseline PATH]
    python benchmarks/merrils.py whole DIR [--game nine-mens-morris]

The baseline is a plain one-thread C++ solver, run as `PATH harn|standard 6 DIR`. `whole` needs an empty DIR,
and leaves the tables there.
"""

import argparse
import json
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import PROGRAM, Usage, measure_median_seconds, report, report_machine, run_command

from tavern_solve import Tablebase, load_game

PROBED_SLICE = "6v6"


def build_endings(game: str, threads: int, directory: str, pieces: int = 6) -> Usage:
    return run_command(
        [*PROGRAM, "tables", "build", game, "--up-to", pieces, "--threads", threads, "--tables", directory]
    )


def compare_with_baseline(game: str, rules: str, baseline: str) -> None:
    with TemporaryDirectory() as our_directory, TemporaryDirectory() as baseline_directory:
        our_usage = build_endings(game, 1, our_directory)
        baseline_usage = run_command([baseline, rules, 6, baseline_directory])
        tables = Tablebase(load_game(game), our_directory)
        for expected in map(json.loads, baseline_usage.output.splitlines()):
            stats = tables.stats(expected["slice"])
            if (stats.wins, stats.draws, stats.losses) != (expected["wins"], expected["draws"], expected["losses"]):
                raise SystemExit(f"The two solvers disagree on {game} {stats.slice}.")
    ratio = baseline_usage.cpu / our_usage.cpu
    report(f"{game} --up-to 6, CPU", f"{our_usage.cpu:.1f} s against {baseline_usage.cpu:.1f} s: {ratio:.1f} times")


def compare_threads(pieces: int, repeats: int) -> None:
    wall_times: dict[int, list[float]] = {1: [], 2: []}
    for threads in [1, 2] * repeats:
        with TemporaryDirectory() as directory:
            wall_times[threads].append(build_endings("merrils", threads, directory, pieces).wall)
    single_thread_seconds, two_thread_seconds = map(statistics.median, wall_times.values())
    ratio = single_thread_seconds / two_thread_seconds
    measured = f"{two_thread_seconds:.2f} s against {single_thread_seconds:.2f} s: {ratio:.2f} times"
    report(f"merrils --up-to {pieces}, two threads against one", measured)


def time_probes(game_name: str, directory: str | Path, slice_name: str) -> None:
    game = load_game(game_name)
    tables = Tablebase(game, directory)
    tables.build(slice_name)
    batch = np.random.default_rng(1).permutation(tables.positions(slice_name, sample=1_000_000, seed=1))
    rate = len(batch) / measure_median_seconds(lambda: tables.probe_batch(batch))
    report(f"a batch of a million probes in {slice_name}", f"{rate:,.0f} a second")
    positions = game.from_array(batch[:20_000])
    rate = len(positions) / measure_median_seconds(lambda: list(map(tables.probe, positions)))
    report(f"probes one by one in {slice_name}", f"{rate:,.0f} a second")
    time_probe_process(
        game_name, directory, f"the longest win of {slice_name}", tables.stats(slice_name).longest_win_position
    )


def time_probe_process(game: str, directory: str | Path, name: str, position: object) -> None:
    command = [*PROGRAM, "probe", game, "--position", position, "--tables", directory]
    seconds = statistics.median(run_command(command).wall for _ in range(7))
    report(f"`probe` as a process, {name}", f"{seconds:.3f} s")


def time_endings(baseline: str | None) -> None:
    if baseline:
        compare_with_baseline("merrils", "harn", baseline)
        compare_with_baseline("nine-mens-morris", "standard", baseline)
    compare_threads(6, repeats=3)
    compare_threads(7, repeats=1)
    with TemporaryDirectory() as directory:
        time_probes("merrils", directory, PROBED_SLICE)


def time_whole_game(game: str, directory: Path) -> None:
    if directory.exists() and any(directory.iterdir()):
        raise SystemExit(f"{directory} is not empty.")
    usage = run_command([*PROGRAM, "solve", game, "--threads", 2, "--tables", directory])
    disk = sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
    report(f"solve {game}, time", f"{usage.wall:.0f} s ({usage.cpu:.0f} s of CPU)")
    report(f"solve {game}, memory", f"{usage.peak_bytes / 1e9:.2f} GB")
    report(f"solve {game}, disk", f"{disk / 1e9:.2f} GB")
    time_probe_process(game, directory, "the start", load_game(game).start())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("endings").add_argument("--baseline", metavar="PATH")
    whole_game = jobs.add_parser("whole")
    whole_game.add_argument("directory", type=Path)
    whole_game.add_argument("--game", default="merrils")
    arguments = parser.parse_args()
    report_machine()
    if arguments.job == "endings":
        time_endings(arguments.baseline)
    else:
        time_whole_game(arguments.game, arguments.directory)
