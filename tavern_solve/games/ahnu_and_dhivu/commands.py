"""The `alone` command."""

import click

from tavern_solve.cli.common import CommandContext, add_shared_options, roll_option
from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.reports import format_solitaire
from tavern_solve.games.ahnu_and_dhivu.solitaire import LoneDragon


@click.command()
@add_shared_options("threads", "memory", position=True)
@roll_option
@click.option(
    "--giveaway",
    is_flag=True,
    help="Also solve the two-player race, and print how much probability of winning this strategy loses there.",
)
def alone(context: CommandContext, roll: str | None, giveaway: bool) -> None:
    """Solve Ahnu and Dhivu as a solitaire, for the fewest turns.

    It ignores the opponent, and prints the expected number of turns that the side to move needs to finish. With
    --roll, it ranks that roll's moves by the same measure. It uses no tables.

    \b
    Example:
      tavern-solve alone ahnu-and-dhivu --position "1,6,21/- w" --roll 5
    """
    game = context.require_game(AhnuAndDhivu)
    solver = LoneDragon(game)
    position = game.position(context.position_text, context.moves or "")
    expected_turns = solver.turns(position)
    result: dict[str, object] = {"position": position, "expected_turns": expected_turns, "error": solver.error}
    ranked_moves = []
    if roll is not None:
        ranked_moves = solver.rank_moves(position, roll)
        result["moves"] = [{"move": move, "expected_turns": turns} for move, turns in ranked_moves]
    comparison = None
    if giveaway:
        comparison = solver.giveaway(threads=context.threads, memory=context.memory_bytes, progress=context.progress)
        result["playing_for_fewest_turns"] = comparison.as_json()
    context.print_result(result, lambda: format_solitaire(position, expected_turns, ranked_moves, comparison))
