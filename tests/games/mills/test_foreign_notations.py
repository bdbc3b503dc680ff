"""Positions and records in the notations of Sanmill, PlayOK and cutegames. Every sample is made up."""

import io

import pytest

from tavern_solve import InputError, InvalidPositionError, load_game, read_positions, read_records

GAME = load_game("nine-mens-morris")
SANMILL_TAIL = "0 0 -1 -1 -1 -1 0 0 2 ids:nodes"


def read_record(text, game=GAME):
    (record,) = read_records(io.StringIO(text), game)
    return record


def test_sanmill_fen_in_a_position_list():
    text = (
        f"*O******/**@*****/*****O** b p p 2 7 1 8 {SANMILL_TAIL}\n"
        "OO*@****/***@**O*/****@*** w m s 3 0 3 0 0 0 0 0 0 0 0 0 1\n"
        f'********/********/******** w p p 0 9 0 9 {SANMILL_TAIL} id "start";\n'
    )
    assert [str(position) for _, position in read_positions(GAME, io.StringIO(text))] == [
        ".../.../..w/....b./.../.../w.. b 7 8",
        ".../.../.ww/.w..../..b/..b/.b. w 0 0",
        str(GAME.start()),
    ]


def test_each_sanmill_ring_runs_clockwise_from_its_top_midpoint():
    directions = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    for index in range(24):
        board = "*" * index + "O" + "*" * (23 - index)
        position = GAME.position(f"{board[:8]}/{board[8:16]}/{board[16:]} b p p 1 8 0 9 {SANMILL_TAIL}")
        x, y = (step * (index // 8 + 1) for step in directions[index % 8])
        assert position.pieces() == {f"{chr(ord('d') + x)}{4 + y}": "white"}


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("OO*****O/@@******/******** w p r 3 6 2 7 1 0", "half a move"),
        ("OO*****O/@@******/******** w p p 3 6 2 7 1 0", "half a move"),
        ("OO******/@X******/******** b p p 2 7 1 7 0 0", "blocked point"),
        ("OO******/@*******/******** b p p 3 6 1 8 0 0", "white's count is 3, and the board has 2"),
        ("OO******/@*******/******** b m s 2 7 1 8 0 0", "pieces in hand"),
        ("OO*****/@*******/******** b p p 2 7 1 8 0 0", "three groups of eight"),
    ],
)
def test_a_sanmill_fen_with_no_equivalent_is_refused(fen, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        GAME.position(fen)


def test_sanmill_pgn():
    text = (
        '[Event "Sanmill-Game"]\r\n[Site "Sanmill"]\r\n[Result "*"]\r\n[Variant "Nine Men\'s Morris"]\r\n'
        f'[FEN "*O******/**@*****/*****O** b p p 2 7 1 8 {SANMILL_TAIL}"]\r\n[SetUp "1"]\r\n\r\n'
        "{Set up} 1... b4\n2. d1 (2. g1 d1) 2... b6\n3. g1! {mill}xb6 b6 *"
    )
    record = read_record(text, None)
    assert (record.game, record.moves) == (GAME, ("b4", "d1", "b6", "g1xb6", "b6"))


def test_a_custom_variant_is_read_under_the_given_game():
    text = '[Site "Sanmill"]\n[Variant "Custom"]\n\n1. b4 f4\n2. c3 e5 *'
    record = read_record(text)
    assert (record.game, record.moves) == (GAME, ("b4", "f4", "c3", "e5"))
    with pytest.raises(InputError, match="does not name its game"):
        read_record(text, None)
    with pytest.raises(InputError, match="no game 'Lasker Morris'"):
        read_record(text.replace("Custom", "Lasker Morris"))


def test_playok_placements_are_not_move_numbers():
    record = read_record('[Site "PlayOK"]\n[Result "0-1"]\n\n1. 2 3 2. 4 24 3.\n1 13 0-1')
    assert (record.moves, record.result) == (("d7", "g7", "b6", "g1", "a7", "e4"), "0-1")


def test_playok_slides_and_removals():
    game = load_game("nine-mens-morris", pieces=4, flying=False)
    text = '[Site "PlayOK"]\n\n1. 1 22 2. 2 23 3. 3x22 22 4. 5 20 5. 1-10 20-21 6.\n10-1x21 1-0'
    record = read_record(text, game)
    assert " ".join(record.moves) == "a7 a1 d7 d1 g7xa1 a1 d6 d2 a7-a4 d2-f2 a4-a7xf2"
    assert record.result == "1-0"
    assert read_record(str(record), None) == record


@pytest.mark.parametrize("move", ["0", "25", "1-25"])
def test_a_playok_point_out_of_range_is_refused(move):
    with pytest.raises(InputError, match="points are 1 to 24"):
        read_record(f'[Site "PlayOK"]\n1. {move}')


def test_cutegames_pgn():
    text = (
        '[Event "*"]\n[Site "CuteGames"]\n[Date "??"]\n[white "one"]\n[black "two"]\n[Result "0-1"]\n'
        '[FEN "startpos"]\n[Adjudicated "Out of time"]\n[PlyCount "2"]\n\n1. e6 e4-e5 0-1\n\n\n'
    )
    game = load_game("halatafl")
    record = read_record(text, game)
    assert (record.start, record.moves, record.players) == (game.start(), ("e6", "e4-e5"), ("one", "two"))
    assert str(record.outcome) == "Geese won: Out of time"
