"""The component through which `simulate` plays a game. Seeds, batches, progress and intervals are not its concern."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tavern_solve._util.formatting import format_count
from tavern_solve._util.progress import Progress
from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component
from tavern_solve.errors import InputError

LineWriter = Callable[[str], None]


@dataclass(frozen=True)
class SimulationConfig:
    """The arguments of `simulate`. `options` holds only those that were set, such as `position` or `bankrolls`."""

    names: tuple[str, ...]
    options: dict[str, Any]
    tables: str | os.PathLike[str] | None
    threads: int | None
    memory: int | None
    progress: Progress

    def check_options(self, subject: str, allowed_options: Sequence[str]) -> None:
        """Raise InputError, naming `subject`, if an option other than `allowed_options` is set."""
        for option in self.options:
            if option not in allowed_options:
                raise InputError(f"--{option} does not apply to {subject}. It takes --{', --'.join(allowed_options)}.")

    def resolve_names(self, default_names: Sequence[str]) -> tuple[str, ...]:
        """Return a name for each seat: `names` if given, or else `default_names`."""
        if self.names and len(self.names) != len(default_names):
            raise InputError(
                f"There are {len(default_names)} seats, and {format_count(len(self.names), 'name')} for them."
            )
        return self.names or tuple(default_names)


@dataclass(frozen=True)
class Metric:
    """A number that each simulated game yields."""

    key: str  # for JSON, such as "white_wins"
    label: str  # for text, such as "Ann wins"
    is_probability: bool  # each game yields 0 or 1
    solved_mean: Fraction | float | None = None  # None if it is not known
    error: float = 0.0  # a bound on the error of `solved_mean`
    seat: int | None = None  # from 0, if each seat has a metric with this key


class Simulator[GameType: Game](Component, ABC):
    """Plays one game repeatedly. All randomness must come from the `rng` argument."""

    module_name = "simulation"

    names: tuple[str, ...]
    metrics: Sequence[Metric]
    unit = "game"  # what the output calls one sample
    default_count = 10_000
    notes: Sequence[str] = ()  # sentences printed after the results
    batch_size = 1_000  # for one call of `play_batch`; about 0.1 s of work, because Ctrl-C waits for it
    stop_flag = bytearray(1)  # set to 1 when the run is cancelled, after which `play_batch` may return early

    @abstractmethod
    def __init__(self, game: GameType, config: SimulationConfig) -> None: ...

    @classmethod
    def create(cls, game: GameType, config: SimulationConfig) -> Simulator[GameType]:
        """Return the simulator for `config`. Override this if some options need another class."""
        return cls(game, config)

    @abstractmethod
    def narrate_game(self, rng: np.random.Generator, write_line: LineWriter) -> Sequence[float]:
        """Play once, describe each throw, and return the value of each metric."""

    @abstractmethod
    def play_batch(self, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """Play `count` games, and return a row of metrics for each. Several threads call this concurrently."""
