"""Statistics of a race's slice."""

import hashlib
from dataclasses import dataclass

from tavern_solve._util.lazy import np
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.probability.batch import decode_cells
from tavern_solve.tablebase.probability.partition import RacePartition
from tavern_solve.tablebase.reader import TableFile

HISTOGRAM_BIN_COUNT = 16  # divides every scale

_CHUNK_CELLS = 1 << 19


@dataclass(frozen=True)
class RaceStats:
    """Win probabilities of the side to move, over every arrangement, reachable or not. Each is within `error`.

    `histogram` counts them in 16 equal bins, lowest first. `sha256` is the digest of the cells as they are stored.
    """

    slice: str
    positions: int
    cells: int
    error: float
    mean: float
    least: float
    least_position: str
    greatest: float
    greatest_position: str
    histogram: list[int]
    sha256: str


def compute_stats(partition: RacePartition, slice: Slice, table: TableFile, stop_flag: bytearray) -> RaceStats:
    """Read every cell of `table`. The result is incomplete if `stop_flag[0]` is set meanwhile."""
    scale = table.summary["scale"]
    codes_per_bin = scale // HISTOGRAM_BIN_COUNT
    shift = (codes_per_bin & -codes_per_bin).bit_length() - 1  # the largest shift that keeps the bin edges exact
    sum_dtype = np.uint32 if scale * _CHUNK_CELLS < 1 << 32 else np.uint64
    digest = hashlib.sha256()
    counts = np.zeros(scale >> shift, np.int64)
    code_sum = 0
    min_code = scale + 1
    max_code = -1
    min_cell = max_cell = 0
    run_start = 0
    for run_length, weight in partition.get_cell_runs(slice):
        run_counts = np.zeros_like(counts)
        run_stop = run_start + run_length
        for start in range(run_start, run_stop, _CHUNK_CELLS):
            if stop_flag[0]:
                break
            codes = table.read(start, min(start + _CHUNK_CELLS, run_stop))
            digest.update(codes.data)
            partition.game.engine.tally_codes(codes, shift, run_counts)
            code_sum += weight * int(codes.sum(dtype=sum_dtype))
            if codes.min() < min_code:
                min_code = int(codes.min())
                min_cell = start + int(codes.argmin())
            if codes.max() > max_code:
                max_code = int(codes.max())
                max_cell = start + int(codes.argmax())
        counts += weight * run_counts
        run_start = run_stop
    position_count = max(int(counts.sum()), 1)
    extreme_states = decode_cells(partition.game, slice.key, np.array([min_cell, max_cell], np.int64))
    min_position, max_position = partition.game.engine.format_positions(extreme_states)
    return RaceStats(
        slice=slice.name,
        positions=position_count,
        cells=table.cell_count,
        error=table.summary["error"],
        mean=code_sum / (scale * position_count),
        least=min_code / scale,
        least_position=min_position,
        greatest=max_code / scale,
        greatest_position=max_position,
        histogram=counts.reshape(HISTOGRAM_BIN_COUNT, -1).sum(axis=1).tolist(),
        sha256=digest.hexdigest(),
    )
