"""Damaged and random input to the arena. `--scale N` tries N times as many examples."""

import io
import sys
from contextlib import suppress

import pytest
from hypothesis import strategies as st

from tavern_solve import (
    EnginePlayer,
    InputError,
    PlayerError,
    TavernError,
    Turn,
    load_game,
    make_player,
    match,
    read_records,
)
from tests.helpers.fuzzing import run_examples

GAMES = [
    load_game("merrils", pieces=3),
    load_game("halatafl", multi_jump=True),
    load_game("malnirala"),
    load_game("ad-elta-stelpur", counters=2),
    load_game("ahnu-and-dhivu", holes=8, pieces=2),
]
PGN_TOKENS = [
    *'[]{}"\\=:;,.-x*#/ \n\r\t\0\x1b019ad\u00b2\u0663\ufeff',
    "1-0",
    "1/2-1/2",
    "pass",
    "9" * 5000,
    "nan",
    "-1",
]
PLAYER_SPECS = [
    "random:name=A",
    "search:depth=4,time=0.1,nodes=5,tables=no",
    "mcts:playouts=10",
    "python:no_bot.py:choose",
    "perfect:errors=0.1,draws=random",
    "python:no_bot:choose,name=B",
    "engine:option.A=1 depth=2 ./none 'a b'",
]
every_game = pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)


@st.composite
def mutate_bytes(draw, data):
    """Delete, duplicate or zero a range of `data`, flip one bit, or insert or substitute a token."""
    start = draw(st.sampled_from(range(len(data))))
    stop = start + draw(st.sampled_from([1, 2, 8, 64, 512]))
    part = data[start:stop]
    flipped_part = bytes([part[0] ^ 1 << draw(st.integers(0, 7))]) + part[1:]
    token = draw(st.sampled_from(PGN_TOKENS)).encode()
    replacements = [b"", part * 2, bytes(len(part)), flipped_part, token + part, token + part[1:]]
    return data[:start] + draw(st.sampled_from(replacements)) + data[stop:]


def play_match(game, **options):
    return match(game, "random", "random", games=4, max_plies=12, in_process=True, **options)


def list_games(result):
    return [(record.moves, record.outcome) for record in result.records]


@every_game
def test_damaged_match_gives_the_same_result_or_is_not_modified(game, tmp_path, scale):
    expected = play_match(game, seed=1, out=tmp_path)
    original_files = {path: path.read_bytes() for path in (tmp_path / "games.pgn", tmp_path / "match.json")}
    errors = []

    @run_examples(20 * scale)
    def check(draw):
        damaged_path = draw(st.sampled_from(list(original_files)))
        damaged_files = original_files | {damaged_path: draw(mutate_bytes(original_files[damaged_path]))}
        for path, data in damaged_files.items():
            path.write_bytes(data)
        try:
            result = play_match(game, out=tmp_path)
        except TavernError as error:
            errors.append(str(error))
            assert {path: path.read_bytes() for path in damaged_files} == damaged_files
        else:
            assert result.as_json() == expected.as_json()
            assert list_games(result) == list_games(expected)

    assert errors


@pytest.mark.parametrize(
    "damage_text",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: f"{text}My notes".encode(),
    ],
)
def test_only_a_truncated_game_is_ever_deleted(tmp_path, damage_text):
    play_match(GAMES[0], out=tmp_path)
    path = tmp_path / "games.pgn"
    path.write_bytes(data := damage_text(path.read_text()))
    with pytest.raises(TavernError, match="damaged"):
        play_match(GAMES[0], out=tmp_path)
    assert path.read_bytes() == data


@every_game
def test_mutated_record_is_rejected_or_legal(game, scale):
    original = play_match(game, seed=1).records[0]
    samples = [str(original), f'[Position "{original.start}"] {" ".join(original.moves)}']

    @run_examples(100 * scale)
    def check(draw):
        data = draw(mutate_bytes(draw(st.sampled_from(samples)).encode()))
        text = draw(mutate_bytes(data + b" ")).decode(errors="replace")
        with suppress(InputError):
            for record in read_records(io.StringIO(text), game):
                assert len(record.positions()) == len(record.moves) + 1
                assert read_records(io.StringIO(str(record)))[0].moves == record.moves


@every_game
def test_mutated_opening_list_is_rejected_or_played(game, tmp_path, scale):
    path = tmp_path / "book.txt"
    book = "\n".join(map(str, play_match(game, seed=1).records[0].positions()[2:4])).encode()

    @run_examples(10 * scale)
    def check(draw):
        path.write_bytes(draw(mutate_bytes(book)))
        with suppress(InputError):
            assert play_match(game, openings=path).games == 4


def test_mutated_spec_is_rejected_or_gives_a_player(scale, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    @run_examples(150 * scale)
    def check(draw):
        spec = draw(mutate_bytes(draw(st.sampled_from(PLAYER_SPECS)).encode())).decode(errors="surrogateescape")
        game = draw(st.sampled_from(GAMES[::3]))
        with suppress(InputError), make_player(spec, game, tmp_path) as player:
            assert player.name


# Before each reply it writes random words, which may form a wrong reply.
NOISY_ENGINE = r"""
import random, sys
rng = random.Random(5)
output = sys.stdout.buffer
words = [b"bestmove", b"bestmoves", b"readyok", b"info", b"d2", b"z9", b"\xff\xfe", b"\0"]
words += [b"\x1b[2J", b"\r", b"\n", b"9" * 70000]
for line in sys.stdin.buffer:
    if reply := {b"ugi": b"ugiok", b"isready": b"readyok", b"go": b"bestmove a1"}.get(line.split()[0]):
        output.write(b" ".join(rng.choices(words, k=rng.randrange(6))) + b"\r\n" + reply + b"\n")
        output.flush()
    elif line.startswith(b"quit"):
        break
"""


def test_noisy_engine_output_gives_at_most_one_word(scale):
    game = GAMES[0]
    words = []
    with EnginePlayer(game, [sys.executable, "-S", "-c", NOISY_ENGINE], protocol="ugi") as engine:
        for _ in range(100 * scale):
            engine.new_game()
            words.append(engine.choose(Turn(game.start())))
    assert {"a1", "z9"} <= set(words)
    assert all(len(word.split()) <= 1 for word in words)


def test_forfeit_reason_has_no_control_characters(tmp_path):
    def choose(position):
        raise PlayerError("\x1b[2J\udcff bad\nnews")

    result = match("merrils", choose, "random", games=2, in_process=True, out=tmp_path)
    assert result.records[0].outcome.reason == "white forfeits: [2J bad news"
    assert read_records(tmp_path / "games.pgn") == result.records
