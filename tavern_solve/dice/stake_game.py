"""The base class of the games of pure chance that are played for coins, and the model of one round."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from tavern_solve.core.game import Game
from tavern_solve.core.registry import Component
from tavern_solve.dice.dice_set import DiceSet, DiceWeights, Numbers, parse_dice_sets, parse_numbers
from tavern_solve.errors import InputError

MAX_PLAYERS = 12
MAX_BANKROLL = 1_000_000


class StakeGame(Game):
    """A game of pure chance, played for coins. A *session* is a sequence of rounds that starts from given bankrolls."""

    commands = ("rules", "odds", "ruin", "simulate", "handout", "play")
    fair_dice: DiceSet

    def parse_dice(self, dice: DiceWeights = None, players: int | None = None) -> tuple[DiceSet, ...]:
        """Return the dice of each seat. There are two seats, unless `players` or `dice` implies more."""
        if players is not None:
            _check_player_count(players)
        dice_sets = parse_dice_sets(dice, self.fair_dice, players)
        _check_player_count(len(dice_sets))
        return dice_sets

    def parse_bankrolls(self, bankrolls: Numbers) -> tuple[int, ...]:
        """Return the coins of each seat. A subclass also checks that its rules allow bankrolls."""
        amounts = parse_numbers(bankrolls, "bankrolls")
        if not 2 <= len(amounts) <= MAX_PLAYERS:
            raise InputError(f"bankrolls must have 2 to {MAX_PLAYERS} values, such as 5,5, got {len(amounts)}.")
        for amount in amounts:
            if amount.denominator != 1 or not 1 <= amount <= MAX_BANKROLL:
                raise InputError(
                    f"bankrolls must be whole numbers from 1 to {MAX_BANKROLL:,}, got {float(amount):.10g}."
                )
        return tuple(map(int, amounts))


class RoundOutcome(NamedTuple):
    gains: list[int]  # by seat
    next_caster: int  # the seat that holds the dice in the next round, or always 0 if the game has no caster
    probability: Fraction


class RoundModel[GameType: StakeGame](Component, ABC):
    """The exact distribution of the outcome of one round, at a coin a round. `ruin` builds its chain from it."""

    module_name = "odds"

    max_stake = 0
    """The caster's coins affect a round only up to this many. Of other seats, only whether they have any matters."""

    @abstractmethod
    def __init__(self, game: GameType, dice_sets: Sequence[DiceSet]) -> None: ...

    @abstractmethod
    def iterate_outcomes(self, coins: Sequence[int], caster: int) -> Iterator[RoundOutcome]:
        """Yield the outcomes of a round in which at least two seats have coins. They need not be distinct."""


def check_confidence(confidence: float) -> None:
    if not 0.6 <= confidence <= 0.9999:
        raise InputError(f"confidence must be from 0.6 to 0.9999, got {confidence}.")


def _check_player_count(player_count: int) -> None:
    if player_count not in range(2, MAX_PLAYERS + 1):
        raise InputError(f"players must be from 2 to {MAX_PLAYERS}, got {player_count}.")
