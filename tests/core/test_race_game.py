"""The races' rules, notation and drawings."""

import io
import pickle
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

from tavern_solve import (
    IllegalMoveError,
    InvalidMoveError,
    InvalidPositionError,
    InvalidRulesError,
    load_game,
    read_positions,
)
from tests.helpers.support import format_test_id
from tests.oracles.races import NAIVE_RACES

RING = load_game("ad-elta-stelpur")
DRAGONS = load_game("ahnu-and-dhivu")
VARIANTS = [
    pytest.param(name, rules, id=format_test_id(name, rules))
    for name, rules in [
        (RING.name, {}),
        (RING.name, {"counters": 2}),
        (DRAGONS.name, {}),
        (DRAGONS.name, {"holes": 30, "pieces": 6, "must_move": False}),
        (DRAGONS.name, {"holes": 6, "pieces": 3}),
        (DRAGONS.name, {"holes": 2, "pieces": 2}),
    ]
]


@pytest.mark.parametrize(("name", "rules"), VARIANTS)
def test_moves_agree_with_the_naive_rules(name, rules):
    game = load_game(name, **rules)
    naive = NAIVE_RACES[name](**rules)
    rng = Random(1)
    assert {roll.name: roll.chance for roll in game.rolls} == naive.rolls
    for _ in range(80):
        naive_position = naive.make_random_position(rng)
        position = game.position(naive.format_position(naive_position))
        assert str(position) == naive.format_position(naive_position)
        outcome = position.outcome()
        assert (outcome and outcome.winner) == {0: "white", 1: "red", None: None}[naive.get_winner(naive_position)]
        for roll in naive.rolls:
            successors = list(position.successors(roll))
            assert sorted(str(child) for _, child in successors) == sorted(
                map(naive.format_position, naive.list_successors(naive_position, roll))
            )
            assert all(position.play(move) == child for move, child in successors[:3])


@pytest.mark.parametrize(("name", "rules"), VARIANTS)
def test_positions_round_trip_and_are_drawn(name, rules):
    game = load_game(name, **rules)
    naive = NAIVE_RACES[name](**rules)
    rng = Random(2)
    positions = [game.position(naive.format_position(naive.make_random_position(rng))) for _ in range(10)]
    assert game.from_array(game.to_array(positions)) == pickle.loads(pickle.dumps(positions)) == positions
    for position in positions:
        titles = {element.text for element in ElementTree.fromstring(position.svg()).iter()}
        assert {f"{side} on {point}" for side, points in position.pieces().items() for point in points} <= titles
        board = position.ascii().partition("\n\n")[0]
        assert [board.count(letter) for letter in "WR"] == list(map(len, position.pieces().values()))


def test_start_positions():
    assert (str(RING.start()), str(DRAGONS.start())) == ("wwwwww......rrrrrr...... w", "-/- w")
    assert str(load_game(RING.name, counters=2).start()) == "ww..........rr.......... w"
    with pytest.raises(InvalidRulesError, match="do not fit"):
        load_game(DRAGONS.name, holes=3)


@pytest.mark.parametrize(
    ("game", "expected", "text"),
    [
        (RING, "ww..........rr.......... r", '\ufeff "WW.... ...... RR.... ......"\tRed\r\n'),
        (RING, "ww..........rr.......... r", "ww\u2026.......rr..........,r"),
        (DRAGONS, "1,6,21/- r", " 21, 1, 6 / \u2013  RED"),
        (DRAGONS, "1,6,21/- r", "1 6 21/ r"),
    ],
)
def test_position_text_is_normalized(game, expected, text):
    assert str(game.position(text)) == expected


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        (RING, "ww..........rr..........", "side to throw"),
        (RING, "ww..........rr......... w", "23 points"),
        (RING, "ww..........bb.......... w", "not 'b'"),
        (RING, "wwwwwww.....rr.......... w", "7 counters"),
        (RING, "........................ w", "neither"),
        (DRAGONS, "1,26/- w", "from 1 to 25"),
        (DRAGONS, "1,1/- w", "one hole"),
        (DRAGONS, "-/1,2,3,4,5,6 w", "6 pieces"),
        (DRAGONS, "1,2 w", "'/'"),
        (DRAGONS, "21,22,23,24,25/21,22,23,24,25 w", "both heads"),
        (DRAGONS, "1," * 100_000, "side to throw"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_position_error_names_cause(game, text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        game.position(text)


def test_roll_and_move_text_is_normalized():
    assert {RING.roll(text).name for text in ("61", "1,6", "6-1", " 1 6 ", (6, 1), [1, 6], 16)} == {"61"}
    assert {DRAGONS.roll(text).name for text in (3, "3", "HTH", "t, h, h")} == {"3"}
    expected = RING.position(moves="61:6-12,12x13 42:pass")
    assert str(expected) == "wwwww.......wrrrrr...... w"
    assert RING.position(moves="1. 1-6: 6-12 12-13; 2. 24:PASS") == expected
    assert RING.position(moves="61:6-7,7x13,42:pass") == expected
    assert str(DRAGONS.position(moves="HHH:Enter, 3:1 - 4, 0:pass")) == "4/- w"
    for move, error in [("6-12", InvalidMoveError), ("71:pass", InvalidMoveError), ("61:6-12", IllegalMoveError)]:
        with pytest.raises(error):
            RING.start().play(move)
    with pytest.raises(IllegalMoveError, match="is over"):
        DRAGONS.position("21,22,23,24,25/- r", "0:pass")


@pytest.mark.parametrize(
    "text",
    [
        "1,6/- r\n-/3 w",
        "\ufeffOur game of 2/1/2027\r\n\r\n1,6/- R # close\r\n -/3 w\r\n",
        'id,Position\nfirst,"1,6/- r"\n,\nsecond,-/3 w\n',
        'position,white_wins,error\n"1,6/- r",0.5,0\n"-/3 w",0.5,0',
    ],
)
def test_position_list_layouts_are_equivalent(text):
    assert [str(position) for _, position in read_positions(DRAGONS, io.StringIO(text))] == ["1,6/- r", "-/3 w"]


def test_invalid_first_line_is_not_skipped_as_a_title():
    (_, error), (_, position) = read_positions(DRAGONS, io.StringIO("1,6/3\n-/3 w"))
    assert (type(error), str(position)) == (InvalidPositionError, "-/3 w")


@pytest.mark.parametrize("game", [RING, DRAGONS], ids=str)
@pytest.mark.parametrize("record", [(1 << 31, 1, 0), (127, 128, 0), (1, 2, 2), (-1, 2, 0)])
def test_invalid_record_is_rejected(game, record):
    with pytest.raises(InvalidPositionError):
        game.from_array(np.array([record], [("white", "i8"), ("red", "i8"), ("turn", "i8")]))
