"""Probes, statistics and listings as text."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from tavern_solve._util.formatting import format_count, format_size
from tavern_solve.core.options import format_toml_value
from tavern_solve.reports.games import format_position
from tavern_solve.reports.text import format_bar, format_paragraph, format_table, join_sections

if TYPE_CHECKING:
    from tavern_solve.core.board_game import Position
    from tavern_solve.tablebase.depth.lines import LineStep
    from tavern_solve.tablebase.depth.stats import SliceStats
    from tavern_solve.tablebase.listing import Listing, StoredTable
    from tavern_solve.tablebase.ranking import RankedMove
    from tavern_solve.tablebase.verdict import Verdict
    from tavern_solve.tablebase.verify import VerificationResult

_MAX_HISTOGRAM_ROWS = 20


def format_probe(position: Position, verdict: Verdict, moves: Sequence[RankedMove], line: Sequence[str]) -> str:
    """Format a position with its value, the ranked `moves` and the best `line`."""
    if not moves:
        return join_sections(format_position(position), f"The game is over: {verdict} for {position.turn}.")
    if verdict.depth is None:
        sentence = "A draw with best play."
        title = "A drawing line"
    elif not verdict.depth_exact:
        plies = format_count(verdict.depth, "ply", "plies")
        title = "The strategy's line"
        sentence = (
            f"A {verdict.value} for {position.turn} in at most {plies}. The value is proven by a strategy, "
            "and the depth is that strategy's upper bound."
        )
    else:
        plies = format_count(verdict.depth, "ply", "plies")
        sentence = f"A {verdict.value} for {position.turn} in {plies} with best play."
        title = "Best line"
    return join_sections(
        format_position(position),
        format_paragraph(sentence),
        format_table(
            ["move", "value", "plies"],
            [(move, result.value, _format_depth(result)) for move, result in moves],
            right_aligned=["plies"],
        ),
        format_paragraph(f"{title}: {' '.join(line)}", subsequent_indent="  ") if line else "",
    )


def format_steps(start: Position, steps: Sequence[LineStep], boards: bool) -> str:
    """Format a line as a table, or with `boards` as one diagram for each ply."""
    end = steps[-1].after if steps else start
    repeated_ply = next((ply for ply, step in enumerate(steps, 1) if step.position == end), None)
    if outcome := end.outcome():
        ending = f"{outcome}."
    elif repeated_ply:
        ending = f"That is the position before ply {repeated_ply} again, so play can go on for ever."
    else:
        ending = "It is still a draw, and the line is cut off here. To go on, give the last position as --position."
    rows = [
        (ply, step.position.turn, step.move, str(step.verdict), len(step.as_good) or "none", str(step.after))
        for ply, step in enumerate(steps, 1)
    ]
    if boards:
        body = [
            f"Ply {ply}: {side} plays {move}, a {value}.\n\n{step.after.ascii()}"
            for (ply, side, move, value, *_), step in zip(rows, steps, strict=True)
        ]
    else:
        body = (
            [format_table(["ply", "side", "move", "value", "as good", "leads to"], rows, right_aligned=["as good"])]
            if rows
            else []
        )
    return join_sections(format_position(start), *body, format_paragraph(ending))


def _format_depth(verdict: Verdict) -> int | str | None:
    return verdict.depth if verdict.depth_exact or verdict.depth is None else f"at most {verdict.depth}"


def format_probe_row(position: Position, verdict: Verdict, line: Sequence[str]) -> str:
    """Format a probe on one line."""
    return f"{position}  {verdict!s:<11}  {' '.join(line)}".rstrip()


def format_stats(stats: SliceStats) -> str:
    """Format a slice's counts, longest wins and depth histogram."""
    total = stats.wins + stats.draws + stats.losses
    counts = zip(("win", "draw", "loss"), (stats.wins, stats.draws, stats.losses), stats.classes, strict=True)
    longest = [
        f"Longest {value}: {format_count(depth, 'ply', 'plies')}, from {position}"
        for value, depth, position in (
            ("win", stats.longest_win, stats.longest_win_position),
            ("loss", stats.longest_loss, stats.longest_loss_position),
        )
        if depth is not None
    ]
    return join_sections(
        f"{stats.slice}: {format_count(total, 'position')}, valued for the side to move",
        format_table(
            ["value", "positions", "share", "symmetry classes"],
            [(value, count, f"{count / total:.2%}", classes) for value, count, classes in counts],
            right_aligned=["share"],
        ),
        "\n".join(longest),
        _format_histogram(stats.histogram) if stats.histogram else "",
    )


def _format_histogram(histogram: dict[int, int]) -> str:
    max_depth = max(histogram)
    step = 2 * (max_depth // (2 * _MAX_HISTOGRAM_ROWS) + 1)
    bins = [
        range(low, min(low + step, max_depth + 1)) for low in range(min(histogram) // step * step, max_depth + 1, step)
    ]
    counts = [[sum(histogram.get(depth, 0) for depth in depths[parity::2]) for parity in (1, 0)] for depths in bins]
    max_count = max(map(sum, counts))
    rows = [
        (
            f"{depths[0]}-{depths[-1]}" if len(depths) > 1 else str(depths[0]),
            wins,
            losses,
            format_bar("+", wins, max_count) + format_bar("-", losses, max_count),
        )
        for depths, (wins, losses) in zip(bins, counts, strict=True)
    ]
    return format_table(["plies", "wins (+)", "losses (-)", ""], rows, right_aligned=["plies"])


def format_listing(listing: Listing, by_slice: bool) -> str:
    """Format one row for each game and rule set, or with `by_slice` for each table."""
    tables = listing.tables
    if not tables:
        return f"No tables in {listing.directory}"
    if by_slice:
        rows = [(table.slice, table.cells, format_size(table.bytes)) for table in tables]
        grid = format_table(["slice", "cells", "size"], rows, right_aligned=["size"])
    else:
        sets = [list(group) for _, group in groupby(tables, lambda table: table.path.parent)]
        grid = format_table(
            ["game", "slices", "cells", "size", "rules"], map(_create_set_row, sets), right_aligned=["size"]
        )
    size = format_size(sum(table.bytes for table in tables))
    return join_sections(grid, f"{format_count(len(tables), 'table')}, {size}, in {listing.directory}")


def _create_set_row(tables: list[StoredTable]) -> tuple[object, ...]:
    rules = " ".join(f"{name}={format_toml_value(value)}" for name, value in tables[0].rules.items())
    size = format_size(sum(table.bytes for table in tables))
    return tables[0].game, len(tables), sum(table.cells for table in tables), size, rules


def format_verification(results: Sequence[VerificationResult]) -> str:
    """Format the totals of successful verifications."""
    checked = sum(result.checked for result in results)
    cells = sum(result.cells for result in results)
    extent = f"All {cells:,} cells" if checked == cells else f"A sample of {checked:,} of {cells:,} cells"
    return (
        f"{format_count(len(results), 'table')}: every checksum is right.\n"
        f"{extent} were examined, and each position in them follows from its successors."
    )
