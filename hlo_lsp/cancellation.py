"""The one way to stop work whose answer is no longer wanted.

Long work calls `checkpoint` now and then, and knows no more. Whoever starts it says which tokens it is to heed.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_ITEMS_BETWEEN_CHECKPOINTS = 64


class Cancelled(BaseException):
    """Stops work. Like Ctrl-C's `KeyboardInterrupt`, it passes the handlers that keep a fault from being fatal."""


class Outdated(Cancelled):
    """An edit has made the answer useless, so the question may be worth asking again."""


class Token:
    def __init__(self, meanwhile: Callable[[], None] | None = None) -> None:
        """`meanwhile` runs at each checkpoint, so that short work need not wait for long work."""
        self.reason: type[Cancelled] | None = None
        self.meanwhile = meanwhile

    def cancel(self, reason: type[Cancelled] = Cancelled) -> None:
        """Makes the work that heeds this token stop at its next checkpoint. Any thread may call it."""
        self.reason = reason


_heeded: ContextVar[tuple[Token, ...]] = ContextVar("heeded", default=())


@contextmanager
def heeding(*tokens: Token) -> Iterator[None]:
    """Makes the work within heed these tokens alone. Without any, it cannot be stopped."""
    outer = _heeded.set(tokens)
    try:
        yield
    finally:
        _heeded.reset(outer)


def checkpoint() -> None:
    for token in _heeded.get():
        if token.reason:
            raise token.reason
        if token.meanwhile:
            token.meanwhile()


def cancellable(items: Iterable[T]) -> Iterator[T]:
    """Yields the items, with a checkpoint every so often."""
    for number, item in enumerate(items, 1):
        if not number % _ITEMS_BETWEEN_CHECKPOINTS:
            checkpoint()
        yield item
