"""The fingerprints by which match.json identifies players."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tavern_solve import EnginePlayer, Limits, Player, load_game, make_player
from tavern_solve.arena.mcts import MctsPlayer
from tavern_solve.arena.players import fingerprint_v1
from tavern_solve.arena.players.fingerprint import compute_fingerprint
from tests.helpers.support import ROOT, TESTS_DIRECTORY

V1_FINGERPRINTS = json.loads((TESTS_DIRECTORY / "data/match-v1-fingerprints.json").read_text())


def test_fingerprint_of_an_object_does_not_depend_on_the_hash_seed():
    script = (
        "from tavern_solve.arena.players.fingerprint import compute_fingerprint\n"
        "names = set('abcdefgh')\n"
        "print(compute_fingerprint(lambda position: names).text)"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=ROOT)
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("game", "spec", "expected"),
    [
        ("merrils", "random", "random #d67506b9"),
        ("merrils", "mcts:playouts=5", "mcts:playouts=5 #ea894877"),
        ("malnirala", "search:depth=2", "search:depth=2 #ffa4e1b6"),
        ("ad-elta-stelpur", "search:depth=2", "search:depth=2 #316f417a"),
        ("halatafl", "perfect:errors=0.1", "perfect:errors=0.1 #1ae4f02d"),
    ],
)
def test_fingerprints_of_built_in_objects_are_stable(game, spec, expected):
    """These values are stored in users' match.json files, so no renaming may change them."""
    assert compute_fingerprint(make_player(spec, game)).text == expected


def test_fingerprints_cover_settings_and_subclasses():
    game = load_game("merrils")

    class Tuned(MctsPlayer):
        def __init__(self, bias):
            super().__init__(game, 5)
            self.name = "A"
            self._bias = bias

    specs = ["mcts:playouts=5", "mcts:playouts=6", "search:depth=1", "search:depth=1,hash=2", "perfect:errors=0.1"]
    players = [*(make_player(f"{spec},name=A", game) for spec in specs), Tuned(1), Tuned(2)]
    players += [make_player("perfect:name=A", game), EnginePlayer(game, "x", name="A", limits=Limits(depth=1))]
    assert len({compute_fingerprint(player).text for player in players}) == len(players)
    assert compute_fingerprint(Tuned(1)).text == compute_fingerprint(Tuned(1)).text


def test_fingerprint_does_not_depend_on_module_paths_or_private_attributes(monkeypatch):
    class Wrapper(Player):
        def __init__(self):
            self.limits = Limits(depth=1)
            self.start = load_game("merrils").start()
            self.inner = make_player("mcts", "merrils")

        def choose(self, turn):
            return self.inner.choose(turn)

    player = Wrapper()
    expected = compute_fingerprint(player).text
    for moved_class in (Player, Limits, MctsPlayer, type(player.start), type(player.start.game)):
        monkeypatch.setattr(moved_class, "__module__", "tavern_solve.moved")
    player.inner._renamed = 1
    assert compute_fingerprint(player).text == expected


@pytest.mark.parametrize("game", V1_FINGERPRINTS)
def test_version_1_fingerprints_are_reproduced(game):
    """Release 0.2.0 wrote these values."""
    for spec, stored_text in V1_FINGERPRINTS[game].items():
        if not spec.startswith("openspiel") or find_spec("pyspiel"):
            assert fingerprint_v1.matches_v1_fingerprint(make_player(spec, game), stored_text), spec
