"""The values on the board page, from tables, proofs and searches."""

import pytest

from tavern_solve import RaceTablebase, Tablebase, load_game
from tests.helpers.explorer import ENDING, TWO_PLAYER_GAMES, ExplorerClient, get_element_text, parse_ratings


@pytest.mark.parametrize("name", TWO_PLAYER_GAMES)
def test_moves_are_estimated_without_tables_and_nothing_is_written(empty_site, tmp_path, name):
    start = load_game(name).start()
    roll = {"ad-elta-stelpur": ["61"], "ahnu-and-dhivu": ["5"]}.get(name, [])
    ratings = parse_ratings(empty_site.get(f"/{name}", roll=roll))
    assert sorted(ratings) == sorted(start.legal_moves(*roll))
    assert {kind for kind, _ in ratings.values()} == {"estimate"}
    for section in ("setup", "rules", "tables"):
        empty_site.get(f"/{name}/{section}")
    assert not (tmp_path / "tables").exists()


def test_table_values_and_best_line_match_api(site_with_tables):
    position = load_game("merrils").position(ENDING)
    tables = Tablebase(position.game)
    page = site_with_tables.get("/merrils", position=ENDING)
    assert parse_ratings(page) == {move: (verdict.value, str(verdict)) for move, verdict in tables.rank_moves(position)}
    assert "A win for white in 33 plies" in get_element_text(page, "verdict")
    site_with_tables.get("/merrils", position=ENDING, line=1)
    assert (site_with_tables.query["moves"].split(), site_with_tables.query["at"]) == (tables.best_line(position), "0")
    assert get_element_text(site_with_tables.get("/merrils", **site_with_tables.query, go=33), "turn").startswith(
        "White won"
    )


def test_proof_gives_bounds_and_other_moves_are_searched(shared_table_directory):
    position = load_game("halatafl").position(moves="e7")
    ranked = Tablebase(position.game).rank_moves(position)
    ratings = parse_ratings(ExplorerClient(shared_table_directory).get("/halatafl", moves="e7"))
    assert ratings[ranked[0].move] == ("win", f"win in at most {ranked[0].verdict.depth}")
    assert {ratings[move][0] for move, verdict in ranked if verdict.value == "unknown"} == {"estimate"}


def test_search_marks_proven_moves(empty_site):
    assert (
        parse_ratings(empty_site.get("/malnirala", position="k9/10/10/10/10/10/10/10/10/R3K5 w"))["a1a10"][0] == "win"
    )


def test_race_values_match_api(site_with_tables):
    position = load_game("ad-elta-stelpur", counters=2).start()
    plays = RaceTablebase(position.game).rank_moves(position, "61")
    ratings = parse_ratings(site_with_tables.get("/ad-elta-stelpur", roll="1,6", **{"rule.counters": 2}))
    assert len(ratings) == len(plays) > 2
    assert all(ratings[play.move][1].startswith(f"wins {play.wins:.2%}") for play in plays)
    assert (ratings[plays[0].move][0], ratings[plays[-1].move][0]) == ("best", "worse")
