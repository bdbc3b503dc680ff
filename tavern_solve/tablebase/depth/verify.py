"""Verifies a depth table with the forward move generator, which shares no solving code with the builder.

If every value and depth follows from those of its successors, then by induction on depth all are correct.
"""

from tavern_solve._util.progress import ProgressCallback
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.board_game import Position
from tavern_solve.tablebase.depth.partition import BoardPartition
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.plan import BASE_MEMORY, require_memory
from tavern_solve.tablebase.sampling import IndexSample
from tavern_solve.tablebase.verdict import decode_verdict

_CHUNK_CELLS = 1 << 15


def verify_depth_slice(
    loader: TableLoader[BoardPartition],
    slice: Slice,
    cells: IndexSample,
    thread_pool: ThreadPool,
    on_progress: ProgressCallback,
) -> None:
    """Read `slice` and its successors whole, and check `cells`. Raises DamagedTableError."""
    partition = loader.store.partition
    tables = {source.key: loader.store.open_uncached(source) for source in [slice, *partition.list_successors(slice)]}
    table_bytes = sum(table.cell_count * table.cell_bytes for table in tables.values())
    require_memory(f"Verifying {slice}", BASE_MEMORY + table_bytes, loader.memory)
    codes_by_key = {key: table.read_all(thread_pool) for key, table in tables.items()}

    def verify_chunk(_: int, chunk_index: int) -> None:
        if mismatch := partition.index.verify_cells(
            slice.key, codes_by_key, cells.get_chunk(chunk_index, _CHUNK_CELLS)
        ):
            cell, stored_code, expected_code = mismatch
            position = Position(partition.game, partition.index.decode_cell(slice.key, cell))
            raise tables[slice.key].make_damage_error(
                f"is wrong: it gives '{position}' as {decode_verdict(stored_code)}, "
                f"and the moves give {decode_verdict(expected_code)}"
            )

    thread_pool.map_indices(verify_chunk, cells.count_chunks(_CHUNK_CELLS), on_progress)
