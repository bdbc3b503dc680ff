"""The stored puzzles of format version 1, and lines and race turns with known themes."""

import csv
import io

from tavern_solve import (
    load_game,
    read_puzzles,
)
from tavern_solve.core.registry import get_component
from tavern_solve.puzzles.board_component import BoardPuzzles
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.oracle import SearchOracle
from tests.helpers.support import TESTS_DIRECTORY

JSONL_PATH, CSV_PATH = (TESTS_DIRECTORY / "data/puzzles-v1" / f"puzzles.{suffix}" for suffix in ("jsonl", "csv"))
PUZZLES = read_puzzles(JSONL_PATH)
MERRILS, MORRIS, _, MALNIRALA, SURVIVAL, SAVE, RING, _ = PUZZLES


JSON_LINES, CSV_LINES = (file.read_text().splitlines(keepends=True) for file in (JSONL_PATH, CSV_PATH))


_MORRIS = "nine-mens-morris"

# A game, a position, a winning line, and all its themes.
WINNING_LINES = [
    (_MORRIS, ".../.../b../..w.b./.../www/w.b w 0 0", "b2-b4 f4-b6 b4-b2xb6", "opening-a-mill double-threat"),
    (_MORRIS, ".bw/wwb/w../...wwb/.../.../..w w 0 0", "c5-d5 f6-b4 f4-f6xb4", "zugzwang quiet-key"),
    (_MORRIS, ".ww/.../..b/..wwwb/bw./.../w.b w 0 0", "a1-d1 e5-d5 d7-d6 d5-c5 d6-d5", "zugzwang blockade quiet-key"),
    (_MORRIS, ".bw/..w/.ww/..w.bw/bwb/.wb/.w. w 0 0", "e5-e4 d7-d6 d1-g1xd6", "running-mill declined-capture blockade"),
    ("merrils", "ww./..w/.../.....w/.../.b./... w 0 0", "g4-g7xd2", ""),
    ("merrils", "bw./.../.../.w..../.../.../... w 0 0", "b4-a4", "blockade"),
    (
        "halatafl",
        "ggg/f.g/ggg/...ggg.../........./........./.../.../... g",
        "f8-e8 d8xf8 d7-d8 f8-e8 f7-f8",
        "goose-sacrifice hemming-in",
    ),
    (
        "halatafl",
        "gfg/g.g/ggg/..g...gg./g..ggg.g./........./.../.../... g",
        "e5-e6 e9-e8 d9-e9",
        "zugzwang hemming-in quiet-key",
    ),
    ("halatafl", ".../.../.../........./....g..../....f..../.../.../... f", "e4xe6", ""),
    ("malnirala", "10/K1k7/10/10/10/10/10/1b8/p9/10 b - -", "a2a1r a9a8 a1a8", "promotion"),
    (
        "malnirala",
        "10/2rk3R2/10/K9/2p7/10/10/10/5r4/10 b - -",
        "d9c8 h9c9 c8c9 a7a6 f2a2 a6a5 a2a5",
        "sacrifice",
    ),
    # The king takes a guarded pawn as it falls, which is no sacrifice.
    ("malnirala", "7R2/5pp3/2Bp4p1/6K3/8p1/6k3/8P1/2PP1R1P2/5P4/10 b - -", "f9f8 g7f8 g9f8", "change-of-power"),
]

_DRAGONS = ("ahnu-and-dhivu", {})
_RING = ("ad-elta-stelpur", {})
RACE_TURNS = [
    (*_RING, "w.r.........r........... r", "61", "bold-play taking-aim"),
    (*_RING, ".r.w....ww...r.......... r", "44", "declined-capture taking-aim"),
    (*_RING, "wr...................... w", "11", ""),
    (*_DRAGONS, "18,20,23,24,25/12,14,18,22,25 w", "1", "staying-out rear-piece"),
    (*_DRAGONS, "17,21,22,24,25/15,17,21,23,25 w", "1", "shuffle-in-the-head"),
    ("ahnu-and-dhivu", {"holes": 10, "pieces": 3, "must_move": False}, "3,9,10/6,8,10 r", "1", "standing-still"),
]


def detect_theme_names(line):
    return tuple(theme.name for theme in get_component(line.game, BoardPuzzles)().detect_themes(line))


def make_line(name, position, moves):
    game = load_game(name)
    return Line(SearchOracle(game, 10**7, 1), game.position(position), moves.split(), len(moves.split()))


def read_text(text):
    return read_puzzles(io.StringIO(text, newline=""))


def rewrite_csv(change=lambda rows: rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(change(list(csv.reader(CSV_PATH.read_text().splitlines()))))
    return text.getvalue()
