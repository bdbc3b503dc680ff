"""Malnirala's puzzle themes, each with its predicate on a line of play."""

from collections.abc import Iterator
from itertools import chain

from tavern_solve.puzzles import motifs
from tavern_solve.puzzles.depths import is_loss
from tavern_solve.puzzles.motifs import Line, Ply
from tavern_solve.puzzles.themes import Theme

SACRIFICE = Theme(
    "sacrifice",
    description="A move that takes nothing allows a new capture, and the defender makes it before their last move.",
    hint="Give something up.",
    interest_bonus=4,
    requires_win=True,
    min_depth=5,
)
# A fork wins one king of two. The rest of the win is long, and hardly ever has a single key at each turn.
FORK_OF_KINGS = Theme(
    "fork-of-kings",
    description=(
        "A piece moves to attack two kings at once: in the solution, or as the fastest win against a wrong defence."
    ),
    hint="One piece can attack both kings.",
    interest_bonus=3,
    prefers_save=True,
)
_PROMOTION = Theme(
    "promotion",
    description="The solver promotes a pawn.",
    hint="A pawn can become something better.",
    interest_bonus=2,
)
_CHANGE_OF_POWER = Theme(
    "change-of-power",
    description=(
        "A rook, bishop or pawn enters or leaves the cross, and then moves again or attacks a king in its new way."
    ),
    hint="Pieces move differently in the cross.",
    interest_bonus=2,
)


def _has_sacrifice(line: Line) -> bool:
    """Ignore the last three plies: a lost king that captures a guarded piece with its last move accepts no offer."""
    return motifs.has_accepted_sacrifice(line, line.plies[:-3])


def _count_attacked_kings(line: Line, ply: Ply) -> int:
    """Count the kings that the piece which `ply` moved attacks."""
    pieces = ply.after.pieces()
    attacks = set(map(line.tactics.get_endpoints, line.tactics.list_threats(ply.after)))
    return sum(origin == ply.target and pieces.get(target or "", "").endswith("king") for origin, target in attacks)


def _has_fork_of_kings(line: Line) -> bool:
    return any(_count_attacked_kings(line, ply) > 1 for ply in chain(line.solver_plies, _iterate_refutations(line)))


def _iterate_refutations(line: Line) -> Iterator[Ply]:
    """Yield each fastest win against each wrong move, if the puzzle is a defence by a side with two kings."""
    position = line.key.before
    own_kings = line.tactics.read_field(position, "kings") & line.tactics.get_occupancy(position, line.solver_side)
    if not is_loss(line.depth) or own_kings.bit_count() < 2:
        return
    for move, depth in line.oracle.probe_move_depths(position, line.depth).items():
        if depth and is_loss(depth):
            child = position.play(move)
            yield from (line.make_ply(child, reply) for reply in line.oracle.find_winning_moves(child, depth - 1))


def _has_promotion(line: Line) -> bool:
    return any(ply.move[-1] in "rb" and not ply.after.outcome() for ply in line.solver_plies)


def _has_change_of_power(line: Line) -> bool:
    cross = line.game.rules["cross"]
    for index, ply in enumerate(line.solver_plies):
        if (ply.origin in cross) == (ply.target in cross) or ply.before.pieces()[ply.origin or ""].endswith("king"):
            continue
        later_origins = (later_ply.origin for later_ply in _iterate_plies_until_captured(line, index))
        if _count_attacked_kings(line, ply) or ply.target in later_origins:
            return True
    return False


def _iterate_plies_until_captured(line: Line, index: int) -> Iterator[Ply]:
    """Yield the solver's plies after `solver_plies[index]`, until the piece that it moved is captured."""
    for reply, later_ply in zip(line.plies[2 * index + 1 :: 2], line.solver_plies[index + 1 :], strict=True):
        if reply.target == line.solver_plies[index].target:
            return
        yield later_ply


THEMES = {
    SACRIFICE: _has_sacrifice,
    FORK_OF_KINGS: _has_fork_of_kings,
    _PROMOTION: _has_promotion,
    _CHANGE_OF_POWER: _has_change_of_power,
    motifs.ZUGZWANG: motifs.has_zugzwang,
    motifs.DECLINED_CAPTURE: motifs.has_declined_capture,
    motifs.QUIET_KEY: motifs.has_quiet_key,
}
