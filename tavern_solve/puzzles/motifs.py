"""A solution as a line of play, and the themes that several games share, each with its predicate on a line."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tavern_solve.core.board_game import Position
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.puzzles.themes import Theme

if TYPE_CHECKING:
    from tavern_solve.puzzles.oracle import DepthOracle

ZUGZWANG = Theme(
    "zugzwang",
    description="The key threatens no win in time: the defender loses only by having to move.",
    hint="The other side has to move.",
    interest_bonus=2,
    requires_win=True,
)
DECLINED_CAPTURE = Theme(
    "declined-capture",
    description="The key takes less than another move could.",
    hint="Do not grab what is offered.",
    interest_bonus=2,
)
DOUBLE_THREAT = Theme(
    "double-threat",
    description="After a move that takes nothing, the solver threatens to capture by moving to either of two points.",
    hint="Make two threats at once.",
    interest_bonus=1,
)
QUIET_KEY = Theme(
    "quiet-key",
    description="The key takes nothing, and threatens neither a new capture nor to win at once.",
    hint="The first move is a quiet one.",
    interest_bonus=2,
)


class Ply(NamedTuple):
    before: Position
    move: str
    after: Position
    origin: str | None
    target: str | None
    is_capture: bool


class Line:
    """A puzzle's solution, played out. The *key* is the first of `solver_plies`."""

    def __init__(self, oracle: DepthOracle, position: Position, moves: Sequence[str], depth: int) -> None:
        self.oracle = oracle
        self.depth = depth
        self.game = position.game
        self.tactics = get_tactics(self.game)
        self.solver_side = position.turn
        self.plies: list[Ply] = []
        for move in moves:
            self.plies.append(self.make_ply(position, move))
            position = self.plies[-1].after
        self.final_position = position
        self.solver_plies = self.plies[::2]
        self.key = self.plies[0]

    def make_ply(self, position: Position, move: str) -> Ply:
        after = position.play(move)
        return Ply(position, move, after, *self.tactics.get_endpoints(move), self.tactics.is_capture(position, after))

    @property
    def is_won(self) -> bool:
        """Whether the game is over after the last ply, and the solver has won."""
        outcome = self.final_position.outcome()
        return outcome is not None and outcome.winner == self.solver_side


def has_quiet_key(line: Line) -> bool:
    key = line.key
    if key.is_capture or key.after.outcome() or (after_null_move := line.tactics.make_null_move(key.after)) is None:
        return False
    old_targets = set(_iterate_capture_targets(line, key.before))
    has_new_threat = not old_targets.issuperset(_iterate_capture_targets(line, after_null_move))
    return not has_new_threat and not line.oracle.is_decided_within(after_null_move, 1)


def _iterate_capture_targets(line: Line, position: Position) -> Iterator[str | None]:
    return (line.tactics.get_endpoints(move)[1] for move in line.tactics.list_captures(position))


def has_zugzwang(line: Line) -> bool:
    after_null_move = line.tactics.make_null_move(line.key.after)
    remaining_plies = len(line.plies) - 2
    if after_null_move is None or remaining_plies < 1:
        return False
    if any(line.tactics.count_in_hand(after_null_move, side) for side in line.game.sides):
        return False
    return not line.oracle.is_decided_within(after_null_move, remaining_plies)


def has_declined_capture(line: Line) -> bool:
    return not line.key.is_capture and bool(line.tactics.list_captures(line.key.before))


def has_double_threat(line: Line) -> bool:
    tactics = line.tactics
    return any(
        not ply.is_capture and len({tactics.get_endpoints(move)[1] for move in tactics.list_threats(ply.after)}) > 1
        for ply in line.solver_plies
    )


def has_accepted_sacrifice(line: Line, plies: Sequence[Ply]) -> bool:
    """Return whether a quiet move of the solver in `plies` allows a new capture, which the defender then makes."""
    return any(
        reply.is_capture and not ply.is_capture and reply.move not in line.tactics.list_threats(ply.before)
        for ply, reply in zip(plies[::2], plies[1::2], strict=False)
    )
