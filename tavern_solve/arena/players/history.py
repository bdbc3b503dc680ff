"""An immutable view of a game's history, which avoids a copy for every move."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import overload


class ListSnapshot[Item](Sequence[Item]):
    """The current items of an append-only list. It compares, prints and pickles as a tuple."""

    __slots__ = ("_items", "_length")

    def __init__(self, items: list[Item]) -> None:
        self._items = items
        self._length = len(items)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        indices = range(self._length)[index]
        return self._items[indices] if isinstance(indices, int) else tuple(map(self._items.__getitem__, indices))

    def __iter__(self) -> Iterator[Item]:
        return islice(self._items, self._length)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (list(self),)
