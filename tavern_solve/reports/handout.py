"""One page to print and play on: a board or a mat, the rules, and odds or advice."""

import os

from markupsafe import Markup

from tavern_solve._util.outputs import check_output
from tavern_solve._util.progress import Progress
from tavern_solve.core.game import Game
from tavern_solve.core.registry import get_component
from tavern_solve.reports.advice import Advisor
from tavern_solve.reports.html import render_page, save_page


def handout(
    game: Game,
    out: str | os.PathLike[str] | None = None,
    *,
    tables: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress | None = None,
) -> str:
    """Render the handout of `game`.

    Args:
        game: The game, with the rules to print.
        out: A file to which the page is also written.
        tables: The table directory for the advice. A missing table is built only if that takes a few seconds.
        threads: The number of threads for such a build.
        memory: The memory limit for such a build, in bytes.
        progress: Receives the build's progress, and a note if advice was omitted for lack of a table.

    Returns:
        The page, as self-contained HTML.

    Raises:
        InputError: `out` cannot be written, or the game has no advice component.
    """
    if out is not None:
        check_output(out, "html")
    advisor = get_component(game, Advisor)(game, tables, threads, memory, progress)
    advice = advisor.compute_advice()
    if advice.build_command and progress:
        progress.note(f"The handout can say more once you have run `tavern-solve {advice.build_command}`.")
    page = render_page("handout.html", game=game, surface=Markup(advisor.render_playing_surface()), advice=advice)
    if out is not None:
        save_page(out, page)
    return page
