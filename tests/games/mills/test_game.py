"""The Merrils board and notation."""

import pytest

from tavern_solve import IllegalMoveError, InvalidMoveError, InvalidPositionError, load_game
from tavern_solve.games.mills import board as mills_board
from tests.oracles.boards import merrils as naive

GAME = load_game("merrils")
POSITION_TEXT = ".ww/b../.b./w...b./.../.b./w.. w 5 5"


def test_graph_matches_the_naive_board():
    assert {frozenset(edge) for edge in GAME.board.edges} == naive.EDGES
    assert mills_board.get_mills() == {frozenset(line) for line in naive.LINES}
    assert len({tuple(sorted(mapping.items())) for mapping in mills_board.get_symmetries()}) == 16


@pytest.mark.parametrize(
    "text",
    [
        POSITION_TEXT.upper(),
        f"\ufeff  {POSITION_TEXT}\r\n",
        f'"{POSITION_TEXT}"',
        f"\u201c{POSITION_TEXT}\u201d",
        POSITION_TEXT.replace(" ", "\t"),
        POSITION_TEXT.replace(" ", "\u00a0"),
        POSITION_TEXT.replace(" ", ", "),
        POSITION_TEXT.replace(" ", ";"),
        POSITION_TEXT.replace("/", " / "),
        POSITION_TEXT.replace("/", " "),
        POSITION_TEXT.replace("/", "|"),
        POSITION_TEXT.replace("...", "\u2026"),
        POSITION_TEXT.replace(" w ", " White "),
    ],
)
def test_position_text_is_normalized(text):
    assert str(GAME.position(text)) == POSITION_TEXT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "side to move"),
        (POSITION_TEXT[:-4], "both hands"),
        (POSITION_TEXT.replace(" w ", " r "), "side to move"),
        (POSITION_TEXT[4:], "6 ranks"),
        (POSITION_TEXT.replace("w...b.", "w..b."), "rank 4 needs 6"),
        (POSITION_TEXT.replace(".ww", ".wx"), "rank 7"),
        (POSITION_TEXT.replace("5 5", "6 5"), "white has 10 pieces"),
        (POSITION_TEXT.replace("5 5", "5 -1"), "both hands"),
        ("w" * 1_000_000, "not a position"),
    ],
    ids=lambda value: value[:40],
)
def test_invalid_position_error_names_cause(text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        GAME.position(text)


@pytest.mark.parametrize(
    "text",
    ["A7 A1 D7 D1 G7XA1", "1. a7 a1 2. d7 d1 3. g7 x a1", "a7,a1;d7, d1\ng7\u00d7a1", "1.a7 a1 2.d7 d1 3.g7xa1"],
)
def test_move_text_is_normalized(text):
    assert str(GAME.position(moves=text)) == "www/.../.../....../.../.../.b. b 6 7"


@pytest.mark.parametrize("text", ["a7d7", "A7 - D7", "a7\u2013d7"])
def test_slide_text_is_normalized(text):
    assert GAME.position("w../.../.../....../.../.../..b w 0 0", text).pieces() == {"d7": "white", "g1": "black"}


def test_malformed_and_illegal_moves_are_different_errors():
    position = GAME.position(moves="a7 a1 d7 d1")
    for malformed in ("", "hello", "d4", "a7-", "g7xz9"):
        with pytest.raises(InvalidMoveError):
            position.play(malformed)
    for illegal, cause in [("a7", "not legal"), ("a7-a4", "not legal"), ("g7", "g7xa1 g7xd1"), ("g1xa1", "not legal")]:
        with pytest.raises(IllegalMoveError, match=cause):
            position.play(illegal)


@pytest.mark.parametrize(
    ("game", "text", "outcome"),
    [
        ("merrils", "www/.../.../....../.../.../... b 0 0", "White won: black has no piece left"),
        ("merrils", "wb./.../.../b...../.../.../... w 0 0", "Black won: white cannot move"),
        ("nine-mens-morris", "ww./.../.../....../.../.../bbb w 0 0", "Black won: white has fewer than 3 pieces"),
    ],
)
def test_outcome_names_its_reason(game, text, outcome):
    position = load_game(game).position(text)
    assert str(position.outcome()) == outcome
    with pytest.raises(IllegalMoveError, match="game is over"):
        position.play("d2")


def test_the_text_board_puts_pieces_on_their_points():
    lines = GAME.position(moves="a7 f2").ascii().splitlines()
    assert lines[0].startswith(" 7  W ---")
    assert lines[10].startswith(" 2")
    assert lines[10].index("B") == lines[13].index("f")
    assert lines[-1] == "White to move. In hand: white 8, black 8."
