"""The races' win probabilities as text."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tavern_solve._util.formatting import format_count
from tavern_solve.reports.games import format_position
from tavern_solve.reports.text import format_bar, format_table, join_sections
from tavern_solve.tablebase.move_value import WinProbability, compute_regret

if TYPE_CHECKING:
    from tavern_solve.core.race_game import RacePosition
    from tavern_solve.tablebase.probability.stats import RaceStats
    from tavern_solve.tablebase.probability.tablebase import Chance, RankedPlay

_MAX_DECIMALS = 7


def format_probability(probability: float, error: float) -> str:
    """Format `probability` to the last decimal that is significant, given the bound `error`."""
    decimals = min(int(-math.log10(error)), _MAX_DECIMALS) if error else _MAX_DECIMALS
    return f"{probability:.{decimals}f}"


def format_race_probe(position: RacePosition, value: Chance, plays: Sequence[RankedPlay]) -> str:
    """Format a position with its win probabilities and, if there are `plays`, the ranking of a roll's moves."""
    if position.outcome():
        return join_sections(format_position(position), "The game is over.")
    summary = (
        f"With best play white wins with chance {format_probability(*value)}, and red with "
        f"{format_probability(value.of('red'), value.error)} (error at most {value.error:.3g})."
    )
    return join_sections(format_position(position), summary, _format_ranking(position.turn, plays) if plays else "")


def _format_ranking(side: str, plays: Sequence[RankedPlay]) -> str:
    best = plays[0]
    error = max(play.error for play in plays)
    rows = [(best.move, format_probability(best.wins, error), "best")]
    for play in plays[1:]:
        regret = compute_regret(WinProbability(best.wins, best.error), WinProbability(play.wins, play.error))
        regret_text = format_probability(regret, error) if regret else "too close to call"
        rows.append((play.move, format_probability(play.wins, error), regret_text))
    return format_table(["move", f"{side} wins", "gives away"], rows, right_aligned=[f"{side} wins", "gives away"])


def format_race_probe_row(position: RacePosition, value: Chance, plays: Sequence[RankedPlay]) -> str:
    """Format a probe on one line, with the best move if there are `plays`."""
    return f"{position}  white wins {format_probability(*value)}  {plays[0].move if plays else ''}".rstrip()


def format_race_stats(stats: RaceStats, with_digest: bool) -> str:
    """Format a slice's mean, extremes and histogram."""
    max_count = max(stats.histogram)
    rows = [
        (f"{index / len(stats.histogram):.4f}", count, format_bar("#", count, max_count))
        for index, count in enumerate(stats.histogram)
    ]
    return join_sections(
        f"{stats.slice}: {format_count(stats.positions, 'position')}, with the chance that the side to throw wins "
        f"(error at most {stats.error:.3g})",
        f"Mean: {format_probability(stats.mean, stats.error)}\n"
        f"Least: {format_probability(stats.least, stats.error)}, in {stats.least_position}\n"
        f"Greatest: {format_probability(stats.greatest, stats.error)}, in {stats.greatest_position}",
        format_table(["from", "positions", ""], rows),
        f"SHA-256: {stats.sha256}" if with_digest else "",
    )
