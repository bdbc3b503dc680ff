"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType

from tavern_solve.errors import TavernError


class MissingExtraError(TavernError, ImportError):
    """An optional dependency of tavern-solve is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise MissingExtraError with the command that installs `extra`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the {extra} extra, since there is no module {error.name}. "
            f"In your copy of tavern-solve's source, run: pip install '.[{extra}]'"
        ) from None
