"""Finds openings that are drawn, so that they favour neither side, but in which many moves lose."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve._util.validation import check_range
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.core.symmetry import compute_canonical_key
from tavern_solve.errors import MissingTableError
from tavern_solve.tablebase.depth.batch import get_move_outcomes
from tavern_solve.tablebase.depth.tablebase import Tablebase
from tavern_solve.tablebase.verdict import DRAW, NO_CODE

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_OPENINGS = 1_000_000

_OPENING_PLIES = range(4, 13)  # the lengths of an opening from the start position
_DIFFICULTY_PLIES = 4  # difficulty is summed over these, so that one obvious reply does not make a position hard
_FIRST_DRAWN_BATCH_SIZE = 64
_MAX_BATCH_SIZE = 500
_MAX_INITIAL_ATTEMPTS = 20_000
_EXTRA_ATTEMPTS_PER_OPENING = 100


def generate_drawn_batches(game: BoardGame, table_directory: str | None, seed: int) -> Iterator[list[Position]]:
    """Yield results of `find_drawn_openings` without end, in growing batches, which may repeat positions."""
    tablebase = Tablebase(game, table_directory)
    for batch_index in itertools.count():
        yield find_drawn_openings(tablebase, _FIRST_DRAWN_BATCH_SIZE << min(batch_index, 4), seed + batch_index)


def find_drawn_openings(tables: Tablebase, count: int, seed: int | None = None) -> list[Position]:
    """Find drawn positions in which some moves lose. No two of them are symmetric.

    Each is the hardest position on a random line of drawing moves: the one with the largest fraction of losing
    moves, summed over four plies. Lines begin at the start position if a table holds it, and otherwise anywhere.

    Args:
        tables: The game's tablebase. Its small tables are built if they are missing.
        count: The number of positions to find.
        seed: The seed of the random lines.

    Returns:
        `count` positions, or as many as could be found.

    Raises:
        InputError: `count` is out of range.
        MissingTableError: The game has no tables.
    """
    check_range("count", count, 0, MAX_OPENINGS)
    game = tables.game
    rng = np.random.default_rng(seed)
    tablebase = Tablebase(game, tables, threads=tables.threads, progress=tables.progress)
    tablebase.build_small_tables()
    is_start_known = tablebase.has_table(game.start())
    if not (sizes := tablebase.get_built_sizes()):
        raise MissingTableError(f"Drawn openings need tables, and {game.cli_arguments} has none. Run `tables build`.")
    openings: dict[bytes, Position] = {}
    attempts = 0
    while len(openings) < count and attempts <= _MAX_INITIAL_ATTEMPTS + _EXTRA_ATTEMPTS_PER_OPENING * len(openings):
        batch_size = min(_MAX_BATCH_SIZE, (count - len(openings)) * (attempts + 1) // (len(openings) + 1) + 8)
        attempts += batch_size
        if is_start_known:
            states = _find_hardest_states(tablebase, [game.start().state] * batch_size, _OPENING_PLIES, rng)
        else:
            samples = tablebase.sample_states(sizes, batch_size, rng)
            codes = tablebase.probe_built_codes(tablebase.pack_records(samples))
            drawn_states = [samples[index] for index in np.flatnonzero(codes == DRAW).tolist()]
            states = _find_hardest_states(tablebase, drawn_states, range(_DIFFICULTY_PLIES), rng)
        for position in map(game.create_position, states):
            openings.setdefault(compute_canonical_key(position), position)
    return list(openings.values())[:count]


def _find_hardest_states(
    tablebase: Tablebase, states: list[bytes], plies: range, rng: np.random.Generator
) -> list[bytes]:
    """Play a random line from each state, and return its hardest state among `plies`, if it has a losing move."""
    states_by_ply = []
    fractions_by_ply = []
    for _ in range(plies[-1] + _DIFFICULTY_PLIES):
        states_by_ply.append(states)
        states, losing_fractions = _play_drawing_moves(tablebase, states, rng)
        fractions_by_ply.append(losing_fractions)
    difficulties = np.array(
        [sum(fractions_by_ply[ply : ply + _DIFFICULTY_PLIES]) * (fractions_by_ply[ply] > 0) for ply in plies]
    )
    return [
        states_by_ply[plies[ply_index]][line_index]
        for line_index, ply_index in enumerate(difficulties.argmax(0).tolist())
        if difficulties[ply_index, line_index] > 0
    ]


def _play_drawing_moves(
    tablebase: Tablebase, states: list[bytes], rng: np.random.Generator
) -> tuple[list[bytes], NDArray[np.float64]]:
    """Play a random drawing move in each state, or any move if none draws.

    Returns:
        The new states, and each old state's fraction of losing moves, which is 0 unless the state is drawn.
    """
    codes, move_counts = tablebase.probe_child_codes(states)
    parent_indices = np.repeat(np.arange(len(states)), move_counts)
    outcomes = get_move_outcomes(codes)
    win_counts, draw_counts, loss_counts, unknown_counts = (
        np.bincount(parent_indices[mask], minlength=len(states))
        for mask in (outcomes > 0, codes == DRAW, outcomes < 0, codes == NO_CODE)
    )
    is_drawn = (win_counts + unknown_counts == 0) & (draw_counts > 0)
    losing_fractions = np.where(is_drawn, loss_counts / np.maximum(move_counts, 1), 0.0)
    order = np.lexsort((rng.random(len(codes)), codes != DRAW, parent_indices)).tolist()
    offsets = (np.cumsum(move_counts) - move_counts).tolist()
    next_states = [
        tablebase.list_child_states(state)[order[offset] - offset] if move_count else state
        for state, offset, move_count in zip(states, offsets, move_counts.tolist(), strict=True)
    ]
    return next_states, losing_fractions
