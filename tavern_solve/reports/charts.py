"""Charts as HTML figures with inline SVG. Series differ in lightness or dash pattern, and a table holds the data."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle

from markupsafe import Markup

type Formatter = Callable[[float], str]

# Lengths in SVG user units.
_WIDTH = 560
_HEIGHT = 290
_ROW_HEIGHT = 28
_PLOT_TOP = 12
_PLOT_RIGHT = _WIDTH - 18
_PLOT_BOTTOM = _HEIGHT - 46
_MEAN_CHARACTER_WIDTH = 7.4

_MAX_LABEL_LENGTH = 28
_MAX_MARKERS = 40
_TEXT_COLOR = "#26201b"
_MUTED_COLOR = "#665a4b"
_GRID_COLOR = "#e2d8c3"
_FILL_COLORS = ("#24524c", "#e0a83c", "#b5523b", "#cfe0dc", "#26201b", "#8f9bb8")
_STROKE_COLORS = ("#24524c", "#b5523b", "#a87a14", "#4a5a8a", "#26201b")
_DASH_PATTERNS = ("none", "8 4", "2 4", "10 4 2 4")


def format_short_number(value: float) -> str:
    """Format `value` to about three significant digits, as in 0.125, 1,250 and 12.5M."""
    for unit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if unit <= abs(value) < math.inf:
            return f"{value / unit:.4g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value + 0.0:.3g}"


def format_short_percent(fraction: float) -> str:
    """Format `fraction` as a percentage with about three significant digits."""
    return f"{format_short_number(100 * fraction)}%"


@dataclass(frozen=True)
class Bar:
    """One bar, with an optional interval from `low` to `high`. An infinite value extends to the edge of the chart.

    A `value` of NaN draws no bar. `value_text` is printed instead of the value.
    """

    label: str
    value: float
    low: float | None = None
    high: float | None = None
    value_text: str = ""


class _Axis:
    """Maps values to coordinates from `start` to `end`. Unless `tight`, the range is widened to the nearest ticks."""

    def __init__(
        self, values: Iterable[float], start: float, end: float, *, integer_ticks: bool = False, tight: bool = False
    ) -> None:
        finite_values = [float(value) for value in values if math.isfinite(value)] or [0.0]
        low = min(finite_values)
        high = max(finite_values)
        if high - low <= 1e-12 * abs(high) + 1e-300:
            high = low + max(1, abs(low))
        min_step = max((high - low) / 6, float(integer_ticks))
        magnitude = 10.0 ** math.floor(math.log10(min_step))
        step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= min_step * 0.999)
        ticks = [step * index for index in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
        self.low, self.high = (low, high) if tight else (ticks[0], ticks[-1])
        self.ticks = [tick for tick in ticks if self.low - step / 1e6 <= tick <= self.high + step / 1e6]
        self.start = start
        self.end = end

    def __call__(self, value: float) -> float:
        fraction = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + fraction * (self.end - self.start), 1)


def render_bar_chart(
    title: str, bars: Sequence[Bar], *, label: str = "", formatter: Formatter = format_short_number
) -> Markup:
    """Render horizontal bars from zero, with their intervals. `label` names the measured quantity."""
    names = [
        bar.label if len(bar.label) <= _MAX_LABEL_LENGTH else f"{bar.label[: _MAX_LABEL_LENGTH - 1]}\u2026"
        for bar in bars
    ]
    value_texts = [bar.value_text or formatter(bar.value) for bar in bars]
    values = [value for bar in bars for value in (bar.value, bar.low, bar.high) if value is not None]
    overflow = 1.25 * max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    overflows = [math.copysign(overflow, value) for value in values if math.isinf(value)]
    left = _estimate_text_width(names)
    bottom = 4 + _ROW_HEIGHT * len(bars)
    x = _Axis([0, *values, *overflows], left, _WIDTH - _estimate_text_width(value_texts) - 4)

    elements = [f'<path d="{"".join(f"M{x(tick)} 0V{bottom}" for tick in x.ticks)}" stroke="{_GRID_COLOR}"/>']
    elements += [_render_text(formatter(tick), x(tick), bottom + 16) for tick in x.ticks]
    rows = []
    for index, (bar, name, value_text) in enumerate(zip(bars, names, value_texts, strict=True)):
        y = 2 + _ROW_HEIGHT * index + _ROW_HEIGHT // 2
        interval = ""
        if not math.isnan(bar.value):
            elements.append(f'<path d="M{x(0)} {y}H{x(bar.value)}" stroke="#8fb8b0" stroke-width="18"/>')
        if bar.low is not None and bar.high is not None and bar.low <= bar.high:  # false if either is NaN
            caps = "".join(f"M{x(end)} {y - 5}v10" for end in (bar.low, bar.high) if math.isfinite(end))
            error_bar = f"M{x(bar.low)} {y}H{x(bar.high)}{caps}"
            elements.append(f'<path d="{error_bar}" stroke="{_TEXT_COLOR}" stroke-width="1.5"/>')
            interval = f"{formatter(bar.low)} to {formatter(bar.high)}"
        elements.append(_render_text(name, left - 8, y + 5, "end", _TEXT_COLOR))
        elements.append(_render_text(value_text, _WIDTH - 2, y + 5, "end", _TEXT_COLOR))
        rows.append([bar.label, value_text, interval])
    elements.append(f'<path d="M{x(0)} 0V{bottom}" stroke="{_MUTED_COLOR}"/>')
    elements.append(_render_text(label, (left + x.end) / 2, bottom + 36))

    column_count = 3 if any(row[2] for row in rows) else 2
    table = [row[:column_count] for row in [["", label or "value", "interval"], *rows]]
    return _render_figure(title, elements, bottom + (44 if label else 24), {}, table)


def render_histogram(
    title: str,
    series: Mapping[str, Mapping[int, float]],
    *,
    x_label: str = "",
    y_label: str = "",
    formatter: Formatter = format_short_number,
    log: bool = False,
) -> Markup:
    """Render a stacked column for each integer bin. Each of `series` maps bins to counts.

    Lengths on a `log` scale are not additive, so there the series are drawn side by side.
    """
    bins = sorted({bin_index for counts in series.values() for bin_index in counts})
    if log:
        exponents = [math.log10(count) for counts in series.values() for count in counts.values() if count > 0]
        y = _Axis(
            [min(exponents, default=0) - 0.3, *exponents], _PLOT_BOTTOM, _PLOT_TOP, integer_ticks=True, tight=True
        )
    else:
        totals = [sum(counts.get(bin_index, 0) for counts in series.values()) for bin_index in bins]
        are_integers = formatter is format_short_number and all(total % 1 == 0 for total in totals)
        y = _Axis([0, *totals], _PLOT_BOTTOM, _PLOT_TOP, integer_ticks=are_integers)
    format_tick: Formatter = (lambda exponent: formatter(10**exponent)) if log else formatter
    x_range = [bins[0] - 0.6, bins[-1] + 0.6] if bins else []
    x = _Axis(x_range, _compute_left_margin(y, format_tick, y_label), _PLOT_RIGHT, integer_ticks=True, tight=True)
    pitch = (x.end - x.start) / (x.high - x.low)
    width = (min(pitch * 0.85, 48) if pitch > 4 else pitch) / (max(len(series), 1) if log else 1)

    elements = _render_axes(x, y, x_label, y_label, format_tick)
    legend = {}
    stack_heights = dict.fromkeys(bins, 0.0)
    for series_index, ((name, counts), color) in enumerate(zip(series.items(), cycle(_FILL_COLORS))):
        columns = []
        for bin_index, count in counts.items():
            if not log:
                columns.append(f"M{x(bin_index)} {y(stack_heights[bin_index])}V{y(stack_heights[bin_index] + count)}")
                stack_heights[bin_index] += count
            elif count > 0:
                offset = (series_index - (len(series) - 1) / 2) * width
                columns.append(f"M{x(bin_index) + offset:.1f} {_PLOT_BOTTOM}V{y(math.log10(count))}")
        elements.append(f'<path d="{"".join(columns)}" stroke="{color}" stroke-width="{max(width, 0.6):.2f}"/>')
        legend[name] = f'<path d="M6 6h18" stroke="{color}" stroke-width="12"/>'

    rows = [
        [str(bin_index), *(_format_cell(counts.get(bin_index, 0), formatter) for counts in series.values())]
        for bin_index in bins
    ]
    return _render_figure(title, elements, _HEIGHT, legend, [[x_label, *series], *rows])


def render_line_chart(
    title: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    x_label: str = "",
    y_label: str = "",
    formatter: Formatter = format_short_number,
    reference_lines: Mapping[str, float] | None = None,
    y_range: Sequence[float] = (),
) -> Markup:
    """Render a line through the (x, y) points of each series.

    `reference_lines` maps labels to y values. The y axis covers at least `y_range`.
    """
    reference_lines = reference_lines or {}
    x_values = sorted({x_value for points in series.values() for x_value, _ in points})
    y_values = [y_value for points in series.values() for _, y_value in points]
    y = _Axis([*y_range, *reference_lines.values(), *y_values], _PLOT_BOTTOM, _PLOT_TOP)
    are_integers = all(x_value == int(x_value) for x_value in x_values)
    x = _Axis(
        x_values, _compute_left_margin(y, formatter, y_label), _PLOT_RIGHT, integer_ticks=are_integers, tight=True
    )

    elements = _render_axes(x, y, x_label, y_label, formatter)
    for name, level in reference_lines.items():
        elements.append(f'<path d="M{x.start} {y(level)}H{x.end}" stroke="{_MUTED_COLOR}" stroke-dasharray="3 3"/>')
        elements.append(_render_text(name, x.end, y(level) + (15 if y(level) < _PLOT_TOP + 16 else -5), "end"))
    legend = {}
    for (name, points), color, dashes in zip(series.items(), cycle(_STROKE_COLORS), cycle(_DASH_PATTERNS)):
        style = f'fill="none" stroke="{color}" stroke-width="2.2" stroke-linejoin="round" stroke-dasharray="{dashes}"'
        vertices = [f"{x(x_value)} {y(y_value)}" for x_value, y_value in points if not math.isnan(y_value)]
        elements.append(f'<polyline points="{" ".join(dict.fromkeys(vertices))}" {style}/>')
        if len(vertices) <= _MAX_MARKERS:
            markers = "".join(f"M{vertex}h0" for vertex in vertices)
            elements.append(f'<path d="{markers}" stroke="{color}" stroke-width="6" stroke-linecap="round"/>')
        legend[name] = f'<path d="M0 6h30" {style}/>'

    columns = list(map(dict, series.values()))
    rows = [
        [
            _format_cell(x_value, format_short_number),
            *(_format_cell(column[x_value], formatter) if x_value in column else "" for column in columns),
        ]
        for x_value in x_values
    ]
    return _render_figure(title, elements, _HEIGHT, legend, [[x_label, *series], *rows])


def _format_cell(value: float, formatter: Formatter) -> str:
    """Format a value for the data table, where the default formatter must not round an integer."""
    return f"{int(value):,}" if formatter is format_short_number and value % 1 == 0 else formatter(value)


def _estimate_text_width(texts: Iterable[str]) -> int:
    return round(12 + _MEAN_CHARACTER_WIDTH * max(map(len, texts), default=0))


def _compute_left_margin(y: _Axis, formatter: Formatter, y_label: str) -> int:
    return _estimate_text_width(map(formatter, y.ticks)) + (22 if y_label else 0)


def _render_text(text: str, x: float, y: float, anchor: str = "middle", color: str = _MUTED_COLOR) -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="{anchor}" fill="{color}">{escape(text)}</text>' if text else ""


def _render_axes(x: _Axis, y: _Axis, x_label: str, y_label: str, formatter: Formatter) -> list[str]:
    grid = "".join(f"M{x.start} {y(tick)}H{x.end}" for tick in y.ticks)
    tick_marks = "".join(f"M{x(tick)} {_PLOT_BOTTOM}v5" for tick in x.ticks)
    return [
        f'<path d="{grid}" stroke="{_GRID_COLOR}"/>',
        f'<path d="M{x.start} {_PLOT_BOTTOM}H{x.end}{tick_marks}" stroke="{_MUTED_COLOR}"/>',
        *(_render_text(formatter(tick), x.start - 7, y(tick) + 4, "end") for tick in y.ticks),
        *(_render_text(format_short_number(tick), x(tick), _PLOT_BOTTOM + 19) for tick in x.ticks),
        _render_text(x_label, (x.start + x.end) / 2, _HEIGHT - 6),
        f'<g transform="rotate(-90)">{_render_text(y_label, -(_PLOT_TOP + _PLOT_BOTTOM) / 2, 13)}</g>',
    ]


def _render_figure(
    title: str, elements: list[str], height: int, legend: Mapping[str, str], table: list[list[str]]
) -> Markup:
    """Wrap the SVG `elements` in a figure. `legend` maps series names to SVG samples, and `table[0]` is the header."""
    legend_items = "".join(
        f'<li><svg width="30" height="12" aria-hidden="true">{sample}</svg>{escape(name)}</li>'
        for name, sample in legend.items()
    )
    legend_list = f"<ul>{legend_items}</ul>" if len(legend) > 1 else ""
    headings = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in table[0])
    rows = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(f"<td>{escape(cell)}</td>" for cell in cells)}</tr>'
        for name, *cells in table[1:]
    )
    return Markup(
        f'<figure class="chart"><figcaption>{escape(title)}</figcaption>{legend_list}'
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" font-size="13" '
        f'aria-label="{escape(title)}. The numbers follow in a table.">{"".join(elements)}</svg>'
        f"<details><summary>The numbers</summary><table><thead><tr>{headings}</tr></thead>"
        f"<tbody>{rows}</tbody></table></details></figure>"
    )
