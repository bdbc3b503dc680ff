"""Generates a set of puzzles in rounds of parallel jobs. The same seed gives the same set."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve._util.validation import check_range, check_seed
from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Game
from tavern_solve.core.race_game import RaceGame
from tavern_solve.core.two_player import require_two_player_game
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.puzzles.candidates import generate_by_search, generate_from_tables
from tavern_solve.puzzles.criteria import MAX_SEARCH_DEPTH, IntegerRange, PuzzleCriteria, parse_criteria
from tavern_solve.puzzles.pool import CandidatePool, PuzzleCandidate
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.puzzles.races import generate_race_puzzles
from tavern_solve.tablebase.base import BaseTablebase, TablesLocation
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

MAX_COUNT = 100_000
MAX_EMPTY_ATTEMPTS = 160  # consecutive jobs that add no candidate, after which the criteria are relaxed

_RACE_OVERSAMPLING = 3  # Race puzzles are cheap, so the most interesting of several are kept.
_MAX_JOBS_PER_ROUND = 16  # Independent of the thread count, since a round's criteria depend on the earlier rounds.

# One short job: it plays a few games, and yields the puzzles in them that meet the criteria.
type GenerationJob = Callable[[PuzzleCriteria, np.random.Generator], Iterable[PuzzleCandidate]]


class PuzzleInterrupt(KeyboardInterrupt):
    """Ctrl-C stopped `make_puzzles`.

    Attributes:
        puzzles: The puzzles found so far, each fully proven.
    """

    def __init__(self, puzzles: list[Puzzle]) -> None:
        super().__init__()
        self.puzzles = puzzles


def make_puzzles(
    game: Game,
    count: int = 10,
    *,
    goal: str | None = None,
    depth: IntegerRange | None = None,
    themes: Iterable[str] = (),
    difficulty: IntegerRange | None = None,
    seed: int | None = None,
    tables: TablesLocation = None,
    from_tables: bool = False,
    slices: Sequence[str] = (),
    threads: int | None = None,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> list[Puzzle]:
    """Generate proven puzzles.

    By default, the goals "win" and "survive" use proof search, and "save" and "best" use a fixed set of small
    endings. A seed therefore gives the same puzzles whichever tables exist.

    Args:
        game: A board game or a race.
        count: The number of puzzles, from 1 to 100,000.
        goal: "win" (the default), "save" or "survive" in a board game, and "best" in a race.
        depth: Plies, as an integer, a pair of inclusive bounds, a range, or text such as "3-9".
        themes: Names of themes that every puzzle must have.
        difficulty: Like `depth`, or "easy", "medium" or "hard".
        seed: The random seed, or None for a new one.
        tables: The table directory, a tablebase in it, or None for the default.
        from_tables: Take the positions from every table that has been built.
        slices: Take the positions from these slices.
        threads: The number of threads, or None for the default. It does not affect the result.
        seconds: A time limit. With one, a seed no longer determines the result.
        progress: Receives progress reports and notes.

    Returns:
        The puzzles, the easiest first. There are fewer than `count` if no more were found, or the time ran out.

    Raises:
        InputError: An argument is invalid, or the game has no puzzles.
        MissingTableError: A required table is missing, and too slow to build on demand.
        PuzzleInterrupt: Ctrl-C stopped the search. The exception holds the puzzles found so far.
    """
    game = require_two_player_game(game, "puzzles")
    check_range("count", count, 1, MAX_COUNT)
    check_seed(seed)
    if seconds is not None and not seconds >= 0:
        raise InputError(f"seconds cannot be negative, got {seconds}.")
    criteria = parse_criteria(game, goal, depth, themes, difficulty)
    progress = progress or Progress()
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    slices = [slices] if isinstance(slices, str) and slices else slices
    job: GenerationJob
    if isinstance(game, RaceGame):
        race_tablebase = RaceTablebase.reuse_or_create(game, tables, threads=threads, progress=progress)
        job = partial(generate_race_puzzles, race_tablebase, _select_slices(race_tablebase, slices, from_tables))
    elif from_tables or slices or criteria.goal == "save":
        tablebase = Tablebase.reuse_or_create(game, tables, threads=threads, progress=progress)
        job = partial(generate_from_tables, tablebase, _select_slices(tablebase, slices, from_tables))
    elif max(criteria.depths) > MAX_SEARCH_DEPTH:
        raise InputError(
            f"Proof search goes to {MAX_SEARCH_DEPTH} plies, got depth {max(criteria.depths)}. "
            "For more, give --from-tables or --slice."
        )
    else:
        assert isinstance(game, BoardGame)
        job = partial(generate_by_search, game)
    try:
        with ThreadPool(threads) as workers:
            return _collect_puzzles(job, criteria, count, np.random.SeedSequence(seed), workers, deadline, progress)
    finally:
        progress.finish()


def _select_slices(tablebase: BaseTablebase, slices: Sequence[str], from_tables: bool) -> list[str]:
    """Return `slices`, or else all built slices, or else the small endings. A missing one is built if that is quick."""
    if from_tables and not slices and (built_slices := tablebase.built()):
        return built_slices
    if not (names := list(slices) or [slice.name for slice in tablebase.partition.list_puzzle_endings()]):
        raise MissingTableError(
            f"No table of {tablebase.game.cli_arguments} is small enough to build on the spot. Build some and give "
            "--from-tables, or ask for the goal survive, which needs none."
        )
    # The last slice depends on most of the others, so opening it first builds them all in one plan.
    reversed_names = [tablebase.require_slice(name) for name in reversed(names)]
    # The order decides which slice a seed draws. Each kind of game keeps its own, so that seeds stay reproducible.
    return reversed_names[::-1] if tablebase.game.has_dice else reversed_names


def _collect_puzzles(
    job: GenerationJob,
    criteria: PuzzleCriteria,
    count: int,
    seed_sequence: np.random.SeedSequence,
    workers: ThreadPool,
    deadline: float,
    progress: Progress,
) -> list[Puzzle]:
    pool_size = count * (_RACE_OVERSAMPLING if criteria.goal == "best" else 1)
    pool = CandidatePool(criteria, pool_size, np.random.default_rng(seed_sequence.spawn(1)[0]))
    job_count = 2
    empty_attempts = 0
    pending: list[list[PuzzleCandidate]] = []  # the results of each job of the current round, not yet in `pool`

    def run_round(round_criteria: PuzzleCriteria, job_seeds: list[np.random.SeedSequence]) -> None:
        def run_job(_: int, job_index: int) -> None:
            if time.monotonic() < deadline:
                for candidate in job(round_criteria, np.random.default_rng(job_seeds[job_index])):
                    pending[job_index].append(candidate)

        pending.extend([] for _ in job_seeds)
        workers.map_indices(run_job, len(job_seeds), lambda _: progress.advance(pool.filled_fraction, "puzzles"))

    try:
        while pool.missing_depths and time.monotonic() < deadline:
            run_round(replace(criteria, depths=pool.missing_depths), seed_sequence.spawn(job_count))
            while pending:
                empty_attempts = 0 if sum(map(pool.add_candidate, pending.pop(0))) else empty_attempts + 1
            job_count = min(job_count + 2, _MAX_JOBS_PER_ROUND)
            if empty_attempts < MAX_EMPTY_ATTEMPTS:
                continue
            empty_attempts = 0
            if not pool.relax_quotas():
                if not criteria.requires_interest or criteria.goal == "best":
                    break
                progress.note("Such puzzles are scarce, so duller ones are now taken too.")
                criteria = replace(criteria, requires_interest=False)
    except KeyboardInterrupt:
        for candidate in chain.from_iterable(pending):
            pool.add_candidate(candidate)
        raise PuzzleInterrupt(pool.select_puzzles(count)) from None
    return pool.select_puzzles(count)
