"""Monte Carlo simulation of a dice game, with the estimates compared to the solved values."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.progress import Progress, scale_progress
from tavern_solve._util.text import format_value
from tavern_solve._util.threads import ThreadPool
from tavern_solve._util.validation import resolve_seed
from tavern_solve.core.game import Game
from tavern_solve.core.registry import find_component
from tavern_solve.dice.simulator import Metric, SimulationConfig, Simulator
from tavern_solve.errors import InputError
from tavern_solve.markov.rationals import to_json_value

_Z_95 = 1.959963984540054  # the 97.5% quantile of the standard normal distribution
MAX_GAMES = 10**9
MAX_LOGGED_GAMES = 1_000
MAX_LOG_LINES = 200_000

_MAX_PENDING_BATCHES = 65_536
_MIN_GAMES_FOR_MEAN_INTERVAL = 30  # with fewer, the normal interval of a skewed mean is unreliable


@dataclass(frozen=True)
class Estimate:
    """The sample mean of a metric, with its 95% confidence interval, which is None if there are too few games."""

    metric: Metric
    mean: float
    interval: tuple[float, float] | None

    @property
    def agrees(self) -> bool | None:
        """Whether the interval contains the solved value. One correct interval in twenty does not."""
        metric = self.metric
        if metric.solved_mean is None or self.interval is None:
            return None
        return self.interval[0] - metric.error <= float(metric.solved_mean) <= self.interval[1] + metric.error

    def as_json(self) -> dict[str, object]:
        metric = self.metric
        return {
            "key": metric.key,
            "seat": metric.seat,
            "label": metric.label,
            "estimate": self.mean,
            "interval95": self.interval,
            "solved": to_json_value(metric.solved_mean),
            "error": None if metric.solved_mean is None else metric.error,
            "agrees": self.agrees,
        }


@dataclass(frozen=True)
class Simulation:
    """The result of `simulate`.

    Attributes:
        game: The game that was played.
        names: The name of each seat.
        games: The number of games played.
        unit: What one of them is called: "game", "round" or "sitting".
        seed: The seed that repeats this run.
        estimates: An estimate for each metric.
        notes: Sentences that qualify the results.
        log: The lines that describe each game, if they were requested.
    """

    game: Game
    names: tuple[str, ...]
    games: int
    unit: str
    seed: int
    estimates: tuple[Estimate, ...]
    notes: tuple[str, ...]
    log: tuple[tuple[str, ...], ...]

    def get_estimate(self, key: str, seat: int | None = None) -> Estimate:
        """Return the estimate with this JSON key and seat (from 0), or raise KeyError."""
        return {(estimate.metric.key, estimate.metric.seat): estimate for estimate in self.estimates}[key, seat]

    def as_json(self) -> dict[str, object]:
        """Return the result as `--json` prints it."""
        return {
            "game": self.game.name,
            "rules": dict(self.game.rules),
            "names": self.names,
            "games": self.games,
            "seed": self.seed,
            "estimates": [estimate.as_json() for estimate in self.estimates],
            "notes": self.notes,
        } | ({"log": self.log} if self.log else {})


def simulate(
    game: Game,
    games: int | None = None,
    *,
    seed: int | None = None,
    names: str | Iterable[str] = (),
    log: bool = False,
    tables: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Simulation:
    """Play a dice game repeatedly, and compare the results with the solved values.

    Args:
        game: A race, or a game that is played for coins.
        games: The number of games. The default is 1 with `log`, and otherwise depends on their length.
        seed: Makes the result repeatable, on any number of threads. The default is a random seed.
        names: The players' names in seat order, as a list or as text with commas.
        log: Whether to keep a description of every throw.
        tables: The directory of a race's tables.
        threads: The number of threads. The default is one for each core.
        memory: The memory limit in bytes, for building a race's tables.
        progress: Receives progress updates.
        **options: For a race, `position` and `moves`. Otherwise `bankrolls`, `rounds`, `players`, `stakes` and
            `dice`, as for the game's odds and for `ruin`.

    Returns:
        The estimates, with 95% confidence intervals.

    Raises:
        InputError: The game has no dice, an option does not apply to it, or an argument is invalid.
    """
    if (simulator_class := find_component(game, Simulator)) is None:
        raise game.make_unsupported_error("simulate")
    max_games = MAX_LOGGED_GAMES if log else MAX_GAMES
    if games is not None and not 1 <= games <= max_games:
        raise InputError(f"games must be from 1 to {max_games:,}{' with a log' * log}, got {games}.")
    seed = resolve_seed(seed)
    options = {name: value for name, value in options.items() if value is not None}
    config = SimulationConfig(parse_names(names), options, tables, threads, memory, progress or Progress())
    simulator = simulator_class.create(game, config)

    game_count = games or (1 if log else simulator.default_count)
    logs: list[list[str]] = [[] for _ in range(game_count if log else 0)]
    sums = _run_narrated(simulator, logs, seed) if log else _run_batches(simulator, game_count, seed, config)
    estimates = tuple(
        _compute_estimate(metric, game_count, *metric_sums)
        for metric, metric_sums in zip(simulator.metrics, sums.T.tolist(), strict=True)
    )
    notes = tuple(simulator.notes)
    return Simulation(
        game, simulator.names, game_count, simulator.unit, seed, estimates, notes, tuple(map(tuple, logs))
    )


def parse_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """Parse a list of player names, or text with commas between them. Text with no comma is split at spaces."""
    if isinstance(names, str):
        names = re.split(r"[,;\n\t]", names) if re.search(r"[,;\n\t]", names) else names.split()
    normalized_names = tuple(filter(None, (" ".join(name.split()) for name in names)))
    if duplicates := [name for name, count in Counter(normalized_names).items() if count > 1]:
        raise InputError(f"Two players are named {format_value(duplicates[0])}. Give each a different name.")
    return normalized_names


def _create_rng(seed: int, stream_index: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64([seed, stream_index]))


def _compute_sums(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return two rows: each column's sum, and its sum of squares."""
    return np.array([rows.sum(axis=0), np.square(rows).sum(axis=0)])


def _run_narrated(simulator: Simulator[Any], logs: list[list[str]], seed: int) -> NDArray[np.float64]:
    """Play one game for each list in `logs`, and append the game's lines to it."""
    rows: list[Sequence[float]] = []
    line_count = 0

    def write_line(line: str) -> None:
        nonlocal line_count
        line_count += 1
        if line_count > MAX_LOG_LINES:
            raise InputError(f"The log would be over {MAX_LOG_LINES:,} lines long. Ask for fewer games or rounds.")
        logs[len(rows)].append(line)

    for game_index in range(len(logs)):
        rows.append(simulator.narrate_game(_create_rng(seed, game_index), write_line))
    return _compute_sums(np.array(rows, dtype=np.float64))


def _run_batches(
    simulator: Simulator[Any], game_count: int, seed: int, config: SimulationConfig
) -> NDArray[np.float64]:
    """Play in parallel. Each batch has its own random stream, so the result does not depend on the threads."""
    batch_size = simulator.batch_size
    batch_count = -(-game_count // batch_size)

    def run_batch(first_batch: int, _thread_index: int, offset: int) -> NDArray[np.float64]:
        batch_index = first_batch + offset
        count = min(batch_size, game_count - batch_index * batch_size)
        return _compute_sums(simulator.play_batch(count, _create_rng(seed, batch_index)))

    sums = np.zeros((2, len(simulator.metrics)))
    try:
        with ThreadPool(config.threads) as pool:
            simulator.stop_flag = pool.stop_flag
            # A batch may be a single long session, and the results of a billion batches would not fit in memory.
            for start in range(0, batch_count, _MAX_PENDING_BATCHES):
                end = min(start + _MAX_PENDING_BATCHES, batch_count)
                on_progress = scale_progress(
                    config.progress.create_callback("the dice"), start / batch_count, end / batch_count
                )
                sums += np.sum(pool.map_indices(partial(run_batch, start), end - start, on_progress), axis=0)
        return sums
    finally:
        config.progress.finish()


def _compute_estimate(metric: Metric, game_count: int, total: float, sum_of_squares: float) -> Estimate:
    interval = None
    if metric.is_probability:
        interval = _compute_wilson_interval(total, game_count)
    elif game_count >= _MIN_GAMES_FOR_MEAN_INTERVAL:
        interval = _compute_normal_interval(total, sum_of_squares, game_count)
    return Estimate(metric, total / game_count, interval)


def _compute_wilson_interval(success_count: float, trial_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a probability. It has a positive width even if all trials agree."""
    rate = success_count / trial_count
    correction = _Z_95**2 / trial_count
    center = (rate + correction / 2) / (1 + correction)
    radius = math.sqrt(correction * rate * (1 - rate) + correction**2 / 4) / (1 + correction)
    return center - radius if success_count else 0.0, center + radius if success_count < trial_count else 1.0


def _compute_normal_interval(total: float, sum_of_squares: float, sample_size: int) -> tuple[float, float]:
    """Return the 95% normal-approximation interval of a mean, from the sample's sum and sum of squares."""
    mean = total / sample_size
    radius = _Z_95 * math.sqrt(max(sum_of_squares / sample_size - mean**2, 0) / (sample_size - 1))
    return mean - radius, mean + radius
