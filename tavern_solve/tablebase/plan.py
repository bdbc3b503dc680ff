"""Which slices a build must solve, in what order, and whether the machine has the memory and disk for them."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tavern_solve._util.formatting import format_count, format_duration, format_size
from tavern_solve._util.lazy import nx
from tavern_solve._util.resources import get_available_memory, get_cpu_count
from tavern_solve.errors import ResourceError
from tavern_solve.tablebase.partition import BuildCost, Partition, Slice, SliceGroup
from tavern_solve.tablebase.store import TableStore

BASE_MEMORY = 120_000_000  # the interpreter, its libraries and the index


def build_dependency_graph(partition: Partition, targets: Iterable[Slice]) -> nx.DiGraph[Slice]:
    """Return `targets` and their dependencies, with an edge from each slice to those that its moves reach."""
    graph: nx.DiGraph[Slice] = nx.DiGraph()
    pending = list(targets)
    graph.add_nodes_from(pending)
    while pending:
        slice = pending.pop()
        for successor in partition.list_successors(slice):
            if successor not in graph:
                pending.append(successor)
            graph.add_edge(slice, successor)
    return graph


def compute_solving_order(graph: nx.DiGraph[Slice]) -> list[SliceGroup]:
    """Return the graph's strongly connected components, each after all that it depends on."""
    condensed = nx.condensation(graph.reverse(copy=False))
    groups = {node: tuple(sorted(condensed.nodes[node]["members"])) for node in condensed}
    return [groups[node] for node in nx.lexicographical_topological_sort(condensed, key=groups.__getitem__)]


@dataclass(frozen=True)
class Plan:
    """The remaining work of a build. Time, memory and disk are estimates.

    Attributes:
        groups: The slice groups to solve, in order, with the cost of each.
        present: The number of required slices that are already built.
        cells: The number of cells to solve.
        threads: The number of threads that the estimates assume.
    """

    groups: dict[SliceGroup, BuildCost]
    present: int
    cells: int
    threads: int

    @property
    def slices(self) -> list[str]:
        return [slice.name for group in self.groups for slice in group]

    @property
    def seconds(self) -> float:
        return sum(cost.seconds for cost in self.groups.values()) / min(self.threads, get_cpu_count())

    @property
    def memory(self) -> int:
        return max((BASE_MEMORY + cost.memory for cost in self.groups.values()), default=0)

    @property
    def disk(self) -> int:
        return sum(cost.disk for cost in self.groups.values())

    @property
    def requirements(self) -> str:
        return (
            f"about {format_duration(self.seconds)} on {format_count(self.threads, 'thread')}, "
            f"{format_size(self.memory)} of memory and {format_size(self.disk)} of disk"
        )

    def __str__(self) -> str:
        present = f" ({self.present:,} more already built)" if self.present else ""
        return f"{format_count(len(self.slices), 'slice')} of {self.cells:,} cells in all{present}: {self.requirements}"


def make_plan(store: TableStore, targets: Iterable[Slice], threads: int) -> Plan:
    """Plan the build of `targets` and their dependencies, without those that are already built."""
    partition = store.partition
    graph = build_dependency_graph(partition, targets)
    present = set(filter(store.has_table, graph))
    for slice in present:
        store.open_uncached(slice)  # a truncated or foreign file is reported before any work
    groups = partition.estimate_costs(
        [group for group in compute_solving_order(graph) if not present.issuperset(group)], threads
    )
    slices = [slice for group in groups for slice in group]
    return Plan(groups, len(graph) - len(slices), sum(map(partition.count_cells, slices)), threads)


def require_memory(job: str, required_bytes: int, limit: int | None) -> None:
    """Raise ResourceError if `required_bytes` exceeds `limit`, which defaults to the free memory."""
    allowed_bytes = get_available_memory() if limit is None else limit
    if required_bytes > allowed_bytes:
        bound = (
            f"only {format_size(allowed_bytes)} is free"
            if limit is None
            else f"the limit is {format_size(allowed_bytes)}"
        )
        raise ResourceError(
            f"{job} needs about {format_size(required_bytes)} of memory, and {bound}. "
            "Ask for less, or set a higher limit with --memory."
        )


def require_disk(job: str, required_bytes: int, directory: Path) -> None:
    """Raise ResourceError if `required_bytes` exceeds the free space for `directory`, which need not exist."""
    existing = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    if required_bytes > (free_bytes := shutil.disk_usage(existing).free):
        raise ResourceError(
            f"{job} needs about {format_size(required_bytes)} of disk, "
            f"and {existing} has {format_size(free_bytes)} free. "
            "Make room, or choose another directory."
        )
