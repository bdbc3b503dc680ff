"""Seeded sampling of indices without replacement."""

from typing import TYPE_CHECKING

from tavern_solve._util.lazy import np
from tavern_solve._util.validation import check_seed
from tavern_solve.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_SAMPLE_SIZE = 20_000_000


class IndexSample:
    """All the indices below `population`, or a uniform sample of `sample` of them, in ascending order."""

    def __init__(self, population: int, sample: int | None, seed: int | None) -> None:
        if sample is not None and not 1 <= sample <= MAX_SAMPLE_SIZE:
            raise InputError(
                f"sample must be from 1 to {MAX_SAMPLE_SIZE:,}, got {sample:,}. Omit it to use every position."
            )
        check_seed(seed)
        self.count = population if sample is None else min(sample, population)
        self._indices = None
        if self.count < population:
            self._indices = _sample_indices(population, self.count, np.random.default_rng(seed))

    def count_chunks(self, chunk_size: int) -> int:
        return -(-self.count // chunk_size)

    def get_chunk(self, chunk_index: int, chunk_size: int) -> NDArray[np.int64]:
        start = chunk_index * chunk_size
        stop = min(start + chunk_size, self.count)
        return np.arange(start, stop, dtype=np.int64) if self._indices is None else self._indices[start:stop]


def _sample_indices(population: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Sample in memory proportional to `count`. `Generator.choice` lists the population once `count` is 2% of it."""
    if population <= 4 * count:
        return np.sort(rng.permutation(population)[:count])
    indices = np.empty(0, np.int64)
    while len(indices) < count:
        candidates = np.sort(np.concatenate([indices, rng.integers(population, size=count - len(indices))]))
        indices = candidates[np.diff(candidates, prepend=-1) != 0]
    return indices
