"""Shards against the environments and single probes."""

import json

import numpy as np
import pytest

from tavern_solve import MissingTableError, RaceGame, RaceTablebase, Tablebase, load_game, write_dataset
from tavern_solve.arena.stage import EnvironmentState
from tavern_solve.games.symmetry import canonical
from tests.helpers.support import TESTS_DIRECTORY

DATASET_CASES = [
    ("merrils", {}, ["3v3", "2+1v2+1"]),
    ("nine-mens-morris", {}, ["3v3"]),
    ("halatafl", {"multi_jump": True}, ["Fv4", "3vF"]),
    ("malnirala", {}, ["KPvK"]),
    ("ad-elta-stelpur", {"counters": 2}, ["2v2"]),
    ("ahnu-and-dhivu", {"holes": 9, "pieces": 3, "must_move": False}, ["20-to-go", "30-to-go"]),
]
SIGNS = {"win": 1, "draw": 0, "loss": -1}


def load_shards(dataset, split):
    for name in dataset.shards[split]:
        with np.load(dataset.folder / name) as shard:
            yield dict(shard)


def load_positions(game, dataset, split):
    return [position for shard in load_shards(dataset, split) for position in game.from_array(shard["position"])]


def compute_best_labels(tables, env_state, action):
    """Return the labels of the best move that continues with `action`."""
    position = env_state.position
    child_states = {
        state
        for actions, state in env_state.action_sequences.items()
        if actions[len(env_state.taken_actions)] == action
    }
    if isinstance(tables, RaceTablebase):
        plays = tables.rank_moves(position, env_state.roll)
        return pytest.approx([next(play.wins for play in plays if play.position.state in child_states)])
    verdict = next(
        verdict for move, verdict in tables.rank_moves(position) if position.play(move).state in child_states
    )
    return [SIGNS[verdict.value], verdict.depth or -1]


@pytest.mark.parametrize(("name", "rules", "slices"), DATASET_CASES)
def test_rows_agree_with_the_environment_and_the_tables(name, rules, slices, tmp_path):
    game = load_game(name, **rules)
    is_race = isinstance(game, RaceGame)
    tables = (RaceTablebase if is_race else Tablebase)(game)
    tables.build(slices)
    dataset = write_dataset(game, tmp_path, 80, slices=slices, test_share=0, shard_size=50, seed=1)
    assert (dataset.positions, len(dataset.shards["train"]), dataset.shards["test"]) == (80, 2, [])
    root_positions = set()
    row_count = 0
    for shard in load_shards(dataset, "train"):
        for row, position in enumerate(game.from_array(shard["position"])):
            taken = tuple(action for action in shard["taken"][row].tolist() if action >= 0)
            env_state = EnvironmentState(position, 1, str(shard["roll"][row]) if is_race else None, taken)
            legal_actions = env_state.list_legal_actions()
            assert np.array_equal(shard["observation"][row], env_state.create_observation())
            assert np.flatnonzero(shard["legal_mask"][row]).tolist() == legal_actions != []
            assert [action for action in shard["actions"][row] if action >= 0] == legal_actions
            for column, action in enumerate(legal_actions[:12]):
                labels = [shard[label][row, column] for label in ("values", "depths") if label in shard]
                assert labels == compute_best_labels(tables, env_state, action)
            root_positions |= set() if taken else {position}
            row_count += 1
    assert len(root_positions) == 80
    assert row_count == dataset.rows["train"]
    assert (row_count > 80) == (name != "ahnu-and-dhivu")


def test_symmetric_positions_share_split_for_any_seed(tmp_path):
    game = load_game("merrils")
    datasets = [
        write_dataset(game, tmp_path / str(seed), 3000, slices="2v1", test_share=0.3, seed=seed) for seed in (1, 2)
    ]
    train, test = (
        [canonical(position) for dataset in datasets for position in load_positions(game, dataset, split)]
        for split in ("train", "test")
    )
    assert len(set(test)) * 3 < len(test)
    assert not set(train) & set(test)
    assert 0.2 < len(test) / 6000 < 0.4


def test_seed_determines_files_regardless_of_threads(cli, tmp_path):
    arguments = ["dataset", "merrils", "--rule", "pieces=3", "--up-to", 3, "--source", "play", "--count", 900, "--json"]
    for threads in (1, 3):
        run = cli(*arguments, "--shard-size", 200, "--seed", 5, "--threads", threads, "--out", tmp_path / str(threads))
        assert run.json["positions"] == 900
    one_thread_files, three_thread_files = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "13"
    )
    assert one_thread_files == three_thread_files
    manifest = json.loads(one_thread_files.pop("dataset.json"))
    assert (manifest["version"], manifest["rules"]["pieces"]) == (1, 3)
    assert sorted(one_thread_files) == sorted(manifest["shards"]["train"] + manifest["shards"]["test"])
    second_run = cli(*arguments, "--out", tmp_path / "1")
    assert (second_run.status, "already has" in second_run.err) == (2, True)
    assert len(list((tmp_path / "1").iterdir())) == len(one_thread_files) + 1


def test_version_1_dataset_keeps_its_meaning(build_tables):
    directory = TESTS_DIRECTORY / "data/dataset-v1"
    tables = build_tables("merrils", {}, "3v3")
    (name,) = json.loads((directory / "dataset.json").read_text())["shards"]["train"]
    with np.load(directory / name) as shard:
        assert shard["version"] == 1
        assert len(shard["position"]) >= 8
        for row, position in enumerate(tables.game.from_array(shard["position"])):
            env_state = EnvironmentState(
                position, 1, None, tuple(action for action in shard["taken"][row].tolist() if action >= 0)
            )
            assert np.array_equal(shard["observation"][row], env_state.create_observation())
            assert np.array_equal(shard["legal_mask"][row], env_state.create_legal_mask())
            labels = [shard["values"][row, 0], shard["depths"][row, 0]]
            assert labels == compute_best_labels(tables, env_state, shard["actions"][row, 0])


def test_small_slice_yields_all_positions(tmp_path):
    assert write_dataset(load_game("merrils"), tmp_path, slices="1v1").positions == 24 * 23


@pytest.mark.parametrize(
    "arguments", ["--count 0", "--test-share 10", "--test-share nan", "--source best", "--shard-size 0", "3x3"]
)
def test_invalid_arguments_write_nothing(cli, tmp_path, arguments):
    run = cli("dataset", "merrils", "2v2", "--out", tmp_path / "out", *arguments.split())
    assert (run.status, len(run.err.splitlines())) == (2, 1)
    assert not (tmp_path / "out").exists()


def test_missing_tables_raise_error(tmp_path):
    for slices in (None, "7v7"):
        with pytest.raises(MissingTableError, match="tables build"):
            write_dataset(load_game("merrils"), tmp_path, 10, slices=slices, tables=tmp_path / "none")
    assert not list(tmp_path.glob("*.*"))
