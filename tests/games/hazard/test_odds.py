"""The odds of Hazard, compared with the reference data and the naive rules."""

from fractions import Fraction

import pytest

from tavern_solve import hazard_odds, load_game
from tavern_solve.games.hazard.game import CRAPS_RULES
from tests.helpers.stakes import REFERENCE, index_by_seat, make_random_variant
from tests.oracles import stakes as oracle

HAZARD = load_game("hazard")


@pytest.mark.parametrize("entry", REFERENCE["hazard"])
def test_odds_match_reference(entry):
    odds = hazard_odds(HAZARD, dice=entry["face_weights"]).as_json()
    assert (odds["caster_wins"], odds["expected_throws"]) == (entry["caster_wins"], entry["expected_throws"])
    assert odds["by_mark"] == entry["caster_wins_given_mark"]


def test_craps_rules_give_the_known_odds():
    odds = hazard_odds(load_game("hazard", **CRAPS_RULES))
    assert (odds.caster_wins, odds.expected_throws) == (Fraction(244, 495), Fraction(557, 165))


@pytest.mark.parametrize("seed", range(8))
def test_odds_match_oracle(seed):
    rules, dice_sets = make_random_variant("hazard", seed, 2)
    odds = hazard_odds(load_game("hazard", **rules), dice=index_by_seat(dice_sets))
    get_transitions = oracle.create_throw_transitions("hazard", rules, dice_sets)
    start = ((1, 1), 0, None)
    won = ((2, 0), 0, None)
    visits = oracle.compute_visits(start, get_transitions)
    assert (odds.caster_wins, odds.expected_throws) == (visits[won], sum(visits.values()) - 1)
    assert odds.by_mark == {mark: oracle.compute_visits(((1, 1), 0, mark), get_transitions)[won] for mark in odds.marks}
    distribution = {start: 1}
    for probability in odds.ends_on_throw[:4]:
        distribution = oracle.advance_distribution(distribution, get_transitions)
        assert probability == sum(distribution.pop(state) for state in list(distribution) if 0 in state[0])


def test_expected_gains():
    win = Fraction(907, 1836)
    loss = 1 - win
    odds = hazard_odds(HAZARD, stakes="3, 2, 0.5")
    assert odds.expected_gain["matched"] == [(win - loss) * Fraction(5, 2), (loss - win) * 2, (loss - win) / 2]
    assert odds.expected_gain["shared"] == [win * 5 / 2 - loss * 3, loss * 3 / 2 - win * 2, loss * 3 / 2 - win / 2]
    assert odds.long_run_gain["matched"][0] == (win - loss) * (Fraction(5, 2) - 3 - 3) / 3

    # A seat that wins 3 games in 4 keeps the dice for 4 games on average, and one that never wins for 1.
    game = load_game("hazard", first_wins=[3, 4], first_loses=[2])
    odds = hazard_odds(game, dice=["1,1,0,0,0,0", "1,0,0,0,0,0"])
    assert odds.long_run_gain["matched"] == [Fraction(3, 5), Fraction(-3, 5)]
    assert hazard_odds(game, dice={2: "0,1,0,0,0,0"}).long_run_gain["shared"] == [-1, 1]


@pytest.mark.parametrize(("first_loses", "later_wins"), [("[2,3,12]", "[]"), ("12, 3 and 2", "none"), ("2 3 12", "")])
def test_rules_are_accepted_in_any_spelling(cli, first_loses, later_wins):
    rules = [f"first_loses={first_loses}", f"later-wins={later_wins}", "later_loses=7", "payout=Shared"]
    assert cli("odds", "hazard", *(f"--rule={rule}" for rule in rules), "--json").json["caster_wins"] == "244/495"


def test_odds_command(cli):
    odds = cli("odds", "hazard", "--json").json
    assert (odds["caster_wins"], odds["by_mark"]["6"], odds["expected_throws"]) == ("907/1836", "7/17", "677/255")
    assert cli("odds", "hazard", "--dice", "1,1,1,1,1,2", "--json").json["catch"][0]["throws"] == 69


@pytest.mark.parametrize(
    ("options", "expected_order"),
    [
        ([], ["source's rule (payout=matched)", "-0.08388", "house rule (payout=shared)", "+2.95207"]),
        (["--rule", "payout=shared"], ["(payout=shared)", "+2.95207", "(payout=matched)", "-0.08388"]),
    ],
)
def test_report_lists_the_active_payout_first(cli, options, expected_order):
    output = cli("odds", "hazard", "--stakes", "1,2,5", *options).out
    assert sorted(expected_order, key=output.index) == expected_order
