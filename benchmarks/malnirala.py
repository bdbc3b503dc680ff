"""Times Malnirala's perft and tables beside Fairy-Stockfish and the Syzygy generator.

    python benchmarks/malnirala.py --fairy /usr/games/fairy-stockfish --syzygy ../tb/src/rtbgen

Without a peer, its job gives our figure alone. The five-piece job takes 4 GB of memory and 1.3 GB of disk.
"""

import json
import os
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from peers import FAIRY, FAIRY_OPTIONS
from timing import PROGRAM, measure_median_seconds, report, report_machine, run_command

from tavern_solve import Tablebase, load_game

JOBS = ("perft", "four", "five", "probe")
PERFT_DEPTH = 6
FIVE_PIECE_SLICES = ("KRBvKR", "KRvKRB")
CHESS_DEPENDENCIES = ("KRvK", "KBvK", "KRBvK", "KRvKR", "KRvKB")
# Both sides to move, illegal positions included, which favours the peer. 462 is the pairs of kings up to symmetry.
CHESS_CLASSES = 2 * 462 * 62 * 61 * 60


def time_perft(fairy: str | None) -> None:
    game = load_game("malnirala", cross=[])
    # The kernel alone: the `perft` command also merges transpositions near the root, which the peer does not.
    engine = game.engine
    started = time.process_time()
    leaves = engine.perft(game.start().state, PERFT_DEPTH, bytearray(1))
    our_rate = leaves / (time.process_time() - started)
    report(f"perft {PERFT_DEPTH} without the cross, one thread", f"{our_rate / 1e6:.0f} million leaves a second")
    command = run_command([*PROGRAM, "perft", "malnirala", PERFT_DEPTH, "--rule", "cross=[]"])
    report("  the perft command, every core", f"{command.wall:.2f} s")
    if not fairy:
        return
    setup = "".join(f"setoption name {name} value {value}\n" for name, value in FAIRY_OPTIONS.items())
    idle, busy = (
        run_command([fairy], f"{setup}position startpos\ngo perft {depth}\nquit\n") for depth in (1, PERFT_DEPTH)
    )
    if f"Nodes searched: {leaves}\n" not in busy.output or int(command.output) != leaves:
        raise SystemExit(f"The counts differ. Ours is {leaves}, and Fairy-Stockfish said:\n{busy.output[-200:]}")
    peer_rate = leaves / (busy.cpu - idle.cpu)
    report("  against Fairy-Stockfish", f"{our_rate / peer_rate:.1f} times its {peer_rate / 1e6:.0f} million")


def time_four_pieces(directory: Path) -> None:
    usage = run_command(
        [*PROGRAM, "tables", "build", "malnirala", "--up-to", 4, "--threads", 2, "--tables", directory, "--json"]
    )
    slices = len(json.loads(usage.output)["slices"])
    measured = f"{usage.wall:.1f} s, {usage.peak_bytes / 1e6:.0f} MB"
    report(f"all {slices} slices of up to four pieces, two threads", measured)


def time_five_pieces(syzygy: str | None, directory: Path) -> None:
    tables = Tablebase(load_game("malnirala"), directory)
    tables.build(set(tables.dependencies(FIVE_PIECE_SLICES)) - set(FIVE_PIECE_SLICES))
    usage = run_command([*PROGRAM, "tables", "build", "malnirala", FIVE_PIECE_SLICES[0], "--tables", directory])
    our_rate = sum(sum(tables.stats(name).classes) for name in FIVE_PIECE_SLICES) / usage.cpu
    report("KRBvKR and its twin, files written", f"{usage.wall:.0f} s, {usage.cpu:.0f} CPU s")
    report("  memory", f"{usage.peak_bytes / 1e9:.1f} GB")
    report("  symmetry classes a CPU second", f"{our_rate / 1e6:.1f} million")
    if not syzygy:
        return
    os.environ["RTBPATH"] = str(directory)
    with chdir(directory):
        for name in CHESS_DEPENDENCIES:
            run_command([syzygy, "--wdl", name])
        peer_rate = CHESS_CLASSES / run_command([syzygy, "-g", "--threads", 1, FIVE_PIECE_SLICES[0]]).cpu
    measured = f"{our_rate / peer_rate:.1f} times its {peer_rate / 1e6:.1f} million"
    report("  against the Syzygy generator, solving alone", measured)


def time_probe(directory: Path) -> None:
    game = load_game("malnirala")
    tables = Tablebase(game, directory)
    tables.build("KRvKB")
    records = tables.positions("KRvKB", sample=1_000_000, seed=1)
    positions = game.from_array(tables.positions("KRvKB", sample=5000, seed=2))
    single = measure_median_seconds(lambda: list(map(tables.probe, positions))) / len(positions)
    batch = len(records) / measure_median_seconds(lambda: tables.probe_batch(records))
    report("a random probe of KRvKB", f"{single * 1e6:.0f} us, or {batch / 1e6:.1f} million a second in a batch")


@click.command(help=__doc__)
@click.argument("jobs", type=click.Choice(JOBS), nargs=-1)
@click.option("--fairy", type=click.Path(exists=True), default=FAIRY, help="The program fairy-stockfish.")
@click.option("--syzygy", type=click.Path(exists=True, resolve_path=True), help="The program rtbgen.")
def main(jobs: tuple[str, ...], fairy: str | None, syzygy: str | None) -> None:
    report_machine()
    with TemporaryDirectory() as name:
        directory = Path(name)
        timers = {
            "perft": lambda: time_perft(fairy),
            "four": lambda: time_four_pieces(directory),
            "five": lambda: time_five_pieces(syzygy, directory),
            "probe": lambda: time_probe(directory),
        }
        for job in JOBS:
            if job in (jobs or JOBS):
                timers[job]()


if __name__ == "__main__":
    main()
