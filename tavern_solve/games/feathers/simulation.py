"""The `simulate` components of Feathers."""

import itertools
from functools import partial

import numpy as np

from _tavern_ext.feathers import simulate_sessions
from tavern_solve.dice.simulator import LineWriter, Metric, SimulationConfig
from tavern_solve.dice.stake_simulation import (
    LEADERS_COLUMN,
    KernelFunction,
    MetricColumns,
    Results,
    RoundSimulator,
    SessionKernel,
)
from tavern_solve.games.feathers.game import Feathers
from tavern_solve.games.feathers.narration import FeathersNarrator
from tavern_solve.games.feathers.odds import feathers_odds


class FeathersKernel(SessionKernel[Feathers]):
    def bind_rules(self, game: Feathers) -> KernelFunction:
        return _bind_kernel(game, game.rules["ties"])

    def estimate_throws_per_round(self, seat_count: int) -> int:
        return 2 * seat_count


class FeathersSimulator(RoundSimulator[Feathers]):
    """Plays single rounds. Without bankrolls, a split pot is divided exactly, so there are no odd coins."""

    unit = "round"

    def __init__(self, game: Feathers, config: SimulationConfig) -> None:
        odds = feathers_odds(game, **self.get_odds_options(config))
        self.configure_round(game, config, odds.dice)
        self._splits_pot = game.rules["ties"] == "split"
        if self._splits_pot:
            self.kernel_function = _bind_kernel(game, "unresolved")
        share_label = "gets of the pot" if self._splits_pot else "wins the pot"
        self.metrics = [
            *self.create_seat_metrics("wins_outright", "wins outright", odds.wins_outright, is_probability=True),
            Metric("lead_is_tied", "The lead is tied", True, odds.lead_is_tied),
            *self.create_seat_metrics("pot_share", share_label, odds.pot_share, is_probability=not self._splits_pot),
        ]

    def compute_metric_columns(self, results: Results) -> MetricColumns:
        seat_count = len(self.dice_sets)
        is_leader = results[:, LEADERS_COLUMN] >> np.arange(seat_count)[:, None] & 1
        leader_counts = is_leader.sum(axis=0)
        shares = is_leader / leader_counts if self._splits_pot else results.T[:seat_count] / seat_count
        return [*(is_leader * (leader_counts == 1)), leader_counts > 1, *shares]

    def narrate_result(self, rng: np.random.Generator, write_line: LineWriter) -> list[int]:
        narrator = FeathersNarrator(self.game, self.dice_sets, self.names, rng, write_line)
        seats = range(len(self.dice_sets))
        leaders = narrator.throw_hands(seats)
        winner = None
        if self._splits_pot and len(leaders) > 1:
            narrator.write_split(leaders, "the pot")
        else:
            winner = narrator.break_tie(leaders, "the pot")
        return [*(len(seats) * (seat == winner) for seat in seats), 1, 0, sum(1 << seat for seat in leaders)]


def _bind_kernel(game: Feathers, ties: str) -> KernelFunction:
    strengths = (255 - game.get_rank_index(faces) for faces in itertools.product(range(1, 5), repeat=4))
    return partial(simulate_sessions, ties, bytes(strengths))
