"""The files that `match --openings` takes: position lists and PGN books."""

import pytest

from tavern_solve import InputError, load_game, match

GAME = load_game("nine-mens-morris")
OPENINGS = [GAME.position(moves=moves) for moves in ("b4 f4", "c3 d6 g1 a4")]


def get_starts(tmp_path, text):
    (file := tmp_path / "openings.txt").write_text(text, "utf-8")
    result = match(GAME, "random", "random", games=4, openings=file, max_plies=2, seed=1, in_process=True)
    return [record.start for record in result.records[::2]]


@pytest.mark.parametrize(
    "text",
    [
        '[Game "nine-mens-morris"]\n\n1. b4 f4 *\n\n[Game "nine-mens-morris"]\n\n1. c3 d6 2. g1 a4 *\n',
        f'% more to come...\n[FEN "{OPENINGS[0]}"]\n*\n[FEN "{GAME.position(moves="c3")}"]\n1... d6 2. g1 a4 *',
        "\ufeffMy book\n1. b4 f4 (1... d2)\n1. c3 d6 2. g1 a4\n",
        f'Game: nine-mens-morris\n{OPENINGS[0]} id "1. b4";\n{OPENINGS[1]}',
        f"#,position\n#1,{OPENINGS[0]}\n#2,{OPENINGS[1]}",
    ],
)
def test_each_game_or_position_is_an_opening(tmp_path, text):
    assert get_starts(tmp_path, text) == OPENINGS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[Game "merrils"]\n1. b4 f4', "openings.txt: Line 1: .* game of merrils"),
        ('[Rules "pieces=4"]\n1. b4 f4', "has pieces=4"),
        ("1. b4 f4\n1. c3 c3", "Line 2: c3 is not legal"),
        ("b4 f4\nc3 d6", "holds no position"),
        (f'position,note\n{OPENINGS[0]},"open\n{OPENINGS[1]},x', "line 2: .* not closed"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        get_starts(tmp_path, text)
