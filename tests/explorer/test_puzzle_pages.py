"""Supplied and generated puzzles."""

import re

from tavern_solve import load_game, make_puzzles
from tavern_solve.reports.booklet import booklet
from tests.helpers.explorer import SAME_ORIGIN_HEADERS, ExplorerClient, get_element_text


def test_puzzle_accepts_only_its_solution(tmp_path):
    (puzzle,) = make_puzzles(load_game("merrils"), 1, depth=3, seed=1, threads=1)
    site = ExplorerClient(tmp_path, puzzles=[puzzle])
    key, reply, last = puzzle.solution
    wrong_move = next(move for move in puzzle.position.legal_moves() if move != key)
    assert puzzle.task in site.get("/puzzles")
    assert f"{wrong_move} is not it" in get_element_text(site.get("/puzzles/1", play=wrong_move), "verdict")
    assert f"The answer is {reply}" in get_element_text(site.get("/puzzles/1", play=key.upper()), "verdict")
    assert "Solved" in get_element_text(site.get("/puzzles/1", **site.query, play=last), "verdict")
    site.get("/puzzles/1", 400, moves=wrong_move)
    site.get("/puzzles/2", 404)


def test_booklet_and_explorer_number_puzzles_in_file_order(tmp_path):
    first, third = make_puzzles(load_game("merrils"), 2, depth=3, seed=1, threads=1)
    (second,) = make_puzzles(load_game("halatafl"), 1, depth=3, seed=1, threads=1)
    puzzles = [first, second, third]
    site = ExplorerClient(tmp_path, puzzles=puzzles)
    page = booklet(puzzles)
    for ordinal, puzzle in enumerate(puzzles, 1):
        assert get_element_text(site.get(f"/puzzles/{ordinal}"), "position") == str(puzzle.position)
        assert get_element_text(page, f"puzzle-{ordinal}").startswith(f"{ordinal} {puzzle.task}")
        assert get_element_text(page, f"hint-{ordinal}") == puzzle.hint
        assert puzzle.id in get_element_text(page, f"solution-{ordinal}")
    # The browser numbers the hints by their order in the list.
    assert re.findall(r'id="hint-(\d)"', page) == re.findall(r'id="solution-(\d)"', page) == ["1", "2", "3"]


def test_seeded_puzzle_matches_api(empty_site):
    (puzzle,) = make_puzzles(load_game("merrils"), 1, depth=3, seed=4, threads=1)
    page = empty_site.get("/merrils/puzzles", seed=4, kind="win2", show="solution")
    assert (get_element_text(page, "position"), get_element_text(page, "solution")) == (
        str(puzzle.position),
        " ".join(puzzle.solution),
    )


def test_race_puzzles_offer_to_build_their_endings(empty_site):
    path = "/ad-elta-stelpur/puzzles?rule.counters=2&seed=1"
    assert get_element_text(empty_site.get(path), "build")
    assert empty_site.client.post(path, headers=SAME_ORIGIN_HEADERS).status_code == 303
    assert "best way" in get_element_text(empty_site.get(path), "turn")
