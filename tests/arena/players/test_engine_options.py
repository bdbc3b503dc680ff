"""Validation of engine options, and what an engine prints while it starts."""

import re
import shlex
import shutil
import sys

import pytest

from tavern_solve import EnginePlayer, InputError, load_game, perft
from tests.helpers.support import ROOT

FAIRY_STOCKFISH = shutil.which("fairy-stockfish") or shutil.which("/usr/games/fairy-stockfish")
needs_fairy_stockfish = pytest.mark.skipif(not FAIRY_STOCKFISH, reason="needs fairy-stockfish")

# It echoes each `setoption`. Like Fairy-Stockfish, it offers more variants once it has a VariantPath.
ENGINE_SOURCE = r"""
import sys
variants = "var chess var Fox Game"
for line in sys.stdin:
    if line == "uci\n":
        print("id name Test\ninfo string loaded\noption name Hash type spin default 16 min 1 max 1024")
        print("option name Skill Level type spin default 0 min -20 max 20\noption name Ponder type check default false")
        print("option name Clear Hash type button\noption name VariantPath type string default <empty>")
        print(f"option name Variant type combo default chess {variants}\nuciok", flush=True)
    elif line == "setoption name VariantPath value missing.ini\n":
        print("Unable to open \x1b[2Jmissing.ini", file=sys.stderr, flush=True)
    elif line.startswith("setoption"):
        variants += " var crossless" * ("VariantPath" in line)
        print(line, end="")
    elif line == "isready\n":
        print("readyok", flush=True)
    elif line.startswith("go"):
        print("bestmove z9", flush=True)
    elif line == "quit\n":
        break
"""


def start_engine(options):
    command = [sys.executable, "-S", "-c", ENGINE_SOURCE]
    with EnginePlayer(load_game("merrils"), command, name="Test", options=options, protocol="uci") as player:
        player.start()
        return player.startup_messages


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"hash": 1024, "Skill Level": "-20"}, ["hash value 1024", "Skill Level value -20"]),
        ({"Ponder": "True", "Hash": 64.0}, ["Ponder value true", "Hash value 64"]),
        ({"Variant": "fox game", "Clear Hash": ""}, ["Variant value Fox Game", "Clear Hash"]),
        ({"VariantPath": "a.ini", "Variant": "crossless"}, ["VariantPath value a.ini", "Variant value crossless"]),
    ],
)
def test_valid_options_are_sent_in_protocol_form(options, expected):
    assert start_engine(options) == ["info string loaded", *(f"setoption name {text}" for text in expected)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"Hash": 1025}, "Option Hash of Test must be an integer from 1 up to 1024, got '1025'"),
        ({"Skill Level": -21}, "from -20 up to 20, got '-21'"),
        ({"Hash": "16MB"}, "must be an integer"),
        ({"Hash": 1.5}, "must be an integer"),
        ({"Ponder": "maybe"}, "must be true or false"),
        ({"Variant": "ches"}, "must be one of chess, Fox Game, got 'ches'. Did you mean chess?"),
        ({"VariantPath": "missing.ini", "Variant": "crossless"}, "Unable to open [2Jmissing.ini"),
    ],
)
def test_invalid_option_error_names_the_cause(options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        start_engine(options)


@pytest.mark.parametrize("threads", [1, 2])
def test_match_shows_startup_messages_once(cli, threads):
    command = shlex.join([sys.executable, "-S", "-c", ENGINE_SOURCE])
    spec = f"engine:name=Test protocol=uci option.VariantPath=missing.ini {command}"
    run = cli("match", "merrils", spec, "random", "--games", 4, "--threads", threads, "--json")
    assert run.json["forfeits"]["Test"] == 4
    assert run.err.count("Test: info string loaded\nTest: Unable to open [2Jmissing.ini\n") == 1


@needs_fairy_stockfish
def test_example_variant_has_the_moves_of_malnirala():
    game = load_game("malnirala", cross=[])
    options = {"VariantPath": ROOT / "examples/crossless.ini", "UCI_Variant": "crossless"}
    with EnginePlayer(game, [FAIRY_STOCKFISH], options=options) as player:
        for text in (None, "r1b1k2kbr/1P1P4P1/10/10/10/10/5pPp2/10/10/4KK4 b - g3"):
            position = game.position(text)
            reply = player.start().send_request(f"position fen {position} 0 1\ngo perft 3\n", ("Nodes searched",), 30)
            assert int(reply[-1]) == perft(position, 3)


@needs_fairy_stockfish
def test_documented_fairy_stockfish_player_makes_no_faults(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    (spec,) = re.findall(
        r'"(engine:name=Fairy .*) /usr/games/fairy-stockfish"', (ROOT / "docs/reference/players.md").read_text()
    )
    arguments = ("match", "malnirala", "--rule", "cross=[]", "--depth", 2, "--games", 4, "--threads", 1, "--seed", 1)
    run = cli(*arguments, "--json", "search", f"{spec} {FAIRY_STOCKFISH}")
    assert run.json["forfeits"] == {"search": 0, "Fairy": 0}
    assert "Fairy: info string variant crossless" in run.err
    assert "already exists" not in run.err

    run = cli(*arguments, "search", f"{spec.replace('examples/', '')} {FAIRY_STOCKFISH}")
    assert (run.status, run.out) == (2, "")
    assert "crossless.ini" in run.err
