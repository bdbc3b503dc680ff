"""Reviewed games as text, and as a page. Every estimate is labelled as such."""

from collections.abc import Callable, Sequence
from itertools import groupby

from markupsafe import Markup

from tavern_solve._util.formatting import format_count
from tavern_solve.arena.grading.review import Review, ReviewedMove
from tavern_solve.arena.records.record import format_rules_tag
from tavern_solve.drawing.scene import SvgDefinitions
from tavern_solve.reports.boards import render_move_comparison
from tavern_solve.reports.charts import format_short_percent, render_line_chart
from tavern_solve.reports.html import format_percent, render_page
from tavern_solve.reports.presentation import get_presentation
from tavern_solve.reports.text import format_paragraph, format_table, join_sections
from tavern_solve.search.analysis import get_mate_distance
from tavern_solve.tablebase.move_value import MoveValue
from tavern_solve.tablebase.verdict import UNKNOWN, Verdict

_MAX_DIAGRAMS_PER_GAME = 12
_MAX_PLY_RANGES = 8
_MAX_CHARTED_SCORE = 10  # in the game's score unit


def _format_value(value: MoveValue, score: int | None) -> str:
    if value != UNKNOWN:
        return f"{value}, proven" if isinstance(value, Verdict) and value.source != "table" else str(value)
    if score is None:
        return "not known"
    if get_mate_distance(score) is None:
        return f"estimate {score / 100:+.2f}"
    return f"estimate: {'winning' if score > 0 else 'losing'}"


def _format_played_value(step: ReviewedMove) -> str:
    return _format_value(step.value, step.estimate.played if step.estimate else None)


def _format_better_move(step: ReviewedMove) -> str:
    score = step.estimate.best if step.estimate else None
    return f"{step.better} ({_format_value(step.best_value, score)})" if step.better else ""


def _format_mark(step: ReviewedMove) -> str:
    if step.mark == "sound" and step.better:
        return "slower win"
    return "doubtful (estimate)" if step.mark == "doubtful" else step.mark


def _format_title(review: Review) -> str:
    record = review.record
    names = [
        side if name == "?" else f"{name} ({side})" for side, name in zip(record.sides, record.players, strict=True)
    ]
    ending = f"{record.outcome}" if record.outcome else "Unfinished"
    return (
        f"{record.game.title}: {' against '.join(names)}, {format_count(len(review.steps), 'ply', 'plies')}. {ending}."
    )


def _format_summary_lines(review: Review) -> list[str]:
    lines = []
    for side, summary in review.by_side.items():
        line = f"{side.capitalize()}: {format_count(summary.blunders, 'proven mistake')}"
        line += (
            f" in {format_count(summary.positions, 'position')} where one was possible." if summary.positions else "."
        )
        if summary.win_probability_lost is not None:
            line += f" Win probability lost in all: {format_percent(summary.win_probability_lost, 2)}."
        if summary.doubtful:
            line += f" A search doubts {format_count(summary.doubtful, 'move')}, which is only an estimate."
        lines.append(line)
    if unknown_count := review.overall.unknown:
        lines.append(
            f"No table or proof judges {unknown_count:,} of {format_count(len(review.steps), 'move')}: "
            f"{_format_unknown_plies(review.steps)}."
        )
    return lines


def _format_unknown_plies(steps: Sequence[ReviewedMove]) -> str:
    ranges = []
    for is_unknown, run in groupby(steps, lambda step: step.mark in ("unknown", "doubtful")):
        if is_unknown:
            first, *rest = run
            ranges.append(f"{first.ply} to {rest[-1].ply}" if rest else str(first.ply))
    noun = "ply" if len(ranges) == 1 and ranges[0].isdecimal() else "plies"
    return f"{noun} {', '.join(ranges[:_MAX_PLY_RANGES])}{' and others' * (len(ranges) > _MAX_PLY_RANGES)}"


def _list_marked_steps(review: Review) -> list[ReviewedMove]:
    return [step for step in review.steps if step.mark in ("mistake", "doubtful")]


def format_review(review: Review, every_move: bool = False, label: str = "") -> str:
    """Format the marked moves, or with `every_move` all of them, and each side's summary."""
    rows = [
        [
            step.ply,
            step.position.turn,
            step.move,
            _format_mark(step),
            _format_played_value(step),
            _format_better_move(step),
        ]
        for step in (review.steps if every_move else _list_marked_steps(review))
    ]
    return join_sections(
        format_paragraph(label + _format_title(review)),
        format_table(["ply", "side", "move", "mark", "value", "better"], rows) if rows else "",
        "\n".join(map(format_paragraph, _format_summary_lines(review))),
    )


def _split_into_series(
    review: Review, get_score: Callable[[ReviewedMove], float | None]
) -> dict[str, list[tuple[float, float]]]:
    """Return one series for each run of plies that have a score, so that no line spans a gap."""
    runs: list[list[tuple[float, float]]] = []
    for step in review.steps:
        if (score := get_score(step)) is not None:
            if not runs or runs[-1][-1][0] < step.ply - 1:
                runs.append([])
            runs[-1].append((step.ply, score))
    return {f"from ply {run[0][0]}": run for run in runs}


def _render_charts(review: Review) -> list[Markup]:
    """Render proven values and estimates, in separate charts."""
    side = review.record.sides[0]

    def get_proven_score(step: ReviewedMove) -> float | None:
        if step.value == UNKNOWN:
            return None
        return step.value.expected_score if step.position.turn == side else 1 - step.value.expected_score

    def get_estimated_score(step: ReviewedMove) -> float | None:
        if step.estimate is None:
            return None
        lead = max(-_MAX_CHARTED_SCORE, min(step.estimate.played / 100, _MAX_CHARTED_SCORE))
        return lead if step.position.turn == side else -lead

    charts = []
    if runs := _split_into_series(review, get_proven_score):
        title = f"Proven: the score for {side} with best play"
        charts.append(
            render_line_chart(title, runs, x_label="after ply", formatter=format_short_percent, y_range=(0, 1))
        )
    if runs := _split_into_series(review, get_estimated_score):
        unit = get_presentation(review.record.game).score_unit
        title = f"Only an estimate: the lead for {side}"
        charts.append(render_line_chart(title, runs, x_label="after ply", y_label=unit, y_range=(-1, 1)))
    return charts


def review_report(*reviews: Review) -> str:
    """Render the report of reviewed games.

    Args:
        *reviews: One review for each game.

    Returns:
        The page, as self-contained HTML.
    """
    definitions = SvgDefinitions()
    games = []
    for review in reviews:
        marked = _list_marked_steps(review)
        cards = [
            (
                step,
                render_move_comparison(
                    step.position, step.move, step.better, definitions, is_proven=step.mark == "mistake"
                ),
            )
            for step in sorted(
                sorted(marked, key=lambda step: -step.regret)[:_MAX_DIAGRAMS_PER_GAME], key=lambda step: step.ply
            )
        ]
        games.append((review, _render_charts(review), cards, len(marked)))
    return render_page(
        "review.html",
        games=games,
        definitions=Markup(definitions.svg()),
        format_title=_format_title,
        format_rules_tag=format_rules_tag,
        score_units=sorted({get_presentation(review.record.game).score_unit for review in reviews}),
        format_summary_lines=_format_summary_lines,
        format_mark=_format_mark,
        format_played_value=_format_played_value,
        format_better_move=_format_better_move,
    )
