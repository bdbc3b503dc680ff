"""The odds of Feathers, compared with the reference data and the naive rules."""

import itertools
import shlex
from fractions import Fraction

import pytest

from tavern_solve import feathers_odds, load_game
from tavern_solve.games.feathers.game import FAIRER_RULES
from tests.helpers.stakes import REFERENCE, index_by_seat, make_random_variant
from tests.oracles import stakes as oracle

FEATHERS = load_game("feathers")


def test_odds_match_reference():
    (entry,) = REFERENCE["feathers_hands"]
    odds = feathers_odds(FEATHERS)
    assert {hand: probability * entry["out_of"] for hand, probability in odds.hands.items()} == entry["counts"]
    buzzards = {rank.hand[8:]: rank.chance * entry["out_of"] for rank in odds.by_rank if "Buzzard" in rank.hand}
    assert buzzards == entry["buzzards_by_total"]
    for entry in REFERENCE["feathers_rounds"]:
        actual = feathers_odds(FEATHERS, dice=index_by_seat(entry["face_weights_by_seat"])).as_json()
        assert (actual["wins_outright"], actual["lead_is_tied"]) == (entry["wins_outright"], entry["lead_is_tied"])


@pytest.mark.parametrize(("seed", "seat_count"), [(0, 2), (1, 3), (2, 4), (3, 5), (4, 5)])
def test_odds_match_oracle(seed, seat_count):
    rules, dice_sets = make_random_variant("feathers", seed, seat_count)
    seats = range(seat_count)
    odds = feathers_odds(load_game("feathers", **rules), dice=index_by_seat(dice_sets), hand="4 2 2 1")
    by_leaders = oracle.compute_leader_probabilities(rules, dice_sets, seats)
    ties = {leaders: probability for leaders, probability in by_leaders.items() if len(leaders) > 1}
    assert odds.wins_outright == [by_leaders[seat,] for seat in seats]
    assert odds.lead_is_tied == sum(ties.values())
    assert odds.ties_for_lead[0] == sum(probability for leaders, probability in ties.items() if 0 in leaders)
    if rules["ties"] == "split":
        expected_shares = [
            sum(probability / len(leaders) for leaders, probability in by_leaders.items() if seat in leaders)
            for seat in seats
        ]
    else:
        get_transitions = oracle.create_throw_transitions("feathers", rules, dice_sets)
        visits = oracle.compute_visits(((1,) * seat_count, 0, None), get_transitions)
        expected_shares = [visits[tuple(seat_count * (seat == winner) for seat in seats), 0, None] for winner in seats]
    assert odds.pot_share == expected_shares

    fixed_dice = tuple(tuple(int(face == fixed_face) for face in range(1, 5)) for fixed_face in (4, 2, 2, 1))
    assert odds.given_hand.wins == oracle.compute_leader_probabilities(rules, [fixed_dice, *dice_sets[1:]], seats)[0,]


def test_twelve_players_and_rank_inversions():
    odds = feathers_odds(FEATHERS, players=12, hand="eagle")
    assert odds.pot_share == [Fraction(1, 12)] * 12
    assert odds.given_hand.wins == Fraction(232, 256) ** 11
    assert ("Eagle", "Falcon", 24) in [tuple(vars(inversion).values()) for inversion in odds.disagreements]
    throws = [faces for faces, _ in oracle.list_throws(FEATHERS.fair_dice)]
    inversion_count = sum(
        oracle.compute_strength(oracle.FEATHERS_RULES, first) > oracle.compute_strength(oracle.FEATHERS_RULES, second)
        for first, second in itertools.product(throws, repeat=2)
        if odds.hands[oracle.classify_hand(first)] > odds.hands[oracle.classify_hand(second)]
    )
    assert odds.rarer_hand_loses == Fraction(2 * inversion_count, 256**2)
    fairer_odds = odds.fairer()
    assert fairer_odds.game == load_game("feathers", **FAIRER_RULES)
    assert fairer_odds.disagreements == []
    assert fairer_odds.lead_is_tied < odds.lead_is_tied


def test_pot_share_is_omitted_for_too_many_different_dice():
    odds = feathers_odds(FEATHERS, dice={seat: (1, 1, 1, seat) for seat in range(1, 13)})
    assert odds.pot_share is None
    assert sum(odds.wins_outright) + odds.lead_is_tied == 1


def test_rules_are_accepted_in_any_spelling(cli):
    game = load_game("feathers", order="falcon > EAGLE > crow > chicken > buzzard > pigeon", by_total=["crow"])
    assert cli("odds", *shlex.split(game.cli_arguments), "--json").json["rules"]["order"][:2] == ["Falcon", "Eagle"]


def test_odds_command(cli):
    odds = cli("odds", "feathers", "--hand", "Buzzard", "--compare", "--json").json
    assert (odds["hands"]["Eagle"], odds["lead_is_tied"]) == ("3/32", "5107/32768")
    assert (odds["given_hand"]["chance"], odds["fairer"]["disagreements"]) == ("75/128", [])
    assert "Eagle beats Falcon, yet is 24 times as common" in cli("odds", "feathers").out
