"""The rulebooks and the printed rules keep the source's rules apart from our readings."""

import re

import pytest

from tavern_solve import load_game
from tavern_solve.reports.html import render_rules


def split_printed_rules(name, **rules):
    """Return the text that is attributed to the source, and the text that is marked as a reading."""
    page = " ".join(render_rules(load_game(name, **rules)).split())
    marked = r"<i>(.*?)&#8224;</i>"
    return re.sub(rf'{marked}|<b class="house">.*?</b>', "", page), " ".join(re.findall(marked, page))


def test_hazard_payout_is_a_rule_of_the_source():
    rulebook = load_game("hazard").rulebook
    assert "an equal amount of the caster's money" in " ".join(rulebook.rules)
    assert "losing caster" not in " ".join(rulebook.readings)
    source_text, reading_text = split_printed_rules("hazard")
    assert "the caster matches each one" in source_text
    assert reading_text == "The winner keeps the dice."


def test_shared_payout_is_printed_as_a_house_rule():
    assert "keep their stakes" not in " ".join(split_printed_rules("hazard", payout="shared"))


@pytest.mark.parametrize("printed", [False, True])
def test_ad_elta_stelpur_steps_are_the_sources_and_their_compulsion_is_a_reading(printed):
    rulebook = load_game("ad-elta-stelpur").rulebook
    source_text, reading_text = (
        split_printed_rules("ad-elta-stelpur") if printed else map(" ".join, (rulebook.rules, rulebook.readings))
    )
    assert "may move" in source_text
    assert "moves two counters" in source_text
    assert "every step" in reading_text
    assert "take several" in reading_text
    assert "every step" not in source_text


def test_rules_command_does_not_call_the_source_silent_on_steps(cli):
    output = " ".join(cli("rules", "ad-elta-stelpur").out.split())
    assert 'The source says that counters "may" move.' in output
    assert "silent" not in output
