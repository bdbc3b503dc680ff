"""Times Halatafl's tables and proof through the command line. Run it on an idle machine.

python benchmarks/halatafl.py [--scratch DIR] [--geese 8]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PROGRAM, Usage, measure_median_seconds, report, report_machine, run_command

from tavern_solve import Tablebase, load_game
from tavern_solve._util.formatting import format_size

ENDING = ".../.../.../...gg...g/..f.....g/........./.../.../... f"


def time_command(job: str, *arguments: object) -> Usage:
    usage = run_command([*PROGRAM, *arguments, "--json"])
    measured = f"{usage.wall:.2f} s, {usage.cpu:.1f} s of CPU, {format_size(usage.peak_bytes)}"
    report(job, measured)
    return usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scratch", help="where to keep tables while it runs")
    parser.add_argument("--geese", type=int, default=7, help="also build the slices up to this number of geese")
    arguments = parser.parse_args()
    report_machine()
    with TemporaryDirectory(dir=arguments.scratch) as directory:
        game = ["halatafl", "--tables", directory]
        proof = Path(directory, "proof.xz")
        for rule in "stalled_geese=pass", "stalled_geese=lose", "multi_jump=true":
            time_command(f"tables to seven geese, {rule}", "tables", "build", *game, "--rule", rule, "--up-to", 7)
        if arguments.geese > 7:
            time_command(f"on to {arguments.geese} geese", "tables", "build", *game, "--up-to", arguments.geese)
        time_command("proof build, with its own check", "proof", "build", "halatafl", "--out", proof)
        time_command("proof check", "proof", "check", proof)
        time_command("solve, from nothing", "solve", *game)
        time_command("probe the start, with the line", "probe", *game)
        time_command("probe an ending", "probe", *game, "--position", ENDING)
        usage = time_command("perft 10", "perft", "halatafl", 10)
        report("perft 10, leaves", f"{json.loads(usage.output)['nodes']:,}")
        tables = Tablebase(load_game("halatafl"), directory)
        batch = tables.positions("7vF", sample=1_000_000, seed=1)
        report(
            "probe_batch, a million positions of 7vF",
            f"{measure_median_seconds(lambda: tables.probe_batch(batch), 3):.2f} s",
        )
        position = tables.game.position(moves="e6")
        report(
            "rank_moves within the strategy",
            f"{measure_median_seconds(lambda: tables.rank_moves(position)) * 1e3:.2f} ms",
        )


if __name__ == "__main__":
    main()
