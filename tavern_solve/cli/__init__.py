"""The command line: a thin layer over the Python API. A command's module is imported when it runs."""

import os
import sys
from typing import NoReturn

import click

from tavern_solve.cli.errors import get_exit_status, report_error
from tavern_solve.cli.group import LazyGroup
from tavern_solve.cli.outputs import install_output_checks
from tavern_solve.core.registry import CommandEntry, get_command_entries
from tavern_solve.errors import TavernError

_COMMAND_ENTRIES = {
    "games": CommandEntry("tavern_solve.cli.games:games", "List the games."),
    "rules": CommandEntry("tavern_solve.cli.games:rules", "Print a game's rules, notation and rule options."),
    "show": CommandEntry("tavern_solve.cli.games:show", "Draw a position."),
    "moves": CommandEntry("tavern_solve.cli.games:moves", "List the legal moves of a position."),
    "perft": CommandEntry("tavern_solve.cli.games:perft", "Count the legal move sequences of a given length."),
    "solve": CommandEntry(
        "tavern_solve.cli.probe:solve", "Build the tables that a position needs, and print its value."
    ),
    "probe": CommandEntry("tavern_solve.cli.probe:probe", "Print the exact value of a position and of each move."),
    "line": CommandEntry("tavern_solve.cli.probe:print_line", "Print best play from a position, one move at a time."),
    "analyse": CommandEntry("tavern_solve.cli.search:analyse", "Search a position for its best move."),
    "engine": CommandEntry(
        "tavern_solve.cli.search:engine", "Run as a UGI or UCI engine on standard input and output."
    ),
    "bench": CommandEntry("tavern_solve.cli.search:bench", "Measure the speed of the search."),
    "odds": CommandEntry("tavern_solve.cli.odds:odds", "Compute the exact odds of Hazard or Feathers."),
    "ruin": CommandEntry(
        "tavern_solve.cli.ruin:ruin", "Compute each player's probability of ruin at Hazard or Feathers."
    ),
    "simulate": CommandEntry(
        "tavern_solve.cli.simulate:simulate", "Simulate a dice game, and compare the results with the solved values."
    ),
    "match": CommandEntry(
        "tavern_solve.cli.match:match", "Play games between players, and estimate their Elo difference."
    ),
    "grade": CommandEntry("tavern_solve.cli.grade:grade", "Count a player's blunders in positions of known value."),
    "review": CommandEntry(
        "tavern_solve.cli.review:review", "Find the mistakes in a played game, and show better moves."
    ),
    "dataset": CommandEntry("tavern_solve.cli.dataset:dataset", "Write exactly labelled training data as NumPy files."),
    "puzzles": CommandEntry(
        "tavern_solve.cli.puzzles:puzzles", "Generate, check and print puzzles with proven solutions."
    ),
    "handout": CommandEntry(
        "tavern_solve.cli.handout:handout", "Write a printable page with a game's board, rules and advice."
    ),
    "play": CommandEntry("tavern_solve.cli.play:play", "Play a game in the terminal, with hints and undo."),
    "serve": CommandEntry("tavern_solve.cli.serve:serve", "Explore and play the games in a web browser."),
    "tables": CommandEntry(
        "tavern_solve.cli.tables:tables", "Build, inspect, verify and export tables of solved positions."
    ),
}
_RESUMABLE_COMMANDS = (["solve"], ["tables", "build"], ["tables", "publish"])


@click.group(
    cls=LazyGroup,
    entries=_COMMAND_ENTRIES | get_command_entries(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="tavern-solve", prog_name="tavern-solve")
def program() -> None:
    """Solve, search and play tavern games, generate puzzles, and compute the odds of dice games.

    Most commands take a GAME: a name that `tavern-solve games` lists, or the path of a TOML file that names a game
    and sets its rule options. Run `tavern-solve COMMAND --help` for a command's options and an example.

    \b
    Example:
      tavern-solve solve merrils --rule pieces=4
    """


program.load_hooks.append(install_output_checks)


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command line, by default that of `sys.argv`, and exit with its status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if "_TAVERN_SOLVE_COMPLETE" in os.environ:
        from tavern_solve.cli.completion import install_completers  # noqa: PLC0415 (start-up time)

        program.load_hooks.append(install_completers)
    try:
        sys.exit(program.main(arguments, prog_name="tavern-solve", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        report_error(error.format_message() + (f"\nSee `{context.command_path} --help`." if context else ""))
        sys.exit(error.exit_code)
    except click.Abort:
        from tavern_solve._util.threads import has_detached_threads  # noqa: PLC0415 (start-up time)

        is_resumable = any(arguments[: len(words)] == words for words in _RESUMABLE_COMMANDS)
        resume_hint = " Finished tables are kept, and the same command resumes from them."
        click.echo("Stopped." + (resume_hint if is_resumable else ""), err=True)
        if has_detached_threads():
            os._exit(1)
        sys.exit(1)
    except (TavernError, OSError, MemoryError) as error:
        report_error(str(error) or "Out of memory.")
        sys.exit(get_exit_status(error))
