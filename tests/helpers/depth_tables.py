"""Helpers for the tests of the board games' table builders."""

import numpy as np

from tavern_solve import Tablebase
from tavern_solve._util.threads import ThreadPool
from tavern_solve.tablebase.depth import partition as depth_partition
from tavern_solve.tablebase.depth.partition import get_max_code
from tests.helpers.support import compute_minimax_value


def assert_value_is_minimax(tables, oracle, text):
    """Assert that the stored value of the position `text` follows from those of the oracle's successors."""
    game = tables.game
    child_values = [tables.probe(game.position(child))[:2] for child in oracle.list_successors(text).values()]
    expected = compute_minimax_value(child_values) if child_values else ("loss", 0)
    assert tables.probe(game.position(text))[:2] == expected, text


def rewrite_table(tables, slice_name, transform):
    """Replace the codes of a built slice by `transform(codes)`, in a file that is otherwise valid."""
    store = Tablebase(tables.game, tables.path.parent).store
    slice = store.partition.parse_slice(slice_name)
    with ThreadPool(1) as pool:
        codes = store.open_table(slice.key).read_all(pool).astype(np.uint16)
        store.partition.save_codes(store, slice, transform(codes), pool)


def force_cell_bytes(monkeypatch, solver_module, forced_bytes):
    """Make builds treat every cell size but `forced_bytes` as too narrow."""

    def get_forced_max_code(cell_bytes):
        return get_max_code(cell_bytes) if cell_bytes == forced_bytes else 0

    for module in (depth_partition, solver_module):
        monkeypatch.setattr(module, "get_max_code", get_forced_max_code)
