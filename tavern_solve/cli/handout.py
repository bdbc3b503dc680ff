"""The `handout` command."""

import click

import tavern_solve
from tavern_solve._util.outputs import write_new_output
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.outputs import OutputFile


@click.command()
@add_shared_options("tables", "threads", "memory")
@click.option(
    "--out",
    type=OutputFile("html", allow_dash=True),
    metavar="FILE",
    help="The HTML file to write, or - for standard output. [default: a new file, GAME-handout.html]",
)
def handout(context: CommandContext, out: str | None) -> None:
    """Write a printable page with a game's board, rules and advice.

    \b
    Example:
      tavern-solve handout hazard --out hazard.html
    """
    game = context.any_game
    html = tavern_solve.handout(
        game,
        None if out == "-" else out,
        tables=context.tables,
        threads=context.threads,
        memory=context.memory_bytes,
        progress=context.progress,
    )
    if out == "-":
        context.print_result({"game": game.name, "html": html}, html.rstrip)
        return
    if out is None:
        out = str(write_new_output(f"{game.name}-handout.html", "html", html))
    context.print_result({"game": game.name, "file": out}, lambda: f"Wrote {out}. Open it in a browser, and print it.")
