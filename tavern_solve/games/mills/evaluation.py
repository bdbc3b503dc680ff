"""The search parameters and evaluation weights of the mill games."""

from pathlib import Path
from types import ModuleType
from typing import ClassVar

from _tavern_ext import mills
from tavern_solve.search.evaluation import INFINITE_MARGIN, BoardEvaluation, SearchParameters


class MillsEvaluation(BoardEvaluation):
    kernel_module: ClassVar[ModuleType] = mills
    # Late move pruning is off: with flying pieces it hides short wins.
    parameters = SearchParameters(
        futility_margin=80,
        futility_max_depth=5,
        quiet_skip_margin=INFINITE_MARGIN,
        late_move_count=99,
        reduction_factor=40,
        quiescence_plies=4,
        aspiration_window=20,
        lazy_eval_margin=30,
        lazy_eval_capture_margin=INFINITE_MARGIN,
    )

    def get_weights_path(self) -> Path:
        return Path(__file__).with_name("weights") / (
            "nine-mens-morris.json" if self.game.rules["flying"] else "merrils.json"
        )
