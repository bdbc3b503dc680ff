"""The command `odds`."""

from typing import Any

import click

import tavern_solve
from tavern_solve.cli.common import CommandContext, add_shared_options
from tavern_solve.cli.dice_options import dice_option, players_option, stakes_option
from tavern_solve.cli.outputs import OutputFile
from tavern_solve.core.registry import get_component
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import InputError
from tavern_solve.reports.odds import OddsReport


@click.command()
@add_shared_options()
@players_option
@dice_option
@stakes_option
@click.option("--hand", metavar="HAND", help="Feathers: the first seat's hand, such as 4,4,3,1 or crow.")
@click.option("--compare", is_flag=True, help="Feathers: compare these rules with a fairer variant.")
@click.option(
    "--confidence",
    default=0.95,
    show_default=True,
    help="Probability with which the test for loaded dice must decide correctly.",
)
@click.option(
    "--publish",
    type=OutputFile("json"),
    metavar="FILE",
    help="Write the game's standard results to a JSON file instead.",
)
def odds(context: CommandContext, publish: str | None, confidence: float, **options: Any) -> None:
    """Compute the exact odds of Hazard or Feathers.

    The odds are for one game of Hazard, or one round of Feathers.

    \b
    Example:
      tavern-solve odds hazard --dice 1=1,1,1,1,2,1 --stakes 1,2,5
    """
    game = context.require_game(StakeGame)
    report_class = get_component(game, OddsReport)
    allowed_options = () if publish else ("dice", "players", *report_class.extra_options)
    for name, value in options.items():
        if name not in allowed_options and value is not False and value not in (None, ()):
            raise InputError(f"--{name} does not apply to {'--publish' if publish else game.name}.")
    if publish:
        tavern_solve.publish_odds(game, publish)
        context.print_result({"file": publish}, lambda: f"Wrote {publish}")
        return
    extra_options = {name: options[name] for name in report_class.extra_options}
    report = report_class(game, options["dice"] or None, options["players"], **extra_options)
    tests = report.odds.catches(confidence)
    context.print_result(report.as_json(tests), lambda: report.format_text(tests))
