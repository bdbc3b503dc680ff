"""Enumerates the positions of a slice, and writes them with their values as CSV or NumPy."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar

from tavern_solve._util.lazy import np
from tavern_solve._util.outputs import open_output
from tavern_solve._util.threads import ThreadPool
from tavern_solve.core.two_player import TwoPlayerGame
from tavern_solve.errors import InputError
from tavern_solve.tablebase.loader import TableLoader
from tavern_solve.tablebase.partition import Slice
from tavern_solve.tablebase.plan import require_disk, require_memory
from tavern_solve.tablebase.sampling import IndexSample

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CHUNK_ROWS = 1 << 18
_INDEX_BYTES = 8


class SliceExporter(ABC):
    """Exports one slice. Each kind of table subclasses it to decode positions and to format their values."""

    value_fields: ClassVar[list[tuple[str, str]]]
    """The name and NumPy type of each value column."""

    def __init__(self, game: TwoPlayerGame, loader: TableLoader, slice: Slice) -> None:
        self._game = game
        self._loader = loader
        self._slice = slice

    @abstractmethod
    def count_positions(self) -> int: ...

    @abstractmethod
    def decode_positions(self, indices: NDArray[np.int64]) -> NDArray[np.void]:
        """Return the record of each index below `count_positions`."""

    @abstractmethod
    def probe_columns(self, records: NDArray[np.void], thread_pool: ThreadPool) -> Sequence[NDArray[Any]]:
        """Return an array for each of `value_fields`."""

    @abstractmethod
    def format_csv_rows(self, records: NDArray[np.void], thread_pool: ThreadPool) -> bytes: ...

    @abstractmethod
    def estimate_csv_row_bytes(self) -> int: ...

    def sample_positions(self, sample: int | None, seed: int | None) -> NDArray[np.void]:
        """Return every position of the slice, or a uniform sample of them."""
        indices = IndexSample(self.count_positions(), sample, seed)
        required_bytes = indices.count * (self._game.dtype.itemsize + _INDEX_BYTES)
        require_memory(f"A batch of {indices.count:,} positions", required_bytes, self._loader.memory)
        return self.decode_positions(indices.get_chunk(0, indices.count))

    def write(
        self, out: str | os.PathLike[str] | BinaryIO, format: str | None, sample: int | None, seed: int | None
    ) -> int:
        """Write the positions of `sample_positions` with their values, and return the number of rows."""
        indices = IndexSample(self.count_positions(), sample, seed)
        path = Path(out).expanduser() if isinstance(out, str | os.PathLike) else None
        format = (format or (path and path.suffix[1:]) or "csv").lower()
        if format not in ("csv", "npy"):
            raise InputError(f"There is no export format {format!r}. End the name in .csv or .npy, or give --format.")
        is_csv = format == "csv"
        if path:
            row_bytes = self.estimate_csv_row_bytes() if is_csv else self._get_row_dtype().itemsize
            require_disk(f"An export of {indices.count:,} positions", indices.count * row_bytes, path.parent)
        format_rows = self.format_csv_rows if is_csv else self._format_npy_rows
        chunk_count = indices.count_chunks(_CHUNK_ROWS)
        progress = self._loader.progress
        with (
            open_output(out, "csv" if is_csv else "npy")
            if isinstance(out, str | os.PathLike)
            else nullcontext(out) as file,
            ThreadPool(self._loader.threads) as thread_pool,
        ):
            self._loader.load_table(self._slice.key)
            if is_csv:
                file.write(",".join(["position", *(name for name, _ in self.value_fields)]).encode() + b"\n")
            else:
                header = {"descr": self._get_row_dtype().descr, "fortran_order": False, "shape": (indices.count,)}
                np.lib.format.write_array_header_1_0(file, header)
            try:
                for chunk_index in range(chunk_count):
                    records = self.decode_positions(indices.get_chunk(chunk_index, _CHUNK_ROWS))
                    file.write(format_rows(records, thread_pool))
                    progress.advance((chunk_index + 1) / chunk_count, self._slice.name)
            finally:
                progress.finish()
        return indices.count

    def _get_row_dtype(self) -> np.dtype[np.void]:
        return np.dtype([*self._game.record_fields, *self.value_fields])

    def _format_npy_rows(self, records: NDArray[np.void], thread_pool: ThreadPool) -> bytes:
        columns = [*(records[name] for name, _ in self._game.record_fields), *self.probe_columns(records, thread_pool)]
        return np.rec.fromarrays(columns, self._get_row_dtype()).tobytes()
