"""Writes a dataset of exact training labels, as NumPy shards with a JSON manifest."""

import json
import os
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np

from tavern_solve._util.files import open_atomic
from tavern_solve._util.progress import Progress
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve._util.threads import ThreadPool
from tavern_solve._util.validation import check_range, resolve_seed
from tavern_solve.arena.datasets.labels import Arrays, LabelBatch, label_moves
from tavern_solve.arena.datasets.sampling import sample_from_play, sample_uniformly, split_states
from tavern_solve.arena.datasets.staging import stage_files
from tavern_solve.arena.encoding import VERSION as ENCODING_VERSION
from tavern_solve.arena.encoding import Encoding, get_encoding
from tavern_solve.core.game import Game
from tavern_solve.core.two_player import require_two_player_game
from tavern_solve.errors import InputError, MissingTableError
from tavern_solve.tablebase.base import BaseTablebase, TablesLocation
from tavern_solve.tablebase.factory import open_tablebase
from tavern_solve.tablebase.partition import Slice

FORMAT_VERSION = 1
MANIFEST_NAME = "dataset.json"
MAX_COUNT = 10_000_000
MAX_SHARDS = 100_000
MAX_MASK_BYTES = 1 << 30  # of one shard's `legal_mask`
SPLITS = ("train", "test")

_SAMPLERS = {"uniform": sample_uniformly, "play": sample_from_play}
_DEFAULT_MASK_BYTES = 1 << 26
_MAX_DEFAULT_SHARD_SIZE = 1 << 15
_POSITIONS_PER_PROBE = 1 << 17  # A larger batch would read fewer blocks twice, but take more memory.


@dataclass(frozen=True)
class Dataset:
    """A dataset that `write_dataset` wrote.

    Attributes:
        folder: Its directory.
        positions: The number of distinct positions.
        rows: The number of rows in "train" and in "test".
        shards: The file names of "train" and of "test".
        seed: The seed that reproduces the files.
    """

    folder: Path
    positions: int
    rows: dict[str, int]
    shards: dict[str, list[str]]
    seed: int


def write_dataset(
    game: Game | str,
    out: str | os.PathLike[str],
    count: int = 100_000,
    *,
    slices: str | Iterable[str] | None = None,
    source: str = "uniform",
    test_share: float = 0.1,
    shard_size: int | None = None,
    seed: int | None = None,
    tables: TablesLocation = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Write distinct positions with the exact value of each move.

    Args:
        game: A board game or a race, or its name.
        out: The output directory. It must not hold a dataset yet.
        count: The number of positions, from 1 to 10,000,000. The dataset has fewer if no more are found.
        slices: The slices to sample, or None for all that are built.
        source: "uniform" for random cells of the slices, or "play" for positions of random games.
        test_share: The fraction of symmetry classes to hold out, from 0 to 1.
        shard_size: The maximum number of positions in one file, or None for a default that suits the game.
        seed: The random seed, or None for a new one.
        tables: The table directory, a tablebase in it, or None for the default.
        threads: The number of threads, or None for the default. It does not affect the files.
        progress: Receives progress reports and notes.

    Returns:
        A description of the files.

    Raises:
        InputError: An argument is invalid, `out` cannot be used, or no position was found.
        MissingTableError: A required table is missing, and too slow to build on demand.
    """
    tablebase = open_tablebase(require_two_player_game(game, "dataset"), tables, threads=threads, progress=progress)
    progress = progress or Progress()
    encoding = get_encoding(tablebase.game)
    output_directory = Path(out).expanduser()
    source = normalize_input(source).lower()
    if shard_size is None:
        shard_size = min(_MAX_DEFAULT_SHARD_SIZE, _DEFAULT_MASK_BYTES // encoding.action_count)

    check_range("count", count, 1, MAX_COUNT)
    if source not in _SAMPLERS:
        raise InputError(f"source must be {' or '.join(_SAMPLERS)}, got {format_value(source)}.")
    check_range("test_share", test_share, 0, 1)
    check_range("shard_size", shard_size, -(-count // MAX_SHARDS), MAX_MASK_BYTES // encoding.action_count)
    if output_directory.exists() and not output_directory.is_dir():
        raise InputError(f"out must be a directory, got the file {output_directory}.")

    seed = resolve_seed(seed)
    selected_slices = _select_slices(tablebase, slices)
    rng = np.random.default_rng(seed)
    with stage_files(output_directory, MANIFEST_NAME, [f"{split}-*.npz" for split in SPLITS]) as staging_directory:
        states = _SAMPLERS[source](tablebase, selected_slices, count, rng)
        if not states:
            raise InputError(f"No {source} position of those slices has a move. Try other slices, or another source.")
        shard_names: dict[str, list[str]] = {split: [] for split in SPLITS}
        shard_states: dict[Path, Sequence[bytes]] = {}
        for split, states_of_split in zip(SPLITS, split_states(tablebase, states, test_share), strict=True):
            for index, shard in enumerate(batched(states_of_split, shard_size, strict=False)):
                shard_names[split].append(name := f"{split}-{index:05}.npz")
                shard_states[staging_directory / name] = shard
        try:
            row_counts = _write_shards(
                tablebase, shard_states, max(_POSITIONS_PER_PROBE // shard_size, 1), rng, progress
            )
        finally:
            progress.finish()
        rows = {split: sum(row_counts[staging_directory / name] for name in shard_names[split]) for split in SPLITS}
        dataset = Dataset(output_directory, len(states), rows, shard_names, seed)
        settings = {"source": source, "test_share": test_share, "slices": list(map(str, selected_slices))}
        _write_manifest(staging_directory / MANIFEST_NAME, dataset, encoding, **settings)
    return dataset


def _select_slices(tablebase: BaseTablebase, names: str | Iterable[str] | None) -> list[Slice]:
    if names is not None:
        return tablebase.parse_slices(names)
    if built_slices := list(tablebase.get_built_sizes()):
        return built_slices
    command = tablebase.store.format_command("tables build", "--up-to", "3")
    raise MissingTableError(f"No table of this game has been built. Name some slices, or run `{command}`.")


def _write_shards(
    tablebase: BaseTablebase,
    shard_states: dict[Path, Sequence[bytes]],
    shards_per_probe: int,
    rng: np.random.Generator,
    progress: Progress,
) -> dict[Path, int]:
    """Label and write the shards, and return the number of rows in each."""
    row_counts: dict[Path, int] = {}
    encoding = get_encoding(tablebase.game)

    def write_group(paths: Sequence[Path], workers: ThreadPool) -> list[int]:
        batches = []
        for index, path in enumerate(paths):
            progress.advance((len(row_counts) + index / 3) / len(shard_states), path.name)
            batches.append(LabelBatch(encoding, shard_states[path], rng))
        labels = label_moves(tablebase, batches)
        return workers.map_indices(
            lambda _, index: _write_shard(paths[index], batches[index].create_rows(labels[index])), len(paths)
        )

    with ThreadPool(tablebase.threads) as workers:
        for paths in batched(shard_states, shards_per_probe, strict=False):
            row_counts.update(zip(paths, write_group(paths, workers), strict=True))
    return row_counts


def _write_shard(path: Path, arrays: Arrays) -> int:
    """Write the format of `numpy.savez_compressed`, which offers no fast level. Return the number of rows."""
    with open_atomic(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in {"version": np.array(FORMAT_VERSION), **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array)
    return len(arrays["actions"])


def _write_manifest(path: Path, dataset: Dataset, encoding: Encoding, **settings: object) -> None:
    manifest = {
        "format": "tavern-solve dataset",
        "version": FORMAT_VERSION,
        "game": encoding.game.name,
        "rules": dict(encoding.game.rules),
        "encoding": {
            "version": ENCODING_VERSION,
            **{name: getattr(encoding, name) for name in ("points", "planes", "other_actions", "action_count")},
        },
        **settings,
        **{name: value for name, value in vars(dataset).items() if name != "folder"},
    }
    with open_atomic(path) as file:
        file.write(f"{json.dumps(manifest, indent=1)}\n".encode())
