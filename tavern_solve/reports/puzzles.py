"""Puzzles, and the results of checking them, as text."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tavern_solve._util.formatting import format_count
from tavern_solve.errors import MAX_LISTED_ERRORS
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.reports.text import format_paragraph, join_sections

if TYPE_CHECKING:
    from tavern_solve.puzzles.verification import CheckResult


def format_puzzles(puzzles: Sequence[Puzzle]) -> str:
    """Format all diagrams, followed by all solutions."""
    diagrams = [
        f"{ordinal}. {puzzle.task} ({puzzle.level})\n\n{puzzle.position.ascii()}\nPosition: {puzzle.position}"
        for ordinal, puzzle in enumerate(puzzles, 1)
    ]
    solutions = [
        format_paragraph(
            f"{' '.join(puzzle.solution)}. {puzzle.explanation} {_format_themes(puzzle)}", f"{ordinal:>3}. ", "     "
        )
        for ordinal, puzzle in enumerate(puzzles, 1)
    ]
    return join_sections(*diagrams, "\n".join(["Solutions", *solutions]))


def _format_themes(puzzle: Puzzle) -> str:
    return f"Themes: {', '.join(puzzle.themes)}." if puzzle.themes else ""


def format_check_results(results: Sequence[CheckResult]) -> str:
    """Format the first failures and the count of each status."""
    failures = [result for result in results if not result.valid]
    failure_lines = [
        format_paragraph(
            f"Line {result.line}{f' ({result.id})' if result.id else ''} is {result.status}. {result.reason}",
            subsequent_indent="  ",
        )
        for result in failures[:MAX_LISTED_ERRORS]
    ]
    if (omitted_count := len(failures) - len(failure_lines)) > 0:
        failure_lines.append(f"{format_count(omitted_count, 'more puzzle')} failed. --json lists every result.")
    status_counts = Counter(f"proven by {result.source}" if result.valid else result.status for result in results)
    counts = ", ".join(f"{count:,} {status}" for status, count in sorted(status_counts.items()))
    return "\n".join([*failure_lines, f"{format_count(len(results), 'puzzle')}: {counts}."])
