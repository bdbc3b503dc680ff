import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tavern_solve._util import lazy
from tavern_solve._util.lazy import create_lazy_module

MODULE_NAME = "slow_example_module"
THREAD_COUNT = 8


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    (tmp_path / f"{MODULE_NAME}.py").write_text("import time\ntime.sleep(0.05)\nvalue = object()\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield create_lazy_module(MODULE_NAME)
    sys.modules.pop(MODULE_NAME, None)


def test_module_is_imported_on_first_attribute_access(proxy):
    assert MODULE_NAME not in sys.modules
    assert proxy.value is sys.modules[MODULE_NAME].value
    assert sys.modules[MODULE_NAME] is not proxy


def test_concurrent_first_accesses_wait_for_one_import(proxy):
    barrier = Barrier(THREAD_COUNT)

    def read_value(_):
        barrier.wait()
        return proxy.value

    with ThreadPoolExecutor(THREAD_COUNT) as executor:
        values = set(executor.map(read_value, range(THREAD_COUNT)))
    assert values == {sys.modules[MODULE_NAME].value}


def test_proxy_follows_changes_to_module(proxy):
    assert proxy.value != 1
    sys.modules[MODULE_NAME].value = 1
    assert proxy.value == 1
    with pytest.raises(AttributeError, match="has no attribute 'missing'"):
        _ = proxy.missing


def test_declarations_import_no_library():
    script = "import sys, tavern_solve._util.lazy; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "tavern_solve._util.lazy" in imported
    assert not {getattr(lazy, name).__name__ for name in lazy.__all__} & set(imported)


@pytest.mark.parametrize("name", sorted(set(lazy.__all__) - {"create_lazy_module"}))
def test_declared_library_exists(name):
    proxy = getattr(lazy, name)
    assert proxy.__file__ == sys.modules[proxy.__name__].__file__
