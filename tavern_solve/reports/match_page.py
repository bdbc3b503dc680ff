"""A match as a self-contained HTML page."""

import math
from collections import Counter
from collections.abc import Iterator

from tavern_solve.arena.matches.scoreboard import MatchResult, Pairing
from tavern_solve.arena.matches.statistics import EloEstimate, estimate_elo
from tavern_solve.arena.records.record import format_rules_tag
from tavern_solve.reports.charts import Bar, render_bar_chart, render_histogram, render_line_chart
from tavern_solve.reports.html import render_page
from tavern_solve.reports.match import (
    PAIR_SCORES,
    format_cautions,
    format_elo,
    format_fault_warnings,
    format_headline_figures,
    format_los,
    format_sprt,
    list_forfeit_rows,
)

_MAX_LINE_POINTS = 150
_MAX_HISTOGRAM_BINS = 40


def match_report(result: MatchResult) -> str:
    """Render the report of a match.

    Args:
        result: A finished or unfinished match.

    Returns:
        The page, as self-contained HTML.
    """
    is_head_to_head = len(result.pairings) == 1
    charts = list(_render_pairing_charts(result.pairing)) if is_head_to_head else [_render_standings_chart(result)]
    endings = [Bar(ending, count) for ending, count in result.endings.most_common()]
    charts += [render_bar_chart("How games ended", endings, label="games"), _render_length_chart(result)]
    return render_page(
        "match.html",
        result=result,
        title=" against ".join(result.players) if is_head_to_head else f"A tournament of {len(result.players)} players",
        rules=format_rules_tag(result.game),
        figures=format_headline_figures(result.pairing) if is_head_to_head else {},
        sprt_summary=format_sprt(result.pairings[0], result.finished),
        fault_warnings=format_fault_warnings(result),
        cautions=format_cautions(result),
        forfeits=list_forfeit_rows(result),
        charts=charts,
        format_elo=format_elo,
        format_los=format_los,
    )


def _get_point_estimate(estimate: EloEstimate) -> float | None:
    """Return the Elo if the headline shows it. For a clean sweep the headline shows only a bound."""
    return None if None in (estimate.elo_low, estimate.elo_high) else estimate.elo


def _make_elo_bar(player: str, estimate: EloEstimate) -> Bar:
    low = -math.inf if estimate.elo_low is None else estimate.elo_low
    high = math.inf if estimate.elo_high is None else estimate.elo_high
    if (elo := _get_point_estimate(estimate)) is None:
        return Bar(player, math.nan, low, high, value_text=format_elo(estimate))
    return Bar(player, elo, low, high)


def _render_standings_chart(result: MatchResult) -> str:
    bars = [_make_elo_bar(row.player, row.strength) for row in result.standings]
    return render_bar_chart("Elo against its opponents, with 95% intervals", bars, label="Elo")


def _render_pairing_charts(pairing: Pairing) -> Iterator[str]:
    history = list(pairing.sample_pentanomial_history(_MAX_LINE_POINTS))
    player = pairing.players[0]
    # The first tenth is omitted, because its variance would dominate the y axis.
    estimates = [(pairs, estimate_elo(counts)) for pairs, counts in history[len(history) // 10 :]]
    lines: dict[str, list[tuple[float, float]]] = {}
    for pairs, estimate in reversed(estimates):  # the final estimate decides the order of the legend
        values = {
            "Elo": _get_point_estimate(estimate),
            "95% interval, top": estimate.elo_high,
            "95% interval, bottom": estimate.elo_low,
        }
        for name, value in values.items():
            if value is not None:
                lines.setdefault(name, []).insert(0, (pairs, value))
    yield render_line_chart(f"Elo of {player}", lines, x_label="pairs", y_label="Elo", reference_lines={"even": 0})
    if sprt := pairing.sprt:
        llr_points = [(0, 0.0), *((pairs, sprt.llr(counts)) for pairs, counts in history)]
        bounds = dict(zip(("accept H0", "accept H1"), sprt.bounds, strict=True))
        yield render_line_chart(
            "The sequential test", {"LLR": llr_points}, x_label="pairs", y_label="LLR", reference_lines=bounds
        )
    bars = [Bar(f"{score} of 2", count) for score, count in zip(PAIR_SCORES, pairing.pentanomial, strict=True)]
    yield render_bar_chart(f"Points of {player} in a pair of games", bars, label="pairs")


def _render_length_chart(result: MatchResult) -> str:
    max_plies = max((len(record.moves) for record in result.records), default=0)
    bin_width = next(
        bin_width for bin_width in (1, 10, 100, 1000, 10_000) if max_plies <= bin_width * _MAX_HISTOGRAM_BINS
    )
    sides = result.records[0].sides if result.records else ("", "")
    names = {"1-0": f"{sides[0]} won", "1/2-1/2": "drawn", "0-1": f"{sides[1]} won"}
    series = {
        name: Counter(len(record.moves) // bin_width for record in result.records if record.result == outcome)
        for outcome, name in names.items()
    }
    unit = "plies after the opening" + (f", in {bin_width:,}s" if bin_width > 1 else "")
    return render_histogram("Length of games", series, x_label=unit, y_label="games")
