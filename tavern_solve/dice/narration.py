"""Plays a stake game throw by throw, and describes each event in a line of text."""

import bisect
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tavern_solve._util.formatting import format_count
from tavern_solve.core.registry import Component
from tavern_solve.dice.dice_set import DiceSet
from tavern_solve.dice.simulator import LineWriter
from tavern_solve.dice.stake_game import StakeGame


@dataclass(frozen=True)
class Narrator[GameType: StakeGame](Component, ABC):
    """Plays the rounds of `simulate --log` and of `play`. A game implements `resolve_round`."""

    module_name = "narration"

    game: GameType
    dice_sets: Sequence[DiceSet]
    names: Sequence[str]
    rng: np.random.Generator
    write_line: LineWriter
    on_throw: Callable[[int, list[int]], object] = lambda seat, faces: None  # called before the throw is described

    @abstractmethod
    def resolve_round(self, coins: Sequence[int], caster: int) -> tuple[list[int], int]:
        """Throw and describe one round, and return each seat's gain and the next caster."""

    def play_session(self, bankrolls: Sequence[int], max_rounds: int | None) -> tuple[list[int], int]:
        """Return the final coins and the number of rounds played."""
        coins = list(bankrolls)
        caster = 0
        round_count = 0
        while round_count != max_rounds and max(coins) < sum(coins):
            round_count += 1
            self.write_line(self.format_round_start(round_count, coins))
            coins, caster = self.play_round(coins, caster)
        self.write_line(self.format_session_end(round_count, coins))
        return coins, round_count

    def play_round(self, coins: Sequence[int], caster: int) -> tuple[list[int], int]:
        """Return the coins and the caster after one round."""
        gains, next_caster = self.resolve_round(coins, caster)
        new_coins = [bankroll + gain for bankroll, gain in zip(coins, gains, strict=True)]
        for name, gain, bankroll in zip(self.names, gains, new_coins, strict=True):
            if gain and not bankroll:
                self.write_line(f"{name} is broke, and leaves the table.")
        return new_coins, next_caster

    def throw_dice(self, seat: int) -> list[int]:
        """Return a random face, from 1, for each of the seat's dice."""
        faces = [
            bisect.bisect(list(itertools.accumulate(die)), int(self.rng.integers(sum(die)))) + 1
            for die in self.dice_sets[seat]
        ]
        self.on_throw(seat, faces)
        return faces

    def format_round_start(self, round_number: int, coins: Sequence[int]) -> str:
        return f"Round {round_number}. {self._format_bankrolls(coins)}."

    def format_session_end(self, round_count: int, coins: Sequence[int]) -> str:
        return f"Play ends after {format_count(round_count, 'round')}. {self._format_bankrolls(coins)}."

    def _format_bankrolls(self, coins: Sequence[int]) -> str:
        return ", ".join(f"{name} has {count:,}" for name, count in zip(self.names, coins, strict=True) if count)
