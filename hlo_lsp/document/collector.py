"""Keeps Python's cycle collector away from large modules: walking one takes longer than parsing it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def settle() -> None:
    """Exempts all that exists now from collection. What an edit replaces has no cycles, and is still freed."""
    gc.freeze()


@contextmanager
def bulk(is_large: bool = True) -> Iterator[None]:
    """For building a module. Call `reclaim` once a large one has been dropped."""
    gc.disable()
    try:
        yield
    finally:
        if is_large:
            settle()
        gc.enable()


def reclaim() -> None:
    gc.unfreeze()
    gc.collect()
    settle()
