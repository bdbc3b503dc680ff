"""The jobs of everything.py: a command line, the same job in Python, and a small and a large size for each game."""

import io
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import psutil
from timing import PROGRAM, Usage

import tavern_solve as ts

BOARD_GAMES = ("merrils", "nine-mens-morris", "halatafl", "malnirala")
RACES = ("ad-elta-stelpur", "ahnu-and-dhivu")
STAKE_GAMES = ("hazard", "feathers")
TWO_PLAYER_GAMES = BOARD_GAMES + RACES
# A small and a large --up-to, and the slice that stands for each.
UP_TO = dict(zip(TWO_PLAYER_GAMES, [(3, 5), (3, 5), (3, 6), (3, 4), (2, 4), (15, 60)], strict=True))
SLICES = {
    "merrils": ("3v3", "5v5"),
    "nine-mens-morris": ("3v3", "5v5"),
    "halatafl": ("3vF", "6vF"),
    "malnirala": ("KRvK", "KRvKB"),
    "ad-elta-stelpur": ("2v2", "4v4"),
    "ahnu-and-dhivu": ("15", "60"),
}


@dataclass
class Case:
    name: str
    size: str
    directory: Path
    seed: int

    def __getattr__(self, file):
        """Return a path in the scratch directory: `out_html` is out.html."""
        return self.directory / file.replace("_", ".")

    @property
    def ending(self):
        return self.read_file("positions")

    @property
    def count(self):
        return int(self.size)

    @cached_property
    def game(self):
        return ts.load_game(self.name)

    def open_tables(self, directory="shared"):
        return (ts.RaceTablebase if self.name in RACES else ts.Tablebase)(self.game, self.directory / directory)

    def expand_arguments(self, line):
        return [word.format(self, game=self.name, size=self.size) for word in shlex.split(line)] + [
            *("--tables", self.directory / ("fresh" if "build" in line or "remove" in line else "shared")),
            *("--seed", self.seed),
        ]

    def read_file(self, name):
        return (self.directory / name).read_text() if (self.directory / name).exists() else ""

    def load_positions(self):
        return [position for _, position in ts.read_positions(self.game, io.StringIO(self.read_file("positions")))]

    def make_line_reader(self):
        lines = iter(self.read_file("stdin").splitlines())
        return lambda _prompt: next(lines)


def delete_outputs(case):
    for name in "fresh", "out":
        shutil.rmtree(case.directory / name, ignore_errors=True)
    for file in [*case.directory.glob("out.*"), *case.directory.glob("stdin")]:
        file.unlink()


def prepare_tables(case):
    delete_outputs(case)
    if case.name in TWO_PLAYER_GAMES:
        case.open_tables().build(case.open_tables().endings(UP_TO[case.name][1]))


def prepare_table_copy(case):
    prepare_tables(case)
    shutil.copytree(case.open_tables().path, case.open_tables("fresh").path)


def sample_positions(case, count):
    records = case.open_tables().positions(SLICES[case.name][1], sample=count, seed=case.seed)
    return case.game.from_array(records)


def prepare_position_list(case):
    prepare_tables(case)
    case.directory.joinpath("positions").write_text(
        "".join(f"{position}\n" for position in sample_positions(case, case.count))
    )


def prepare_ending(case):
    """Write one position of the slice that `case.size` names."""
    prepare_tables(case)
    positions = case.game.from_array(case.open_tables().positions(case.size, sample=50, seed=case.seed))
    case.directory.joinpath("positions").write_text(
        next(str(position) for position in positions if not position.outcome())
    )


def prepare_games(case):
    prepare_tables(case)
    start = next(position for position in sample_positions(case, 50) if not position.outcome())
    result = ts.match(case.game, "random", "random", games=case.count, start=start, max_plies=40, seed=case.seed)
    ts.write_records(case.out_pgn, result.records)


def prepare_puzzles(case):
    delete_outputs(case)
    file = case.directory / f"{case.name}-{case.size}.jsonl"
    if not file.exists():
        ts.write_puzzles(ts.make_puzzles(case.game, case.count, seed=case.seed, tables=case.shared), file)
    shutil.copy(file, case.out_jsonl)


def prepare_proof(case):
    delete_outputs(case)
    ts.build_proof(case.game, case.out_xz)


def make_input_writer(line, last):
    def prepare(case):
        delete_outputs(case)
        case.directory.joinpath("stdin").write_text(line * case.count + last)

    return prepare


def measure_server(case):
    """Measure from the start of the server to the last page."""
    started = time.perf_counter()
    command = [*PROGRAM, *map(str, case.expand_arguments("serve {game} --port 0 --json"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().split('"')[3]
            for _ in range(case.count):
                with urlopen(url) as page:
                    page.read()
            return Usage(time.perf_counter() - started, 0, psutil.Process(server.pid).memory_info().rss, "")
        finally:
            server.terminate()


def fetch_pages_in_process(case):
    from tavern_solve.explorer.urls import build_url  # noqa: PLC0415 (imports are part of the timed call)

    client = ts.Explorer(tables=case.shared).app.test_client()
    for _ in range(case.count):
        assert client.get(build_url(case.game), base_url="http://127.0.0.1").status_code == 200


class Job(NamedTuple):
    line: str
    sizes: dict[str, tuple]
    call: Callable[[Case], object]
    prepare: Callable[[Case], None] = delete_outputs
    measure: Callable[[Case], Usage] | None = None

    @property
    def name(self):
        return self.line.partition(" {")[0].partition(" --")[0] + " --file" * ("--file" in self.line)


def assign_sizes(games, *sizes):
    return dict.fromkeys(games, sizes or ("-",))


def discard_line(_text):
    pass


JOBS = [
    Job("games", assign_sizes(["-"]), lambda _: list(map(ts.load_game, ts.game_names()))),
    Job("rules {game}", assign_sizes(TWO_PLAYER_GAMES + STAKE_GAMES), lambda case: case.game.rulebook),
    Job("show {game} --svg {0.out_svg}", assign_sizes(TWO_PLAYER_GAMES), lambda case: case.game.start().svg()),
    Job("moves {game}", assign_sizes(TWO_PLAYER_GAMES), lambda case: case.game.start().legal_moves()),
    Job(
        "perft {game} {size}",
        dict(zip(BOARD_GAMES, [(4, 8), (4, 8), (6, 10), (3, 6)], strict=True)),
        lambda case: ts.perft(case.game.start(), case.count),
    ),
    Job(
        "tables build {game} --up-to {size}",
        UP_TO,
        lambda case: case.open_tables("fresh").build(case.open_tables("fresh").endings(case.count)),
    ),
    Job(
        "tables list {game}",
        assign_sizes(TWO_PLAYER_GAMES),
        lambda case: case.open_tables().list_files(),
        prepare_tables,
    ),
    Job("tables stats {game} {size}", SLICES, lambda case: case.open_tables().stats(case.size), prepare_tables),
    Job(
        "tables verify {game} {size} --sample 100000",
        SLICES,
        lambda case: case.open_tables().verify([case.size], sample=100_000, seed=case.seed),
        prepare_tables,
    ),
    *(
        Job(
            f"tables export {{game}} {SLICES[name][1]} --sample {{size}} --out {{0.out_csv}}",
            assign_sizes([name], 1000, 1_000_000),
            lambda case: case.open_tables().export(
                SLICES[case.name][1], case.out_csv, sample=case.count, seed=case.seed
            ),
            prepare_tables,
        )
        for name in TWO_PLAYER_GAMES
    ),
    Job(
        "tables publish {game} {size} --out {0.out_json}",
        SLICES,
        lambda case: (ts.publish_race if case.name in RACES else ts.publish)(
            case.open_tables(), case.out_json, [case.size]
        ),
        prepare_tables,
    ),
    Job(
        "tables remove {game} --all",
        assign_sizes(TWO_PLAYER_GAMES),
        lambda case: (tables := case.open_tables("fresh")).remove(tables.built()),
        prepare_table_copy,
    ),
    Job(
        "solve {game} --position {0.ending}",
        SLICES,
        lambda case: case.open_tables().solve(*case.load_positions()),
        prepare_ending,
    ),
    Job(
        "line {game} --position {0.ending}",
        {name: SLICES[name] for name in BOARD_GAMES},
        lambda case: case.open_tables().best_line(*case.load_positions()),
        prepare_ending,
    ),
    Job(
        "probe {game} --file {0.directory}/positions",
        assign_sizes(TWO_PLAYER_GAMES, 10, 10_000),
        lambda case: list(
            map(case.open_tables().probe if case.name in RACES else case.open_tables().best_move, case.load_positions())
        ),
        prepare_position_list,
    ),
    Job(
        "proof build {game} --out {0.out_xz}",
        assign_sizes(["halatafl"]),
        lambda case: ts.build_proof(case.game, case.out_xz),
    ),
    Job("proof check {0.out_xz}", assign_sizes(["halatafl"]), lambda case: ts.check_proof(case.out_xz), prepare_proof),
    Job(
        "proof survey {game} --quick --out {0.out_json}",
        assign_sizes(["halatafl"]),
        lambda case: ts.survey_proofs(case.game, case.out_json, quick=True),
    ),
    Job(
        "analyse {game} --nodes {size}",
        assign_sizes(BOARD_GAMES, 10_000, 30_000_000),
        lambda case: ts.analyse(case.game.start(), nodes=case.count, threads=1),
    ),
    Job(
        "analyse {game} --file {0.directory}/positions --nodes 5000 --no-tables",
        assign_sizes(BOARD_GAMES, 10, 2000),
        lambda case: list(ts.analyse_each(case.game, enumerate(case.load_positions()), ts.Limits(nodes=5000))),
        prepare_position_list,
    ),
    Job(
        "engine {game} --no-tables",
        assign_sizes(BOARD_GAMES, 10, 2000),
        lambda case: ts.run_engine(case.game, io.StringIO(case.read_file("stdin")), io.StringIO()),
        make_input_writer("position startpos\ngo nodes 1000\n", ""),
    ),
    Job("bench --depth {size}", assign_sizes(["-"], 6, 15), lambda case: ts.bench(case.count)),
    Job(
        "odds {game} --players {size}",
        assign_sizes(["hazard"], 2, 12),
        lambda case: ts.hazard_odds(case.game, players=case.count),
    ),
    Job(
        "odds {game} --players {size}",
        assign_sizes(["feathers"], 2, 8),
        lambda case: ts.feathers_odds(case.game, players=case.count),
    ),
    Job(
        "ruin {game} --bankrolls {size},{size},{size}",
        assign_sizes(STAKE_GAMES, 3, 50),
        lambda case: ts.ruin(case.game, [case.count] * 3),
    ),
    Job(
        "simulate {game} --games {size}",
        assign_sizes(STAKE_GAMES, 1000, 1_000_000),
        lambda case: ts.simulate(case.game, case.count, seed=case.seed),
    ),
    *(
        Job(
            f"simulate {{game}} --rule {option}={value} --games {{size}}",
            assign_sizes([name], 100, 100_000),
            lambda case, rules={option: value}: ts.simulate(
                ts.load_game(case.name, **rules), case.count, seed=case.seed, tables=case.shared
            ),
        )
        for name, option, value in [("ad-elta-stelpur", "counters", 3), ("ahnu-and-dhivu", "pieces", 3)]
    ),
    Job("alone {game}", assign_sizes(["ahnu-and-dhivu"]), lambda case: ts.LoneDragon(case.game).turns()),
    Job(
        "match {game} random search:depth=1 --games {size} --out {0.out}",
        assign_sizes(TWO_PLAYER_GAMES, 10, 1000),
        lambda case: ts.match(case.game, "random", "search:depth=1", games=case.count, seed=case.seed, out=case.out),
    ),
    Job(
        "grade {game} random --source uniform --positions {size}",
        assign_sizes(TWO_PLAYER_GAMES, 100, 10_000),
        lambda case: ts.grade(case.game, "random", case.count, source="uniform", seed=case.seed, tables=case.shared),
        prepare_tables,
    ),
    Job(
        "review {0.out_pgn} --all",
        assign_sizes(TWO_PLAYER_GAMES, 2, 100),
        lambda case: list(ts.review_all(ts.read_records(case.out_pgn), tables=case.shared)),
        prepare_games,
    ),
    Job(
        "dataset {game} --count {size} --out {0.out}",
        assign_sizes(TWO_PLAYER_GAMES, 1000, 200_000),
        lambda case: ts.write_dataset(case.game, case.out, case.count, seed=case.seed, tables=case.shared),
        prepare_tables,
    ),
    Job("puzzles themes {game}", assign_sizes(TWO_PLAYER_GAMES), lambda case: ts.puzzle_themes(case.game)),
    Job(
        "puzzles make {game} --count {size} --out {0.out_jsonl}",
        assign_sizes(TWO_PLAYER_GAMES, 3, 100),
        lambda case: ts.make_puzzles(case.game, case.count, seed=case.seed, tables=case.shared),
    ),
    Job(
        "puzzles check {0.out_jsonl}",
        assign_sizes(TWO_PLAYER_GAMES, 3, 100),
        lambda case: list(ts.check_puzzles(ts.read_puzzles(case.out_jsonl), case.shared)),
        prepare_puzzles,
    ),
    Job(
        "puzzles show {0.out_jsonl} --out {0.out_html}",
        assign_sizes(TWO_PLAYER_GAMES, 3, 100),
        lambda case: ts.booklet(ts.read_puzzles(case.out_jsonl), case.out_html),
        prepare_puzzles,
    ),
    Job(
        "handout {game} --out {0.out_html}",
        assign_sizes(TWO_PLAYER_GAMES + STAKE_GAMES),
        lambda case: ts.handout(case.game, case.out_html, tables=case.shared),
    ),
    Job(
        "play {game} human --no-save",
        assign_sizes(TWO_PLAYER_GAMES, 1, 100),
        lambda case: ts.play(case.game, "human", ask=case.make_line_reader(), say=discard_line),
        make_input_writer("moves\n", "quit\n"),
    ),
    Job(
        "play {game} --rounds {size} --bankrolls 500,500 --no-save",
        assign_sizes(STAKE_GAMES, 1, 100),
        lambda case: ts.play_for_coins(
            case.game, [500, 500], rounds=case.count, seed=case.seed, ask=case.make_line_reader(), say=discard_line
        ),
        make_input_writer("\n" * 50, "quit\n"),
    ),
    Job(
        "serve {game}",
        assign_sizes(TWO_PLAYER_GAMES + STAKE_GAMES, 1, 10),
        fetch_pages_in_process,
        measure=measure_server,
    ),
]
