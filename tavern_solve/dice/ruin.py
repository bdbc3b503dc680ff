"""The gambler's ruin problem for a stake game: who wins all the coins, who goes broke, and after how many rounds."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tavern_solve._util.progress import Progress
from tavern_solve.dice.bankroll_chain import MAX_STATES, build_bankroll_chain
from tavern_solve.dice.dice_set import DiceSet, DiceWeights, Numbers, format_dice_set
from tavern_solve.dice.results import StakeResult
from tavern_solve.dice.stake_game import StakeGame
from tavern_solve.errors import ChainTooLargeError, InputError
from tavern_solve.markov.absorption import absorb
from tavern_solve.markov.chain import Chain, Number
from tavern_solve.markov.exact import MAX_EXACT_STATES
from tavern_solve.markov.rationals import to_json_value
from tavern_solve.markov.transient import MAX_LENGTH, compute_max_steps, follow

QUANTILE_LEVELS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)

# From typical bankrolls, almost every session has ended after this multiple of the mean length.
_MEAN_LENGTH_MULTIPLE = 8


@dataclass(frozen=True)
class LengthDistribution:
    """The distribution of the number of rounds in a session.

    Attributes:
        ends_in_round: Element n is the probability that round n + 1 is the last.
        error: A bound on the error of each probability, and of any sum of them.
    """

    ends_in_round: list[Number]
    error: float

    @property
    def quantiles(self) -> dict[float, int]:
        """For each of QUANTILE_LEVELS that is reached, the first round by which that share of sessions has ended."""
        cumulative = list(itertools.accumulate(map(float, self.ends_in_round)))
        tolerance = max(self.error, 1e-12)  # for a level that is reached exactly, as 0.5 can be
        rounds = {level: bisect.bisect_left(cumulative, level - tolerance) + 1 for level in QUANTILE_LEVELS}
        return {level: round_number for level, round_number in rounds.items() if round_number <= len(cumulative)}


@dataclass(frozen=True)
class Ruin(StakeResult):
    """The result of `ruin`. Lists are indexed by seat. Numbers are Fractions if it is exact, and floats otherwise.

    Attributes:
        bankrolls: The initial coins.
        rounds: The limit on the number of rounds, or None.
        states: The number of states of the Markov chain.
        ends_with_everything: The probability of winning all the coins.
        expected_rounds: The expected length, or None if the session may never end.
        error: A proven bound on the absolute error of each number.
        lengths: The distribution of the length, if it was requested.
        never_ends: Without `rounds`, the probability that the session never ends.
        first_broke: Without `rounds`, the probability of going broke first. Seats that do so together all count.
        unfinished: With `rounds`, the probability that at least two seats still have coins.
        broke: With `rounds`, the probability of ending with no coins.
        most_coins: With `rounds`, the probability of ending with the most coins. Tied seats all count.
        expected_coins: With `rounds`, the expected final coins.
    """

    bankrolls: tuple[int, ...]
    rounds: int | None
    states: int
    ends_with_everything: list[Number]
    expected_rounds: Number | None
    error: float
    lengths: LengthDistribution | None
    never_ends: Number | None = None
    first_broke: list[Number] | None = None
    unfinished: Number | None = None
    broke: list[Number] | None = None
    most_coins: list[Number] | None = None
    expected_coins: list[Number] | None = None

    def as_json(self) -> dict[str, object]:
        fields = super().as_json()
        fields["lengths"] = self.lengths and to_json_value({"quantiles": self.lengths.quantiles, **vars(self.lengths)})
        return {key: value for key, value in fields.items() if value is not None or key == "expected_rounds"}


def ruin(
    game: StakeGame,
    bankrolls: Numbers,
    *,
    dice: DiceWeights = None,
    rounds: int | None = None,
    exact: bool = False,
    lengths: bool = False,
    max_states: int = MAX_STATES,
    progress: Progress | None = None,
) -> Ruin:
    """Solve a session in which each seat stakes one coin a round.

    Args:
        game: A game that is played for coins.
        bankrolls: The initial coins of each seat, as numbers or as text such as "5,5,10".
        dice: The face weights of all seats' dice, or a mapping from seats (from 1) to weights. The default is fair.
        rounds: The limit on the number of rounds, or None to play until one seat has all the coins.
        exact: Whether to compute fractions instead of floats.
        lengths: Whether to add the distribution of the length. Without `rounds`, it is in floating point, and
            extends until 99% of sessions have ended.
        max_states: A lower limit on the size of the chain than the default.
        progress: Receives progress updates.

    Returns:
        The probabilities for each seat, and the expected length.

    Raises:
        InputError: `game` is not played for coins, or an argument is invalid.
        ChainTooLargeError: The chain exceeds a limit. The message gives the equivalent `simulate` command.
    """
    if not isinstance(game, StakeGame):
        raise game.make_unsupported_error("ruin")
    coins = game.parse_bankrolls(bankrolls)
    dice_sets = game.parse_dice(dice, len(coins))
    check_rounds(rounds)
    max_states = min(max_states, MAX_EXACT_STATES if exact and rounds is None else MAX_STATES)
    try:
        chain = build_bankroll_chain(game, coins, dice_sets, rounds, max_states)
        if rounds is None:
            return _solve_until_absorption(game, coins, dice_sets, chain, exact, lengths, progress)
        return _solve_fixed_rounds(game, coins, dice_sets, chain, rounds, exact, lengths, progress)
    except ChainTooLargeError as error:
        costly_option = "--exact" if exact else "--lengths" if lengths else None
        remedy = f"Leave out {costly_option}, or estimate" if costly_option else "Estimate"
        arguments = format_session_arguments(game, coins, dice_sets, rounds)
        raise ChainTooLargeError(f"{error}\n{remedy} it with `tavern-solve simulate {arguments}`.") from None


def check_rounds(rounds: int | None) -> None:
    if rounds is not None and rounds not in range(1, MAX_LENGTH + 1):
        raise InputError(f"rounds must be from 1 to {MAX_LENGTH:,}, got {rounds}.")


def format_session_arguments(
    game: StakeGame, bankrolls: Sequence[int], dice_sets: Sequence[DiceSet], rounds: int | None
) -> str:
    """Return the arguments that select this session in the commands `ruin` and `simulate`."""
    arguments = [game.cli_arguments, f"--bankrolls {','.join(map(str, bankrolls))}"]
    if rounds:
        arguments.append(f"--rounds {rounds}")
    prefixes = [""] if len(set(dice_sets)) == 1 else [f"{seat + 1}=" for seat in range(len(dice_sets))]
    for prefix, dice_set in zip(prefixes, dice_sets, strict=False):
        if dice_set != game.fair_dice:
            arguments.append(f"--dice {prefix}{format_dice_set(dice_set)}")
    return " ".join(arguments)


def _solve_until_absorption(
    game: StakeGame,
    bankrolls: tuple[int, ...],
    dice_sets: tuple[DiceSet, ...],
    chain: Chain,
    exact: bool,
    with_lengths: bool,
    progress: Progress | None,
) -> Ruin:
    seat_count = len(bankrolls)
    coins = chain.points
    # Each set of seats that can go broke first has a counter, which the transitions of that event increment.
    all_have_coins = chain.dimensions == seat_count - 1
    first_ruins = np.flatnonzero(all_have_coins[chain.sources] & ~all_have_coins[chain.targets])
    tally = np.full(len(chain.sources), -1, np.int32)
    seat_masks, tally[first_ruins] = np.unique(
        (coins[chain.targets[first_ruins]] == 0) @ (1 << np.arange(seat_count)), return_inverse=True
    )
    solution = absorb(chain, exact=exact, tally=tally, progress=progress)

    win_probabilities = {int(coins[state].argmax()): probability for state, probability in solution.chances.items()}
    counts_by_mask = dict(zip(seat_masks.tolist(), solution.counts, strict=True))
    lengths = None
    if with_lengths and solution.expected_length is not None:
        lengths = _compute_length_distribution(chain, solution.expected_length, progress)
    return Ruin(
        game=game,
        dice=dice_sets,
        bankrolls=bankrolls,
        rounds=None,
        states=len(chain),
        ends_with_everything=[win_probabilities.get(seat, Fraction(0) if exact else 0.0) for seat in range(seat_count)],
        expected_rounds=solution.expected_length,
        error=solution.error,
        lengths=lengths,
        never_ends=solution.never_ends,
        first_broke=[
            _sum_probabilities([count for mask, count in counts_by_mask.items() if mask >> seat & 1], exact)
            for seat in range(seat_count)
        ],
    )


def _sum_probabilities(probabilities: list[Number], exact: bool) -> Number:
    total = sum(map(Fraction, probabilities), Fraction(0))
    return total if exact else min(float(total), 1.0)


def _compute_length_distribution(chain: Chain, mean_length: Number, progress: Progress | None) -> LengthDistribution:
    if mean_length * _MEAN_LENGTH_MULTIPLE > MAX_LENGTH:
        raise ChainTooLargeError(
            f"The mean length is {float(mean_length):,.0f} rounds, and the distribution is limited to {MAX_LENGTH:,}."
        )
    # By Markov's inequality, 99% of sessions have ended after 100 times the mean.
    max_length = max(int(mean_length * _MEAN_LENGTH_MULTIPLE), min(int(mean_length * 100), compute_max_steps(chain)))
    distribution = follow(chain, max_length, until=QUANTILE_LEVELS[-1], progress=progress)
    return LengthDistribution(distribution.ends_at[1:], distribution.error)


def _solve_fixed_rounds(
    game: StakeGame,
    bankrolls: tuple[int, ...],
    dice_sets: tuple[DiceSet, ...],
    chain: Chain,
    rounds: int,
    exact: bool,
    with_lengths: bool,
    progress: Progress | None,
) -> Ruin:
    distribution = follow(chain, rounds, exact=exact, ends=np.flatnonzero(chain.dimensions == 0), progress=progress)
    coins_by_seat = chain.points.T
    max_coins = coins_by_seat.max(axis=0)
    return Ruin(
        game=game,
        dice=dice_sets,
        bankrolls=bankrolls,
        rounds=rounds,
        states=len(chain),
        ends_with_everything=[distribution.compute_mean(coins == sum(bankrolls)) for coins in coins_by_seat],
        expected_rounds=distribution.expected_length,
        error=distribution.error * float(max(distribution.expected_length, distribution.compute_mean(max_coins))),
        lengths=LengthDistribution(distribution.ends_at[1:], distribution.error) if with_lengths else None,
        unfinished=distribution.still_going,
        broke=[distribution.compute_mean(coins == 0) for coins in coins_by_seat],
        most_coins=[distribution.compute_mean(coins == max_coins) for coins in coins_by_seat],
        expected_coins=[distribution.compute_mean(coins) for coins in coins_by_seat],
    )
