"""The `grade` command."""

from contextlib import nullcontext

import click

import tavern_solve
from tavern_solve._util.outputs import open_output
from tavern_solve.cli.common import CommandContext, add_player_limit_options, add_shared_options, html_option
from tavern_solve.errors import InputError
from tavern_solve.reports.grade import format_grades

_DEFAULT_POSITION_COUNT = 1000


@click.command()
@add_shared_options("tables", "threads", "seed")
@click.argument("players", metavar="PLAYER...", nargs=-1, required=True)
@click.option(
    "--positions",
    "--count",
    "position_count",
    type=int,
    metavar="N",
    help=f"Number of test positions. [default: {_DEFAULT_POSITION_COUNT}]",
)
@click.option(
    "--source",
    type=click.Choice(["both", "play", "uniform"], case_sensitive=False),
    help="Sample the positions from games, uniformly from the tables, or both. [default: both]",
)
@click.option("--suite", "--puzzles", "suite", metavar="FILE", help="Test on the puzzles of this file instead.")
@add_player_limit_options
@click.option(
    "--timeout",
    default=10.0,
    show_default=True,
    metavar="S",
    help="Seconds past its time limit after which a player counts as hung.",
)
@click.option(
    "--worst",
    "blunder_count",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="List the N worst blunders.",
)
@html_option
def grade(
    context: CommandContext,
    players: tuple[str, ...],
    position_count: int | None,
    source: str | None,
    suite: str | None,
    time: float | None,
    depth: int | None,
    nodes: int | None,
    timeout: float,
    blunder_count: int,
    html: str | None,
) -> None:
    """Count a player's blunders in positions of known value.

    The player chooses a move in each test position. A blunder is a move that the tables prove to give a worse result
    than the best move. Missing tables of small endgames are built first.

    Write each PLAYER as in `match`. All players get the same positions, and each is compared with the first.

    \b
    Examples:
      tavern-solve grade nine-mens-morris search:depth=2 search:depth=6 --seed 1 --html report.html
      tavern-solve grade merrils python:my_bot:choose --suite puzzles.csv
    """
    if suite is not None and (position_count is not None or source is not None):
        raise InputError("Give either --suite, or --positions and --source.")
    if position_count is None:
        position_count = _DEFAULT_POSITION_COUNT
    with nullcontext() if html is None else open_output(html, "html") as html_file:
        grades = tavern_solve.grade_all(
            context.any_game,
            players,
            position_count if suite is None else tavern_solve.read_puzzles(suite),
            seed=context.seed,
            source=source or "both",
            tables=context.tables,
            limits=tavern_solve.Limits(time, depth, nodes),
            timeout=timeout,
            threads=context.threads,
            progress=context.progress,
        )
        results = [player_grade.as_json(blunder_count) for player_grade in grades]
        for result, player_grade in zip(results[1:], grades[1:], strict=True):
            result["comparison"] = player_grade.against(grades[0]).as_json()
        context.print_result(results, lambda: format_grades(grades, blunder_count))
        if html_file:
            html_file.write(tavern_solve.grade_report(*grades, worst=blunder_count).encode())
