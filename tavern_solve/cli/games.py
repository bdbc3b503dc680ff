"""The commands that need only a game's rules."""

from dataclasses import asdict

import click

import tavern_solve
from tavern_solve._util.outputs import write_output
from tavern_solve.cli.common import CommandContext, add_shared_options, roll_option
from tavern_solve.cli.outputs import OutputFile
from tavern_solve.reports.games import format_games, format_moves, format_position, format_rules


@click.command()
@add_shared_options(game=False)
def games(context: CommandContext) -> None:
    """List the games.

    \b
    Example:
      tavern-solve games
    """
    all_games = [tavern_solve.load_game(name) for name in tavern_solve.game_names()]
    context.print_result(
        [
            {"game": game.name, "title": game.title, "summary": game.summary, "rules": dict(game.rules)}
            for game in all_games
        ],
        lambda: format_games(all_games),
    )


@click.command()
@add_shared_options()
def rules(context: CommandContext) -> None:
    """Print a game's rules, notation and rule options.

    The output includes our readings, which are this project's decisions on rules that the source leaves open.

    \b
    Example:
      tavern-solve rules merrils
    """
    game = context.any_game
    options = [
        {
            "name": option.name,
            "value": game.rules[option.name],
            "default": option.default,
            "allowed": option.allowed,
            "meaning": option.meaning,
        }
        for option in game.options
    ]
    context.print_result({"game": game.name, **asdict(game.rulebook), "options": options}, lambda: format_rules(game))


@click.command()
@add_shared_options(position=True)
@click.option("--svg", type=OutputFile("svg"), metavar="FILE", help="Also write the board as an SVG image.")
def show(context: CommandContext, svg: str | None) -> None:
    """Draw a position.

    \b
    Example:
      tavern-solve show merrils --moves "d2 d6 b4" --svg board.svg
    """
    position = context.position
    if svg is not None:
        write_output(svg, "svg", position.svg())
    outcome = position.outcome()
    context.print_result(
        {
            "position": position,
            "turn": position.turn,
            "pieces": position.pieces(),
            "outcome": outcome and asdict(outcome),
        },
        lambda: format_position(position),
    )


@click.command()
@add_shared_options(position=True)
@roll_option
def moves(context: CommandContext, roll: str | None) -> None:
    """List the legal moves of a position.

    In a race game, it lists the moves of every roll, or only those of --roll.

    \b
    Examples:
      tavern-solve moves merrils --moves "a7 a1 d7 d1"
      tavern-solve moves ad-elta-stelpur --roll 6,1
    """
    position = context.position
    legal_moves = position.legal_moves(context.parse_roll(roll))
    if not position.game.has_dice:  # a race's moves are already ordered by roll and point
        legal_moves.sort()
    context.print_result({"position": position, "moves": legal_moves}, lambda: format_moves(position, legal_moves))


@click.command()
@add_shared_options("threads", position=True)
@click.argument("depth", type=int)
@click.option("--divide", is_flag=True, help="Also print the count for each first move.")
def perft(context: CommandContext, depth: int, divide: bool) -> None:
    """Count the legal move sequences of a given length.

    DEPTH is the length in plies. A ply is one move by one player. Use the count to test another move generator.

    \b
    Example:
      tavern-solve perft merrils 5 --divide
    """
    position = context.board_position
    if not divide or depth == 0:
        node_count = tavern_solve.perft(position, depth, threads=context.threads, progress=context.progress)
        context.print_result({"position": position, "depth": depth, "nodes": node_count}, lambda: str(node_count))
        return
    counts = tavern_solve.perft_divide(position, depth, threads=context.threads, progress=context.progress)
    node_count = sum(counts.values())
    context.print_result(
        {"position": position, "depth": depth, "nodes": node_count, "divide": counts},
        lambda: "\n".join(f"{move}: {count}" for move, count in [*counts.items(), ("total", node_count)]),
    )
