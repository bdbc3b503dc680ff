"""Lets objects that own a lock, threads or a subprocess move to another process, by `os.fork` or by pickling."""

import os
import threading
from abc import ABC, abstractmethod
from typing import ClassVar, Protocol
from weakref import WeakValueDictionary


class _Resettable(Protocol):
    def _reset_after_fork(self) -> None: ...


# Keyed by `id`, because an instance need not be hashable.
_instances: WeakValueDictionary[int, _Resettable] = WeakValueDictionary()


def register_fork_reset(instance: _Resettable) -> None:
    """Call `instance._reset_after_fork()` in the child of every fork, for as long as `instance` is alive."""
    _instances[id(instance)] = instance


class ForkSafe(ABC):
    """Base class of objects whose caches or scratch memory are guarded by `self._lock`.

    A fork copies a held lock without the thread that would release it, and the guarded state may be half written.
    The child process then creates both again. A pickle omits both, and unpickling creates them in the same way.
    """

    _guarded_attributes: ClassVar[tuple[str, ...]]

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._create_guarded_state()
        register_fork_reset(self)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_lock", *self._guarded_attributes)}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        ForkSafe.__init__(self)

    @abstractmethod
    def _create_guarded_state(self) -> None:
        """Set each of `_guarded_attributes` to its initial value."""

    def _reset_after_fork(self) -> None:
        if self._lock.locked():
            ForkSafe.__init__(self)


def _reset_instances() -> None:
    for instance in list(_instances.values()):
        instance._reset_after_fork()


os.register_at_fork(after_in_child=_reset_instances)
