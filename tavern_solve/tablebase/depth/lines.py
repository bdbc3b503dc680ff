"""Lines of best play in a board game."""

from typing import NamedTuple

from tavern_solve.core.board_game import Position
from tavern_solve.errors import DamagedTableError
from tavern_solve.tablebase.ranking import Probe, rank_moves
from tavern_solve.tablebase.verdict import Verdict

MAX_DRAWN_LINE_PLIES = 60


class LineStep(NamedTuple):
    """A move of a line. `verdict` is for its player, and `as_good` lists the other moves with the same verdict."""

    position: Position
    move: str
    verdict: Verdict
    as_good: list[str]
    after: Position

    def as_json(self) -> dict[str, object]:
        return {
            "position": str(self.position),
            "turn": self.position.turn,
            "move": self.move,
            **self.verdict.as_json(),
            "as_good": self.as_good,
            "after": str(self.after),
        }


def find_best_line(probe: Probe, position: Position, max_plies: int | None = None) -> list[str]:
    """Follow moves that keep the exact verdict, until the game ends, a position repeats or `max_plies` are played."""
    line: list[str] = []
    visited: set[Position] = set()
    verdict = probe(position)
    while len(line) != max_plies and position not in visited and (moves := sorted(position.legal_moves())):
        if verdict.depth is None and len(line) == MAX_DRAWN_LINE_PLIES:
            break
        visited.add(position)
        successors = [(move, position.play(move)) for move in moves]
        # A drawn line prefers a repetition, which shows that it can continue forever.
        successors.sort(key=lambda successor: successor[1] not in visited)
        best = next(((move, child) for move, child in successors if probe(child).before_move() == verdict), None)
        if best is None:
            raise DamagedTableError(
                f"The tables give '{position}' as {verdict}, but no move has that value. "
                "Run `tavern-solve tables verify` to find the table that is wrong."
            )
        move, position = best
        verdict = probe(position)
        line.append(move)
    return line


def find_top_ranked_line(probe: Probe, position: Position) -> list[str]:
    """Follow each side's first ranked move from a won or lost position. It allows depths that are upper bounds."""
    line: list[str] = []
    depth = probe(position).depth or 0
    while len(line) < depth and (ranked_moves := rank_moves(probe, position)):
        line.append(ranked_moves[0].move)
        position = position.play(line[-1])
    return line
