"""Runs a build plan on Dask. The workers share the table directory, so the scheduler only orders the tasks."""

import secrets
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError
from itertools import takewhile
from pathlib import Path
from typing import Any

import networkx as nx

from tavern_solve._util.cluster import connect_client
from tavern_solve._util.extras import import_extra
from tavern_solve._util.formatting import format_count, format_size
from tavern_solve._util.progress import Progress
from tavern_solve._util.resources import get_cpu_count
from tavern_solve.core.game import Game
from tavern_solve.errors import TavernError
from tavern_solve.tablebase.build import RESUME_HINT, run_build
from tavern_solve.tablebase.builder import BuildablePartition
from tavern_solve.tablebase.partition import Partition, SliceGroup
from tavern_solve.tablebase.plan import Plan, require_disk
from tavern_solve.tablebase.store import TableStore

distributed = import_extra("distributed", "dask")

Task = tuple[SliceGroup, ...]

_POLL_SECONDS = 0.1


def build_task_graph(partition: Partition, groups: Sequence[SliceGroup]) -> dict[Task, list[Task]]:
    """Map each task to the tasks that it depends on, in build order.

    A task is one slice group, or a chain of groups that cannot run in parallel, so a solver can reuse its memory.
    """
    group_by_slice = {slice: group for group in groups for slice in group}
    graph: nx.DiGraph[SliceGroup] = nx.DiGraph()
    graph.add_nodes_from(groups)
    for slice, group in group_by_slice.items():
        sources = {
            group_by_slice[successor] for successor in partition.list_successors(slice) if successor in group_by_slice
        }
        graph.add_edges_from((source, group) for source in sorted(sources - {group}))
    graph = nx.transitive_reduction(graph)
    chains: dict[SliceGroup, list[SliceGroup]] = {}
    for group in groups:
        predecessors = list(graph.predecessors(group))
        chains[group] = chains[predecessors[0]] if len(predecessors) == 1 == graph.out_degree(predecessors[0]) else []
        chains[group].append(group)
    return {
        tuple(chain): [tuple(chains[source]) for source in graph.predecessors(group)]
        for group, chain in chains.items()
        if chain[0] == group
    }


def build_on_cluster(
    store: TableStore[BuildablePartition],
    plan: Plan,
    scheduler: Any,
    threads: int | None,
    memory: int | None,
    progress: Progress,
) -> None:
    """Submit the tasks of `plan` to `scheduler`, and wait for them. `threads` and `memory` apply to each task."""
    require_disk("This build", plan.disk, store.path)
    tasks = build_task_graph(store.partition, list(plan.groups))
    build_id = secrets.token_hex(8)
    marker = store.path / f"cluster-{build_id}"
    futures: dict[Task, Any] = {}
    with store.require_writable(), connect_client(scheduler) as client:
        worker_count = len(client.nthreads())
        progress.note(
            f"To build: {format_count(len(plan.slices), 'slice')}, as {format_count(len(tasks), 'task')} of up to "
            f"{format_size(plan.memory)} of memory. The cluster has {format_count(worker_count, 'worker')}"
            f"{'' if worker_count else ', so this waits for one'}."
        )
        try:
            store.path.mkdir(parents=True, exist_ok=True)
            marker.touch()
            for task, sources in tasks.items():
                build_task = _BuildTask(type(store.partition), store.partition.game, marker, threads, memory, task)
                futures[task] = client.submit(
                    build_task, *map(futures.get, sources), key=f"slice {task[-1][0]}-{build_id}"
                )
            _wait_for_tasks(store, plan, tasks, futures, progress)
        except distributed.KilledWorker as error:
            raise TavernError(
                f"Workers repeatedly crash at {error.task}, perhaps for lack of memory. {RESUME_HINT}"
            ) from None
        except CancelledError:
            raise TavernError(f"The scheduler has gone, or has cancelled the build. {RESUME_HINT}") from None
        finally:
            marker.unlink(missing_ok=True)
            for future in futures.values():
                future.release()
            progress.finish()
    for group in plan.groups:
        for slice in group:
            store.open_uncached(slice)


def _wait_for_tasks(
    store: TableStore, plan: Plan, tasks: dict[Task, list[Task]], futures: dict[Task, Any], progress: Progress
) -> None:
    """Wait for every task, and raise the first error. Progress is read from the files that exist."""
    total_seconds = sum(cost.seconds for cost in plan.groups.values())
    pending = dict(tasks)
    remaining_seconds = {group: cost.seconds for group, cost in plan.groups.items()}
    while pending:
        time.sleep(_POLL_SECONDS)
        for task, sources in list(pending.items()):
            if pending.keys().isdisjoint(sources):
                if futures[task].done():
                    futures[task].result()
                    del pending[task]
                for group in takewhile(
                    lambda group: store.has_table(group[-1]), filter(remaining_seconds.__contains__, task)
                ):
                    del remaining_seconds[group]
        progress.advance(
            1 - sum(remaining_seconds.values()) / total_seconds, f"{sum(map(len, remaining_seconds)):,} slices to go"
        )


class _BuildTask(Progress):
    """A task as a worker runs it. The marker file shows that the directory is shared; deleting it stops the task."""

    def __init__(
        self,
        partition_class: type[BuildablePartition],
        game: Game,
        marker: Path,
        threads: int | None,
        memory: int | None,
        groups: Task,
    ) -> None:
        self.partition_class = partition_class
        self.game = game
        self.marker = marker
        self.threads = threads
        self.memory = memory
        self.groups = groups
        self._next_check_time = 0.0

    def __call__(self, *_: None) -> None:
        worker = distributed.get_worker()
        store = TableStore(self.partition_class(self.game), self.marker.parent.parent)
        if not self.marker.exists():
            raise TavernError(
                f"The worker {worker.address} does not see {store.root}. Share that directory, under the same path."
            )
        threads = self.threads or max(get_cpu_count() // worker.state.nthreads, 1)
        plan = Plan(store.partition.estimate_costs(self.groups, threads), present=0, cells=0, threads=threads)
        run_build(store, plan, self.memory, self)

    def advance(self, fraction: float, label: str) -> None:
        if (now := time.monotonic()) >= self._next_check_time:
            self._next_check_time = now + _POLL_SECONDS
            if not self.marker.exists():
                raise TavernError("The build was stopped.")
