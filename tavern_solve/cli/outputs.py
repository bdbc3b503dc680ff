"""Applies the output rule of `tavern_solve._util.outputs` to a command's parameters, before the command runs.

Every option that names an output has the type `OutputFile` or `OutputDirectory`. Inputs are recognised by metavar.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import click

from tavern_solve._util.outputs import (
    Format,
    StrPath,
    check_collisions,
    check_output,
    check_writable,
    write_new_output,
    write_output,
)
from tavern_solve.core.registry import game_names
from tavern_solve.errors import InputError

MATCH_FILE_NAMES = ("games.pgn", "match.json")


class OutputFile(click.types.StringParamType):
    """A file in one of `formats`, of which `--format` may choose one. With `allow_dash`, `-` is standard output."""

    def __init__(self, *formats: Format, allow_dash: bool = False) -> None:
        self.formats = formats
        self.allow_dash = allow_dash


class OutputDirectory(click.types.StringParamType):
    """A directory in which the command replaces or appends to `file_names`, and otherwise only creates files."""

    def __init__(self, *file_names: str) -> None:
        self.file_names = file_names


def install_output_checks(command: click.Command) -> None:
    """Make `command`, or each command below a group, check its outputs before it runs."""
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            install_output_checks(subcommand)
    elif callback := command.callback:

        def run_checked(**arguments: object) -> object:
            _check_outputs(click.get_current_context())
            return callback(**arguments)

        command.callback = run_checked


def _check_outputs(context: click.Context) -> None:
    """Raise InputError if an output parameter of the current command violates the output rule."""
    values = [(parameter.type, value) for parameter, value in _iterate_values(context)]
    files = [
        (output_type, name)
        for output_type, name in values
        if isinstance(output_type, OutputFile) and not (output_type.allow_dash and name == "-")
    ]
    directories = [
        (output_type, Path(name).expanduser())
        for output_type, name in values
        if isinstance(output_type, OutputDirectory)
    ]
    if not (files or directories):
        return

    resolved_directories = [directory.resolve() for _, directory in directories]
    chosen_format = (context.params.get("format") or "").lower()
    for output_type, name in files:
        formats = [format for format in output_type.formats if format == chosen_format] or output_type.formats
        check_output(name, *formats, output_directories=resolved_directories)
    directory_files = [directory / name for output_type, directory in directories for name in output_type.file_names]
    for path in directory_files:
        check_writable(path)

    paths = [*(Path(name).expanduser() for _, name in files), *directory_files]
    # Listing the inputs reads the table directory and locates players' modules, so it is skipped where possible.
    may_replace = any(path.exists() or path.with_name(f"{path.name}.0.partial").exists() for path in paths)
    check_collisions([*paths, *resolved_directories], _iterate_input_paths(context) if may_replace else ())
    for path in filter(Path.is_file, paths):
        if _is_redirected(sys.stdin, path):
            raise InputError(f"The output {path} would replace the file on standard input. Choose another name.")
        if _is_redirected(sys.stdout, path) and not path.is_relative_to("/dev"):
            raise InputError(f"The output {path} is also the file on standard output. Give each its own name.")


def save_result(name: str, format: Format, text: str, *, is_complete: bool) -> str:
    """Write `text` and return the name used, which is a new one if the result is incomplete and `name` exists."""
    if is_complete:
        write_output(name, format, text)
        return name
    path = write_new_output(name, format, text, label="-incomplete")
    if path == Path(name).expanduser():
        return name
    click.echo(f"The result is incomplete, so {name} is unchanged. The result is saved as {path}", err=True)
    return str(path)


def get_metavar(parameter: click.Parameter) -> str:
    """Return the bare name of a parameter's value in the help, such as GAME for `[GAME]...`."""
    return (parameter.metavar or str(parameter.name).upper()).split()[0].strip("[].")


def _iterate_values(context: click.Context) -> Iterator[tuple[click.Parameter, str]]:
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(item, str):
                yield parameter, item


def _iterate_input_paths(context: click.Context) -> Iterator[StrPath]:
    """Yield the paths that the command may read. They need not exist."""
    from tavern_solve.tablebase.store import resolve_tables_directory  # noqa: PLC0415 (start-up time)

    for parameter, value in _iterate_values(context):
        if isinstance(parameter.type, OutputFile | OutputDirectory):
            continue
        metavar = get_metavar(parameter)
        if metavar == "PLAYER":
            yield from _list_player_files(value)
        elif metavar == "GAME" and parameter.required and value in game_names():
            continue
        elif metavar in ("GAME", "FILE", "PATH") or parameter.name == "openings":
            yield value
            yield from (os.path.join(value, name) for name in MATCH_FILE_NAMES)  # noqa: PTH118 (`value` is any text)
    if any(parameter.name == "tables" and not getattr(parameter, "hidden", 0) for parameter in context.command.params):
        for pattern in "*/*.tvt", "*/proof.xz", "*/proof.checked":
            yield from resolve_tables_directory(context.params["tables"]).glob(pattern)


def _list_player_files(description: str) -> list[str]:
    """List the source file of a Python player, or the program, arguments and option values of an engine."""
    from tavern_solve.arena.players.fingerprint import compute_fingerprint  # noqa: PLC0415 (start-up time)

    try:
        fingerprint = compute_fingerprint(description)
    except InputError:  # the command reports an invalid player
        return []
    return [*fingerprint.input_paths, *fingerprint.named_paths]


def _is_redirected(stream: TextIO | None, path: Path) -> bool:
    try:
        return stream is not None and os.path.samestat(os.fstat(stream.fileno()), path.stat())
    except OSError, ValueError:  # `stream` is closed, or has no descriptor
        return False
