"""The sources of positions for Malnirala's puzzles."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, NamedTuple, override

from tavern_solve._util.lazy import np
from tavern_solve.core.board_game import Position
from tavern_solve.core.two_player import select_records
from tavern_solve.games.malnirala.board import SIZE
from tavern_solve.games.malnirala.themes import FORK_OF_KINGS, SACRIFICE, THEMES
from tavern_solve.puzzles.board_component import BoardPuzzles, LocalSearchSettings, TableSources
from tavern_solve.puzzles.mutations import list_predecessors
from tavern_solve.puzzles.tactics import get_tactics
from tavern_solve.puzzles.themes import Theme

if TYPE_CHECKING:
    from tavern_solve.puzzles.oracle import SearchOracle
    from tavern_solve.puzzles.self_play import PositionGenerator


class _MaterialChoices(NamedTuple):
    """The pieces that each side may have besides its king, as FEN letters. A repeated entry is more probable."""

    loser: tuple[str, ...]
    winner: tuple[str, ...]


_SHORT_WIN_MATERIAL = _MaterialChoices(
    loser=("", "p", "p", "pp", "b", "r"), winner=("r", "rp", "rb", "bb", "bp", "bp", "bbp", "kb")
)
# In a long win, more material would give the winner several keys, or the loser a defence.
_LONG_WIN_MATERIAL = _MaterialChoices(loser=("", "p", "p", "pp"), winner=("b", "b", "b", "b", "bp", "bp", "bb", "r"))
_MIN_LONG_WIN_DEPTH = 9

_PIECE_FIELDS = {"k": "kings", "r": "rooks", "b": "bishops", "p": "pawns"}
_RANDOM_SETUP_COUNT = 64
_SCREENING_PLIES = 6


class MalniralaPuzzles(BoardPuzzles):
    themes = THEMES
    local_search = LocalSearchSettings(shallow_edit_limit=12, deep_edit_limit=50, extra_plies=2)
    max_self_play_depth = 5  # On a full board, proving that a longer line is forced costs too much.

    @override
    def create_lost_positions(self, generator: PositionGenerator, oracle: SearchOracle, depth: int) -> list[Position]:
        """Set up endings with the loser's king at the edge, and the winner's king near it."""
        rng = generator.rng
        count = _RANDOM_SETUP_COUNT
        material = _LONG_WIN_MATERIAL if depth >= _MIN_LONG_WIN_DEPTH else _SHORT_WIN_MATERIAL
        piece_lists = ["k" + choices[int(rng.integers(len(choices)))] for choices in material]
        loser_kings = np.column_stack([rng.integers(2, size=count) * (SIZE - 1), rng.integers(SIZE, size=count)])
        loser_kings = rng.permuted(loser_kings, axis=1)
        winner_kings = (loser_kings + rng.integers(-3, 4, (count, 2))).clip(1, SIZE - 2)
        loser = int(rng.integers(2))

        records = np.zeros(count, generator.game.dtype)
        records["turn"] = loser
        is_occupied = np.zeros((count, SIZE * SIZE), bool)
        is_valid = np.ones(count, bool)
        rows = np.arange(count)
        for side, pieces, kings in zip((loser, 1 - loser), piece_lists, (loser_kings, winner_kings), strict=True):
            for index, letter in enumerate(pieces):
                margin = SIZE * (letter == "p")  # no pawn on the first or last rank
                squares = rng.integers(margin, SIZE * SIZE - margin, count) if index else kings @ (1, SIZE)
                is_valid &= ~is_occupied[rows, squares]
                is_occupied[rows, squares] = True
                for field in (generator.game.sides[side], _PIECE_FIELDS[letter]):
                    records[field][rows, squares // 64] |= np.uint64(1) << (squares % 64).astype(np.uint64)
        return generator.select_slowest_loss(oracle, select_records(records, is_valid), _SCREENING_PLIES)

    @override
    def should_undo_captures(self, themes: Set[Theme]) -> bool:
        return SACRIFICE in themes

    @override
    def list_capture_predecessors(self, position: Position) -> list[Position]:
        """Undo each capture of a rook or a bishop."""
        tactics = get_tactics(position.game)
        predecessors = []
        for quiet_predecessor in list_predecessors(position):
            mover_points = tactics.list_own_points(tactics.make_null_move(position) or quiet_predecessor)
            (target,) = set(mover_points) - set(tactics.list_own_points(quiet_predecessor))
            candidates = (_add_enemy_piece(quiet_predecessor, target, field) for field in ("rooks", "bishops"))
            predecessors += [parent for parent in candidates if position in dict(parent.successors()).values()]
        return predecessors

    @override
    def select_table_sources(self, slices: Sequence[str], themes: Set[Theme]) -> TableSources:
        """For a fork of kings, sample only the endings with two kings on one side and a piece other than a king."""
        if FORK_OF_KINGS not in themes:
            return super().select_table_sources(slices, themes)
        endings = [name for name in slices if "KK" in name and name.count("K") < len(name) - 1]
        return TableSources(uses_self_play=False, endings=endings)


def _add_enemy_piece(position: Position, empty_square: str, piece_field: str) -> Position:
    """Return `position` with a new piece of the side that is not to move."""
    tactics = get_tactics(position.game)
    sides = position.game.sides
    enemy_side = sides[1 - sides.index(position.turn)]
    byte_index, bit = divmod(tactics.point_bits[empty_square], 8)
    state = bytearray(position.state)
    tactics.clear_move_rights(state)
    for field in (enemy_side, piece_field):
        state[tactics.field_bytes[field].start + byte_index] |= 1 << bit
    return Position(position.game, bytes(state))
