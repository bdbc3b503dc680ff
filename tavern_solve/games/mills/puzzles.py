"""The puzzle themes of the mill games."""

from collections.abc import Sequence, Set
from typing import override

from tavern_solve.core.board_game import Position
from tavern_solve.games.mills import board
from tavern_solve.puzzles import motifs
from tavern_solve.puzzles.board_component import BoardPuzzles, TableSources
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.themes import Theme

_RUNNING_MILL = Theme(
    "running-mill",
    description="One move takes a piece out of a mill and closes another.",
    hint="One piece can serve two mills.",
    interest_bonus=2,
)
_OPENING_A_MILL = Theme(
    "opening-a-mill",
    description="The solver opens a mill, taking nothing, and later closes it again.",
    hint="A shut mill takes nothing.",
    interest_bonus=2,
    requires_win=True,
)
_BLOCKADE = Theme(
    "blockade",
    description="The defender ends with enough pieces, but no move.",
    hint="Leave them no move.",
    interest_bonus=1,
    requires_win=True,
)


def _find_closed_mills(position: Position, side: str, point: str | None) -> set[frozenset[str]]:
    """Return the closed mills of `side` through `point`."""
    own_points = {occupied_point for occupied_point, owner in position.pieces().items() if owner == side}
    return {mill for mill in board.get_mills() if point in mill and mill <= own_points}


def _has_running_mill(line: Line) -> bool:
    side = line.solver_side
    return any(
        _find_closed_mills(ply.before, side, ply.origin) and _find_closed_mills(ply.after, side, ply.target)
        for ply in line.solver_plies
    )


def _has_reclosed_mill(line: Line) -> bool:
    opened_mills: set[frozenset[str]] = set()
    for ply in line.solver_plies:
        if opened_mills & _find_closed_mills(ply.after, line.solver_side, ply.target):
            return True
        if not ply.is_capture:
            opened_mills |= _find_closed_mills(ply.before, line.solver_side, ply.origin)
    return False


def _has_blockade(line: Line) -> bool:
    position = line.final_position
    return line.is_won and line.tactics.count_material(position, position.turn) >= int(line.game.rules["min_pieces"])


_THEMES = {
    _RUNNING_MILL: _has_running_mill,
    _OPENING_A_MILL: _has_reclosed_mill,
    motifs.ZUGZWANG: motifs.has_zugzwang,
    motifs.DECLINED_CAPTURE: motifs.has_declined_capture,
    motifs.DOUBLE_THREAT: motifs.has_double_threat,
    _BLOCKADE: _has_blockade,
    motifs.QUIET_KEY: motifs.has_quiet_key,
}


class MillsPuzzles(BoardPuzzles):
    """There is no local search, because another self-play game is the cheaper way to a longer win."""

    themes = _THEMES

    @override
    def select_table_sources(self, slices: Sequence[str], themes: Set[Theme]) -> TableSources:
        """Sample only the slices with no piece in hand."""
        return TableSources(uses_self_play=True, endings=[name for name in slices if "+" not in name])
