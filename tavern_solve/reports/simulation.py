"""The result of `simulate` as text."""

from tavern_solve._util.formatting import format_count
from tavern_solve.dice.simulation import Estimate, Simulation
from tavern_solve.reports.text import format_paragraph, format_table, join_sections

_HEADINGS = ("", "simulated", "95% interval", "solved", "")


def format_simulation(result: Simulation) -> str:
    logs = [
        "\n".join([f"{result.unit.capitalize()} {game_number}"] * (len(result.log) > 1) + list(lines))
        for game_number, lines in enumerate(result.log, 1)
    ]
    return join_sections(
        *logs,
        f"{format_count(result.games, result.unit)} of {result.game.title}, with --seed {result.seed}",
        format_table(_HEADINGS, map(_format_row, result.estimates), right_aligned=_HEADINGS[1:4]),
        format_paragraph("* The solved value is outside the interval, as one in twenty is by chance.")
        if any(estimate.agrees is False for estimate in result.estimates)
        else "",
        *map(format_paragraph, result.notes),
    )


def _format_row(estimate: Estimate) -> tuple[str | None, ...]:
    metric = estimate.metric
    format_number = ("{:.3%}" if metric.is_probability else "{:,.4f}").format
    return (
        metric.label,
        format_number(estimate.mean),
        estimate.interval and " to ".join(map(format_number, estimate.interval)),
        None if metric.solved_mean is None else format_number(float(metric.solved_mean)),
        "*" * (estimate.agrees is False),
    )
