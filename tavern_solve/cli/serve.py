"""The `serve` command."""

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.explorer.server import DEFAULT_PORT


@click.command()
@add_shared_options("tables", "threads", game=None, position=True)
@click.option(
    "--port",
    type=int,
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="The port on 127.0.0.1, or 0 for any free port.",
)
@click.option(
    "--puzzles", "puzzle_files", multiple=True, metavar="FILE", help="Also serve the puzzles of FILE. Repeatable."
)
@click.option("--open", "opens_browser", is_flag=True, help="Open the page in your browser.")
def serve(context: CommandContext, port: int, puzzle_files: tuple[str, ...], opens_browser: bool) -> None:
    """Explore and play the games in a web browser.

    The server accepts connections only from this machine. It needs no tables, and uses any that exist. With a GAME,
    the URL that it prints opens that game.

    \b
    Examples:
      tavern-solve serve --open
      tavern-solve serve merrils --rule pieces=4 --moves "d2 d6" --port 0
    """
    start: Game | TwoPlayerPosition | None = None
    if context.game_name is not None:
        start = context.position if context.has_position_options else context.any_game
    elif context.has_position_options or context.rule:
        raise InputError("--rule, --position and --moves need a GAME.")
    tavern_solve.serve(
        start,
        port=port,
        tables=context.tables,
        puzzles=[puzzle for file in puzzle_files for puzzle in tavern_solve.read_puzzles(file)],
        threads=context.threads,
        browser=opens_browser,
        ready=lambda url: context.print_result(
            {"url": url}, lambda: f"The explorer is at {url}\nPress Ctrl-C to stop it."
        ),
    )
