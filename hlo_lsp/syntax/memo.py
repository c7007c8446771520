"""A cache that is bounded by the size of its keys, since one piece of text may be megabytes."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_BUDGET = 4_000_000
_OVERHEAD = 200


def _size_of(key: object) -> int:
    return sum(len(part) if isinstance(part, str) else _OVERHEAD for part in key) if type(key) is tuple else _OVERHEAD


class Memo(dict[K, V]):
    """A dict in which `memo[key]` builds the value the first time. A full memo starts afresh."""

    def __init__(self, build: Callable[[K], V]) -> None:
        self._build, self._size = build, 0

    def __missing__(self, key: K) -> V:
        value = self._build(key)
        size = _OVERHEAD + (len(key) if isinstance(key, str) else _size_of(key))
        if self._size + size > _BUDGET:
            self.clear()
            self._size = 0
        if size < _BUDGET:
            self[key] = value
            self._size += size
        return value
