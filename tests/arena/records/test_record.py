"""Reading and writing game records."""

import io

import pytest

from tavern_solve import InputError, Outcome, Record, load_game, match, read_records
from tavern_solve.arena.records.record import write_records
from tests.helpers.support import TESTS_DIRECTORY

MERRILS = load_game("merrils")
MOVES = ("a7", "a1", "d7", "d1", "g7xa1", "a1")
MOVETEXT = "1. a7 a1 2. d7 d1 3. g7xa1 a1"


def parse_records(text, game=None):
    return read_records(io.StringIO(text), game)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("merrils", {"pieces": 5, "flying": True}),
        ("halatafl", {"multi_jump": True, "diagonals": "all"}),
        ("malnirala", {}),
        ("malnirala", {"cross": [], "start": "4k4r/10/10/10/10/10/10/10/P9/R3K5 b - -"}),
        ("ad-elta-stelpur", {"counters": 2}),
        ("ahnu-and-dhivu", {"holes": 9, "pieces": 2}),
    ],
)
def test_records_round_trip(name, rules, tmp_path):
    players = 'random:name=Æ "quoted" \\ [x] {y} #1', "random"
    records = match(load_game(name, **rules), *players, games=6, seed=1, in_process=True).records
    write_records(tmp_path / "games.pgn", records)
    assert read_records(tmp_path / "games.pgn") == records


def test_version_1_is_still_read():
    records = read_records(TESTS_DIRECTORY / "data/match-v1/games.pgn")
    assert [record.tags["Number"] for record in records] == ["1", "2", "3", "4"]
    assert records[0].game == load_game("merrils", pieces=4)
    assert (records[0].players, records[1].players) == (("random (1)", "random (2)"), ("random (2)", "random (1)"))


@pytest.mark.parametrize(
    "text",
    [
        f'[Game "merrils"]\n{MOVETEXT}',
        f"\ufeffFriday at the inn, round 2\r\n\r\n[game \u201cMerrils\u201d]\r\n\r\n{MOVETEXT.upper()} *\r\n\r\n",
        f"Game 1: Ann v2 against Bob, 12/03/2024\n[Game merrils] [White Ann] {MOVETEXT}",
        '[Game "merrils"]\n1) a7, a1;\n\n2) d7! {a remark, with d2\n[and 1-0] in it} 2... d1?? # g1\n3.g7 x a1\ta1\n',
        '[Game "merrils"]\n1,a7,a1\n2,d7,d1\n,,\n3,g7\u00d7a1,a1\n',
        f"Game: merrils\nWhite: Ann\n\n{MOVETEXT}",
    ],
)
def test_hand_typed_variants_parse_identically(text):
    (record,) = parse_records(text)
    assert (record.game, record.moves, record.outcome) == (load_game("merrils"), MOVES, None)


def test_bare_moves_take_the_game_that_is_given():
    first, second = parse_records(
        f"Two games\n{MOVETEXT} 0\u20131\nThe return\nd2 d6 \u00bd-\u00bd", load_game("merrils")
    )
    assert (first.moves, first.outcome.winner) == (MOVES, "black")
    assert (second.moves, second.result) == (("d2", "d6"), "1/2-1/2")


def test_race_moves_are_normalized():
    (record,) = parse_records('[Game "ad elta stelpur"]\n1. 1-6: 6-12, 12x13  24:PASS 2. 13:5-6')
    assert record.moves == ("61:6-12,12x13", "42:pass", "31:5-6")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Game: halatafl\nFOX: Ann\nGeese = Bob", ("Ann", "Bob")),
        ("Red: Bob\nWhite: Ann\nGame: ahnu-and-dhivu", ("Ann", "Bob")),
        ("Venue: the inn\nGame: halatafl\nWhite: Ann", ("Ann", "?")),
    ],
)
def test_side_tags_need_no_brackets(text, expected):
    (record,) = parse_records(text)
    assert (record.players, record.tags) == (expected, {})


def test_a_game_without_moves_keeps_its_result():
    record = Record(load_game("halatafl").start(), (), ("a", "b"), Outcome("geese", "fox forfeits: it hung"))
    assert parse_records(str(record) * 2) == [record, record]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no game"),
        (MOVETEXT, "does not name its game"),
        ('[Game "merrils"]\n\na7\na7', "Line 4: a7 is not legal"),
        ('[Game "merrils"]\nz9 a7', "Line 2: .* no point z9"),
        ('[Game "merrils"]\na7 {open\na1', "Line 2: a comment"),
        ('[Game "merrils"]\n[Result "1-0"]\na7 0-1', "two results"),
        ('[Game "merrils"]\n[Version "2"]\na7', "version '2'"),
        ('[Game "merrils"]\n[Rules "peices=4"]\na7', "Did you mean pieces"),
        ('[Game "merrils"\na7', "Line 1: .* is not a tag"),
        ('[Game "house.toml"]\na7', "not the name of a game"),
        ('[Game "hazard"]', "does not apply"),
        ("a7 " * 400_000, "over 1,000,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_record_error_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_records(text)


@pytest.mark.parametrize(
    "text",
    [
        "1. a7 a1 ; g4 b4\n2. d7 d1; too slow {\n3. g7xa1 a1 *",
        "% 1. g4 b4\n1. a7 a1 {not ; a line comment} 2. d7 d1\n%\n3. g7xa1 a1",
        "1. a7 a1 (1... g4 2. b4 (2. a1 {sharp )} 1-0) 2... d2 ; )\n) 2. d7 $1 d1$14 {[%clk 0:01]} 3. g7xa1 a1",
        "1. a7 (1. d2) 1... a1 2. d7 {why} 2. ... d1 3. g7xa1 3\u2026a1",
        "1. a7 = a1 += 2. d7+- d1 -/+ 3. g7xa1 \u00b1 a1 \u221e =+ +/= -+ *",
        "1. a7!? a1\u203c 2. d7+ d1# 3. g7xa1 a1",
        "1. a7 a1 2. d7 d1 3. g7\nxa1 a1",
        "1. a7 a1 2. d7 d1 3. g7! {a mill} $10xa1? a1",
        "1 a7 a1 2 d7 d1 3 g7xa1 a1",
        "1. a7 2. a1 3. d7 4. d1 5. g7xa1 6. a1",
        "1. a7 1. a1 2. d7 2. d1 3. g7xa1 3. a1",
        "1.a7 a1 d7 d1 3.g7xa1 a1 4.",
        f'Opening with a7\n[White "?"] ; a comment\n{MOVETEXT}',
    ],
)
def test_pgn_syntax_leaves_the_main_line(text):
    (record,) = parse_records(text, MERRILS)
    assert (record.moves, record.outcome) == (MOVES, None)


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("Game: merrils\n\n1. d2 d6\n2. g4 a4\n\n1. a1 a7\n2. g1 g7\n", ["*", "*"]),
        ("Game: merrils\n1. d2 d6 2. g4 a4 1. a1 a7 2. g1 g7 0-1", ["*", "0-1"]),
        ("Game: merrils\nResult: 1-0\n1,d2,d6\n2,g4,a4\n1,a1,a7\n2,g1,g7", ["1-0", "*"]),
        ("Game: merrils\n1. d2 d6 2. g4 a4\n\nSecond game\n1. a1 a7 2. g1 g7", ["*", "*"]),
        ("Game: merrils\nd2 d6 g4 a4 1-0\nAnn 1-0 Bob\n* * *\na1 a7 g1 g7", ["1-0", "*"]),
        ('[Game "merrils"] d2 d6 g4 a4 1-0 [Game "merrils"] a1 a7 g1 g7 0-1', ["1-0", "0-1"]),
        ("Game: merrils\nd2 d6 g4 a4\nResult: 1-0\n\nGame: merrils\na1 a7 g1 g7\nResult: 0-1", ["1-0", "0-1"]),
        ("Game: merrils\nd2 d6 g4 a4\n\nResult: 1-0\nGame: merrils\na1 a7 g1 g7", ["*", "1-0"]),
        ("Result: 0-1\nGame: merrils\nd2 d6 g4 a4\nResult: 1-0\nGame: merrils\na1 a7 g1 g7", ["0-1", "1-0"]),
    ],
)
def test_games_are_separated(text, results):
    records = parse_records(text)
    assert [record.moves for record in records] == [("d2", "d6", "g4", "a4"), ("a1", "a7", "g1", "g7")]
    assert [record.result for record in records] == results


def test_a_result_tag_may_follow_the_moves():
    (record,) = parse_records(f"Game: merrils\n{MOVETEXT}\nResult: 1-0\n")
    assert (record.moves, record.outcome.winner) == (MOVES, "white")


def test_a_game_without_tags_has_the_rules_of_the_game_above():
    first, second = parse_records('[Game "merrils"] [Rules "pieces=4"] [White "Ann"]\n1. d2\n1. a1 a7 2. g1')
    assert (first.moves, second.moves, second.players) == (("d2",), ("a1", "a7", "g1"), ("?", "?"))
    assert second.game == load_game("merrils", pieces=4)


@pytest.mark.parametrize("moves", ["1... d6 2. g4 a4", "1. d6 g4 2. a4", "17... d6 18. g4 a4"])
def test_the_second_side_may_move_first(moves):
    (record,) = parse_records(f'[FEN "{MERRILS.position(moves="d2")}"]\n{moves}', MERRILS)
    assert record.moves == ("d6", "g4", "a4")


def test_a_race_move_may_span_lines():
    (record,) = parse_records('[Game "ad-elta-stelpur"]\n1. (6-1): 6-12,\n12x13 ; 11:1-2\n42:pass (42:pass) 2. 31:5-6')
    assert record.moves == ("61:6-12,12x13", "42:pass", "31:5-6")


def test_a_promotion_is_not_an_evaluation_sign():
    (record,) = parse_records('[Game "malnirala"] [FEN "4k5/P9/10/10/10/10/10/10/10/4K5 w - -"] 1. a9a10=R+ = *')
    assert record.moves == ("a9a10r",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1. d2 d6 2. 44 b4 3. g4 a4", "Line 1: 44 is neither"),
        ("1. d2 d6 2. f4 2", "2 is neither"),
        ("1. d2 d6\n2. f4\n3. g4 a4", "Line 3: Move number 3 stands at the second half of move 2"),
        ("1. d2 d6 f4 2. g4", "Move number 2"),
        ("1. d2 2. f4 b4", "count neither"),
        ("1. d2 d6 2... f4", "second side"),
        ("5. d2 d6", "Move number 5 stands at move 1"),
        ("1. 22 1 2. 23 2", "22 is neither"),
        ("1;d2;d6\n2;f4;b4", "Line 1: ; starts a comment"),
        ("d2; d6; f4", "; starts a comment"),
        ('[Game "merrils"]; [Rules "pieces=4"]\nd2', "; starts a comment"),
        ("1. d2 d6\n(1... f4 2. b4\n2. g4", "Line 2: a variation"),
        ("1. d2 d6 ) 2. g4", "'\\)' is not a move"),
        ('1. d2 {open\n\n[Game "merrils"]\n1. a1 {closed} a7', "Line 1: a comment"),
        ('1. d2 (open\n\n[Game "merrils"]\n1. a1 a7)', "Line 1: a variation"),
        ("1. d2 [good] d6", "not a move"),
        ("1. d2 -- 2. g4", "Line 1"),
        ('Rules "pieces=4"]\n[Game "merrils"]\nd2', "Line 1: .* is not a tag"),
        ('Moves: d2 d6\n[Game "merrils"]\na1', "Line 1: .* not a move"),
        (f"{MERRILS.position(moves='a1')}\nd2 d6", "Line 1"),
        ('[Rules "pieces=4"]\n[rules "pieces=5"]\nd2', "Line 2: .* two rules tags"),
        ('[Rules "pieces=4; pieces=5"]\nd2', "pieces twice"),
        (f'[Position "{MERRILS.position(moves="a1")}"] [FEN "startpos"] d2', "different positions"),
        (f'[Position "{MERRILS.position(moves="a1")}"] d2 1-0\nd6', "Line 2: .* start is ambiguous"),
        ("d2 d6\nResult: 1-0\nGame: merrils\na1", "Line 2: the result may belong"),
        ("d2 d6 1-0\nResult: 0-1", "two results"),
        ("d2 d6 *\n1-0", "Line 2: .* belongs to no game"),
        ("d2 d6\nWhite: Ann", "Line 2: no moves follow"),
        ('[Rules "pieces=3; min_pieces=3"] a7 a1 d7 d1 g7xa1 0-1', "moves end the game otherwise. White won"),
    ],
)
def test_ambiguous_or_damaged_records_are_rejected(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_records(text, MERRILS)
