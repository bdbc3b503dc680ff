"""Statistics of a board game's slice, read from the summary in its file, and the digest of its cells."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from tavern_solve.tablebase.reader import TableFile
from tavern_solve.tablebase.verdict import DRAW

_DIGEST_CHUNK_CELLS = 1 << 21


class ResultCounts(NamedTuple):
    """Counts of the three results."""

    wins: int
    draws: int
    losses: int

    @classmethod
    def from_code_counts(cls, code_counts: list[int]) -> ResultCounts:
        return cls(sum(code_counts[2::2]), code_counts[DRAW], sum(code_counts[1::2]))


@dataclass(frozen=True)
class SliceStats:
    """Counts of every arrangement, reachable or not. `classes` counts one for each symmetry class.

    `histogram` maps each depth to its count: odd depths are wins, and even ones losses.
    """

    slice: str
    wins: int
    draws: int
    losses: int
    longest_win: int | None
    longest_loss: int | None
    longest_win_position: str | None
    longest_loss_position: str | None
    classes: ResultCounts
    histogram: dict[int, int]

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"classes": self.classes._asdict()}


def read_stats(table: TableFile) -> SliceStats:
    code_counts = table.summary["positions"]
    histogram = {depth: count for depth, count in enumerate(code_counts[1:]) if count}
    return SliceStats(
        slice=table.header["slice"],
        **ResultCounts.from_code_counts(code_counts)._asdict(),
        longest_win=max((depth for depth in histogram if depth % 2), default=None),
        longest_loss=max((depth for depth in histogram if not depth % 2), default=None),
        longest_win_position=table.summary["longest_win"],
        longest_loss_position=table.summary["longest_loss"],
        classes=ResultCounts.from_code_counts(table.summary["classes"]),
        histogram=histogram,
    )


def compute_digest(table: TableFile, stop_flag: bytes | bytearray = b"\0") -> str:
    """Return the SHA-256 of the codes in cell order, as 16-bit little-endian. Setting `stop_flag[0]` aborts it."""
    digest = hashlib.sha256()
    for start in range(0, table.cell_count, _DIGEST_CHUNK_CELLS):
        if stop_flag[0]:
            break
        digest.update(table.read(start, min(start + _DIGEST_CHUNK_CELLS, table.cell_count)).astype("<u2").data)
    return digest.hexdigest()
