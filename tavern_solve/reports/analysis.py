"""Search results as text. An estimate always has a sign or a question mark, and a proven value says "proven"."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tavern_solve.reports.text import format_paragraph, format_table, join_sections
from tavern_solve.search.analysis import Analysis, Line, get_mate_distance

if TYPE_CHECKING:
    from tavern_solve.search.bench import BenchResult

_MAX_LINE_PLIES = 10
_SOURCE_NAMES = {"table": "the tables", "proof": "the stored proof", "search": "proof search"}


def format_score(line: Line) -> str:
    """Format a line's proven value or its estimate."""
    if line.proven:
        return f"{line.proven}, proven"
    if (plies := get_mate_distance(line.score)) is not None:
        return f"{'win' if line.score > 0 else 'loss'} in {plies}?"
    return f"{line.score / 100:+.2f}"


def _format_moves(moves: tuple[str, ...]) -> str:
    return " ".join(moves[:_MAX_LINE_PLIES]) + " ..." * (len(moves) > _MAX_LINE_PLIES)


class DepthTable:
    """Writes the rows of each search iteration as it completes, so that the output also streams through a pipe."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._last_iteration: object = None

    def add(self, analysis: Analysis) -> None:
        """Write the lines of `analysis`, unless they repeat the previous iteration."""
        if not analysis.lines or (analysis.depth, analysis.lines) == self._last_iteration:
            return
        if self._last_iteration is None:
            self._write(f"{'depth':>5}  {'seconds':>7}  {'nodes':>13}  {'a second':>8}  {'score':>7}  line")
        self._last_iteration = analysis.depth, analysis.lines
        statistics = (
            f"{analysis.depth:>5}  {analysis.seconds:>7.3f}  {analysis.nodes:>13,}  {analysis.speed / 1e6:>7.1f}M"
        )
        for line in analysis.lines:
            self._write(f"{statistics}  {format_score(line):>7}  {_format_moves(line.line)}")
            statistics = " " * len(statistics)


def format_conclusion(analysis: Analysis) -> str:
    """Format the best move, its value and the principal variation."""
    side = analysis.position.turn
    proven = analysis.proven
    if not analysis.lines:
        return f"The game is over. {analysis.position.outcome()}."
    if proven:
        value = f"A {proven} plies for {side}" if proven.depth else "A draw"
        evaluation = f"{value}, proven by {_SOURCE_NAMES[proven.source]}."
    else:
        evaluation = f"The estimate for {side} is {format_score(analysis.lines[0]).rstrip('?')}. Nothing is proven."
    return join_sections(
        format_paragraph(f"Best: {analysis.best}. {evaluation}"),
        format_paragraph(" ".join(analysis.line), "Line: ", " " * 6),
    )


def format_analysis_row(analysis: Analysis) -> str:
    """Format a position and its lines as one tab-separated row."""
    if not analysis.lines:
        return f"{analysis.position}\t-\t{analysis.position.outcome()}"
    return "\t".join([str(analysis.position), *(f"{line.move}\t{format_score(line)}" for line in analysis.lines)])


def format_bench(results: list[BenchResult]) -> str:
    """Format each game's node count and speed, and the total node count."""
    rows = [(game, positions, nodes, int(nodes / seconds)) for game, positions, nodes, seconds in results]
    total = sum(result.nodes for result in results)
    return join_sections(format_table(["game", "positions", "nodes", "a second"], rows), f"Nodes: {total}")
