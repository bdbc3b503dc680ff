"""The commands that read the value of a position from the tables."""

from typing import Any, TextIO

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options, position_file_option, roll_option
from tavern_solve.cli.errors import LineErrorReporter
from tavern_solve.core.board_game import Position
from tavern_solve.core.race_game import RacePosition
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.reports.races import format_race_probe, format_race_probe_row
from tavern_solve.reports.tables import format_probe, format_probe_row, format_steps
from tavern_solve.tablebase.probability.tablebase import RaceTablebase


@click.command()
@add_shared_options("tables", "threads", "memory", position=True)
def solve(context: CommandContext) -> None:
    """Build the tables that a position needs, and print its value.

    A table is a file with the exact value of every position that has a given set of pieces. The command first prints
    an estimate of the time, memory and disk space. If you interrupt it, the next run resumes from the finished tables.

    \b
    Examples:
      tavern-solve solve merrils --rule pieces=4
      tavern-solve solve ad-elta-stelpur --rule counters=3
    """
    context.tablebase.solve(context.position)
    _print_value(context, context.position, roll=None, includes_line=True, is_row=False)


@click.command()
@add_shared_options("tables", "threads", "memory", position=True)
@position_file_option
@click.option(
    "--line/--no-line",
    default=None,
    help="Print the best line, which is best play by both sides. [default: yes, except with --file]",
)
@roll_option
def probe(context: CommandContext, file: TextIO | None, line: bool | None, roll: str | None) -> int:
    """Print the exact value of a position and of each move.

    In a board game, the value is a win, draw or loss for the side to move, with the number of plies (moves by one
    player) to the end. In a race game, it is white's probability of winning, and --roll ranks the moves of one roll.

    The values come from tables. A missing table is built if that takes only a few seconds. Otherwise, run `solve`.

    \b
    Examples:
      tavern-solve probe merrils --position "b.w/.../.../....b./..w/.../wbw w 0 0"
      tavern-solve probe ahnu-and-dhivu --position "17,20,23,24,25/19,21,22,23,24 w" --roll 1
    """
    context.check_file_option(file)
    game = context.two_player_game
    if line and game.has_dice:
        raise InputError("A race has no best line, since that depends on the throws. Give --roll for the best move.")
    roll = context.parse_roll(roll)
    if file is None:
        _print_value(context, context.position, roll, includes_line=line is not False, is_row=False)
        return 0
    _ = context.tablebase  # an invalid --tables or --memory is one error, not one for each line
    with LineErrorReporter() as errors:
        for line_number, position in tavern_solve.read_positions(game, file):
            try:
                if isinstance(position, InputError):
                    raise position
                _print_value(context, position, roll, includes_line=bool(line), is_row=True)
            except (InputError, MissingTableError) as error:
                errors.report(line_number, error)
    return errors.exit_status


def _print_value(context: CommandContext, position: Any, roll: str | None, includes_line: bool, is_row: bool) -> None:
    """Print the report for the game's kind of table, or with `is_row` its one-line form."""
    if isinstance(tablebase := context.tablebase, RaceTablebase):
        _print_probability(context, tablebase, position, roll, is_row)
    else:
        _print_verdict(context, position, includes_line, is_row)


def _print_probability(
    context: CommandContext, tablebase: RaceTablebase, position: RacePosition, roll: str | None, is_row: bool
) -> None:
    probability = tablebase.probe(position)
    result: dict[str, object] = {"position": position, **probability._asdict()}
    ranked_moves = []
    if roll is not None:
        ranked_moves = tablebase.rank_moves(position, roll)
        result |= {"roll": roll, "moves": [move._asdict() for move in ranked_moves]}
    format_report = format_race_probe_row if is_row else format_race_probe
    context.print_result(result, lambda: format_report(position, probability, ranked_moves))


def _print_verdict(context: CommandContext, position: Position, includes_line: bool, is_row: bool) -> None:
    tablebase = context.board_tablebase
    verdict = tablebase.probe(position)
    best_line = tablebase.best_line(position) if includes_line else []
    if is_row and not context.json:
        click.echo(format_probe_row(position, verdict, best_line or [tablebase.best_move(position) or ""]))
        return
    ranked_moves = tablebase.rank_moves(position)
    result = {"position": position, **verdict._asdict(), "moves": [move.as_json() for move in ranked_moves]}
    if includes_line:
        result["line"] = best_line
    context.print_result(result, lambda: format_probe(position, verdict, ranked_moves, best_line))


@click.command("line")
@add_shared_options("tables", "threads", "memory", position=True)
@click.option("--boards", is_flag=True, help="Draw the board after each move.")
def print_line(context: CommandContext, boards: bool) -> None:
    """Print best play from a position, one move at a time.

    Each move is shown with its position, its value, and the number of other moves that are equally good. The values
    come from tables, as in `probe`.

    \b
    Example:
      tavern-solve line merrils --position "b.w/.../.../....b./..w/.../wbw w 0 0"
    """
    position = context.board_position
    steps = context.board_tablebase.best_steps(position)
    context.print_result([step.as_json() for step in steps], lambda: format_steps(position, steps, boards))
