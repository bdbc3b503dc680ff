"""The pages on the tables' contents: counts, histograms and longest wins."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import NotFound

from tavern_solve._util.text import format_value
from tavern_solve.core.loading import load_game
from tavern_solve.core.race_game import RacePosition
from tavern_solve.core.registry import game_names
from tavern_solve.explorer.rendering import render_explorer_page
from tavern_solve.explorer.state import BuildOffer, get_app_state
from tavern_solve.explorer.urls import build_url, get_text_param, load_requested_game
from tavern_solve.reports.boards import render_board
from tavern_solve.reports.charts import Bar, format_short_percent, render_bar_chart, render_histogram
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.listing import list_tables
from tavern_solve.tablebase.probability.stats import HISTOGRAM_BIN_COUNT
from tavern_solve.tablebase.probability.tablebase import RaceTablebase

MAX_SCANNED_CELLS = 20_000_000  # a race's statistics read every cell, so a larger slice is sampled
SAMPLE_SIZE = 4000

_LONGEST_WIN_COUNT = 3

blueprint = Blueprint("tables", __name__)


class _RaceSummary(NamedTuple):
    histogram: Sequence[int]
    mean: float
    extremes: list[RacePosition]  # the best and the worst for the side to throw


@blueprint.get("/tables")
def show_table_sets() -> str:
    """Render one row for each game and rule set that has tables."""
    listing = list_tables(get_app_state().table_directory)
    table_sets = []
    for _, group in groupby(listing.tables, lambda table: table.path.parent):
        tables = list(group)
        if tables[0].game in game_names():
            table_sets.append((load_game(tables[0].game, **tables[0].rules), tables))
    return render_explorer_page("table_sets", listing=listing, table_sets=table_sets)


@blueprint.route("/<two_player_game:name>/tables", methods=["GET", "POST"])
def show_game_tables(name: str) -> ResponseReturnValue:
    """Render the game's tables, or the one named by `slice`. A POST builds the small endings."""
    context = get_app_state().get_context(load_requested_game(name))
    tables = context.tables
    if request.method == "POST":
        context.build_slices(context.puzzle_endings)
        return redirect(build_url(context.game, "tables"), 303)
    built = tables.built()
    slice_name = get_text_param("slice")
    if slice_name and slice_name not in built:  # this also keeps the request from naming a file
        raise NotFound(f"There is no table {format_value(slice_name)} of {context.game.cli_arguments}.")
    if isinstance(tables, RaceTablebase):
        if slice_name:
            return _render_race_slice(tables, slice_name)
        return _render_race_tables(tables, built, context.create_endings_offer())
    assert isinstance(tables, Tablebase)
    if slice_name:
        return _render_depth_slice(tables, slice_name)
    return _render_depth_tables(tables, built, context.create_endings_offer())


def _render_depth_tables(tables: Tablebase, slice_names: list[str], offer: BuildOffer | None) -> str:
    all_stats = list(map(tables.stats, slice_names))
    histogram = sum((Counter(stats.histogram) for stats in all_stats), Counter[int]())
    by_depth = sorted((stats for stats in all_stats if stats.longest_win), key=lambda stats: -(stats.longest_win or 0))
    longest_wins = [
        (stats, position := tables.game.position(stats.longest_win_position), render_board(position))
        for stats in by_depth[:_LONGEST_WIN_COUNT]
    ]
    return render_explorer_page(
        "tables",
        tables.game,
        "tables",
        offer=offer,
        all_stats=all_stats,
        charts=_render_depth_charts(histogram),
        longest_wins=longest_wins,
    )


def _render_depth_slice(tables: Tablebase, slice_name: str) -> str:
    stats = tables.stats(slice_name)
    extremes = [
        (value, depth, position := tables.game.position(text), render_board(position))
        for value, depth, text in (
            ("win", stats.longest_win, stats.longest_win_position),
            ("loss", stats.longest_loss, stats.longest_loss_position),
        )
        if text
    ]
    charts = _render_depth_charts(stats.histogram)
    return render_explorer_page("slice", tables.game, "tables", stats=stats, charts=charts, extremes=extremes)


def _render_depth_charts(histogram: Mapping[int, int]) -> list[Markup]:
    if not histogram:
        return []
    series = {
        name: {depth: count for depth, count in histogram.items() if depth % 2 == parity}
        for name, parity in (("wins", 1), ("losses", 0))
    }
    return [
        render_histogram("Positions by depth", series, x_label="plies"),
        render_histogram("The same, on a logarithmic scale", series, x_label="plies", log=True),
    ]


def _render_race_tables(tables: RaceTablebase, slice_names: list[str], offer: BuildOffer | None) -> str:
    rows = [(table, tables.error(table.slice)) for table in tables.list_files().tables if table.slice in slice_names]
    return render_explorer_page("race_tables", tables.game, "tables", offer=offer, rows=rows)


def _render_race_slice(tables: RaceTablebase, slice_name: str) -> str:
    is_sampled = tables.partition.count_cells(tables.partition.parse_slice(slice_name)) > MAX_SCANNED_CELLS
    histogram, mean, extremes = (_sample_race_slice if is_sampled else _scan_race_slice)(tables, slice_name)
    total = sum(histogram)
    bars = [
        Bar(
            f"{format_short_percent(index / len(histogram))} to {format_short_percent((index + 1) / len(histogram))}",
            count / total,
        )
        for index, count in enumerate(histogram)
    ]
    return render_explorer_page(
        "race_slice",
        tables.game,
        "tables",
        slice_name=slice_name,
        is_sampled=is_sampled,
        count=total,
        mean=mean,
        error=tables.error(slice_name),
        chart=render_bar_chart("Positions by the chance of the side to throw", bars, formatter=format_short_percent),
        extremes=[
            (position, tables.probe(position).of(position.turn), render_board(position)) for position in extremes
        ],
    )


def _scan_race_slice(tables: RaceTablebase, slice_name: str) -> _RaceSummary:
    (stats,) = tables.stats(slice_name)
    extremes = [tables.game.position(text) for text in (stats.greatest_position, stats.least_position)]
    return _RaceSummary(stats.histogram, stats.mean, extremes)


def _sample_race_slice(tables: RaceTablebase, slice_name: str) -> _RaceSummary:
    positions = tables.game.from_array(tables.positions(slice_name, sample=SAMPLE_SIZE, seed=0))
    probabilities = {position: tables.probe(position).white_wins for position in positions}
    counts = Counter(
        min(int(probability * HISTOGRAM_BIN_COUNT), HISTOGRAM_BIN_COUNT - 1) for probability in probabilities.values()
    )
    return _RaceSummary(
        [counts[index] for index in range(HISTOGRAM_BIN_COUNT)],
        sum(probabilities.values()) / len(probabilities),
        [select(probabilities, key=probabilities.__getitem__) for select in (max, min)],
    )
