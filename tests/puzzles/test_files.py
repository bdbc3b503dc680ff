"""Reading and writing puzzle files."""

import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import strategies as st

from tavern_solve import (
    InputError,
    Puzzle,
    check_puzzles,
    load_game,
    read_puzzles,
)
from tavern_solve.puzzles import files
from tavern_solve.puzzles.files import serialize_puzzles
from tavern_solve.reports.puzzles import format_puzzles
from tests.helpers.fuzzing import mutate_text, run_examples
from tests.helpers.puzzles import (
    CSV_LINES,
    CSV_PATH,
    JSON_LINES,
    JSONL_PATH,
    MERRILS,
    MORRIS,
    PUZZLES,
    RING,
    read_text,
    rewrite_csv,
)


def test_version_1_files_are_read_and_proven():
    assert read_puzzles(CSV_PATH) == PUZZLES
    assert MERRILS.solution == ("e3-d3", "d2-f2", "d1-d2", "f2-f4", "d6-d5xf4")
    assert (MORRIS.game, RING.roll, RING.margin) == (load_game("nine-mens-morris", pieces=6), "61", 48)
    assert [result.status for result in check_puzzles(CSV_PATH)] == ["proven"] * 8
    assert (serialize_puzzles(PUZZLES, "jsonl"), serialize_puzzles(PUZZLES, "csv")) == (
        JSONL_PATH.read_text(),
        CSV_PATH.read_text(),
    )


SAVED_FORMS = {
    "semicolons and a BOM": "\ufeff" + rewrite_csv(delimiter=";"),
    "tabs, all quoted": rewrite_csv(delimiter="\t", quoting=csv.QUOTE_ALL),
    "old line ends": rewrite_csv(lineterminator="\r"),
    "a title and empty rows": rewrite_csv(lambda rows: [["Tonight"], [""] * 13, *rows[:3], [""] * 13, *rows[3:]]),
    "columns moved and added": rewrite_csv(lambda rows: [["Notes; mine", *row[::-1]] for row in rows]),
    "decimals": rewrite_csv(lambda rows: [[f"{cell}.00" if cell.isdigit() else cell for cell in row] for row in rows]),
    "exponents": rewrite_csv(
        lambda rows: [[f"{int(cell):.2E}" if cell.isdigit() else cell for cell in row] for row in rows]
    ),
    "an ellipsis for three dots": CSV_PATH.read_text().replace("...", "\u2026"),
    "two files joined": rewrite_csv(lambda rows: [*rows[:4], rows[0], *rows[4:]]),
    "JSON from Notepad": "\ufeff" + JSONL_PATH.read_text().replace("\n", " \r\n\r\n"),
}


@pytest.mark.parametrize("text", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_resaved_file_gives_same_puzzles(text):
    assert read_text(text) == PUZZLES


def test_no_cell_is_formula():
    puzzles = [replace(MERRILS, id="=1+1"), replace(RING, id="@sum(a1)")]
    text = serialize_puzzles(puzzles, "csv")
    assert not [cell for row in csv.reader(text.splitlines()) for cell in row if cell.startswith(tuple("=+-@"))]
    assert read_text(text) == puzzles


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"version": None}, "no version"),
        ({"game": "house.toml"}, "not a game that has puzzles"),
        ({"rules": {"peices": 5}}, "pieces"),
        ({"solution": ["e3-d3", "d2-f2"]}, "end with a move of the solver"),
        ({"solution": ["a7-d7"]}, "not legal"),
        ({"solution": ["e3-d3"] * 301}, "over 300 moves"),
        ({"depth": 101}, "up to 99"),
        ({"themes": ["promotion"]}, "no theme"),
        ({"id": "\x1b[2J"}, "one line"),
        ({"id": [[]]}, "plain list"),
    ],
)
def test_invalid_row_is_reported_and_others_are_read(change, message):
    first, second, *_ = JSONL_PATH.read_text().splitlines()
    text = f"{second}\n{json.dumps(json.loads(first) | change)}\n"
    with pytest.raises(InputError, match=f"Line 2 .*{message}"):
        read_text(text)
    assert [result.status for result in check_puzzles(io.StringIO(text))] == ["proven", "wrong"]


def test_missing_column_error_names_it():
    with pytest.raises(InputError, match="lack Moves"):
        read_text(rewrite_csv(lambda rows: [row[:2] + row[3:] for row in rows]))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([JSON_LINES[0][1:], JSON_LINES[1]], "Line 1 .*not a JSON object"),
        ([JSON_LINES[0][-3:], JSON_LINES[1]], "Line 1 .*not a JSON object"),
        ([CSV_LINES[1], CSV_LINES[0], CSV_LINES[2]], "Line 1 .*no CSV header"),
        ([CSV_LINES[0], '"' + CSV_LINES[1], CSV_LINES[4]], "Line 2 .*not valid CSV"),
        (['{"depth": 1, ' + JSON_LINES[0][1:], JSON_LINES[1]], "Line 1 .*'depth' twice"),
    ],
)
def test_corrupt_first_row_is_error(lines, message):
    with pytest.raises(InputError, match=message):
        read_text("".join(lines))
    assert [isinstance(entry, Puzzle) for _, entry in files.read_entries(io.StringIO("".join(lines)))] == [False, True]


def test_json_keys_are_matched_like_headings():
    assert read_text(JSONL_PATH.read_text().replace('"rules"', '"Rules"')) == PUZZLES


def test_file_over_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 1000)
    with pytest.raises(InputError, match="over 1,000 characters"):
        read_puzzles(JSONL_PATH)


INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    98,
    1e400,
    "",
    "x",
    "\ud800",
    "pass",
    "61:",
    "best",
    "save",
    [],
    {},
    {"self": 1},
]

CSV_TOKENS = [*'"{}[],;:\n\0 x-01379wb.']


@st.composite
def corrupt_puzzle_file(draw):
    """Make a file of one puzzle, in which a field has another value or a few characters are changed."""
    if draw(st.booleans()):
        row, other_row = (json.loads(draw(st.sampled_from(JSON_LINES))) for _ in range(2))
        field = draw(st.sampled_from(list(row)))
        return json.dumps(row | {field: draw(st.just(other_row.get(field)) | st.sampled_from(INVALID_VALUES))})
    text = draw(st.sampled_from([*(CSV_LINES[0] + line for line in CSV_LINES[1:]), *JSON_LINES]))
    return draw(mutate_text(text, tokens=CSV_TOKENS))


def test_corrupt_file_gives_error_or_displayable_puzzles():
    is_readable = []

    @run_examples(250)
    def check(draw):
        text = draw(corrupt_puzzle_file())
        try:
            puzzles = read_text(text)
        except InputError:
            is_readable.append(False)
            return
        is_readable.append(True)
        assert all(puzzle.hint is not None and puzzle.questions() for puzzle in puzzles)
        assert format_puzzles(puzzles).encode()
        assert read_text(serialize_puzzles(puzzles, "csv")) == puzzles

    assert len(is_readable) / 10 < sum(is_readable) < len(is_readable) / 2


@pytest.mark.parametrize("file", [JSONL_PATH, CSV_PATH], ids=["jsonl", "csv"])
@pytest.mark.parametrize(("game", "positions"), [(["halatafl"], 2), (["ad-elta-stelpur", "--rule", "counters=2"], 1)])
def test_grade_takes_a_file_as_its_suite(cli, file, game, positions):
    result = cli("grade", game[0], "search:depth=4", *game[1:], "--suite", file, "--json").json
    assert result["positions"] == positions
