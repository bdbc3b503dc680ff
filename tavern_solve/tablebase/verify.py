"""Verifies tables slice by slice. Each kind of table supplies the check of one slice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tavern_solve._util.progress import ProgressCallback, scale_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.sampling import IndexSample


class VerificationResult(NamedTuple):
    """A slice whose checksums all passed, and in which `checked` of its `cells` agree with their successors."""

    slice: str
    checked: int
    cells: int


# Reads every block of a slice and checks the sampled cells. Raises DamagedTableError.
type SliceVerifier = Callable[[Slice, IndexSample, ThreadPool, ProgressCallback], None]


def verify_slices(
    loader: TableLoader, slices: Sequence[Slice], sample: int | None, seed: int | None, verify_slice: SliceVerifier
) -> list[VerificationResult]:
    """Call `verify_slice` on each of `slices`, with all its cells or a `sample` of them."""
    cell_counts = list(map(loader.store.partition.count_cells, slices))
    total_cells = sum(cell_counts)
    done_cells = 0
    results = []
    try:
        with ThreadPool(loader.threads) as thread_pool:
            for slice, cell_count in zip(slices, cell_counts, strict=True):
                cells = IndexSample(cell_count, sample, seed)
                on_progress = scale_progress(
                    loader.progress.create_callback(slice.name),
                    done_cells / total_cells,
                    (done_cells + cell_count) / total_cells,
                )
                verify_slice(slice, cells, thread_pool, on_progress)
                done_cells += cell_count
                results.append(VerificationResult(slice.name, cells.count, cell_count))
    finally:
        loader.progress.finish()
    return results
