"""The Set up page and its drafts."""

import pytest

from tavern_solve import load_game
from tavern_solve.explorer.draft import create_draft
from tests.helpers.explorer import TWO_PLAYER_GAMES, get_element_text
from tests.helpers.fuzzing import play_random_game, run_examples


@pytest.mark.parametrize("name", TWO_PLAYER_GAMES)
def test_draft_round_trips_position(name):
    game = load_game(name)

    @run_examples(15)
    def check(draw):
        position, _ = draw(play_random_game(game, 60))
        parsed = game.position(create_draft(position).format_position())
        assert parsed.pieces() == position.pieces()
        assert parsed.turn == position.turn


def test_invalid_draft_is_shown_but_cannot_be_opened(empty_site):
    page = empty_site.get("/halatafl/setup", pieces="F:e5 G:d1", brush="F", point="e7")
    assert "2 foxes" in get_element_text(page, "validation-error")
    assert "2 foxes" in get_element_text(
        empty_site.get("/halatafl/setup", **empty_site.query, done=1), "validation-error"
    )
    empty_site.get("/halatafl/setup", pieces="F:e5 G:d1", turn="geese", done=1)
    assert load_game("halatafl").position(empty_site.query["position"]).pieces() == {"e5": "fox", "d1": "goose"}


def test_en_passant_square_is_cleared_with_its_pawn(empty_site):
    empty_site.get("/malnirala/setup", position="9k/10/10/Pp8/10/10/10/10/10/K9 w - b8", brush="p", point="b7")
    empty_site.get("/malnirala/setup", **empty_site.query, done=1)
    assert empty_site.query["position"] == "9k/10/10/P9/10/10/10/10/10/K9 w - -"


def test_en_passant_square_of_wrong_side_is_reported(empty_site):
    page = empty_site.get("/malnirala/setup", position="9k/10/10/Pp8/10/10/10/10/10/K9 b", en_passant="b8", done=1)
    assert "no white pawn has just passed b8" in get_element_text(page, "validation-error")


def test_click_edits_typed_position_and_clear_discards_it(empty_site):
    empty_site.get("/merrils/setup", text="w../.../.../....../.../.../... b 0 1", brush="B", point="a1")
    empty_site.get("/merrils/setup", **empty_site.query, done=1)
    assert empty_site.query["position"] == "w../.../.../....../.../.../b.. b 0 1"
    empty_site.get("/merrils/setup", text="invalid", clear=1)
    assert empty_site.query["pieces"] == "none"
