"""The `puzzles` commands."""

import sys
from pathlib import Path
from typing import Any, cast

import click

import tavern_solve
from tavern_solve import Puzzle
from tavern_solve._util.formatting import format_count
from tavern_solve._util.outputs import Format
from tavern_solve.cli.common import Callback, CommandContext, add_shared_options
from tavern_solve.cli.errors import report_error
from tavern_solve.cli.outputs import OutputFile, save_result
from tavern_solve.errors import InputError
from tavern_solve.puzzles.files import serialize_puzzles
from tavern_solve.puzzles.rows import convert_to_row
from tavern_solve.reports.puzzles import format_check_results, format_puzzles
from tavern_solve.reports.text import format_bullets

_FORMATS: tuple[Format, ...] = ("jsonl", "csv", "html")


def _add_output_options(callback: Callback) -> Callback:
    out_option = click.option(
        "--out",
        type=OutputFile(*_FORMATS),
        multiple=True,
        metavar="FILE",
        help="Write the puzzles to a .jsonl or .csv file, or as a printable booklet to an .html file. Repeatable.",
    )
    format_option = click.option(
        "--format",
        type=click.Choice(_FORMATS, case_sensitive=False),
        help="The output format, for standard output or for a FILE with another extension.",
    )
    title_option = click.option("--title", metavar="TEXT", help="The title of the HTML booklet.")
    return out_option(format_option(title_option(callback)))


@click.group()
def puzzles() -> None:
    """Generate, check and print puzzles with proven solutions.

    \b
    Example:
      tavern-solve puzzles make nine-mens-morris --count 10 --out tonight.html
    """


@puzzles.command()
@add_shared_options("tables", "threads", "seed")
@click.option("--count", type=int, default=10, show_default=True, metavar="N", help="Number of puzzles.")
@click.option(
    "--goal", metavar="win|save|survive|best", help="What the solver must do. [default: win, or best in a race game]"
)
@click.option(
    "--depth",
    metavar="N",
    help="Depth in plies (moves by one player), such as 5 or 3-9. [default: win 3-9, save 4-30, survive 4-8]",
)
@click.option(
    "--theme",
    "themes",
    multiple=True,
    metavar="NAME",
    help="Require this theme, from those that `puzzles themes GAME` lists. Repeatable.",
)
@click.option("--difficulty", metavar="LEVEL", help="easy, medium, hard, or a range of ratings such as 40-60.")
@click.option("--from-tables", is_flag=True, help="Sample positions from every table that has been built.")
@click.option(
    "--slice",
    "slices",
    multiple=True,
    metavar="SLICE",
    help="Sample positions from the table with this set of pieces, such as 4v3. Repeatable.",
)
@click.option("--time", "seconds", type=float, metavar="S", help="Stop generating after S seconds.")
@_add_output_options
def make(
    context: CommandContext, count: int, out: tuple[str, ...], format: str | None, title: str | None, **criteria: Any
) -> int:
    """Generate puzzles that each have one proven solution.

    No large table is needed.

    \b
    The goals are:
      win       force a win within the depth
      save      find the only move that draws
      survive   find the only move that does not lose within the depth
      best      in a race game, find the best move where the natural one is worse

    If it finds fewer than --count, or you press Ctrl-C, it outputs the puzzles that it has, with exit status 1. An
    incomplete result never replaces a file: if --out NAME.csv exists, it is written to NAME-incomplete.csv.

    \b
    Examples:
      tavern-solve puzzles make merrils --count 10 --out tonight.html --out tonight.csv
      tavern-solve puzzles make halatafl --count 3 --goal win --depth 5 --theme zugzwang --seed 1
    """
    tablebase = context.tablebase
    output_formats = _resolve_output_formats(out, format)
    is_interrupted = False
    try:
        new_puzzles = tavern_solve.make_puzzles(
            tablebase.game,
            count,
            tables=tablebase,
            seed=context.seed,
            threads=context.threads,
            progress=context.progress,
            **criteria,
        )
    except tavern_solve.PuzzleInterrupt as interrupt:
        new_puzzles = interrupt.puzzles
        is_interrupted = True
    is_complete = len(new_puzzles) == count and not is_interrupted
    if new_puzzles:
        _write_puzzles(context, new_puzzles, output_formats, format, title, is_complete)
    tally = f"{format_count(len(new_puzzles), 'puzzle')} of the {count:,} asked for"
    if is_interrupted:
        click.echo(f"Stopped with {tally}.", err=True)
    elif not is_complete:
        remedy = "larger tables and --from-tables" if criteria["seconds"] is None else "more --time"
        report_error(f"Found only {tally}. Loosen the filters, or give {remedy}.")
    return 0 if is_complete else 1


@puzzles.command()
@add_shared_options("tables", "threads", game=False)
@click.argument("file")
def check(context: CommandContext, file: str) -> int:
    """Verify the solution of every puzzle in a file.

    FILE is a JSON Lines or CSV file, or - for standard input. The exit status is 1 if a puzzle is wrong, or if its
    proof needs a table that is missing.

    \b
    Example:
      tavern-solve puzzles check tables/puzzles/merrils.csv
    """
    results = tavern_solve.check_puzzles(
        sys.stdin if file == "-" else file, context.tables, threads=context.threads, progress=context.progress
    )
    context.print_result(
        [result._asdict() | {"valid": result.valid} for result in results], lambda: format_check_results(results)
    )
    return 0 if all(result.valid for result in results) else 1


@puzzles.command()
@add_shared_options(game=False)
@click.argument("file")
@_add_output_options
def show(context: CommandContext, file: str, out: tuple[str, ...], format: str | None, title: str | None) -> None:
    """Print a file's puzzles, or convert them to another format.

    FILE is a JSON Lines or CSV file, or - for standard input. The solutions are not verified; `puzzles check` does
    that.

    \b
    Example:
      tavern-solve puzzles show tables/puzzles/merrils.csv --out tonight.html
    """
    loaded_puzzles = tavern_solve.read_puzzles(sys.stdin if file == "-" else file)
    _write_puzzles(context, loaded_puzzles, _resolve_output_formats(out, format), format, title, is_complete=True)


@puzzles.command()
@add_shared_options()
def themes(context: CommandContext) -> None:
    """List a game's puzzle themes, with their definitions.

    A theme is a tactical pattern that a solution shows, such as zugzwang.

    \b
    Example:
      tavern-solve puzzles themes malnirala
    """
    game = context.any_game
    descriptions = tavern_solve.puzzle_themes(game)
    context.print_result(
        [{"theme": name, "description": description} for name, description in descriptions.items()],
        lambda: format_bullets(
            f"The themes of {game.title}:", (f"{name}: {description}" for name, description in descriptions.items())
        ),
    )


def _resolve_output_formats(file_names: tuple[str, ...], format: str | None) -> dict[str, Format]:
    """Return the format of each file. Call it before generation, so that an invalid name loses no work."""
    output_formats = {name: format or Path(name).suffix.lower().lstrip(".") for name in file_names}
    for name, output_format in output_formats.items():
        if output_format not in _FORMATS:
            raise InputError(f"End {name} in .jsonl, .csv or .html, or give --format.")
    return cast("dict[str, Format]", output_formats)


def _write_puzzles(
    context: CommandContext,
    puzzle_list: list[Puzzle],
    output_formats: dict[str, Format],
    format: str | None,
    title: str | None,
    is_complete: bool,
) -> None:
    """Write the puzzles to the files in `output_formats`, or print them if there is none."""

    def serialize(output_format: str) -> str:
        if output_format == "html":
            return tavern_solve.booklet(puzzle_list, title=title)
        return serialize_puzzles(puzzle_list, output_format)

    file_names = [
        save_result(name, output_format, serialize(output_format), is_complete=is_complete)
        for name, output_format in output_formats.items()
    ]

    def format_text() -> str:
        if file_names:
            return f"Wrote {format_count(len(puzzle_list), 'puzzle')} to {' and '.join(file_names)}."
        return serialize(format).rstrip("\n") if format else format_puzzles(puzzle_list)

    context.print_result(list(map(convert_to_row, puzzle_list)), format_text)
