"""The command `ruin`."""

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.dice_options import dice_option, rounds_option
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.reports.ruin import format_ruin


@click.command()
@add_shared_options()
@click.option("--bankrolls", required=True, metavar="COINS,...", help="Each seat's initial coins, such as 5,5,10.")
@rounds_option
@dice_option
@click.option("--exact", is_flag=True, help="Compute fractions. [default: decimals, with a bound on their error]")
@click.option("--lengths", is_flag=True, help="Add the distribution of the number of rounds.")
def ruin(
    context: CommandContext, bankrolls: str, rounds: int | None, dice: tuple[str, ...], exact: bool, lengths: bool
) -> None:
    """Compute each player's probability of ruin at Hazard or Feathers.

    Ruin is the loss of all one's coins. Each player stakes one coin a round. The output also gives the
    expected number of rounds.

    \b
    Example:
      tavern-solve ruin hazard --bankrolls 5,5,10 --dice 1=1,1,1,1,1,2
    """
    result = tavern_solve.ruin(
        context.require_game(StakeGame),
        bankrolls,
        dice=dice or None,
        rounds=rounds,
        exact=exact,
        lengths=lengths,
        progress=context.progress,
    )
    context.print_result(result.as_json(), lambda: format_ruin(result))
