"""Grades as text, and as a page with charts."""

from collections.abc import Sequence

from markupsafe import Markup

from tavern_solve._util.formatting import format_count
from tavern_solve.arena.grading.intervals import Interval
from tavern_solve.arena.grading.results import DEFAULT_WORST_COUNT, Answer, BlunderRate, Comparison, Grade
from tavern_solve.arena.grading.suite import Suite
from tavern_solve.drawing.scene import SvgDefinitions
from tavern_solve.reports.boards import render_move_comparison
from tavern_solve.reports.charts import Bar, format_short_percent, render_bar_chart
from tavern_solve.reports.html import format_percent, render_page
from tavern_solve.reports.text import format_paragraph, format_table, join_sections
from tavern_solve.tablebase.move_value import MoveValue

_GROUPING_LABELS = {
    "phase": "phase",
    "depth": "depth in plies",
    "stake": "chance at stake",
    "value": "true value",
    "source": "source",
    "level": "difficulty",
}


def _format_with_interval(value: float, interval: Interval, decimals: int = 1) -> str:
    return (
        f"{format_percent(value, decimals)} ({format_percent(interval[0], decimals)} to "
        f"{format_percent(interval[1], decimals)})"
    )


def _format_blunder_rate(rate: BlunderRate) -> str:
    return _format_with_interval(rate.blunder_rate, rate.blunder_rate95)


def _format_probability_lost(rate: BlunderRate) -> str | None:
    if rate.win_probability_lost is None or rate.win_probability_lost95 is None:
        return None
    return _format_with_interval(rate.win_probability_lost, rate.win_probability_lost95, 3)


def _format_move(move: str, value: MoveValue | None) -> str:
    return move if value is None else f"{move} ({value})"


def _format_played_move(answer: Answer) -> str:
    return f"{answer.fault}: {answer.reason}" if answer.move is None else _format_move(answer.move, answer.value)


def _format_better_move(answer: Answer) -> str:
    return _format_move(answer.question.accepted[0], answer.question.best_value)


def _format_headline(grade: Grade) -> str:
    rate = grade.overall
    error_kind = "lost value" if grade.answers[0].question.ranking else "missed the solution"
    text = (
        f"{grade.player} {error_kind} in {rate.blunders:,} of "
        f"{format_count(rate.positions, 'position')}: {_format_blunder_rate(rate)}."
    )
    if lost := _format_probability_lost(rate):
        text += f" The win probability lost on a move was {lost}."
    if faults := grade.faults:
        fault_counts = ", ".join(f"{count:,} by {fault}" for fault, count in faults.items())
        positions = format_count(sum(faults.values()), "position")
        text += f" That counts {positions} where it gave no legal move: {fault_counts}."
    return text


def _format_comparison(comparison: Comparison) -> str:
    first, second = comparison.players
    is_probability = comparison.p_value is None
    difference, low, high = (
        f"{100 * value:+.{3 if is_probability else 1}f}" for value in (comparison.difference, *comparison.difference95)
    )
    better = comparison.better
    verdict = "neither is shown to be better" if better is None else f"{comparison.players[better]} is better"
    p_value_text = "" if comparison.p_value is None else f" (p = {comparison.p_value:.2g})"
    return (
        f"Next to {second}, the {'win probability lost' if is_probability else 'blunder rate'} of {first} differs by "
        f"{difference} percentage points ({low} to {high}), so {verdict}. Position by position, {first} did better in "
        f"{comparison.second_worse:,} and worse in {comparison.first_worse:,}{p_value_text}."
    )


def _describe_suite(suite: Suite) -> str:
    """Describe the source of the positions, and the fraction of the game that they represent."""
    sentences = ["Intervals are of 95%."]
    if coverage := suite.coverage:
        sentences.append(f"A mistake was possible in every position. The seed was {suite.seed}.")
        games = f"{coverage.games} quick games from the start"
        if coverage.known == coverage.positions:
            sentences.append(f"The value is known for every position of {games}.")
        else:
            sentences.append(
                f"The value is known for {format_percent(coverage.share, 0)} of the positions in "
                f"{games}, and the grade "
                f"speaks only for what the tables hold. See `tavern-solve tables build --help`."
            )
    return " ".join([*sentences, *suite.notes])


def _list_rate_rows(grades: Sequence[Grade], grouping: str) -> list[list[object]]:
    return [
        [name, rate.positions, *(_format_metric(grade.by[grouping][name]) for grade in grades)]
        for name, rate in grades[0].by[grouping].items()
    ]


def _format_metric(rate: BlunderRate) -> str:
    return _format_probability_lost(rate) or _format_blunder_rate(rate)


def _get_metric_name(grade: Grade) -> str:
    return "blunder rate" if grade.overall.win_probability_lost is None else "win probability lost"


def format_grades(grades: Sequence[Grade], worst: int = DEFAULT_WORST_COUNT) -> str:
    """Format grades on one suite, and compare each later player with the first."""
    first = grades[0]
    headings = [grade.player for grade in grades] if len(grades) > 1 else [_get_metric_name(first)]
    rows: list[Sequence[object]] = []
    for grouping in first.by:
        rows += [
            [("" if index else _GROUPING_LABELS[grouping]), *row]
            for index, row in enumerate(_list_rate_rows(grades, grouping))
        ]
    return join_sections(
        "\n".join(format_paragraph(_format_headline(grade)) for grade in grades),
        *(format_paragraph(_format_comparison(grade.against(first))) for grade in grades[1:]),
        format_table(["by", "", "positions", *headings], rows) if rows else "",
        *(_format_worst_answers(grade, worst) for grade in grades),
        format_paragraph(_describe_suite(first.suite)),
    )


def _format_worst_answers(grade: Grade, count: int) -> str:
    if not (answers := grade.worst(count)):
        return ""
    headings = ["position", "played", "better"]
    rows = [
        [str(answer.question.position), _format_played_move(answer), _format_better_move(answer)] for answer in answers
    ]
    if answers[0].question.name:
        headings = ["id", *headings]
        rows = [[answer.question.name or "", *row] for answer, row in zip(answers, rows, strict=True)]
    return f"The worst of {grade.player}:\n{format_table(headings, rows)}"


def grade_report(*grades: Grade, worst: int = DEFAULT_WORST_COUNT) -> str:
    """Render the report of grades on one suite.

    Args:
        *grades: One grade for each player. Each later player is compared with the first.
        worst: The number of each player's worst answers to show as diagrams.

    Returns:
        The page, as self-contained HTML.
    """

    first = grades[0]
    definitions = SvgDefinitions()
    # Names can be long, so the charts identify several players by ordinal.
    suffixes = [f", #{ordinal}" for ordinal in range(1, len(grades) + 1)] if len(grades) > 1 else [""]
    charts = [
        render_bar_chart(
            f"By {_GROUPING_LABELS[grouping]}",
            [
                _create_bar(f"{name} ({rate.positions:,}){suffix}", grade.by[grouping][name])
                for name, rate in rates.items()
                for grade, suffix in zip(grades, suffixes, strict=True)
            ],
            label=_get_metric_name(first),
            formatter=format_short_percent,
        )
        for grouping, rates in first.by.items()
    ]
    cards = [
        [
            (
                answer,
                render_move_comparison(answer.question.position, answer.move, answer.question.accepted[0], definitions),
            )
            for answer in grade.worst(worst)
        ]
        for grade in grades
    ]
    return render_page(
        "grade.html",
        game=first.suite.game,
        grades=grades,
        comparisons=[_format_comparison(grade.against(first)) for grade in grades[1:]],
        charts=charts,
        cards=cards,
        suite_description=_describe_suite(first.suite),
        definitions=Markup(definitions.svg()),
        format_headline=_format_headline,
        format_played_move=_format_played_move,
        format_better_move=_format_better_move,
    )


def _create_bar(label: str, rate: BlunderRate) -> Bar:
    if rate.win_probability_lost is None or rate.win_probability_lost95 is None:
        return Bar(label, rate.blunder_rate, *rate.blunder_rate95)
    return Bar(label, rate.win_probability_lost, *rate.win_probability_lost95)
