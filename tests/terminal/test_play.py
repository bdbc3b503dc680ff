"""Two-player games in the terminal."""

import pytest

from tavern_solve import InputError, MissingTableError, Tablebase, TavernError, load_game, read_records
from tavern_solve.terminal.play import play
from tests.helpers.terminal import ScriptedUser

MERRILS = load_game("merrils")


@pytest.mark.parametrize("name", ["merrils", "nine-mens-morris", "halatafl", "malnirala"])
def test_board_game_needs_no_table(name, cli, tmp_path):
    first = load_game(name).start().legal_moves()[0]
    user_input = (
        b"nonsense\n\xff\xfe\n\nhnit\nz9\nhelp\nmoves\nrules\nboard\nundo\ndraw\n " + first.upper().encode() + b" \r\n"
    )
    run = cli("play", name, "--tables", "none", "--json", stdin=user_input)
    (record,) = read_records(*tmp_path.glob("*.pgn"))
    assert list(record.moves) == run.json["moves"]
    assert (record.moves[0], len(record.moves), record.players, record.result) == (first, 2, ("human", "search"), "*")
    assert "Did you mean hint?" in run.err
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(("name", "rules"), [("ad-elta-stelpur", {"counters": 2}), ("ahnu-and-dhivu", {"holes": 9})])
def test_race_is_played_to_end(name, rules):
    user = ScriptedUser("999", "hint", *["1"] * 2000)
    record = play(load_game(name, **rules), side="red", out="game.pgn", seed=3, **user.callbacks)
    assert record.outcome == record.positions()[-1].outcome() is not None
    assert read_records("game.pgn") == [record]
    assert "Choose a number" in user.text
    assert "Proven: " in user.text


def test_undo_keeps_rolls():
    game = load_game("ad-elta-stelpur")
    without_undo = play(game, "random", seed=5, **ScriptedUser("1", "1", "1").callbacks)
    with_undo = play(game, "random", seed=5, **ScriptedUser("2", "undo", "1", "2", "1", "u", "u", "1", "1").callbacks)
    assert without_undo.moves == with_undo.moves


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), EOFError(), "quit"])
def test_record_is_saved_on_interruption(stop, tmp_path):
    def read_second_move():
        (partial_record,) = read_records(*tmp_path.iterdir())
        return partial_record.positions()[2].legal_moves()[0]

    record = play(MERRILS, "random", out=".", **ScriptedUser("d2", read_second_move, stop, "a1").callbacks)
    assert len(record.moves) == 4
    assert read_records(*tmp_path.iterdir()) == [record]


@pytest.mark.parametrize("faulty_player", [lambda *_: "d2", lambda *_: 1 / 0])
def test_record_is_saved_after_opponent_error(faulty_player):
    with pytest.raises(TavernError):
        play(MERRILS, faulty_player, out="game.pgn", **ScriptedUser("d2").callbacks)
    assert read_records("game.pgn")[0].moves == ("d2",)


def test_existing_file_is_not_overwritten(tmp_path):
    play(MERRILS, "human", out=".", **ScriptedUser().callbacks)
    assert not list(tmp_path.iterdir())
    for move in ("a1", "d2", "g7"):
        play(MERRILS, "human", out=".", **ScriptedUser(move).callbacks)
    assert sorted(read_records(file)[0].moves for file in tmp_path.iterdir()) == [("a1",), ("d2",), ("g7",)]
    with pytest.raises(InputError, match="exists"):
        play(MERRILS, "human", out=next(tmp_path.iterdir()), **ScriptedUser("b2").callbacks)
    assert len(list(tmp_path.iterdir())) == 3


def test_resume_and_resign(cli):
    started = cli("play", "halatafl", "random", "--side", "G", "--out", "a.pgn", "--json", stdin=b"a4-a5\n").json
    ended = cli("play", "halatafl", "random", "--resume", "a.pgn", "--out", "b.pgn", "--json", stdin=b"resign\n").json
    assert ended["moves"] == started["moves"]
    assert read_records("b.pgn")[0].outcome.winner == "fox"
    assert "is over" in cli("play", "halatafl", "--resume", "b.pgn").err
    assert "same rules" in cli("play", "merrils", "--resume", "a.pgn").err


def test_threefold_repetition_can_be_claimed_as_draw():
    start = MERRILS.position("w../.../.../....../.../.../..b w 0 0")
    round_trip = ["a7-d7", "g1-d1", "d7-a7", "d1-g1"]
    record = play(MERRILS, "human", start=start, **ScriptedUser(*round_trip, "draw", *round_trip, "draw").callbacks)
    assert (len(record.moves), record.result) == (8, "1/2-1/2")


def test_perfect_player_reports_missing_table_before_first_move(tmp_path):
    with pytest.raises(MissingTableError):
        play(MERRILS, "perfect", tables="none", out=".", **ScriptedUser(AssertionError()).callbacks)
    assert not list(tmp_path.glob("*.pgn"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("merrils --side red", "white, black"),
        ("merrils serach", "Did you mean search"),
        ("merrils --bankrolls 5,5", "not played for coins"),
        ("merrils --out no/such.pgn", "cannot be written"),
        ("hazard --side white", "--seat"),
        ("hazard --seat 4", "1 to 3"),
        ("feathers --names a,b --bankrolls 1,2,3", "3 names"),
    ],
)
def test_invalid_arguments_error_names_cause(arguments, cause, cli, tmp_path):
    run = cli("play", *arguments.split())
    assert (run.status, cause in run.err, list(tmp_path.iterdir())) == (2, True, [])


def test_review_reads_saved_game(cli):
    start = "b.w/.../.../....b./..w/.../wbw w 0 0"
    worst = Tablebase(MERRILS).rank_moves(MERRILS.position(start))[-1].move
    cli("play", "merrils", "perfect", "--position", start, "--out", "game.pgn", stdin=f"{worst}\r".encode())
    assert "White: 1 proven mistake" in cli("review", "game.pgn").out


@pytest.mark.parametrize(
    ("game", "user_input", "expected"),
    [
        ("malnirala", "e2e4", "'e2e4' is not legal here. Did you mean e2e3?"),
        ("malnirala", "a1a5", "'a1a5' is not legal here. Type moves for the list."),
        ("ad-elta-stelpur", "", "or type moves for all 126 ways."),
    ],
)
def test_move_suggestions_are_limited(cli, game, user_input, expected):
    assert expected in cli("play", game, "--no-save", "--seed", 14, stdin=f"{user_input}\n".encode()).out
