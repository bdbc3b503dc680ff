"""Charts and their data tables."""

import math
import re
from xml.etree import ElementTree

import pytest

from tavern_solve.reports.charts import Bar, format_short_percent, render_bar_chart, render_histogram, render_line_chart


def parse_table_cells(chart):
    return [[cell.text for cell in row] for row in ElementTree.fromstring(chart).iter("tr")]


def test_bars_are_to_scale_and_escaped():
    chart = render_bar_chart("<A & B>", [Bar("<script>", 30, 20, 45), Bar("b", -10)], label="Elo")
    assert parse_table_cells(chart)[1:] == [["<script>", "30", "20 to 45"], ["b", "-10", None]]
    long, short = (float(end) - float(start) for start, end in re.findall(r'M([\d.]+) \d+H([\d.]+)" stroke="#8', chart))
    assert long == pytest.approx(-3 * short, abs=0.5)


def test_histogram_series_are_stacked():
    chart = render_histogram("depths", {"wins": {1: 1_000_001}, "losses": {1: 2_000_002, 2: 5}}, x_label="plies")
    assert parse_table_cells(chart) == [["plies", "wins", "losses"], ["1", "1,000,001", "2,000,002"], ["2", "0", "5"]]
    (base, lower_top), (upper_base, top), _ = (
        map(float, ends) for ends in re.findall(r"M[\d.]+ ([\d.]+)V([\d.]+)", chart)
    )
    assert lower_top == upper_base
    assert lower_top - top == pytest.approx(2 * (base - lower_top), abs=0.5)


@pytest.mark.parametrize("values", [[], [0], [5, 5], [1e-12, 3e-12], [1e15, 1], [math.inf, 2], [math.nan, -math.inf]])
def test_extreme_values_give_finite_coordinates(values):
    counts = {index: value for index, value in enumerate(values) if math.isfinite(value)}
    for chart in (
        render_bar_chart("", [Bar("a", value, value, value) for value in values]),
        render_line_chart("", {"a": list(enumerate(values))}, formatter=format_short_percent),
        render_histogram("", {"a": counts}),
        render_histogram("", {"a": counts}, log=True),
    ):
        coordinates = " ".join(
            element.get("d", element.get("points", "")) for element in ElementTree.fromstring(chart).iter()
        )
        assert not re.search(r"nan|inf|e\+|\d{4}\.", coordinates)
