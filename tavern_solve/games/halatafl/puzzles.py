"""Halatafl's puzzle themes, and its sources of lost positions."""

from collections.abc import Set
from contextlib import suppress
from typing import TYPE_CHECKING, override

from tavern_solve._util.lazy import np
from tavern_solve.core.board_game import Position
from tavern_solve.core.two_player import select_records
from tavern_solve.games.halatafl.board import BITS, COMPASS, COORDINATES, POINTS, get_offset_point
from tavern_solve.games.halatafl.game import FOX, MAX_GEESE, STATE
from tavern_solve.puzzles import motifs
from tavern_solve.puzzles.board_component import BoardPuzzles, LocalSearchSettings
from tavern_solve.puzzles.motifs import Line
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.puzzles.themes import Theme

if TYPE_CHECKING:
    from tavern_solve.puzzles.oracle import SearchOracle
    from tavern_solve.puzzles.self_play import PositionGenerator

_SAMPLED_FLOCK_COUNT = 30
_FOX_POINTS_PER_FLOCK = 20
_RANDOM_SETUP_COUNT = 120
_MIN_SETUP_GEESE = 9
_DISTANCE_NOISE_SCALE = 0.8
_SCREENING_PLIES = 4

_GOOSE_SACRIFICE = Theme(
    "goose-sacrifice",
    description="A goose move allows a jump that was not on before, and the fox makes it.",
    hint="Offer the fox a goose.",
    interest_bonus=4,
    requires_win=True,
)
_HEMMING_IN = Theme(
    "hemming-in",
    description="The fox ends with neither a step nor a jump.",
    hint="Close the fox's ways out.",
    interest_bonus=0,
    requires_win=True,
)


def _has_goose_sacrifice(line: Line) -> bool:
    return line.solver_side == "geese" and motifs.has_accepted_sacrifice(line, line.plies)


def _has_hemmed_in_fox(line: Line) -> bool:
    return line.is_won and line.final_position.turn == "fox"


_THEMES = {
    _GOOSE_SACRIFICE: _has_goose_sacrifice,
    motifs.ZUGZWANG: motifs.has_zugzwang,
    motifs.DECLINED_CAPTURE: motifs.has_declined_capture,
    motifs.DOUBLE_THREAT: motifs.has_double_threat,
    _HEMMING_IN: _has_hemmed_in_fox,
    motifs.QUIET_KEY: motifs.has_quiet_key,
}


class HalataflPuzzles(BoardPuzzles):
    themes = _THEMES
    local_search = LocalSearchSettings(shallow_edit_limit=60, deep_edit_limit=60, extra_plies=4)

    @override
    def create_lost_positions(self, generator: PositionGenerator, oracle: SearchOracle, depth: int) -> list[Position]:
        """Cluster geese around a fox. In fast self-play it is caught only in their home arm of the board."""
        rng = generator.rng
        coordinates = np.array(list(COORDINATES.values()))
        fox = rng.integers(len(POINTS))
        noise = rng.gumbel(0, _DISTANCE_NOISE_SCALE, (_RANDOM_SETUP_COUNT, len(POINTS)))
        distances = np.abs(coordinates - coordinates[fox]).max(axis=1) + noise
        distances[:, fox] = np.inf
        goose_count = rng.integers(max(generator.game.rules["min_geese"], _MIN_SETUP_GEESE), MAX_GEESE + 1)
        records = np.zeros(len(distances), generator.game.dtype)
        records["geese"] = (np.uint64(1) << distances.argsort(axis=1)[:, :goose_count].astype(np.uint64)).sum(axis=1)
        records["fox"] = fox
        records["turn"] = FOX
        return generator.select_slowest_loss(oracle, records, _SCREENING_PLIES)

    @override
    def derive_lost_positions(
        self, generator: PositionGenerator, oracle: SearchOracle, history: list[Position]
    ) -> list[Position]:
        """Try the fox on other points among this game's flocks, since a fox that searches is seldom caught."""
        flocks = generator.shuffle_positions(history)[:_SAMPLED_FLOCK_COUNT]
        records = generator.game.to_array(flocks * _FOX_POINTS_PER_FLOCK)
        records["turn"] = FOX
        records["fox"] = generator.rng.integers(len(POINTS), size=len(records))
        is_valid = records["geese"] >> records["fox"].astype(np.uint64) & np.uint64(1) == 0
        return generator.select_slowest_loss(oracle, select_records(records, is_valid), _SCREENING_PLIES)

    @override
    def should_undo_captures(self, themes: Set[Theme]) -> bool:
        return True

    @override
    def list_capture_predecessors(self, position: Position) -> list[Position]:
        """Undo each single jump of the fox."""
        if position.turn != "geese":
            return []
        game = position.game
        tactics = get_tactics(game)
        flock, fox, _ = STATE.unpack(position.state)
        predecessors = []
        for offset in COMPASS:
            jumped_point, origin = (get_offset_point(POINTS[fox], offset, distance) for distance in (1, 2))
            if jumped_point and origin:
                state = STATE.pack(flock | 1 << BITS[jumped_point], BITS[origin], FOX)
                with suppress(ValueError):  # the fox would stand on a goose, or the flock is full
                    if game.engine.play_move(state, tactics.parse_move(f"{origin}x{POINTS[fox]}")) == position.state:
                        predecessors.append(Position(game, state))
        return predecessors
