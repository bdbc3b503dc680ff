"""The contents and pagination of booklets."""

import re
from random import Random

import pytest

from tavern_solve import InputError, Puzzle, booklet, load_game
from tests.helpers.printing import count_pdf_pages, extract_text


def make_random_puzzles(name, count):
    """Return unverified puzzles, which are enough to test the layout."""
    rng = Random(1)
    position = load_game(name).start()
    puzzles = []
    while len(puzzles) < count:
        move = rng.choice(position.legal_moves())
        puzzles.append(Puzzle(f"<{len(puzzles)}>", position, "best" if ":" in move else "save", 4, (move,), (move,)))
        position = position.play(move)
    return puzzles


def test_booklet_has_hints_and_solutions_at_end(tmp_path):
    puzzles = make_random_puzzles("merrils", 2) + make_random_puzzles("ad-elta-stelpur", 1)
    page = booklet(iter(puzzles), tmp_path / "out.html", title="<Fair & Foul>")
    assert page == (tmp_path / "out.html").read_text("utf-8")
    assert "<Fair" not in page
    assert not re.search(r'(?:src|href)="(?!#|data:)|url\(|<script', page)
    front, hints, solutions = re.split(r"<h2>(?:Hints|Solutions)</h2>", page)
    assert all(
        puzzle.task in extract_text(front) and puzzle.solution[0] in extract_text(solutions) for puzzle in puzzles
    )
    assert puzzles[0].hint in extract_text(hints)
    assert puzzles[0].hint not in extract_text(front)
    names = re.findall(r' id="([^"]+)"', page)
    assert len(names) == len(set(names))
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(names)
    with pytest.raises(InputError, match="at least one"):
        booklet([])


@pytest.mark.parametrize("name", ["nine-mens-morris", "halatafl", "malnirala", "ad-elta-stelpur", "ahnu-and-dhivu"])
def test_booklet_page_count(name, browser):
    browser.set_content(booklet(make_random_puzzles(name, 10)))
    assert count_pdf_pages(browser) == [6, 6]  # the rules, two of puzzles, the hints and two of solutions
