"""The commands that search a board game's positions."""

import io
import signal
import sys
from contextlib import closing
from functools import partial
from itertools import accumulate
from typing import TextIO

import click

import tavern_solve
from tavern_solve import Limits, Position, Searcher, Tablebase
from tavern_solve.cli.common import CommandContext, add_shared_options, position_file_option
from tavern_solve.cli.errors import LineErrorReporter
from tavern_solve.errors import TavernError
from tavern_solve.reports.analysis import DepthTable, format_analysis_row, format_bench, format_conclusion
from tavern_solve.search.searcher import check_line_count

_hash_option = click.option(
    "--hash",
    "hash_mb",
    type=int,
    default=16,
    show_default=True,
    metavar="MB",
    help="Size of the transposition table in megabytes.",
)
_no_tables_option = click.option("--no-tables", is_flag=True, help="Do not probe the tables during the search.")


@click.command()
@add_shared_options("tables", "threads", position=True)
@click.option(
    "--time", type=float, metavar="S", help="Time limit for each position, in seconds. [default: 1, if no other limit]"
)
@click.option("--depth", type=int, metavar="N", help="Depth limit, in plies (moves by one player).")
@click.option("--nodes", type=int, metavar="N", help="Limit on the number of positions searched.")
@click.option("--lines", "line_count", type=int, default=1, metavar="N", help="Report the best N moves.")
@position_file_option
@_no_tables_option
@_hash_option
def analyse(
    context: CommandContext,
    time: float | None,
    depth: int | None,
    nodes: int | None,
    line_count: int,
    file: TextIO | None,
    no_tables: bool,
    hash_mb: int,
) -> int:
    """Search a position for its best move.

    The score is an estimate, unless the output says that a win or loss is proven. The search uses the tables that
    exist, and builds none. Ctrl-C stops it and prints the best move so far. With --threads 1 and no time limit, the
    result is repeatable.

    \b
    Examples:
      tavern-solve analyse malnirala --moves "e2e3 e9e8" --time 5
      tavern-solve analyse halatafl --file positions.txt --nodes 1000000 --json
    """
    limits = Limits(time, depth, nodes)
    tablebase = None if no_tables else context.board_tablebase
    context.check_file_option(file)
    if file is not None:
        return _analyse_file(context, file, limits, line_count, tablebase, hash_mb)
    thread_count = context.threads or (None if context.seed is None else 1)
    searcher = Searcher(context.board_game, tablebase, threads=thread_count, hash_mb=hash_mb)
    _analyse_position(context, searcher, limits, line_count)
    return 0


def _analyse_position(context: CommandContext, searcher: Searcher, limits: Limits, line_count: int) -> None:
    check_line_count(line_count)
    game = context.board_game
    moves = game.split_moves(context.moves or "")
    *history, position = accumulate(moves, Position.play, initial=game.position(context.position_text))
    depth_table = DepthTable((lambda _: None) if context.json else click.echo)
    previous_handler = signal.signal(signal.SIGINT, lambda *_: searcher.stop())
    try:
        if not context.json:
            click.echo(f"{position.ascii()}\n")
        analysis = searcher.analyse(position, limits, lines=line_count, earlier=history, report=depth_table.add)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    depth_table.add(analysis)
    context.print_result(analysis.as_json(), lambda: ("\n" if analysis.lines else "") + format_conclusion(analysis))


def _analyse_file(
    context: CommandContext, file: TextIO, limits: Limits, line_count: int, tablebase: Tablebase | None, hash_mb: int
) -> int:
    game = context.board_game
    positions = tavern_solve.read_positions(game, file)
    results = tavern_solve.analyse_each(
        game, positions, limits, lines=line_count, tables=tablebase, threads=context.threads, hash_mb=hash_mb
    )
    with closing(results), LineErrorReporter() as errors:
        for line_number, result in results:
            if isinstance(result, TavernError):
                errors.report(line_number, result)
            else:
                context.print_result(result.as_json(), partial(format_analysis_row, result))
    return errors.exit_status


@click.command()
@add_shared_options("tables")
@_no_tables_option
@_hash_option
def engine(context: CommandContext, no_tables: bool, hash_mb: int) -> None:
    """Run as a UGI or UCI engine on standard input and output.

    UGI (Universal Game Interface) and UCI (Universal Chess Interface) are the text protocols with which GUIs and match
    runners control engines. The search uses one thread, unless --threads or the engine option Threads sets more.

    \b
    Example:
      tavern-solve engine malnirala --rule "cross=[]"
    """
    commands = io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", errors="replace")
    tablebase = None if no_tables else context.board_tablebase
    tavern_solve.run_engine(
        context.board_game, commands, sys.stdout, tablebase, threads=context.threads or 1, hash_mb=hash_mb
    )


@click.command()
@add_shared_options(game=False)
@click.option(
    "--depth",
    type=int,
    default=10,
    show_default=True,
    metavar="N",
    help="Search depth, in plies (moves by one player).",
)
def bench(context: CommandContext, depth: int) -> None:
    """Measure the speed of the search.

    It runs a fixed set of searches on one thread, and prints the number of nodes (positions searched) and the speed.
    The number of nodes is the same on every machine.

    \b
    Example:
      tavern-solve bench
    """
    results = tavern_solve.bench(depth)
    context.print_result(
        {
            "nodes": sum(result.nodes for result in results),
            "seconds": sum(result.seconds for result in results),
            "games": [result._asdict() for result in results],
        },
        lambda: format_bench(results),
    )
