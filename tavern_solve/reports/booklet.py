"""Puzzles as a booklet to print: the rules, six diagrams a page, then hints, then solutions."""

import os
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from tavern_solve.core.game import Game
from tavern_solve.drawing.scene import SvgDefinitions
from tavern_solve.errors import InputError
from tavern_solve.puzzles.puzzle import Puzzle
from tavern_solve.reports.boards import render_board
from tavern_solve.reports.html import render_page, save_page
from tavern_solve.reports.presentation import get_presentation


class _Entry(NamedTuple):
    ordinal: int
    puzzle: Puzzle


def booklet(puzzles: Iterable[Puzzle], out: str | os.PathLike[str] | None = None, *, title: str | None = None) -> str:
    """Render a booklet of puzzles.

    Puzzles with the same game and rules are grouped after a page of those rules. Each is numbered by its 1-based
    index in `puzzles`, as in the explorer and in `puzzles show`.

    Args:
        puzzles: The puzzles, of any games.
        out: A file to which the booklet is also written.
        title: The heading. By default it names the game.

    Returns:
        The booklet, as self-contained HTML.

    Raises:
        InputError: `puzzles` is empty, or `out` cannot be written.
    """
    entries = [_Entry(ordinal, puzzle) for ordinal, puzzle in enumerate(puzzles, 1)]
    if not entries:
        raise InputError("puzzles is empty. A booklet needs at least one puzzle.")
    entries_by_game: dict[Game, list[_Entry]] = {}
    for entry in entries:
        entries_by_game.setdefault(entry.puzzle.game, []).append(entry)
    definitions = SvgDefinitions()
    page = render_page(
        "booklet.html",
        title=title or (f"{entries[0].puzzle.game.title} puzzles" if len(entries_by_game) == 1 else "Tavern puzzles"),
        entries_by_game=entries_by_game,
        all_entries=entries,
        render_board=partial(render_board, caption=False, for_print=True, definitions=definitions),
        get_presentation=get_presentation,
        definitions=definitions,
    )
    if out is not None:
        save_page(out, page)
    return page
