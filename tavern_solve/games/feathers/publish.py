"""The published results of Feathers."""

from tavern_solve.dice.publish import (
    DECIMAL_PLACES,
    OddsPublisher,
    compute_ruin_rows,
    list_loaded_dice,
    select_fields,
    summarize_loaded_result,
)
from tavern_solve.dice.stake_game import MAX_PLAYERS
from tavern_solve.games.feathers.game import FAIRER_RULES, Feathers
from tavern_solve.games.feathers.odds import feathers_odds
from tavern_solve.markov.rationals import to_json_value


class FeathersPublisher(OddsPublisher[Feathers]):
    def compute_results(self, game: Feathers) -> dict[str, object]:
        results: dict[str, object] = {}
        for prefix, variant in (("", game), ("fairer_", Feathers(**{**game.rules, **FAIRER_RULES}))):
            results[f"{prefix}odds"] = select_fields(
                feathers_odds(variant), "rules", "hands", "disagreements", "rarer_hand_loses"
            )
            results[f"{prefix}rounds"] = [_summarize_round(variant, players) for players in range(2, MAX_PLAYERS + 1)]
            results[f"{prefix}loaded"] = [
                summarize_loaded_result(feathers_odds(variant, dice={1: die}), "wins_outright", "pot_share")
                for die in list_loaded_dice(game)
            ]
        for ties in ("reroll", "split"):
            results[f"ruin_{ties}"] = compute_ruin_rows(Feathers(**{**game.rules, "ties": ties}))
        return results


def _summarize_round(game: Feathers, players: int) -> dict[str, object]:
    odds = feathers_odds(game, players=players)
    return {
        "players": players,
        "wins_outright": to_json_value(odds.wins_outright[0]),
        "lead_is_tied": to_json_value(odds.lead_is_tied),
        "wins_with": {rank.hand: round(float(rank.wins), DECIMAL_PLACES) for rank in odds.by_rank},
    }
