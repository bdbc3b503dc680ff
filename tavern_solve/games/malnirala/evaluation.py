"""The search parameters and evaluation weights of Malnirala."""

from pathlib import Path
from types import ModuleType
from typing import ClassVar

from _tavern_ext import malnirala
from tavern_solve.search.evaluation import BoardEvaluation, SearchParameters


class MalniralaEvaluation(BoardEvaluation):
    kernel_module: ClassVar[ModuleType] = malnirala
    parameters = SearchParameters(
        futility_margin=85,
        futility_max_depth=7,
        quiet_skip_margin=85,
        late_move_count=5,
        reduction_factor=45,
        quiescence_plies=16,
        aspiration_window=18,
        lazy_eval_margin=60,
        lazy_eval_capture_margin=100,
    )

    def get_weights_path(self) -> Path:
        return Path(__file__).with_name("weights") / (
            "malnirala.json" if self.game.rules["cross"] else "crossless.json"
        )
