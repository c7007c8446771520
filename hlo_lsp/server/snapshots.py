"""Keeps a module that was read from disk, for a view that asks many questions about it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hlo_lsp.document import collector
from hlo_lsp.inputs.subject import Subject

_KEPT_SECONDS = 120


class LastSnapshot:
    def __init__(self) -> None:
        self._kept: tuple[object, Subject] | None = None
        self._expiry: threading.Timer | None = None
        self._in_use = threading.Lock()

    @contextmanager
    def using(self, key: object, read: Callable[[], Subject]) -> Iterator[Subject]:
        """Gives one thread at a time the subject that was kept under this key, or else reads and keeps it."""
        with self._in_use:
            if self._expiry:
                self._expiry.cancel()
            try:
                if self._kept is None or self._kept[0] != key:
                    self._kept = None
                    self._kept = key, read()
                with collector.paused():
                    yield self._kept[1]
            finally:
                self._expiry = threading.Timer(_KEPT_SECONDS, self._drop)
                self._expiry.daemon = True
                self._expiry.start()

    def _drop(self) -> None:
        with self._in_use:
            self._kept = None
        collector.reclaim()
