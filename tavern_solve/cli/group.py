"""A Click group that imports a command's module only when that command is used."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from pkgutil import resolve_name
from typing import Any, cast

import click

from tavern_solve._util.lazy import click_completion
from tavern_solve.core.registry import CommandEntry


class LazyGroup(click.Group):
    """A group whose help and name completion use only the summaries in `entries`.

    Each function in `load_hooks` is called once for each command, after its import.
    """

    def __init__(self, name: str, *, entries: Mapping[str, CommandEntry], **kwargs: Any) -> None:
        self.entries = entries
        self.load_hooks: list[Callable[[click.Command], None]] = []
        commands = cast("MutableMapping[str, click.Command]", _LazyCommands(entries, self.load_hooks))
        super().__init__(name, commands, **kwargs)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # `Mapping.get` would report a KeyError during the import as an unknown command.
        return self.commands[cmd_name] if cmd_name in self.entries else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, self.entries[name].summary) for name in self.list_commands(ctx)])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[click_completion.CompletionItem[Any]]:
        names = [name for name in self.list_commands(ctx) if name.startswith(incomplete)]
        items = [click_completion.CompletionItem(name, help=self.entries[name].summary) for name in names]
        return [*items, *click.Command.shell_complete(self, ctx, incomplete)]


class _LazyCommands(Mapping[str, click.Command]):
    """Commands by name, each imported on its first lookup."""

    def __init__(self, entries: Mapping[str, CommandEntry], load_hooks: list[Callable[[click.Command], None]]) -> None:
        self._entries = entries
        self._load_hooks = load_hooks
        self._loaded: dict[str, click.Command] = {}

    def __getitem__(self, name: str) -> click.Command:
        if name not in self._loaded:
            command = resolve_name(self._entries[name].reference)
            for hook in self._load_hooks:
                hook(command)
            self._loaded[name] = command
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
