"""The `play` command."""

import functools
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.outputs import OutputDirectory
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import InputError


@click.command()
@add_shared_options("tables", "seed", position=True)
@click.argument("player", required=False)
@click.option("--side", metavar="SIDE", help="Your side, such as black, geese or random. [default: the side to move]")
@click.option("--resume", metavar="FILE", help="Continue the last game that is saved in FILE.")
@click.option(
    "--out",
    type=OutputDirectory(),
    default=".",
    metavar="PATH",
    help="A new file to save the game in, or a directory for that file. [default: the current directory]",
)
@click.option("--no-save", is_flag=True, help="Do not save the game.")
@click.option("--bankrolls", metavar="COINS,...", help="Hazard and Feathers: each player's coins. [default: 5,5,5]")
@click.option("--names", metavar="NAME,...", help="Hazard and Feathers: the players' names, in seat order.")
@click.option("--seat", type=int, metavar="N", help="Hazard and Feathers: your seat, counted from 1. [default: 1]")
@click.option("--rounds", type=int, metavar="N", help="Hazard and Feathers: stop after N rounds.")
def play(
    context: CommandContext,
    player: str | None,
    side: str | None,
    resume: str | None,
    out: str,
    no_save: bool,
    **stake_options: Any,
) -> None:
    """Play a game in the terminal, with hints and undo.

    PLAYER is your opponent: search (the default, which needs no tables), human, or any player that `match` accepts.
    The game is saved after every move.

    \b
    Examples:
      tavern-solve play merrils
      tavern-solve play halatafl search:depth=2 --side geese
      tavern-solve play hazard --bankrolls 5,5,10
    """
    game = context.any_game
    stake_options = {name: value for name, value in stake_options.items() if value is not None}
    session_options: dict[str, Any] = {
        "out": None if no_save else out,
        "seed": context.seed,
        "say": functools.partial(click.echo, err=context.json),
        "ask": _create_line_reader(prompts_on_stderr=context.json),
    }
    result: dict[str, object]
    if isinstance(game, StakeGame):
        if side or resume or context.position_text or context.moves:
            raise InputError(f"{game.name} has no sides or positions. Set the table with --bankrolls and --seat.")
        if player:
            context.progress.note(f"Nobody has a choice to make in {game.title}, so all opponents play the same way.")
        result = vars(tavern_solve.play_for_coins(game, **stake_options, **session_options))
    else:
        if stake_options:
            raise InputError(
                f"--{min(stake_options)} is for hazard and feathers, and {game.name} is not played for coins."
            )
        if resume and (context.position_text or context.moves):
            raise InputError("--resume gives the position, so leave out --position and --moves.")
        record = tavern_solve.play(
            game,
            player or "search",
            side=side,
            start=tavern_solve.read_records(resume, context.two_player_game)[-1] if resume else context.position,
            tables=context.tables,
            progress=context.progress,
            **session_options,
        )
        outcome = record.outcome and vars(record.outcome)
        result = {"position": record.start, "moves": record.moves, "result": record.result, "outcome": outcome}
    if context.json:
        context.print_result({"game": game.name, **result}, str)


def _create_line_reader(prompts_on_stderr: bool) -> Callable[[str], str]:
    """Return a function that prompts and reads one line. Input that is not from a terminal is echoed."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace", newline=None)
    if is_terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401, PLC0415 (importing it gives `input` line editing)

    def read_line(prompt: str) -> str:
        echo_text: str | None = ""
        if prompts_on_stderr:
            click.echo(prompt, nl=False, err=True)
        try:
            line = input("" if prompts_on_stderr else prompt)
            echo_text = None if is_terminal else line
        finally:  # end the prompt's line, unless the terminal has done so
            if echo_text is not None:
                click.echo(echo_text, err=prompts_on_stderr)
        return line

    return read_line
