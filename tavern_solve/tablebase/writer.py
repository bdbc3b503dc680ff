"""Writes a table file. It is renamed to its final path only when it is complete."""

import json
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zstandard
from xxhash import xxh3_64_intdigest as checksum

from tavern_solve._util.files import open_atomic
from tavern_solve._util.lazy import np
from tavern_solve._util.progress import ProgressCallback, ignore_progress
from tavern_solve._util.threads import ThreadPool
from tavern_solve.tablebase.file_format import (
    BLOCK_BYTES,
    CHECKSUM,
    MAGIC,
    PREAMBLE,
    TRAILER,
    VERSION,
    compute_block_seed,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHUNK_BYTES = 64 * BLOCK_BYTES
_CHUNKS_PER_FLUSH = 8

# Depths are noisy, so short matches cost more than they save: using only long ones is both smaller and faster.
_COMPRESSION = zstandard.ZstdCompressionParameters(
    strategy=zstandard.STRATEGY_DFAST, window_log=15, hash_log=13, chain_log=12, min_match=7, target_length=0
)


def write_table(
    path: Path,
    identity: Mapping[str, object],
    cells: NDArray[Any],
    cell_bytes: int,
    summary: Mapping[str, object],
    thread_pool: ThreadPool,
    on_progress: ProgressCallback = ignore_progress,
) -> None:
    """Write `cells`, in `cell_bytes` each. `identity` goes in the header, and `summary` after the block index."""
    layout = {"cells": len(cells), "cell_bytes": cell_bytes, "block_cells": BLOCK_BYTES // cell_bytes}
    header = json.dumps({**identity, **layout}, sort_keys=True).encode()
    preamble = PREAMBLE.pack(MAGIC, VERSION, len(header)) + header
    seed = checksum(preamble)
    summary_json = json.dumps(summary, sort_keys=True, separators=(",", ":")).encode()
    with open_atomic(path) as file:
        _write_at(file.fileno(), preamble + CHECKSUM.pack(seed), 0)
        offsets = _write_blocks(
            file.fileno(), len(preamble) + CHECKSUM.size, seed, cells, cell_bytes, thread_pool, on_progress
        )
        index = np.array(offsets, "<u8").tobytes()
        _write_at(
            file.fileno(),
            index + summary_json + TRAILER.pack(len(summary_json), checksum(summary_json, seed)),
            offsets[-1],
        )


def _write_blocks(
    descriptor: int,
    start: int,
    seed: int,
    cells: NDArray[Any],
    cell_bytes: int,
    thread_pool: ThreadPool,
    on_progress: ProgressCallback,
) -> list[int]:
    """Return the block offsets. Chunks are compressed in any order but stored in order, so the file is reproducible."""
    chunk_cells = _CHUNK_BYTES // cell_bytes
    offsets = [start]
    next_chunk_index = 0
    pending_chunks: dict[int, list[bytes]] = {}
    flushes: list[Future[None]] = []
    lock = threading.Lock()

    def write_chunk(_: int, chunk_index: int) -> None:
        nonlocal next_chunk_index
        chunk = np.ascontiguousarray(
            cells[chunk_index * chunk_cells : (chunk_index + 1) * chunk_cells], f"<u{cell_bytes}"
        )
        blocks = _compress_blocks(chunk.data.cast("B"), seed, chunk_index * _CHUNK_BYTES // BLOCK_BYTES)
        ready_blocks: list[bytes] = []
        with lock:
            pending_chunks[chunk_index] = blocks
            while next_chunk_index in pending_chunks:
                ready_blocks += pending_chunks.pop(next_chunk_index)
                next_chunk_index += 1
            offset = offsets.pop()
            offsets.extend(accumulate(map(len, ready_blocks), initial=offset))
            # Flushing during compression leaves little for the flush before the rename.
            if (chunk_index + 1) % _CHUNKS_PER_FLUSH == 0 and (not flushes or flushes[-1].done()):
                flushes.append(flusher.submit(os.fsync, descriptor))
        _write_at(descriptor, b"".join(ready_blocks), offset)

    with ThreadPoolExecutor(1) as flusher:
        thread_pool.map_indices(write_chunk, -(-len(cells) // chunk_cells), on_progress)
    for flush in flushes:
        flush.result()
    return offsets


def _compress_blocks(data: memoryview, seed: int, first_block: int) -> list[bytes]:
    compress = zstandard.ZstdCompressor(compression_params=_COMPRESSION).compress
    frames = [compress(data[start : start + BLOCK_BYTES]) for start in range(0, len(data), BLOCK_BYTES)]
    return [
        CHECKSUM.pack(checksum(frame, compute_block_seed(seed, block))) + frame
        for block, frame in enumerate(frames, first_block)
    ]


def _write_at(descriptor: int, data: bytes, start: int) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], start + written)
