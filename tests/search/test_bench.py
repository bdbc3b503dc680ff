"""The node count of `bench`, which identifies the search and its weights."""

from tavern_solve import bench

BENCH_NODES = 2_756_940


def test_bench_node_count():
    """A change to the search or its weights changes this number. Nothing else may, nor may the processor."""
    assert sum(result.nodes for result in bench()) == BENCH_NODES
