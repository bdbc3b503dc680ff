"""Completion in bash, zsh and fish. A parameter's metavar selects its completer."""

import glob
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from click.shell_completion import BashComplete, CompletionItem, ZshComplete, add_completion_class, split_arg_string

from tavern_solve.cli.outputs import get_metavar
from tavern_solve.core.game import Game
from tavern_solve.core.loading import load_game
from tavern_solve.core.options import BooleanOption, ChoiceOption, IntegerOption, Option
from tavern_solve.core.registry import game_names
from tavern_solve.core.two_player import require_two_player_game
from tavern_solve.errors import TavernError

type Candidates = Iterable[CompletionItem[str]]
type Completer = Callable[[click.Context, str], Candidates]  # takes the prefix that has been typed

PLAYERS = ("random", "search", "mcts", "perfect", "python:", "engine:", "openspiel:")
PLAYER_SETTINGS = (
    *("search:depth=", "search:time=", "search:nodes=", "search:tables=true"),
    *("mcts:playouts=", "perfect:errors=", "perfect:fallback=search"),
)


def install_completers(command: click.Command) -> None:
    """Give the parameters of `command` and its subcommands their completers.

    Those parameters no longer convert their values, so call it only in a process that does nothing but complete.
    """
    for parameter in command.params:
        if completer := _find_completer(get_metavar(parameter)):
            parameter.type = _CompletingType(completer)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            install_completers(subcommand)


class _CompletingType(click.types.StringParamType):
    def __init__(self, completer: Completer) -> None:
        self._completer = completer

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem[str]]:
        # An unfinished command line is often invalid, and an error message would corrupt the prompt.
        with suppress(TavernError, OSError):
            return [item for item in self._completer(ctx, incomplete) if item.value.startswith(incomplete)]
        return []


def _find_completer(metavar: str) -> Completer | None:
    match metavar:
        case "GAME":
            return _complete_game
        case "NAME=VALUE":
            return _complete_rule
        case "PLAYER":
            return _complete_player
        case "SIDE":
            return _complete_side
        case "FILE" | "PATH":
            return lambda _, prefix: [CompletionItem(prefix, "file")]
        case "DIR":
            return lambda _, prefix: [CompletionItem(prefix, "dir")]
        case choices if "|" in choices:
            return lambda *_: map(CompletionItem, choices.split("|"))
    return None


def _list_paths(prefix: str, suffix: str) -> list[str]:
    """List the directories, and the files that end in `suffix`, whose paths begin with `prefix`."""
    expanded_prefix = os.path.expanduser(prefix)  # noqa: PTH111 (Path would drop a trailing slash)
    matches = sorted(glob.glob(f"{glob.escape(expanded_prefix)}*"))  # noqa: PTH207
    paths = (f"{path}/" if Path(path).is_dir() else path for path in matches)
    return [prefix + path[len(expanded_prefix) :] for path in paths if path.endswith(("/", suffix))]


def _complete_game(context: click.Context, prefix: str) -> Candidates:
    names = [name for name in game_names() if name.startswith(prefix)]
    paths = _list_paths(prefix, "" if context.command.name == "review" else ".toml")
    # A directory with the same prefix must not make a game's name ambiguous.
    return map(CompletionItem, names + [path for path in paths if not (names and path.endswith("/"))])


def _load_typed_game(context: click.Context) -> Game:
    # An option that still lacks its value stops the parser, which leaves the words before it in `args`.
    return load_game(context.params.get("game_name") or "".join(context.args[:1]))


def _complete_rule(context: click.Context, prefix: str) -> Candidates:
    options = [
        option
        for option in _load_typed_game(context).options
        if f"{option.name}=".startswith(prefix[: len(option.name) + 1])
    ]
    if "=" in prefix:
        return [CompletionItem(f"{option.name}={value}") for option in options for value in _list_values(option)]
    return [CompletionItem(f"{option.name}=", help=option.meaning) for option in options]


def _list_values(option: Option) -> Iterable[object]:
    match option:
        case BooleanOption():
            return "true", "false"
        case ChoiceOption():
            return option.choices
        case IntegerOption():
            return range(option.minimum, option.maximum + 1)
    return ()


def _complete_player(context: click.Context, prefix: str) -> Candidates:
    kind, colon, settings = prefix.partition(":")
    if not colon:
        return map(CompletionItem, [*PLAYERS, "human"] if context.command.name == "play" else PLAYERS)
    if kind == "python":
        paths = _list_paths(settings, ".py")
        return [CompletionItem(f"python:{path}:" if path.endswith(".py") else f"python:{path}") for path in paths]
    return map(CompletionItem, PLAYER_SETTINGS)


def _complete_side(context: click.Context, _prefix: str) -> Candidates:
    return map(CompletionItem, [*require_two_player_game(_load_typed_game(context), "play").sides, "random"])


def _split_command_line() -> tuple[list[str], str]:
    """Return the arguments before the cursor, and the prefix of the argument under it."""
    *words, last_word = split_arg_string(os.environ["TYPED"] + "x")  # the extra letter preserves an empty prefix
    return words[1:], last_word[:-1]


@add_completion_class
class _BashCompletion(BashComplete):
    """Replaces Click's script, which fails on `pieces=4` and `search:depth=4` because bash splits them into words."""

    source_template = """\
%(complete_func)s() {
    local kind word
    COMPREPLY=()
    while IFS=, read -r kind word; do
        case $kind in
            dir) compopt -o dirnames ;;
            file) compopt -o default ;;
            plain) COMPREPLY+=("$word"); [[ $word != *[=:/] ]] || compopt -o nospace ;;
        esac
    done < <(TYPED="${COMP_LINE:0:COMP_POINT}" PIECE="$2" %(complete_var)s=bash_complete "$1")
}
complete -F %(complete_func)s %(prog_name)s
"""

    def get_completion_args(self) -> tuple[list[str], str]:
        return _split_command_line()

    def format_completion(self, item: CompletionItem[Any]) -> str:
        """Return the escaped end of `item`, because bash replaces only the text after the last `=` or `:`."""
        prefix = re.sub(r"^--[^=]*=", "", _split_command_line()[1])
        replacement = item.value[max(0, len(prefix) - len(os.environ["PIECE"])) :]
        return f"{item.type},{re.sub(r'[^\w=:,./~+-]', r'\\\g<0>', replacement)}"


@add_completion_class
class _ZshCompletion(ZshComplete):
    """Replaces Click's script, which appends a space after `pieces=` and after a directory."""

    source_template = """\
#compdef %(prog_name)s
%(complete_func)s() {
    local kind word description
    local -a complete partial
    local reply="$(TYPED="${words[1,CURRENT-1]} $PREFIX" %(complete_var)s=zsh_complete ${~${(Q)words[1]}})"
    compset -P '--[^=]#='
    for kind word description in "${(@f)reply}"; do
        [[ $description == _ ]] && description= || description=:$description
        case $kind:$word in
            dir:*) _files -/ ;;
            file:*) _files ;;
            plain:*[=:/]) partial+=("${word//:/\\\\:}$description") ;;
            plain:*) complete+=("${word//:/\\\\:}$description") ;;
        esac
    done
    _describe %(prog_name)s complete -- partial -S ''
}
compdef %(complete_func)s %(prog_name)s
"""

    def get_completion_args(self) -> tuple[list[str], str]:
        return _split_command_line()
