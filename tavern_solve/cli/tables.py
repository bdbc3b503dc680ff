"""The `tables` commands."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict

import click

import tavern_solve
from tavern_solve import RaceTablebase
from tavern_solve._util.formatting import format_count, format_duration, format_size
from tavern_solve.cli.common import Callback, CommandContext, add_shared_options, slices_argument, up_to_option
from tavern_solve.cli.errors import report_error
from tavern_solve.cli.outputs import OutputFile
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.reports.races import format_race_stats
from tavern_solve.reports.tables import format_listing, format_stats, format_verification
from tavern_solve.reports.text import join_sections


def _add_selection_options(all_help: str) -> Callable[[Callback], Callback]:
    """Return a decorator that adds the SLICE arguments, --up-to and --all."""
    all_option = click.option("--all", "selects_all", is_flag=True, help=all_help)
    return lambda callback: slices_argument(up_to_option(all_option(callback)))


def _require_selection(slices: tuple[str, ...], up_to: int | None, selects_all: bool) -> None:
    if not (slices or selects_all or up_to is not None):
        raise InputError("Name some slices, or give --up-to N or --all.")


def _select_slices(
    context: CommandContext,
    slices: tuple[str, ...],
    up_to: int | None,
    selects_all: bool,
    list_all_slices: Callable[[], list[str]],
) -> list[str]:
    _require_selection(slices, up_to, selects_all)
    endings = [] if up_to is None else context.tablebase.endings(up_to)
    return [*slices, *endings, *(list_all_slices() if selects_all else [])]


@click.group()
def tables() -> None:
    """Build, inspect, verify and export tables of solved positions.

    A slice is all positions with a given set of pieces, such as 4v3 in Merrils. A table is a file with the exact
    value of every position of one slice. The tables of all games and rules can share one directory.

    \b
    Example:
      tavern-solve tables build merrils --up-to 4
    """


@tables.command()
@add_shared_options("tables", "threads", "memory")
@_add_selection_options("Select every slice that play from the start position can reach.")
@click.option("--dry-run", is_flag=True, help="Print the estimated time, memory and disk space, and build nothing.")
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Build on the Dask cluster with this scheduler. Its workers must share the table directory.",
)
def build(
    context: CommandContext,
    slices: tuple[str, ...],
    up_to: int | None,
    selects_all: bool,
    dry_run: bool,
    scheduler: str | None,
) -> None:
    """Build the tables of slices and of their dependencies.

    A SLICE is all positions with a given set of pieces, such as 4v3. Tables that exist are not built again.

    \b
    Example:
      tavern-solve tables build merrils 4v3 3+1v3+1
    """
    tablebase = context.tablebase
    start_time = time.monotonic()
    selected_slices = _select_slices(context, slices, up_to, selects_all, tablebase.reachable)
    plan = tablebase.plan(selected_slices) if dry_run else tablebase.build(selected_slices, scheduler=scheduler)
    seconds = time.monotonic() - start_time
    result = {"slices": plan.slices, "already_built": plan.present, "cells": plan.cells, "folder": tablebase.path}
    if dry_run:
        result["estimate"] = {"seconds": plan.seconds, "memory": plan.memory, "disk": plan.disk}
        text = f"It would build {plan}."
    else:
        result["seconds"] = seconds
        text = f"Built {format_count(len(plan.slices), 'slice')} in {format_duration(seconds)}, in {tablebase.path}"
    context.print_result(result, lambda: text if plan.groups else f"Nothing to build: it is all in {tablebase.path}")


@tables.command("list")
@add_shared_options("tables", game=None)
def list_tables(context: CommandContext) -> int:
    """List the tables that have been built.

    With a GAME, it lists each table of that game. Otherwise, it prints a summary for each game and set of rules.

    \b
    Example:
      tavern-solve tables list merrils
    """
    has_game = context.game_name is not None
    listing = context.tablebase.list_files() if has_game else tavern_solve.list_tables(context.tables)
    context.print_result(list(map(asdict, listing.tables)), lambda: format_listing(listing, has_game))
    for error in listing.errors:
        report_error(str(error))
    return 1 if listing.errors else 0


@tables.command()
@add_shared_options("tables")
@_add_selection_options("Select every table of this game under these rules.")
def remove(context: CommandContext, slices: tuple[str, ...], up_to: int | None, selects_all: bool) -> None:
    """Delete tables.

    \b
    Example:
      tavern-solve tables remove merrils 4v3
    """
    tablebase = context.tablebase
    sizes = tablebase.remove(_select_slices(context, slices, up_to, selects_all, tablebase.built))
    if not sizes:
        raise MissingTableError(f"Nothing was removed: no such table is in {tablebase.path}")
    context.print_result(
        [{"slice": name, "bytes": size} for name, size in sizes.items()],
        lambda: f"Removed {format_count(len(sizes), 'table')}, {format_size(sum(sizes.values()))}.",
    )


@tables.command()
@add_shared_options("tables", "threads", "memory")
@_add_selection_options("Select every table that has been built.")
@click.option("--digest", is_flag=True, help="Also print the SHA-256 digest of each table's values.")
def stats(context: CommandContext, slices: tuple[str, ...], up_to: int | None, selects_all: bool, digest: bool) -> None:
    """Print the distribution of values in slices.

    In a board game, it counts the wins, draws and losses by depth, which is the number of plies (moves by one player)
    to the end with best play. In a race game, it prints a histogram of the probabilities of winning.

    \b
    Example:
      tavern-solve tables stats merrils 3v3
    """
    tablebase = context.tablebase
    selected_slices = _select_slices(context, slices, up_to, selects_all, tablebase.built)
    if not selected_slices:
        raise MissingTableError("No table of this game has been built. Name a slice, or build some first.")
    if isinstance(tablebase, RaceTablebase):
        results = tablebase.stats(selected_slices)
        context.print_result(
            list(map(asdict, results)),
            lambda: join_sections(*(format_race_stats(result, digest) for result in results)),
        )
    else:
        _print_depth_stats(context, selected_slices, digest)


def _print_depth_stats(context: CommandContext, slices: list[str], includes_digest: bool) -> None:
    tablebase = context.board_tablebase
    results = [tablebase.stats(name) for name in slices]
    digests = tablebase.digests(result.slice for result in results) if includes_digest else {}
    context.print_result(
        [result.as_json() | ({"sha256": digests[result.slice]} if includes_digest else {}) for result in results],
        lambda: join_sections(
            *(
                join_sections(format_stats(result), f"SHA-256: {digests[result.slice]}" if includes_digest else "")
                for result in results
            )
        ),
    )


@tables.command()
@add_shared_options("tables", "threads", "memory", "seed")
@slices_argument
@click.option("--sample", type=int, metavar="N", help="Check N random positions in each slice. [default: all]")
def verify(context: CommandContext, slices: tuple[str, ...], sample: int | None) -> None:
    """Check tables for damage and for wrong values.

    It verifies each file's checksums, and then compares each position's value with the values after its moves. With
    no SLICE, it checks every table of the game.

    \b
    Example:
      tavern-solve tables verify merrils --sample 100000
    """
    results = context.tablebase.verify(slices or None, sample=sample, seed=context.seed)
    context.print_result(
        [{**result._asdict(), "valid": True} for result in results], lambda: format_verification(results)
    )


@tables.command()
@add_shared_options("tables", "threads", "memory", "seed")
@click.argument("slice")
@click.option(
    "--out",
    type=OutputFile("csv", "npy", allow_dash=True),
    metavar="FILE",
    help="The .csv or .npy file to write. [default: standard output]",
)
@click.option("--format", metavar="csv|npy", help="The output format. [default: the extension of FILE, else csv]")
@click.option("--sample", type=int, metavar="N", help="Write N random positions. [default: all]")
def export(context: CommandContext, slice: str, out: str | None, format: str | None, sample: int | None) -> None:
    """Write a slice's positions and values as CSV or NumPy.

    \b
    Example:
      tavern-solve tables export merrils 3v3 --sample 1000 --seed 1 --out sample.csv
    """
    path = None if out == "-" else out
    if path is None and context.json:
        raise InputError("With --json, standard output is for JSON alone. Give --out FILE.")
    position_count = context.tablebase.export(
        slice, path or sys.stdout.buffer, format=format, sample=sample, seed=context.seed
    )
    if path:
        context.print_result(
            {"positions": position_count, "file": path},
            lambda: f"Wrote {format_count(position_count, 'position')} to {path}",
        )


@tables.command()
@add_shared_options("tables", "threads", "memory")
@_add_selection_options("Select the whole game, and add the values of the start position and of each first move.")
@click.option("--out", type=OutputFile("json"), metavar="FILE", required=True, help="The JSON file to write.")
def publish(context: CommandContext, slices: tuple[str, ...], up_to: int | None, selects_all: bool, out: str) -> None:
    """Build slices, and write a JSON summary of their results.

    The file has each slice's statistics and digest, the longest wins, and the command that reproduces it.

    \b
    Example:
      tavern-solve tables publish merrils --up-to 3 --out endings.json
    """
    _require_selection(slices, up_to, selects_all)
    if selects_all and (slices or up_to is not None):
        raise InputError("--all cannot be combined with slices or --up-to.")
    if isinstance(context.tablebase, RaceTablebase):
        tavern_solve.publish_race(context.tablebase, out, slices, up_to=up_to)
    else:
        tavern_solve.publish(context.board_tablebase, out, slices, up_to=up_to)
    context.print_result({"file": out}, lambda: f"Wrote {out}")
