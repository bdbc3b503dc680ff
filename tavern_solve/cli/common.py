"""The arguments and options that commands share."""

import functools
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, cast

import click

import tavern_solve
from tavern_solve._util.formatting import parse_size
from tavern_solve.cli.outputs import OutputFile
from tavern_solve.core.game import Game
from tavern_solve.core.options import parse_assignment
from tavern_solve.core.two_player import TwoPlayerGame, TwoPlayerPosition
from tavern_solve.errors import InputError
from tavern_solve.terminal.progress import TerminalProgress

if TYPE_CHECKING:
    from tavern_solve import BoardGame, Position, Tablebase
    from tavern_solve.tablebase.base import BaseTablebase

type Callback = Callable[..., Any]
type JsonObject = Mapping[str, object]

# Every command accepts these, so that a script can pass them to all. A command's help shows only those that it uses.
_GLOBAL_OPTIONS: dict[str, dict[str, Any]] = {
    "tables": {
        "metavar": "DIR",
        "help": "Directory of solved-position tables. [default: $TAVERN_SOLVE_TABLES, else your data directory]",
    },
    "threads": {"type": click.IntRange(1), "metavar": "N", "help": "Number of threads. [default: one for each core]"},
    "memory": {"metavar": "SIZE", "help": "Memory limit, such as 8GB. [default: the free memory]"},
    "seed": {"type": click.IntRange(0), "metavar": "N", "help": "Random seed, which makes the result repeatable."},
    "json": {"is_flag": True, "help": "Print each result as one line of JSON."},
}

roll_option = click.option(
    "--roll", metavar="ROLL", help="In a race game, the roll to play: the dice, such as 6,1, or the coins' score."
)
position_file_option = click.option(
    "--file",
    type=click.File(encoding="utf-8-sig"),
    metavar="FILE",
    help="Read one position from each line of FILE, or of standard input if FILE is -.",
)
html_option = click.option(
    "--html", type=OutputFile("html"), metavar="FILE", help="Also write a self-contained HTML report with charts."
)
slices_argument = click.argument("slices", metavar="[SLICE]...", nargs=-1)
up_to_option = click.option(
    "--up-to",
    type=int,
    metavar="N",
    help="Select the endgame slices with at most N pieces, or in Ahnu and Dhivu at most N holes left to move.",
)


def add_player_limit_options(callback: Callback) -> Callback:
    """Add --time, --depth and --nodes, as the default limits of players."""
    scope = "for players that set no limit of their own."
    time_option = click.option("--time", type=float, metavar="S", help=f"Seconds for each move, {scope}")
    depth_option = click.option(
        "--depth", type=int, metavar="N", help=f"Search depth in plies (moves by one player), {scope}"
    )
    nodes_option = click.option("--nodes", type=int, metavar="N", help=f"Positions to search for each move, {scope}")
    return time_option(depth_option(nodes_option(callback)))


@dataclass(frozen=True)
class CommandContext:
    """The values of the shared options in one run of a command, and the objects that they denote."""

    tables: str | None
    threads: int | None
    memory: str | None
    seed: int | None
    json: bool
    game_name: str | None = None
    rule: tuple[str, ...] = ()
    position_text: str | None = None
    moves: str | None = None

    @functools.cached_property
    def any_game(self) -> Game:
        """The game, of any class."""
        return tavern_solve.load_game(self.game_name or "", **dict(map(parse_assignment, self.rule)))

    def require_game[GameT: Game](self, game_class: Callable[..., GameT]) -> GameT:
        """Return the game. Raise InputError, with the game's commands, if it is not an instance of `game_class`."""
        game = self.any_game
        if not isinstance(game, cast("type", game_class)):
            raise game.make_unsupported_error(click.get_current_context().command_path.partition(" ")[2])
        return cast("GameT", game)

    @property
    def two_player_game(self) -> TwoPlayerGame:
        """The game, for a command that applies to board games and races."""
        return self.require_game(TwoPlayerGame)

    @property
    def board_game(self) -> BoardGame:
        """The game, for a command that applies only to board games."""
        return self.require_game(tavern_solve.BoardGame)

    @property
    def has_position_options(self) -> bool:
        """Whether --position or --moves was given."""
        return self.position_text is not None or self.moves is not None

    @functools.cached_property
    def position(self) -> TwoPlayerPosition:
        """The position of --position, after --moves."""
        return self.two_player_game.position(self.position_text, self.moves or "")

    @property
    def board_position(self) -> Position:
        """The position, for a command that applies only to board games."""
        return self.board_game.position(self.position_text, self.moves or "")

    @functools.cached_property
    def progress(self) -> TerminalProgress:
        """The progress display on standard error."""
        return TerminalProgress()

    @property
    def memory_bytes(self) -> int | None:
        """The value of --memory."""
        return None if self.memory is None else parse_size(self.memory)

    @functools.cached_property
    def tablebase(self) -> BaseTablebase:
        """The game's tables in the directory of --tables."""
        from tavern_solve.tablebase.factory import open_tablebase  # noqa: PLC0415 (start-up time of show and odds)

        return open_tablebase(
            self.two_player_game, self.tables, threads=self.threads, memory=self.memory_bytes, progress=self.progress
        )

    @property
    def board_tablebase(self) -> Tablebase:
        """The tables, for a command that applies only to board games."""
        self.require_game(tavern_solve.BoardGame)
        return cast("Tablebase", self.tablebase)

    def parse_roll(self, roll: str | None) -> str | None:
        """Return the canonical name of the value of --roll, or None if it was not given."""
        game = self.two_player_game
        if roll is not None and not game.has_dice:
            raise InputError(f"--roll is for the races, and {game.name} has no dice.")
        return game.normalize_roll(roll)

    def check_file_option(self, file: object) -> None:
        """Raise InputError if `file`, the value of --file, was given with --position or --moves."""
        if file is not None and self.has_position_options:
            raise InputError("Give either --file, or --position and --moves.")

    def print_result(self, result: JsonObject | Sequence[JsonObject], format_text: Callable[[], str]) -> None:
        """Print one or several JSON objects with --json, and otherwise the result of `format_text()`."""
        if not self.json:
            click.echo(format_text())
            return
        for json_object in [result] if isinstance(result, Mapping) else result:
            click.echo(json.dumps(json_object, default=str))


def add_shared_options(
    *used_options: str, game: bool | None = True, position: bool = False
) -> Callable[[Callback], Callback]:
    """Return a decorator that adds the shared options, and passes them as a `CommandContext` in the first argument.

    Args:
        *used_options: The global options to show in the help, without dashes. --json is always shown.
        game: True for a required GAME argument with --rule, None for an optional one, and False for none.
        position: Whether to add --position and --moves.
    """

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def run_with_context(**arguments: Any) -> Any:
            names = [field.name for field in fields(CommandContext) if field.name in arguments]
            context = CommandContext(**{name: arguments.pop(name) for name in names})
            return callback(context, **arguments)

        for add_parameter in reversed(_list_shared_parameters({"json", *used_options}, game, position)):
            run_with_context = add_parameter(run_with_context)
        return run_with_context

    return decorate


def _list_shared_parameters(
    visible_options: Collection[str], game: bool | None, position: bool
) -> list[Callable[[Any], Any]]:
    decorators = []
    if game is not False:
        decorators += [
            click.argument("game_name", metavar="GAME" if game else "[GAME]", required=bool(game)),
            click.option(
                "--rule",
                multiple=True,
                metavar="NAME=VALUE",
                help="Set one of the rule options that `rules GAME` lists. Repeatable.",
            ),
        ]
    if position:
        decorators += [
            click.option(
                "--position",
                "position_text",
                metavar="TEXT",
                help="A position, in the notation that `rules GAME` describes. [default: the start position]",
            ),
            click.option("--moves", metavar="TEXT", help='Moves to play from that position first, such as "d2 d6".'),
        ]
    return decorators + [
        click.option(f"--{name}", hidden=name not in visible_options, **settings)
        for name, settings in _GLOBAL_OPTIONS.items()
    ]
