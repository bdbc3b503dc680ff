"""Lists of positions that cannot be read as they stand."""

import io

import pytest

from tavern_solve import InputError, load_game, read_positions

GAME = load_game("merrils")
START = str(GAME.start())
FIRST, SECOND, THIRD = (str(GAME.position(moves=moves)) for moves in ("a1", "a1 d2", "a1 d2 g7"))


def read_entries(text):
    return [(line_number, str(entry)) for line_number, entry in read_positions(GAME, io.StringIO(text))]


def test_a_cell_may_span_lines():
    assert read_entries(f'Openings\nnote,position\n"two\nlines",{START}\nplain,{START}\n') == [(3, START), (5, START)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no position"),
        ("position,value\n", "no position"),
        ("hello", "no position"),
        ("." * 20_000, "Line 1 has over"),
    ],
    ids=lambda value: value[:20],
)
def test_a_list_without_positions_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_entries(text)


def test_utf_16_is_refused_by_name():
    with pytest.raises(InputError, match="UTF-8"):
        list(read_positions(GAME, io.TextIOWrapper(io.BytesIO(START.encode("utf-16")), encoding="utf-8-sig")))


@pytest.mark.parametrize(
    "text",
    [
        f"label,position\nOpening,{FIRST}\n#2,{SECOND}\n# 3,{THIRD}\n",
        f"#,position\n1,{FIRST}\n2,{SECOND}\n3,{THIRD}\n",
        f"# position,value\n{FIRST},win\n# a comment\n{SECOND},#1\n{THIRD},\n",
        f'note;FEN\nthe 5" board;{FIRST}\n"a ""b""";{SECOND}\nFEN;note\n{THIRD};moved columns\n',
        f'"name, first, last";position\nx;{FIRST};;\ny;{SECOND}\nz;{THIRD}',
        f'Group B - endings, Friday\n# {START}\n#{START}\n{FIRST} # one\n"{SECOND} # two, quoted",\n{THIRD}#three',
        f'{FIRST} bm d2; id "no. #1; first";\n{SECOND} ;D1 22 ;D2 462\n{THIRD} c0 "x"; hmvc 0; # comment',
        f'epd,note\n"{FIRST} id ""a"";",x\n{SECOND} noop;,y\n{THIRD},z',
    ],
)
def test_every_row_is_read(text):
    assert [position for _, position in read_entries(text)] == [FIRST, SECOND, THIRD]


@pytest.mark.parametrize(
    ("text", "line_number", "cause"),
    [
        (f'position,note\n{FIRST},"open\n{SECOND},a\n{THIRD},b\n', 2, "not closed"),
        (f'position,note\n{FIRST},"open\n{SECOND},"a"\n{THIRD},b\n', 2, "not closed"),
        (f'position,note\n{FIRST},"open\n{SECOND},a\n{THIRD},5"\n', 2, "contains other rows"),
        (f'position,note\n{FIRST},"a" b\n{SECOND},a\n{THIRD},b\n', 2, "not valid CSV"),
        (f'position,note\n{SECOND},a\n{THIRD},b\n{FIRST},"open', 4, "not closed"),
        (f"position,note\n{FIRST},a,{START}\n{SECOND},a\n{THIRD},b\n", 2, "has 3 cells"),
        (f"position,note\n{FIRST} #1,a\n{SECOND},a\n{THIRD},b\n", 2, "not a position"),
        (f"label,position\n#1,\n2,{SECOND}\n3,{THIRD}\n", 2, "cell is empty"),
        (f"#1,{FIRST}\nlabel,position\n2,{SECOND}\n3,{THIRD}\n", 1, "no CSV header"),
        (f"{FIRST},position\n{SECOND}\n{THIRD}\n", 1, "not a position"),
        (f"{FIRST[-8:]}\n{SECOND}\n{THIRD}\n", 1, "not a position"),
        (f"1,6/- r\n{SECOND}\n{THIRD}\n", 1, "not a position"),
        (f'{FIRST} id "open;\n{SECOND}\n{THIRD}\n', 1, "not EPD operations"),
        (f"{FIRST} bm d2; {START}\n{SECOND}\n{THIRD}\n", 1, "not EPD operations"),
        (f"{FIRST};{START}\n{SECOND}\n{THIRD}\n", 1, "not a position"),
        (f"{FIRST[1:]} bm d2;\n{SECOND}\n{THIRD}\n", 1, "rank 7"),
    ],
)
def test_an_invalid_row_is_an_error_and_the_other_rows_are_read(text, line_number, cause):
    entries = dict(read_entries(text))
    assert cause in entries.pop(line_number)
    assert list(entries.values()) == [SECOND, THIRD]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Friday\nlabel,board\na,{FIRST}\nb,{SECOND}\n", "headings on line 2 lack position"),
        (f"position,fen\n{FIRST},{SECOND}\n", "two columns are headed position"),
        ("8/8/8/8/8/8/8/K6k w - - 0 1\n" * 3, "no position of merrils.*up to line 3 .*\nLine 1: "),
        ("8/8/8/8/8/8/8/K6k w - - 0 1\n" * 5000, "up to line 1,000 "),
    ],
    ids=["missing column", "duplicate column", "foreign file", "long foreign file"],
)
def test_invalid_file_raises_one_error(text, message):
    with pytest.raises(InputError, match=message):
        read_entries(text)


def test_epd_operations_keep_the_en_passant_square():
    game = load_game("malnirala")
    board = "4k5/10/10/10/10/10/2Pp6/10/10/4K5 b"
    text = f'{board} - c3 c0 "x";\n{board} - - c3 "x";\n{board} - c3 0 1 ;D1 7\n{board} - z9 id "x";\nstartpos'
    *positions, error, start = (entry for _, entry in read_positions(game, io.StringIO(text)))
    assert [str(position) for position in positions] == [f"{board} - {square}" for square in ("c3", "-", "c3")]
    assert "no square z9" in str(error)
    assert start == game.start()


@pytest.mark.parametrize("command", [["probe"], ["analyse", "--depth", 1]], ids=["probe", "analyse"])
def test_the_error_list_is_capped(cli, command):
    valid = "ww./.../.../.....w/.../.b./... b 0 0\n"
    run = cli(*command, "merrils", "--file", "-", "--json", stdin=(valid + "bad\n" * 50 + valid).encode())
    assert (run.status, len(run.objects), run.err.count("is not a position")) == (2, 2, 20)
    assert "30 more lines failed. The last is line 51." in run.err
