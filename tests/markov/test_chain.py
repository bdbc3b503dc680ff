"""The Markov chain solvers, on chains that belong to no game."""

import math
import random
from array import array
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from _tavern_ext import markov as kernels
from tavern_solve import Chain, ChainTooLargeError, InputError, TavernError, absorb, follow
from tavern_solve.markov import blocks, exact, floating
from tavern_solve.markov.rationals import format_fraction, join_digits, reconstruct_denominator, split_digits
from tests.oracles.stakes import compute_visits


def make_random_transitions(seed, state_count, max_weight):
    """Each state has a transition to the next one, and three more states are terminal."""
    rng = random.Random(seed)
    rows = {}
    for state in range(state_count):
        targets = {state + 1, *rng.choices(range(state_count + 3), k=rng.randrange(4))}
        weights = {target: rng.randint(1, max_weight) for target in targets}
        rows[state] = {target: Fraction(weight, sum(weights.values())) for target, weight in weights.items()}
    return lambda state: rows.get(state, {})


def make_random_walk(upper_bound, up_probability):
    return lambda state: {state + 1: up_probability, state - 1: 1 - up_probability} if 0 < state < upper_bound else {}


@pytest.mark.parametrize("max_weight", [1, 9, 10**12, 10**40])
@pytest.mark.parametrize("seed", range(6))
def test_random_chains_match_state_elimination(seed, max_weight):
    get_transitions = make_random_transitions(seed, 1 + 5 * seed, max_weight)
    chain = Chain.from_steps(0, get_transitions)
    visits = compute_visits(0, get_transitions)
    expected = {state: visits[chain.states[state]] for state in chain.terminal_states}
    expected_length = sum(visits.values()) - 1

    result = absorb(chain, exact=True)
    assert (result.chances, result.expected_length) == (expected, expected_length)
    assert (result.never_ends, result.error) == (0, 0)
    result = absorb(chain)
    assert result.error < 1e-9
    assert abs(Fraction(result.expected_length) - expected_length) <= result.error
    assert all(abs(Fraction(result.chances[state]) - value) <= result.error for state, value in expected.items())


def test_error_bound_covers_an_inaccurate_block_solver(monkeypatch):
    solve = blocks.BlockSolver.solve
    monkeypatch.setattr(blocks.BlockSolver, "solve", lambda *arguments: solve(*arguments) * (1 + 1e-7))
    monkeypatch.setattr(floating, "_MAX_REFINEMENTS", 1)
    result = absorb(Chain.from_steps(2, make_random_walk(4, Fraction(1, 2))))
    assert 1e-8 < abs(result.expected_length - 4) <= result.error < 1e-5


def test_ill_conditioned_chain_is_rejected_in_floating_point_and_solved_exactly():
    step_probability = Fraction(1, 1000)
    chain = Chain.from_steps(
        0, lambda state: {state + 1: step_probability, 0: 1 - step_probability} if state < 9 else {}
    )
    with pytest.raises(TavernError, match="--exact"):
        absorb(chain)
    assert absorb(chain, exact=True).expected_length == sum(1000**power for power in range(1, 10))


def test_prime_that_divides_a_pivot_is_skipped():
    exit_probability = Fraction(exact.PRIMES[0], exact.PRIMES[0] + 2)
    transitions = {"in": 1 - exit_probability, "out": exit_probability}
    chain = Chain.from_steps("in", lambda state: transitions if state == "in" else {})
    assert absorb(chain, exact=True).expected_length == 1 / exit_probability


def test_denominator_factor_that_cancels_in_the_random_sum_is_recovered(monkeypatch):
    monkeypatch.setattr(exact, "_INITIAL_DENOMINATOR", 1)
    for upper_bound in range(3, 40):
        chain = Chain.from_steps(1, make_random_walk(upper_bound, Fraction(1, 2)))
        assert absorb(chain, exact=True).expected_length == upper_bound - 1


@pytest.mark.parametrize("is_exact", [True, False])
def test_chains_that_may_not_end(is_exact):
    rows = {"start": {"end": "0.25", "ping": "0.25", "start": "0.5"}, "ping": {"pong": 1}, "pong": {"ping": 1}}

    def solve_from(start):
        result = absorb(Chain.from_steps(start, lambda state: rows.get(state, {})), exact=is_exact)
        return list(result.chances.values()), result.never_ends, result.expected_length

    assert solve_from("start") == ([0.5], 0.5, None)
    assert solve_from("ping") == ([], 1, None)
    assert solve_from("end") == ([1], 0, 0)


def test_length_distribution_matches_catalan_numbers():
    # With the upper bound out of reach, Catalan(k) walks from 1 first reach 0 at step 2k + 1.
    up = Fraction(1, 3)
    chain = Chain.from_steps(1, make_random_walk(60, up))
    expected = [0] * 42
    expected[1::2] = [math.comb(2 * k, k) // (k + 1) * up**k * (1 - up) ** (k + 1) for k in range(21)]
    result = follow(chain, 41, exact=True)
    assert (result.ends_at, result.still_going) == (expected, 1 - sum(expected))
    result = follow(chain, 41)
    total_error = sum(abs(Fraction(actual) - value) for actual, value in zip(result.ends_at, expected, strict=True))
    assert total_error <= result.error < 1e-12
    assert len(follow(chain, 41, until=0.8).ends_at) == 4
    assert follow(chain, 2000).expected_length == pytest.approx(absorb(chain).expected_length, abs=1e-12)


@pytest.mark.parametrize("transitions", [{1: "0.5"}, {1: 2, 2: -1}, {1: 0.1, 2: 0.9}])
def test_probabilities_must_add_up_to_one(transitions):
    with pytest.raises(InputError, match="add up to exactly 1"):
        Chain.from_steps(0, lambda state: {} if state else transitions)


def test_size_limits(monkeypatch):
    chain = Chain.from_steps(1, make_random_walk(200, Fraction(1, 10**2000)))
    with pytest.raises(ChainTooLargeError, match="bits"):
        absorb(chain, exact=True)
    with pytest.raises(ChainTooLargeError, match="too long"):
        follow(chain, 100, exact=True)
    with pytest.raises(InputError, match="steps"):
        follow(chain, -1)
    monkeypatch.setattr("tavern_solve.markov.chain.MAX_ENUMERATED_STATES", 100)
    with pytest.raises(ChainTooLargeError, match="100 states"):
        Chain.from_steps(0, lambda state: {state + 1: 1})


@pytest.mark.parametrize("bits", [10, 300, 3_000, 20_000])
def test_large_rational_reconstruction_and_formatting(bits):
    rng = random.Random(bits)
    prime = exact.PRIMES[0]
    for numerator_bits in (bits, bits // 3, 3 * bits):
        fraction = Fraction(rng.getrandbits(numerator_bits) + 1, rng.getrandbits(bits) + 1)
        modulus = prime ** ((numerator_bits + bits) // 50 + 3)
        residue = fraction.numerator * pow(fraction.denominator, -1, modulus) % modulus
        assert reconstruct_denominator(residue, modulus) == fraction.denominator
        assert reconstruct_denominator(rng.randrange(modulus), modulus) == 0
        assert join_digits(split_digits(-residue, prime), prime) == -residue
    assert format_fraction(Fraction(10**bits, 3)) == f"1{'0' * bits}/3"


def test_kernels_reject_invalid_arguments():
    valid_index = np.zeros(1, np.int32)
    invalid_index = np.full(1, 7, np.int32)
    pair = np.zeros(2)
    row_starts = array("i", [0, 1, 1]).tobytes()
    with pytest.raises(ValueError, match="index 7 is out of range"):
        kernels.add_flows(valid_index, invalid_index, valid_index, pair, pair, pair)
    with pytest.raises(ValueError, match="seat must be below 2, got 5"):
        kernels.explore_states(array("i", [1, 1, 5]), 0, lambda *_: b"", 9, 9, 9)
    with pytest.raises(ValueError, match="seat must be below 2, got -1"):
        kernels.explore_states(array("i", [1, 1, 0]), 0, lambda *_: array("i", [0, 0, -1, 0]), 9, 9, 9)
    with pytest.raises(ValueError, match="index 7 is out of range"):
        kernels.DixonSolver(1, row_starts, invalid_index.tobytes(), valid_index.tobytes(), bytes(8), 1, [1], 7)
    with pytest.raises(ValueError, match="ascending order"):
        kernels.DixonSolver(1, row_starts, valid_index.tobytes(), valid_index.tobytes(), bytes(8), 1, [5, 1], 7)


@pytest.mark.parametrize(
    ("get_changes", "cause"),
    [
        (lambda chain: {"chances": [Fraction(3), Fraction(-2)]}, "above zero"),
        (lambda chain: {"chances": [Fraction(1, 2), Fraction(2, 3)]}, "add up"),
        (lambda chain: {"targets": chain.targets + 2}, "targets must hold one index from 0 to 1"),
    ],
)
def test_constructor_validates_its_arguments(get_changes, cause):
    chain = Chain.from_steps(0, lambda state: {} if state else {0: "1/3", 1: "2/3"})
    with pytest.raises(InputError, match=cause):
        replace(chain, **get_changes(chain))


def test_follow_never_rounds_a_probability_above_one():
    # In floating point, nine ninths add up to 1.0000000000000002.
    rows = {"start": dict.fromkeys(range(9), "1/9"), "end": {}}
    chain = Chain.from_steps("start", lambda state: rows.get(state, {"end": 1}))
    result = follow(chain, 2)
    assert result.ends_at == [0, 0, 1]
    assert result.weights.max() == result.compute_mean(np.ones(len(chain), bool)) == 1
    assert result.expected_length == 2
