"""The engine, as UGI and UCI define it."""

import io
import queue
import shlex
from itertools import dropwhile

import pytest
from hypothesis import strategies as st

from tavern_solve import InputError, Limits, ResourceError, Tablebase, load_game, match, run_engine
from tavern_solve.search.engine import MAX_COMMAND_LENGTH, Engine
from tests.helpers.fuzzing import run_examples
from tests.helpers.support import PROGRAM

MERRILS = load_game("merrils")
WIN_IN_ONE = "ww./.../.../.....w/.../.../b.. w 0 0"
FINISHED_POSITION = ".../.../.../....../.../.../bbb w 0 0"
COMMAND_PREFIXES = [
    "position",
    "position startpos",
    "go nodes 500",
    "setoption name",
    "stop",
    "ponderhit",
    "query",
    "d",
]
PROTOCOL_TOKENS = [
    *["moves", "fen", "startpos", "name", "value", "MultiPV", "depth", "nodes", "mate", "infinite", "ponder"],
    *["searchmoves", "1", "-1", "9" * 5000, "\0", "é"],
]


def run_commands(*commands, game=MERRILS, tables=None):
    output = io.StringIO()
    run_engine(game, io.StringIO("\n".join(commands)), output, tables, hash_mb=1)
    return output.getvalue().splitlines()


def is_error(line):
    return line.startswith("info string error: ")


def strip_timings(lines):
    return [line.partition(" time ")[0] + line.partition(" pv ")[2] for line in lines]


@pytest.mark.parametrize("protocol", ["ugi", "uci"])
def test_handshake(protocol):
    output = run_commands(protocol, "isready", f"{protocol}newgame", "quit", "isready")
    assert output[0].startswith("id name tavern-solve")
    assert output[-2:] == [f"{protocol}ok", "readyok"]


def test_queries():
    queries = "query gameover", "query p1turn", "query result"
    output = run_commands("position startpos moves d2", *queries, f"position fen {FINISHED_POSITION}", *queries)
    assert output == [f"response {response}" for response in ("false", "false", "none", "true", "true", "p2win")]


def query_result(*commands):
    return [line.removeprefix("response ") for line in run_commands(*commands, "query gameover", "query result")]


def test_repetition_is_a_draw():
    fen = "position fen ww./.../.../....../.../.../bb. w 0 0 moves"
    cycle = ["d7-g7", "d1-g1", "g7-d7", "g1-d1"]
    assert query_result(" ".join([fen, *(cycle * 2)[:-1]])) == ["false", "none"]
    assert query_result(" ".join([fen, *cycle * 2])) == ["true", "draw"]
    assert query_result("setoption name Repetitions value 2", " ".join([fen, *cycle])) == ["true", "draw"]
    # A runner that has other draw rules can play on.
    assert run_commands(" ".join([fen, *cycle * 2]), "go depth 1")[-1] != "bestmove 0000"


def test_max_plies_is_a_draw_unless_the_last_move_wins():
    assert query_result("setoption name MaxPlies value 2", "position startpos moves d2") == ["false", "none"]
    assert query_result("setoption name MaxPlies value 2", "position startpos moves d2 d6") == ["true", "draw"]
    winning = f"position fen {WIN_IN_ONE} moves g4-g7xa1"
    assert query_result("setoption name MaxPlies value 1", winning) == ["true", "p1win"]


def test_runner_without_draw_rules_finishes_a_drawn_game():
    """The loop of cutegames: only `query gameover` ends a game, and `bestmove` must have exactly one argument."""
    output = []
    engine = Engine(MERRILS, output.append, hash_mb=1)
    moves = []
    for _ in range(401):
        engine.handle_command(f"position fen w../.../.../....../.../.../..b w 0 0 moves {' '.join(moves)}")
        engine.handle_command("query gameover")
        if output[-1] == "response true":
            break
        engine.handle_command("go depth 6")
        engine.finish_search()
        _, move = output[-1].split()
        moves.append(move)
    engine.handle_command("query result")
    assert output[-2:] == ["response true", "response draw"]


@pytest.mark.parametrize(
    "command",
    [
        "joho isready",
        "position joho startpos moves d2",
        "position startpos joho moves d2",
        "setoption joho name MultiPV value 2",
        "query joho p1turn",
        "joho go depth 2",
        "go joho depth 2",
        "go depth 2 joho",
        "go searchmoves joho g7 depth 2",
    ],
)
def test_unknown_token_is_reported_and_ignored(command):
    error, *output = run_commands(command, "go depth 2")
    assert is_error(error)
    assert "joho" in error
    assert strip_timings(output) == strip_timings(run_commands(command.replace("joho", ""), "go depth 2"))


@pytest.mark.parametrize("arguments", ["nodes depth 2", "depth 2 movetime x", "depth 2 searchmoves d2", "p1time 100"])
def test_invalid_go_gets_one_bestmove(arguments):
    output = run_commands("position startpos moves d2", f"go {arguments}")
    (move,) = (line.split()[1] for line in output if line.startswith("bestmove"))
    assert is_error(output[0])
    assert move in MERRILS.position(moves="d2").legal_moves()


def test_go_gets_a_bestmove_if_the_hash_table_no_longer_fits(monkeypatch):
    output = []
    monkeypatch.setattr("tavern_solve.search.memory.get_available_memory", lambda: 1 << 40)
    engine = Engine(MERRILS, output.append, hash_mb=1024)
    monkeypatch.setattr("tavern_solve.search.memory.get_available_memory", lambda: 1 << 20)
    engine.handle_command("go depth 1")
    engine.finish_search()
    assert "does not fit" in output[0]
    assert output[-1].startswith("bestmove ")
    with pytest.raises(ResourceError):
        Engine(MERRILS, output.append, hash_mb=1024)
    with pytest.raises(InputError):
        Engine(MERRILS, output.append, threads=0)


def test_ponder_move_is_sent_only_on_request():
    assert "option name Ponder type check default false" in run_commands("uci")
    assert len(run_commands("go depth 4")[-1].split()) == 2
    for commands in ["setoption name Ponder value true", "go depth 4"], ["go ponder depth 4", "ponderhit"]:
        *_, info, bestmove = run_commands(*commands)
        move, reply, *_ = info.partition(" pv ")[2].split()
        assert bestmove == f"bestmove {move} ponder {reply}"
    final_move = run_commands("setoption name Ponder value true", f"position fen {WIN_IN_ONE}", "go depth 4")[-1]
    assert len(final_move.split()) == 2


@pytest.mark.parametrize("go", ["go ponder", "go ponder infinite", "go ponder movetime 1"])
def test_go_after_ponderhit_does_not_block(go):
    output = run_commands(go, "ponderhit", "go depth 1")
    assert sum(line.startswith("bestmove") for line in output) == 2


def test_halatafl_first_player_is_the_fox():
    assert run_commands("query p1turn", game=load_game("halatafl")) == ["response true"]


def test_bestmove_for_a_win_and_for_a_finished_game():
    output = run_commands(
        f"position fen {WIN_IN_ONE}", "go depth 5", f"position fen {FINISHED_POSITION}", "go movetime 10"
    )
    moves = [line.split()[1] for line in output if line.startswith("bestmove")]
    assert MERRILS.position(WIN_IN_ONE, moves[0]).outcome().winner == "white"
    assert moves[1:] == ["0000"]
    assert any("score mate 1 " in line for line in output)


def test_options_take_effect(build_tables):
    tables = build_tables("merrils", {}, "3v3")
    position = "position fen w.w/.b./.../b..w../.../.../.b. w 0 0"
    lines = run_commands("setoption name multipv value 3", "go depth 1")
    assert {line.split()[4] for line in lines if line.startswith("info depth")} == {"1", "2", "3"}
    assert run_commands("go depth 2 searchmoves g7")[-1] == "bestmove g7"
    assert "info string proven draw" in run_commands(position, "go depth 2", tables=tables)
    assert not any(
        "proven" in line
        for line in run_commands("setoption name UseTables value false", position, "go depth 2", tables=tables)
    )


@pytest.mark.parametrize(
    "invalid_command",
    [
        "position",
        "position fen nonsense",
        "position startpos moves d6 d6",
        "setoption name Hash value 0",
        "setoption name MultiPV value many",
        "setoption name Colour value red",
        "setoption",
        "query weather",
        "ponderhit",
        "dance",
        pytest.param("position " + "x" * MAX_COMMAND_LENGTH, id="too long"),
    ],
)
def test_invalid_command_is_reported_and_changes_nothing(invalid_command):
    output = run_commands("position startpos moves d2", invalid_command, "go depth 3")
    remaining_output = list(dropwhile(is_error, output))
    assert is_error(output[0])
    assert strip_timings(remaining_output) == strip_timings(run_commands("position startpos moves d2", "go depth 3"))


def test_damaged_table_is_reported_and_search_continues(tmp_path):
    Tablebase(MERRILS, tmp_path).build(["3v3"])
    (file,) = tmp_path.rglob("3v3.tvt")
    file.write_bytes(file.read_bytes()[:100])
    position = "position fen w.w/.b./.../b..w../.../.../.b. w 0 0"
    output = run_commands(position, "go depth 2", tables=Tablebase(MERRILS, tmp_path))
    assert "3v3.tvt" in output[0]
    assert output[-1].startswith("bestmove ")


@pytest.mark.parametrize("go", ["go infinite", "go ponder depth 1", "go"])
def test_isready_is_answered_during_a_search_that_waits_for_stop(go):
    output = queue.SimpleQueue()
    engine = Engine(load_game("malnirala"), output.put, hash_mb=1)
    engine.handle_command(go)
    assert output.get(timeout=60).startswith("info depth 1 ")
    engine.handle_command("isready")
    while (line := output.get(timeout=60)) != "readyok":
        assert line.startswith("info")
    engine.handle_command("stop")
    assert [output.get() for _ in range(output.qsize())][-1].startswith("bestmove ")


@pytest.mark.parametrize("name", ["merrils", "halatafl", "malnirala"])
def test_random_commands_get_one_bestmove_for_each_go(name):
    game = load_game(name)
    tokens = [*game.start().legal_moves()[:4], *str(game.start()).split(), *PROTOCOL_TOKENS]
    output = []
    engine = Engine(game, output.append, hash_mb=1)
    go_count = 0

    @run_examples(15)
    def check(draw):
        nonlocal go_count
        rng = draw(st.randoms(use_true_random=True))
        for command in rng.choices(COMMAND_PREFIXES, k=100):
            engine.handle_command(" ".join([command, *rng.choices(tokens, k=rng.randrange(4))]))
            engine.stop()
            go_count += command.startswith("go")
        assert sum(line.startswith("bestmove") for line in output) == go_count

    assert go_count > 30


def test_engine_plays_a_match_as_a_subprocess():
    engine = "engine:" + shlex.join([*PROGRAM, "engine", "merrils", "--no-tables"])
    result = match(MERRILS, engine, "random", games=2, limits=Limits(nodes=5000), seed=1, threads=1)
    assert list(result.pentanomial) == [0, 0, 0, 0, 1]
