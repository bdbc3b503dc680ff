"""Outside engines as players. Each counts the nodes and seconds of its searches."""

import re
import shutil
import time
from pathlib import Path

from tavern_solve import Player, Turn, load_game
from tavern_solve.arena.players.engine import EnginePlayer
from tavern_solve.arena.players.engine_connection import EngineConnection
from tavern_solve.arena.process.errors import PlayerError

FAIRY = shutil.which("fairy-stockfish") or shutil.which("/usr/games/fairy-stockfish")
FAIRY_OPTIONS = {"VariantPath": Path(__file__).parent.parent / "examples/crossless.ini", "UCI_Variant": "crossless"}


def parse_node_count(lines: list[str]) -> int:
    counts = re.findall(r"\bnodes (\d+)", "\n".join(lines))
    return int(counts[-1]) if counts else 0


class Fairy(EnginePlayer):
    def __init__(self, path: str) -> None:
        options = {**FAIRY_OPTIONS, "Threads": 1, "Hash": 16}
        super().__init__(
            load_game("malnirala", cross=[]), [path], name="Fairy-Stockfish", options=options, protocol="uci"
        )

    def get_search_stats(self) -> tuple[int, float]:
        """Return the nodes and seconds that the engine reported for its last search."""
        return parse_node_count(self.heard), int(re.findall(r"\btime (\d+)", "\n".join(self.heard))[-1]) / 1000


class Sanmill(Player):
    """Sanmill 7 at its highest level. Its own limit is in whole seconds, so it is told to stop instead.

    It chooses a removal by a second search, and gets the whole time again for that.
    """

    name = "Sanmill"
    OPTIONS = (
        "SkillLevel value 30",
        "DeveloperMode value false",
        "DrawOnHumanExperience value false",
        "MoveTime value 60",
        "NMoveRule value 200",
        "EndgameNMoveRule value 200",
    )
    # Its position is three rings from the inside, each clockwise from the top.
    RINGS = ("d5 e5 e4 e3 d3 c3 c4 c5", "d6 f6 f4 f2 d2 b2 b4 b6", "d7 g7 g4 g1 d1 a1 a4 a7")

    def __init__(self, path: str) -> None:
        self.path = path
        self._connection = None
        self._search_stats = (0, 0.0)

    def choose(self, turn: Turn) -> str:
        if self._connection is None:
            self._connection = EngineConnection([self.path])
            self._connection.send_request(
                "".join(f"setoption name {option}\n" for option in self.OPTIONS) + "isready\n", ("readyok",), 30
            )
        setup = f"position fen {self._format_fen(turn.earlier[0] if turn.moves else turn.position)} moves "
        setup += " ".join(turn.moves).replace("x", " x")
        move = self._search(setup, turn.limits.time)
        if move not in turn.position.legal_moves():
            move += self._search(f"{setup} {move}", turn.limits.time)
        return move

    def get_search_stats(self) -> tuple[int, float]:
        return self._search_stats

    def close(self) -> None:
        if self._connection:
            self._connection.close(send_quit=True)
            self._connection = None

    def _search(self, setup: str, seconds: float) -> str:
        self._connection.send_request(f"{setup}\nisready\n", ("readyok",), 10)
        started = time.perf_counter()
        try:
            words = self._connection.send_request("go\n", ("info score",), seconds)
        except PlayerError as error:
            if error.fault != "hang":
                raise
            words = self._connection.send_request("stop\n", ("info score",), 10)
        self._search_stats = parse_node_count(self._connection.info_lines), time.perf_counter() - started
        return words[-1]

    def _format_fen(self, position) -> str:
        pieces = position.pieces()
        (_, turn, *hands) = str(position).split()
        letters = {"white": "O", "black": "@", None: "*"}
        board = "/".join("".join(letters[pieces.get(point)] for point in ring.split()) for ring in self.RINGS)
        phase = "m s" if hands == ["0", "0"] else "p p"
        return f"{board} {turn} {phase} {board.count('O')} {hands[0]} {board.count('@')} {hands[1]} 0 0 0 0 0 0 0 0 1"
