"""Times the explorer's pages over HTTP: python benchmarks/explorer.py [TABLES]

It adds small endings to TABLES, or to a temporary directory, and draws positions from every table there.
"""

import json
import statistics
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from timing import PROGRAM, report, report_machine

from tavern_solve import RaceGame, RaceTablebase, Tablebase, load_game
from tavern_solve.explorer import Explorer
from tavern_solve.explorer.urls import build_url

ENDINGS = {
    "merrils": 4,
    "nine-mens-morris": 4,
    "halatafl": 5,
    "malnirala": 3,
    "ad-elta-stelpur": 3,
    "ahnu-and-dhivu": 20,
}
ENDING = "b.w/.../.../....b./..w/.../wbw w 0 0"
POSITION_COUNT = 100


def time_request(port: int, path: str, expected: str = "") -> float:
    started = time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        page = response.read().decode()
    if response.status != 200 or expected not in page:
        sys.exit(f"{path} gave status {response.status}, or no {expected!r}")
    return 1000 * (time.perf_counter() - started)


def format_times(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"


def time_table_answers(port: int, directory: str, name: str) -> None:
    game = load_game(name)
    rng = Random(1)
    times = []
    is_race = isinstance(game, RaceGame)
    tables = (RaceTablebase if is_race else Tablebase)(game, directory)
    tables.build(tables.endings(ENDINGS[name]))
    slices = tables.built()
    while len(times) < POSITION_COUNT:
        (position,) = game.from_array(tables.positions(rng.choice(slices), sample=1, seed=rng.getrandbits(32)))
        if not position.outcome():
            path = build_url(game, position=position, roll=rng.choice(game.rolls) if is_race else None)
            times.append(time_request(port, path, "rom the tables"))
    report(f"{name}: table answer, {len(slices)} slices", format_times(times))
    report("  its page of tables", f"{time_request(port, build_url(game, 'tables')):.0f} ms")


def time_searched_answers(port: int, name: str) -> None:
    game = load_game(name)
    rng = Random(1)
    moves = []
    times = []
    position = game.start()
    while len(moves) < 30 and not position.outcome():
        if len(moves) % 5 == 0:
            times.append(time_request(port, build_url(game, moves=" ".join(moves))))
        moves.append(rng.choice(position.legal_moves()))
        position = position.play(moves[-1])
    report(f"{name}: searched answer", format_times(times))
    if not isinstance(game, RaceGame):
        times = [time_request(port, build_url(game, "puzzles", seed=seed), "Your move") for seed in range(5)]
        report("  a new puzzle", format_times(times))


def time_cold_start(directory: str) -> None:
    started = time.perf_counter()
    command = [*PROGRAM, "serve", "merrils", "--position", ENDING, "--tables", directory, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            url = urlsplit(json.loads(server.stdout.readline())["url"])
            report("serve: until it listens", f"{time.perf_counter() - started:.2f} s")
            first = time_request(url.port, f"{url.path}?{url.query}", "from the tables")
            report("  its first table answer", f"{first:.1f} ms")
        finally:
            server.terminate()


def main() -> None:
    report_machine()
    with TemporaryDirectory() as scratch_directory:
        with Explorer(port=0, tables=scratch_directory) as explorer:
            for name in ENDINGS:
                time_searched_answers(explorer.port, name)
            for path in ("/hazard?face5=2", "/feathers?face4=2"):
                report(path, format_times([time_request(explorer.port, path, "over by") for _ in range(5)]))
        directory = sys.argv[1] if sys.argv[1:] else scratch_directory
        with Explorer(port=0, tables=directory) as explorer:
            for name in ENDINGS:
                time_table_answers(explorer.port, directory, name)
        time_cold_start(directory)


if __name__ == "__main__":
    main()
