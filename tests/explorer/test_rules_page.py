"""The form for house rules."""

import re

import pytest

from tavern_solve import game_names, load_game
from tests.helpers.explorer import get_element_text


def test_house_rules_apply_to_board_and_defaults_are_omitted(empty_site):
    page = empty_site.get("/merrils/rules", use=1, **{"rule.pieces": " 4", "rule.flying": "False"})
    assert empty_site.query == {"rule.pieces": "4"}
    assert get_element_text(page, "position").endswith("w 4 4")


@pytest.mark.parametrize("name", game_names())
def test_rules_form_round_trips_default_rules(empty_site, name):
    page = empty_site.get(f"/{name}/rules")
    text_inputs = re.findall(r'name="(rule\.\w+)" value="(.*?)"', page)
    selected = re.findall(r'name="(rule\.\w+)">.*?<option selected>(.*?)<', page)
    assert len(text_inputs + selected) == len(load_game(name).options)
    response = empty_site.client.get(f"/{name}/rules", query_string=dict(text_inputs + selected, use=1))
    assert response.location == f"/{name}"
