"""Building tables on a real Dask cluster, on loopback."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import psutil
import pytest
from distributed import Client, LocalCluster

from tavern_solve import RaceTablebase, ResourceError, Tablebase, TavernError, load_game
from tavern_solve.tablebase import cluster_build
from tavern_solve.tablebase.cluster_build import build_task_graph
from tests.helpers.support import read_table_files

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,
            local_directory=tmp_path_factory.mktemp("dask"),
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_tasks_depend_on_exactly_their_dependencies(tmp_path):
    tables = Tablebase(load_game("merrils", pieces=4), tmp_path)
    plan = tables.plan(tables.reachable())
    tasks = build_task_graph(tables.store.partition, list(plan.groups))
    assert sorted(group for task in tasks for group in task) == sorted(plan.groups)
    order = nx.DiGraph()
    for task, sources in tasks.items():
        nx.add_path(order, [group[0].name for group in task[::-1]])
        order.add_edges_from((task[0][0].name, source[-1][0].name) for source in sources)
    dependencies = tables.dependencies(plan.slices)
    first_slices = set(order)
    for name in first_slices:
        assert nx.descendants(order, name) == nx.descendants(dependencies, name) & first_slices
    assert 1 < len(tasks) <= len(plan.groups)


def test_killed_worker_changes_no_file(client, tmp_path):
    game = load_game("merrils")
    local = Tablebase(game, tmp_path / "local")
    shared = Tablebase(game, tmp_path / "shared")
    slices = local.endings(4)
    local.build(slices)
    processes = {pid: psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()}

    def holds_lock(process):
        return any("4v4" in file.path for file in process.open_files())

    with ThreadPoolExecutor(1) as pool:
        build = pool.submit(shared.build, slices, scheduler=client)
        while not (lock_holders := list(filter(holds_lock, processes.values()))):
            assert not build.done(), build.result()
            time.sleep(0.002)
        lock_holders[0].kill()
        assert "4v4" not in shared.built()
        build.result()
    assert read_table_files(tmp_path / "shared") == read_table_files(tmp_path / "local") != {}
    assert not [*shared.path.glob("*.partial"), *shared.path.glob("cluster-*")]


@pytest.mark.parametrize(
    "selection",
    [
        "halatafl --up-to 3",
        "malnirala KRvK KPvK",
        "ad-elta-stelpur --up-to 2",
        "ahnu-and-dhivu --rule holes=9 --rule pieces=3 --all",
    ],
)
def test_cluster_and_local_builds_write_the_same_files(client, cli, tmp_path, selection):
    arguments = ["tables", "build", *selection.split(), "--json", "--tables"]
    local = cli(*arguments, tmp_path / "local").json
    assert (
        cli(*arguments, tmp_path / "shared", "--scheduler", client.scheduler.address).json["slices"] == local["slices"]
    )
    assert read_table_files(tmp_path / "shared") == read_table_files(tmp_path / "local") != {}


def test_race_that_reuses_memory_is_one_task(tmp_path):
    tables = RaceTablebase(load_game("ahnu-and-dhivu", holes=9, pieces=3), tmp_path)
    assert len(build_task_graph(tables.partition, list(tables.plan(tables.reachable()).groups))) == 1


def test_worker_error_reaches_the_caller(client, tmp_path, monkeypatch):
    with pytest.raises(ResourceError, match="memory"):
        Tablebase(load_game("merrils"), tmp_path, memory=1000).build("2v2", scheduler=client)
    monkeypatch.setattr(cluster_build.Path, "touch", lambda _: None)  # as if the workers did not share the directory
    with pytest.raises(TavernError, match="does not see"):
        Tablebase(load_game("merrils"), tmp_path).build("2v2", scheduler=client)


def test_invalid_scheduler_address_error_names_cause(cli, tmp_path, monkeypatch):
    arguments = ["tables", "build", "merrils", "2v2", "--tables", tmp_path, "--scheduler"]
    for address in ("127.0.0.1:port", "127.0.0.1:99999", "http://", ""):
        run = cli(*arguments, address)
        assert (run.status, "not a scheduler's address" in run.err) == (2, True)
    monkeypatch.setattr("tavern_solve._util.cluster._CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        run = cli(*arguments, f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}")
    assert (run.status, "No Dask scheduler answers" in run.err) == (1, True)
