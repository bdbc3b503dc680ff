"""Simulates a race, in which both sides play the best move according to the tables."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tavern_solve.core.race_game import RaceGame
from tavern_solve.dice.simulator import LineWriter, Metric, SimulationConfig, Simulator
from tavern_solve.tablebase.probability.batch import locate_states
from tavern_solve.tablebase.probability.tablebase import RaceTablebase


class RaceSimulator(Simulator[RaceGame]):
    """The base class of a race's `simulate` component."""

    notes = ("Both sides take the move that the tables give the best chance.",)
    batch_size = 10_000
    allows_voluntary_pass = False  # if so, a side passes only when that is provably best, so that every game ends

    def __init__(self, game: RaceGame, config: SimulationConfig) -> None:
        config.check_options(game.name, ["position", "moves"])
        self._game = game
        self._start = game.position(str(config.options.get("position", game.start())), config.options.get("moves", ()))
        self.names = config.resolve_names([side.capitalize() for side in game.sides])
        self._tablebase = RaceTablebase(
            game, config.tables, threads=config.threads, memory=config.memory, progress=config.progress
        )
        solution = self._tablebase.probe(self._start)
        self.metrics = [
            Metric("white_wins", f"{self.names[0]} wins", True, solution.white_wins, solution.error),
            Metric("turns", "turns, of both sides", False),
        ]
        self._roll_probabilities = [float(roll.chance) for roll in game.rolls]
        self._throw_indices = np.array([game.throws.index(roll.throw) for roll in game.rolls], np.uint8)

    def narrate_game(self, rng: np.random.Generator, write_line: LineWriter) -> Sequence[float]:
        game = self._game
        names = dict(zip(game.sides, self.names, strict=True))
        position = self._start
        turn_count = 0
        while not (outcome := position.outcome()):
            roll_index = rng.choice(len(game.rolls), p=self._roll_probabilities)
            roll = game.rolls[roll_index]
            child_states = self._play_best_moves(game.to_array([position]), self._throw_indices[[roll_index]])
            (child,) = game.from_array(child_states)
            move = next(move for move, successor in position.successors(roll) if successor == child)
            turn_count += child.turn != position.turn or bool(child.outcome())
            extra_throw = " Another throw." if roll.throw.rolls_again and not child.outcome() else ""
            write_line(f"{names[position.turn]} {game.describe_move(move)}.{extra_throw}  [{child}]")
            position = child
        write_line(f"{names[str(outcome.winner)]} wins: {outcome.reason}.")
        return outcome.winner == game.sides[0], turn_count

    def play_batch(self, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
        states = np.repeat(self._game.to_array([self._start]), count)
        levels = self._get_progress_levels(states)
        turn_counts = np.zeros(count)
        # The games that are farthest from the end move first, so that few tables are in use at a time.
        while (max_level := levels.max()) and not self.stop_flag[0]:
            indices = np.flatnonzero(levels == max_level)
            parents = states[indices]
            throw_indices = rng.choice(self._throw_indices, len(indices), p=self._roll_probabilities)
            states[indices] = children = self._play_best_moves(parents, throw_indices)
            levels[indices] = self._get_progress_levels(children)
            turn_counts[indices] += (children["turn"] != parents["turn"]) | (levels[indices] == 0)
        return np.column_stack([self._tablebase.batch_prober.probe_states(states).white_wins, turn_counts])

    def _play_best_moves(self, states: NDArray[np.void], throw_indices: NDArray[np.uint8]) -> NDArray[np.void]:
        return self._tablebase.batch_prober.find_best_children(
            states, throw_indices, avoid_passes=self.allows_voluntary_pass
        )[0]

    def _get_progress_levels(self, states: NDArray[np.void]) -> NDArray[np.int64]:
        return self._tablebase.partition.get_progress_levels(locate_states(self._game, states)[0])
