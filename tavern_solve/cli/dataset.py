"""The `dataset` command."""

from dataclasses import asdict

import click

import tavern_solve
from tavern_solve._util.formatting import format_count
from tavern_solve.cli.common import CommandContext, add_shared_options, slices_argument, up_to_option
from tavern_solve.cli.outputs import OutputDirectory


@click.command()
@add_shared_options("tables", "threads", "seed")
@slices_argument
@up_to_option
@click.option(
    "--out", type=OutputDirectory(), metavar="DIR", default="dataset", show_default=True, help="Output directory."
)
@click.option("--count", type=int, metavar="N", default=100_000, show_default=True, help="Number of positions.")
@click.option(
    "--source",
    metavar="uniform|play",
    default="uniform",
    show_default=True,
    help="Sample positions uniformly from the tables, or from random games.",
)
@click.option(
    "--test-share",
    type=float,
    metavar="P",
    default=0.1,
    show_default=True,
    help="Fraction of the positions to hold out for testing.",
)
@click.option("--shard-size", type=int, metavar="N", help="Positions in each file. [default: depends on the game]")
def dataset(
    context: CommandContext,
    slices: tuple[str, ...],
    up_to: int | None,
    out: str,
    count: int,
    source: str,
    test_share: float,
    shard_size: int | None,
) -> None:
    """Write exactly labelled training data as NumPy files.

    Each position is labelled with the exact value of every move. A SLICE is all positions with a given set of pieces,
    such as 3v3. With no SLICE or --up-to, positions come from every table that has been built. Positions that are
    equal by symmetry are always in the same part, training or test.

    \b
    Example:
      tavern-solve dataset merrils 3v3 --count 10000 --seed 1 --out labels
    """
    tablebase = context.tablebase
    summary = tavern_solve.write_dataset(
        tablebase.game,
        out,
        count,
        slices=[*slices, *tablebase.endings(up_to)] if up_to is not None else slices or None,
        source=source,
        test_share=test_share,
        shard_size=shard_size,
        seed=context.seed,
        tables=context.tables,
        threads=context.threads,
        progress=context.progress,
    )
    shortfall_note = f" No more of the {count:,} were found." if summary.positions < count else ""
    context.print_result(
        asdict(summary),
        lambda: (
            f"Wrote {format_count(summary.positions, 'position')} to {out}, as {summary.rows['train']:,} rows for "
            f"training and {summary.rows['test']:,} for testing.{shortfall_note}"
        ),
    )
