"""Proves every claim of a puzzle again."""

import os
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tavern_solve._util.progress import Progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.race_game import RaceGame, RacePosition
from tavern_solve.core.registry import get_component
from tavern_solve.core.symmetry import compute_canonical_key
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.puzzles.board_component import BoardPuzzles
from tavern_solve.puzzles.depths import UNLIMITED_PLIES
from tavern_solve.puzzles.files import PuzzleSource, read_entries
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.oracle import DepthOracle, SearchOracle, TableOracle
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.puzzles.races import MIN_MARGIN, RollAnalysis
from tavern_solve.puzzles.rating import compute_line_difficulty
from tavern_solve.puzzles.solutions import find_max_loss_depth
from tavern_solve.puzzles.themes import Theme
from tavern_solve.search.prover import OutOfNodesError
from tavern_solve.tablebase.base import TablesLocation
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

NODE_LIMIT = 200_000_000  # for one query to the proof search

_HASH_MB = 32


class CheckResult(NamedTuple):
    """The result of checking one puzzle.

    Attributes:
        line: The line number in the file, or the index in the list, counted from 1.
        id: The puzzle's id, or None if its row cannot be read.
        status: "proven", "wrong", or "unknown" if a table is missing or the search exceeds its node limit.
        source: "table" or "search", for a proven puzzle.
        reason: Why the puzzle is not proven.
    """

    line: int
    id: str | None
    status: str
    source: str | None = None
    reason: str | None = None

    @property
    def valid(self) -> bool:
        """Whether every claim is proven."""
        return self.status == "proven"


class _FalseClaimError(Exception):
    """A claim of a puzzle is false."""


def check_puzzles(
    puzzles: PuzzleSource | Iterable[Puzzle],
    tables: TablesLocation = None,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[CheckResult]:
    """Prove every claim of each puzzle, and find duplicates up to symmetry.

    The goals "win" and "survive" are proven from a table if it exists, and otherwise by search. The goals "save" and
    "best" need a table, which is built if that is quick.

    Args:
        puzzles: The puzzles, the path of a puzzle file, or an open text file.
        tables: The table directory, or None for the default.
        threads: The number of threads, or None for the default.
        progress: Receives progress reports and notes.

    Returns:
        One result for each puzzle, in order. A row that cannot be read has the status "wrong".

    Raises:
        InputError: The file cannot be read, or is not a puzzle file.
    """
    progress = progress or Progress()
    if isinstance(puzzles, str | os.PathLike) or hasattr(puzzles, "read"):
        entries = read_entries(puzzles)  # type: ignore[arg-type]
    else:
        entries = list(enumerate(puzzles, 1))

    @cache
    def get_tablebase(game: BoardGame, can_build: bool) -> Tablebase:
        build_limit = {} if can_build else {"build_seconds": 0}
        return Tablebase(game, tables, threads=threads, progress=progress, **build_limit)

    @cache
    def get_race_tablebase(game: RaceGame) -> RaceTablebase:
        return RaceTablebase(game, tables, threads=threads, progress=progress)

    @cache
    def get_search_oracle(game: BoardGame, thread_index: int) -> DepthOracle:
        return SearchOracle(game, NODE_LIMIT, _HASH_MB)

    def prove_puzzle(puzzle: Puzzle, thread_index: int) -> str:
        """Return the source of the proof."""
        position = puzzle.position
        if isinstance(position, RacePosition):
            _check_race_puzzle(get_race_tablebase(position.game), position, puzzle)
            return "table"
        assert isinstance(position, Position)
        tablebase = get_tablebase(position.game, puzzle.goal == "save")
        try:
            _check_board_puzzle(TableOracle(tablebase), position, puzzle)
            return "table"
        except MissingTableError:
            if puzzle.goal == "save":
                raise
        _check_board_puzzle(get_search_oracle(position.game, thread_index), position, puzzle)
        return "search"

    def check_entry(thread_index: int, entry_index: int) -> CheckResult:
        line_number, puzzle = entries[entry_index]
        if isinstance(puzzle, InputError):
            return CheckResult(line_number, None, "wrong", reason=str(puzzle))
        try:
            original_line = duplicates.get(line_number)
            _require_claim(not original_line, f"It repeats the puzzle on line {original_line}, up to symmetry.")
            return CheckResult(line_number, puzzle.id, "proven", prove_puzzle(puzzle, thread_index))
        except (_FalseClaimError, InputError) as error:
            return CheckResult(line_number, puzzle.id, "wrong", reason=str(error))
        except MissingTableError as error:
            return CheckResult(line_number, puzzle.id, "unknown", reason=str(error))
        except OutOfNodesError:
            reason = f"A search of {NODE_LIMIT:,} positions did not settle it. Build its table, and check again."
            return CheckResult(line_number, puzzle.id, "unknown", reason=reason)

    duplicates = _find_duplicates(entries)
    may_build = any(isinstance(puzzle, Puzzle) and puzzle.goal in ("save", "best") for _, puzzle in entries)
    try:
        with ThreadPool(1 if may_build else threads) as workers:  # a table build starts its own threads
            return workers.map_indices(check_entry, len(entries), progress.create_callback("puzzles"))
    finally:
        progress.finish()


def _find_duplicates(entries: list[tuple[int, Puzzle | InputError]]) -> dict[int, int]:
    """Map the line number of each duplicate to that of the first such puzzle."""
    first_lines: dict[object, int] = {}
    duplicates = {}
    for line_number, puzzle in entries:
        if isinstance(puzzle, Puzzle):
            key = (puzzle.game, puzzle.roll, compute_canonical_key(puzzle.position))
            if (first_line := first_lines.setdefault(key, line_number)) != line_number:
                duplicates[line_number] = first_line
    return duplicates


def _require_claim(condition: object, message: str) -> None:
    if not condition:
        raise _FalseClaimError(message)


def _format_moves(moves: Iterable[str]) -> str:
    return " ".join(moves) or "none"


def _check_labels(puzzle: Puzzle, themes: Iterable[Theme], difficulty: int) -> None:
    theme_names = {theme.name for theme in themes}
    for name in puzzle.themes:
        _require_claim(name in theme_names, f"It does not show the theme {name}.")
    _require_claim(puzzle.difficulty in (0, difficulty), f"Its difficulty is {difficulty}, not {puzzle.difficulty}.")


def _check_board_puzzle(oracle: DepthOracle, position: Position, puzzle: Puzzle) -> None:
    is_attack = puzzle.goal == "win"
    expected_plies = puzzle.depth if is_attack else 1
    _require_claim(puzzle.goal != "best" and not puzzle.margin, "Only a race has a best play and a margin.")
    _require_claim(
        len(puzzle.solution) == expected_plies,
        f"The solution has {len(puzzle.solution)} plies, and should have {expected_plies}.",
    )
    _require_claim(puzzle.depth > 0 and puzzle.depth % 2 == is_attack, f"No such goal takes {puzzle.depth} plies.")
    if isinstance(oracle, TableOracle) and not oracle.tablebase.probe(position).depth_exact:
        raise MissingTableError("A proven strategy gives only bounds on depths, and no table holds this position.")
    line = Line(oracle, position, puzzle.solution, puzzle.depth)
    (_check_win if is_attack else _check_defence)(line, puzzle)
    themes = get_component(position.game, BoardPuzzles)().detect_themes(line)
    _check_labels(puzzle, themes, compute_line_difficulty(line, puzzle.accepted))


def _check_win(line: Line, puzzle: Puzzle) -> None:
    """Check from the end, where proofs are short. With one key at each turn, no reply can have shortened the line."""
    oracle = line.oracle
    last_ply = line.solver_plies[-1]
    winning_moves = oracle.find_winning_moves(last_ply.before, 1)
    _require_claim(last_ply.move in winning_moves, f"The last move, {last_ply.move}, does not win the game.")
    _require_claim(
        set(winning_moves) == set(puzzle.accepted), f"The last moves that win are {_format_moves(winning_moves)}."
    )
    for depth, ply in zip(range(3, puzzle.depth + 1, 2), line.solver_plies[-2::-1], strict=True):
        prefix = f"At ply {puzzle.depth - depth + 1}"
        winning_moves = oracle.find_winning_moves(ply.before, depth)
        _require_claim(
            ply.move in winning_moves, f"{prefix}, {ply.move} does not win in {depth} plies: there is a better defence."
        )
        _require_claim(
            len(winning_moves) == 1,
            f"{prefix}, more than one move wins in {depth} plies: {_format_moves(winning_moves)}.",
        )
    if puzzle.trap:
        trap, *replies = puzzle.trap
        _require_claim(trap not in puzzle.questions()[0].accepted, "The trap is a right answer.")
        after_reply = line.game.position(str(line.key.before), puzzle.trap[:2])
        is_refuted = not replies or puzzle.depth == 1 or not oracle.is_decided_within(after_reply, puzzle.depth - 2)
        _require_claim(is_refuted and len(replies) <= 1, f"{_format_moves(replies)} is not the answer to {trap}.")


def _check_defence(line: Line, puzzle: Puzzle) -> None:
    oracle = line.oracle
    position = line.key.before
    key = line.key.move
    _require_claim(puzzle.accepted == (key,), f"Only {key} may be accepted.")
    if puzzle.goal == "save":
        _require_claim(oracle.probe_depth(line.key.after, UNLIMITED_PLIES) is None, f"{key} does not draw.")
    non_losing_moves = oracle.find_non_losing_moves(position, puzzle.depth)
    _require_claim(
        non_losing_moves == [key],
        f"The moves that do not lose within {puzzle.depth} plies are: {_format_moves(non_losing_moves)}.",
    )
    loss_depth = find_max_loss_depth(oracle, position, puzzle.depth)
    _require_claim(loss_depth == puzzle.depth, f"The other moves lose within {loss_depth} plies, not {puzzle.depth}.")
    if puzzle.trap:
        trap, *replies = puzzle.trap
        _require_claim(trap != key, "The trap is the right answer.")
        is_refuted = not replies or (
            len(replies) == 1 and replies[0] in oracle.find_winning_moves(position.play(trap), puzzle.depth - 1)
        )
        _require_claim(is_refuted, f"{_format_moves(replies)} is not the answer to {trap}.")


def _check_race_puzzle(tablebase: RaceTablebase, position: RacePosition, puzzle: Puzzle) -> None:
    is_one_play = puzzle.goal == "best" and puzzle.depth == len(puzzle.solution) == 1
    _require_claim(is_one_play, "A race puzzle is one best play.")
    _require_claim(not position.outcome(), "The game is over.")
    analysis = RollAnalysis(tablebase, position, puzzle.roll or "")
    best_move = analysis.best_play.move
    natural_move = analysis.natural_moves[0]
    _require_claim(
        puzzle.solution == puzzle.accepted == (best_move,),
        f"The best play is {best_move}, and only that may be accepted.",
    )
    _require_claim(analysis.lead > 0, "No play beats all the others by more than the error of the tables.")
    _require_claim(analysis.margin >= MIN_MARGIN, f"The natural move, {natural_move}, is not clearly worse.")
    _require_claim(puzzle.trap in ((), (natural_move,)), f"The natural move is {natural_move}.")
    _require_claim(puzzle.margin in (0, analysis.margin), f"The margin is {analysis.margin}, not {puzzle.margin}.")
    _check_labels(puzzle, analysis.detect_themes(), analysis.compute_difficulty())
