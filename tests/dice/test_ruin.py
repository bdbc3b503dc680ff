"""Ruin at Hazard and Feathers, compared with the reference data and the naive rules."""

import itertools
from fractions import Fraction

import pytest

from tavern_solve import InputError, hazard_odds, load_game, ruin
from tavern_solve.markov import blocks, floating
from tests.helpers.stakes import LOADED_DIE, REFERENCE, index_by_seat, make_random_variant
from tests.oracles import stakes as oracle

HAZARD = load_game("hazard")
FEATHERS = load_game("feathers")


@pytest.mark.parametrize("entry", REFERENCE["hazard_tables"] + REFERENCE["feathers_tables"])
def test_ruin_matches_reference(entry):
    if "ties" in entry:
        game = load_game("feathers", ties=entry["ties"])
        dice = index_by_seat(entry["face_weights_by_seat"])
    else:
        game = HAZARD
        dice = entry["face_weights"]
    actual = ruin(game, entry["bankrolls"], dice=dice, exact=True).as_json()
    assert actual["ends_with_everything"] == entry["ends_with_everything"]
    assert actual["expected_rounds"] == entry.get("expected_rounds", entry.get("expected_games"))


@pytest.mark.parametrize("game_name", ["hazard", "feathers"])
@pytest.mark.parametrize(
    ("seed", "bankrolls"), list(enumerate([(3, 4), (5, 1), (1, 3, 2), (2, 2, 1), (2, 1, 1, 1), (1, 1, 2, 1)]))
)
def test_ruin_matches_oracle(game_name, seed, bankrolls):
    rules, dice_sets = make_random_variant(game_name, seed, len(bankrolls))
    game = load_game(game_name, **rules)
    get_transitions = oracle.create_round_transitions(oracle.create_throw_transitions(game_name, rules, dice_sets))
    start = (bankrolls, 0, None)

    def check_ruin(expected, **options):
        exact_result = ruin(game, bankrolls, dice=index_by_seat(dice_sets), exact=True, **options)
        float_result = ruin(game, bankrolls, dice=index_by_seat(dice_sets), **options)
        assert float_result.error < 1e-10
        for key, value in expected.items():
            assert getattr(exact_result, key) == value
            actual = getattr(float_result, key)
            pairs = zip(actual, value, strict=True) if type(value) is list else [(actual, value)]
            assert all(abs(Fraction(rounded) - exact) <= float_result.error for rounded, exact in pairs)
        return exact_result

    def compute_seat_means(distribution, get_value):
        return [
            sum(probability * get_value(state[0], seat) for state, probability in distribution.items())
            for seat in range(len(bankrolls))
        ]

    visits = oracle.compute_visits(start, get_transitions)
    visits_until_ruin = oracle.compute_visits(start, lambda state: get_transitions(state) if all(state[0]) else {})
    check_ruin(
        {
            "ends_with_everything": compute_seat_means(visits, lambda coins, seat: coins[seat] == sum(coins)),
            "expected_rounds": sum(visits.values()) - 1,
            "first_broke": compute_seat_means(visits_until_ruin, lambda coins, seat: coins[seat] == 0),
        }
    )
    distribution = {start: 1}
    survival = [1]
    for _ in range(4):
        distribution = oracle.advance_distribution(distribution, get_transitions)
        survival.append(sum(probability for state, probability in distribution.items() if get_transitions(state)))
    expected = {
        "ends_with_everything": compute_seat_means(distribution, lambda coins, seat: coins[seat] == sum(coins)),
        "broke": compute_seat_means(distribution, lambda coins, seat: coins[seat] == 0),
        "most_coins": compute_seat_means(distribution, lambda coins, seat: coins[seat] == max(coins)),
        "expected_coins": compute_seat_means(distribution, lambda coins, seat: coins[seat]),
        "expected_rounds": sum(survival[:-1]),
        "unfinished": survival[-1],
    }
    lengths = check_ruin(expected, rounds=4, lengths=True).lengths
    assert lengths.ends_in_round == [before - after for before, after in itertools.pairwise(survival)]


@pytest.mark.parametrize(
    ("game_name", "bankrolls", "dice"),
    [
        ("hazard", (14, 15, 16), None),
        ("hazard", (4, 4, 4, 5), None),
        ("hazard", (12, 12, 12), "999,1,0,0,0,0"),
        ("hazard", (4, 4, 4, 4), "999,1,0,0,0,0"),
        ("feathers", (3, 2, 2, 3, 1, 2, 3), None),
    ],
)
def test_iterative_solvers_match_exact_fractions(game_name, bankrolls, dice, monkeypatch):
    monkeypatch.setattr(blocks, "_MAX_DIRECT_UNKNOWNS", {2: 0, 3: 0})
    monkeypatch.setattr(floating, "_MIN_THREADED_UNKNOWNS", 0)
    expected = ruin(load_game(game_name), bankrolls, dice=dice, exact=True)
    actual = ruin(load_game(game_name), bankrolls, dice=dice)
    assert sum(expected.ends_with_everything) == 1
    assert abs(Fraction(actual.expected_rounds) - expected.expected_rounds) <= actual.error
    assert actual.error < 1e-9 + 1e-15 * actual.expected_rounds
    assert actual.ends_with_everything == pytest.approx(expected.ends_with_everything, rel=0, abs=actual.error)


@pytest.mark.parametrize("bankrolls", [(3000, 1000), (40, 50, 60), (9, 10, 11, 12)])
def test_fair_feathers_win_probability_is_proportional_to_bankroll(bankrolls):
    result = ruin(load_game("feathers", ties="split"), bankrolls)
    assert result.error < 1e-9
    for probability, coins in zip(result.ends_with_everything, bankrolls, strict=True):
        assert abs(Fraction(probability) - Fraction(coins, sum(bankrolls))) <= result.error


def test_large_chains(request):
    if not request.config.getoption("--large"):
        pytest.skip("needs --large DIR")
    for bankrolls in ((200, 200, 200), (20, 20, 20, 20), (5,) * 6):
        result = ruin(HAZARD, bankrolls)
        assert abs(sum(result.ends_with_everything) - 1) <= len(bankrolls) * result.error < 1e-9
    expected = ruin(HAZARD, (30, 31, 32), dice={2: LOADED_DIE}, exact=True)
    actual = ruin(HAZARD, (30, 31, 32), dice={2: LOADED_DIE})
    assert abs(Fraction(actual.expected_rounds) - expected.expected_rounds) <= actual.error


def test_one_round_with_large_bankrolls():
    result = ruin(HAZARD, [10**6] * 6, rounds=1, exact=True)
    assert result.expected_coins[0] == 10**6 + hazard_odds(HAZARD, players=6).expected_gain["matched"][0]


def test_length_quantiles():
    # From 2 and 2, each pair of fair rounds ends the session with probability 1/2.
    lengths = ruin(FEATHERS, (2, 2), lengths=True).lengths
    assert lengths.quantiles == {0.01: 2, 0.1: 2, 0.25: 2, 0.5: 2, 0.75: 4, 0.9: 8, 0.99: 14}


@pytest.mark.parametrize("exact", [True, False])
def test_sessions_that_cannot_end(exact):
    always_one = (1, 0, 0, 0, 0, 0)
    result = ruin(HAZARD, (3, 3), dice=always_one, exact=exact)
    assert (result.ends_with_everything, result.never_ends, result.expected_rounds) == ([0, 0], 1, None)
    assert ruin(HAZARD, (3, 3), dice=always_one, exact=exact, rounds=9).expected_rounds == 9
    # Once the first seat is broke, the other two can only pass one coin back and forth.
    result = ruin(HAZARD, (2, 3, 3), dice={2: always_one, 3: always_one}, exact=exact)
    assert 0 < result.never_ends < 1
    assert sum(result.ends_with_everything) + result.never_ends == pytest.approx(1, abs=1e-12)
    assert ruin(load_game("feathers", ties="split"), (2, 2), dice="1,0,0,0", exact=exact).never_ends == 1
    with pytest.raises(InputError, match="cannot end"):
        ruin(FEATHERS, (2, 2), dice="1,0,0,0", exact=exact)


def test_very_large_round_limit_matches_no_limit():
    expected = ruin(HAZARD, [2, 3], exact=True)
    actual = ruin(HAZARD, [2, 3], rounds=100_000, lengths=True)
    assert abs(actual.expected_rounds - expected.expected_rounds) <= actual.error < 1e-10
    assert abs(actual.ends_with_everything[0] - expected.ends_with_everything[0]) <= actual.error
    assert len(actual.lengths.ends_in_round) == 100_000


@pytest.mark.parametrize("game", [HAZARD, FEATHERS], ids=["hazard", "feathers"])
@pytest.mark.parametrize("bankrolls", [(1, 1), (5, 5), (1, 30), (10, 10, 10)], ids=str)
@pytest.mark.parametrize("rounds", [1, 2, 3, 4, 9])
def test_floating_ruin_stays_in_range_and_within_its_error(game, bankrolls, rounds):
    actual = ruin(game, bankrolls, rounds=rounds, lengths=True)
    expected = ruin(game, bankrolls, rounds=rounds, lengths=True, exact=True)

    def check_values(values, exact_values, maximum, error):
        for value, exact_value in zip(values, exact_values, strict=True):
            assert 0 <= value <= maximum
            assert abs(Fraction(value) - exact_value) <= error

    for key in ("ends_with_everything", "broke", "most_coins"):
        check_values(getattr(actual, key), getattr(expected, key), 1, actual.error)
    check_values([actual.unfinished], [expected.unfinished], 1, actual.error)
    check_values([actual.expected_rounds], [expected.expected_rounds], rounds, actual.error)
    check_values(actual.expected_coins, expected.expected_coins, sum(bankrolls), actual.error)
    check_values(actual.lengths.ends_in_round, expected.lengths.ends_in_round, 1, actual.lengths.error)
