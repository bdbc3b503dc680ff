"""Malnirala's notation, options, drawing and guards. Its moves are checked in test_conformance.py."""

import subprocess
import sys
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

from tavern_solve import (
    IllegalMoveError,
    InvalidMoveError,
    InvalidPositionError,
    InvalidRulesError,
    Tablebase,
    load_game,
)
from tests.oracles.boards import malnirala as naive

GAME = load_game("malnirala")
EN_PASSANT_FEN = "4k5/10/10/10/10/10/pPp7/10/10/4K5 b - b3"


@pytest.mark.parametrize(
    "text",
    [
        f"{EN_PASSANT_FEN} 0 12",
        f"  '{EN_PASSANT_FEN}'\r\n",
        f"\ufeffFEN: {EN_PASSANT_FEN}",
        f"Position: {EN_PASSANT_FEN}",
        EN_PASSANT_FEN.replace(" b - b3", "\tBlack  \u2013  B3"),
        EN_PASSANT_FEN.replace(" b - b3", ",b,-,b3"),
        EN_PASSANT_FEN.replace(" - ", " "),
        EN_PASSANT_FEN.replace("/", " / "),
        EN_PASSANT_FEN.replace("/", "\r\n").replace("10", ". . . . + + . . . ."),
    ],
)
def test_position_text_is_normalized(text):
    assert str(GAME.position(text)) == EN_PASSANT_FEN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the side to move"),
        (EN_PASSANT_FEN.split()[0], "the side to move"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 1", "8 ranks"),
        (EN_PASSANT_FEN.replace("4K5", "4K4"), "rank 1 has 9 squares"),
        (EN_PASSANT_FEN.replace("4K5", "4Q5"), "'Q'"),
        (EN_PASSANT_FEN.replace(" - ", " KQkq "), "no castling"),
        (EN_PASSANT_FEN.replace("4k5", "4kP4"), "white pawn cannot stand on f10"),
        (EN_PASSANT_FEN.replace("4k5", "4kp4"), "black pawn cannot stand on f10"),
        (EN_PASSANT_FEN.replace("b3", "d3"), "no white pawn has just passed d3"),
        (EN_PASSANT_FEN.replace("b3", "b11"), "no square b11"),
        (EN_PASSANT_FEN.replace(" b ", " w "), "no black pawn has just passed"),
        ("4k5/10/10/10/10/10/3pP5/10/10/4K5 b - e3", "no white pawn has just passed e3"),
        ("1" * 100_000, "characters"),
    ],
    ids=lambda text: text[:50],
)
def test_invalid_position_error_names_cause(text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        GAME.position(text)


def test_the_en_passant_square_is_kept_only_for_a_capture():
    child = GAME.position(moves="b2b4")
    assert str(child).endswith(" b - -")
    assert GAME.position(str(child).replace("- -", "- b3")) == child


def test_move_text_is_normalized():
    start = "1r4k3/P9/10/10/10/10/10/10/1p8/4K5 w - -"
    assert GAME.position(start, "1. A9xB10=R, b2 - b1B") == GAME.position(start, ["a9b10r", "b2b1b"])
    with pytest.raises(IllegalMoveError, match="a9a10b a9a10r"):
        GAME.position(start, "a9a10")
    for move in ("a9a10q", "a9a11", "Ke2"):
        with pytest.raises(InvalidMoveError):
            GAME.position(start, move)


@pytest.mark.parametrize("value", [["E5", "d4", "e4", "d4"], "d4 e4, e5", "[d4,e4,e5]", ["e5 - e4", "d4"], "d4;e4:e5"])
def test_cross_option_is_normalized(value):
    assert load_game("malnirala", cross=value).rules["cross"] == ("d4", "e4", "e5")


@pytest.mark.parametrize("rules", [{"cross": ["k1"]}, {"cross": "e0"}, {"cross": [5]}, {"start": "x"}, {"start": 1}])
def test_invalid_option_is_rejected(rules):
    with pytest.raises(InvalidRulesError, match=next(iter(rules))):
        load_game("malnirala", **rules)


def test_house_rules_set_the_cross_and_start(tmp_path, cli):
    file = tmp_path / "printed.toml"
    file.write_text(f'game = "malnirala"\ncross = ["e4-f7", "d5-g6"]\nstart = "{EN_PASSANT_FEN} 0 1"\n')
    game = load_game(file)
    assert (len(game.rules["cross"]), str(game.start())) == (12, EN_PASSANT_FEN)
    assert cli("show", file).out.count(" + ") == 12
    assert Tablebase(game).path == Tablebase(load_game("malnirala", cross=game.rules["cross"])).path
    assert Tablebase(game).path != Tablebase(GAME).path
    assert load_game("malnirala", cross=naive.CROSS, start=f"{naive.START} 0 1").house_rules == {}


def test_drawings_mark_the_cross():
    position = GAME.position("9k/10/10/10/R2b6/10/10/10/10/K9 w - -")
    assert " 6 | R  .  + [b] +  +  +  +  .  . |" in position.ascii()
    fills = [element.get("fill") for element in ElementTree.fromstring(position.svg()) if element.get("width") == "56"]
    assert sorted(map(fills.count, set(fills))) == [10, 10, 40, 40]


def test_no_record_crashes_a_kernel():
    rng = Random(6)
    naive_rules = naive.Rules("malnirala")
    records = GAME.to_array(GAME.position(naive_rules.make_random_position(rng)) for _ in range(50))
    accepted_count = 0
    en_passant_bits = range(97 * 8, 98 * 8)
    # Each record has every tenth bit flipped in turn, and every bit of its en passant square.
    flips = [
        (record, bit)
        for index, record in enumerate(records)
        for bit in [*range(index % 10, en_passant_bits.start, 10), *en_passant_bits]
    ]
    for record, bit in flips:
        corrupted = bytearray(record.tobytes())
        corrupted[bit // 8] ^= 1 << bit % 8
        try:
            (position,) = GAME.from_array(np.frombuffer(corrupted, GAME.dtype))
        except InvalidPositionError:
            continue
        accepted_count += 1
        assert sorted(position.legal_moves()) == sorted(naive_rules.list_successors(str(position)))
    assert 0 < accepted_count < 100


def test_long_perft_is_interruptible():
    program = """
import signal, tavern_solve
start = tavern_solve.load_game("malnirala").start()
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
tavern_solve.perft(start, 30, threads=1)
"""
    assert (
        b"KeyboardInterrupt" in subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).stderr
    )
