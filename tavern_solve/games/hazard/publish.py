"""The published results of Hazard."""

from tavern_solve.dice.publish import (
    OddsPublisher,
    compute_ruin_rows,
    list_loaded_dice,
    select_fields,
    summarize_loaded_result,
)
from tavern_solve.games.hazard.game import CRAPS_RULES, Hazard
from tavern_solve.games.hazard.odds import hazard_odds

_SUMMARY_KEYS = ("caster_wins", "by_mark", "expected_throws")
_STAKES = ([1, 1], [1, 1, 1], [1] * 6, [1, 2, 5], [5, 2, 1])


class HazardPublisher(OddsPublisher[Hazard]):
    def compute_results(self, game: Hazard) -> dict[str, object]:
        return {
            "odds": select_fields(hazard_odds(game), *_SUMMARY_KEYS, "marks", "ends_on_throw"),
            "craps": select_fields(hazard_odds(Hazard(**CRAPS_RULES)), *_SUMMARY_KEYS),
            "gains": [
                select_fields(hazard_odds(game, stakes=stakes), "stakes", "expected_gain", "long_run_gain")
                for stakes in _STAKES
            ],
            "loaded": [
                summarize_loaded_result(hazard_odds(game, dice={1: die}), "caster_wins", "long_run_gain")
                for die in list_loaded_dice(game)
            ],
            "ruin": compute_ruin_rows(Hazard(**{**game.rules, "payout": "matched"})),
        }
