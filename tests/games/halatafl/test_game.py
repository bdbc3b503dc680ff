"""Halatafl's notation, boards and jump paths. test_conformance.py checks its moves against the naive rules."""

import numpy as np
import pytest

from _tavern_ext.halatafl import Engine
from tavern_solve import IllegalMoveError, InvalidMoveError, InvalidPositionError, InvalidRulesError, load_game, perft
from tests.oracles.boards import halatafl as naive

GAME = load_game("halatafl")
MULTI_JUMP_GAME = load_game("halatafl", multi_jump=True, diagonals="all")
MIDDLEGAME = ".../.../.g./...g.g.../..g.g.g../..fg...../.../.../... f"
MAX_MOVES = 4096


@pytest.mark.parametrize(("diagonals", "edge_count"), [("none", 72), ("alternating", 100), ("all", 128)])
def test_board_has_expected_node_and_edge_counts(diagonals, edge_count):
    board = load_game("halatafl", diagonals=f" {diagonals.upper()} ").board
    assert (len(board), board.number_of_edges()) == (45, edge_count)


@pytest.mark.parametrize("rules", [{"diagonals": "some"}, {"diagonals": 1}, {"stalled_geese": True}, {"min_geese": 19}])
def test_invalid_option_is_rejected(rules):
    with pytest.raises(InvalidRulesError, match="must be"):
        load_game("halatafl", **rules)


@pytest.mark.parametrize(
    "text",
    [
        MIDDLEGAME.upper(),
        f'  "{MIDDLEGAME}ox"\r\n',
        MIDDLEGAME.replace("/", " / "),
        MIDDLEGAME.replace("/", "\n"),
        MIDDLEGAME.replace("...", "\u2026").replace(" ", ","),
    ],
)
def test_position_text_is_normalized(text):
    assert str(GAME.position(text)) == MIDDLEGAME


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MIDDLEGAME[:-2], "side to move"),
        (MIDDLEGAME[4:], "8 ranks"),
        (MIDDLEGAME[1:], "rank 9 needs 3"),
        ("f" + MIDDLEGAME[1:], "2 foxes"),
        ("g" + str(GAME.start())[1:], "19 geese"),
        (str(GAME.start())[:-1] + "g", "before the fox is placed"),
    ],
)
def test_invalid_position_error_names_cause(text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        GAME.position(text)


def test_move_text_is_normalized():
    assert GAME.position(moves="1. E6, e4 - e5; 2. e6 X e4 d4d5") == GAME.position(moves="e6 e4-e5 e6xe4 d4-d5")
    stalled_position = GAME.position("ggg/.../.../........./....f..../........./.../.../... g")
    assert stalled_position.play("PASS").turn == "fox"


@pytest.mark.parametrize(
    ("game", "move", "error", "cause"),
    [
        (GAME, "c4xd4", InvalidMoveError, "where the fox lands"),
        (GAME, "a1", InvalidMoveError, "no point a1"),
        (GAME, "c4-", InvalidMoveError, "Write e7"),
        (GAME, "c4" + "xe4xc4" * 10, InvalidMoveError, "more than 18"),
        (GAME, "pass", IllegalMoveError, "not legal"),
        (GAME, "c4xe4xe6", IllegalMoveError, "not legal"),
        (MULTI_JUMP_GAME, "c4xe4xc4", IllegalMoveError, "not legal"),
        (MULTI_JUMP_GAME, "e4xe6", IllegalMoveError, "not legal"),
        (MULTI_JUMP_GAME, "c4xa4", IllegalMoveError, "not legal"),
    ],
)
def test_invalid_move_error_names_cause(game, move, error, cause):
    with pytest.raises(error, match=cause):
        game.position(MIDDLEGAME).play(move)


@pytest.mark.parametrize(("field", "value"), [("geese", 1 << 45), ("geese", (1 << 19) - 1), ("fox", 46), ("turn", 1)])
def test_invalid_record_error_names_its_index(field, value):
    records = GAME.to_array([GAME.start()] * 2)
    records[field][1] = value
    with pytest.raises(InvalidPositionError, match="Record 1"):
        GAME.from_array(records)


def test_records_have_the_documented_bits():
    records = np.array([(1 | 1 << 44, 22, 1)], GAME.dtype)
    assert GAME.from_array(records)[0].pieces() == {"d1": "goose", "f9": "goose", "e5": "fox"}


@pytest.mark.parametrize(
    ("text", "is_complete"),
    [
        (".../.../.g./...g.g.../.gggggg../..gfg.g../.g./.../... f", True),
        (".g./ggg/.g./...ggg.../.fg.g.g../...ggg.../.g./ggg/... f", False),
    ],
)
def test_every_path_is_a_move_and_the_kernels_list_each_outcome_once(text, is_complete):
    position = MULTI_JUMP_GAME.position(text)
    expected = naive.Rules("halatafl", **MULTI_JUMP_GAME.rules).list_successors(text)
    assert {move: str(child) for move, child in position.successors()} == expected
    assert perft(position, 1) == len(expected) > len(set(expected.values()))
    kernel_children = [
        expected[MULTI_JUMP_GAME.format_move(move)]
        for move in Engine.list_moves(MULTI_JUMP_GAME.engine, position.state)
    ]
    assert (
        len(kernel_children) == len(set(kernel_children)) == (len(set(expected.values())) if is_complete else MAX_MOVES)
    )
