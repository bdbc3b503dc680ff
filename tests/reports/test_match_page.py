"""The charts of a match report agree with its headline."""

import re

import pytest

from tavern_solve import match, match_report


def play_illegal_move(position, moves, rng):
    return "not a move"


def read_chart_table(page, title):
    """Return the cells of the table under the chart whose title starts with `title`."""
    figure = re.search(rf"<figcaption>{title}.*?</figure>", page, flags=re.S)[0]
    return [re.findall(r"<t[hd].*?>(.*?)</t[hd]>", row) for row in re.findall(r"<tr>(.*?)</tr>", figure)]


def play_match(*players):
    return match("merrils", *players, games=12, seed=1, in_process=True)


@pytest.mark.parametrize(
    ("players", "headline", "field", "series"),
    [
        (("random", play_illegal_move), "at least", "elo_low", "95% interval, bottom"),
        ((play_illegal_move, "random"), "at most", "elo_high", "95% interval, top"),
    ],
)
def test_sweep_is_charted_as_the_bound_in_the_headline(players, headline, field, series):
    result = play_match(*players)
    bound = getattr(result.pairing.elo_estimate, field)
    page = match_report(result)
    assert f"<dd>{headline} {bound:+.1f}</dd>" in page
    headings, *_, last_row = read_chart_table(page, "Elo of")
    assert headings == ["pairs", series]
    assert last_row == ["6", f"{bound:.3g}"]


def test_mixed_result_is_charted_with_its_estimate_and_both_ends():
    result = play_match("random:name=A", "random:name=B")
    estimate = result.pairing.elo_estimate
    headings, *_, last_row = read_chart_table(match_report(result), "Elo of")
    assert headings == ["pairs", "Elo", "95% interval, top", "95% interval, bottom"]
    expected = [6, estimate.elo, estimate.elo_high, estimate.elo_low]
    assert list(map(float, last_row)) == pytest.approx(expected, rel=0.005)


def test_sweep_in_a_tournament_is_charted_as_a_bound():
    result = play_match("random:name=A", "random:name=B", play_illegal_move)
    bound = result.standings[-1].strength.elo_high
    page = match_report(result)
    assert read_chart_table(page, "Elo against")[-1] == [
        "play_illegal_move",
        f"at most {bound:+.1f}",
        f"-inf to {bound:.3g}",
    ]
    assert not re.search(r"\bnan\b", page)
