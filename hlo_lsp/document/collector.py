"""Keeps Python's cycle collector away from large modules: walking one takes longer than parsing it."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pauses = 0
"""This counts the pauses that are under way. The collector is one for all threads."""
_counting = threading.Lock()


def settle() -> None:
    """Exempts all that exists now from collection. What an edit replaces has no cycles, and is still freed."""
    gc.freeze()


@contextmanager
def paused(is_large: bool = True) -> Iterator[None]:
    """Stops the collector while a module is built. Call `reclaim` once a large one has been dropped."""
    global _pauses
    with _counting:
        _pauses += 1
        gc.disable()
    try:
        yield
    finally:
        if is_large:
            settle()
        with _counting:
            _pauses -= 1
            if not _pauses:
                gc.enable()


def reclaim() -> None:
    gc.unfreeze()
    gc.collect()
    settle()
