"""A fixed set of searches. Its node count is the same on every machine, and changes when the search does."""

from typing import NamedTuple

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.loading import load_game
from tavern_solve.core.registry import find_component, game_names
from tavern_solve.search.evaluation import BoardEvaluation
from tavern_solve.search.limits import Limits
from tavern_solve.search.searcher import Searcher

DEFAULT_DEPTH = 10

_SELF_PLAY_NODES = 500


class BenchResult(NamedTuple):
    """The totals of one game's searches."""

    game: str
    positions: int
    nodes: int
    seconds: float


def bench(depth: int = DEFAULT_DEPTH) -> list[BenchResult]:
    """Search the start and some self-play positions of each board game, on one thread.

    Args:
        depth: The depth of each search, in plies.

    Returns:
        A result for each game that alpha-beta supports.
    """
    results = []
    for game in map(load_game, game_names()):
        if isinstance(game, BoardGame) and (evaluation := find_component(game, BoardEvaluation)):
            results.append(_run_game_bench(game, evaluation.bench_plies, depth))
    return results


def _run_game_bench(game: BoardGame, plies: range, depth: int) -> BenchResult:
    searcher = Searcher(game, threads=1)
    positions = game.from_array(searcher.play_out(game.start(), nodes=_SELF_PLAY_NODES, plies=plies.stop))
    analyses = [searcher.analyse(position, Limits(depth=depth)) for position in positions[plies.start :: plies.step]]
    return BenchResult(
        game=game.name,
        positions=len(analyses),
        nodes=sum(analysis.nodes for analysis in analyses),
        seconds=sum(analysis.seconds for analysis in analyses),
    )
