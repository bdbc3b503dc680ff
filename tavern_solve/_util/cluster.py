"""Connects to a Dask scheduler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tavern_solve._util.extras import import_extra
from tavern_solve._util.text import format_value, normalize_input
from tavern_solve.errors import InputError, TavernError

_CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_client(scheduler: Any) -> Iterator[Any]:
    """Yield a `distributed.Client` for an address or a cluster. An existing client is yielded, and left open."""
    distributed = import_extra("distributed", "dask")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    address = normalize_input(scheduler) if isinstance(scheduler, str) else scheduler.scheduler_address
    try:
        if isinstance(scheduler, str) and not 0 < distributed.comm.get_address_host_port(address)[1] < 1 << 16:
            raise ValueError
    except ValueError:
        raise InputError(
            f"{format_value(address)} is not a scheduler's address. Write it as tcp://HOST:8786."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except OSError:
        raise TavernError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        yield client
