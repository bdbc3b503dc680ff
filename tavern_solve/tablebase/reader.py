"""Reads a table file. No byte is used before its checksum is verified."""

import json
import os
import struct
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zstandard
from xxhash import xxh3_64_intdigest as checksum

from tavern_solve._util.lazy import np
from tavern_solve.errors import DamagedTableError
from tavern_solve.tablebase.file_format import (
    CHECKSUM,
    MAGIC,
    MAX_BLOCK_BYTES,
    MAX_JSON_BYTES,
    OFFSET,
    PREAMBLE,
    TRAILER,
    VERSION,
    compute_block_seed,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tavern_solve._util.threads import ThreadPool

_CACHED_BLOCKS = 64
_CHUNK_BLOCKS = 128
_OFFSET_PAIR = struct.Struct("<QQ")
_HEADER_TYPES = {"game": str, "rules": dict, "slice": str, "cells": int, "cell_bytes": int, "block_cells": int}
_MALFORMED_BLOCK = "is damaged: a block does not unpack to its cells"


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()


_thread_state = _ThreadState()


class TableFile:
    """An open table, which is thread-safe. `recovery_hint` is the last sentence of each error message."""

    def __init__(self, path: Path, recovery_hint: str = "Delete it and build it again.") -> None:
        self.path = path
        self._blocks = _BlockReader(path, recovery_hint)
        self._read_cached_block = lru_cache(_CACHED_BLOCKS)(self._blocks.read_block)
        self.header = self._blocks.header
        self.summary = self._blocks.summary
        self.size = self._blocks.size
        self.cell_count: int = self.header["cells"]
        self.cell_bytes: int = self.header["cell_bytes"]
        self._block_cells: int = self.header["block_cells"]

    def make_damage_error(self, cause: str) -> DamagedTableError:
        return self._blocks.make_damage_error(cause)

    def read_cell(self, cell_index: int) -> int:
        block, offset = divmod(cell_index, self._block_cells)
        cells = self._read_cached_block(block)
        return int.from_bytes(cells[offset * self.cell_bytes : (offset + 1) * self.cell_bytes], "little")

    def read(self, start: int, stop: int) -> NDArray[Any]:
        """Return the cells from `start` up to `stop`."""
        start_block = start // self._block_cells
        stop_block = -(-stop // self._block_cells)
        cells = self._decompress(self._blocks.read_frame_range(start_block, stop_block), stop_block - 1)
        first_cell = start_block * self._block_cells
        return cells[start - first_cell : stop - first_cell]

    def read_all(self, thread_pool: ThreadPool) -> NDArray[Any]:
        """Return every cell, decompressed in parallel."""
        cells = np.empty(self.cell_count, f"<u{self.cell_bytes}")
        chunk_cells = _CHUNK_BLOCKS * self._block_cells

        def read_chunk(_: int, chunk_index: int) -> None:
            start = chunk_index * chunk_cells
            stop = min(start + chunk_cells, self.cell_count)
            cells[start:stop] = self.read(start, stop)

        thread_pool.map_indices(read_chunk, -(-self.cell_count // chunk_cells))
        return cells

    def take(self, cell_indices: NDArray[np.int64], thread_pool: ThreadPool) -> NDArray[Any]:
        """Return the cells at `cell_indices`, which must ascend. Each block that holds any of them is read once."""
        blocks, offsets = np.divmod(cell_indices, self._block_cells)
        block_starts = np.flatnonzero(np.diff(blocks, prepend=-1, append=-1))
        block_count = len(block_starts) - 1
        # Make each offset relative to the decompressed blocks of its chunk.
        offsets += np.repeat(np.arange(block_count) % _CHUNK_BLOCKS * self._block_cells, np.diff(block_starts))
        result = np.empty(len(cell_indices), f"<u{self.cell_bytes}")

        def take_chunk(_: int, chunk_index: int) -> None:
            bounds = block_starts[chunk_index * _CHUNK_BLOCKS : (chunk_index + 1) * _CHUNK_BLOCKS + 1]
            chunk_blocks = blocks[bounds[:-1]].tolist()
            cells = self._decompress(self._blocks.read_frames(chunk_blocks), chunk_blocks[-1])
            result[bounds[0] : bounds[-1]] = cells[offsets[bounds[0] : bounds[-1]]]

        thread_pool.map_indices(take_chunk, -(-block_count // _CHUNK_BLOCKS))
        return result

    def _decompress(self, frames: list[bytes | memoryview], last_block: int) -> NDArray[Any]:
        """Decompress many blocks in one call, because threads would otherwise contend for the GIL after each."""
        cells = np.empty(
            (len(frames) - 1) * self._block_cells + self._blocks.count_block_cells(last_block), f"<u{self.cell_bytes}"
        )
        with (
            suppress(zstandard.ZstdError),
            _thread_state.decompressor.stream_reader(b"".join(frames), read_across_frames=True) as reader,
        ):
            if not frames or (reader.readinto(cells) == cells.nbytes and not reader.read(1)):
                return cells
        raise self.make_damage_error(_MALFORMED_BLOCK)


class _BlockReader:
    """Reads and verifies the header, the summary and the compressed blocks of a file."""

    def __init__(self, path: Path, recovery_hint: str) -> None:
        self._path = path
        self._recovery_hint = recovery_hint
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size
        self.header, self._seed = self._read_header()
        self.summary, summary_start = self._read_summary()
        block_count = -(-self.header["cells"] // self.header["block_cells"])
        self._index_offset = summary_start - (block_count + 1) * OFFSET.size
        if self._read(summary_start - OFFSET.size, OFFSET.size) != OFFSET.pack(max(self._index_offset, 0)):
            raise self.make_damage_error("is damaged: its length does not match its index")

    def make_damage_error(self, cause: str) -> DamagedTableError:
        return DamagedTableError(f"{self._path} {cause}. {self._recovery_hint}")

    def _read(self, start: int, length: int) -> bytes:
        if 0 <= start <= start + length <= self.size:
            data = os.pread(self._descriptor, length, start)
            if len(data) == length:
                return data
        raise self.make_damage_error("is damaged or cut off")

    def _read_header(self) -> tuple[dict[str, Any], int]:
        preamble = self._read(0, PREAMBLE.size)
        magic, version, length = PREAMBLE.unpack(preamble)
        if magic != MAGIC:
            raise self.make_damage_error("is not a table file")
        header = self._read(PREAMBLE.size, min(length, MAX_JSON_BYTES))
        (seed,) = CHECKSUM.unpack(self._read(PREAMBLE.size + len(header), CHECKSUM.size))
        if seed != checksum(preamble + header):
            raise self.make_damage_error("is damaged: its header fails its checksum")
        if version != VERSION:
            raise DamagedTableError(
                f"{self._path} is in version {version} of the table format, and this release reads version "
                f"{VERSION}. Upgrade tavern-solve."
            )
        fields = self._parse_json_object(header, "header")
        if not (
            all(type(fields.get(name)) is field_type for name, field_type in _HEADER_TYPES.items())
            and fields["cells"] >= 0
            and fields["cell_bytes"] in (1, 2, 4)
            and 0 < fields["block_cells"] * fields["cell_bytes"] <= MAX_BLOCK_BYTES
        ):
            raise self.make_damage_error("is damaged: its header does not describe a table")
        return fields, seed

    def _parse_json_object(self, text: bytes, part: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            if isinstance(fields := json.loads(text), dict):
                return fields
        raise self.make_damage_error(f"is damaged: its {part} is not a JSON object")

    def _read_summary(self) -> tuple[dict[str, Any], int]:
        length, expected = TRAILER.unpack(self._read(self.size - TRAILER.size, TRAILER.size))
        start = self.size - TRAILER.size - length
        summary = self._read(start, min(length, MAX_JSON_BYTES))
        if checksum(summary, self._seed) != expected:
            raise self.make_damage_error("is damaged or cut off: its summary fails its checksum")
        return self._parse_json_object(summary, "summary"), start

    def _verify_frame(self, block: int, stored: bytes | memoryview) -> bytes | memoryview:
        frame = stored[CHECKSUM.size :]
        if stored[: CHECKSUM.size] != CHECKSUM.pack(checksum(frame, compute_block_seed(self._seed, block))):
            raise self.make_damage_error(f"is damaged: block {block} fails its checksum")
        return frame

    def _read_frame(self, block: int) -> bytes | memoryview:
        start, stop = _OFFSET_PAIR.unpack(self._read(self._index_offset + block * OFFSET.size, _OFFSET_PAIR.size))
        return self._verify_frame(block, self._read(start, stop - start))

    def read_block(self, block: int) -> bytes:
        frame = self._read_frame(block)
        with suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(frame) == self.count_block_cells(block) * self.header["cell_bytes"]:
                return _thread_state.decompressor.decompress(frame)
        raise self.make_damage_error(_MALFORMED_BLOCK)

    def count_block_cells(self, block: int) -> int:
        block_cells: int = self.header["block_cells"]
        return min(block_cells, int(self.header["cells"]) - block * block_cells)

    def read_frame_range(self, start_block: int, stop_block: int) -> list[bytes | memoryview]:
        """Return the compressed blocks from `start_block` up to `stop_block`, with one read."""
        count = stop_block - start_block + 1
        offsets = struct.unpack(
            f"<{count}Q", self._read(self._index_offset + start_block * OFFSET.size, count * OFFSET.size)
        )
        base = offsets[0]
        stored = memoryview(self._read(base, offsets[-1] - base))
        return [
            self._verify_frame(block, stored[start - base : stop - base])
            for block, start, stop in zip(range(start_block, stop_block), offsets, offsets[1:], strict=False)
        ]

    def read_frames(self, blocks: list[int]) -> list[bytes | memoryview]:
        """Return the compressed `blocks`, whose indices must ascend."""
        if blocks[-1] - blocks[0] == len(blocks) - 1:
            return self.read_frame_range(blocks[0], blocks[-1] + 1)
        return [self._read_frame(block) for block in blocks]
