"""The component that gives alpha-beta a board game's kernels, evaluation weights and pruning parameters."""

import json
from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tavern_solve.core.board_game import BoardGame
from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component, get_component
from tavern_solve.search.memory import allocate_hash_table

if TYPE_CHECKING:
    from _tavern_ext.search import Model, Search

INFINITE_MARGIN = 9999  # no static evaluation passes it, so it turns its technique off


class SearchParameters(NamedTuple):
    """The pruning parameters. Margins are in hundredths of a piece. The names are those of the kernel's struct."""

    futility_margin: int  # the gain allowed for each ply of quiet play
    futility_max_depth: int  # quiet moves are pruned only this near the horizon
    quiet_skip_margin: int  # added to the futility margin before quiet moves are not even generated
    late_move_count: int  # the quiet moves that late move pruning tries at the horizon
    reduction_factor: int  # of late moves, in hundredths of a ply for each ln(depth) * ln(move number)
    quiescence_plies: int
    aspiration_window: int  # around the previous iteration's score
    lazy_eval_margin: int  # an incremental estimate is trusted this far outside the window
    lazy_eval_capture_margin: int  # the same after a capture


class BoardEvaluation(Component, ABC):
    """What alpha-beta and the proof search need from a board game."""

    module_name = "evaluation"

    kernel_module: ClassVar[ModuleType]
    """The compiled module that holds the game's `Model` and `Search`."""

    parameters: ClassVar[SearchParameters]

    bench_plies: ClassVar[range] = range(0, 64, 12)
    """The plies of a short self-play game whose positions `bench` searches."""

    def __init__(self, game: BoardGame) -> None:
        self.game = game

    @abstractmethod
    def get_weights_path(self) -> Path:
        """Return the JSON file of the weights that were fitted to the rules nearest to the game's."""

    def create_model(self, fitted: dict[str, Any], parameters: SearchParameters | None = None) -> Model:
        """Create the kernel's model from `fitted`, which has the contents of a weights file."""
        model_class: type[Model] = self.kernel_module.Model
        board = self.game.board
        return model_class(
            self.game.engine,
            np.array(fitted["weights"], np.int16).reshape(model_class.weight_shape),
            (parameters or self.parameters)._asdict(),
            piece_values=fitted["piece_values"],
            ranks=[board.nodes[point]["xy"][1] for point in board],
        )


def create_evaluation(game: Game) -> BoardEvaluation:
    """Instantiate the game's component. Raises InputError unless it is a board game that has one."""
    if not isinstance(game, BoardGame):
        raise game.make_unsupported_error("analyse")
    return get_component(game, BoardEvaluation)(game)


@lru_cache(16)
def load_model(game: BoardGame) -> Model:
    """Return the model with the game's fitted weights."""
    evaluation = create_evaluation(game)
    return evaluation.create_model(json.loads(evaluation.get_weights_path().read_bytes()))


def create_search_kernel(
    game: BoardGame, model: Model, thread_count: int, hash_bytes: int, proof_buffer: NDArray[np.uint64]
) -> Search:
    """Create the game's compiled search, with a new transposition table of `hash_bytes`."""
    search_class: type[Search] = create_evaluation(game).kernel_module.Search
    return search_class(model, thread_count, allocate_hash_table(hash_bytes), proof_buffer)
