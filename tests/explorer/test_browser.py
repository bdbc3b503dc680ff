"""The explorer in Chromium. These skip where there is none, unless TAVERN_SOLVE_NEED_BROWSER is set."""

import os
import re
import shutil
from urllib.parse import urlencode

import pytest

from tavern_solve import RaceTablebase, Tablebase, game_names, load_game, make_puzzles
from tavern_solve.explorer import Explorer
from tavern_solve.explorer.interactive_board import list_click_paths
from tests.helpers.explorer import ENDING

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
if not os.environ.get("TAVERN_SOLVE_NEED_BROWSER"):
    pytest.importorskip("playwright")
    pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

from playwright.sync_api import expect, sync_playwright  # noqa: E402

CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture(scope="module")
def puzzle():
    return make_puzzles(load_game("merrils"), 1, depth=3, seed=1, threads=1)[0]


@pytest.fixture(scope="module")
def site(shared_table_directory, puzzle):
    Tablebase(load_game("merrils"), shared_table_directory).build("4v3")
    RaceTablebase(load_game("ad-elta-stelpur"), shared_table_directory).build("2v2")
    with Explorer(port=0, tables=shared_table_directory, puzzles=[puzzle]) as explorer:
        yield explorer.url().rstrip("/")


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "TAVERN_SOLVE_NEED_BROWSER is set, and there is no chromium on PATH"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS) as browser,
    ):
        yield browser


@pytest.fixture
def open_page(browser, site):
    """Provide a function that opens a page. A script error, CSP violation or external request fails the test."""
    errors = []

    def open_path(path, phone=False, **query):
        device_options = {"viewport": {"width": 360, "height": 740}, "has_touch": True} if phone else {}
        page = browser.new_page(base_url=site, **device_options)
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.on("request", lambda request: request.url.startswith(site) or errors.append(request.url))
        page.goto(f"{path}?{urlencode(query)}")
        return page

    expect.set_options(timeout=15_000)
    yield open_path
    for context in browser.contexts:
        context.close()
    assert not errors


def click_points(page, points):
    for point in points.split():
        page.click(f"#at-{point}")


def expect_moves(page, moves):
    expect(page.locator(".history button")).to_have_text(moves.split())


def test_move_shows_its_value_and_the_history_buttons_work(open_page):
    page = open_page("/merrils", position=ENDING)
    game = load_game("merrils")
    click_points(page, "e3")
    expect(page.locator("#at-d3")).to_have_text("W33")
    expect(page.locator("#at-d3")).to_have_attribute("aria-label", "d3, win in 33")
    click_points(page, "d3")
    after = str(game.position(ENDING, "e3-d3"))
    position_element = page.locator("#position")
    expect(position_element).to_have_text(after)
    assert "moves=e3-d3" in page.url
    for step, position in [
        (page.go_back, ENDING),
        (page.go_forward, after),
        (page.reload, after),
        (lambda: page.click("#back"), ENDING),
        (lambda: page.keyboard.press("ArrowRight"), after),
    ]:
        step()
        expect(position_element).to_have_text(position)


def test_mill_is_tapped_on_a_phone(open_page):
    page = open_page("/merrils", phone=True, position="ww./.../.../.....w/.../.../bb. w 0 0")
    for point in ("a7", "g4", "g7"):  # the first choice of piece is changed
        page.tap(f"#at-{point}")
    expect(page.locator(".point.next")).to_have_count(2)
    page.tap("#at-d1")
    expect_moves(page, "g4-g7xd1")


def test_promotion_asks_for_the_piece(open_page):
    page = open_page("/malnirala", position="9k/P9/10/10/10/10/10/10/10/K9 w", values="off")
    click_points(page, "a9 a10")
    page.get_by_role("button", name="Promote to a bishop").click()
    expect_moves(page, "a9a10b")


def test_fox_may_stop_or_continue_jumping(open_page):
    position = ".../.../.f./....g..../........./....g..../.../.../g.. f"
    page = open_page("/halatafl", position=position, values="off", **{"rule.multi_jump": "true"})
    click_points(page, "e7 e5")
    page.get_by_role("button", name="Stop here").click()
    expect_moves(page, "e7xe5")
    page.go_back()
    expect_moves(page, "")
    click_points(page, "e7 e5 e3")
    expect_moves(page, "e7xe5xe3")


def test_keyboard_navigation_plays_moves(open_page):
    page = open_page("/merrils", position=ENDING)
    while not page.locator(".point:focus").count():
        page.keyboard.press("Tab")
    for key, point in [("ArrowUp", "g7"), ("ArrowRight", "e3"), ("Enter", "d3"), ("Escape", "e3"), ("Enter", "d3")]:
        page.keyboard.press(key)
        expect(page.locator(f"#at-{point}")).to_be_focused()
    page.keyboard.press("Space")
    expect_moves(page, "e3-d3")
    expect(page.locator(".point.next:focus")).to_have_count(1)
    page.fill("#move-input", "a1-a4")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("a1-a4 is not legal")


def test_program_replies_and_the_back_button_undoes_both_moves(open_page):
    page = open_page("/merrils", values="off")
    page.select_option("[name=against]", "easy")
    page.click("#start")
    expect(page.get_by_text("Stop and explore")).to_be_visible()
    click_points(page, "d2")
    expect(page.locator(".history button")).to_have_count(2)
    expect(page.locator(".badge")).to_have_count(0)
    page.go_back()
    expect_moves(page, "")


def test_program_replies_to_a_repeated_move(open_page):
    page = open_page("/merrils", against="medium", seed=1)
    history = page.locator(".history button")
    for ply_count in (2, 4):
        page.locator("#moves button").first.click()
        expect(history).to_have_count(ply_count)
    moves = history.all_text_contents()
    for ply in (3, 2):
        page.click("#back")
        expect(page.locator(f"#ply-{ply}")).to_have_attribute("aria-current", "step")
    click_points(page, moves[2])
    expect(page.locator("#ply-4")).to_have_attribute("aria-current", "step")
    expect_moves(page, " ".join(moves))
    expect(page.locator("#turn")).to_have_text("White to move")


def test_program_replies_after_the_best_line_is_added(open_page):
    page = open_page("/merrils", position=ENDING, against="best", values="on")
    page.click("#line")
    expect(page.locator(".history button")).to_have_count(33)
    click_points(page, "e3 d3")
    expect(page.locator(".history button")).to_have_count(2)
    expect(page.locator("#turn")).to_have_text("White to move")


@pytest.mark.parametrize("values", ["on", "off"])
def test_earlier_turn_of_the_program_is_read_only_until_it_is_asked_to_move(open_page, values):
    page = open_page("/merrils", moves="d2 d6 f4 b4", at=1, against="easy", values=values)
    expect(page.locator("#turn")).to_have_text("Black to move")
    expect(page.locator(".point:enabled, #moves button:enabled, #move-input")).to_have_count(0)
    expect(page.locator("#moves .badge:visible")).to_have_count(23 if values == "on" else 0)
    page.click("#reply")
    expect(page.locator(".history button")).to_have_count(2)
    expect(page.locator("#turn")).to_have_text("White to move")


def test_race_is_played_by_clicks(open_page):
    page = open_page("/ad-elta-stelpur", **{"rule.counters": 1})
    page.click("#roll-61")
    expect(page.locator("#turn")).to_have_text("White throws 6-1")
    click_points(page, "1 7 7 8")
    expect(page.locator("#position")).to_have_text(".......w....r........... r")
    page = open_page("/ahnu-and-dhivu", roll=5, values="off")
    click_points(page, "white-0 white-1")
    expect_moves(page, "5:enter")


def test_position_is_set_up_under_house_rules(open_page):
    page = open_page("/nine-mens-morris/rules")
    page.select_option("#rule-min_pieces", "1")
    page.get_by_text("Use these rules").click()
    expect(page.locator(".house-rules")).to_contain_text("min_pieces = 1")
    page.get_by_role("link", name="Set up").click()
    page.click("#clear")
    expect(page.locator("#white-hand")).to_have_value("0")
    for side, point in [("white", "a1"), ("black", "g7")]:
        page.check(f"#brush-{side}")
        click_points(page, point)
        expect(page.locator(f"#at-{point}")).to_have_attribute("aria-label", f"{side} on {point}")
    page.select_option("#next-turn", "black")
    page.click("#done")
    expect(page.locator("#position")).to_have_text("..b/.../.../....../.../.../w.. b 0 0")
    expect(page.locator("#turn")).to_have_text("Black to move")


@pytest.mark.parametrize("button", ["Open", "Explore this position"])
def test_setup_applies_the_changed_side_and_hand(open_page, button):
    page = open_page("/merrils/setup", position=ENDING)
    page.select_option("#next-turn", "black")
    page.select_option("#white-hand", "2")
    page.get_by_role("button", name=button).click()
    expect(page.locator("#position")).to_have_text(ENDING.replace("w 0 0", "b 2 0"))


@pytest.mark.parametrize("button", ["Open", "Explore this position"])
def test_setup_opens_typed_text_unless_a_changed_field_contradicts_it(open_page, button):
    page = open_page("/merrils/setup")
    page.fill("#text", ENDING)
    page.select_option("#next-turn", "black")
    page.get_by_role("button", name=button).click()
    expect(page.locator("#alert")).to_contain_text("The side to move is white in the typed position")
    page.select_option("#next-turn", "white")
    page.get_by_role("button", name=button).click()
    expect(page.locator("#position")).to_have_text(ENDING)


@pytest.mark.parametrize("button", ["Open", "Explore this position"])
def test_setup_keeps_the_en_passant_square(open_page, button):
    page = open_page("/malnirala", position="9k/10/10/Pp8/10/10/10/10/10/K9 w - b8", values="off")
    page.get_by_role("link", name="Set up").click()
    page.check("#brush-white-king")
    for point, label in [("a1", "a1"), ("b1", "white king on b1")]:  # White has no king between the clicks
        click_points(page, point)
        expect(page.locator(f"#at-{point}")).to_have_attribute("aria-label", label)
    page.get_by_role("button", name=button).click()
    expect(page.locator("#position")).to_have_text("9k/10/10/Pp8/10/10/10/10/10/1K8 w - b8")


def test_setup_sets_and_clears_the_en_passant_square(open_page):
    board = "9k/10/10/Pp8/10/10/10/10/10/K9"
    for initial, field, value, expected in [
        ("w - -", "#en-passant", "b8", "w - b8"),
        ("w - b8", "#en-passant", "none", "w - -"),
        ("w - b8", "#next-turn", "black", "b - -"),
    ]:
        page = open_page("/malnirala/setup", position=f"{board} {initial}")
        page.select_option(field, value)
        page.click("#done")
        expect(page.locator("#position")).to_have_text(f"{board} {expected}")


def test_puzzle_is_solved_by_clicks(open_page, puzzle):
    page = open_page("/puzzles/1")
    page.click("#show-hint")
    expect(page.locator("#hint")).to_have_text(puzzle.hint)
    for (position, _, accepted), expected_text in zip(puzzle.questions(), ["Right", "Solved"], strict=True):
        click_points(page, " ".join(list_click_paths(position, None, accepted[-1:])[0].clicks))
        expect(page.locator("#verdict")).to_contain_text(expected_text)


def test_dice_are_loaded(open_page):
    page = open_page("/hazard")
    expect(page.locator("main")).to_contain_text("907/1836")
    page.fill("#face5", "2")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("1,1,1,1,2,1 at seat 1")
    expect(page.locator("main")).not_to_contain_text("907/1836")


def test_odds_page_shows_only_the_weights_that_it_uses(open_page):
    page = open_page("/hazard", face5=2)
    page.click("#differing summary")
    page.fill("#dice", "1,1,1,1,1,3+fair")
    expect(page.locator("#face5")).to_have_value("")
    page.click("#compute")
    expect(page.locator("main")).to_contain_text("1,1,1,1,1,3+fair at seat 1")
    expect(page.locator("#face5")).to_have_value("")
    page.fill("#face2", "1,5")
    expect(page.locator("#dice")).to_have_value("")
    expect(page.locator("#face5")).to_have_value("1")
    page.click("#compute")
    expect(page.locator("main")).to_contain_text("2,3,2,2,2,2 at seat 1")
    expect(page.locator("#face2")).to_have_value("1.5")


def test_link_from_another_site_waits_to_be_confirmed(browser, site):
    with browser.new_page() as page:
        page.goto(f"data:text/html,<a href='{site}/merrils?moves=d2'>a position</a>")
        page.click("a")
        page.click("#confirm")
        expect_moves(page, "d2")


def test_no_page_is_wider_than_a_phone(open_page):
    page = open_page("/", phone=True)
    other_paths = [
        "",
        "tables",
        "merrils/tables",
        "merrils/tables?slice=3v3",
        "malnirala/setup",
        "malnirala/rules",
        "puzzles/1",
    ]
    for path in [*game_names(), *other_paths]:
        assert page.goto(f"/{path}").ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page).to_have_title(re.compile("Puzzle"))
