"""The natural move and the puzzle themes of Ad Elta Stelpur."""

from typing import override

from tavern_solve.core.race_game import STATE, RacePosition
from tavern_solve.puzzles.motifs import DECLINED_CAPTURE
from tavern_solve.puzzles.races import RacePuzzles, RollAnalysis, get_occupancy, select_maxima
from tavern_solve.puzzles.themes import Theme

_BOLD_PLAY = Theme(
    "bold-play",
    description="The best play is more likely to be hit than the natural one.",
    hint="Safety is not everything.",
    interest_bonus=2,
)
_TAKING_AIM = Theme(
    "taking-aim",
    description="The best play leaves more throws that would hit an enemy than the natural one does.",
    hint="Think of your own next throw.",
    interest_bonus=1,
)


def _get_opponent(position: RacePosition) -> str:
    sides = position.game.sides
    return sides[1 - sides.index(position.turn)]


def _count_captures(position: RacePosition, child: RacePosition) -> int:
    opponent = _get_opponent(position)
    return get_occupancy(position, opponent).bit_count() - get_occupancy(child, opponent).bit_count()


def _count_shots(position: RacePosition, side: str) -> int:
    """Count the rolls, of 36, with which `side` could capture a counter if it were to move."""
    game = position.game
    mover = game.sides.index(side)
    bitboards = STATE.unpack(position.state)[:2]
    state = STATE.pack(*bitboards, mover)
    can_capture = {
        throw: any(
            STATE.unpack(child)[1 - mover] != bitboards[1 - mover] for _, child in game.engine.list_moves(state, index)
        )
        for index, throw in enumerate(game.throws)
    }
    return sum(36 // roll.chance.denominator for roll in game.rolls if can_capture[roll.throw])


def _has_more_shots_than_natural(analysis: RollAnalysis, side: str) -> bool:
    return _count_shots(analysis.best_play.position, side) > _count_shots(analysis.natural_child, side)


def _has_declined_capture(analysis: RollAnalysis) -> bool:
    position = analysis.position
    return _count_captures(position, analysis.best_play.position) < _count_captures(position, analysis.natural_child)


def _has_bold_play(analysis: RollAnalysis) -> bool:
    return _has_more_shots_than_natural(analysis, _get_opponent(analysis.position))


def _has_taking_aim(analysis: RollAnalysis) -> bool:
    return _has_more_shots_than_natural(analysis, analysis.position.turn)


_THEMES = {DECLINED_CAPTURE: _has_declined_capture, _BOLD_PLAY: _has_bold_play, _TAKING_AIM: _has_taking_aim}


class AdEltaStelpurPuzzles(RacePuzzles):
    themes = _THEMES

    @override
    def select_natural_children(self, position: RacePosition, children: list[RacePosition]) -> list[RacePosition]:
        """Capture the most counters, and then leave the opponent the fewest shots."""
        children = select_maxima(children, lambda child: _count_captures(position, child))
        return select_maxima(children, lambda child: -_count_shots(child, _get_opponent(position)))
