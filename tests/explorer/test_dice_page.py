"""The stake games' odds page."""

import pytest

from tavern_solve import hazard_odds, load_game, ruin
from tests.helpers.explorer import get_element_text


def test_odds_page_matches_api(empty_site):
    game = load_game("hazard")
    dice = {2: "1,1,1,1,2,1"}
    page = empty_site.get("/hazard", face5=2, seat=2, bankrolls="5, 7")
    assert "49.40% (907/1836)" in page and "To catch" in page
    assert f"{float(hazard_odds(game, dice=dice).wins_as_caster[1]):.1%}" in page
    assert f"on average</dt><dd>{ruin(game, '5,7', dice=dice).expected_rounds:,.1f}<" in page
    assert "Is broke at the end" in empty_site.get("/feathers", dice="1,1,1,2+fair+fair+fair", seat="all", rounds=20)


@pytest.mark.parametrize(
    ("user_input", "expected"), [("1,5", "1.5"), (" 1,05", "1.05"), ("0,125", "0.125"), (",5", ".5")]
)
def test_weight_accepts_decimal_comma(empty_site, user_input, expected):
    assert empty_site.get("/hazard", face5=user_input, bankrolls="2,2") == empty_site.get(
        "/hazard", face5=expected, bankrolls="2,2"
    )


def test_dice_text_is_accepted_with_default_weights(empty_site):
    query = {"dice": "1,1,1,1,1,2+fair", "bankrolls": "2,2"}
    assert empty_site.get("/hazard", **query, face1="1", face2="") == empty_site.get("/hazard", **query)


def test_session_over_limits_names_command(empty_site):
    page = empty_site.get("/hazard", bankrolls="900,900,900")
    assert "tavern-solve ruin hazard --bankrolls 900,900,900" in get_element_text(page, "note")
    assert "907/1836" in page
