"""Shows the editor how far long work has come."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from hlo_lsp.cancellation import Token
from hlo_lsp.module.rows import Progress


@contextmanager
def reporting(server: LanguageServer, title: str, token: Token | None = None) -> Iterator[Progress]:
    """Gives a function to call with the fraction done. With a token, the editor shows a button that cancels it."""
    window = server.client_capabilities.window
    if not (window and window.work_done_progress):
        yield lambda _: None
        return
    bar = _Bar(server, title, token)
    try:
        yield bar.report
    finally:
        bar.end()


class _Bar:
    """It begins when the editor agrees to it, which may be after the work has ended, and on another thread."""

    def __init__(self, server: LanguageServer, title: str, token: Token | None) -> None:
        self._progress, self._title, self._token = server.work_done_progress, title, token
        self._id, self._percentage = str(uuid.uuid4()), 0
        self._has_begun = self._has_ended = False
        self._lock = threading.Lock()
        self._progress.create(self._id, self._begin)

    def _begin(self, *_: object) -> None:
        with self._lock:
            if self._has_ended:
                del self._progress.tokens[self._id]
                return
            begin = types.WorkDoneProgressBegin(self._title, cancellable=bool(self._token), percentage=self._percentage)
            self._progress.begin(self._id, begin)
            self._has_begun = True
            if token := self._token:
                self._progress.tokens[self._id].add_done_callback(lambda _: token.cancel())

    def report(self, done: float) -> None:
        if (percentage := int(done * 100)) > self._percentage:
            self._percentage = percentage
            if self._has_begun:
                self._progress.report(self._id, types.WorkDoneProgressReport(percentage=percentage))

    def end(self) -> None:
        with self._lock:
            self._has_ended = True
            if self._has_begun:
                self._progress.end(self._id, types.WorkDoneProgressEnd())
