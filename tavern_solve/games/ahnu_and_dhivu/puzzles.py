"""The natural move and the puzzle themes of Ahnu and Dhivu."""

from typing import NamedTuple, override

from tavern_solve.core.race_game import RacePosition
from tavern_solve.puzzles.races import RacePuzzles, RollAnalysis, get_occupancy, select_maxima
from tavern_solve.puzzles.themes import Theme

_STANDING_STILL = Theme(
    "standing-still",
    description="The best play leaves a usable score unused.",
    hint="You need not move.",
    interest_bonus=3,
)
_STAYING_OUT = Theme(
    "staying-out",
    description="A piece could come into the head, and the best play brings none in.",
    hint="The head can wait.",
    interest_bonus=2,
)
_SHUFFLE_IN_THE_HEAD = Theme(
    "shuffle-in-the-head",
    description="The best play moves a piece that is already in the head.",
    hint="Which holes should stay open?",
    interest_bonus=1,
)
_REAR_PIECE = Theme(
    "rear-piece",
    description="The best play moves the hindmost piece on the dragon.",
    hint="Look behind.",
    interest_bonus=1,
)


class _Step(NamedTuple):
    """The holes between which a piece moves. An entering piece has the origin 0, and a pass has 0 for both."""

    origin: int
    target: int


def _find_step(position: RacePosition, child: RacePosition) -> _Step:
    before = get_occupancy(position, position.turn)
    after = get_occupancy(child, position.turn)
    return _Step((before & ~after).bit_length(), (after & ~before).bit_length())


def _get_first_head_hole(position: RacePosition) -> int:
    return int(position.game.rules["holes"] - position.game.rules["pieces"] + 1)


def _is_move_into_head(position: RacePosition, child: RacePosition) -> bool:
    origin, target = _find_step(position, child)
    return origin < _get_first_head_hole(position) <= target


def _score_natural_move(position: RacePosition, child: RacePosition) -> tuple[int, ...]:
    origin, target = _find_step(position, child)
    if not target:
        return (0,)
    if not origin:
        return (3,)
    return (2, origin) if origin < _get_first_head_hole(position) else (1,)


def _find_best_step(analysis: RollAnalysis) -> _Step:
    return _find_step(analysis.position, analysis.best_play.position)


def _has_voluntary_pass(analysis: RollAnalysis) -> bool:
    return not _find_best_step(analysis).target and len(analysis.plays) > 1


def _has_declined_head_entry(analysis: RollAnalysis) -> bool:
    enters_head = [_is_move_into_head(analysis.position, play.position) for play in analysis.plays]
    return any(enters_head) and not enters_head[0]


def _has_move_within_head(analysis: RollAnalysis) -> bool:
    return _find_best_step(analysis).origin >= _get_first_head_hole(analysis.position)


def _has_rear_piece_move(analysis: RollAnalysis) -> bool:
    holes = analysis.position.pieces()[analysis.position.turn]
    return len(holes) > 1 and _find_best_step(analysis).origin == holes[0]


_THEMES = {
    _STANDING_STILL: _has_voluntary_pass,
    _STAYING_OUT: _has_declined_head_entry,
    _SHUFFLE_IN_THE_HEAD: _has_move_within_head,
    _REAR_PIECE: _has_rear_piece_move,
}


class AhnuAndDhivuPuzzles(RacePuzzles):
    themes = _THEMES

    @override
    def select_natural_children(self, position: RacePosition, children: list[RacePosition]) -> list[RacePosition]:
        """Enter a piece, or else move the foremost that is short of the head, or else any."""
        return select_maxima(children, lambda child: _score_natural_move(position, child))

    @override
    def compute_position_key(self, position: RacePosition, roll: str) -> bytes:
        """Ignore the opponent's pieces. The sides never interact, so they do not make a different puzzle."""
        return f"{position.pieces()[position.turn]}{roll}".encode()
