"""The results file: one small JSON document that includes the command which reproduces it."""

import json
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tavern_solve._util.outputs import open_output
from tavern_solve.tablebase.base import BaseTablebase

FORMAT = "tavern-solve results"
VERSION = 1


def write_results[TablebaseType: BaseTablebase](
    tables: TablebaseType,
    out: str | os.PathLike[str],
    slices: Sequence[str],
    up_to: int | None,
    describe_game: Callable[[TablebaseType], dict[str, object]],
    describe_slices: Callable[[TablebaseType, Sequence[str]], dict[str, object]],
) -> None:
    """Build the selected slices, and write their results. If none is selected, solve and describe the whole game."""
    arguments = list(slices)
    selected_slices = list(slices)
    if up_to is not None:
        arguments += ["--up-to", str(up_to)]
        selected_slices += tables.endings(up_to)
    game = tables.game
    joined_arguments = shlex.join([*(arguments or ["--all"]), "--out", Path(out).name])
    results: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "game": game.name,
        "rules": dict(game.rules),
        "command": f"tavern-solve tables publish {game.cli_arguments} {joined_arguments}",
    }
    with open_output(out, "json") as file:
        slice_names = selected_slices or tables.reachable()
        tables.build(slice_names)
        if not selected_slices:
            results |= describe_game(tables)
        file.write(serialize_results(results | describe_slices(tables, slice_names)).encode())


def serialize_results(results: Mapping[str, object]) -> str:
    """Format JSON with one line for each key and for each item of a list, so that it is easy to read and diff."""
    entries = (f" {json.dumps(key)}: {_format_value(value)}" for key, value in results.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in value) + "\n ]"
    return json.dumps(value)
