"""The search parameters and evaluation weights of Halatafl."""

from pathlib import Path
from types import ModuleType
from typing import ClassVar

from _tavern_ext import halatafl
from tavern_solve.search.evaluation import BoardEvaluation, SearchParameters


class HalataflEvaluation(BoardEvaluation):
    kernel_module: ClassVar[ModuleType] = halatafl
    parameters = SearchParameters(
        futility_margin=100,
        futility_max_depth=4,
        quiet_skip_margin=100,
        late_move_count=10,
        reduction_factor=35,
        quiescence_plies=2,
        aspiration_window=25,
        lazy_eval_margin=0,
        lazy_eval_capture_margin=0,
    )

    def get_weights_path(self) -> Path:
        return Path(__file__).with_name("weights") / "halatafl.json"
