"""Writes a depth table with the summary that its statistics are read from."""

from typing import TYPE_CHECKING, Any

from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import BoardGame, Position
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.store import TableStore
from tavern_solve.tablebase.writer import write_table

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from _tavern_ext.shared import Index

_TALLY_CHUNK_CELLS = 1 << 21
_SCAN_CHUNK_CELLS = 1 << 18


def write_depth_table(
    game: BoardGame,
    index: Index,
    store: TableStore,
    slice: Slice,
    codes: NDArray[Any],
    thread_pool: ThreadPool,
    on_progress: ProgressCallback,
) -> None:
    """Summarise `codes`, and write them as the table of `slice`."""
    codes = np.ascontiguousarray(codes)
    summary = _compute_summary(game, index, slice, codes, thread_pool)
    cell_bytes = 1 if summary["greatest_code"] < 256 else 2
    write_table(
        store.get_table_path(slice), store.get_identity(slice), codes, cell_bytes, summary, thread_pool, on_progress
    )


def _compute_summary(
    game: BoardGame, index: Index, slice: Slice, codes: NDArray[Any], thread_pool: ThreadPool
) -> dict[str, Any]:
    """Count positions and symmetry classes by code, and find the first longest win and longest loss."""
    part_count = -(-len(codes) // _TALLY_CHUNK_CELLS)
    counts = np.zeros((min(thread_pool.thread_count, part_count), 2, 1 << 8 * codes.itemsize), np.int64)
    thread_pool.map_indices(
        lambda thread, part: index.tally_codes(slice.key, codes, part, part_count, counts[thread]), part_count
    )
    position_counts, class_counts = (np.trim_zeros(row, "b").tolist() for row in counts.sum(axis=0))
    # The counts may exclude some cells, such as those with a pawn on its first rank, so the maximum is found apart.
    max_codes = thread_pool.map_indices(
        lambda _, part: codes[part * _TALLY_CHUNK_CELLS : (part + 1) * _TALLY_CHUNK_CELLS].max(), part_count
    )
    summary = {"positions": position_counts, "classes": class_counts, "greatest_code": int(max(max_codes))}
    for field, first_code in (("longest_win", 2), ("longest_loss", 1)):
        code = max((code for code in range(first_code, len(position_counts), 2) if position_counts[code]), default=None)
        state = None if code is None else index.decode_cell(slice.key, _find_first_cell(codes, code))
        summary[field] = state and str(Position(game, state))
    return summary


def _find_first_cell(codes: NDArray[Any], code: int) -> int:
    for start in range(0, len(codes), _SCAN_CHUNK_CELLS):
        if (matches := codes[start : start + _SCAN_CHUNK_CELLS] == code).any():
            return start + int(matches.argmax())
    raise ValueError(f"no cell holds code {code}")
