"""Lets a long analysis give way, without each of its functions having to pass a callback on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


def pause() -> None:
    """Raises if whoever asked no longer wants the answer."""
    _check.get()()


@contextmanager
def giving_way(check: Callable[[], None]) -> Iterator[None]:
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)
