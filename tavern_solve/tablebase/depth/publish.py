"""Writes the results file of a board game."""

import os
from collections.abc import Sequence

from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.results import write_results

_LONGEST_WIN_COUNT = 10


def publish(
    tables: Tablebase, out: str | os.PathLike[str], slices: Sequence[str] = (), *, up_to: int | None = None
) -> None:
    """Build a board game's slices, and write their statistics, digests and longest wins.

    Args:
        tables: The tablebase.
        out: The path of the JSON file.
        slices: The slices to build and describe.
        up_to: Also include the endings of at most this size. With neither this nor `slices`, the whole game is solved.

    Raises:
        InputError: A slice name or `up_to` is invalid.
        ResourceError: There is not enough memory or disk.
    """
    write_results(tables, out, slices, up_to, _describe_game, _describe_slices)


def _describe_game(tables: Tablebase) -> dict[str, object]:
    start = tables.game.start()
    return {
        "start": {"position": str(start), **tables.solve().as_json(), "line": tables.best_line(start)},
        "first_moves": [ranked_move.as_json() for ranked_move in tables.rank_moves(start)],
    }


def _describe_slices(tables: Tablebase, names: Sequence[str]) -> dict[str, object]:
    digests = tables.digests(names)
    all_stats = [tables.stats(name) for name in digests]
    deepest_stats = sorted(all_stats, key=lambda stats: -(stats.longest_win or 0))[:_LONGEST_WIN_COUNT]
    return {
        "longest_wins": [
            {
                "slice": stats.slice,
                "depth": stats.longest_win,
                "position": stats.longest_win_position,
                "line": " ".join(tables.best_line(tables.game.position(stats.longest_win_position))),
            }
            for stats in deepest_stats
            if stats.longest_win
        ],
        "slices": [
            {key: value for key, value in stats.as_json().items() if key != "histogram"}
            | {"sha256": digests[stats.slice]}
            for stats in all_stats
        ],
    }
