"""Writes the results file of a race."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence

from tavern_solve.core.registry import Component, find_component
from tavern_solve.tablebase.probability.tablebase import RaceTablebase
from tavern_solve.tablebase.results import write_results


class ExtraResults(Component, ABC):
    """The optional component through which a race adds its own keys to the results of the whole game."""

    module_name = "results"

    @abstractmethod
    def compute_results(self, tables: RaceTablebase) -> dict[str, object]:
        """Return the keys to add. Every table that the start depends on is built."""


def publish_race(
    tables: RaceTablebase, out: str | os.PathLike[str], slices: Sequence[str] = (), *, up_to: int | None = None
) -> None:
    """Build a race's slices, and write their statistics and digests.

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


def _describe_slices(tables: RaceTablebase, names: Sequence[str]) -> dict[str, object]:
    all_stats = map(vars, tables.stats(names))
    return {"slices": [{key: value for key, value in stats.items() if key != "histogram"} for stats in all_stats]}


def _describe_game(tables: RaceTablebase) -> dict[str, object]:
    start = tables.game.start()
    best_plays = (tables.rank_moves(start, roll)[0] for roll in tables.game.rolls)
    results: dict[str, object] = {
        "start": {"position": str(start), **tables.probe(start)._asdict()},
        "first_moves": [{"move": play.move, "wins": play.wins, "error": play.error} for play in best_plays],
    }
    if extra_results := find_component(tables.game, ExtraResults):
        results |= extra_results().compute_results(tables)
    return results
