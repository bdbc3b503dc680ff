"""Measures the search beside Fairy-Stockfish and Sanmill, on one thread each.

    python benchmarks/search.py --sanmill PATH --tables DIR --out DIR

A full run takes about an hour on two cores. With --out, a run that was stopped goes on from its games.
`blunders` needs all of Nine Men's Morris in --tables. Sanmill prints no node count, so for its speed give a build that
counts its calls of do_move and prints `info nodes N` before each best move.
"""

import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from peers import FAIRY, Fairy, Sanmill
from timing import report, report_machine

from tavern_solve import Limits, Searcher, Tablebase, Turn, grade, load_game, match
from tavern_solve.arena.grading.sampling import draw_suite

JOBS = ("fairy", "sanmill", "blunders", "overrun", "proofs", "threads")
BOARD_GAMES = ("merrils", "nine-mens-morris", "halatafl", "malnirala")
ENDINGS = {
    "merrils": ("4v3", "5v4", "6v4"),
    "nine-mens-morris": ("3v3", "5v4", "6v4"),
    "halatafl": ("Fv2", "Fv3"),
    "malnirala": ("KRvK", "KPvK", "KBBvK", "KKvKB", "KRvKB", "KRvKR", "KPvKP"),
}
SPEED_POSITIONS = 150
SPEED_SECONDS = 0.1
SEED = 2027


def play_match(game, peer, seconds, games, max_plies, out):
    result = match(
        game, "search", peer, games=games, limits=Limits(time=seconds), max_plies=max_plies, seed=SEED, out=out
    )
    print(result.as_json(), flush=True)
    return result


def compare_speed(game, peer, records):
    """Compare nodes a second on positions sampled from `records`."""
    positions = [position for record in records for position in record.positions()[:-1]]
    searcher = Searcher(game, threads=1)
    ours = np.zeros(2)
    theirs = np.zeros(2)
    with peer:
        for position in random.Random(SEED).sample(positions, min(SPEED_POSITIONS, len(positions))):
            analysis = searcher.analyse(position, Limits(time=SPEED_SECONDS))
            peer.choose(Turn(position, limits=Limits(time=SPEED_SECONDS)))
            ours += analysis.nodes, analysis.seconds
            theirs += peer.get_search_stats()
    rate = ours[0] / ours[1]
    peer_rate = theirs[0] / theirs[1]
    if not peer_rate:
        report("  nodes a second", f"{rate / 1e6:.1f} million; {peer.name} gave no count")
        return
    measured = f"{rate / 1e6:.1f} million, {rate / peer_rate:.1f} times its {peer_rate / 1e6:.2f} million"
    report("  nodes a second", measured)


def play_against_fairy(path, seconds, games, directory):
    game = load_game("malnirala", cross=[])
    result = play_match(game, Fairy(path), seconds, games, 300, directory / "fairy")
    job = f"Fairy-Stockfish, {games} games at {seconds} s"
    measured = f"{result.elo:+.0f} ± {result.elo95:.0f} Elo"
    report(job, measured)
    compare_speed(game, Fairy(path), result.records)


def play_against_sanmill(path, seconds, games, directory):
    game = load_game("nine-mens-morris")
    result = play_match(game, Sanmill(path), seconds, games, 150, directory / "sanmill")
    job = f"Sanmill, {games} games at {seconds} s"
    measured = f"{result.elo:+.0f} ± {result.elo95:.0f} Elo"
    report(job, measured)
    compare_speed(game, Sanmill(path), result.records)


def count_blunders(path, seconds, tables):
    game = load_game("nine-mens-morris")
    suite = draw_suite(game, 1000, seed=SEED, tables=tables)
    ours, theirs = (grade(game, player, suite, limits=Limits(time=seconds)) for player in ("search", Sanmill(path)))
    measured = f"{ours.blunder_rate:.1%} against Sanmill's {theirs.blunder_rate:.1%}"
    job = f"value-losing moves, {len(suite)} positions at {seconds} s"
    report(job, measured)


def time_overruns(tables):
    for label, directory in ("no tables", None), ("tables", tables):
        worst = 0.0
        for name in BOARD_GAMES:
            game = load_game(name)
            line = Searcher(game).play_out(game.start(), nodes=300, plies=300, seed=SEED, randomness=0.1)
            for threads in 1, 2:
                searcher = Searcher(game, Tablebase(game, directory) if label == "tables" else None, threads=threads)
                for index, position in enumerate(game.from_array(line[:: len(line) // 20])):
                    seconds = (0.001, 0.02, 0.1)[index % 3]
                    started = time.perf_counter()
                    searcher.analyse(position, Limits(time=seconds), full_table_lines=False)  # as the engine does
                    worst = max(worst, time.perf_counter() - started - seconds)
        report(f"worst overrun of a time limit, {label}", f"{worst * 1000:.1f} ms")


def time_proofs(tables, positions_per_slice=12):
    for name, slices in ENDINGS.items():
        game = load_game(name)
        tablebase = Tablebase(game, tables, build_seconds=60)
        times = []
        proven = 0
        for slice_name in slices:
            records = tablebase.positions(slice_name, sample=300_000, seed=SEED)
            for position in game.from_array(records[tablebase.probe_batch(records).depths == 11][:positions_per_slice]):
                analysis = Searcher(game, threads=1).analyse(position, Limits(time=1), report=make_proof_timer(times))
                proven += bool(analysis.proven and analysis.proven.value == "win")
        measured = f"{proven} of {len(times)}, the slowest in {max(times):.2f} s"
        report(f"{name}: wins in 11 proven with no tables", measured)


def make_proof_timer(times):
    """Return a callback that appends to `times` the time of a search's first proof."""
    times.append(float("inf"))

    def record_proof_time(analysis):
        if analysis.proven:
            times[-1] = min(times[-1], analysis.seconds)

    return record_proof_time


def time_threads():
    for name in BOARD_GAMES:
        game = load_game(name)
        single_thread, two_threads = (Searcher(game, threads=threads).analyse(game.start()) for threads in (1, 2))
        report(
            f"{name}: nodes a second from the start",
            f"{single_thread.speed / 1e6:.1f} million, {two_threads.speed / 1e6:.1f} on two",
        )


@click.command(help=__doc__)
@click.argument("jobs", nargs=-1, type=click.Choice(JOBS))
@click.option("--fairy", default=FAIRY, help="The path of Fairy-Stockfish.")
@click.option("--sanmill", help="The path of Sanmill.")
@click.option("--tables", help="The directory of tables.")
@click.option("--out", type=Path, help="A directory to keep the games in.")
@click.option("--seconds", default=0.1, help="For a move.")
@click.option("--games", type=int, help="[default: 400 against Fairy-Stockfish, 200 against Sanmill]")
def main(jobs, fairy, sanmill, tables, out, seconds, games):
    report_machine()
    jobs = set(jobs or JOBS)
    for job, path in ("fairy", fairy), ("sanmill", sanmill), ("blunders", sanmill):
        if job in jobs and not path:
            raise click.UsageError(f"The job {job} needs the path of its peer.")
    if "overrun" in jobs:
        time_overruns(tables)
    if "proofs" in jobs:
        time_proofs(tables)
    if "threads" in jobs:
        time_threads()
    if "blunders" in jobs:
        count_blunders(sanmill, seconds, tables)
    with TemporaryDirectory() as scratch_directory:
        (directory := out or Path(scratch_directory)).mkdir(parents=True, exist_ok=True)
        if "sanmill" in jobs:
            play_against_sanmill(sanmill, seconds, games or 200, directory)
        if "fairy" in jobs:
            play_against_fairy(fairy, seconds, games or 400, directory)


if __name__ == "__main__":
    main()
