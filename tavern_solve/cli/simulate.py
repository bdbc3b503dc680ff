"""The command `simulate`."""

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.dice_options import dice_option, players_option, rounds_option, stakes_option
from tavern_solve.reports.simulation import format_simulation


@click.command()
@add_shared_options("seed", "tables", "threads", "memory", position=True)
@click.option("--games", type=int, metavar="N", help="Number of games. [default: 1 with --log, else thousands]")
@click.option("--log", is_flag=True, help="Describe every throw.")
@click.option("--names", default="", metavar="NAME,...", help="The players' names, in seat order.")
@click.option("--bankrolls", metavar="COINS,...", help="Play round after round, starting from these coins.")
@rounds_option
@players_option
@dice_option
@stakes_option
def simulate(
    context: CommandContext, games: int | None, log: bool, names: str, dice: tuple[str, ...], **options: object
) -> None:
    """Simulate a dice game, and compare the results with the solved values.

    --position, --moves and --tables apply to the races. --bankrolls and the options after it apply to the games
    that are played for coins.

    \b
    Example:
      tavern-solve simulate hazard --bankrolls 3,3 --names Ann,Bob --log --seed 1
    """
    result = tavern_solve.simulate(
        context.any_game,
        games,
        seed=context.seed,
        names=names,
        log=log,
        tables=context.tables,
        threads=context.threads,
        memory=context.memory_bytes,
        progress=context.progress,
        position=context.position_text,
        moves=context.moves,
        dice=dice or None,
        **options,
    )
    context.print_result(result.as_json(), lambda: format_simulation(result))
