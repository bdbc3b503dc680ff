"""The options that `odds`, `ruin` and `simulate` share."""

import click

dice_option = click.option(
    "--dice",
    multiple=True,
    metavar="[SEAT=]WEIGHTS",
    help="Load the dice: a weight for each face, such as 1,1,1,1,1,2. Put + between dice that differ. "
    "Repeat the option for each seat, or name a seat from 1, as in 2=1,1,1,1,1,2+fair.",
)
players_option = click.option("--players", type=int, metavar="N", help="Number of players, 2 to 12. [default: 2]")
stakes_option = click.option("--stakes", metavar="COINS,...", help="Hazard: each seat's stake, the caster's first.")
rounds_option = click.option(
    "--rounds", type=int, metavar="N", help="Stop after N rounds. [default: when one player has all the coins]"
)
