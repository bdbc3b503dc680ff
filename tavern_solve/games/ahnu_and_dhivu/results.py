"""The solitaire results that the results file of Ahnu and Dhivu includes."""

from typing import cast

from tavern_solve.games.ahnu_and_dhivu.game import AhnuAndDhivu
from tavern_solve.games.ahnu_and_dhivu.solitaire import LoneDragon
from tavern_solve.tablebase.probability.publish import ExtraResults
from tavern_solve.tablebase.probability.tablebase import RaceTablebase


class SolitaireResults(ExtraResults):
    def compute_results(self, tables: RaceTablebase) -> dict[str, object]:
        solver = LoneDragon(cast("AhnuAndDhivu", tables.game))
        giveaway = solver.giveaway(threads=tables.threads, memory=tables.memory, progress=tables.progress)
        return {
            "alone": {"expected_turns": solver.turns(), "error": solver.error},
            "playing_for_fewest_turns": giveaway.as_json(),
        }
