"""Times the races' solvers. Storm comes from `pip install stormpy`.

python benchmarks/races.py                   the lone dragon beside Storm, and small jobs
python benchmarks/races.py --full DIR        also both full games, built in the empty directory DIR
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from timing import PROGRAM, measure_median_seconds, report, report_machine, run_command

from tavern_solve import load_game, simulate
from tavern_solve._util.formatting import format_size
from tavern_solve.games.ahnu_and_dhivu.solitaire import LoneDragon
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

RACES = ("ahnu-and-dhivu", "ad-elta-stelpur")


def build_solitaire_model(holes: int, pieces: int) -> str:
    """Build a PRISM model with a flag for each hole, so that pieces are interchangeable, as they are in ours."""
    flags = [f"h{hole}" for hole in range(1, holes + 1)]
    lines = [
        "mdp",
        f"formula home = {' & '.join(flags[-pieces:])};",
        f"formula can_enter = !h1 & ({' + '.join(f'({flag} ? 1 : 0)' for flag in flags)} < {pieces});",
        "module dragon",
        *(f"{flag} : bool init false;" for flag in flags),
        "score : [0..5] init 0;  // 0 before a throw",
        "fresh : bool init true;  // the throw begins a turn",
        "[throw] score=0 & !home -> 1/8 : (fresh'=true) + 3/8 : (score'=1) & (fresh'=true)"
        " + 3/8 : (score'=3) & (fresh'=true) + 1/8 : (score'=5) & (fresh'=false);",
        "[] score=0 & home -> true;",
        "[] score=5 & can_enter -> (h1'=true) & (score'=0);",
    ]
    for score in (1, 3, 5):
        moves = list(zip(flags, flags[score:], strict=False))
        lines += [f"[] score={score} & {a} & !{b} -> ({a}'=false) & ({b}'=true) & (score'=0);" for a, b in moves]
        possible = [f"({a} & !{b})" for a, b in moves] + ["can_enter"] * (score == 5)
        lines.append(f"[] score={score} & !({' | '.join(possible)}) -> (score'=0);")
    return "\n".join([*lines, "endmodule", 'rewards "turns" [throw] fresh : 1; endrewards', 'label "done" = home;'])


def solve_with_storm(model_file: Path) -> float:
    import stormpy  # noqa: PLC0415 (optional)

    program = stormpy.parse_prism_program(str(model_file))
    properties = stormpy.parse_properties('Rmin=? [F "done"]', program)
    model = stormpy.build_model(program, properties)
    return stormpy.model_checking(model, properties[0], only_initial_states=True).get_value(model.initial_states[0])


def time_solitaire(directory: Path) -> None:
    def compute_expected_turns() -> float:
        return LoneDragon(load_game("ahnu-and-dhivu")).turns()

    seconds = measure_median_seconds(compute_expected_turns)
    report("the lone dragon", f"{seconds * 1000:.1f} ms, {compute_expected_turns():.9f} turns")
    try:
        import stormpy  # noqa: F401, PLC0415 (its import is not timed)
    except ImportError:
        report("  Storm", "not installed")
        return
    model_file = directory / "dragon.prism"
    model_file.write_text(build_solitaire_model(25, 5))
    answers = []
    peer = measure_median_seconds(lambda: answers.append(solve_with_storm(model_file)), 3)
    if abs(answers[0] - compute_expected_turns()) > 1e-3:
        raise SystemExit(f"Storm gives {answers[0]}, and tavern-solve {compute_expected_turns()}.")
    report("  Storm", f"{peer:.2f} s, {answers[0]:.9f} turns: {peer / seconds:.0f} times")


def time_small_jobs(directory: Path) -> None:
    for command_line in (
        "alone ahnu-and-dhivu",
        "solve ahnu-and-dhivu --rule holes=15 --rule pieces=4",
        "solve ad-elta-stelpur --rule counters=3",
        "solve ad-elta-stelpur --rule counters=4",
    ):
        report(command_line, f"{run_command([*PROGRAM, *command_line.split(), '--tables', directory]).wall:.2f} s")


def time_full_game(name: str, directory: Path) -> None:
    tables = RaceTablebase(load_game(name), directory)
    if tables.built():
        raise SystemExit(f"{directory} already has tables of {name}.")
    usage = run_command([*PROGRAM, "solve", name, "--tables", directory, "--json"])
    start = json.loads(usage.output)
    size = sum(table.bytes for table in tables.list_files().tables)
    report(f"solve {name}", f"{usage.wall:.0f} s ({usage.cpu:.0f} s of CPU)")
    report("  memory", format_size(usage.peak_bytes))
    report("  disk", format_size(size))
    report("  the start", f"{start['white_wins']:.8f}, error {start['error']}")
    error = max(map(tables.error, tables.built()))
    report("  the greatest error", str(error))
    time_table_access(tables, directory)


def time_table_access(tables: RaceTablebase, directory: Path) -> None:
    game = tables.game
    largest = tables.built()[-1]
    records = tables.positions(largest, sample=1_000_000, seed=1)
    positions = game.from_array(records[::500])
    seconds = measure_median_seconds(lambda: list(map(tables.probe, positions)), 1) / len(positions)
    report("  probe, from Python", f"{seconds * 1e6:.0f} µs")
    command = [
        *PROGRAM,
        "probe",
        game.name,
        "--tables",
        directory,
        "--position",
        positions[0],
        "--roll",
        game.rolls[-1],
    ]
    report("  probe --roll, as a command", f"{measure_median_seconds(lambda: run_command(command), 3):.2f} s")
    report(
        "  probe_batch, a million positions", f"{measure_median_seconds(lambda: tables.probe_batch(records), 1):.2f} s"
    )
    seconds = measure_median_seconds(lambda: tables.verify(largest, sample=200_000, seed=1), 1)
    report(f"  verify {largest}, 200,000 cells", f"{seconds:.1f} s")
    started = time.perf_counter()
    wins = simulate(game, seed=1, tables=directory).get_estimate("white_wins")
    report("  simulate, 10,000 games", f"{time.perf_counter() - started:.1f} s, white wins {wins.mean:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", type=Path, metavar="DIR", help="solve the full games, and keep the tables in DIR")
    parser.add_argument("--only", choices=RACES, help="with --full: time this game and nothing else")
    options = parser.parse_args()
    report_machine()
    if not options.only:
        with tempfile.TemporaryDirectory() as directory:
            time_solitaire(Path(directory))
            time_small_jobs(Path(directory))
    for name in RACES if options.full else ():
        if options.only in (None, name):
            time_full_game(name, options.full)


if __name__ == "__main__":
    main()
