"""The `match` command."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

import tavern_solve
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.arena.matches.journal import create_match_directory
from tavern_solve.cli.common import CommandContext, add_player_limit_options, add_shared_options, html_option
from tavern_solve.cli.outputs import MATCH_FILE_NAMES, OutputDirectory, save_result
from tavern_solve.errors import InputError
from tavern_solve.reports.match import format_match
from tavern_solve.terminal.standings import LiveStandings

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_SPRT_PATTERN = rf"({_NUMBER})(?: ?[,;:] ?| )({_NUMBER})"
_CLOCK_PATTERN = rf"({_NUMBER})s?(?: ?\+ ?({_NUMBER})s?)?"


@click.command()
@add_shared_options("tables", "threads", "seed", position=True)
@click.argument("players", metavar="PLAYER PLAYER...", nargs=-1, required=True)
@click.option(
    "--games", type=int, metavar="N", help="Games for each pair of players. [default: 100, or 100,000 with --sprt]"
)
@click.option("--gauntlet", is_flag=True, help="Pair only the first player with each other one. [default: round robin]")
@click.option(
    "--sprt",
    metavar="ELO0,ELO1",
    help="Stop when a sequential probability ratio test (SPRT) accepts one of two Elo differences.",
)
@click.option("--alpha", default=0.05, show_default=True, help="Probability that the SPRT accepts ELO1 wrongly.")
@click.option("--beta", default=0.05, show_default=True, help="Probability that the SPRT accepts ELO0 wrongly.")
@click.option("--normalized", is_flag=True, help="Read ELO0 and ELO1 as normalised Elo. [default: logistic Elo]")
@add_player_limit_options
@click.option(
    "--clock", metavar="S+S", help="Each player's seconds for a game, plus an increment for each move, such as 10+0.1."
)
@click.option(
    "--timeout",
    default=10.0,
    metavar="S",
    show_default=True,
    help="Seconds past its time limit after which a player forfeits the game.",
)
@click.option(
    "--openings",
    default="random",
    metavar="KIND",
    show_default=True,
    help="How games begin: random (random moves), drawn (random moves that keep a draw by the tables), start (no "
    "opening moves), or the path of a position list or a PGN opening book.",
)
@click.option(
    "--opening-plies", type=int, metavar="N", help="Plies in a random opening. [default: 4, or 0 in a race game]"
)
@click.option(
    "--max-plies",
    type=int,
    metavar="N",
    help="Score a game as a draw after N plies. [default: 400, or 5,000 in a race game]",
)
@click.option(
    "--repetitions",
    default=3,
    metavar="N",
    show_default=True,
    help="Score a game as a draw when a position occurs N times.",
)
@click.option("--adjudicate-by-tables", is_flag=True, help="End a game as soon as a table has its exact value.")
@click.option(
    "--batch",
    default=64,
    metavar="N",
    show_default=True,
    help="Games to play at once, if a player accepts batches of positions.",
)
@click.option(
    "--out",
    type=OutputDirectory(*MATCH_FILE_NAMES),
    metavar="DIR",
    help="Save the games in this directory, or resume the match that it holds. [default: a new directory]",
)
@click.option("--no-out", is_flag=True, help="Do not save the games.")
@html_option
@click.option("--scheduler", metavar="ADDRESS", help="Play the games on the Dask cluster with this scheduler.")
def match(
    context: CommandContext,
    /,
    players: tuple[str, ...],
    sprt: str | None,
    alpha: float,
    beta: float,
    normalized: bool,
    time: float | None,
    depth: int | None,
    nodes: int | None,
    clock: str | None,
    out: str | Path | None,
    no_out: bool,
    html: str | None,
    **match_options: Any,
) -> int:
    """Play games between players, and estimate their Elo difference.

    \b
    Write each PLAYER as one of:
      random                            uniformly random moves
      search:depth=4, search:time=0.1   the built-in search
      mcts:playouts=1000                Monte Carlo tree search
      perfect, perfect:errors=0.1       best moves from the tables, optionally with an error rate
      python:MODULE:FUNCTION            your own Python function
      openspiel:BOT                     an OpenSpiel bot
      engine:COMMAND                    a program that uses the UGI or UCI protocol

    \b
    Examples:
      tavern-solve match merrils search:depth=4 mcts:playouts=1000 --games 200
      tavern-solve match malnirala engine:./new engine:./old --clock 10+0.1 --sprt 0,10 --out run
    """
    start = context.position
    limits = tavern_solve.Limits(time, depth, nodes)
    if sprt is not None:
        elo0, elo1 = _parse_number_pair("--sprt", sprt, _SPRT_PATTERN, "two Elo differences, such as 0,10")
        match_options["sprt"] = tavern_solve.Sprt(elo0, elo1, alpha, beta, "normalized" if normalized else "logistic")
    if clock is not None:
        match_options["clock"] = _parse_number_pair(
            "--clock", clock, _CLOCK_PATTERN, "a clock in seconds, such as 10+0.1"
        )
    if no_out and out is not None:
        raise InputError("Give --out or --no-out, not both.")
    standings = LiveStandings()
    try:
        with ExitStack() as resources:
            if out is None and not no_out:
                out = resources.enter_context(create_match_directory(start.game.name))
                standings.announcement = f"The games are kept in {out}"
            resources.callback(standings.close)
            result = tavern_solve.match(
                start.game,
                *players,
                start=start,
                limits=limits,
                out=out,
                report=standings,
                tables=context.tables,
                threads=context.threads,
                seed=context.seed,
                progress=context.progress,
                **match_options,
            )
    except KeyboardInterrupt:
        resume_hint = f" The same command, with --out {shlex.quote(str(out))}, goes on from the finished games."
        click.echo("Stopped." + (resume_hint if out and Path(out).expanduser().exists() else ""), err=True)
        if standings.latest is None:
            return 1
        result = standings.latest
    context.print_result(result.as_json(), lambda: format_match(result))
    if html:
        save_result(html, "html", tavern_solve.match_report(result), is_complete=result.finished)
    return 0 if result.finished else 1


def _parse_number_pair(option_name: str, text: str, pattern: str, expected: str) -> tuple[float, float]:
    """Return the two groups of `pattern` in `text`, with 0 for a missing second one."""
    if not (numbers := re.fullmatch(pattern, normalize_input(text).strip("[]() "))):
        raise InputError(f"{option_name} must be {expected}, got {format_value(text)}.")
    return float(numbers[1]), float(numbers[2] or 0)
