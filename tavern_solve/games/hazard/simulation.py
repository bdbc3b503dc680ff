"""The `simulate` components of Hazard."""

from functools import partial

import numpy as np

from _tavern_ext.hazard import simulate_sessions
from tavern_solve.dice.simulator import LineWriter, Metric, SimulationConfig
from tavern_solve.dice.stake_simulation import (
    THROWS_COLUMN,
    KernelFunction,
    MetricColumns,
    Results,
    RoundSimulator,
    SessionKernel,
)
from tavern_solve.games.hazard.game import TOTALS, Hazard
from tavern_solve.games.hazard.narration import HazardNarrator
from tavern_solve.games.hazard.odds import hazard_odds


class HazardKernel(SessionKernel[Hazard]):
    def bind_rules(self, game: Hazard) -> KernelFunction:
        next_states = (
            game.get_next_state(mark, total) * (total in TOTALS) for mark in range(16) for total in range(16)
        )
        return partial(simulate_sessions, bytes(next_states))

    def estimate_throws_per_round(self, seat_count: int) -> int:
        return 3


class HazardSimulator(RoundSimulator[Hazard]):
    """Plays single games, in which the first seat is always the caster."""

    extra_options = ("stakes",)

    def __init__(self, game: Hazard, config: SimulationConfig) -> None:
        odds = hazard_odds(game, **(config.options if "stakes" in config.options else self.get_odds_options(config)))
        self.configure_round(game, config, odds.dice)
        payout = game.rules["payout"]
        # Indexed by whether the caster wins.
        self._gains = [game.compute_gains(odds.stakes, 0, caster_wins, payout) for caster_wins in (False, True)]
        self._float_gains = np.array(self._gains, np.float64)
        self.metrics = [
            Metric("caster_wins", "The caster wins", True, odds.caster_wins),
            Metric("expected_throws", "Throws", False, odds.expected_throws),
            *self.create_seat_metrics("expected_gain", "gains", odds.expected_gain[payout], is_probability=False),
        ]
        self.notes = [f"{self.names[0]} casts every game. With --bankrolls, the dice go round."]

    def compute_metric_columns(self, results: Results) -> MetricColumns:
        caster_wins = results[:, 0] // 2  # the caster starts with one coin, and ends with two or none
        return [caster_wins, results[:, THROWS_COLUMN], *self._float_gains[caster_wins].T]

    def narrate_result(self, rng: np.random.Generator, write_line: LineWriter) -> list[int]:
        narrator = HazardNarrator(self.game, self.dice_sets, self.names, rng, write_line)
        caster_wins, throw_count = narrator.play_game(0)
        narrator.write_gains(self._gains[caster_wins])
        return [2 * caster_wins, 1, throw_count, 0]
