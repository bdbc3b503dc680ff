"""The `review` command."""

import io
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

import tavern_solve
from tavern_solve import Record
from tavern_solve._util.outputs import open_output
from tavern_solve.arena.records.sources import load_records, parse_move_line
from tavern_solve.cli.common import CommandContext, add_shared_options, html_option
from tavern_solve.core.loading import list_explicit_options
from tavern_solve.errors import InputError
from tavern_solve.reports.review import format_review

_MAX_GAMES_PER_PAGE = 100


@click.command()
@add_shared_options("tables", "threads", game=None, position=True)
@click.argument("file", required=False)
@click.option(
    "--number", "game_number", type=click.IntRange(1), metavar="N", help="Review only the Nth game of the file."
)
@click.option("--all", "lists_all_moves", is_flag=True, help="List every move, not only the marked ones.")
@click.option(
    "--nodes",
    type=click.IntRange(0),
    default=50_000,
    show_default=True,
    metavar="N",
    help="Positions to search for each move that no table covers, or 0 for no search.",
)
@html_option
def review(
    context: CommandContext,
    file: str | None,
    game_number: int | None,
    lists_all_moves: bool,
    nodes: int,
    html: str | None,
) -> None:
    """Find the mistakes in a played game, and show better moves.

    FILE is a PGN file, as `match`, `play`, Sanmill, PlayOK and cutegames write it, or a match's directory, or - for
    standard input. Give GAME if the file does not name its game. GAME and --rule apply to every game in the file, and
    one that contradicts them is an error. Without a file, give GAME and --moves.

    A move is called a mistake only if a table or a proof search shows that it is one.

    \b
    Examples:
      tavern-solve review game.pgn --html review.html
      tavern-solve review merrils --rule pieces=4 --moves "d2 d6 a1 a7 g1 d1"
    """
    records = _read_input_records(context, file)
    if game_number is not None:
        if game_number > len(records):
            raise InputError(f"--number must be at most {len(records):,}, the number of games, got {game_number:,}.")
        records = [records[game_number - 1]]
    if html is not None and len(records) > _MAX_GAMES_PER_PAGE:
        raise InputError(
            f"--html takes at most {_MAX_GAMES_PER_PAGE} games, got {len(records):,}. Choose one with --number."
        )
    with nullcontext() if html is None else open_output(html, "html") as html_file:
        reviews = tavern_solve.review_all(
            records,
            tables=context.tables,
            search=tavern_solve.Limits(nodes=nodes) if nodes else None,
            threads=context.threads,
            progress=context.progress,
        )
        context.print_result(
            [game_review.as_json() for game_review in reviews] if context.json else [],
            lambda: "\n\n".join(
                format_review(game_review, lists_all_moves, f"Game {number:,}. " if len(reviews) > 1 else "")
                for number, game_review in enumerate(reviews, 1)
            ),
        )
        if html_file:
            html_file.write(tavern_solve.review_report(*reviews).encode())


def _read_input_records(context: CommandContext, file: str | None) -> list[Record]:
    """Read the games from the arguments `GAME --moves TEXT`, `FILE` or `GAME FILE`."""
    if context.moves is not None:
        if file is not None or context.game_name is None:
            raise InputError('Give a game and no file with --moves, as in `review merrils --moves "d2 d6"`.')
        return parse_move_line(context.two_player_game.position(context.position_text), context.moves)
    if file is None:  # Click assigns a single argument to GAME
        file = context.game_name
        context = replace(context, game_name=None)
    if file is None or (file in tavern_solve.game_names() and not Path(file).exists()):
        raise InputError("Give a file of games, or a game and its --moves.")
    if context.position_text is not None or (context.rule and context.game_name is None):
        raise InputError("A file gives its own position and rules. Only `review GAME FILE` takes --rule.")
    game = None if context.game_name is None else context.two_player_game
    required_options = [] if context.game_name is None else list_explicit_options(context.game_name, context.rule)
    if file == "-":
        stream = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")
        return tavern_solve.read_records(stream, game, required_options=required_options)
    return load_records(file, game, required_options)
