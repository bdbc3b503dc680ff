"""Simulators for stake games: single rounds, or whole sessions with bankrolls."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve.core.registry import Component, get_component
from tavern_solve.dice.dice_set import DiceSet
from tavern_solve.dice.narration import Narrator
from tavern_solve.dice.ruin import check_rounds, ruin
from tavern_solve.dice.simulator import LineWriter, Metric, SimulationConfig, Simulator
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import ChainTooLargeError, InputError

# Throws are counted in units of two dice.
MAX_THROWS = 200_000_000  # in one session
MAX_SOLVED_STATES = 300_000

# A row of results is each seat's coins, followed by these columns.
ROUNDS_COLUMN = -3
THROWS_COLUMN = -2
LEADERS_COLUMN = -1  # the bit set of the seats that led after the first throw of the last round

_THROWS_PER_KERNEL_CALL = 5_000_000
_DEFAULT_TOTAL_THROWS = 100_000_000

Results = NDArray[np.int64]
MetricColumns = Sequence[NDArray[np.generic]]
KernelFunction = Callable[[NDArray[np.uint64], NDArray[np.int64], int, int, int, int, Results], int]


class SessionKernel[GameType: StakeGame](Component, ABC):
    """Gives access to a game's compiled simulation."""

    module_name = "simulation"

    @abstractmethod
    def bind_rules(self, game: GameType) -> KernelFunction:
        """Return the function that simulates sessions under the game's rules.

        It takes `(thresholds, bankrolls, max_rounds, seed, throw_budget, max_throws, results)`. `thresholds` holds
        the cumulative probability of each seat, die and face, times 2**63. `max_rounds` is -1 for no limit. It plays
        until it has filled `results` or spent `throw_budget`, and returns the number of sessions, or -1 if one of
        them exceeds `max_throws`.
        """

    @abstractmethod
    def estimate_throws_per_round(self, seat_count: int) -> int:
        """Return a rough number of throws of two dice, from which the size of a batch is chosen."""


class _StakeSimulator[GameType: StakeGame](Simulator[GameType]):
    """Computes the metrics from rows of results, which the kernel or the narrator produces."""

    default_count = 100_000
    batch_size = 20_000

    def configure_seats(
        self,
        game: GameType,
        config: SimulationConfig,
        dice_sets: Sequence[DiceSet],
        bankrolls: Sequence[int],
        max_rounds: int | None,
    ) -> None:
        """Set what is played. A subclass calls this from its constructor."""
        self.game = game
        self.names = config.resolve_names([f"Seat {seat + 1}" for seat in range(len(dice_sets))])
        self.dice_sets = dice_sets
        self.bankrolls = bankrolls
        self.max_rounds = max_rounds
        self.kernel_function = get_component(game, SessionKernel)().bind_rules(game)
        dice = itertools.chain.from_iterable(dice_sets)
        self._thresholds = np.array(
            [(weight << 63) // sum(die) for die in dice for weight in itertools.accumulate(die)], np.uint64
        )

    @abstractmethod
    def compute_metric_columns(self, results: Results) -> MetricColumns:
        """Return a column of values for each metric."""

    @abstractmethod
    def narrate_result(self, rng: np.random.Generator, write_line: LineWriter) -> list[int]:
        """Play once with a narrator, and return a row of results. Only the columns that the metrics use matter."""

    def narrate_game(self, rng: np.random.Generator, write_line: LineWriter) -> Sequence[float]:
        results = np.array([self.narrate_result(rng, write_line)])
        return [float(column[0]) for column in self.compute_metric_columns(results)]

    def play_batch(self, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
        results = np.zeros((count, len(self.dice_sets) + 3), np.int64)
        bankrolls = np.array(self.bankrolls, np.int64)
        completed_count = 0
        while completed_count < count and not self.stop_flag[0]:
            session_count = self.kernel_function(
                self._thresholds,
                bankrolls,
                self.max_rounds or -1,
                int(rng.integers(2**63)),
                _THROWS_PER_KERNEL_CALL,
                MAX_THROWS,
                results[completed_count:],
            )
            if session_count < 0:
                raise InputError(
                    f"A {self.unit} had not ended after {2 * MAX_THROWS:,} dice, the limit. "
                    "Give --rounds, smaller bankrolls, or dice that end it sooner."
                )
            completed_count += session_count
        return np.array(self.compute_metric_columns(results[:completed_count]), np.float64).T

    def create_seat_metrics(
        self,
        key: str,
        label: str,
        solved_means: Sequence[Fraction | float] | None,
        *,
        is_probability: bool,
        error: float = 0,
    ) -> list[Metric]:
        """Create a metric for each seat. Its label is the seat's name followed by `label`."""
        return [
            Metric(key, f"{name} {label}", is_probability, solved_means[seat] if solved_means else None, error, seat)
            for seat, name in enumerate(self.names)
        ]


class RoundSimulator[GameType: StakeGame](_StakeSimulator[GameType]):
    """The base class of a game's simulator, which plays single rounds. Given bankrolls, `create` plays sessions."""

    extra_options: Sequence[str] = ()  # the game's own options for single rounds

    @classmethod
    def create(cls, game: GameType, config: SimulationConfig) -> Simulator[GameType]:
        if "bankrolls" in config.options:
            config.check_options(f"{game.name} with bankrolls", ["bankrolls", "rounds", "dice", "players"])
            return _SessionSimulator(game, config)
        if "rounds" in config.options:
            raise InputError(
                "--rounds is the length of a sitting, so it needs --bankrolls. For single games, use --games."
            )
        config.check_options(game.name, ["bankrolls", "dice", "players", *cls.extra_options])
        return cls(game, config)

    def configure_round(self, game: GameType, config: SimulationConfig, dice_sets: Sequence[DiceSet]) -> None:
        """Play a round as a session of one round, in which each seat has one coin."""
        self.configure_seats(game, config, dice_sets, [1] * len(dice_sets), max_rounds=1)

    @staticmethod
    def get_odds_options(config: SimulationConfig) -> dict[str, Any]:
        """Return the options, with `players` defaulting to the number of names."""
        return {"players": len(config.names) or None} | config.options


class _SessionSimulator[GameType: StakeGame](_StakeSimulator[GameType]):
    unit = "sitting"

    def __init__(self, game: GameType, config: SimulationConfig) -> None:
        bankrolls = game.parse_bankrolls(config.options["bankrolls"])
        dice = config.options.get("dice")
        rounds = config.options.get("rounds")
        if (players := config.options.get("players", len(bankrolls))) != len(bankrolls):
            raise InputError(f"players is {players}, but there are {len(bankrolls)} bankrolls.")
        check_rounds(rounds)
        self.configure_seats(game, config, game.parse_dice(dice, len(bankrolls)), bankrolls, rounds)
        try:
            solution = ruin(
                game, bankrolls, dice=dice, rounds=rounds, max_states=MAX_SOLVED_STATES, progress=config.progress
            )
        except ChainTooLargeError:
            solution = None
            self.notes = ["This table is too large to solve on the spot, so these are estimates alone."]
        if solution and solution.expected_rounds is None:
            raise InputError("With these dice and rules, a sitting may never end. Give --rounds.")
        error = solution.error if solution else 0.0
        mean_length = solution.expected_rounds if solution else None

        def create_metrics(key: str, label: str, *, is_probability: bool) -> list[Metric]:
            solved_means = getattr(solution, key) if solution else None
            return self.create_seat_metrics(key, label, solved_means, is_probability=is_probability, error=error)

        metrics = create_metrics("ends_with_everything", "wins it all", is_probability=True)
        metrics.append(Metric("expected_rounds", "Rounds", False, mean_length, error))
        if rounds:
            metrics += create_metrics("broke", "goes broke", is_probability=True)
            metrics += create_metrics("expected_coins", "ends with", is_probability=False)
        self.metrics = metrics
        self._choose_batch_size(mean_length)

    def _choose_batch_size(self, mean_length: Fraction | float | None) -> None:
        """Reduce `batch_size` and `default_count` for long sessions."""
        # The length of an unbiased random walk is of the order of the sum of the bankrolls' pairwise products.
        walk_length = sum(first * second for first, second in itertools.combinations(self.bankrolls, 2)) // 2 + 1
        round_count = int(mean_length or min(walk_length, self.max_rounds or walk_length))
        kernel = get_component(self.game, SessionKernel)()
        throw_count = round_count * kernel.estimate_throws_per_round(len(self.bankrolls))
        self.batch_size = max(min(self.batch_size, _THROWS_PER_KERNEL_CALL // throw_count), 1)
        power_of_ten = 10 ** (len(str(_DEFAULT_TOTAL_THROWS // throw_count)) - 1)
        self.default_count = max(min(self.default_count, power_of_ten), 100)

    def compute_metric_columns(self, results: Results) -> MetricColumns:
        coins = results.T[:ROUNDS_COLUMN]
        columns = [*(coins == sum(self.bankrolls)), results[:, ROUNDS_COLUMN]]
        return [*columns, *(coins == 0), *coins] if self.max_rounds else columns

    def narrate_result(self, rng: np.random.Generator, write_line: LineWriter) -> list[int]:
        narrator = get_component(self.game, Narrator)(self.game, self.dice_sets, self.names, rng, write_line)
        coins, round_count = narrator.play_session(self.bankrolls, self.max_rounds)
        return [*coins, round_count, 0, 0]
