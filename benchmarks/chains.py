"""Hazard ruin beside icepool and Storm, model building included: python benchmarks/chains.py [--sizes]

The peers come from `pip install icepool stormpy`. Each is given one game as a single step with its exact probability,
and is asked only for the first seat's probability. tavern-solve finds every seat's, and the expected rounds too.
Imports are not timed. With --sizes, it times other tables through the command line instead.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from importlib.metadata import version
from pathlib import Path

from timing import PROGRAM, report, report_machine, run_command

from tavern_solve import hazard_odds, load_game, ruin
from tavern_solve._util.formatting import format_size

HAZARD = load_game("hazard")
CASTER_WIN_PROBABILITY = hazard_odds(HAZARD).caster_wins
TIMED_COMMANDS = (
    "odds hazard",
    "odds feathers --players 12 --dice 1=1,1,1,2",
    "ruin hazard --bankrolls 5,5 --exact",
    "ruin hazard --bankrolls 30,30,30 --exact",
    "ruin hazard --bankrolls 5,5,5,5 --exact",
    "ruin hazard --bankrolls 200,200,200",
    "ruin hazard --bankrolls 600,600,600",
    "ruin hazard --bankrolls 25,25,25,25",
    "ruin hazard --bankrolls 5,5,5,5,5,5",
    "ruin hazard --bankrolls 50,50,50 --lengths",
    "ruin hazard --bankrolls 100,100,100 --rounds 1000",
    "ruin feathers --bankrolls 20,20,20,20 --rule ties=split --dice 1=1,1,1,2",
    "simulate hazard --games 10000000 --seed 1",
    "simulate hazard --bankrolls 200,200,200 --games 1000 --seed 1",
)


def solve_with_icepool(bankrolls: Sequence[int]) -> Fraction:
    import icepool  # noqa: PLC0415 (optional)

    total = sum(bankrolls)
    game = icepool.Die(
        {
            True: CASTER_WIN_PROBABILITY.numerator,
            False: CASTER_WIN_PROBABILITY.denominator - CASTER_WIN_PROBABILITY.numerator,
        }
    )

    def play_round(state: tuple[int, int], won: bool) -> tuple[int, int]:
        first, caster = state
        if first in (0, total):
            return state
        return first + (1 if won == (caster == 0) else -1), caster if won else 1 - caster

    ends = icepool.map(play_round, (bankrolls[0], 0), game, repeat="inf", star=False)
    return Fraction(sum(weight for (first, _), weight in ends.items() if first == total), ends.denominator())


def build_prism_model(bankrolls: Sequence[int]) -> str:
    """Three seats. A caster with one coin, or with one opponent left, plays against a single seat."""
    total = sum(bankrolls)
    lines = ["dtmc", "module table", "caster : [0..2] init 0;"]
    lines += [f"c{seat} : [0..{total}] init {coins};" for seat, coins in enumerate(bankrolls)]
    for seat in range(3):
        next_seat = (seat + 1) % 3
        last_seat = (seat + 2) % 3
        for guard, opponents in (
            (f"c{seat}>1 & c{next_seat}>0 & c{last_seat}>0", [next_seat, last_seat]),
            (f"c{next_seat}>0 & (c{seat}=1 | c{last_seat}=0)", [next_seat]),
            (f"c{next_seat}=0 & c{last_seat}>0", [last_seat]),
        ):
            won = [f"(c{seat}'=c{seat}+{len(opponents)})", *(f"(c{opponent}'=c{opponent}-1)" for opponent in opponents)]
            lost = [
                f"(c{seat}'=c{seat}-{len(opponents)})",
                *(f"(c{opponent}'=c{opponent}+1)" for opponent in opponents),
            ]
            lines.append(
                f"[] caster={seat} & c{seat}>0 & {guard} -> {CASTER_WIN_PROBABILITY} : {' & '.join(won)} + "
                f"{1 - CASTER_WIN_PROBABILITY} : {' & '.join(lost)} & (caster'={opponents[0]});"
            )
    return "\n".join([*lines, f"[] c0={total} | c1={total} | c2={total} -> true;", "endmodule"])


def solve_with_storm(bankrolls: Sequence[int], exact: bool) -> Fraction | float:
    import stormpy  # noqa: PLC0415 (optional)

    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "table.pm").write_text(build_prism_model(bankrolls))
        program = stormpy.parse_prism_program(f"{directory}/table.pm")
    properties = stormpy.parse_properties(f"P=? [F c0={sum(bankrolls)}]", program)
    if exact:
        environment = stormpy.environments.exact()
    else:
        environment = stormpy.environments.sound()
        solver = environment.solver().native()
        solver.precision = stormpy.Rational("1/1000000000")
        solver.relative_termination_criterion = False
    model = stormpy.build_model[stormpy.Rational if exact else float](program, properties)
    result = stormpy.model_checking(model, properties[0], only_initial_states=True, environment=environment)
    value = result.get_value(model.initial_states[0])
    return Fraction(str(value)) if exact else value


def solve_with_tavern_solve(bankrolls: Sequence[int], exact: bool) -> Fraction | float:
    result = ruin(HAZARD, bankrolls, exact=exact)
    if result.error > 1e-9:
        sys.exit(f"The error bound is only {result.error}.")
    return result.ends_with_everything[0]


def measure_call(call: Callable[[], Fraction | float], repeats: int) -> tuple[float, Fraction | float]:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), value


def compare(bankrolls: Sequence[int], exact: bool, peer: str, call: Callable, repeats: int) -> None:
    our_seconds, our_value = measure_call(partial(solve_with_tavern_solve, bankrolls, exact), 5)
    peer_seconds, peer_value = measure_call(partial(call, bankrolls), repeats)
    if abs(our_value - peer_value) > (0 if exact else 2e-9):
        sys.exit(f"{bankrolls}: tavern-solve gives {our_value}, and {peer} gives {peer_value}.")
    ratio = peer_seconds / our_seconds
    report(
        f"Hazard ruin, {','.join(map(str, bankrolls))}, {'exact' if exact else 'to 1e-9'}",
        f"{our_seconds:.3g} s; {peer} {version(peer)} {peer_seconds:.3g} s; {ratio:,.0f} times",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", action="store_true", help="time other tables through the command line")
    sizes = parser.parse_args().sizes
    report_machine()
    if sizes:
        for command in TIMED_COMMANDS:
            usage = run_command([*PROGRAM, *command.split(), "--json"])
            states = json.loads(usage.output).get("states")
            report(
                command,
                f"{usage.wall:.2f} s, {format_size(usage.peak_bytes)}" + (f", {states:,} states" if states else ""),
            )
        return
    # Small tables first, so that no import is timed.
    solve_with_icepool([2, 2]), solve_with_storm([2, 2, 2], True), solve_with_tavern_solve([2, 2], True)
    compare([200, 200], True, "icepool", solve_with_icepool, repeats=1)
    compare([10, 10, 10], True, "stormpy", partial(solve_with_storm, exact=True), repeats=5)
    compare([200, 200, 200], False, "stormpy", partial(solve_with_storm, exact=False), repeats=1)


if __name__ == "__main__":
    main()
