"""The `alone` command."""

import pytest

SMALL_GAME = ["ahnu-and-dhivu", "--rule", "holes=10", "--rule", "pieces=2"]


def test_alone_prints_expected_turns_and_giveaway(cli):
    assert cli("alone", "ahnu-and-dhivu", "--json").json["expected_turns"] == pytest.approx(65.29519164964383)
    result = cli("alone", *SMALL_GAME, "--giveaway", "--roll", 5, "--json").json
    assert result["moves"][0]["move"] == "5:enter"
    giveaway = result["playing_for_fewest_turns"]
    assert giveaway["white"] < giveaway["neither"] < giveaway["red"]
    assert giveaway["worst"]["position"] in cli("alone", *SMALL_GAME, "--giveaway").out
