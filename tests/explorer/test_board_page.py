"""Moves, replies and table builds on the board page."""

import re

import pytest

from tavern_solve import Tablebase, load_game
from tavern_solve.explorer.session import PLAYER_SPECS
from tests.helpers.explorer import ENDING, SAME_ORIGIN_HEADERS, ExplorerClient, get_element_text


def test_repeated_move_keeps_line_and_new_move_truncates_it(empty_site):
    line = {"moves": "1. D2 d6, 2. f4", "at": 1, "values": "off"}
    empty_site.get("/merrils", **line, play=" D6 ")
    assert empty_site.query == {"moves": "d2 d6 f4", "at": "2", "values": "off"}
    empty_site.get("/merrils", **line, play="a1")
    assert empty_site.query == {"moves": "d2 a1", "values": "off"}


@pytest.mark.parametrize("name", ["merrils", "ad-elta-stelpur"])
@pytest.mark.parametrize("strength", PLAYER_SPECS)
def test_every_strength_replies_with_legal_move(empty_site, name, strength):
    empty_site.get(f"/{name}", against=strength, seed=5, reply=1)
    assert empty_site.query["moves"] in load_game(name).start().legal_moves()


def test_best_player_selects_fastest_win(site_with_tables):
    site_with_tables.get("/merrils", position=ENDING, against="best", side="black", reply=1)
    game = load_game("merrils")
    assert str(Tablebase(game).probe(game.position(ENDING, site_with_tables.query["moves"]))) == "loss in 32"


def test_roll_cannot_be_chosen_against_program(empty_site):
    headings = {
        get_element_text(empty_site.get("/ahnu-and-dhivu", against="easy", seed=3, roll=roll), "turn")
        for roll in "0135"
    }
    (heading,) = headings
    other = "0:pass" if "worth 0" not in heading else "5:enter"
    assert "does not play the roll" in empty_site.get("/ahnu-and-dhivu", 400, against="easy", seed=3, play=other)


def test_only_small_tables_are_built_on_request(empty_site, tmp_path):
    assert "tables build" in get_element_text(empty_site.get("/merrils"), "missing-reason")
    assert empty_site.client.post("/merrils", headers=SAME_ORIGIN_HEADERS).status_code == 409
    assert not (tmp_path / "tables").exists()
    small = {"position": "ww./.../.../....../.../.../bb. w 0 0"}
    assert get_element_text(empty_site.get("/merrils", **small), "build")
    assert empty_site.client.post("/merrils", query_string=small, headers=SAME_ORIGIN_HEADERS).status_code == 303
    assert "Exact, from the tables" in empty_site.get("/merrils", **small)


def test_damaged_table_is_reported(tmp_path):
    tables = Tablebase(load_game("merrils"), tmp_path)
    tables.build("2v2")
    (tables.path / "2v2.tvt").write_bytes(b"not a table, and long enough to be read")
    page = ExplorerClient(tmp_path).get("/merrils", 409, position="ww./.../.../....../.../.../bb. w 0 0")
    assert "2v2.tvt" in get_element_text(page, "error")


def test_missing_proof_is_offered_and_built(empty_site):
    assert "Build the geese's proof" in get_element_text(empty_site.get("/halatafl"), "build")
    assert empty_site.client.post("/halatafl", headers=SAME_ORIGIN_HEADERS).status_code == 303
    page = empty_site.get("/halatafl", moves="e7")
    assert "Proven by a strategy" in get_element_text(page, "verdict")
    assert get_element_text(page, "build") is None


@pytest.mark.parametrize(
    ("name", "side", "first_point"),
    [("malnirala", "white", "a10"), ("malnirala", "black", "j1"), ("merrils", "black", "a7")],
)
def test_board_is_flipped_only_for_flipped_side_of_game(empty_site, name, side, first_point):
    page = empty_site.get(f"/{name}", against="easy", side=side)
    assert re.search(r'data-point="(\w+)"', page)[1] == first_point
