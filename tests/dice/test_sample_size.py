"""The likelihood-ratio test for loaded dice."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import partial

import pytest

from tavern_solve import hazard_odds, load_game, throws_to_catch
from tests.helpers.stakes import LOADED_DIE
from tests.oracles import stakes as oracle

HAZARD = load_game("hazard")


@pytest.mark.parametrize(("weight", "confidence"), [(2, 0.95), (3, 0.99), (Fraction(1, 2), 0.8), (Fraction(3, 2), 0.9)])
def test_one_loaded_face_matches_a_binomial_test(weight, confidence):
    fair = 1 / 6
    loaded = float(weight / (5 + weight))
    if weight < 1:
        fair = 1 - fair
        loaded = 1 - loaded

    def is_sufficient(die_count):
        false_positive_rate = power = 0
        for count in range(die_count, -1, -1):
            false_positive_rate += math.comb(die_count, count) * fair**count * (1 - fair) ** (die_count - count)
            if false_positive_rate > 1 - confidence:
                return power >= confidence
            power += math.comb(die_count, count) * loaded**count * (1 - loaded) ** (die_count - count)
        return False

    test, _ = hazard_odds(HAZARD, dice=(1, 1, 1, 1, 1, weight)).catches(confidence)
    assert test.throws == next(throw_count for throw_count in itertools.count(1) if is_sufficient(2 * throw_count))


def get_score_transitions(score_probabilities, total):
    return {total + score: value for score, value in score_probabilities.items()} if total > -math.inf else {}


@pytest.mark.parametrize("loaded_dice", [((1, 2, 3, 4, 5, 6), LOADED_DIE), ((0, 1, 1, 2),) * 4, ((1, 0, 0, 0),) * 4])
def test_error_rates_match_direct_convolution(loaded_dice):
    test = throws_to_catch(loaded_dice)
    fair_dice = ((1,) * len(loaded_dice[0]),) * len(loaded_dice)
    for dice_set, reported_rate in ((loaded_dice, test.caught), (fair_dice, test.false_alarm)):
        score_probabilities = Counter()
        for faces, probability in oracle.list_throws(dice_set):
            score = test.scores.get(",".join(map(str, sorted(faces, reverse=True))), -math.inf)
            score_probabilities[score] += float(probability)
        totals = {0: 1}
        for _ in range(test.throws):
            totals = oracle.advance_distribution(totals, partial(get_score_transitions, score_probabilities))
        rejection_rate = sum(probability for total, probability in totals.items() if total >= test.threshold)
        assert rejection_rate == pytest.approx(reported_rate, abs=1e-8)
    assert test.false_alarm <= 0.05
    assert test.caught >= 0.95


def test_nearly_fair_dice_get_a_normal_approximation():
    checked, estimated = (throws_to_catch(((weight,) * 5 + (weight + 1,),) * 2) for weight in (40, 400))
    assert (checked.checked, estimated.checked, estimated.caught) == (True, False, None)
    assert estimated.throws / checked.throws == pytest.approx(100, rel=0.03)
    assert throws_to_catch(HAZARD.fair_dice) is None
