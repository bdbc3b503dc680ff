"""The contents and pagination of handouts, with every game's advice."""

import re

import pytest

from tavern_solve import Tablebase, game_names, handout, load_game
from tavern_solve.reports import advice
from tavern_solve.reports.html import render_rules
from tests.helpers.printing import compute_advice, count_pdf_pages, extract_text

HOUSE_RULES = {
    "merrils": {"pieces": 4, "min_pieces": 3, "flying": True, "mills_safe": False},
    "nine-mens-morris": {"pieces": 3, "min_pieces": 9, "flying": False, "mills_safe": True},
    "halatafl": {
        "diagonals": "all",
        "geese_diagonal": False,
        "multi_jump": True,
        "stalled_geese": "lose",
        "min_geese": 18,
    },
    "malnirala": {"cross": [], "start": "k9/10/10/10/10/10/10/10/10/KR8 b - -"},
    "hazard": {"first_wins": [], "first_loses": [], "later_wins": [4, 5], "later_loses": [], "payout": "shared"},
    "feathers": {
        "ties": "split",
        "order": "Pigeon Chicken Crow Buzzard Falcon Eagle",
        "by_total": "Eagle Falcon Buzzard Crow Chicken Pigeon",
    },
    "ad-elta-stelpur": {"counters": 1},
    "ahnu-and-dhivu": {"holes": 6, "pieces": 6, "must_move": False},
}
MILLIMETRE = 96 / 25.4


@pytest.fixture
def short_build_limit(monkeypatch):
    """Lower the build limit so far that only the smallest tables are built."""
    monkeypatch.setattr(advice, "MAX_BUILD_SECONDS", 0.15)


@pytest.mark.parametrize("name", game_names())
def test_every_option_changes_printed_rules(name):
    def render(**changes):
        return render_rules(load_game(name, **changes))

    assert "&#8224;" in render()
    assert "&#8225;" not in render()
    assert HOUSE_RULES[name].keys() == load_game(name).rules.keys()
    for option, value in HOUSE_RULES[name].items():
        assert "&#8225;" in render(**{option: value}), option
        assert extract_text(render(**{option: value})).replace("\u2021", "").replace("\u2020", "") != extract_text(
            render()
        ).replace("\u2020", "")


def test_stake_game_advice_follows_rules():
    assert "907 games in 1,836" in extract_text(handout(load_game("hazard")))
    craps = compute_advice(load_game("hazard", first_loses=[2, 3, 12], later_wins=[], later_loses=[7]))
    assert "244 games in 495" in craps.sentences[0]
    assert [4, 3, "mark", "33.3%", "2 to 1"] in craps.cards[0].rows
    hands = compute_advice(load_game("feathers")).cards[0].rows
    assert hands[0][:3] == ["Eagle", 24, f"{232 / 256:.0%}"]
    assert sum(row[1] for row in hands) == 256


def test_mills_advice_matches_tables(build_tables):
    tables = build_tables("merrils", {"pieces": 4}, "0+4v0+4")
    result = compute_advice(tables.game)
    assert result.sentences[0] == "With best play black wins, within 15 moves. No first move changes that result."
    stats = tables.stats("4v3")
    total = stats.wins + stats.draws + stats.losses
    assert result.cards[0].rows[1][1] == f"{100 * stats.wins / total:.0f} / {100 * stats.losses / total:.0f}"
    assert not result.build_command


def test_malnirala_advice_depends_on_cross(short_build_limit):
    def get_lone_bishop_row(**rules):
        Tablebase(game := load_game("malnirala", **rules)).build("KBvK")
        return next(row for row in compute_advice(game).cards[0].rows if row[0] == "Bishop v king")

    assert get_lone_bishop_row()[1:] == ["100.0%", "0.0%", "0.0%", 30]
    assert float(get_lone_bishop_row(cross=[])[2].rstrip("%")) > 81


def test_race_advice():
    ring = compute_advice(load_game("ad-elta-stelpur", counters=2))
    assert "53.7%" in ring.sentences[0]
    hits = dict(zip(ring.cards[0].headings, ring.cards[0].rows[0], strict=True))
    assert (hits[1], hits[6], hits[7], 9 in hits) == (11, 12, 2, False)
    assert "65.3 turns" in " ".join(compute_advice(load_game("ahnu-and-dhivu")).sentences)


def test_advice_omits_results_without_tables(cli, short_build_limit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, claim in (
        ("merrils", "is a draw."),
        ("halatafl", "geese win, wherever"),
        ("ad-elta-stelpur", "white wins"),
    ):
        run = cli("handout", name, "--tables", tmp_path / "none", "--json")
        assert f"tavern-solve solve {name}" in run.err
        assert claim not in extract_text((tmp_path / run.json["file"]).read_text("utf-8"))
    assert cli("handout", "hazard", "--out", "-").out.startswith("<!doctype html>")
    assert (
        cli("handout", "hazard", "--out", "no/such.html").status
        == cli("handout", "hazard", "--out", "a.pdf").status
        == 2
    )


@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.parametrize("name", game_names())
def test_handout_is_one_page(name, changed, short_build_limit, browser):
    browser.set_content(handout(load_game(name, **HOUSE_RULES[name] if changed else {})))
    assert count_pdf_pages(browser) == [1, 1]
    assert browser.locator("figure").bounding_box()["height"] > 110 * MILLIMETRE
    assert browser.evaluate("[...document.querySelectorAll('main, .words')].every(e => e.scrollWidth <= e.clientWidth)")


def test_handout_omits_advice_over_memory_limit(cli, tmp_path):
    run = cli("handout", "halatafl", "--memory", "1MB", "--tables", tmp_path, "--out", "-")
    assert (run.status, "solve halatafl" in run.err) == (0, True)
    assert not re.search("best play the geese win|not proven", extract_text(run.out))
