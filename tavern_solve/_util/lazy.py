"""Libraries that are slow to import. Each is imported on the first access to one of its attributes.

A module that a quick command loads takes its library from here, and uses it only inside functions and annotations:

    from tavern_solve._util.lazy import np

The fields of a dataclass or NamedTuple are evaluated on import, so they name such a library through a `type` alias.

`lazy_loader.load` is not used, because it puts its placeholder in `sys.modules`, where other code would find it.
"""

import sys
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "click_completion",
    "cloudpickle",
    "create_lazy_module",
    "csgraph",
    "filelock",
    "importlib_metadata",
    "jinja2",
    "mimetypes",
    "np",
    "nx",
    "platformdirs",
    "proclimits",
    "psutil",
    "rich_cells",
    "rich_console",
    "rich_live",
    "rich_progress",
    "rich_text",
    "sparse",
    "sparse_linalg",
    "statistics",
]


def create_lazy_module(module_name: str) -> ModuleType:
    """Return a proxy that imports `module_name` on first use, and forwards every attribute read to that module."""
    proxy = ModuleType(module_name)

    def import_attribute(attribute_name: str) -> object:
        # The import lock makes concurrent callers wait. Unlike `import_module`, `__import__` shows in `-X importtime`.
        __import__(module_name)
        module = sys.modules[module_name]
        vars(proxy)["__getattr__"] = partial(getattr, module)  # later reads run no Python code
        return getattr(module, attribute_name)

    vars(proxy)["__getattr__"] = import_attribute
    return proxy


if TYPE_CHECKING:
    import importlib.metadata as importlib_metadata
    import mimetypes
    import statistics

    import click.shell_completion as click_completion
    import cloudpickle
    import filelock
    import jinja2
    import networkx as nx
    import numpy as np
    import platformdirs
    import proclimits
    import psutil
    import rich.cells as rich_cells
    import rich.console as rich_console
    import rich.live as rich_live
    import rich.progress as rich_progress
    import rich.text as rich_text
    import scipy.sparse.linalg as sparse_linalg
    from scipy import sparse
    from scipy.sparse import csgraph
else:
    click_completion = create_lazy_module("click.shell_completion")
    cloudpickle = create_lazy_module("cloudpickle")
    csgraph = create_lazy_module("scipy.sparse.csgraph")
    filelock = create_lazy_module("filelock")
    importlib_metadata = create_lazy_module("importlib.metadata")
    jinja2 = create_lazy_module("jinja2")
    mimetypes = create_lazy_module("mimetypes")
    np = create_lazy_module("numpy")
    nx = create_lazy_module("networkx")
    platformdirs = create_lazy_module("platformdirs")
    proclimits = create_lazy_module("proclimits")
    psutil = create_lazy_module("psutil")
    rich_cells = create_lazy_module("rich.cells")
    rich_console = create_lazy_module("rich.console")
    rich_live = create_lazy_module("rich.live")
    rich_progress = create_lazy_module("rich.progress")
    rich_text = create_lazy_module("rich.text")
    sparse = create_lazy_module("scipy.sparse")
    sparse_linalg = create_lazy_module("scipy.sparse.linalg")
    statistics = create_lazy_module("statistics")
